//! The configurations that have an API server call the guards of carried data.

use serde_json::{Value, json};

use super::Configurations;

/// The conditions of a generated `deploy/admission.yaml`. A test holds the two together.
const CHANGES_CONTENTS: &str = "oldObject == null \
    || object.metadata.?annotations != oldObject.metadata.?annotations \
    || object.metadata.?labels != oldObject.metadata.?labels \
    || size(object) != size(oldObject) \
    || object.exists(key, key != 'metadata' && object[?key] != oldObject[?key])";
const NOT_A_RESTORER: &str =
    "!request.userInfo.?groups.orValue([]).exists(it, it in ['crdsmith:restorers'])";

impl Configurations {
    /// Those that guard these kinds, each given by its group and plural, with a `clientConfig` that is
    /// made from a path. The name in `metadata` must begin with `0-`, which puts the guard before
    /// every other mutator.
    pub(crate) fn guarding(
        resources: &[(&str, &str)],
        metadata: &Value,
        client_config: impl Fn(&str) -> Value,
    ) -> Self {
        let rules = Value::from_iter(resources.iter().map(|(group, plural)| {
            json!({
                "apiGroups": [group],
                "apiVersions": ["*"],
                "operations": ["CREATE", "UPDATE"],
                "resources": [plural, format!("{plural}/status")],
            })
        }));
        let conditions =
            [("changes-contents", CHANGES_CONTENTS), ("not-a-restorer", NOT_A_RESTORER)]
                .map(|(name, expression)| json!({"name": name, "expression": expression}));
        let webhooks = |step: &str, conditions: &[Value]| {
            json!([{
                "name": format!("{step}.carried.crdsmith"),
                "clientConfig": client_config(&format!("/admit/{step}")),
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "failurePolicy": "Fail",
                "matchPolicy": "Exact",
                "rules": rules,
                "matchConditions": conditions,
            }])
        };
        Self::new(metadata, webhooks("guard", &conditions), webhooks("servable", &conditions[..1]))
    }
}
