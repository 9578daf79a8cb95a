//! Reads `crdsmith.toml`, and finds places in it.

use std::{ops::Range, path::Path};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::Settings;
use crate::{Diagnostic, Diagnostics, Input, Place, load};

/// Settings in the syntax of `crdsmith.toml`.
#[derive(Clone, Debug)]
pub struct SettingsText {
    name: Option<String>,
    text: String,
}

impl SettingsText {
    /// Text that messages point into, with `name` as the file.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: Some(name.into()), text: text.into() }
    }

    /// Text that a front end made up, and which would mean nothing in a message.
    pub fn unnamed(text: impl Into<String>) -> Self {
        Self { name: None, text: text.into() }
    }

    fn place(&self, offset: usize) -> Place {
        let Some(mut place) = self.name.as_ref().map(Place::file) else { return Place::default() };
        if let Some(before) = self.text.get(..offset) {
            let start = before.rfind('\n').map_or(0, |newline| newline + 1);
            place.line = Some(before.matches('\n').count() + 1);
            place.column = Some(before[start..].chars().count() + 1);
            place.source_line = self.text[start..].lines().next().map(str::to_owned);
        }
        place
    }
}

/// The texts of one set of settings. Spans count through them all, with a gap of one after each.
#[derive(Clone, Debug, Default)]
pub(super) struct Sources(Vec<SettingsText>);

impl Sources {
    fn place(&self, mut offset: usize) -> Place {
        for source in &self.0 {
            match offset.checked_sub(source.text.len() + 1) {
                Some(beyond) => offset = beyond,
                None => return source.place(offset),
            }
        }
        Place::default()
    }

    fn read(self) -> Result<Settings, Diagnostics> {
        // Leading spaces move each text's spans past those of the texts before it.
        let mut start = 0;
        let padded: Vec<_> = (self.0.iter())
            .map(|source| {
                let text = " ".repeat(start) + &source.text;
                start = text.len() + 1;
                text
            })
            .collect();
        let mut table = DeTable::new();
        for text in &padded {
            merge(&mut table, DeTable::parse(text).map_err(|e| self.explain(&e))?.into_inner());
        }
        let settings = Settings::deserialize(Deserializer::from(Spanned::new(0..0, table)));
        Ok(Settings { sources: self.clone(), ..settings.map_err(|error| self.explain(&error))? })
    }

    fn explain(&self, error: &toml::de::Error) -> Diagnostic {
        let place = self.place(error.span().map_or(0, |span| span.start));
        // serde words these as "unknown field `a`, expected one of `b`, `c`".
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        match (error.message().split_once(" `"), quoted.next()) {
            (Some(("unknown field", _)), Some(key)) => {
                place.error(format!("unknown key `{key}`")).suggest(key, quoted)
            }
            (Some(("unknown variant", _)), Some(value)) => {
                place.error(format!("unknown value `{value}`")).suggest(value, quoted)
            }
            _ => {
                let help = place.source_line.as_deref().and_then(load::pasted_mark);
                Diagnostic {
                    help: help.or(how_to_write(error.message())).map(str::to_owned),
                    ..place.error(error.message().trim_end())
                }
            }
        }
    }
}

/// The TOML for what serde says that it expected.
fn how_to_write(message: &str) -> Option<&'static str> {
    if message.ends_with("map, expected a sequence") {
        Some("this is a list of tables: write `[[name]]` above each, or `[{ … }]`")
    } else if message.ends_with("expected a sequence") {
        Some("write a list, even of one: `[\"…\"]`")
    } else if message.ends_with("expected newtype variant") {
        Some("this choice takes a value: write it as `{ choice = \"…\" }`")
    } else {
        None
    }
}

/// Lists are joined and tables merged. Any other value of `later` replaces the one before it.
fn merge<'i>(table: &mut DeTable<'i>, later: DeTable<'i>) {
    for (key, value) in later {
        let span = value.span();
        match (table.get_mut(&key).map(Spanned::get_mut), value.into_inner()) {
            (Some(DeValue::Table(inner)), DeValue::Table(more)) => merge(inner, more),
            (Some(DeValue::Array(items)), DeValue::Array(more)) => {
                more.into_iter().for_each(|item| items.push(item))
            }
            (_, value) => drop(table.insert(key, Spanned::new(span, value))),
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
        Self::from_layers(Some(path), Vec::new())
    }

    /// Reads a `crdsmith.toml`, if there is one, and then more options. Later lists and tables
    /// add to earlier ones, and other values replace them. Paths are relative to the file's folder.
    ///
    /// # Errors
    ///
    /// As for [`Settings::from_file`].
    pub fn from_layers(
        config: Option<&Path>,
        mut options: Vec<SettingsText>,
    ) -> Result<Self, Diagnostics> {
        if let Some(path) = config {
            options.insert(0, SettingsText::new(path.to_string_lossy(), load::read_text(path)?));
        }
        let mut settings = Sources(options).read()?;
        let folder = config.and_then(Path::parent).unwrap_or(Path::new(""));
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
        Sources(vec![SettingsText::new(name, text)]).read()
    }

    /// Where a value of these settings was written.
    pub(crate) fn place(&self, span: Range<usize>) -> Place {
        self.sources.place(span.start)
    }
}
