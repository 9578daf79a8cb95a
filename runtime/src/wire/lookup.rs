//! Reads one value deep inside a generated type, without writing the rest.

use std::fmt::Display;

use super::write::{Sink, write_struct};
use super::{View, Writer};
use crate::Value;

/// The integer or string at a path of keys, through structs, maps and free-form values.
/// Anything else, and anything missing, is null.
pub(crate) fn lookup(value: View<'_>, path: &[&str]) -> Value {
    let [key, rest @ ..] = path else {
        return match value {
            View::Integer(integer) => integer.into(),
            View::Text(text) => text.into(),
            View::Any(value) if value.is_i64() || value.is_string() => value.clone(),
            _ => Value::Null,
        };
    };
    let mut search = KeyFollower { key, rest, found: Value::Null };
    match value {
        View::Struct(fields) => write_struct(fields, &mut search),
        View::Map(map) => map.write(&mut Writer::new(&mut search)),
        View::Object(object) | View::Any(Value::Object(object)) => {
            if let Some(value) = object.get(*key) {
                return lookup(View::Any(value), rest);
            }
        }
        _ => {}
    }
    search.found
}

/// Is offered each entry of a struct or map as if it were being written, and follows one.
struct KeyFollower<'a> {
    key: &'a str,
    rest: &'a [&'a str],
    found: Value,
}

impl Sink for KeyFollower<'_> {
    fn entry(&mut self, key: &str, &value: &View<'_>) {
        if key == self.key {
            self.found = lookup(value, self.rest);
        }
    }

    fn fail(&mut self, _: &dyn Display) {}
}
