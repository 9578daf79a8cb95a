//! Works out what one object's `managedFields` and annotations must become. It sends nothing.

use std::collections::BTreeSet;

use crdsmith_engine::managed::FieldSet;
use crdsmith_engine::{convert::Trimmed, is_carried_key};
use serde_json::json;

use super::definition::{Definition, text};
use super::entries::{self, MetadataField};
use super::loss::{self, LostValue};
use super::server::Patch;
use super::{Migration, Obstacle};
use crate::{Object, Value};

/// The changes to one object's metadata.
#[derive(Default)]
pub(super) struct Mend {
    /// All the `managedFields` entries that the object is to have.
    pub entries: Vec<Value>,
    /// The `apiVersion`s whose entries move to the storage version.
    leaving: BTreeSet<String>,
    /// The manager of each entry that moves to the storage version.
    pub moved: Vec<String>,
    /// The other versions that entries still name.
    pub named: BTreeSet<String>,
    /// Each version whose entries move because it lacks a field of the object, with that field.
    pub misfits: BTreeSet<(String, String)>,
    /// kubectl's last-applied annotation, if it moves to the storage version.
    pub last_applied: Option<String>,
    /// The fields that have an owner, and no place in the storage version.
    pub disowned: BTreeSet<String>,
    /// All the annotations that the object is to have, if they change.
    pub annotations: Option<Object>,
    /// The carried values that are lost by that change of annotations.
    pub discarded: Vec<LostValue>,
    /// Why carried data stays, though perhaps no version needs it.
    pub kept: Option<KeptReason>,
}

pub(super) enum KeptReason {
    /// The fields that no known version has a place for.
    Unplaced(Vec<String>),
    Unreadable(String),
    Guarded,
}

/// What the server's answers have shown about an object, which reading it does not.
#[derive(Clone, Copy, Default)]
pub(super) struct ServerFindings {
    /// Admission would put back any carried data that was removed.
    pub is_guarded: bool,
    /// The server cannot work out the owners while entries name another version, as when a list has
    /// gained keys and holds a duplicate.
    pub needs_one_version: bool,
}

impl Mend {
    /// Works out the changes for an `object` that was read in the storage version.
    pub fn of(
        object: &Value,
        migration: &Migration<'_>,
        crd: &Definition,
        findings: ServerFindings,
    ) -> Result<Self, Obstacle> {
        let mut mend = Self::default();
        mend.remove_carried(object, migration, crd, findings.is_guarded)?;
        let annotations = mend.annotations.clone();
        let annotations = annotations.as_ref().or(object["metadata"]["annotations"].as_object());
        let is_gone =
            |key: &str| is_carried_key(key) && !annotations.is_some_and(|it| it.contains_key(key));

        let written = entries::of(object).iter().map(|entry| text(&entry["apiVersion"]));
        for api_version in BTreeSet::from_iter(written) {
            let version = crd.version_in(api_version).unwrap_or(api_version);
            // An entry for a version that is gone already fails every apply.
            let is_leaving = migration.drops(version)
                || !crd.has(version)
                || version != crd.storage()
                    && (findings.needs_one_version
                        || mend.find_misfits(version, object, migration, crd));
            mend.leaving.extend(is_leaving.then(|| api_version.to_owned()));
        }
        for entry in entries::of(object) {
            let written = text(&entry["apiVersion"]);
            let (mut entry, mut fields) = (entry.clone(), FieldSet::parse(&entry["fieldsV1"]));
            if mend.leaving.contains(written) {
                fields = mend.move_entry(&entry, &fields, object, migration, crd)?;
                entry["apiVersion"] = object["apiVersion"].clone();
            } else if let Some(version) = crd.version_in(written).filter(|it| *it != crd.storage())
            {
                // In its own version the object carries other data, so its annotations are not these.
                mend.named.insert(version.to_owned());
                mend.entries.push(entry);
                continue;
            }
            let fields = fields.without(&["metadata", "annotations"], &is_gone);
            if let Some(fields) = fields.filter(|fields| !fields.is_empty()) {
                entries::add(&mut mend.entries, entry, &fields);
            }
        }
        mend.move_last_applied(object, migration, crd)?;
        Ok(mend)
    }

    /// Whether the stored object has a field that `version` lacks, with no webhook to take it out.
    /// A default of the storage version is enough. While an entry names `version`, applies then fail
    /// and other writes erase the entries.
    fn find_misfits(
        &mut self,
        version: &str,
        object: &Value,
        migration: &Migration<'_>,
        crd: &Definition,
    ) -> bool {
        if crd.has_webhook() {
            return false;
        }
        let Some(paths) = migration.kind().misfits_in(&crd.api_version(version), object) else {
            // Without the schema of a version that the object is leaving, any field may be a misfit.
            return crd.formerly_stored().any(|stored| stored == version);
        };
        self.misfits.extend(paths.iter().map(|path| (version.to_owned(), loss::field(path))));
        !paths.is_empty()
    }

    fn move_entry(
        &mut self,
        entry: &Value,
        fields: &FieldSet,
        object: &Value,
        migration: &Migration<'_>,
        crd: &Definition,
    ) -> Result<FieldSet, Obstacle> {
        let [manager, api_version] = ["manager", "apiVersion"].map(|key| text(&entry[key]));
        let moved = migration.kind().move_fields(fields, api_version, object);
        let mut moved = moved.ok_or_else(|| served_otherwise(object))?;
        // Only a webhook can give an item other keys. A version that is gone may have had one.
        if crd.has_webhook() || !crd.version_in(api_version).is_some_and(|it| crd.has(it)) {
            moved.untraced.append(&mut moved.missing_items);
        }
        let agreed = agreed(moved.untraced, manager, api_version, migration)?;
        self.moved.push(manager.to_owned());
        self.disowned.extend(moved.lacking.into_iter().chain(agreed));
        Ok(moved.fields)
    }

    /// Client-side `kubectl apply` removes an omitted field only if its record has the same path.
    fn move_last_applied(
        &mut self,
        object: &Value,
        migration: &Migration<'_>,
        crd: &Definition,
    ) -> Result<(), Obstacle> {
        let field = MetadataField::LAST_APPLIED;
        // kubectl cannot use a record that is not JSON either, whatever versions there are.
        let Some(manifest) = crdsmith_engine::json::parse(text(field.value(object))) else {
            return Ok(());
        };
        let api_version = text(&manifest["apiVersion"]);
        if migration.retires(crd, api_version) {
            let moved = migration.kind().move_manifest(&manifest, object);
            let moved = moved.ok_or_else(|| served_otherwise(object))?;
            self.disowned.extend(agreed(moved.untraced, field.key, api_version, migration)?);
            self.last_applied = Some(format!("{}\n", moved.manifest));
        }
        Ok(())
    }

    fn remove_carried(
        &mut self,
        object: &Value,
        migration: &Migration<'_>,
        crd: &Definition,
        is_guarded: bool,
    ) -> Result<(), Obstacle> {
        let mut keys = object["metadata"]["annotations"].as_object().into_iter().flatten();
        if migration.dropped.is_empty() || !keys.any(|(key, _)| is_carried_key(key)) {
            return Ok(());
        }
        // This looks ahead to when no dropped version is served, since by then nobody can mend a value.
        let mut removal =
            without_unneeded(object, migration, crd, &|version| !migration.drops(version));
        if let Ok(Some(removal)) = &removal {
            check_converted(removal, migration, crd)?;
        }
        // While a version is served, its clients still see what is carried for it.
        let stays = |version: &str| !migration.drops(version) || crd.serves(version);
        if migration.dropped.iter().all(|version| stays(version)) {
            return Ok(());
        }
        if migration.dropped.iter().any(|version| stays(version)) {
            removal = without_unneeded(object, migration, crd, &stays);
        }
        self.kept = match removal {
            Ok(None) => None,
            Err(reason) => Some(KeptReason::Unreadable(reason)),
            Ok(Some(removal)) => {
                let unplaced =
                    removal.unplaced.iter().filter(|(path, _)| !migration.may_discard(path));
                let unplaced = Vec::from_iter(unplaced.map(|(path, _)| loss::field(path)));
                if !unplaced.is_empty() {
                    Some(KeptReason::Unplaced(unplaced))
                } else if is_guarded {
                    Some(KeptReason::Guarded)
                } else {
                    self.annotations = Some(removal.annotations);
                    self.discarded = [removal.values, removal.unplaced].concat();
                    None
                }
            }
        };
        Ok(())
    }

    pub fn changes_anything(&self) -> bool {
        !self.moved.is_empty() || self.annotations.is_some() || self.last_applied.is_some()
    }

    /// The write that makes these changes to the object.
    pub fn patch(&self, object: &Value) -> Patch {
        let mut metadata = json!({"managedFields": entries::to_send(&self.entries)});
        if let Some(wanted) = &self.annotations {
            let present = object["metadata"]["annotations"].as_object().into_iter().flatten();
            let removed = present.map(|(key, _)| (key.clone(), Value::Null));
            metadata["annotations"] = Object::from_iter(removed.chain(wanted.clone())).into();
        }
        let mut manager = None;
        if let Some(record) = &self.last_applied {
            let field = MetadataField::LAST_APPLIED;
            metadata["annotations"][field.key] = record.as_str().into();
            // kubectl must not come to own carried data that the same write changes.
            let mut keys = self.annotations.iter().flat_map(Object::keys);
            let writes_carried = keys.any(|key| is_carried_key(key));
            manager = field.updater(&self.entries).filter(|_| !writes_carried);
        }
        Patch::merge(object, json!({"metadata": metadata})).by(manager)
    }

    /// Whether the server's answer has just the carried data that it should.
    pub fn has_removed_carried(&self, answer: &Value) -> bool {
        let carrying = |annotations: Option<&Object>| {
            let all = annotations.into_iter().flatten().filter(|(key, _)| is_carried_key(key));
            Object::from_iter(all.map(|(key, text)| (key.clone(), text.clone())))
        };
        self.annotations.is_none()
            || carrying(self.annotations.as_ref())
                == carrying(answer["metadata"]["annotations"].as_object())
    }

    /// Checks that the server's answer has the entries and kubectl's record in the storage version.
    /// A mutating webhook can undo either, and the server ignores entries that it cannot read.
    pub fn check_moved(&self, answer: &Value) -> Result<(), Obstacle> {
        let record = MetadataField::LAST_APPLIED.value(answer);
        let mut written = entries::of(answer).iter().map(|entry| text(&entry["apiVersion"]));
        let part = if written.any(|it| self.leaving.contains(it)) {
            "`managedFields`"
        } else if self.last_applied.as_ref().is_some_and(|wanted| record != wanted) {
            "last-applied annotation"
        } else {
            return Ok(());
        };
        Err(Obstacle::Server(format!("the server or admission undoes the change to its {part}")))
    }
}

/// Takes out the carried data that the versions which stay do not need, or says why it cannot.
fn without_unneeded(
    object: &Value,
    migration: &Migration<'_>,
    crd: &Definition,
    stays: &dyn Fn(&str) -> bool,
) -> Result<Option<Trimmed>, String> {
    let is_known = |version: &str| migration.links.and(migration.table(version)).is_some();
    let mut others = crd.versions().filter(|it| *it != crd.storage() && stays(it));
    match others.find(|version| !is_known(version)) {
        Some(other) => Err(format!("only the conversion rules can tell what {other} needs")),
        None => migration.kind().trim_carried(object, stays).map_err(|error| error.to_string()),
    }
}

/// To drop a version gives up the fields that only it has, but not the values that a rule was to keep.
fn check_converted(
    removal: &Trimmed,
    migration: &Migration<'_>,
    crd: &Definition,
) -> Result<(), Obstacle> {
    let lost =
        Vec::from_iter(removal.unconverted.iter().filter(|(_, path)| !migration.may_discard(path)));
    let Some((version, _)) = lost.first() else { return Ok(()) };
    let paths = lost.iter().filter(|(it, _)| it == version).map(|(_, path)| loss::field(path));
    Err(Obstacle::Unconvertible {
        version: version.clone(),
        is_served: crd.serves(version),
        fields: Vec::from_iter(BTreeSet::from_iter(paths)),
    })
}

/// The `untraced` paths, if the user has agreed to give up all of them.
fn agreed(
    untraced: Vec<String>,
    manager: &str,
    api_version: &str,
    migration: &Migration<'_>,
) -> Result<Vec<String>, Obstacle> {
    let (agreed, fields): (Vec<_>, Vec<_>) =
        untraced.into_iter().partition(|path| migration.may_discard(path));
    if fields.is_empty() {
        return Ok(agreed);
    }
    Err(Obstacle::Owner { manager: manager.into(), api_version: api_version.into(), fields })
}

fn served_otherwise(object: &Value) -> Obstacle {
    Obstacle::Server(format!("it was served as {}", object["apiVersion"]))
}
