//! How a root type becomes JSON and is read from it, whether it is generated or the user's own.

use crate::wire::{self, Struct};
use crate::{Misfit, Value};

/// A root type. A generated one keeps all that it reads. The user's own goes through serde, and so drops
/// the fields that it does not know.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind that crdsmith has generated code for",
    note = "for a kube-derive type, generate from its CRD with `[[override]] kind = \"<Kind>\"` and `replace = \"crate::<path to {Self}>\"`"
)]
pub trait JsonForm {
    /// Its fields, if it is generated.
    fn as_generated(&self) -> Option<&dyn Struct>;

    /// The same, to change.
    fn as_generated_mut(&mut self) -> Option<&mut dyn Struct> {
        None
    }

    /// Whether it is generated.
    fn is_generated() -> bool
    where
        Self: Sized;

    /// The JSON that a client sends for this object.
    fn to_json(&self) -> serde_json::Result<Value>;

    /// Reads JSON. A generated type also reads what does not fit it.
    fn from_json(json: &Value) -> serde_json::Result<Self>
    where
        Self: Sized;
}

impl<T: Struct> JsonForm for T {
    fn as_generated(&self) -> Option<&dyn Struct> {
        Some(self)
    }

    fn as_generated_mut(&mut self) -> Option<&mut dyn Struct> {
        Some(self)
    }

    fn is_generated() -> bool {
        true
    }

    fn to_json(&self) -> serde_json::Result<Value> {
        wire::to_value(self)
    }

    fn from_json(json: &Value) -> serde_json::Result<Self> {
        wire::from_json(json)
    }
}

/// Each place where what was read did not fit. The user's own type reads only what fits.
pub fn misfits(object: &dyn JsonForm) -> Vec<Misfit> {
    object.as_generated().map(|fields| wire::misfits(fields)).unwrap_or_default()
}

/// Serialises an object of any kind.
pub fn serialize<S: serde::Serializer>(
    object: &dyn JsonForm,
    output: S,
) -> Result<S::Ok, S::Error> {
    match object.as_generated() {
        Some(fields) => wire::serialize(fields, output),
        None => serde::Serialize::serialize(
            &object.to_json().map_err(serde::ser::Error::custom)?,
            output,
        ),
    }
}

/// The JSON without `managedFields`, which are often half of it.
pub(crate) fn unmanaged(object: &dyn JsonForm) -> serde_json::Result<Value> {
    if let Some(fields) = object.as_generated() {
        return wire::to_value_unmanaged(fields);
    }
    let mut json = object.to_json()?;
    json.get_mut("metadata").and_then(Value::as_object_mut).map(|it| it.remove("managedFields"));
    Ok(json)
}

/// The JSON of the status, if there is one.
pub(crate) fn status(object: &dyn JsonForm) -> Option<Value> {
    match object.as_generated() {
        Some(fields) => wire::field_json(fields, "status"),
        None => Some(object.to_json().ok()?.get_mut("status")?.take()),
    }
}

/// The integer or string at a path of keys, or else null.
pub(crate) fn lookup(object: &dyn JsonForm, path: &[&str]) -> Value {
    match object.as_generated() {
        Some(fields) => wire::lookup(fields.view(), path),
        None => wire::lookup(wire::View::Any(&object.to_json().unwrap_or_default()), path),
    }
}
