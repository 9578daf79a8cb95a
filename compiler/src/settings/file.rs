//! Reads the syntax of `crdsmith.toml` into [`Options`], keeping the place of each key and value.

use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Located, OptionValue, Options, Settings};
use crate::sources::is_safe_to_quote;
use crate::{Diagnostic, Diagnostics, Input, Place, load};

impl Settings {
    /// Reads a `crdsmith.toml`. Its `inputs`, `exclude-paths` and `out` are relative to its own folder.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is not TOML, or has an unknown key or a value of the wrong type.
    pub fn from_file(path: &Path) -> Result<Self, Diagnostics> {
        Self::from_layers(Some(path), Options::new())
    }

    /// Reads a `crdsmith.toml`, if there is one, and lays `options` over it. Their lists and tables
    /// add to the file's, and other values replace them. Paths are relative to the file's folder.
    ///
    /// # Errors
    ///
    /// As for [`Settings::from_file`].
    pub fn from_layers(config: Option<&Path>, options: Options) -> Result<Self, Diagnostics> {
        let mut layered = match config {
            Some(path) => Options::from_toml(&path.to_string_lossy(), &load::read_text(path)?)?,
            None => Options::new(),
        };
        layered.add_all(options);
        let mut settings = layered.into_settings()?;
        let folder = config.and_then(Path::parent).unwrap_or(Path::new(""));
        for input in &mut settings.inputs {
            if let Input::Path(path) = input {
                *path = folder.join(&*path);
            }
        }
        // One that starts with `**` matches anywhere, even in an input outside this folder.
        let allowed = settings.allow.iter_mut().filter_map(|entry| entry.file.as_mut());
        for path in
            settings.exclude_paths.iter_mut().chain(allowed).filter(|path| !path.starts_with("**"))
        {
            *path = folder.join(&*path);
        }
        settings.out = settings.out.map(|out| folder.join(out));
        settings.config = config.map(Path::to_owned);
        Ok(settings)
    }

    /// Reads the text of a `crdsmith.toml`. Errors give `name` as the file.
    ///
    /// # Errors
    ///
    /// If the text is not TOML, or has an unknown key or a value of the wrong type.
    pub fn from_toml(name: &str, text: &str) -> Result<Self, Diagnostics> {
        Ok(Options::from_toml(name, text)?.into_settings()?)
    }
}

impl Options {
    /// Reads text in the syntax of `crdsmith.toml`. Places give `name` as the file.
    ///
    /// # Errors
    ///
    /// If the text is not TOML.
    pub fn from_toml(name: &str, text: &str) -> Result<Self, Diagnostics> {
        let newlines = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let file = File { name, text, newlines };
        let table = DeTable::parse(text).map_err(|error| {
            let place = file.place(error.span().map_or(0, |span| span.start));
            let help = place.source_line.as_deref().and_then(load::pasted_mark).map(str::to_owned);
            Diagnostic { help, ..place.error(error.message().trim_end()) }
        })?;
        Ok(file.table(table.into_inner())?)
    }
}

/// TOML text, with what it takes to turn a byte offset into a [`Place`].
struct File<'a> {
    name: &'a str,
    text: &'a str,
    /// The offset of each line feed.
    newlines: Vec<usize>,
}

impl File<'_> {
    fn place(&self, offset: usize) -> Place {
        let mut place = Place::file(self.name);
        let above = &self.newlines[..self.newlines.partition_point(|newline| *newline < offset)];
        let start = above.last().map_or(0, |newline| newline + 1);
        if let Some(before) = self.text.get(start..offset) {
            place.line = Some(above.len() + 1);
            place.column = Some(before.chars().count() + 1);
            let line = self.text[start..].lines().next();
            place.source_line = line.filter(|line| is_safe_to_quote(line)).map(str::to_owned);
        }
        place
    }

    fn table(&self, table: DeTable<'_>) -> Result<Options, Diagnostic> {
        let entries = table.into_iter().map(|(key, value)| {
            let place = self.place(key.span().start);
            Ok((Located::new(key.into_inner().into_owned(), place), self.value(value)?))
        });
        entries.collect::<Result<_, _>>().map(Options)
    }

    fn value(&self, value: Spanned<DeValue<'_>>) -> Result<Located<OptionValue>, Diagnostic> {
        let place = self.place(value.span().start);
        let too_large = || place.clone().error("this number does not fit in 64 bits");
        let value = match value.into_inner() {
            DeValue::String(text) => OptionValue::Text(text.into_owned()),
            // JSON has no dates, and Kubernetes writes them as strings.
            DeValue::Datetime(time) => OptionValue::Text(time.to_string()),
            DeValue::Integer(number) => OptionValue::Integer(
                i64::from_str_radix(number.as_str(), number.radix()).map_err(|_| too_large())?,
            ),
            DeValue::Float(number) => {
                let is_spelt_infinite = number.as_str().ends_with("inf");
                let fits = |number: &f64| !number.is_infinite() || is_spelt_infinite;
                OptionValue::Float(number.as_str().parse().ok().filter(fits).ok_or_else(too_large)?)
            }
            DeValue::Boolean(flag) => OptionValue::Boolean(flag),
            DeValue::Array(items) => OptionValue::List(
                items.into_iter().map(|item| self.value(item)).collect::<Result<_, _>>()?,
            ),
            DeValue::Table(table) => OptionValue::Table(self.table(table)?),
        };
        Ok(Located::new(value, place))
    }
}
