//! Typed changes to single fields of a status. The fields are written by the cursors of a partial object.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use crdsmith_engine::{managed::Structure, schema::Schema};
use serde::Serialize;

use super::place::Draft;
use super::{CursorPlace, IntoJson, Part, Whole};
use crate::{Object, Value};

/// Names a field of the status `S` whose cursor has the [`Part`] `T`. A generated status has one
/// such constant for each of its fields.
pub struct StatusField<S, T, const OPTIONAL: bool>(&'static str, PhantomData<fn(S) -> T>);

/// A field that can be set and cleared.
pub type OptionalField<S, T> = StatusField<S, T, true>;

/// A field that can be set but not cleared.
pub type RequiredField<S, T> = StatusField<S, T, false>;

/// The field with this JSON key.
pub const fn status_field<S, T, const OPTIONAL: bool>(
    key: &'static str,
) -> StatusField<S, T, OPTIONAL> {
    StatusField(key, PhantomData)
}

/// A status that is free-form or a map, so that any key names a field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has named fields",
    note = "use `set` or `clear` with one of its constants"
)]
pub trait StatusMap {
    /// What a field holds.
    type Value: Serialize;
}

impl StatusMap for Value {
    type Value = Self;
}

impl StatusMap for Object {
    type Value = Value;
}

impl<T: Serialize> StatusMap for BTreeMap<String, T> {
    type Value = T;
}

/// Fields of the status `S` to set and to clear, for `patch_status_fields`.
///
/// A generated status has a constant for each field, as in `.set(PumpStatus::PHASE, Phase::Ready)`
/// and `.clear(PumpStatus::MESSAGE)`. A status that is free-form or a map takes keys instead:
///
/// ```no_run
/// use crdsmith_runtime::{Object, prelude::*};
/// use kube::{Api, api::PatchParams};
///
/// async fn finish<K: StatusSubresource<Status = Object>>(api: &Api<K>) -> kube::Result<K> {
///     let patch = StatusPatch::new().set_key("phase", "Done").clear_key("progress");
///     api.patch_status_fields("north", &PatchParams::default(), &patch).await
/// }
/// ```
#[must_use]
pub struct StatusPatch<S> {
    /// The root of an object that has only the fields to set.
    values: CursorPlace<'static>,
    cleared: Vec<String>,
    status: PhantomData<fn(S)>,
}

impl<S> StatusPatch<S> {
    /// A patch that changes nothing.
    pub fn new() -> Self {
        let values = CursorPlace::root(Draft::new(Object::new().into()), Structure(&Schema::ANY));
        Self { values, cleared: Vec::new(), status: PhantomData }
    }

    /// Replaces a field's whole value.
    pub fn set<T: Part<Input: IntoJson>, const OPTIONAL: bool>(
        mut self,
        field: StatusField<S, T, OPTIONAL>,
        value: impl Into<T::Input>,
    ) -> Self {
        self.values.at_key("status").field::<T>(field.0).set(value);
        self
    }

    /// Removes a field.
    pub fn clear<T>(self, field: OptionalField<S, T>) -> Self {
        self.without(field.0)
    }

    /// Replaces a field's whole value, in a status that is free-form or a map.
    pub fn set_key(mut self, key: &str, value: impl Into<S::Value>) -> Self
    where
        S: StatusMap,
    {
        self.values.at_key("status").field::<Whole<S::Value>>(key).set(value);
        self
    }

    /// Removes a field from a status that is free-form or a map.
    pub fn clear_key(self, key: &str) -> Self
    where
        S: StatusMap,
    {
        self.without(key)
    }

    /// What the patch sets and clears.
    ///
    /// # Errors
    ///
    /// If a value that was set has no JSON form, such as a NaN.
    pub(crate) fn changes(&self) -> serde_json::Result<Changes<'_>> {
        match self.values.draft() {
            Draft { fault: Some(fault), .. } => Err(serde::ser::Error::custom(fault)),
            Draft { json, .. } => {
                Ok(Changes { values: json["status"].as_object(), cleared: &self.cleared })
            }
        }
    }

    fn without(mut self, key: &str) -> Self {
        self.values.at_key("status").at_key(key).unset();
        self.cleared.push(key.to_owned());
        self
    }
}

impl<S> Default for StatusPatch<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S> fmt::Debug for StatusPatch<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "StatusPatch({}, clearing {:?})",
            self.values.draft().json["status"],
            self.cleared
        )
    }
}

/// A patch without the type of its status. Fields are cleared before any is set.
pub(crate) struct Changes<'a> {
    pub values: Option<&'a Object>,
    pub cleared: &'a [String],
}
