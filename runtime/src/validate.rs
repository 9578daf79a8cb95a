//! Joins the engine's validation to generated types.
//!
//! The engine judges JSON, because a typed value cannot show a missing field. So a typed object is
//! written out first.

use std::borrow::Cow;

use crdsmith_engine::validate::Refusal;
pub use crdsmith_engine::validate::{Subject, Unknown, Version};

use crate::json_form::{self, JsonForm};
use crate::{Cause, Reason, ValidationErrors, Value, resource};

/// A request to the server, with the stored object that it replaces.
#[derive(Clone, Copy, Debug)]
pub enum Write<T> {
    /// A new object.
    Create,
    /// A replacement, at the main endpoint.
    Update(T),
    /// A replacement at `/status`.
    Status(T),
}

/// Judges a typed object.
///
/// # Errors
///
/// If the server would refuse it.
pub fn typed(
    version: &Version<'_>,
    object: &dyn JsonForm,
    write: Write<&dyn JsonForm>,
    unknown: Unknown,
) -> Result<(), ValidationErrors> {
    judge(version, object, write, unknown, |object| {
        object.to_json().map(Cow::Owned).map_err(|error| {
            let why = format!("the object cannot be written as JSON: {error}");
            let causes = vec![Cause::new(Reason::Invalid, Subject::default(), &Value::Null, &why)];
            Refusal { name: String::new(), causes }
        })
    })
}

/// As [`typed`], for JSON.
///
/// # Errors
///
/// If the server would refuse it.
pub fn json(
    version: &Version<'_>,
    object: &Value,
    write: Write<&Value>,
    unknown: Unknown,
) -> Result<(), ValidationErrors> {
    judge(version, object, write, unknown, |object| Ok(Cow::Borrowed(object)))
}

fn judge<'v, T>(
    version: &Version<'_>,
    object: T,
    write: Write<T>,
    unknown: Unknown,
    json: impl Fn(T) -> Result<Cow<'v, Value>, Refusal>,
) -> Result<(), ValidationErrors> {
    let verdict = || match write {
        Write::Create => version.validate(json(object)?, None, unknown),
        Write::Update(old) => version.validate(json(object)?, Some(json(old)?), unknown),
        Write::Status(old) => version.validate_status(json(object)?, json(old)?, unknown),
    };
    verdict().map_err(|refusal| ValidationErrors::new(version.api_version, version.kind, refusal))
}

/// Fills in the defaults of a typed object, and removes nothing.
///
/// An object that has no JSON form is left as it is, and validation reports it.
pub fn apply_defaults<K: JsonForm + kube::Resource>(version: &Version<'_>, object: &mut K) {
    if let Ok(mut json) = json_form::unmanaged(object)
        && version.apply_defaults(&mut json)
        && let Ok(mut filled) = K::from_json(&json)
    {
        // Metadata has no defaults, and its timestamps are finer than their JSON.
        std::mem::swap(filled.meta_mut(), object.meta_mut());
        crate::wire::packed::share_packed(object, &mut filled);
        *object = filled;
    }
}

/// Says that no generated type has this object's `apiVersion` and `kind`.
pub fn unknown_type(object: &Value) -> ValidationErrors {
    let (api_version, kind) = resource::type_of(object);
    let cause = match (api_version, kind) {
        ("", _) => Cause::new(Reason::Required, Subject::top("apiVersion"), object, ""),
        (_, "") => Cause::new(Reason::Required, Subject::top("kind"), object, ""),
        _ => Cause::new(
            Reason::Invalid,
            Subject::top("kind"),
            &object["kind"],
            &resource::unknown_type(object),
        ),
    };
    let name = object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
    ValidationErrors::new(api_version, kind, Refusal { name, causes: vec![cause] })
}
