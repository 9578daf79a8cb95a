//! The requests that make up one apply.
//!
//! An apply is one request as a rule. In these cases it depends on the stored object. It then sends
//! that object's `resourceVersion`, and starts again from a fresh read if that is out of date:
//!
//! | Case | Why |
//! |---|---|
//! | It is to `/status`, and tied to a `uid` | The server ignores a `uid` there, but no other object has that `resourceVersion` |
//! | It was [extracted](super::extracted) | It must not remove what the manager has applied since |
//! | The kind is the user's [own type](super::own_type) | It must not remove fields which that type lacks |
//! | It has conditions with new times | Those whose status has not changed keep their [times](transition) |
//! | It sets no value in an object that may have an empty list | The server removes that object, which must not take other values with it |
//! | It conflicts only with this program's own updates, or with [no one](LOST_OWNERS) | It takes those fields over, which must not become taking someone else's |
//! | It empties a list or object that some manager keeps | The server refuses that, so it is [emptied first](refusal) |

use std::mem;

use crdsmith_engine::managed::{FieldSet, MemberPath, Owners};
use kube::api::{Patch, PatchParams, PostParams};
use kube::core::Status;
use kube::{Error, Result};

use super::{entries, refusal};
use crate::Value;
use crate::client::endpoint::{Endpoint, default_field_manager, managed};
use crate::client::{FieldConflicts, WriteError, transition};
use crate::partial::managed_fields::{Applier, Tables};
use crate::partial::{Origin, Seen};

/// The server drops the `managedFields` of an object that has a value of the wrong type, and gives
/// all its fields to this name at the next apply. See `skipNonAppliedManager` in apimachinery.
const LOST_OWNERS: &str = "before-first-apply";

/// What is known of the stored object.
pub(super) enum Known {
    Nothing,
    /// What the caller saw of it, which is not all of it.
    Seen(Value),
    Read(Value),
}

/// One call of `apply` or `apply_to_status`.
pub(super) struct Apply<'a> {
    endpoint: Endpoint,
    pub(super) params: PatchParams,
    pub(super) applier: Applier,
    pub(super) tables: Tables,
    pub(super) body: Value,
    pub(super) known: Known,
    /// Present if the body started as this very manager's extract, with the `resourceVersion` that it is from.
    pub(super) origin: Option<(&'a Origin, &'a Value)>,
    /// The lists and objects that the body lacks only because their last member has been unset.
    pub(super) emptied: Vec<MemberPath>,
}

impl<'a> Apply<'a> {
    pub fn new(endpoint: Endpoint, params: &PatchParams, body: Value, tables: Tables) -> Self {
        let params = managed(params);
        let manager = params.field_manager.clone().unwrap_or_default();
        let applier = Applier { manager, is_status: endpoint.is_status };
        Self {
            endpoint,
            params,
            applier,
            tables,
            body,
            known: Known::Nothing,
            origin: None,
            emptied: Vec::new(),
        }
    }

    /// Applies the body, given what its partial object remembers, and returns the server's last answer.
    pub async fn run(
        self,
        seen: Option<&Seen>,
        origin: Option<&Origin>,
        emptied: &[MemberPath],
    ) -> Result<Value> {
        let unseen = Origin::unseen(self.applier.clone());
        let origin = match origin {
            Some(origin) if origin.applier == self.applier => Some(origin),
            // Another manager's extract says nothing of what this one owns.
            Some(origin) if origin.applier.is_status == self.applier.is_status => Some(&unseen),
            // One partial object may serve both methods, with a status that is built afresh.
            Some(_) if self.applier.is_status && self.body.get("status").is_some() => None,
            Some(_) => return Err(WriteError::ExtractOfOtherPart.into()),
            None => None,
        };
        Apply { origin: None, ..self }.run_from(seen.map(|Seen(seen)| seen), origin, emptied).await
    }

    async fn run_from(
        mut self,
        seen: Option<&'a Value>,
        origin: Option<&'a Origin>,
        emptied: &[MemberPath],
    ) -> Result<Value> {
        let uid = metadata(&self.body, "uid").or_else(|| metadata(seen?, "uid"));
        self.endpoint.uid = uid.map(str::to_owned);
        let origin = origin.filter(|_| uid.is_some());
        self.origin = origin.zip(seen.map(|seen| &seen["metadata"]["resourceVersion"]));
        let emptied = if self.origin.is_some() { emptied } else { &[] };
        self.emptied = emptied.to_vec();
        self.known = self.first_knowledge(seen.filter(|_| emptied.is_empty())).await?;
        self.keep_unowned_values()?;
        self.probe_for_atomic_values().await?;

        if let Some(unedited) = self.unedited_extract() {
            let edited = mem::replace(&mut self.body, unedited);
            let answer = self.send().await?;
            self.remember(&answer);
            self.body = edited;
            self.go_on_from(answer);
        }
        let answer = self.send().await?;
        self.remember(&answer);
        // The server drops an empty list in which the manager had items before. It keeps one
        // the second time. Where a null is allowed, it likewise turns an emptied object into null.
        let is_incomplete = self.tables.root().lacks_empty(&self.body, Some(&answer));
        if !is_incomplete || self.params.dry_run || is_deleted(&answer) {
            return Ok(answer);
        }
        self.go_on_from(answer);
        // The manager owns all of the body in this very state, so a conflict can only be over such a null.
        let answer = self.send_forcing(true).await?;
        self.remember(&answer);
        Ok(answer)
    }

    async fn first_knowledge(&mut self, seen: Option<&Value>) -> Result<Known> {
        let is_tied = self.endpoint.uid.is_some();
        let must_pin = is_tied && self.endpoint.is_status || self.origin.is_some();
        let needs_owners = self.origin.is_some_and(|(origin, _)| !origin.had_managed_fields)
            || self.tables.as_typed.is_some()
            || !self.tables.root().unclaimed_objects(&self.body).is_empty();
        if !must_pin && !needs_owners && !transition::has_new_times(&self.body["status"]) {
            return Ok(Known::Nothing);
        }
        let is_usable = |seen: &&Value| {
            metadata(seen, "resourceVersion").is_some()
                && metadata(seen, "uid") == self.endpoint.uid.as_deref()
        };
        if let Some(seen) = seen.filter(is_usable).filter(|_| !needs_owners) {
            return Ok(Known::Seen(seen.clone()));
        }
        match self.endpoint.read_to_patch().await {
            // The apply may be about to create the object.
            Err(Error::Api(status)) if status.code == 404 && !must_pin => Ok(Known::Nothing),
            // Without the stored conditions, the times only move.
            Err(Error::Api(status)) if status.code == 403 && !must_pin && !needs_owners => {
                Ok(Known::Nothing)
            }
            result => result.map(|Seen(live)| Known::Read(live)),
        }
    }

    /// Makes the next request follow one of this call's own writes.
    fn go_on_from(&mut self, answer: Value) {
        self.endpoint.uid = metadata(&answer, "uid").map(str::to_owned);
        if self.has_own_version() {
            self.body["metadata"]["resourceVersion"] =
                answer["metadata"]["resourceVersion"].clone();
        }
        self.known = Known::Read(answer);
    }

    /// A caller that gives its own wants to hear of the conflict. The server takes these two for none.
    fn has_own_version(&self) -> bool {
        metadata(&self.body, "resourceVersion").is_some_and(|it| !matches!(it, "" | "0"))
    }

    /// Applies the body, and tries again for as long as a refusal has a remedy.
    pub(super) async fn send(&mut self) -> Result<Value> {
        self.send_forcing(false).await
    }

    async fn send_forcing(&mut self, forces_first_try: bool) -> Result<Value> {
        // An extract is not forced at once, because a conflict can show that it lacks a part of an atomic value.
        let starts_forced = self.params.force && self.origin.is_none();
        let mut force = starts_forced || forces_first_try;
        loop {
            self.check_removals()?;
            let params = PatchParams { force, ..self.params.clone() };
            let error = match self.endpoint.patch(&params, &Patch::Apply(&self.request()?)).await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            if mem::replace(&mut force, starts_forced) || error.field_conflicts().is_empty() {
                self.remedy(error).await?;
            } else {
                force = self.settle_conflict(error).await?;
            }
        }
    }

    /// The body, with what ties it to the object that is known.
    fn request(&self) -> Result<Value> {
        let mut sent = match &self.known {
            Known::Read(live) => self.body_over(live)?,
            _ => self.body.clone(),
        };
        if let Some(uid) = &self.endpoint.uid {
            sent["metadata"]["uid"] = uid.as_str().into();
        }
        if let Known::Seen(live) | Known::Read(live) = &self.known {
            if let Some(status) = sent.get_mut("status") {
                transition::keep_times(status, &live["status"], self.tables.root().field("status"));
            }
            if !self.has_own_version() {
                sent["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
            }
        }
        Ok(sent)
    }

    /// Fails if applying to the object that was read would remove what the caller has not given up.
    fn check_removals(&self) -> Result<()> {
        let (Known::Read(live), root) = (&self.known, self.tables.root()) else { return Ok(()) };
        self.check_extract_is_current(live)?;
        let unclaimed = root.unclaimed_objects(&self.body);
        if unclaimed.is_empty() {
            return Ok(());
        }
        let removed = self.with_owners(live, |owners| {
            unclaimed.iter().find(|path| owners.removes_unowned(path, live, root))
        })?;
        removed.map_or(Ok(()), |path| {
            Err(WriteError::EmptyListLosesParent { field: path.to_string() }.into())
        })
    }

    /// Calls `look` with who owns what in the stored object, before and after this apply.
    pub(super) fn with_owners<T>(
        &self,
        live: &Value,
        look: impl FnOnce(&Owners<'_>) -> T,
    ) -> Result<T> {
        let entries = entries(live)?;
        let (mut before, mut others) = (FieldSet::default(), Vec::new());
        for entry in &entries {
            let fields = self.tables.known_fields(entry, live);
            match self.applier.has(entry) {
                true => before = fields,
                false => others.push((entry.manager.as_deref().unwrap_or_default(), fields)),
            }
        }
        let after = FieldSet::of(&self.body, self.tables.root());
        let others = others.iter().map(|(manager, fields)| (*manager, fields)).collect();
        Ok(look(&Owners { before: &before, after: Some(&after), others }))
    }

    /// Reads the object after a refusal. If the server will not show it, the refusal says more.
    async fn read_after(&mut self, refusal: Error) -> Result<Error> {
        match self.endpoint.read_to_patch().await {
            Ok(Seen(live)) => self.known = Known::Read(live),
            Err(Error::Api(status)) if status.code == 403 => return Err(refusal),
            Err(error) => return Err(error),
        }
        Ok(refusal)
    }

    /// Prepares another try after a conflict over fields, and says whether that try is to be forced.
    async fn settle_conflict(&mut self, error: Error) -> Result<bool> {
        let may_force = self.params.force || self.may_take_over(&error);
        let may_be_atomic =
            self.origin.is_some() && !self.conflicting_containers(&error).is_empty();
        if !may_force && !may_be_atomic {
            return Err(error);
        }
        // Only a conflict that came after the read describes that object, or a later one.
        if !matches!(self.known, Known::Read(_)) {
            return self.read_after(error).await.map(|_| false);
        }
        if self.complete_conflicting_values(&error)? {
            return Ok(false);
        }
        if may_force { Ok(true) } else { Err(error) }
    }

    /// Whether every conflict is one that the apply may win without `force()`. There are two sorts:
    ///
    /// - With a write other than an apply that this program made itself. The server counts that as
    ///   another manager, even under the same name.
    /// - In a status, with [`LOST_OWNERS`]. Nobody would ever give those fields up, so a controller could
    ///   not report on a mended misfit again. In a spec they are someone's wishes, and stay.
    fn may_take_over(&self, error: &Error) -> bool {
        let yields = |name: &str| {
            name == self.applier.manager
                || name == default_field_manager()
                || self.applier.is_status && name == LOST_OWNERS
        };
        error.field_conflicts().iter().all(|it| !it.is_from_apply && yields(&it.manager))
    }

    /// Prepares another try after any other failure, or else returns it.
    async fn remedy(&mut self, error: Error) -> Result<()> {
        if let Error::Api(refusal) = &error
            && refusal.code == 422
            && !refusal::causes(refusal).is_empty()
        {
            return self.remedy_invalid(refusal.clone()).await;
        }
        let is_pinned = !matches!(self.known, Known::Nothing) && !self.has_own_version();
        if !is_pinned || !self.endpoint.is_to_retry(&error).await {
            return Err(error);
        }
        self.read_after(error).await.map(drop)
    }

    async fn remedy_invalid(&mut self, refusal: Box<Status>) -> Result<()> {
        let live = match mem::replace(&mut self.known, Known::Nothing) {
            Known::Read(live) => live,
            _ => match self.endpoint.read_to_patch().await {
                Ok(Seen(live)) => live,
                // The read was only to explain or remedy the refusal.
                Err(_) => return Err(Error::Api(refusal)),
            },
        };
        let values = self.with_owners(&live, |owners| refusal::held(owners, &refusal))?;
        if !values.is_empty() {
            return Err(WriteError::Held { values, refusal }.into());
        }
        let is_current = !self.has_own_version()
            || self.body["metadata"]["resourceVersion"] == live["metadata"]["resourceVersion"];
        if !is_current || !refusal::is_only_nulled(&refusal) {
            return Err(Error::Api(refusal));
        }
        let root = self.tables.root();
        let nulled = self.with_owners(&live, |it| refusal::nulled(&live, it, root, &refusal))?;
        let has_defaults =
            |(_, value): &(_, Value)| value.as_object().is_some_and(|it| !it.is_empty());
        let (defaulted, empty): (Vec<_>, Vec<_>) = nulled.into_iter().partition(has_defaults);
        let mut emptied = live.clone();
        self.known = Known::Read(live);
        if !defaulted.is_empty() && self.endpoint.may_go_on().await {
            defaulted.into_iter().for_each(|(path, value)| path.set(&mut self.body, root, value));
            return Ok(());
        }
        if empty.is_empty() || self.params.dry_run {
            return Err(Error::Api(refusal));
        }
        empty.into_iter().for_each(|(path, value)| path.set(&mut emptied, root, value));
        // The update removes fields as the apply would, so it has to pass the same check.
        self.check_removals()?;
        let params =
            PostParams { dry_run: false, field_manager: self.params.field_manager.clone() };
        match self.endpoint.replace(&params, &emptied).await {
            Ok(answer) if self.endpoint.may_go_on().await => self.go_on_from(answer),
            Ok(_) => return Err(Error::Api(refusal)),
            Err(Error::Api(status)) if status.code == 403 => return Err(Error::Api(refusal)),
            Err(error) if self.endpoint.is_to_retry(&error).await => {
                self.read_after(error).await?;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

fn metadata<'v>(object: &'v Value, key: &str) -> Option<&'v str> {
    object["metadata"][key].as_str()
}

/// Whether the write that this answers has let the server delete the object.
fn is_deleted(answer: &Value) -> bool {
    metadata(answer, "deletionTimestamp").is_some() && answer["metadata"]["finalizers"].is_null()
}
