//! Puts carried data back into an object.
//!
//! Whoever may update an object may edit its annotations, and the server does not validate what a
//! webhook returns. So a field is restored only if packing would have carried it. Anything else in
//! an annotation has a place of its own in this version, where validation and RBAC guard it.
//!
//! Types need no check here. A value of the wrong type fits no version, so it is carried again.
//!
//! | A carried field | Is |
//! |---|---|
//! | Whose object or item has gone, or that someone has set | Dropped |
//! | That this version cannot hold, and another can | Restored |
//! | Whose item is in doubt, and any other | Kept in an [`unplaced`](undo::unplaced_key) field, which no version takes |

use std::collections::HashSet;

use serde_json::Value;

use super::annotations::MOST_BYTES;
use super::canonical::canonical;
use super::carried::Carried;
use super::identity::is_default;
use super::pack::is_carried;
use super::place::ConversionSite;
use super::undo::{self, Undo};
use crate::retention::Retention;
use crate::{ENVELOPE, Location, Object};

pub(super) fn unpack(object: &mut Value, mut carried: Carried, root: &ConversionSite<'_>) {
    carried.fields.retain(|key, _| !ENVELOPE.contains(&key.as_str()));
    let mut unplaced = Unplaced::default();
    restore(object, carried, root, &Location::Root, &mut unplaced);
    if let Value::Object(fields) = object {
        fields.append(&mut unplaced.fields);
        for (key, data) in unplaced.in_doubt {
            // An earlier edit to the same list may have left some.
            let earlier = fields.remove(&key).map(|it| match it {
                Value::Array(items) => items,
                other => vec![other],
            });
            let (all, mut seen) = (earlier.into_iter().flatten().chain(data), HashSet::new());
            fields.insert(key, all.filter(|it| seen.insert(canonical(it))).collect());
        }
    }
}

/// The fields that are not restored, each under a key that spells its whole path.
#[derive(Default)]
struct Unplaced {
    fields: Object,
    /// For each list, the data of its items in doubt.
    in_doubt: Vec<(String, Vec<Value>)>,
    key_bytes: usize,
}

impl Unplaced {
    fn add(&mut self, version: &str, at: &Location<'_>, value: Value) {
        // Past the limit they cannot be carried and the conversion fails, so one long key on the way
        // need not be copied for every field.
        if self.key_bytes <= MOST_BYTES {
            let key = undo::unplaced_key(version, &at.to_string());
            self.key_bytes += key.len();
            self.fields.insert(key, value);
        }
    }

    fn add_in_doubt(&mut self, version: &str, list: &Location<'_>, data: Vec<Value>) {
        if self.key_bytes <= MOST_BYTES {
            let key = undo::in_doubt_key(version, &list.to_string());
            self.key_bytes += key.len();
            self.in_doubt.push((key, data));
        }
    }
}

fn restore(
    value: &mut Value,
    carried: Carried,
    place: &ConversionSite<'_>,
    at: &Location<'_>,
    unplaced: &mut Unplaced,
) {
    if let Value::Array(items) = value {
        if let Some(doubt) = carried.doubt {
            unplaced.add_in_doubt(place.version(), at, doubt.data);
        }
        let place = place.item();
        for (index, inner) in carried.items {
            if let Some(item) = items.get_mut(index) {
                restore(item, inner, &place, &Location::Index(at, index), unplaced);
            }
        }
        return;
    }
    // Server-side apply leaves a null where it has removed the last field of an object.
    let was_null = value.is_null() && !place.own.fits(value);
    if was_null && place.own.fits(&Value::Object(Object::new())) {
        *value = Value::Object(Object::new());
    }
    let Value::Object(fields) = value else { return };
    for (key, inner) in carried.fields {
        if let Some(value) = fields.get_mut(&key) {
            restore(value, inner, &place.field(&key), &Location::Property(at, &key), unplaced);
        }
    }
    for (key, value) in carried.taken {
        if fields.get(&key).is_some_and(|set| !is_vacant(set, place.own.field(&key))) {
            continue;
        }
        if is_carried(place, &key, &value) && !smuggles_fields(&key, &value) {
            fields.insert(key, value);
        } else {
            unplaced.add(place.version(), &Location::Property(at, &key), value);
        }
    }
    if was_null && fields.is_empty() {
        *value = Value::Null;
    }
}

/// Whether the server, not a client, is what put this value in a field.
fn is_vacant(value: &Value, retention: Retention<'_>) -> bool {
    if value.is_null() { !retention.fits(value) } else { is_default(value, retention) }
}

/// No rule puts an object with fields in a wrapper. Both versions may hold those fields.
fn smuggles_fields(key: &str, value: &Value) -> bool {
    Undo::Wrapper.has_key(key) && value.as_object().is_some_and(|fields| !fields.is_empty())
}
