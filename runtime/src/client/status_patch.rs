//! Typed changes to single fields of a status.
//!
//! A patch goes out as a merge patch (RFC 7386) where it can, since that works whether or not the
//! object has a status yet. But a merge patch cannot store a null, and it mixes an object with the
//! one that it should replace. Those changes go out as a JSON patch (RFC 6902).

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use http::header::{CONTENT_TYPE, HeaderValue};
use kube::api::{Patch, PatchParams, Request};
use kube::core::Status;
use kube::{Error, Result};
use serde::Serialize;
use serde_json::json;

use crate::{Object, Value};

/// Names a field of the status `S` that holds a `T`. A generated status has one such constant
/// for each of its fields.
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
pub struct StatusPatch<S>(Changes, PhantomData<fn(S)>);

impl<S> StatusPatch<S> {
    /// A patch that changes nothing.
    pub fn new() -> Self {
        Self(Changes::default(), PhantomData)
    }

    /// Replaces a field's whole value.
    pub fn set<T: Serialize, const OPTIONAL: bool>(
        mut self,
        field: StatusField<S, T, OPTIONAL>,
        value: impl Into<T>,
    ) -> Self {
        self.0.set(field.0, serde_json::to_value(value.into()));
        self
    }

    /// Removes a field.
    pub fn clear<T>(mut self, field: OptionalField<S, T>) -> Self {
        self.0.clear(field.0);
        self
    }

    /// Replaces a field's whole value, in a status that is free-form or a map.
    pub fn set_key(mut self, key: &str, value: impl Into<S::Value>) -> Self
    where
        S: StatusMap,
    {
        self.0.set(key, serde_json::to_value(value.into()));
        self
    }

    /// Removes a field from a status that is free-form or a map.
    pub fn clear_key(mut self, key: &str) -> Self
    where
        S: StatusMap,
    {
        self.0.clear(key);
        self
    }

    /// The request for an object that is assumed to have a status already, or not to.
    pub(super) fn request(
        &self,
        url: &str,
        name: &str,
        params: &PatchParams,
        has_status: bool,
        resource_version: Option<&str>,
    ) -> Result<http::Request<Vec<u8>>> {
        if let Some(fault) = &self.0.fault {
            return Err(Error::SerdeError(serde::ser::Error::custom(fault)));
        }
        let merges = self.0.can_merge();
        let mut body = if merges { self.0.merge_patch() } else { self.0.json_patch(has_status) };
        match (&mut body, resource_version) {
            (_, None) => {}
            (Value::Array(operations), Some(version)) => {
                operations.push(
                    json!({"op": "add", "path": "/metadata/resourceVersion", "value": version}),
                );
            }
            (patch, Some(version)) => patch["metadata"]["resourceVersion"] = version.into(),
        }
        let request =
            Request::new(url).patch_subresource("status", name, params, &Patch::Merge(body));
        let mut request = request.map_err(Error::BuildRequest)?;
        if !merges {
            // kube's own `Patch::Json` would cost every user a feature and its dependencies.
            let json_patch = HeaderValue::from_static("application/json-patch+json");
            request.headers_mut().insert(CONTENT_TYPE, json_patch);
        }
        Ok(request)
    }

    /// Whether the server could not apply a JSON patch. An invalid result comes with causes.
    pub(super) fn missed_its_target(&self, error: &Status) -> bool {
        let has_causes = matches!(&error.details, Some(details) if !details.causes.is_empty());
        error.code == 422 && !has_causes && !self.0.can_merge()
    }
}

impl<S> Default for StatusPatch<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S> fmt::Debug for StatusPatch<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "StatusPatch({})", self.0.merge_patch())
    }
}

/// A patch without its status's type.
#[derive(Default)]
struct Changes {
    values: Object,
    cleared: Vec<String>,
    /// Why a value could not be written as JSON.
    fault: Option<String>,
}

impl Changes {
    fn set(&mut self, key: &str, value: serde_json::Result<Value>) {
        match value {
            Ok(value) => drop(self.values.insert(key.to_owned(), value)),
            Err(error) => self.fault = Some(format!("status.{key}: {error}")),
        }
    }

    /// Fields are cleared before any is set, so only this order of calls needs care.
    fn clear(&mut self, key: &str) {
        self.values.remove(key);
        self.cleared.push(key.to_owned());
    }

    /// A merge patch drops nulls, even in a list's items, and would mix an object with the one
    /// that it replaces.
    fn can_merge(&self) -> bool {
        !self.values.values().any(|value| value.is_object() || holds_null(value))
    }

    fn merge_patch(&self) -> Value {
        let mut status = self.values.clone();
        for key in &self.cleared {
            status.entry(key).or_insert(Value::Null);
        }
        if status.is_empty() { json!({}) } else { json!({"status": status}) }
    }

    /// Unlike a merge patch, this fails unless it is right about whether there is a status.
    fn json_patch(&self, has_status: bool) -> Value {
        let mut operations = Vec::new();
        let mut push = |name: &str, key: Option<&String>, value: Value| {
            let key = key.map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1")));
            let path = format!("/status{}", key.unwrap_or_default());
            operations.push(json!({"op": name, "path": path, "value": value}));
        };
        if !has_status {
            // The test keeps the next step from wiping a status that has just been created.
            push("test", None, Value::Null);
            push("add", None, Object::new().into());
        }
        for key in &self.cleared {
            // Removing a field that is not there is an error.
            push("add", Some(key), Value::Null);
            push("remove", Some(key), Value::Null);
        }
        for (key, value) in &self.values {
            push("add", Some(key), value.clone());
        }
        Value::Array(operations)
    }
}

fn holds_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_null),
        Value::Object(fields) => fields.values().any(holds_null),
        other => other.is_null(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The media type and the body of a patch's request.
    fn sent(patch: &StatusPatch<Value>, has_status: bool) -> (String, Value) {
        let request =
            patch.request("/pumps", "north", &PatchParams::default(), has_status, None).unwrap();
        let media_type = request.headers()[CONTENT_TYPE].to_str().unwrap().to_owned();
        (media_type, serde_json::from_slice(request.body()).unwrap())
    }

    #[test]
    fn scalars_are_merged_and_the_last_change_to_a_field_wins() {
        let patch =
            StatusPatch::new().set_key("a", 1).clear_key("a").clear_key("b").set_key("b", 2);
        let body = json!({"status": {"a": null, "b": 2}});
        assert_eq!(sent(&patch, true), ("application/merge-patch+json".into(), body));
        assert_eq!(sent(&StatusPatch::new(), true).1, json!({}));
    }

    #[test]
    fn an_object_or_a_null_takes_a_json_patch() {
        for value in [json!({"x": 1}), json!([null])] {
            let patch = StatusPatch::new().set_key("a/b", value.clone());
            let add = json!({"op": "add", "path": "/status/a~1b", "value": value});
            assert_eq!(sent(&patch, true), ("application/json-patch+json".into(), json!([add])));
            let test = json!({"op": "test", "path": "/status", "value": null});
            let create = json!({"op": "add", "path": "/status", "value": {}});
            assert_eq!(sent(&patch, false).1, json!([test, create, add]));
        }
    }
}
