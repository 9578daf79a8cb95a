//! JSON as rules see it: `UnstructuredToVal` in `k8s.io/apiserver/pkg/cel/common`.
//!
//! The schema decides, not the JSON: `3` is a double where the type is `number`, and a string is a
//! timestamp where the format says so. Lists and objects are read lazily, an item at a time.

use serde_json::Value;

use super::value::Items;
use super::{Eval, Val};
use crate::go;
use crate::schema::{Schema, Type};

impl<'a> Eval<'a> {
    /// A JSON value as rules see it.
    pub(super) fn read(&self, json: &'a Value, schema: &'a Schema<'a>) -> Val<'a> {
        if schema.is_password() {
            self.has_read_password.set(true);
        }
        match (json, schema.ty) {
            (Value::Null, _) => Val::Null,
            (_, Type::Any) => Val::Opaque(json),
            (Value::String(text), Type::IntOrString) => Val::Str(text),
            // Unlike validation, this goes by the exact spelling of a format.
            (Value::String(text), Type::String) => match schema.format {
                Some(("byte", _)) => self.read_bytes(text),
                Some(("duration", _)) => self.read_duration(text),
                Some(("date", _)) => self.read_date(text),
                Some(("date-time", _)) => self.read_date_time(text),
                _ => Val::Str(text),
            },
            (Value::Bool(flag), Type::Boolean) => Val::Bool(*flag),
            (Value::Number(number), Type::Number) => Val::Double(go::to_float(number)),
            (Value::Number(number), Type::Integer | Type::IntOrString) => {
                number.as_i64().map_or_else(|| self.invalid_data(json, schema.ty), Val::Int)
            }
            (Value::Array(items), Type::Array) => Val::JsonList(items, schema),
            (Value::Object(map), Type::Object) => Val::JsonMap(map, schema),
            _ => self.invalid_data(json, schema.ty),
        }
    }

    /// The item at an index, which must be within the list.
    pub(super) fn item(&self, items: Items<'a>, index: usize) -> Val<'a> {
        match items {
            Items::Values(items) => items[index],
            Items::Json(items, schema) => self.read(&items[index], schema),
        }
    }

    /// Each item in turn.
    pub(super) fn each(
        &self,
        items: Items<'a>,
    ) -> impl DoubleEndedIterator<Item = Val<'a>> + ExactSizeIterator {
        (0..items.len()).map(move |index| self.item(items, index))
    }

    /// Reached by a whole float where an integer belongs, and by what ratcheting let through.
    fn invalid_data(&self, json: &Value, ty: Type) -> Val<'a> {
        let got = go::type_name(json);
        let (expected, got) = match ty {
            Type::Integer => ("int, got ", got),
            Type::Boolean => ("bool, got ", got),
            Type::Number => ("float, got ", got),
            Type::String => ("string, got ", got),
            Type::IntOrString => ("XIntOrString value to be either a string or integer", ""),
            Type::Array => ("an array for the provided schema with type=array", ""),
            Type::Object | Type::Any => ("a map for the provided schema with type=object", ""),
        };
        self.error(format_args!("invalid data, expected {expected}{got}"))
    }
}
