//! Reads `key = value` arguments into [`Options`], so that the macro takes whatever
//! `crdsmith.toml` does.
//!
//! The generator reports a problem at a [`Place`], and the compiler wants a [`Span`]. So each key
//! and value gets a made-up place, whose line is the position of its span in a list.

use crdsmith::{Located, OptionValue, Options, Place};
use proc_macro::{Delimiter, Span, TokenTree};

use crate::Error;
use crate::arguments::{assignment, split_at_commas, string};

/// The file of every made-up place. No message shows it.
const FILE: &str = "<macro arguments>";

const EXPECTED_VALUE: &str = "expected text in quotes, `true`, `false`, a number, `[…]` or `{…}`";

/// The options among the macro's arguments.
#[derive(Default)]
pub(crate) struct MacroOptions {
    pub values: Options,
    spans: Vec<Span>,
}

impl MacroOptions {
    /// Lays one argument over those before it.
    pub fn add(&mut self, key: &TokenTree, value: &TokenTree) -> Result<(), Error> {
        let (key, value) = (self.key(key)?, self.value(value)?);
        self.values.add(key, value);
        Ok(())
    }

    /// The token at a place, if that is in an option.
    pub fn span_at(&self, place: &Place) -> Option<Span> {
        place.file.as_ref().filter(|file| *file == FILE)?;
        self.spans.get(place.line?.checked_sub(1)?).copied()
    }

    fn place(&mut self, token: &TokenTree) -> Place {
        self.spans.push(token.span());
        let mut place = Place::file(FILE);
        place.line = Some(self.spans.len());
        place
    }

    fn key(&mut self, key: &TokenTree) -> Result<Located<String>, Error> {
        let name = match key {
            TokenTree::Ident(name) => name.to_string().trim_start_matches("r#").replace('_', "-"),
            _ => string(key).ok_or_else(|| Error::new(key.span(), "expected a key"))?,
        };
        Ok(Located::new(name, self.place(key)))
    }

    fn value(&mut self, token: &TokenTree) -> Result<Located<OptionValue>, Error> {
        let place = self.place(token);
        let value = match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                OptionValue::Table(self.table(&split_at_commas(group.stream()))?)
            }
            TokenTree::Group(group) => {
                let items = split_at_commas(group.stream());
                let items = items.iter().map(|tokens| match &tokens[..] {
                    [item] => self.value(item),
                    _ => Err(Error::new(tokens[0].span(), EXPECTED_VALUE)),
                });
                OptionValue::List(items.collect::<Result<_, _>>()?)
            }
            _ => scalar(token).ok_or_else(|| Error::new(token.span(), EXPECTED_VALUE))?,
        };
        Ok(Located::new(value, place))
    }

    fn table(&mut self, entries: &[Vec<TokenTree>]) -> Result<Options, Error> {
        let mut table = Options::new();
        for tokens in entries {
            let (key, value) = assignment(tokens)?;
            let name = self.key(key)?;
            if table.contains(&name) {
                return Err(Error::new(key.span(), format!("`{name}` is given twice")));
            }
            table.add(name, self.value(value)?);
        }
        Ok(table)
    }
}

fn scalar(token: &TokenTree) -> Option<OptionValue> {
    let bare = token.to_string();
    (string(token).map(OptionValue::Text))
        .or_else(|| bare.parse().ok().map(OptionValue::Boolean))
        .or_else(|| bare.parse().ok().map(OptionValue::Integer))
        .or_else(|| bare.parse().ok().map(OptionValue::Float))
}
