//! Refuses defaults that multiply.
//!
//! If a list's default has eight items, and each takes such a default in turn, then nine levels of that
//! make 8^9 values out of a CRD of 1 KB.

use std::collections::HashMap;

use serde_json::Value;

use super::Schema;
use crate::Diagnostic;

/// The most values that other defaults may add within one.
const MOST_ADDED: usize = 10_000;

/// Returns an error for the innermost default that grows past the limit.
pub(super) fn check(schema: &Schema) -> Result<(), Diagnostic> {
    Growth::default().visit(schema)
}

/// How many values each default has, with those that others add. A schema is known by its address.
#[derive(Default)]
struct Growth(HashMap<*const Schema, usize>);

impl Growth {
    fn visit(&mut self, schema: &Schema) -> Result<(), Diagnostic> {
        schema.children().try_for_each(|child| self.visit(child))?;
        let Some(default) = &schema.default else { return Ok(()) };
        let (written, added) = self.count(default, Some(schema));
        if added > MOST_ADDED {
            let message = format!(
                "the defaults within this one add more than the limit of {MOST_ADDED} values to it"
            );
            return Err(schema
                .origin
                .key("default")
                .error(message)
                .help("give it fewer items, or remove a default"));
        }
        self.0.insert(schema, written + added);
        Ok(())
    }

    /// How many values are written in `value`, and how many defaults add to it.
    fn count(&self, value: &Value, schema: Option<&Schema>) -> (usize, usize) {
        let size = |schema: &Schema| self.0.get(&std::ptr::from_ref(schema)).copied().unwrap_or(0);
        let sum = |a: (usize, usize), b: (usize, usize)| (a.0 + b.0, a.1.saturating_add(b.1));
        match value {
            Value::Null => (1, schema.filter(|it| !it.nullable).map_or(0, size)),
            Value::Array(items) => items
                .iter()
                .map(|item| self.count(item, schema.and_then(|it| it.items.as_deref())))
                .fold((1, 0), sum),
            Value::Object(fields) => {
                let missing = schema
                    .iter()
                    .flat_map(|it| &it.properties)
                    .filter(|(key, _)| !fields.contains_key(*key));
                let added = missing.map(|(_, field)| size(field)).sum();
                fields
                    .iter()
                    .map(|(key, field)| self.count(field, schema.and_then(|it| it.child(key))))
                    .fold((1, added), sum)
            }
            _ => (1, 0),
        }
    }
}
