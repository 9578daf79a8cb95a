//! Works out what one object's `managedFields` and annotations must become. It sends nothing.

use std::collections::BTreeSet;

use crdsmith_engine::convert::Format;
use crdsmith_engine::managed::FieldSet;
use serde_json::json;

use super::definition::{Definition, list, text};
use super::loss::{self, Loss};
use super::server::Patch;
use super::{Migration, Obstacle};
use crate::{Object, Value};

/// The changes to one object's metadata.
#[derive(Default)]
pub(super) struct Mend {
    /// All the entries that it is to have.
    pub entries: Vec<Value>,
    /// The manager of each entry that moves to the storage version.
    pub moved: Vec<String>,
    /// The other versions that entries still name.
    pub named: BTreeSet<String>,
    /// The fields that have an owner, and no place in the storage version.
    pub disowned: BTreeSet<String>,
    /// All the annotations that it is to have, if they change.
    pub annotations: Option<Object>,
    /// The values that go with that change.
    pub discarded: Vec<Loss>,
    /// Why carried data stays, though perhaps no version needs it.
    pub kept: Option<Kept>,
}

pub(super) enum Kept {
    /// The fields that no known version has a place for.
    Unplaced(Vec<String>),
    Unreadable(String),
    Guarded,
}

impl Mend {
    /// `object` is in the storage version. `is_guarded` says that admission would put back any
    /// carried data that was removed.
    pub fn of(
        object: &Value,
        migration: &Migration<'_>,
        crd: &Definition,
        is_guarded: bool,
    ) -> Result<Self, Obstacle> {
        let mut mend = Self::default();
        mend.shed(object, migration, crd, is_guarded)?;
        let annotations = mend.annotations.clone();
        let annotations = annotations.as_ref().or(object["metadata"]["annotations"].as_object());
        let is_gone = |key: &str| {
            Format::of(key).is_some() && !annotations.is_some_and(|it| it.contains_key(key))
        };

        for entry in list(&object["metadata"]["managedFields"]) {
            let written = text(&entry["apiVersion"]);
            let version = written.rsplit('/').next().unwrap_or_default();
            let (mut entry, mut fields) = (entry.clone(), FieldSet::parse(&entry["fieldsV1"]));
            // An entry for a version that is gone already fails every apply.
            if migration.drops(version) || !crd.has(version) {
                fields = mend.move_entry(&entry, &fields, object, migration)?;
                entry["apiVersion"] = object["apiVersion"].clone();
            } else if version != crd.storage() {
                // In its own version the object carries other data, so its annotations are not these.
                mend.named.insert(version.to_owned());
                mend.entries.push(entry);
                continue;
            }
            let fields = fields.without(&["metadata", "annotations"], &is_gone);
            if let Some(fields) = fields.filter(|fields| !fields.is_empty()) {
                mend.add(entry, &fields);
            }
        }
        Ok(mend)
    }

    fn move_entry(
        &mut self,
        entry: &Value,
        fields: &FieldSet,
        object: &Value,
        migration: &Migration<'_>,
    ) -> Result<FieldSet, Obstacle> {
        let [manager, api_version] =
            ["manager", "apiVersion"].map(|key| text(&entry[key]).to_owned());
        let Some(moved) = migration.kind().move_fields(fields, &api_version, object) else {
            return Err(Obstacle::Server(format!("it was served as {}", object["apiVersion"])));
        };
        let (agreed, fields): (Vec<_>, Vec<_>) =
            moved.untraced.into_iter().partition(|path| migration.may_discard(path));
        if !fields.is_empty() {
            return Err(Obstacle::Owner { manager, api_version, fields });
        }
        self.moved.push(manager);
        self.disowned.extend(moved.lacking.into_iter().chain(agreed));
        Ok(moved.fields)
    }

    /// A manager has an entry for each version that it has updated in. The server keeps only the
    /// last of two that look alike, so they are joined.
    fn add(&mut self, mut entry: Value, fields: &FieldSet) {
        let identity = ["manager", "operation", "subresource", "apiVersion"];
        let is_twin = |other: &&mut Value| identity.iter().all(|key| other[key] == entry[key]);
        let Some(twin) = self.entries.iter_mut().find(is_twin) else {
            entry["fieldsV1"] = fields.to_value();
            return self.entries.push(entry);
        };
        twin["fieldsV1"] = fields.union(&FieldSet::parse(&twin["fieldsV1"])).to_value();
        if text(&entry["time"]) > text(&twin["time"]) {
            twin["time"] = entry["time"].take();
        }
    }

    fn shed(
        &mut self,
        object: &Value,
        migration: &Migration<'_>,
        crd: &Definition,
        is_guarded: bool,
    ) -> Result<(), Obstacle> {
        // While a version is served, its clients still see what is carried for it.
        let stays = |version: &str| !migration.drops(version) || crd.serves(version);
        let mut keys = object["metadata"]["annotations"].as_object().into_iter().flatten();
        let is_carrying = keys.any(|(key, _)| Format::of(key).is_some());
        if !is_carrying || migration.dropped.iter().all(|version| stays(version)) {
            return Ok(());
        }
        let is_known = |version: &str| migration.links.and(migration.table(version)).is_some();
        let mut others = crd.versions().filter(|it| *it != crd.storage() && stays(it));
        let shed = match others.find(|version| !is_known(version)) {
            Some(other) => Err(format!("only the conversion rules can tell what {other} needs")),
            None => migration.kind().shed(object, &stays).map_err(|error| error.to_string()),
        };
        self.kept = match shed {
            Ok(None) => None,
            Err(reason) => Some(Kept::Unreadable(reason)),
            Ok(Some(shed)) => {
                // To drop a version gives up the fields that only it has, but a rule was to keep these.
                let lost = shed.unconverted.iter().filter(|path| !migration.may_discard(path));
                let lost = BTreeSet::from_iter(lost.map(|path| loss::field(path)));
                if !lost.is_empty() {
                    return Err(Obstacle::Loss { fields: Vec::from_iter(lost) });
                }
                let unplaced =
                    shed.unplaced.iter().filter(|(path, _)| !migration.may_discard(path));
                let unplaced = Vec::from_iter(unplaced.map(|(path, _)| loss::field(path)));
                if !unplaced.is_empty() {
                    Some(Kept::Unplaced(unplaced))
                } else if is_guarded {
                    Some(Kept::Guarded)
                } else {
                    self.annotations = Some(shed.annotations);
                    self.discarded = [shed.values, shed.unplaced].concat();
                    None
                }
            }
        };
        Ok(())
    }

    pub fn changes_anything(&self) -> bool {
        !self.moved.is_empty() || self.annotations.is_some()
    }

    /// The write that makes these changes to the object.
    pub fn patch(&self, object: &Value) -> Patch {
        // The server takes an empty list to mean no change, and one empty entry to mean none.
        let entries = if self.entries.is_empty() { json!([{}]) } else { json!(self.entries) };
        let mut metadata = json!({"managedFields": entries});
        if let Some(wanted) = &self.annotations {
            let present = object["metadata"]["annotations"].as_object().into_iter().flatten();
            let removed = present.map(|(key, _)| (key.clone(), Value::Null));
            metadata["annotations"] = Object::from_iter(removed.chain(wanted.clone())).into();
        }
        Patch::merge(object, json!({"metadata": metadata}))
    }

    /// Whether the server's answer has just the carried data that it should.
    pub fn has_shed(&self, answer: &Value) -> bool {
        let carrying = |annotations: Option<&Object>| {
            let all =
                annotations.into_iter().flatten().filter(|(key, _)| Format::of(key).is_some());
            Object::from_iter(all.map(|(key, text)| (key.clone(), text.clone())))
        };
        self.annotations.is_none()
            || carrying(self.annotations.as_ref())
                == carrying(answer["metadata"]["annotations"].as_object())
    }

    /// Whether the server's answer has the entries. It erases them all, and says nothing, if it
    /// cannot fit the object to its schema or convert it for one of them.
    pub fn has_entries(&self, answer: &Value) -> bool {
        self.entries.is_empty() || !answer["metadata"]["managedFields"].is_null()
    }
}
