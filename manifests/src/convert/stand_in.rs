//! Made-up values, for converting a field whose real value is not known or not of its type.

use crdsmith_engine::schema::{Schema, Type};
use serde_json::{Value, json};

/// Each made-up string, and the key of each made-up map entry. A rule that reads durations takes it too.
pub(super) const TEXT: &str = "1s";

/// A value of a type. An object or a list is empty.
pub(super) fn of_type(ty: Type) -> Value {
    match ty {
        Type::Object | Type::Any => json!({}),
        Type::Array => json!([]),
        Type::String => json!(TEXT),
        Type::Boolean => json!(true),
        Type::Integer | Type::Number | Type::IntOrString => json!(1),
    }
}

/// A value that has every field of a schema, and one item or entry in each list or map.
pub(super) fn with_every_field(schema: &Schema<'_>) -> Value {
    match schema.ty {
        Type::Object | Type::Any => {
            let entry = schema.values().map(|value| (TEXT, value));
            let fields = schema.properties.iter().copied().chain(entry);
            fields.map(|(key, field)| (key, with_every_field(field))).collect()
        }
        Type::Array => schema.items.into_iter().map(with_every_field).collect(),
        scalar => of_type(scalar),
    }
}
