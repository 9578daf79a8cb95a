//! The server's checks of a whole object, in its order.
//!
//! This mirrors `Validate` and `ValidateUpdate` of `customResourceStrategy`, in
//! apiextensions-apiserver's `pkg/registry/customresource`.

use std::borrow::Cow;

use serde_json::Value;

use super::metadata::{self, Checker, text};
use super::prepare::{Mode, is_prepared, prepare};
use super::walk::{Site, Walk};
use super::{Cause, Reason, Scale, cause, names};
use crate::retention::Retention;
use crate::schema::Schema;
use crate::{Location, Object};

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
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    /// The root of the schema.
    pub schema: &'a Schema<'a>,
    /// Whether it has the status subresource, so that an update keeps the stored status.
    pub has_status: bool,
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

    /// Judges a new object, or one that replaces `old`. A borrowed one is copied only if pruning
    /// or a default would change it.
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
        let object = self.prepared(object, old.is_none(), &mut unknown);
        let old = old.map(|old| self.prepared(old, false, &mut None));
        let (object, old) = (&*object, old.as_deref());

        let mut causes = Vec::new();
        if self.check_envelope(object, old, &mut causes) {
            causes.extend(self.schema.check_keywords(object, old, &Location::Root));
            if let Some(scale) = self.scale {
                scale.check(object, &mut causes);
            }
            #[cfg(feature = "cel")]
            crate::cel::check(
                self.schema,
                object,
                old,
                &Location::Root,
                self.has_status,
                &mut causes,
            );
        }
        causes.extend(unknown.into_iter().flatten());
        if causes.is_empty() {
            return Ok(());
        }
        cause::sort(&mut causes);
        Err(Refusal { name: text(&object["metadata"], "name").to_owned(), causes })
    }

    /// Fills in the defaults and removes nothing. Returns whether there was any to fill in.
    pub fn apply_defaults(&self, object: &mut Value) -> bool {
        let root = Retention::Declared(self.schema);
        let lacks_any = !is_prepared(root, object, Mode::DefaultsOnly);
        if lacks_any {
            prepare(root, object, &Location::Root, Mode::DefaultsOnly, &mut None);
        }
        lacks_any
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

    /// Checks the type and the metadata. Returns whether the server would go on.
    fn check_envelope(&self, object: &Value, old: Option<&Value>, causes: &mut Vec<Cause>) -> bool {
        for (key, expected) in [("apiVersion", self.api_version), ("kind", self.kind)] {
            if text(object, key) != expected {
                let why = format!("must be {expected}");
                causes.push(Cause::new(Reason::Invalid, key, &object[key], &why));
            } else if let Some(old) = old
                && text(old, key) != expected
            {
                let why = format!("must be {expected} in the old object too");
                causes.push(Cause::new(Reason::Invalid, key, &old[key], &why));
            }
        }
        let at = &Location::Property(&Location::Root, "metadata");
        let mut checker = Checker { metadata: &object["metadata"], at, causes };
        if !checker.causes.is_empty() || !checker.is_well_typed() {
            return false;
        }
        checker.require_name();
        match old {
            None => checker.dns_names(),
            Some(old) => {
                checker.path_segment_names();
                checker.changes_from(&old["metadata"]);
            }
        }
        // A missing namespace comes from the request, and a cluster-wide kind drops any.
        if self.namespaced {
            checker.field("namespace", names::check_namespace);
        }
        checker.collections();
        true
    }
}

impl Schema<'_> {
    /// What the server would say to a new value of this node, under `fieldValidation=Strict`.
    /// `at` is where the causes say that the value is.
    pub fn validate(&self, mut value: Value, at: &Location<'_>) -> Vec<Cause> {
        let mut unknown = Some(Vec::new());
        prepare(Retention::Declared(self), &mut value, at, Mode::Everything, &mut unknown);
        let mut causes = Vec::from_iter(self.check_keywords(&value, None, at));
        #[cfg(feature = "cel")]
        crate::cel::check(self, &value, None, at, false, &mut causes);
        causes.extend(unknown.into_iter().flatten());
        cause::sort(&mut causes);
        causes
    }

    /// The causes from everything but rules, less those that an update is forgiven.
    fn check_keywords(
        &self,
        value: &Value,
        old: Option<&Value>,
        at: &Location<'_>,
    ) -> impl Iterator<Item = Cause> {
        let root = |value| Site { schema: self, value, at };
        // Pairing is worth its cost only when there is something to forgive, so a quiet walk
        // without it comes first.
        let mut walk = Walk::run(&root(value), None, old.is_some());
        if let Some(old) = old {
            if walk.failures > 0 {
                walk = Walk::run(&root(value), Some(old), false);
            }
            if !walk.duplicates.is_empty()
                && !Walk::run(&root(old), None, true).duplicates.is_empty()
            {
                walk.duplicates.clear();
            }
        }
        walk.into_causes()
    }
}
