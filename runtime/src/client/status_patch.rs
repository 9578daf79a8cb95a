//! The request for a `StatusPatch`.
//!
//! A patch goes out as a merge patch (RFC 7386) where it can, since that works whether or not the
//! object has a status yet. But a merge patch cannot store a null, and it mixes an object with the
//! one that it should replace. Those changes go out as a JSON patch (RFC 6902).

use http::header::{CONTENT_TYPE, HeaderValue};
use kube::api::{Patch, PatchParams, Request};
use kube::core::Status;
use kube::{Error, Result};
use serde_json::json;

use crate::partial::status_patch::Changes;
use crate::{Object, Value};

impl Changes<'_> {
    /// The request for an object that is assumed to have a status already, or not to.
    pub(super) fn request(
        &self,
        url: &str,
        name: &str,
        params: &PatchParams,
        has_status: bool,
        resource_version: Option<&str>,
    ) -> Result<http::Request<Vec<u8>>> {
        let merges = self.can_merge();
        let mut body = if merges { self.merge_patch() } else { self.json_patch(has_status) };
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
        error.code == 422 && !has_causes && !self.can_merge()
    }

    fn values(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.values.into_iter().flatten()
    }

    /// A merge patch drops nulls, even in a list's items, and would mix an object with the one
    /// that it replaces.
    fn can_merge(&self) -> bool {
        !self.values().any(|(_, value)| value.is_object() || holds_null(value))
    }

    fn merge_patch(&self) -> Value {
        let mut status = self.values.cloned().unwrap_or_default();
        for key in self.cleared {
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
        for key in self.cleared {
            // Removing a field that is not there is an error.
            push("add", Some(key), Value::Null);
            push("remove", Some(key), Value::Null);
        }
        for (key, value) in self.values() {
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
    use crate::client::StatusPatch;

    /// The media type and the body of a patch's request.
    fn sent(patch: &StatusPatch<Value>, has_status: bool) -> (String, Value) {
        let request = patch
            .changes()
            .unwrap()
            .request("/pumps", "north", &PatchParams::default(), has_status, None)
            .unwrap();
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
    fn a_value_with_no_json_form_is_an_error_that_names_its_field() {
        type Ratios = std::collections::BTreeMap<String, crate::Number>;
        let patch = StatusPatch::<Ratios>::new().set_key("ratio", f64::NAN);
        assert!(patch.changes().is_err_and(|it| it.to_string().starts_with("status.ratio: ")));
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
