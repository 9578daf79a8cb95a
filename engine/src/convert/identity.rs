//! What makes a value the same value, and an item the same item, after pruning and defaulting.
//!
//! Both annotation formats store hashes of what these functions give, so that must never change.

use std::collections::BTreeSet;

use serde_json::Value;

use super::canonical::canonical;
use super::place::ConversionSite;
use crate::Object;
use crate::retention::Retention;
use crate::schema::{ListType, Type};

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

/// As [`normalized`], except that the value itself stays even if it is the default.
pub(super) fn bare(value: &Value, retention: Retention<'_>, keeps_unknown: bool) -> Value {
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

/// Whether an annotation's names for a list's keys could be a schema's. The limits are far above any
/// real list. The names cost time for every item, and a damaged annotation may have many or long ones.
pub(super) fn are_plausible_keys(names: &[&str]) -> bool {
    names.len() <= 64 && names.iter().map(|name| name.len()).sum::<usize>() <= 1024
}

/// The keys of a list that stays in the object: a rule's, this version's, or else another's.
pub(super) fn held_keys<'a>(list: &ConversionSite<'a>) -> Option<&'a [&'a str]> {
    let declared = list.declared_keys().map(ListType::Map);
    declared.into_iter().chain(list.list_types()).find_map(|list_type| match list_type {
        ListType::Map(names) => {
            names.iter().all(|name| list.own.item().field(name).is_stored()).then_some(names)
        }
        ListType::Atomic | ListType::Set => None,
    })
}

/// The field that by Kubernetes' conventions identifies an item of a list without keys: `name`, or
/// `type` in conditions. `has_string` says whether the items' schema has a string under a key.
pub fn conventional_key(list_key: &str, has_string: impl Fn(&str) -> bool) -> Option<&'static str> {
    let holds_conditions = list_key == "conditions" || list_key.ends_with("Conditions");
    ["name"].into_iter().chain(holds_conditions.then_some("type")).find(|key| has_string(key))
}

/// The fields that identify an item of the list under `list_key`. There may be none.
pub(super) fn identifying_keys<'a>(list_key: &str, list: &ConversionSite<'a>) -> Vec<&'a str> {
    let has_string = |key: &str| {
        let item = list.own.item().schema();
        item.and_then(|item| item.property(key)).is_some_and(|field| field.ty == Type::String)
    };
    match held_keys(list) {
        Some(names) => names.to_vec(),
        None => Vec::from_iter(conventional_key(list_key, has_string)),
    }
}

/// Why keys do not say which item of a list is which.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum KeyFault {
    NoKeys,
    /// Several items have these keys, given as JSON.
    Duplicate(String),
    /// An item has none of the keys with these names.
    Missing(String),
    /// The keys are sound, but the annotations were written without them.
    NotRecorded,
}

impl KeyFault {
    /// The fault in any of the `states` of the list under `list_key`.
    pub fn of(states: &[&[Value]], list_key: &str, list: &ConversionSite<'_>) -> Self {
        let (names, retention) = (identifying_keys(list_key, list), list.own.item());
        if names.is_empty() {
            return Self::NoKeys;
        }
        for items in states {
            let mut seen = BTreeSet::new();
            for key in items.iter().map(|item| key(item, &names, retention)) {
                if key.is_null() {
                    return Self::Missing(names.join("` or `"));
                }
                if let Some(duplicate) = seen.replace(canonical(&key)) {
                    return Self::Duplicate(duplicate);
                }
            }
        }
        Self::NotRecorded
    }
}

/// The keys of each item, unless two items have the same or one has none.
pub(super) fn distinct_keys(
    items: &[Value],
    names: &[&str],
    retention: Retention<'_>,
) -> Option<Vec<Value>> {
    let keys = Vec::from_iter(items.iter().map(|item| key(item, names, retention)));
    (are_distinct(&keys) && !keys.contains(&Value::Null)).then_some(keys)
}

fn are_distinct(values: &[Value]) -> bool {
    BTreeSet::from_iter(values.iter().map(canonical)).len() == values.len()
}

/// The items of a carried list, as server-side apply tells them apart.
pub(super) struct Members<'a> {
    /// The list-map keys. A set has none.
    pub keys: Option<&'a [&'a str]>,
    /// For each item, the values of those keys, or else its content.
    pub identities: Vec<Value>,
}

impl<'a> Members<'a> {
    /// There are none if an apply can only replace the list whole.
    pub fn of(items: &[Value], list: &ConversionSite<'a>) -> Option<Self> {
        list.list_types().find_map(|list_type| match list_type {
            ListType::Atomic => None,
            ListType::Set => {
                let contents = items.iter().map(|item| bare(item, Retention::Whole, false));
                let identities = Vec::from_iter(contents);
                are_distinct(&identities).then_some(Self { keys: None, identities })
            }
            ListType::Map(names) => distinct_keys(items, names, Retention::Whole)
                .map(|identities| Self { keys: Some(names), identities }),
        })
    }
}
