//! Takes out of an object what its version cannot hold.

use serde_json::Value;

use super::carried::Carried;
use super::place::ConversionSite;
use super::undo::{self, is_undo};
use crate::retention::Retention;
use crate::{ENVELOPE, Object};

/// Leaves only what the version of `root` holds, and fields that no version knows.
pub(super) fn pack(object: &mut Value, root: &ConversionSite<'_>) -> Carried {
    object.as_object_mut().map(|fields| from_fields(fields, root, &ENVELOPE)).unwrap_or_default()
}

/// Whether a field of the object at `parent` has to be carried. Nothing else is ever restored.
pub(super) fn is_carried(parent: &ConversionSite<'_>, key: &str, value: &Value) -> bool {
    if is_undo(key) {
        return parent.may_differ();
    }
    parent.field_may_differ(key) && !parent.own.field(key).fits(value) && {
        // The server drops an unknown field, and a null that no version allows, in any case.
        let place = parent.field(key);
        place.is_known() && (!value.is_null() || place.allows(value))
    }
}

/// Looks inside a value that stays in the object.
fn from_inside(value: &mut Value, place: &ConversionSite<'_>) -> Carried {
    match value {
        // The server will drop these, but a client that converts for itself can still see them.
        Value::Object(fields) if matches!(place.own, Retention::Emptied) => {
            from_fields(&mut fields.clone(), place, &[])
        }
        Value::Object(fields) => from_fields(fields, place, &[]),
        Value::Array(items) if place.items_may_differ() => {
            let place = place.item();
            let items = items.iter_mut().map(|item| from_inside(item, &place)).enumerate();
            let items = items.filter(|(_, inner)| !inner.is_empty()).collect();
            Carried { items, ..Carried::default() }
        }
        _ => Carried::default(),
    }
}

fn from_fields(fields: &mut Object, place: &ConversionSite<'_>, skipped: &[&str]) -> Carried {
    let mut carried = Carried::default();
    fields.retain(|key, value| {
        if !place.field_may_differ(key) || skipped.contains(&key.as_str()) {
            return true;
        }
        if is_carried(place, key, value) {
            carried.taken.insert(key.clone(), value.take());
            return false;
        }
        if (value.is_object() || value.is_array()) && place.own.field(key).fits(value) {
            let inner = from_inside(value, &place.field(key));
            carried.fields.extend((!inner.is_empty()).then(|| (key.clone(), inner)));
        }
        true
    });
    tidy_fields(&mut carried.taken, place);
    carried
}

/// Removes from carried fields, at any depth, what can never return.
fn tidy_fields(fields: &mut Object, place: &ConversionSite<'_>) {
    fields.retain(|key, value| {
        if is_undo(key) {
            // One for this version that no rule has used is about a value which has since changed.
            return undo::version_of(key) != Some(place.version());
        }
        if value.is_object() || value.is_array() {
            tidy(value, &place.field(key));
        }
        !value.is_null() || place.field(key).allows(value)
    });
}

fn tidy(value: &mut Value, place: &ConversionSite<'_>) {
    match value {
        Value::Object(fields) => tidy_fields(fields, place),
        Value::Array(items) => {
            let place = place.item();
            items.iter_mut().for_each(|item| tidy(item, &place));
        }
        _ => {}
    }
}
