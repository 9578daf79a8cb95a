//! Makes the changes that a program made through a Rust type to the JSON that the type was read from.
//!
//! A generated type writes back what it read. Any other, such as k8s-openapi's or the user's own, may drop
//! fields that it does not know and invent ones that it requires. Neither is the program's doing, so neither
//! may reach the server:
//!
//! ```text
//! stored    {image: a, novel: 1}
//! before    {image: a, name: "", port: 0}     as the type wrote it
//! after     {image: a, name: db, port: 0}     once the program had changed it
//! result    {image: a, name: db, novel: 1}
//! ```

mod items;
mod order;
#[cfg(test)]
mod tests;

use std::fmt;

use crdsmith_engine::managed::Structure;
use crdsmith_engine::{Pointer, Segment};

use crate::{Object, Value};

/// What a program means by the JSON that it ends with.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "client"), allow(dead_code))]
pub(crate) enum Intent {
    /// Only its changes, so a value that the type has invented is dropped.
    Edit,
    /// All that is in it, and none of the known fields that it leaves out.
    Apply,
    /// All that is in it. It began as an extract, which lacks the fields that the type skips.
    ApplyExtract,
}

/// A list in which an item with unknown fields may have been changed, or else replaced by another.
#[derive(Debug, Default)]
pub(crate) struct UnclearItem(pub Pointer);

impl UnclearItem {
    pub fn within(mut self, step: Segment) -> Self {
        self.0.0.insert(0, step);
        self
    }

    pub fn explain(list: &dyn fmt::Display, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "an item of {list} has fields that the Rust type lacks, and it is not clear whether this write \
             changes that item or replaces it. Add those fields to the type, or give each item a `name` or \
             list keys that do not change"
        )
    }
}

impl fmt::Display for UnclearItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Self::explain(&self.0, f)
    }
}

/// `stored`, changed wherever `after` differs from `before`.
pub(crate) fn rebase(
    stored: &Value,
    before: &Value,
    after: Value,
    structure: Structure<'_>,
    intent: Intent,
) -> Result<Value, UnclearItem> {
    let is_container = after.is_object() || after.is_array();
    Ok(match (stored, before, after) {
        (.., after) if stored == before => after,
        (.., after)
            if after == *before
                && !stored.is_null()
                && (intent == Intent::Edit || !is_container) =>
        {
            stored.clone()
        }
        (Value::Object(stored), before, Value::Object(after)) => {
            // A type may leave out a struct in which it knows nothing.
            fields(stored, before.as_object().unwrap_or(&Object::new()), after, structure, intent)?
                .into()
        }
        (Value::Array(stored), Value::Array(before), Value::Array(after)) => {
            let origins = items::origins(stored, before, &after, structure)?;
            let item = |(index, (after, origin)): (usize, (Value, Option<items::Origin<'_>>))| {
                match origin {
                    Some(items::Origin { stored, before }) => {
                        rebase(stored, before, after, structure.item(), intent)
                            .map_err(|unclear| unclear.within(Segment::Index(index)))
                    }
                    None => Ok(after),
                }
            };
            after.into_iter().zip(origins).enumerate().map(item).collect::<Result<_, _>>()?
        }
        (.., after) => after,
    })
}

fn fields(
    stored: &Object,
    before: &Object,
    after: Object,
    structure: Structure<'_>,
    intent: Intent,
) -> Result<Object, UnclearItem> {
    let is_given_up = |key, value| intent == Intent::Apply && is_skipped(key, value, structure);
    let dropped =
        stored.iter().filter(|(key, value)| !before.contains_key(*key) && !is_given_up(key, value));
    let mut result = Object::from_iter(dropped.map(|(key, value)| (key.clone(), value.clone())));
    for (key, after) in after {
        let value = match (stored.get(&key), before.get(&key)) {
            (Some(_), None) if after.is_null() => after,
            (Some(stored), before) => {
                rebase(stored, before.unwrap_or(&Value::Null), after, structure.field(&key), intent)
                    .map_err(|unclear| unclear.within(Segment::Key(key.clone())))?
            }
            (None, Some(made_up)) if *made_up == after && intent == Intent::Edit => continue,
            (None, _) => after,
        };
        result.insert(key, value);
    }
    Ok(result)
}

/// Whether a field that the type did not write back is one that it knows, and skips for its value.
///
/// The schema has such a field. But a schema can also have more than its type, so only a value that
/// `skip_serializing_if` is likely to be for counts.
fn is_skipped(key: &str, value: &Value, parent: Structure<'_>) -> bool {
    let is_plain = match value {
        Value::Null | Value::Bool(_) => true,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    };
    let field = parent.0.property(key);
    field.is_some_and(|it| {
        is_plain || it.default.is_some_and(|default| default.to_value() == *value)
    })
}
