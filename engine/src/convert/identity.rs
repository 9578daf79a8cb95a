//! Tells the items of a list apart, in a way that outlasts reordering, pruning and defaulting.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde_json::Value;

use super::annotation::{canonical, hash};
use super::place::Place;
use crate::Object;
use crate::retention::Retention;
use crate::schema::ListType;

/// The indices of the items that have each identity.
type Groups = BTreeMap<String, Vec<usize>>;

/// A value without what the server or a client may add or drop on its own: nulls, empty objects
/// and lists, and defaults. It is null if that leaves nothing.
pub(super) fn normalized(value: &Value, retention: Retention<'_>, keeps_unknown: bool) -> Value {
    let bare = bare(value, retention, keeps_unknown);
    match retention.schema().and_then(|schema| schema.default) {
        Some(default) if bare == self::bare(&default.to_value(), retention, keeps_unknown) => {
            Value::Null
        }
        _ => bare,
    }
}

fn bare(value: &Value, retention: Retention<'_>, keeps_unknown: bool) -> Value {
    match value {
        Value::Object(fields) => {
            let mut kept = Object::new();
            for (key, value) in fields {
                let inner = retention.field(key);
                if keeps_unknown || inner.is_stored() {
                    match normalized(value, inner, keeps_unknown) {
                        Value::Null => {}
                        value => drop(kept.insert(key.clone(), value)),
                    }
                }
            }
            if kept.is_empty() { Value::Null } else { Value::Object(kept) }
        }
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Array(items) => {
            items.iter().map(|item| bare(item, retention.item(), keeps_unknown)).collect()
        }
        // The server writes a whole float as an integer.
        _ => match value.as_f64() {
            Some(float) if value.is_f64() && float as i64 as f64 == float => (float as i64).into(),
            _ => value.clone(),
        },
    }
}

/// Whether a value is what the server puts in place of an absent one.
pub(super) fn is_default(value: &Value, retention: Retention<'_>) -> bool {
    let default = retention.schema().and_then(|schema| schema.default);
    default.is_some_and(|default| {
        bare(value, retention, true) == bare(&default.to_value(), retention, true)
    })
}

fn content(item: &Value, retention: Retention<'_>) -> Value {
    hash(&canonical(&bare(item, retention, false))).into()
}

/// The values of an item's keys, with defaults filled in. It is null if it has none of them.
pub(super) fn key(item: &Value, names: &[&str], retention: Retention<'_>) -> Value {
    let (mut key, mut is_set) = (Object::new(), false);
    for name in names {
        let value =
            match (&item[name], retention.field(name).schema().and_then(|field| field.default)) {
                (Value::Null, Some(default)) => default.to_value(),
                (Value::Object(_) | Value::Array(_), _) => return Value::Null,
                (value, _) => bare(value, Retention::Whole, true),
            };
        is_set |= !value.is_null();
        key.insert((*name).to_owned(), value);
    }
    if is_set { Value::Object(key) } else { Value::Null }
}

fn group(identities: &[Value]) -> Groups {
    let mut groups = Groups::new();
    for (index, identity) in identities.iter().enumerate() {
        groups.entry(canonical(identity)).or_default().push(index);
    }
    groups
}

fn identities(items: &[Value], names: Option<&[&str]>, retention: Retention<'_>) -> Vec<Value> {
    let identity =
        |item| names.map_or_else(|| content(item, retention), |names| key(item, names, retention));
    items.iter().map(identity).collect()
}

fn selector(entries: &[(&str, &Value)]) -> Value {
    entries.iter().map(|&(name, value)| (name, value.clone())).collect()
}

/// A step for each item of a list that stays in the object: by key, or else by content.
pub(super) fn held_steps(items: &[Value], list: &Place<'_>) -> Vec<Value> {
    let retention = list.own.item();
    let mut steps = vec![Value::Null; items.len()];
    for list_type in list.list_types() {
        let ListType::Map(names) = list_type else { continue };
        if names.iter().all(|name| retention.field(name).is_stored()) {
            let keys = identities(items, Some(names), retention);
            for indices in group(&keys).values() {
                if let &[index] = indices.as_slice()
                    && !keys[index].is_null()
                {
                    steps[index] = selector(&[("key", &keys[index])]);
                }
            }
            break;
        }
    }
    if steps.contains(&Value::Null) {
        let contents = identities(items, None, retention);
        for indices in group(&contents).values() {
            for (nth, &index) in indices.iter().enumerate() {
                let (nth, count) = (nth.into(), indices.len().into());
                let (content, at) = (&contents[index], index.into());
                let entries = [("content", content), ("index", &at), ("nth", &nth), ("of", &count)];
                if steps[index].is_null() {
                    steps[index] = selector(&entries[..if indices.len() == 1 { 2 } else { 4 }]);
                }
            }
        }
    }
    steps
}

/// A step for each item of a list that is carried, if server-side apply can remove single items.
pub(super) fn carried_steps(items: &[Value], list: &Place<'_>) -> Option<Vec<Value>> {
    for list_type in list.list_types() {
        let (sort, names) = match list_type {
            ListType::Atomic => continue,
            ListType::Set => ("content", None),
            ListType::Map(names) => ("key", Some(names)),
        };
        let identities = identities(items, names, Retention::Whole);
        if group(&identities).len() == items.len() && !identities.contains(&Value::Null) {
            let step = |(index, identity): (usize, _)| {
                selector(&[(sort, identity), ("index", &index.into())])
            };
            return Some(identities.iter().enumerate().map(step).collect());
        }
    }
    None
}

/// The names of the keys by which a step picks its item, unless it goes by content.
pub(super) fn key_names(step: &Value) -> Option<Vec<&str>> {
    let mut names = Vec::from_iter(step["key"].as_object()?.keys().map(String::as_str));
    names.sort_unstable();
    Some(names)
}

/// The item that each step picks, if it is still there and no other could be meant.
pub(super) fn find_items(
    items: &[Value],
    steps: &[&Value],
    retention: Retention<'_>,
) -> Vec<Option<usize>> {
    // One conversion picks the items of a list by one set of keys, and by content.
    const MOST_WAYS: usize = 4;
    let mut ways = Vec::<(Option<Vec<&str>>, Groups)>::new();
    let mut found = Vec::new();
    for step in steps {
        let names = key_names(step);
        let identity = canonical(&step[if names.is_some() { "key" } else { "content" }]);
        let way = ways.iter().position(|(known, _)| *known == names).unwrap_or(ways.len());
        if way == ways.len() && way < MOST_WAYS {
            let groups = group(&identities(items, names.as_deref(), retention));
            ways.push((names, groups));
        }
        let indices = ways.get(way).and_then(|(_, groups)| groups.get(&identity));
        let indices = indices.map_or(&[][..], Vec::as_slice);
        let number = |name: &str, absent| step[name].as_u64().map_or(absent, |n| n as usize);
        let (count, nth) = (number("of", 1), indices.get(number("nth", 0)).copied());
        let index = number("index", usize::MAX);
        found.push(match indices.len().cmp(&count) {
            // Once one of several equal items has gone, nothing says whose data went with it.
            Ordering::Less => None,
            Ordering::Equal => nth,
            // Another item has come to look the same, and only its position tells it apart.
            Ordering::Greater if count == 1 => indices.binary_search(&index).ok().map(|_| index),
            Ordering::Greater => nth.filter(|nth| *nth == index),
        });
    }
    found
}
