//! Pairs new values with old ones, so that an update is forgiven what it does not touch.
//!
//! Kubernetes calls this ratcheting. It mirrors `CorrelatedObject` in `k8s.io/apiserver/pkg/cel/common`.
//! Values are paired by property name, by map key and by list-map key. The items of any other list
//! have no old selves, so they are forgiven only while the whole list is unchanged.

use std::collections::HashMap;

use serde_json::Value;

use crate::schema::{ListType, Schema};

/// The old items of a list of type `map`.
pub(crate) struct OldItems<'a> {
    keys: &'a [&'a str],
    count: usize,
    /// The first item with each identity.
    by_identity: HashMap<Vec<&'a Value>, &'a Value>,
}

impl<'a> OldItems<'a> {
    /// Gives nothing unless the schema is that of a keyed list, and `old` is a list.
    pub fn of(schema: &Schema<'a>, old: Option<&'a Value>) -> Option<Self> {
        let (ListType::Map(keys), Some(Value::Array(items))) = (schema.list_type, old) else {
            return None;
        };
        let pairs = items.iter().rev().filter_map(|item| Some((identity(keys, item)?, item)));
        Some(Self { keys, count: items.len(), by_identity: pairs.collect() })
    }

    /// The old self of an item.
    pub fn pair(&self, item: &'a Value) -> Option<&'a Value> {
        self.by_identity.get(&identity(self.keys, item)?).copied()
    }
}

/// An item that lacks a key, or has one that is not a scalar, has no identity.
fn identity<'a>(keys: &[&str], item: &'a Value) -> Option<Vec<&'a Value>> {
    let is_scalar = |value: &&Value| value.is_string() || value.is_number() || value.is_boolean();
    keys.iter().map(|key| item.get(key).filter(is_scalar)).collect()
}

/// Equality as the server sees it: a keyed list may be reordered, and an object with a key that
/// its schema does not describe always counts as changed.
pub(crate) fn is_unchanged(schema: &Schema<'_>, new: &Value, old: &Value) -> bool {
    if let (Value::Object(new), Value::Object(old)) = (new, old) {
        return new.len() == old.len()
            && new.iter().all(|(key, value)| {
                let pair = schema.child(key).zip(old.get(key));
                pair.is_some_and(|(schema, old)| is_unchanged(schema, value, old))
            });
    }
    let (Value::Array(items), Some(item_schema), Some(old_items)) =
        (new, schema.items, OldItems::of(schema, Some(old)))
    else {
        return is_same(new, old);
    };
    let is_kept =
        |item| old_items.pair(item).is_some_and(|old| is_unchanged(item_schema, item, old));
    items.len() == old_items.count && items.iter().all(is_kept)
}

/// Plain equality, but for an integer beyond 64 signed bits, which the server reads as a float.
fn is_same(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Number(a), Value::Number(b)) if !a.is_i64() && !b.is_i64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| is_same(new, old))
        }
        (Value::Object(new), Value::Object(old)) => {
            new.len() == old.len()
                && new.iter().all(|(key, new)| old.get(key).is_some_and(|old| is_same(new, old)))
        }
        _ => new == old,
    }
}
