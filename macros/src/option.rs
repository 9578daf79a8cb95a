//! Turns `key = value` into a line of TOML, so that the macro takes whatever `crdsmith.toml` does.

use crdsmith::{Place, SettingsText};
use proc_macro::{Delimiter, Span, TokenTree};

use crate::Error;
use crate::arguments::{assignment, split_at_commas, string};

/// One option, as TOML.
pub(crate) struct TomlOption {
    /// What messages call the text, which is how they are traced back to it.
    name: String,
    text: String,
    /// Where each token starts in the text.
    spans: Vec<(usize, Span)>,
}

impl TomlOption {
    pub fn new(index: usize, key: &TokenTree, value: &TokenTree) -> Result<Self, Error> {
        let name = format!("<option {index}>");
        let mut option = Self { name, text: String::new(), spans: Vec::new() };
        option.entry(key, value)?;
        Ok(option)
    }

    pub fn settings_text(&self) -> SettingsText {
        SettingsText::new(&self.name, &self.text)
    }

    /// The token at a place, if that is in this option.
    pub fn span_at(&self, place: &Place) -> Option<Span> {
        place.file.as_ref().filter(|file| **file == self.name)?;
        let (offset, _) = self.text.char_indices().nth(place.column? - 1).unwrap_or_default();
        self.spans.iter().rfind(|(start, _)| *start <= offset).map(|(_, span)| *span)
    }

    fn entry(&mut self, key: &TokenTree, value: &TokenTree) -> Result<(), Error> {
        let name = match key {
            TokenTree::Ident(name) => name.to_string().trim_start_matches("r#").replace('_', "-"),
            _ => string(key).ok_or_else(|| Error::new(key.span(), "expected a key"))?,
        };
        self.spans.push((self.text.len(), key.span()));
        self.text += &quoted(&name);
        self.text += " = ";
        self.value(value)
    }

    fn value(&mut self, value: &TokenTree) -> Result<(), Error> {
        const EXPECTED: &str = "expected text in quotes, `true`, `false`, a number, `[…]` or `{…}`";
        self.spans.push((self.text.len(), value.span()));
        let TokenTree::Group(group) = value else {
            let bare = value.to_string();
            self.text += &match string(value) {
                Some(text) => quoted(&text),
                None if bare.parse::<bool>().is_ok() || bare.parse::<f64>().is_ok() => bare,
                None => return Err(Error::new(value.span(), EXPECTED)),
            };
            return Ok(());
        };
        let is_table = group.delimiter() == Delimiter::Brace;
        self.text += if is_table { "{" } else { "[" };
        for (index, tokens) in split_at_commas(group.stream()).iter().enumerate() {
            self.text += if index == 0 { "" } else { ", " };
            match &tokens[..] {
                _ if is_table => assignment(tokens).and_then(|(key, it)| self.entry(key, it))?,
                [item] => self.value(item)?,
                _ => return Err(Error::new(tokens[0].span(), EXPECTED)),
            }
        }
        self.text += if is_table { "}" } else { "]" };
        Ok(())
    }
}

/// A TOML string on one line.
fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' | '\0'..' ' | '\x7f' => format!("\\u{:04x}", u32::from(character)),
        plain => plain.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
