//! Pairs new values with old ones, so that an update is forgiven what it does not touch.

use super::super::{Object, Value};
use super::{ListType, Schema};

/// The old items of a list of type `map`. No other list pairs its items.
pub(crate) struct OldItems<'a> {
    keys: &'a [&'a str],
    items: &'a [Value],
    /// The index of the first item with each identity.
    indexes: Object,
}

impl<'a> OldItems<'a> {
    pub fn of(schema: &Schema, old: Option<&'a Value>) -> Option<Self> {
        let (ListType::Map(keys), Some(Value::Array(items))) = (schema.list_type, old) else {
            return None;
        };
        let (mut indexes, mut index) = (Object::new(), items.len());
        while index > 0 {
            index -= 1;
            if let Some(identity) = identity(keys, &items[index]) {
                indexes.insert(identity, index.into());
            }
        }
        Some(Self { keys, items, indexes })
    }

    pub fn pair(&self, item: &Value) -> Option<&'a Value> {
        let index = self.indexes.get(identity(self.keys, item)?.as_str())?.as_u64()?;
        Some(&self.items[index as usize])
    }
}

/// An item that lacks a key, or has one that is not a scalar, has no identity.
fn identity(keys: &[&str], item: &Value) -> Option<String> {
    let mut identity = String::new();
    for key in keys {
        match item.get(*key)? {
            Value::Null | Value::Array(_) | Value::Object(_) => return None,
            scalar => identity += &format!("{scalar},"),
        }
    }
    Some(identity)
}

/// Equality as the server sees it: a keyed list may be reordered, and an object with a key that
/// its schema does not describe always counts as changed.
pub(crate) fn is_unchanged(schema: &Schema, new: &Value, old: &Value) -> bool {
    if let (Value::Object(new), Value::Object(old)) = (new, old) {
        for (key, value) in new {
            match (schema.child(key), old.get(key.as_str())) {
                (Some(schema), Some(old)) if is_unchanged(schema, value, old) => {}
                _ => return false,
            }
        }
        return new.len() == old.len();
    }
    let (Value::Array(items), Some(item_schema), Some(old_items)) =
        (new, schema.items, OldItems::of(schema, Some(old)))
    else {
        return is_same(new, old);
    };
    for item in items {
        match old_items.pair(item) {
            Some(old) if is_unchanged(item_schema, item, old) => {}
            _ => return false,
        }
    }
    items.len() == old_items.items.len()
}

/// Plain equality, but for an integer beyond 64 signed bits, which the server reads as a float.
fn is_same(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Number(a), Value::Number(b)) if !a.is_i64() && !b.is_i64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            let mut index = 0;
            while index < new.len() && is_same(&new[index], &old[index]) {
                index += 1;
            }
            index == new.len()
        }
        (Value::Object(new), Value::Object(old)) if new.len() == old.len() => {
            for (key, value) in new {
                match old.get(key.as_str()) {
                    Some(old) if is_same(value, old) => {}
                    _ => return false,
                }
            }
            true
        }
        _ => new == old,
    }
}
