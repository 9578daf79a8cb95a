//! Turns a map into a list whose items hold their keys, and back.
//!
//! A map has no order, so it becomes a list that is sorted by key. Any other list leaves an outline
//! in an `order` undo field, with one entry for each item. With the key in `name` and the value in
//! `value`:
//!
//! | The item | In the map | In the outline |
//! |---|---|---|
//! | `{name: b, value: 1}` | `b: 1` | `b` |
//! | `{name: a, value: 2, note: x}` | `a: 2` | `{rest: {name: a, note: x}}` |
//! | `{name: c}`, an item with no key, or one whose key comes again later | Nothing | `{item: {name: c}}` |
//!
//! The outline holds none of the map's values, so it outlasts edits to the map: the items that are
//! left keep their order and their other fields, and new ones come last.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::undo::is_undo;
use crate::Object;

/// How the items of a list stand for the entries of a map.
#[derive(Clone, Copy, Debug)]
pub struct KeyedList<'a> {
    /// The side that has the list.
    pub list: usize,
    /// The field of an item that holds the key.
    pub key: &'a str,
    /// The field that holds the value. Without one, the value is the item less its key.
    pub value: Option<&'a str>,
}

impl KeyedList<'_> {
    /// The value for the other side, unless this is neither the list nor the map that it should be.
    pub(super) fn apply(&self, from: usize, value: &Value) -> Option<Value> {
        if from == self.list {
            return Some(value.as_array()?.iter().filter_map(|item| self.entry(item)).collect());
        }
        let sorted =
            BTreeMap::from_iter(value.as_object()?.iter().filter(|(key, _)| !is_undo(key)));
        Some(sorted.into_iter().filter_map(|(key, value)| self.item(key, value)).collect())
    }

    fn item(&self, key: &str, value: &Value) -> Option<Value> {
        let mut item = match self.value {
            Some(field) => Object::from_iter([(field.to_owned(), value.clone())]),
            None => value.as_object()?.clone(),
        };
        item.insert(self.key.to_owned(), key.into());
        Some(item.into())
    }

    fn entry<'v>(&self, item: &'v Value) -> Option<(&'v str, Value)> {
        let value = match self.value {
            Some(field) => item.get(field)?.clone(),
            None => without(item, self.key),
        };
        Some((self.entry_key(item)?, value))
    }

    /// The key under which the map has an item's value, if it can have it.
    pub(super) fn entry_key<'v>(&self, item: &'v Value) -> Option<&'v str> {
        let has_value = self.value.is_none_or(|field| item.get(field).is_some());
        item[self.key].as_str().filter(|key| has_value && !is_undo(key))
    }

    /// What the map does not tell of a list, if anything.
    pub(super) fn outline(&self, list: &Value) -> Option<Value> {
        let (mut seen, mut outline) = (BTreeSet::new(), Vec::new());
        for item in list.as_array()?.iter().rev() {
            let has_more = item.as_object().is_some_and(|fields| fields.len() > 2);
            outline.push(
                match (self.entry_key(item).filter(|key| seen.insert(*key)), self.value) {
                    (None, _) => json!({ "item": item }),
                    (Some(_), Some(field)) if has_more => json!({ "rest": without(item, field) }),
                    (Some(key), _) => key.into(),
                },
            );
        }
        outline.reverse();
        let is_plain = outline.iter().map(Value::as_str).eq(seen.into_iter().map(Some));
        (!is_plain).then(|| outline.into())
    }

    /// Lays out the list that a map gave by the outline of the list that gave the map.
    pub(super) fn arrange(&self, list: &Value, outline: &Value) -> Option<Value> {
        let outline = outline.as_array()?;
        let keyed =
            list.as_array()?.iter().filter_map(|item| Some((item[self.key].as_str()?, item)));
        let mut left = BTreeMap::from_iter(keyed);
        let keys_now = BTreeSet::from_iter(left.keys().copied());
        let keys_before =
            BTreeSet::from_iter(outline.iter().filter_map(|it| self.outlined_key(it)));

        let mut items = Vec::new();
        for entry in outline {
            if let Some(item) = entry.get("item") {
                let stays = match (self.entry_key(item), item[self.key].as_str()) {
                    // Only behind a later item of that key, so that an outline never adds an entry.
                    (Some(key), _) => keys_before.contains(key) && left.contains_key(key),
                    // It gives way once its key has been added to the map or removed from it.
                    (None, Some(key)) => keys_before.contains(key) == keys_now.contains(key),
                    (None, None) => true,
                };
                if stays {
                    items.push(item.clone());
                }
            } else if let Some(item) = self.outlined_key(entry).and_then(|key| left.remove(key)) {
                let mut fields = entry["rest"].as_object().cloned().unwrap_or_default();
                fields.extend(item.as_object()?.clone());
                items.push(fields.into());
            }
        }
        items.extend(left.into_values().cloned());
        Some(items.into())
    }

    /// The key of an outline's entry whose value went into the map.
    fn outlined_key<'v>(&self, entry: &'v Value) -> Option<&'v str> {
        entry.as_str().or(entry["rest"][self.key].as_str()).filter(|_| entry.get("item").is_none())
    }
}

fn without(item: &Value, field: &str) -> Value {
    let fields = item.as_object().into_iter().flatten().filter(|(key, _)| *key != field);
    fields.map(|(key, value)| (key, value.clone())).collect()
}
