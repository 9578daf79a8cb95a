//! The server's checks of a whole object, in its order.
//!
//! This mirrors `customResourceStrategy` and `statusStrategy`, in apiextensions-apiserver's
//! `pkg/registry/customresource`.

use std::borrow::Cow;

use serde_json::Value;

use super::apply::{self, BodyCheck};
use super::checks::embedded;
use super::merged::{Merged, STATUS};
use super::metadata::{self, Checker, text};
use super::prepare::{Mode, Notes, fill_defaults, is_prepared, prepare};
use super::walk::Validator;
use super::{Cause, Reason, Scale, Subject, cause, names, status};
use crate::retention::Retention;
use crate::schema::Schema;
use crate::{Location, Object, Release};

/// What to do about a field that the server would prune.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// Pass over it, as the server does by default.
    Prune,
    /// Report it, as the server does under `fieldValidation=Strict`.
    Refuse,
}

/// All that the server checks of one version of one kind.
#[derive(Clone, Copy, Debug)]
pub struct Version<'a> {
    /// `<group>/<version>`.
    pub api_version: &'a str,
    /// The kind.
    pub kind: &'a str,
    /// The release of the server. The schema has been compiled for it.
    pub release: Release,
    /// Whether the server has endpoints for this version.
    pub served: bool,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    /// The root of the schema.
    pub schema: &'a Schema<'a>,
    /// Whether it has the status subresource, so that only `/status` writes the status.
    pub has_status: bool,
    /// Whether the schema has an embedded resource anywhere. Most have none to look for.
    pub has_embedded: bool,
    /// Its scale subresource.
    pub scale: Option<Scale<'a>>,
}

/// Why the server would refuse an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The object's name, or one such as the server would generate for it.
    pub name: String,
    /// At least one, sorted by field. Those without a field come last.
    pub causes: Vec<Cause>,
}

impl<'a> Version<'a> {
    /// The version's own name, such as `v1`.
    pub fn name(&self) -> &'a str {
        self.api_version.rsplit_once('/').map_or(self.api_version, |(_, name)| name)
    }

    /// Judges a write to the main endpoint: a new object, or one that replaces `old`.
    ///
    /// With the status subresource the status that is sent is dropped, and an update keeps that of
    /// `old`. The server has read it by then, so [`Unknown::Refuse`] applies to it too.
    ///
    /// A borrowed object is copied only if pruning or a default would change it, or if a rule on
    /// the root must see it with another status.
    ///
    /// # Errors
    ///
    /// If the server would refuse it.
    pub fn validate(
        &self,
        object: Cow<'_, Value>,
        old: Option<Cow<'_, Value>>,
        unknown: Unknown,
    ) -> Result<(), Refusal> {
        self.judge(object, old, Mode::Everything, Notes::for_verdict(unknown))
    }

    /// Judges a server-side apply that leaves `object` as all there is of a new object, or of one that was `old`.
    ///
    /// # Errors
    ///
    /// If the server would refuse it.
    pub fn validate_apply(&self, object: Value, old: Option<Value>) -> Result<(), Refusal> {
        let body = BodyCheck::of(self.schema, &object, self.release);
        let (name, notes) =
            (text(&object["metadata"], "name").to_owned(), Notes::for_verdict(Unknown::Prune));
        let merged = self.judge(
            Cow::Owned(apply::as_merged(object)),
            old.map(Cow::Owned),
            Mode::Apply,
            notes,
        );
        Refusal::of(name, body.followed_by(merged.err().into_iter().flat_map(|it| it.causes)))
    }

    /// Whether [`Self::validate_apply`] might refuse this object although [`Self::validate`] accepts it.
    /// It seldom does, and this is much quicker than both.
    pub fn may_refuse_only_an_apply(&self, object: &Value) -> bool {
        let body = BodyCheck::of(self.schema, object, self.release);
        body.is_read_differently || !body.causes.is_empty()
    }

    /// Whether the server gets as far as checking this object's fields. It does not if the version is not
    /// served, if the metadata has a value of the wrong type, or if the defaults would be too many.
    pub fn reads(&self, object: Value) -> bool {
        let mut notes = Notes::for_verdict(Unknown::Prune);
        let object = self.prepared(Cow::Owned(object), true, Mode::Everything, &mut notes);
        let is_dropped = |key: &str| self.has_status && key == STATUS;
        !notes.is_too_large() && self.decodes(&object, None, is_dropped, &mut Vec::new())
    }

    /// What the rules find in a write to the main endpoint, even where another cause keeps the server from running them.
    #[cfg(feature = "cel")]
    pub fn check_rules(&self, object: Value, old: Option<Value>) -> Vec<Cause> {
        let mut notes = Notes::for_verdict(Unknown::Prune);
        let mut object =
            self.prepared(Cow::Owned(object), old.is_none(), Mode::Everything, &mut notes);
        let (old, mut causes) = (old.map(|old| self.stored(Cow::Owned(old))), Vec::new());
        let merged = self.with_stored_status(&mut object, old.as_deref());
        crate::cel::check(
            self.schema,
            merged,
            old.as_deref(),
            &Location::Root,
            self.release,
            &mut causes,
        );
        causes
    }

    fn judge(
        &self,
        object: Cow<'_, Value>,
        old: Option<Cow<'_, Value>>,
        mode: Mode,
        mut notes: Notes,
    ) -> Result<(), Refusal> {
        let mut object = self.prepared(object, old.is_none(), mode, &mut notes);
        let old = old.map(|old| self.stored(old));
        let old = old.as_deref();

        let mut causes = Vec::new();
        let is_dropped = |key: &str| self.has_status && key == STATUS && mode == Mode::Everything;
        if !notes.is_too_large() && self.decodes(&object, old, is_dropped, &mut causes) {
            self.check_metadata(&object, old, &mut causes);
            let merged = self.with_stored_status(&mut object, old);
            causes.extend(self.schema.check_keywords(merged, old, &Location::Root, self.release));
            if let Some(scale) = self.scale {
                scale.check_spec(merged, &mut causes);
                scale.check_status(merged, &mut causes);
            }
            #[cfg(feature = "cel")]
            crate::cel::check(self.schema, merged, old, &Location::Root, self.release, &mut causes);
        }
        verdict(&object, causes, notes)
    }

    /// With the status subresource, the main endpoint keeps the status of `old`.
    fn with_stored_status<'v>(
        &self,
        object: &'v mut Cow<'_, Value>,
        old: Option<&'v Value>,
    ) -> Merged<'v> {
        match self.has_status {
            true => Merged::new(self.schema, object, old.and_then(|old| old.get(STATUS))),
            false => Merged::of(object),
        }
    }

    /// Judges a write to `/status` of the stored object `old`.
    ///
    /// The server takes only the status from `object`, and holds only that against the schema's
    /// keywords. But it runs every rule, and [`Unknown::Refuse`] applies to all that is sent.
    ///
    /// # Errors
    ///
    /// If the server would refuse it, as it does when the version has no status subresource.
    pub fn validate_status(
        &self,
        object: Cow<'_, Value>,
        old: Cow<'_, Value>,
        unknown: Unknown,
    ) -> Result<(), Refusal> {
        let mut notes = Notes::for_verdict(unknown);
        let object = self.prepared(object, false, Mode::Everything, &mut notes);
        let old = &*self.stored(old);

        let mut causes = Vec::new();
        if !self.has_status {
            let why = "this version has no status subresource";
            causes.push(Cause::new(Reason::Forbidden, Subject::top(STATUS), &Value::Null, why));
        } else if !notes.is_too_large() && self.decodes(&object, Some(old), |_| true, &mut causes) {
            let mut checker = self.checker(&object, &mut causes);
            checker.require_name();
            checker.identity_from(&old["metadata"]);

            let (mut rest, status) = (Cow::Borrowed(old), object.get(STATUS));
            let merged = Merged::new(self.schema, &mut rest, status);
            if let Some(status) = status {
                status::check_keywords(self.schema, status, old, self.release, &mut causes);
            }
            if let Some(scale) = self.scale {
                scale.check_status(merged, &mut causes);
            }
            #[cfg(feature = "cel")]
            crate::cel::check(
                self.schema,
                merged,
                Some(old),
                &Location::Root,
                self.release,
                &mut causes,
            );
        }
        verdict(&object, causes, notes)
    }

    /// Fills in the defaults and removes nothing. Returns whether there was any to fill in.
    pub fn apply_defaults(&self, object: &mut Value) -> bool {
        fill_defaults(self.schema, object)
    }

    /// An object as the server reads it from storage: pruned, and with its defaults.
    pub fn as_read(&self, object: Value) -> Value {
        self.prepared(Cow::Owned(object), false, Mode::Everything, &mut Notes::default())
            .into_owned()
    }

    /// The object that a write replaces. One with too many defaults cannot have been stored.
    fn stored<'v>(&self, old: Cow<'v, Value>) -> Cow<'v, Value> {
        self.prepared(old, false, Mode::Everything, &mut Notes::for_verdict(Unknown::Prune))
    }

    /// The object as the server has it when its checks begin.
    fn prepared<'v>(
        &self,
        object: Cow<'v, Value>,
        is_new: bool,
        mode: Mode,
        notes: &mut Notes,
    ) -> Cow<'v, Value> {
        let root = Retention::Declared(self.schema);
        if let Cow::Borrowed(borrowed) = object
            && !text(&borrowed["metadata"], "name").is_empty()
            && is_prepared(root, borrowed, mode)
        {
            return object;
        }
        let mut object = object.into_owned();
        if object.is_object() && object["metadata"].is_null() {
            object["metadata"] = Value::Object(Object::new());
        }
        prepare(root, &mut object, &Location::Root, mode, notes);
        if is_new && let Some(name) = metadata::generated_name(&object["metadata"]) {
            object["metadata"]["name"] = Value::String(name);
        }
        Cow::Owned(object)
    }

    /// Whether the request reaches the server's checks: it has an endpoint, and can be read.
    ///
    /// The server reads every embedded resource. `is_unchecked` names the root's keys in which
    /// nothing later would notice one that is malformed.
    fn decodes(
        &self,
        object: &Value,
        old: Option<&Value>,
        is_unchecked: impl Fn(&str) -> bool,
        causes: &mut Vec<Cause>,
    ) -> bool {
        for (key, expected) in [("apiVersion", self.api_version), ("kind", self.kind)] {
            if text(object, key) != expected {
                let why = format!("must be {expected}");
                causes.push(Cause::new(Reason::Invalid, Subject::top(key), &object[key], &why));
            } else if let Some(old) = old
                && text(old, key) != expected
            {
                let why = format!("must be {expected} in the old object too");
                causes.push(Cause::new(Reason::Invalid, Subject::top(key), &old[key], &why));
            }
        }
        if !self.served {
            let (shown, why) = (self.api_version.into(), "this version is not served");
            causes.push(Cause::new(Reason::Invalid, Subject::top("apiVersion"), &shown, why));
        }
        if !causes.is_empty() || !self.checker(object, causes).is_well_typed() {
            return false;
        }
        let properties = if self.has_embedded { self.schema.properties } else { &[] };
        for &(key, schema) in properties.iter().filter(|it| is_unchecked(it.0)) {
            let at = &Location::Property(&Location::Root, key);
            embedded::find_malformed(schema, &object[key], at, self.release, causes);
        }
        causes.is_empty()
    }

    fn checker<'c>(&self, object: &'c Value, causes: &'c mut Vec<Cause>) -> Checker<'c> {
        let at = &Location::Property(&Location::Root, "metadata");
        Checker { metadata: &object["metadata"], at, release: self.release, causes }
    }

    fn check_metadata(&self, object: &Value, old: Option<&Value>, causes: &mut Vec<Cause>) {
        let mut checker = self.checker(object, causes);
        checker.require_name();
        match old {
            None => checker.dns_names(),
            Some(old) => {
                checker.path_segment_names();
                checker.identity_from(&old["metadata"]);
                checker.deletion_from(&old["metadata"]);
            }
        }
        // A missing namespace comes from the request, and a cluster-wide kind drops any.
        if self.namespaced {
            checker.field("namespace", names::check_namespace);
        }
        checker.collections();
    }
}

fn verdict(object: &Value, mut causes: Vec<Cause>, notes: Notes) -> Result<(), Refusal> {
    causes.extend(notes.into_causes());
    if causes.is_empty() {
        Ok(())
    } else {
        Refusal::of(text(&object["metadata"], "name").to_owned(), causes)
    }
}

impl Refusal {
    /// The verdict on the object of this name: a refusal, unless there are no causes.
    pub(crate) fn of(name: String, mut causes: Vec<Cause>) -> Result<(), Self> {
        cause::sort(&mut causes);
        if causes.is_empty() { Ok(()) } else { Err(Self { name, causes }) }
    }
}

impl Schema<'_> {
    /// What the server would say to a new value of this node, under `fieldValidation=Strict`.
    /// `at` is where the causes say that the value is.
    pub fn validate(&self, value: Value, at: &Location<'_>, release: Release) -> Vec<Cause> {
        self.judge(value, at, release, Mode::Everything)
    }

    /// The same for a value that an apply has put in place, from which nothing is pruned.
    pub(crate) fn validate_applied(
        &self,
        value: Value,
        at: &Location<'_>,
        release: Release,
    ) -> Vec<Cause> {
        self.judge(value, at, release, Mode::Apply)
    }

    fn judge(
        &self,
        mut value: Value,
        at: &Location<'_>,
        release: Release,
        mode: Mode,
    ) -> Vec<Cause> {
        let mut notes = Notes::for_verdict(Unknown::Refuse);
        prepare(Retention::Declared(self), &mut value, at, mode, &mut notes);
        let value = Merged::of(&value);
        let mut causes = Vec::from_iter(self.check_keywords(value, None, at, release));
        #[cfg(feature = "cel")]
        crate::cel::check(self, value, None, at, release, &mut causes);
        causes.extend(notes.into_causes());
        cause::sort(&mut causes);
        causes
    }

    /// The causes from everything but rules, less those that an update is forgiven.
    fn check_keywords(
        &self,
        value: Merged<'_>,
        old: Option<&Value>,
        at: &Location<'_>,
        release: Release,
    ) -> impl Iterator<Item = Cause> {
        let run = |old, quiet| {
            let mut walk = Validator::new(release, quiet);
            walk.visit_root(self, value, at, old);
            walk
        };
        // Pairing is worth its cost only when there is something to forgive, so a quiet walk
        // without it comes first.
        let mut walk = run(None, old.is_some());
        if let Some(old) = old {
            if walk.failures > 0 {
                walk = run(Some(old), false);
            }
            walk.forgive_duplicates(self, old);
        }
        walk.into_causes()
    }
}
