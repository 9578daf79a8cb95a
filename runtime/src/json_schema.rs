//! Builds a type's `schemars` schema from its CRD's.

use k8s_openapi::schemars::Schema;

use crate::Value;

/// The schema `own`, with the keywords of each inner schema added at its JSON pointer.
///
/// # Panics
///
/// If `own` is not a schema, which means that a generated file was edited.
pub fn assemble_schema(own: &str, inner: &[(&str, Schema)]) -> Schema {
    let mut schema: Schema = serde_json::from_str(own).expect("the generated schema was edited");
    for (pointer, inner) in inner {
        if let (Some(Value::Object(keywords)), Some(more)) =
            (schema.pointer_mut(pointer), inner.as_object())
        {
            keywords.extend(more.clone());
        }
    }
    schema
}
