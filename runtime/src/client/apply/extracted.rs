//! What an apply does for a partial object that started as an extract.
//!
//! The caller of such an apply gives up only what it has unset. But the server would remove more than that if:
//!
//! - **The object was out of date,** and the manager's fields have changed since.
//! - **The caller has unset its last member of a list or object.** The server removes that list or object
//!   with whatever nobody owns in it, such as a label that a mutating webhook has added.
//! - **The CRD has made a list or map atomic.** The entries go on naming single members until the next
//!   write, so the extract has only its manager's members, and the server would replace the whole with
//!   those. If another manager owns a member, a conflict shows that. If nobody does, only a dry run can.

use std::mem;
use std::sync::Arc;

use crdsmith_engine::managed::MemberPath;
use kube::{Error, Result};

use super::requests::{Apply, Known};
use super::{entries, identity};
use crate::Value;
use crate::client::{FieldConflicts, WriteError};
use crate::partial::Owned;

impl Apply<'_> {
    /// What the manager owns in an object that the server has sent, as far as its type can show that.
    fn owned_in(&self, object: &Value) -> Result<Owned> {
        let to_json =
            || self.tables.as_typed.map_or_else(|| Ok(object.clone()), |read| read(object));
        Ok(Owned::of(&entries(object)?, &self.applier, self.tables, &to_json)?)
    }

    /// Fails if the body would undo a change to the manager's fields that the caller has not seen.
    pub(super) fn check_extract_is_current(&self, live: &Value) -> Result<()> {
        let Some((origin, _)) = self.origin else { return Ok(()) };
        let (now, seen) = (self.owned_in(live)?, origin.latest().clone());
        let undone = self.tables.root().undone(&seen.extract.value, &now.extract.value, &self.body);
        if undone.is_empty() {
            return Ok(());
        }
        let fields = undone.iter().map(MemberPath::to_string).collect();
        Err(WriteError::StaleExtract { fields }.into())
    }

    /// Notes the answer to one of the extract's own writes, so that it is not taken for an unseen change.
    pub(super) fn remember(&self, answer: &Value) {
        // The write is done. If its answer cannot be extracted, the next apply says so.
        if let Some((origin, _)) = self.origin.filter(|_| !self.params.dry_run)
            && let Ok(owned) = self.owned_in(answer)
        {
            *origin.latest() = owned.into();
        }
    }

    /// Puts back into the body each of the `emptied` lists and objects that holds values of nobody's.
    pub(super) fn keep_unowned_values(&mut self) -> Result<()> {
        let emptied = &self.emptied;
        let (Known::Read(live), false) = (&self.known, emptied.is_empty()) else { return Ok(()) };
        let (root, mut body) = (self.tables.root(), self.body.clone());
        let is_applied = |path: &&MemberPath| {
            let status = MemberPath::default().join("f:status");
            !self.tables.version.has_status || path.starts_with(&status) == self.applier.is_status
        };
        self.with_owners(live, |owners| {
            for path in emptied.iter().filter(is_applied) {
                if path.get(&body, root).is_none()
                    && let Some(value) = owners.keeping_unowned(path, live, root)
                {
                    path.set(&mut body, root, value);
                }
            }
        })?;
        self.body = body;
        Ok(())
    }

    /// The extract as it was made, if that has to be applied before the caller's edits. A manager
    /// owns no item of a list that has gained keys, so the server would remove none that it leaves out.
    pub(super) fn unedited_extract(&self) -> Option<Value> {
        let (origin, _) = self.origin.filter(|_| !self.params.dry_run)?;
        let (extract, root) = (&origin.extracted.extract, self.tables.root());
        let is_unnamed =
            extract.has_unnamed_members && Arc::ptr_eq(&origin.extracted, &origin.latest());
        if !is_unnamed || !root.leaves_out(&extract.value, &self.body) {
            return None;
        }
        let mut body = identity(&self.body);
        for (key, value) in extract.value.as_object()? {
            match (&mut body[key], value) {
                (Value::Object(metadata), Value::Object(owned)) => metadata.extend(owned.clone()),
                (field, _) => field.clone_from(value),
            }
        }
        Some(body)
    }

    /// The lists and objects of the body that a conflict is over as a whole.
    pub(super) fn conflicting_containers(&self, error: &Error) -> Vec<MemberPath> {
        let mut all = MemberPath::of_containers(&self.body, self.tables.root());
        error.field_conflicts().iter().filter_map(|conflict| all.remove(&conflict.field)).collect()
    }

    /// Where a conflict is over a whole list or map of which the extract has a part, puts the whole
    /// into the body. Says whether there was such a conflict.
    pub(super) fn complete_conflicting_values(&mut self, error: &Error) -> Result<bool> {
        let (Some((origin, _)), Known::Read(live)) = (self.origin, &self.known) else {
            return Ok(false);
        };
        let (root, extract) = (self.tables.root(), &origin.extracted.extract);
        let mut paths = self.conflicting_containers(error);
        paths.retain(|path| {
            path.get(live, root).is_some_and(|(whole, structure)| {
                !structure.is_atomic(whole) || extract.divided.contains(path)
            })
        });
        self.complete(&paths, &live.clone())
    }

    /// Does the same for the lists and maps whose other members nobody owns.
    pub(super) async fn probe_for_atomic_values(&mut self) -> Result<()> {
        let Some((origin, version)) = self.origin else { return Ok(()) };
        let mut latest = origin.latest().clone();
        if !latest.extract.has_unowned_neighbours {
            return Ok(());
        }
        let is_dry_run = mem::replace(&mut self.params.dry_run, true);
        let answer = self.send().await;
        self.params.dry_run = is_dry_run;
        let answer = match answer {
            // Only the real apply can remedy a 422.
            Err(Error::Api(refusal)) if refusal.code == 422 => return Ok(()),
            answer => answer?,
        };
        let mut before = latest.object.clone();
        before["metadata"]["resourceVersion"] = version.clone();
        if let Known::Read(live) = &self.known {
            (latest, before) = (self.owned_in(live)?.into(), live.clone());
        }
        let (now, objects) = (self.owned_in(&answer)?.fields, [&before, &self.body, &answer]);
        let replaced = latest.fields.replaced_whole(&now, objects, self.tables.root());
        self.complete(&replaced, &before).map(drop)
    }

    /// Puts the whole of these atomic values of `live` into the body, where the extract has only a part.
    fn complete(&mut self, paths: &[MemberPath], live: &Value) -> Result<bool> {
        let Some((origin, version)) = self.origin else { return Ok(false) };
        let (root, mut has_changed) = (self.tables.root(), false);
        for path in paths {
            let [whole, extracted, applied] = [live, &origin.extracted.extract.value, &self.body]
                .map(|object| path.get(object, root).map(|(value, _)| value));
            let Some(whole) = whole.filter(|_| extracted != whole && applied != whole) else {
                continue;
            };
            if live["metadata"]["resourceVersion"] != *version || applied != extracted {
                return Err(WriteError::AtomicInCluster { field: path.to_string() }.into());
            }
            let whole = whole.clone();
            path.set(&mut self.body, root, whole);
            // The whole value is right for this state of the object alone.
            self.body["metadata"]["resourceVersion"] = version.clone();
            has_changed = true;
        }
        Ok(has_changed)
    }
}
