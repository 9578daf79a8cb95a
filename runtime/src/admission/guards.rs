//! The configurations that have an API server call the guards of carried data.

use serde_json::{Value, json};

use super::Configurations;
use crate::resource::CustomResourceDefinition;

/// The conditions of a generated `deploy/admission.yaml`. A test holds the two together.
const CHANGES_CONTENTS: &str = "oldObject == null \
    || object.metadata.?annotations != oldObject.metadata.?annotations \
    || object.metadata.?labels != oldObject.metadata.?labels \
    || size(object) != size(oldObject) \
    || object.exists(key, key != 'metadata' && object[?key] != oldObject[?key])";
const MAY_CARRY_DATA: &str = "[object, oldObject].exists(it, it != null \
    && has(it.metadata.annotations) && (size(it.metadata.annotations) > 1000 \
    || it.metadata.annotations.exists(key, key.contains('.carried.crdsmith/'))))";
const NOT_A_RESTORER: &str =
    "!request.userInfo.?groups.orValue([]).exists(it, it in ['crdsmith:restorers'])";

impl Configurations {
    /// Those that guard these kinds, with a `clientConfig` that is made from a path. The name in
    /// `metadata` must begin with `0-`, which puts the guard before every other mutator.
    pub(crate) fn guarding(
        crds: &[CustomResourceDefinition],
        metadata: &Value,
        client_config: impl Fn(&str) -> Value,
    ) -> Self {
        let rules = Value::from_iter(crds.iter().map(|crd| {
            let plural = &crd.spec.names.plural;
            json!({
                "apiGroups": [crd.spec.group],
                "apiVersions": ["*"],
                "operations": ["CREATE", "UPDATE"],
                "resources": [plural, format!("{plural}/status")],
            })
        }));
        let conditions = [
            ("changes-contents", CHANGES_CONTENTS),
            ("may-carry-data", MAY_CARRY_DATA),
            ("not-a-restorer", NOT_A_RESTORER),
        ]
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
