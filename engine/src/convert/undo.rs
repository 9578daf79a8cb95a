//! Fields that no version has, which a rule leaves in an object so that it can be undone exactly.
//!
//! The key `x-crdsmith/v1/aside/name` says: on arriving in v1, put this back as `name`. Such keys
//! end up in annotations in users' clusters, so their spelling must never change.

use std::collections::BTreeSet;

use serde_json::Value;

const PREFIX: &str = "x-crdsmith/";
const UNPLACED: &str = "x-crdsmith/-/unplaced/";

/// What an undo field holds.
#[derive(Clone, Copy, Debug)]
pub enum Undo {
    /// The values before a change that cannot be reversed.
    Original,
    /// What a function that sees the whole object made of an original, and what came back from that.
    Basis,
    /// The order of a list that became a map, and whatever else the map does not hold.
    Order,
    /// A field whose name a rule gave to another.
    Aside,
    /// An empty object, or another value, where a rule had to make an object.
    Wrapper,
    /// That a supplied field was absent.
    Unset,
    /// That a supplied field already had the supplied value.
    Set,
    /// That a field which both versions have was absent, and has been supplied.
    Supplied,
    /// The siblings of a tied field that were set, with their values.
    Tie,
    /// The siblings of a tied field that were not.
    TieUnset,
}

impl Undo {
    /// The key of such a field, which is used up on arriving in `version`.
    pub fn key(self, version: &str, field: &str) -> String {
        let sort = match self {
            Self::Original => "original",
            Self::Basis => "basis",
            Self::Order => "order",
            Self::Aside => "aside",
            Self::Wrapper => "wrapper",
            Self::Unset => "unset",
            Self::Set => "set",
            Self::Supplied => "supplied",
            Self::Tie => "tie",
            Self::TieUnset => "tie-unset",
        };
        format!("{PREFIX}{version}/{sort}/{field}")
    }

    /// Whether a key is that of such a field.
    pub(super) fn has_key(self, key: &str) -> bool {
        version_of(key).is_some_and(|version| key.starts_with(&self.key(version, "")))
    }
}

/// Whether a key is that of an undo field.
pub fn is_undo(key: &str) -> bool {
    key.starts_with(PREFIX)
}

/// The version that an undo field is meant for.
pub(super) fn version_of(key: &str) -> Option<&str> {
    key.strip_prefix(PREFIX)?.split('/').next()
}

/// The versions that the undo fields in a value, at any depth, are meant for.
pub(super) fn versions_in(value: &Value) -> BTreeSet<&str> {
    keys_in(value).into_iter().filter_map(version_of).collect()
}

/// The keys of the undo fields in a value, at any depth.
pub(super) fn keys_in(value: &Value) -> BTreeSet<&str> {
    let (mut keys, mut unvisited) = (BTreeSet::new(), vec![value]);
    while let Some(value) = unvisited.pop() {
        match value {
            Value::Object(fields) => {
                keys.extend(fields.keys().map(String::as_str).filter(|key| is_undo(key)));
                unvisited.extend(fields.values());
            }
            Value::Array(items) => unvisited.extend(items),
            _ => {}
        }
    }
    keys
}

/// The field that an undo field is about, as keys joined by dots.
pub(super) fn field_of(key: &str) -> &str {
    key.splitn(4, '/').last().unwrap_or(key)
}

/// The path in an [`unplaced_key`].
pub(super) fn unplaced_path(key: &str) -> Option<&str> {
    Some(key.strip_prefix(UNPLACED)?.split_once('/')?.1)
}

/// The key, at the root, for carried data that could not be trusted or has no place in any version.
/// It is meant for no version, so it is carried for good and a person can still recover it.
pub(super) fn unplaced_key(version: &str, path: &str) -> String {
    format!("{UNPLACED}{version}/{path}")
}

/// The [`unplaced_key`] for the data of the items in doubt in the list at `path`.
pub(super) fn in_doubt_key(version: &str, path: &str) -> String {
    unplaced_key(version, &format!("{path}[*]"))
}

/// Whether a key is an [`in_doubt_key`].
pub(super) fn is_in_doubt(key: &str) -> bool {
    key.starts_with(UNPLACED) && key.ends_with("[*]")
}

/// Whether a key is that of an undo field which holds a fact about a trip, and nothing that a person
/// wrote.
pub(super) fn is_bookkeeping(key: &str) -> bool {
    let with_data = [Undo::Original, Undo::Order, Undo::Aside];
    is_undo(key) && !key.starts_with(UNPLACED) && !with_data.iter().any(|sort| sort.has_key(key))
}

/// Whether a key is that of an undo field which some version will use up.
pub(super) fn is_for_a_version(key: &str) -> bool {
    is_undo(key) && !key.starts_with(UNPLACED)
}

/// Removes the fields, at any depth, whose keys pass a test.
pub(super) fn remove_where(value: &mut Value, test: fn(&str) -> bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove_where(item, test)),
        Value::Object(fields) => {
            fields.retain(|key, _| !test(key));
            fields.values_mut().for_each(|inner| remove_where(inner, test));
        }
        _ => {}
    }
}
