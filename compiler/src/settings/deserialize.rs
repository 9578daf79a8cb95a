//! Checks [`Options`] against the shape of [`Settings`], through serde.
//!
//! The derived `Deserialize` impls know the keys and their types, but nothing of places. The
//! deserializer here adds them: an error takes the place of the innermost key or value that was
//! being read, and a [`Located`] field is handed the place of its value.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, Deserializer, IntoDeserializer, Visitor};

use super::{Located, OptionValue, Options, Settings, located};
use crate::{Diagnostic, Place, load};

impl Options {
    pub(super) fn into_settings(self) -> Result<Settings, Diagnostic> {
        Settings::deserialize(Reader::from(Located::from(OptionValue::Table(self)))).map_err(
            |Error { mut diagnostic, .. }| {
                let pasted = diagnostic.place.source_line.as_deref().and_then(load::pasted_mark);
                diagnostic.help = pasted.map(str::to_owned).or(diagnostic.help);
                diagnostic.message = crate::sources::without_credentials(&diagnostic.message);
                diagnostic
            },
        )
    }
}

/// A deserializer of one value, or of an unknown part of a place if there is none.
struct Reader {
    value: Option<OptionValue>,
    place: Box<Place>,
}

impl From<Located<OptionValue>> for Reader {
    fn from(Located { value, place }: Located<OptionValue>) -> Self {
        Self { value: Some(value), place }
    }
}

impl Reader {
    /// Runs `read` on the value, and gives this place to an error that has none yet.
    fn read<T>(self, read: impl FnOnce(Option<OptionValue>) -> Result<T>) -> Result<T> {
        read(self.value).map_err(|mut error| {
            if !std::mem::replace(&mut error.is_placed, true) {
                error.diagnostic.place = self.place;
            }
            error
        })
    }
}

fn entries<'de>(
    table: Options,
) -> MapDeserializer<'de, impl Iterator<Item = (Reader, Reader)>, Error> {
    MapDeserializer::new(table.0.into_iter().map(|(key, value)| {
        (Reader { value: Some(OptionValue::Text(key.value)), place: key.place }, value.into())
    }))
}

impl<'de> Deserializer<'de> for Reader {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.read(|value| match value {
            None => visitor.visit_none(),
            Some(OptionValue::Text(text)) => visitor.visit_string(text),
            Some(OptionValue::Integer(number)) => visitor.visit_i64(number),
            Some(OptionValue::Float(number)) => visitor.visit_f64(number),
            Some(OptionValue::Boolean(flag)) => visitor.visit_bool(flag),
            Some(OptionValue::List(items)) => {
                visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Self::from)))
            }
            Some(OptionValue::Table(table)) => entries(table).deserialize_any(visitor),
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.value.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        if name != located::NEWTYPE {
            return visitor.visit_newtype_struct(self);
        }
        let number = |number: usize| number.try_into().ok().map(OptionValue::Integer);
        let place = self.place.clone();
        self.read(|value| {
            let parts = [
                place.file.clone().map(OptionValue::Text),
                place.line.and_then(number),
                place.column.and_then(number),
                place.source_line.clone().map(OptionValue::Text),
            ];
            let parts = parts.into_iter().map(|value| Self { value, place: Box::default() });
            visitor.visit_seq(SeqDeserializer::new(parts.chain([Self { value, place }])))
        })
    }

    /// A choice is its name, as in `"copy"`, or a table of one key, as in `{ git = "…" }`.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.read(|value| match value {
            Some(OptionValue::Text(name)) => visitor.visit_enum(name.into_deserializer()),
            Some(OptionValue::Table(table)) if table.0.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(table)))
            }
            _ => Err(de::Error::custom(format!("expected one of `{}`", variants.join("`, `")))),
        })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Reader {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
struct Error {
    diagnostic: Diagnostic,
    /// Whether a [`Reader`] has set the place, which may still be empty for a program's own value.
    is_placed: bool,
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, is_placed: false }
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        let error = Place::default().error(message.to_string());
        Diagnostic { help: how_to_write(&error.message).map(str::to_owned), ..error }.into()
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Place::default().error(format!("unknown key `{key}`")).suggest(key, known).into()
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Self {
        Place::default().error(format!("unknown value `{value}`")).suggest(value, known).into()
    }
}

/// The TOML for what serde says that it expected.
fn how_to_write(message: &str) -> Option<&'static str> {
    if message.ends_with("map, expected a sequence") {
        Some("this is a list of tables: write `[[name]]` above each, or `[{ … }]`")
    } else if message.ends_with("map, expected a string") {
        Some("a key with dots needs quotes, as in `\"a.b\" = \"c\"`")
    } else if message.ends_with("expected a sequence") {
        Some("write a list, even of one: `[\"…\"]`")
    } else if message.ends_with("expected newtype variant") {
        Some("this choice takes a value: write it as `{ choice = \"…\" }`")
    } else {
        None
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(f)
    }
}

impl std::error::Error for Error {}
