//! Markers: empty annotations that let server-side apply remove one carried field.
//!
//! When a manager stops applying a field, the server has the object with that field and without
//! it. If any manager has used another version, the server converts both to that version, and goes
//! on with the *first*, less the keys that the second lacks. Both have a record, so the first one's
//! stays, and with it the field. But only the first has that field's marker. So the marker goes,
//! and on the way back a field without its marker is not restored.
//!
//! A marker's key is a short hash of the field's path. There is none for what an apply cannot
//! remove alone: a list-map key, or anything inside a list that has no keys.

use std::collections::BTreeSet;

use serde_json::Value;

use super::digits;
use super::record::{HELD, TAKEN};
use crate::carried_keys::FORMAT_2 as PREFIX;
use crate::convert::ConversionError;
use crate::convert::annotations::{MOST_BYTES, too_large};
use crate::convert::canonical::canonical;
use crate::convert::identity::Members;
use crate::convert::place::ConversionSite;
use crate::{Object, fingerprint};

/// Two paths with one hash would only keep an apply from removing one of them alone.
const DIGITS: usize = 7;

/// The markers of one object.
pub(super) struct Markers(BTreeSet<u64>);

impl Markers {
    /// Those for a record's data, which is left as it is.
    pub fn of(data: &mut Value, root: &ConversionSite<'_>) -> Result<Self, ConversionError> {
        const MOST: usize = MOST_BYTES / (PREFIX.len() + DIGITS);
        let mut markers = BTreeSet::new();
        visit_node(data, root, PathHash::ROOT, &mut |path| {
            if markers.len() <= MOST {
                markers.insert(path.marker());
            }
            true
        });
        if markers.len() > MOST { Err(too_large()) } else { Ok(Self(markers)) }
    }

    /// Removes them from all of an object's annotations.
    pub fn take(annotations: &mut Object) -> Self {
        let mut markers = BTreeSet::new();
        annotations.retain(|key, _| {
            let name = key.strip_prefix(PREFIX).filter(|name| name.len() == DIGITS);
            let marker = name.and_then(|name| u64::from_str_radix(name, 36).ok());
            markers.extend(marker);
            marker.is_none()
        });
        Self(markers)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn into_annotations(self) -> impl Iterator<Item = (String, Value)> {
        self.0.into_iter().map(|marker| (PREFIX.to_owned() + &digits(marker, DIGITS), "".into()))
    }

    /// Removes from a record's data each field and item whose marker is not among these.
    pub fn remove_unmarked(&self, data: &mut Value, root: &ConversionSite<'_>) {
        visit_node(data, root, PathHash::ROOT, &mut |path| self.0.contains(&path.marker()));
    }
}

/// The hash of a path.
#[derive(Clone, Copy)]
struct PathHash(u64);

impl PathHash {
    const ROOT: Self = Self(0);

    fn then(self, step: &str) -> Self {
        Self(fingerprint(&[&self.0.to_be_bytes(), step.as_bytes()].concat()))
    }

    fn marker(self) -> u64 {
        self.0 % 36_u64.pow(DIGITS as u32)
    }
}

/// Is told of each field or item that has a marker, and says whether it stays.
type Visitor<'v> = dyn FnMut(PathHash) -> bool + 'v;

fn visit_node(
    node: &mut Value,
    place: &ConversionSite<'_>,
    path: PathHash,
    stays: &mut Visitor<'_>,
) {
    let Value::Object(node) = node else { return };
    if node.contains_key("keys")
        && let Some(Value::Array(entries)) = node.get_mut("items")
    {
        let place = place.item();
        for entry in entries.iter_mut().filter_map(Value::as_array_mut) {
            if let [key, node] = entry.as_mut_slice() {
                visit_node(node, &place, path.then(&canonical(key)), stays);
            }
        }
    }
    node.retain(|key, inner| {
        if let Some(key) = key.strip_prefix(HELD) {
            visit_node(inner, &place.field(key), path.then(key), stays);
        }
        key.strip_prefix(TAKEN).is_none_or(|key| visit_field(key, inner, place, path, stays))
    });
}

/// Visits a carried field of the object at `place` and `path`. Returns whether it stays.
fn visit_field(
    key: &str,
    value: &mut Value,
    place: &ConversionSite<'_>,
    path: PathHash,
    stays: &mut Visitor<'_>,
) -> bool {
    let path = path.then(key);
    match value {
        Value::Object(fields) => visit_fields(fields, &[], &place.field(key), path, stays),
        Value::Array(items) => visit_items(items, &place.field(key), path, stays),
        _ => {}
    }
    stays(path)
}

fn visit_fields(
    fields: &mut Object,
    list_keys: &[&str],
    place: &ConversionSite<'_>,
    path: PathHash,
    stays: &mut Visitor<'_>,
) {
    fields.retain(|key, value| {
        list_keys.contains(&key.as_str()) || visit_field(key, value, place, path, stays)
    });
}

fn visit_items(
    items: &mut Vec<Value>,
    list: &ConversionSite<'_>,
    path: PathHash,
    stays: &mut Visitor<'_>,
) {
    let Some(Members { keys, identities }) = Members::of(items, list) else { return };
    let (place, mut identities) = (list.item(), identities.iter());
    items.retain_mut(|item| {
        let path = identities.next().map_or(path, |identity| path.then(&canonical(identity)));
        if let (Some(keys), Value::Object(fields)) = (keys, item) {
            visit_fields(fields, keys, &place, path, stays);
        }
        stays(path)
    });
}
