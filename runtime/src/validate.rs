//! Joins the engine's validation to generated types.
//!
//! The engine judges JSON, because a typed value cannot show a missing field. So a typed object is
//! written out first.

use std::borrow::Cow;

use crdsmith_engine::validate::Refusal;
pub use crdsmith_engine::validate::{Unknown, Version};

use crate::wire::{self, Wire};
use crate::{Cause, ObjectMeta, Reason, ValidationErrors, Value, resource};

/// Judges a typed object: a new one, or one that replaces `old`.
///
/// # Errors
///
/// If the server would refuse it.
pub fn typed(
    version: &Version<'_>,
    object: &dyn Wire,
    old: Option<&dyn Wire>,
    unknown: Unknown,
) -> Result<(), ValidationErrors> {
    let json = |object| {
        wire::to_value(object).map(Cow::Owned).map_err(|error| {
            let why = format!("the object cannot be written as JSON: {error}");
            let causes = vec![Cause::new(Reason::Invalid, "", &Value::Null, &why)];
            Refusal { name: String::new(), causes }
        })
    };
    let verdict = || version.validate(json(object)?, old.map(json).transpose()?, unknown);
    verdict().map_err(|refusal| ValidationErrors::new(version.api_version, version.kind, refusal))
}

/// As [`typed`], for JSON.
///
/// # Errors
///
/// If the server would refuse it.
pub fn json(
    version: &Version<'_>,
    object: &Value,
    old: Option<&Value>,
    unknown: Unknown,
) -> Result<(), ValidationErrors> {
    let verdict = version.validate(Cow::Borrowed(object), old.map(Cow::Borrowed), unknown);
    verdict.map_err(|refusal| ValidationErrors::new(version.api_version, version.kind, refusal))
}

/// Fills in the defaults of a typed object, and removes nothing.
///
/// An object that has no JSON form is left as it is, and so is one whose type cannot hold a
/// default. Validation reports the first; the server refuses a CRD with the second.
pub fn apply_defaults<K: Wire + k8s_openapi::Metadata<Ty = ObjectMeta>>(
    version: &Version<'_>,
    object: &mut K,
) {
    if let Ok(mut json) = wire::to_value(object)
        && version.apply_defaults(&mut json)
        && let Ok(mut filled) = wire::deserialize::<K, _>(&json)
    {
        // Metadata has no defaults, and its timestamps are finer than their JSON.
        std::mem::swap(filled.metadata_mut(), object.metadata_mut());
        *object = filled;
    }
}

/// Says that no generated type has this object's `apiVersion` and `kind`.
pub fn unknown_type(object: &Value) -> ValidationErrors {
    let (api_version, kind) = resource::type_of(object);
    let cause = match (api_version, kind) {
        ("", _) => Cause::new(Reason::Required, "apiVersion", object, ""),
        (_, "") => Cause::new(Reason::Required, "kind", object, ""),
        _ => Cause::new(Reason::Invalid, "kind", &object["kind"], &resource::unknown_type(object)),
    };
    let name = object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
    ValidationErrors::new(api_version, kind, Refusal { name, causes: vec![cause] })
}
