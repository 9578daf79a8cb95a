//! Keeps an apply from moving the times of a condition that has not changed.
//!
//! A controller that applies builds its status afresh each time, so each condition is stamped with
//! the present. Were that written, the controller would wake itself for ever. So before an apply,
//! each condition gets back the times that the stored one has, where nothing calls for new ones.

use std::collections::BTreeMap;

use crdsmith_engine::managed::Structure;
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::condition::{TRANSITION_TIME, UPDATE_TIMES};
use crate::Value;

/// An older time was chosen by the caller, or read from the object, and is sent as it is.
const NEWEST: SignedDuration = SignedDuration::from_mins(10);

fn is_condition(item: &Value) -> bool {
    item["type"].is_string() && item.get("status").is_some()
}

fn time_keys() -> impl Iterator<Item = &'static str> {
    UPDATE_TIMES.iter().copied().chain([TRANSITION_TIME])
}

fn is_new(time: &Value) -> bool {
    let time = time.as_str().and_then(|text| text.parse().ok());
    time.is_some_and(|time| Timestamp::now().duration_since(time).abs() < NEWEST)
}

/// Whether any condition in a status has just been stamped.
pub(super) fn has_new_times(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| {
            is_condition(item) && time_keys().any(|key| is_new(&item[key])) || has_new_times(item)
        }),
        Value::Object(fields) => fields.values().any(has_new_times),
        _ => false,
    }
}

/// Gives the conditions in `applied` the times of their counterparts in `stored`.
pub(super) fn keep_times(applied: &mut Value, stored: &Value, structure: Structure<'_>) {
    match applied {
        Value::Object(fields) => {
            for (key, field) in fields {
                keep_times(field, &stored[key], structure.field(key));
            }
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let stored = stored.as_array().map_or(&[][..], Vec::as_slice);
            let known =
                BTreeMap::from_iter(stored.iter().map(|item| (identity(item, structure), item)));
            for item in items {
                match known.get(&identity(item, structure)) {
                    Some(old) if is_condition(item) => keep_own_times(item, old),
                    Some(old) => keep_times(item, old, structure.item()),
                    None => {}
                }
            }
        }
        _ => {}
    }
}

/// An item is known by its list's keys, a condition by its type, and any other, such as a route's
/// status for one parent, by all in it that is not a list.
fn identity(item: &Value, list: Structure<'_>) -> String {
    match item {
        _ if !list.keys().is_empty() => list.member(item),
        _ if is_condition(item) => item["type"].to_string(),
        Value::Object(fields) => {
            let rest = fields.iter().filter(|(_, value)| !value.is_array());
            let mut rest = Value::from_iter(rest.map(|(key, value)| (key, value.clone())));
            // The stored item has had these filled in.
            crdsmith_engine::validate::fill_defaults(list.item().0, &mut rest);
            rest.sort_all_objects();
            rest.to_string()
        }
        _ => String::new(),
    }
}

fn keep_own_times(item: &mut Value, old: &Value) {
    let mut fields = item.as_object().into_iter().flatten();
    let is_unchanged =
        fields.all(|(key, value)| time_keys().any(|time| time == key) || old[key] == *value);
    for key in time_keys() {
        let stays =
            if key == TRANSITION_TIME { item["status"] == old["status"] } else { is_unchanged };
        if stays && is_new(&item[key]) && old[key].is_string() {
            item[key] = old[key].clone();
        }
    }
}
