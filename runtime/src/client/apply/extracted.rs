//! What an apply does for a partial object that started as an extract.
//!
//! The caller of such an apply gives up only what it has unset. But the extract can lack more than that:
//!
//! - **The object was out of date,** and the manager has applied other fields since.
//! - **The CRD has made a list or map atomic.** The entries go on naming single members until the next
//!   write, so the extract has only its manager's members, and the server would replace the whole with
//!   those. If another manager owns a member, a conflict shows that before anything is written.
//!   Otherwise only the answer shows it, and a second apply puts back the members that nobody owned.

use std::collections::BTreeSet;
use std::sync::{MutexGuard, PoisonError};

use crdsmith_engine::managed::{FieldSet, MemberPath};
use kube::{Error, Result};

use super::requests::{Apply, Known, is_deleted};
use super::{entries, identity};
use crate::Value;
use crate::client::{FieldConflicts, WriteError};
use crate::partial::Origin;

fn known_fields(origin: &Origin) -> MutexGuard<'_, FieldSet> {
    origin.known.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Apply<'_> {
    /// The extract as it was made, if that has to be applied before the caller's edits. A manager
    /// owns no item of a list that has gained keys, so the server would remove none that it leaves out.
    pub(super) fn unedited_extract(&self) -> Option<Value> {
        let (Origin { extract, .. }, _) = self.origin?;
        if !extract.has_unnamed_members || self.params.dry_run {
            return None;
        }
        let root = self.tables.root();
        let extracted = FieldSet::of(&extract.value, root);
        if extracted.outside(&FieldSet::default(), &self.body, root).is_empty() {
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

    /// What the manager owns in an object that the server has sent.
    fn own_fields(&self, object: &Value) -> Result<FieldSet> {
        let own = entries(object)?.into_iter().find(|entry| self.applier.has(entry));
        Ok(own.map(|own| self.tables.fields(&own, object)).transpose()?.unwrap_or_default())
    }

    /// Fails if the manager owns fields in `live` that the caller has neither seen nor set.
    pub(super) fn check_extract_is_current(&self, live: &Value) -> Result<()> {
        let Some((origin, _)) = self.origin else { return Ok(()) };
        let owned = self.own_fields(live)?;
        let unseen = owned.outside(&known_fields(origin), &self.body, self.tables.root());
        if unseen.is_empty() {
            return Ok(());
        }
        let fields = unseen.iter().map(MemberPath::to_string).collect();
        Err(WriteError::StaleExtract { fields }.into())
    }

    /// Notes what the apply has given its manager, so that the same partial object can give it up again.
    pub(super) fn remember(&self, answer: &Value) -> Result<()> {
        if let Some((origin, _)) = self.origin.filter(|_| !self.params.dry_run) {
            let (owned, mut known) = (self.own_fields(answer)?, known_fields(origin));
            *known = known.union(&owned);
        }
        Ok(())
    }

    /// Where a conflict is over a whole list or map of which the extract has a part, puts the whole
    /// into the body. Says whether there was such a conflict.
    pub(super) fn complete_atomic_values(&mut self, error: &Error) -> Result<bool> {
        let (Some((origin, version)), Known::Read(live)) = (self.origin, &self.known) else {
            return Ok(false);
        };
        let (root, mut has_changed) = (self.tables.root(), false);
        for field in BTreeSet::from_iter(error.field_conflicts().into_iter().map(|it| it.field)) {
            let Some(path) = MemberPath::find(&field, &self.body, root) else { continue };
            let Some((whole, structure)) = path.get(live, root) else { continue };
            let extracted = path.get(&origin.extract.value, root).map(|(value, _)| value);
            let is_divided = !structure.is_atomic(whole) || origin.extract.divided.contains(&path);
            if !is_divided || extracted == Some(whole) {
                continue;
            }
            let is_current = live["metadata"]["resourceVersion"] == *version;
            if !is_current || extracted != path.get(&self.body, root).map(|(value, _)| value) {
                return Err(WriteError::AtomicInCluster { field }.into());
            }
            path.set(&mut self.body, root, whole.clone());
            // The whole value is right for this state of the object alone.
            self.body["metadata"]["resourceVersion"] = version.clone();
            has_changed = true;
        }
        Ok(has_changed)
    }

    /// Puts back each list or map that the apply has replaced with the manager's part of it. That
    /// undoes the caller's edits there, if there were any, and the result is then an error.
    pub(super) async fn restore_atomic_values(&mut self, answer: Value) -> Result<Value> {
        let Some((origin, _)) = self.origin.filter(|_| !is_deleted(&answer)) else {
            return Ok(answer);
        };
        let before = if let Known::Read(live) = &self.known { live } else { &origin.object };
        let (root, owned) = (self.tables.root(), self.own_fields(&answer)?);
        let objects = [before, &self.body, &answer];
        let replaced = known_fields(origin).replaced_whole(&owned, objects, root);
        let (mut has_changed, mut edited) = (false, None);
        for path in replaced {
            let extracted = path.get(&origin.extract.value, root).map(|(value, _)| value);
            let is_partial = extracted != path.get(&origin.object, root).map(|(value, _)| value);
            if let Some((whole, _)) = path.get(before, root).filter(|_| is_partial)
                && let Some((part, _)) = path.get(&self.body, root).filter(|(it, _)| *it != whole)
            {
                edited = edited.or((extracted != Some(part)).then(|| path.to_string()));
                path.set(&mut self.body, root, whole.clone());
                has_changed = true;
            }
        }
        let mut answer = answer;
        if has_changed {
            // A dry run has stored nothing, so its second try starts where the first did.
            if !self.params.dry_run {
                self.go_on_from(answer);
            }
            answer = self.send().await?;
        }
        edited.map_or(Ok(answer), |field| Err(WriteError::AtomicInCluster { field }.into()))
    }
}
