//! Parses JSON whose depth has been checked: whole, or one item of a list at a time.

use std::fmt;

use crdsmith_engine::json::AnyValue;
use serde::de::{DeserializeOwned, DeserializeSeed, Error, IgnoredAny};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, de::SliceRead};

fn reader(json: &[u8]) -> serde_json::Deserializer<SliceRead<'_>> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    reader.disable_recursion_limit();
    reader
}

pub(super) fn whole<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    let mut reader = reader(json);
    T::deserialize(&mut reader).and_then(|parsed| reader.end().map(|()| parsed))
}

/// Hands `visit` each item of the list under a chain of keys, and returns its error if it has one.
pub(super) fn each_item<E>(
    json: &[u8],
    keys: &[&str],
    mut visit: impl FnMut(Value) -> Result<(), E>,
) -> serde_json::Result<Option<E>> {
    let mut stop = None;
    let goes_on = &mut |item| {
        stop = visit(item).err();
        stop.is_none()
    };
    let outcome = EachItem { keys, goes_on }.deserialize(&mut reader(json));
    if stop.is_some() { Ok(stop) } else { outcome.map(|()| None) }
}

struct EachItem<'a> {
    /// What is left of the way to the list.
    keys: &'a [&'a str],
    goes_on: &'a mut dyn FnMut(Value) -> bool,
}

impl<'de> DeserializeSeed<'de> for EachItem<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        if self.keys.is_empty() { input.deserialize_seq(self) } else { input.deserialize_map(self) }
    }
}

impl<'de> Visitor<'de> for EachItem<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.keys.is_empty() { "a list" } else { "an object" })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            match self.keys {
                [wanted, keys @ ..] if *wanted == key => {
                    fields.next_value_seed(EachItem { keys, goes_on: self.goes_on })?;
                }
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element_seed(AnyValue)? {
            if !(self.goes_on)(item) {
                return Err(A::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
