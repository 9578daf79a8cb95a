//! Reads free-form JSON.
//!
//! `Value`'s own `Deserialize` will not do. With serde_json's feature `raw_value`, which packed
//! `managedFields` need and any crate can turn on, it gives the key `$serde_json::private::RawValue`
//! a meaning. One stored object with that key would then fail a whole list.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::Object;

/// Parses JSON text.
pub fn parse(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().map(|Json(value)| value)
}

/// A [`Value`], for a function that takes the type to read.
#[derive(Debug)]
pub struct Json(pub Value);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        AnyValue.deserialize(deserializer).map(Self)
    }
}

/// Whether an object with this first key is really a number. With its `arbitrary_precision` feature,
/// which any crate in a program can turn on, serde_json presents a float so.
#[inline]
pub fn stands_for_number(key: &str) -> bool {
    let keeps_digits =
        || "1.10".parse::<serde_json::Number>().is_ok_and(|it| it.to_string() == "1.10");
    key == "$serde_json::private::Number" && keeps_digits()
}

/// Makes a [`Value`] of any input.
#[derive(Debug)]
pub struct AnyValue;

impl<'de> DeserializeSeed<'de> for AnyValue {
    type Value = Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    // serde_json gives these two only under `arbitrary_precision`.
    fn visit_i128<E: Error>(self, value: i128) -> Result<Value, E> {
        value.to_string().parse().map(Value::Number).map_err(E::custom)
    }

    fn visit_u128<E: Error>(self, value: u128) -> Result<Value, E> {
        value.to_string().parse().map(Value::Number).map_err(E::custom)
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(Self)? {
            list.push(item);
        }
        Ok(Value::Array(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Object::new();
        while let Some(key) = entries.next_key::<String>()? {
            if object.is_empty() && stands_for_number(&key) {
                let digits: String = entries.next_value()?;
                return digits.parse().map(Value::Number).map_err(Error::custom);
            }
            object.insert(key, entries.next_value_seed(Self)?);
        }
        Ok(Value::Object(object))
    }
}
