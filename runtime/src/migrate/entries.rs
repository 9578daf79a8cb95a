//! Edits to the entries of `managedFields`.

use crdsmith_engine::managed::FieldSet;
use serde_json::json;

use super::definition::{list, text};
use crate::Value;

/// What tells one entry from another.
const IDENTITY: [&str; 4] = ["manager", "operation", "subresource", "apiVersion"];

/// An object's entries.
pub(super) fn of(object: &Value) -> &[Value] {
    object["metadata"]["managedFields"].as_array().map_or(&[], Vec::as_slice)
}

/// The value of `managedFields` that has the server store these entries.
pub(super) fn to_send(entries: &[Value]) -> Value {
    // The server takes an empty list to mean no change, and one empty entry to mean none.
    if entries.is_empty() { json!([{}]) } else { json!(entries) }
}

/// Adds an entry that owns these fields.
///
/// A manager has an entry for each version that it has updated in. The server keeps only the last of
/// two that look alike, so they are joined.
pub(super) fn add(entries: &mut Vec<Value>, mut entry: Value, fields: &FieldSet) {
    let Some(twin) = entries.iter_mut().find(|other| is_twin(other, &entry)) else {
        entry["fieldsV1"] = fields.to_value();
        return entries.push(entry);
    };
    twin["fieldsV1"] = fields.union(&FieldSet::parse(&twin["fieldsV1"])).to_value();
    if text(&entry["time"]) > text(&twin["time"]) {
        twin["time"] = entry["time"].take();
    }
}

fn is_twin(a: &Value, b: &Value) -> bool {
    IDENTITY.iter().all(|key| a[key] == b[key])
}

/// A field of the metadata whose value a migration changes. The server takes a changed field from
/// its owners and gives it to the writer, so the migration has to give it back.
#[derive(Clone, Copy)]
pub(super) struct MetadataField {
    parent: &'static [&'static str],
    pub key: &'static str,
}

impl MetadataField {
    pub const LAST_APPLIED: Self = Self {
        parent: &["metadata", "annotations"],
        key: "kubectl.kubernetes.io/last-applied-configuration",
    };
    pub const OWNER_REFERENCES: Self = Self { parent: &["metadata"], key: "ownerReferences" };

    pub fn value(self, object: &Value) -> &Value {
        &self.parent.iter().fold(object, |value, key| &value[key])[self.key]
    }

    /// The entries that own some of this field, each with the part that it owns.
    fn owners(self, entries: &[Value]) -> Vec<(&Value, FieldSet)> {
        let names =
            Vec::from_iter(self.parent.iter().chain([&self.key]).map(|it| format!("f:{it}")));
        let part = |entry: &Value| {
            let owned = names.iter().try_fold(&entry["fieldsV1"], |set, name| set.get(name))?;
            let nested = names.iter().rfold(owned.clone(), |set, name| json!({name: set}));
            Some(FieldSet::parse(&nested))
        };
        entries.iter().filter_map(|entry| Some((entry, part(entry)?))).collect()
    }

    /// A manager that owns this field by an update. A write in its name leaves the field with it.
    pub fn updater(self, entries: &[Value]) -> Option<&str> {
        let mut owners = self.owners(entries).into_iter().map(|(entry, _)| entry);
        owners.find(|entry| entry["operation"] == "Update")?["manager"].as_str()
    }

    /// The entries of `object`, with this field owned as it is in `before`. `None` means that it
    /// is owned so already.
    pub fn given_back(self, object: &Value, before: &[Value]) -> Option<Vec<Value>> {
        let (present, wanted) = (self.owners(of(object)), self.owners(before));
        let is_present = |(entry, part): &(&Value, FieldSet)| {
            present.iter().any(|(other, owned)| is_twin(entry, other) && part == owned)
        };
        if present.len() == wanted.len() && wanted.iter().all(is_present) {
            return None;
        }
        let mut entries = Vec::new();
        for entry in list(&object["metadata"]["managedFields"]) {
            let rest =
                FieldSet::parse(&entry["fieldsV1"]).without(self.parent, &|it| it == self.key);
            if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
                add(&mut entries, entry.clone(), &rest);
            }
        }
        wanted.into_iter().for_each(|(entry, part)| add(&mut entries, entry.clone(), &part));
        Some(entries)
    }
}
