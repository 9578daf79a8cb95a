//! Reads `crdsmith.toml`, and finds places in it.

use std::{ops::Range, path::Path};

use super::Settings;
use crate::{Diagnostic, Diagnostics, Input, Place, load};

/// The text of a config file.
#[derive(Clone, Debug)]
pub(super) struct Source {
    name: String,
    text: String,
}

impl Source {
    fn place(&self, offset: usize) -> Place {
        let mut place = Place::file(&self.name);
        if let Some(before) = self.text.get(..offset) {
            let start = before.rfind('\n').map_or(0, |newline| newline + 1);
            place.line = Some(before.matches('\n').count() + 1);
            place.column = Some(before[start..].chars().count() + 1);
            place.source_line = self.text[start..].lines().next().map(str::to_owned);
        }
        place
    }

    fn explain(&self, error: &toml::de::Error) -> Diagnostic {
        let place =
            error.span().map_or_else(|| Place::file(&self.name), |span| self.place(span.start));
        // serde words these as "unknown field `a`, expected one of `b`, `c`".
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        match (error.message().split_once(" `"), quoted.next()) {
            (Some(("unknown field", _)), Some(key)) => {
                place.error(format!("unknown key `{key}`")).suggest(key, quoted)
            }
            (Some(("unknown variant", _)), Some(value)) => {
                place.error(format!("unknown value `{value}`")).suggest(value, quoted)
            }
            _ => place.error(error.message().trim_end()),
        }
    }
}

impl Settings {
    /// Reads a `crdsmith.toml`. Its `inputs` and `out` are relative to its own folder.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is not TOML, or has an unknown key or a value of the wrong type.
    pub fn from_file(path: &Path) -> Result<Self, Diagnostics> {
        let mut settings = Self::from_toml(&path.display().to_string(), &load::read_text(path)?)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        for input in &mut settings.inputs {
            if let Input::Path(path) = input {
                *path = folder.join(&*path);
            }
        }
        settings.out = settings.out.map(|out| folder.join(out));
        Ok(settings)
    }

    /// Reads the text of a `crdsmith.toml`. Errors give `name` as the file.
    ///
    /// # Errors
    ///
    /// If the text is not TOML, or has an unknown key or a value of the wrong type.
    pub fn from_toml(name: &str, text: &str) -> Result<Self, Diagnostics> {
        let source = Source { name: name.to_owned(), text: text.to_owned() };
        let mut settings: Self = toml::from_str(text).map_err(|error| source.explain(&error))?;
        settings.source = Some(source);
        Ok(settings)
    }

    /// Where a value of these settings was written.
    pub(crate) fn place(&self, span: Range<usize>) -> Place {
        self.source.as_ref().map_or_else(Place::default, |source| source.place(span.start))
    }
}
