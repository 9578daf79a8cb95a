//! Lists whose items must differ.

use std::collections::HashMap;

use serde_json::Value;

use crate::schema::{ListType, Schema};
use crate::validate::walk::{Site, Validator};
use crate::validate::{Cause, Reason, Subject, passwords};
use crate::{Location, go};

/// A list of type `set` or `map`: `ValidateListSetsAndMaps` in apiextensions-apiserver's
/// `schema/listtype`.
pub(super) fn list_type(site: &Site<'_>, walk: &mut Validator) {
    let Value::Array(items) = site.value else { return };
    let mut refuse = |reason, index, shown: &Value, why| {
        let shown = if shows_password(site, shown) { passwords::redacted() } else { shown };
        let item = Subject::bracketed(&Location::Index(site.at, index));
        walk.duplicates.push(Cause::worded(walk.release, reason, item, shown, why));
    };
    let ListType::Map(keys) = site.schema.list_type else {
        for index in repeats(items, identity) {
            refuse(Reason::Duplicate, index, &items[index], "");
        }
        return;
    };
    if let Some(index) = items.iter().position(|item| !item.is_object() && !item.is_null()) {
        let why = "must be an object for an array of list-type map";
        return refuse(Reason::Invalid, index, &items[index], why);
    }
    let identity = |item: &Value| match keys {
        [key] => item.get(*key).map(identity).unwrap_or_default(),
        _ => go::json(&key_fields(item, keys)),
    };
    for index in repeats(items, identity) {
        refuse(Reason::Duplicate, index, &key_fields(&items[index], keys), "");
    }
}

/// `shown` is an item of the list, or only the keys of one, which may be safe to show.
fn shows_password(list: &Site<'_>, shown: &Value) -> bool {
    match (list.declared.items, shown) {
        (Some(item), Value::Object(fields)) => {
            fields.keys().filter_map(|key| item.child(key)).any(Schema::holds_password)
        }
        _ => list.holds_password(),
    }
}

pub(super) fn unique_items(&Site { value, at, .. }: &Site<'_>, walk: &mut Validator) {
    if value.as_array().is_some_and(|items| !repeats(items, identity).is_empty()) {
        walk.fail(
            Reason::Invalid,
            at,
            &"".into(),
            format_args!("{at} in body shouldn't contain duplicates"),
        );
    }
}

/// `1` and `1.0` differ, except inside a list or an object.
fn identity(value: &Value) -> String {
    match value {
        // Adding zero turns a negative zero into the other one.
        Value::Number(number) if !number.is_i64() => format!("{}f", go::to_float(number) + 0.0),
        Value::String(text) => ["\"", text].concat(),
        _ => go::json(value),
    }
}

fn key_fields(item: &Value, keys: &[&str]) -> Value {
    keys.iter().filter_map(|key| Some((*key, item.get(key)?.clone()))).collect()
}

/// The index of the second occurrence of each identity that has one.
fn repeats(items: &[Value], identity: impl Fn(&Value) -> String) -> Vec<usize> {
    let mut repeats = Vec::new();
    if items.len() > 1 {
        let mut counts = HashMap::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let count = counts.entry(identity(item)).or_insert(0_usize);
            *count += 1;
            if *count == 2 {
                repeats.push(index);
            }
        }
    }
    repeats
}
