//! The server's checks of a whole object, in its order.
//!
//! This mirrors `customResourceStrategy` and `statusStrategy`, in apiextensions-apiserver's
//! `pkg/registry/customresource`.

use std::borrow::Cow;

use serde_json::Value;

use super::checks::embedded;
use super::merged::{Merged, STATUS};
use super::metadata::{self, Checker, text};
use super::prepare::{Mode, fill_defaults, is_prepared, prepare};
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
        let mut unknown = (unknown == Unknown::Refuse).then(Vec::new);
        let mut object = self.prepared(object, old.is_none(), &mut unknown);
        let old = old.map(|old| self.prepared(old, false, &mut None));
        let old = old.as_deref();

        let mut causes = Vec::new();
        let is_dropped = |key: &str| self.has_status && key == STATUS;
        if self.decodes(&object, old, is_dropped, &mut causes) {
            self.check_metadata(&object, old, &mut causes);
            let merged = match self.has_status {
                true => Merged::new(self.schema, &mut object, old.and_then(|old| old.get(STATUS))),
                false => Merged::of(&object),
            };
            causes.extend(self.schema.check_keywords(merged, old, &Location::Root, self.release));
            if let Some(scale) = self.scale {
                scale.check_spec(merged, &mut causes);
                scale.check_status(merged, &mut causes);
            }
            #[cfg(feature = "cel")]
            crate::cel::check(self.schema, merged, old, &Location::Root, self.release, &mut causes);
        }
        verdict(&object, causes, unknown)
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
        let mut unknown = (unknown == Unknown::Refuse).then(Vec::new);
        let object = self.prepared(object, false, &mut unknown);
        let old = &*self.prepared(old, false, &mut None);

        let mut causes = Vec::new();
        if !self.has_status {
            let why = "this version has no status subresource";
            causes.push(Cause::new(Reason::Forbidden, Subject::top(STATUS), &Value::Null, why));
        } else if self.decodes(&object, Some(old), |_| true, &mut causes) {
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
        verdict(&object, causes, unknown)
    }

    /// Fills in the defaults and removes nothing. Returns whether there was any to fill in.
    pub fn apply_defaults(&self, object: &mut Value) -> bool {
        fill_defaults(self.schema, object)
    }

    /// An object as the server reads it from storage: pruned, and with its defaults.
    pub fn as_read(&self, object: Value) -> Value {
        self.prepared(Cow::Owned(object), false, &mut None).into_owned()
    }

    /// The object as the server has it when its checks begin.
    fn prepared<'v>(
        &self,
        object: Cow<'v, Value>,
        is_new: bool,
        unknown: &mut Option<Vec<Cause>>,
    ) -> Cow<'v, Value> {
        let root = Retention::Declared(self.schema);
        if let Cow::Borrowed(borrowed) = object
            && !text(&borrowed["metadata"], "name").is_empty()
            && is_prepared(root, borrowed, Mode::Everything)
        {
            return object;
        }
        let mut object = object.into_owned();
        if object.is_object() && object["metadata"].is_null() {
            object["metadata"] = Value::Object(Object::new());
        }
        prepare(root, &mut object, &Location::Root, Mode::Everything, unknown);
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

fn verdict(
    object: &Value,
    mut causes: Vec<Cause>,
    unknown: Option<Vec<Cause>>,
) -> Result<(), Refusal> {
    causes.extend(unknown.into_iter().flatten());
    if causes.is_empty() {
        return Ok(());
    }
    cause::sort(&mut causes);
    Err(Refusal { name: text(&object["metadata"], "name").to_owned(), causes })
}

impl Schema<'_> {
    /// What the server would say to a new value of this node, under `fieldValidation=Strict`.
    /// `at` is where the causes say that the value is.
    pub fn validate(&self, mut value: Value, at: &Location<'_>, release: Release) -> Vec<Cause> {
        let mut unknown = Some(Vec::new());
        prepare(Retention::Declared(self), &mut value, at, Mode::Everything, &mut unknown);
        let value = Merged::of(&value);
        let mut causes = Vec::from_iter(self.check_keywords(value, None, at, release));
        #[cfg(feature = "cel")]
        crate::cel::check(self, value, None, at, release, &mut causes);
        causes.extend(unknown.into_iter().flatten());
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
