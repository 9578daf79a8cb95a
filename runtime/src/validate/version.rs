//! The server's checks of a whole object, in its order.

use super::super::wire::{self, Wire};
use super::super::{Object, ObjectMeta, Value, resource};
use super::metadata::{self, Checker, text};
use super::prepare::{Mode, is_prepared, prepare};
use super::{Cause, Node, Path, Reason, Schema, ValidationErrors, Walk, names};

const RULES_SKIPPED: &str = "some validation rules were not checked because the object was \
    invalid; correct the existing errors to complete validation";

/// Checks that need the whole object: the CEL rules of one version, or its scale subresource.
pub trait Rules: Sync {
    /// Adds a cause for each rule that fails. Both objects have been pruned and defaulted.
    fn check(&self, object: &Value, old: Option<&Value>, causes: &mut Vec<Cause>);
}

/// What to do about a field that the server would prune.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// Pass over it, as the server does by default.
    Prune,
    /// Report it, as the server does under `fieldValidation=Strict`.
    Refuse,
}

/// All that the server checks of one version of one kind.
pub struct Version {
    /// `<group>/<version>`.
    pub api_version: &'static str,
    /// The kind.
    pub kind: &'static str,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    /// The root of the schema.
    pub schema: &'static Schema,
    /// The limits that the scale subresource brings, if the version has one.
    pub scale: Option<&'static dyn Rules>,
    /// The version's `x-kubernetes-validations`, if it has any.
    ///
    /// As on the server, they are skipped once a cause has the reason `Required`, `NotSupported`,
    /// `TooLong`, `TooMany` or `TypeInvalid`, and one more cause says so.
    pub rules: Option<&'static dyn Rules>,
}

impl Version {
    /// Judges a typed object: a new one, or one that replaces `old`.
    #[inline]
    pub fn validate(
        &self,
        object: &dyn Wire,
        old: Option<&dyn Wire>,
        unknown: Unknown,
    ) -> Result<(), ValidationErrors> {
        let mut unknown = unknown.list();
        let mut object = self.json(object)?;
        self.prepare(&mut object, old.is_none(), &mut unknown);
        let Some(old) = old else { return self.judge(&object, None, unknown) };
        let mut old = self.json(old)?;
        self.prepare(&mut old, false, &mut None);
        self.judge(&object, Some(&old), unknown)
    }

    /// Judges JSON of this version. It is copied only if pruning or a default would change it.
    #[inline]
    pub fn validate_value(
        &self,
        object: &Value,
        old: Option<&Value>,
        unknown: Unknown,
    ) -> Result<(), ValidationErrors> {
        let mut unknown = unknown.list();
        let copy = self.prepared_copy(object, old.is_none(), &mut unknown);
        let old_copy = old.and_then(|old| self.prepared_copy(old, false, &mut None));
        self.judge(copy.as_ref().unwrap_or(object), old_copy.as_ref().or(old), unknown)
    }

    /// Fills in the defaults of a typed object, and removes nothing.
    ///
    /// An object that has no JSON form is left as it is, and so is one whose type cannot hold a
    /// default. Validation reports the first; the server refuses a CRD with the second.
    pub fn apply_defaults<K>(&self, object: &mut K)
    where
        K: Wire + k8s_openapi::Metadata<Ty = ObjectMeta>,
    {
        let Ok(mut json) = wire::to_value(object) else { return };
        if is_prepared(self.schema, &json, true, Mode::DefaultsOnly) {
            return;
        }
        prepare(self.schema, &mut json, &Path::Root, Mode::DefaultsOnly, &mut None);
        if let Ok(mut filled) = wire::deserialize::<K, _>(&json) {
            // Metadata has no defaults, and its timestamps are finer than their JSON.
            std::mem::swap(filled.metadata_mut(), object.metadata_mut());
            *object = filled;
        }
    }

    #[inline]
    fn json(&self, object: &dyn Wire) -> Result<Value, ValidationErrors> {
        wire::to_value(object).map_err(|error| {
            let why = format!("the object cannot be written as JSON: {error}");
            let cause = Cause::new(Reason::Invalid, "", &Value::Null, &why);
            ValidationErrors::new(self.api_version, self.kind, "", &[cause])
        })
    }

    #[inline]
    fn prepared_copy(
        &self,
        object: &Value,
        is_new: bool,
        unknown: &mut Option<Vec<Cause>>,
    ) -> Option<Value> {
        let is_named = !text(&object["metadata"], "name").is_empty();
        if is_named && is_prepared(self.schema, object, true, Mode::Prune) {
            return None;
        }
        let mut copy = object.clone();
        self.prepare(&mut copy, is_new, unknown);
        Some(copy)
    }

    #[inline]
    fn prepare(&self, object: &mut Value, is_new: bool, unknown: &mut Option<Vec<Cause>>) {
        if object.is_object() && object["metadata"].is_null() {
            object["metadata"] = Value::Object(Object::new());
        }
        prepare(self.schema, object, &Path::Root, Mode::Prune, unknown);
        if is_new && let Some(name) = metadata::generated_name(&object["metadata"]) {
            object["metadata"]["name"] = Value::String(name);
        }
    }

    #[inline]
    fn judge(
        &self,
        object: &Value,
        old: Option<&Value>,
        unknown: Option<Vec<Cause>>,
    ) -> Result<(), ValidationErrors> {
        let mut causes = Vec::new();
        if self.check_envelope(object, old, &mut causes) {
            self.check_schema(object, old, &mut causes);
            if let Some(scale) = self.scale {
                scale.check(object, old, &mut causes);
            }
            match self.rules {
                Some(_) if blocks_rules(&causes) => {
                    causes.push(Cause::new(Reason::Invalid, "", &Value::Null, RULES_SKIPPED));
                }
                Some(rules) => rules.check(object, old, &mut causes),
                None => {}
            }
        }
        causes.append(&mut unknown.unwrap_or_default());
        if causes.is_empty() {
            return Ok(());
        }
        let name = text(&object["metadata"], "name");
        Err(ValidationErrors::new(self.api_version, self.kind, name, &causes))
    }

    /// Checks the type and the metadata. Returns whether the server would go on.
    #[inline]
    fn check_envelope(&self, object: &Value, old: Option<&Value>, causes: &mut Vec<Cause>) -> bool {
        for &(key, expected) in &[("apiVersion", self.api_version), ("kind", self.kind)] {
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
        let path = &Path::Property(&Path::Root, "metadata");
        let mut checker = Checker { metadata: &object["metadata"], path, causes };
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

    #[inline]
    fn check_schema(&self, object: &Value, old: Option<&Value>, causes: &mut Vec<Cause>) {
        let root = |value| Node { schema: self.schema, value, path: &Path::Root };
        // Pairing is worth its cost only when there is something to forgive.
        let mut walk = Walk::run(&root(object), None, old.is_some());
        if let Some(old) = old {
            if walk.failures > 0 {
                walk = Walk::run(&root(object), Some(old), false);
            }
            if !walk.duplicates.is_empty()
                && !Walk::run(&root(old), None, true).duplicates.is_empty()
            {
                walk.duplicates.clear();
            }
        }
        causes.append(&mut walk.causes);
        causes.append(&mut walk.lasting);
        causes.append(&mut walk.duplicates);
    }
}

impl Unknown {
    /// Where the causes of unknown fields go, if they are wanted.
    #[inline]
    fn list(self) -> Option<Vec<Cause>> {
        matches!(self, Self::Refuse).then(Vec::new)
    }
}

/// Rules assume the types and sizes that the schema promises.
#[inline]
fn blocks_rules(causes: &[Cause]) -> bool {
    causes.iter().any(|cause| {
        !matches!(cause.reason, Reason::Invalid | Reason::Duplicate | Reason::Forbidden)
    })
}

/// Says that no generated type has this object's `apiVersion` and `kind`.
#[inline]
pub fn unknown_type(object: &Value) -> ValidationErrors {
    let (api_version, kind) = resource::type_of(object);
    let cause = match (api_version, kind) {
        ("", _) => Cause::new(Reason::Required, "apiVersion", object, ""),
        (_, "") => Cause::new(Reason::Required, "kind", object, ""),
        _ => Cause::new(Reason::Invalid, "kind", &object["kind"], &resource::unknown_type(object)),
    };
    ValidationErrors::new(api_version, kind, text(&object["metadata"], "name"), &[cause])
}
