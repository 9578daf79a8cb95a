//! Checked conversions to and from k8s-openapi's types.

use k8s_openapi::api::core::v1::{PodTemplateSpec, ResourceRequirements};
use serde_json::{Value, from_value, json};

use crate::workload::apps_example_com::v1::workload::spec::{Resources, Template};
use crate::workload::prelude::*;

fn to_k8s(template: Value) -> Result<PodTemplateSpec, String> {
    from_value::<Template>(template).unwrap().to_k8s().map_err(|error| error.to_string())
}

#[test]
fn a_pod_template_crosses_both_ways() {
    let json = json!({ "spec": { "containers": [{ "name": "web", "image": "nginx" }] } });
    let theirs = to_k8s(json.clone()).unwrap();
    assert_eq!(json!(theirs), json);
    assert_eq!(json!(Template::from_k8s(&theirs).unwrap()), json);
}

#[test]
fn a_respelt_value_is_not_a_loss() {
    let ours: Resources = from_value(json!({ "limits": { "cpu": 2, "memory": "1Gi" } })).unwrap();
    let theirs: ResourceRequirements = ours.to_k8s().unwrap();
    assert_eq!(json!(theirs), json!({ "limits": { "cpu": "2", "memory": "1Gi" } }));
    to_k8s(json!({ "metadata": { "creationTimestamp": "2024-01-02T03:04:05+01:00" } })).unwrap();
}

#[test]
fn any_loss_is_an_error() {
    for (template, words) in [
        (
            json!({ "spec": { "containers": [{ "name": "a", "newer": 1 }] } }),
            "change `spec.containers[0].newer`",
        ),
        (
            json!({ "metadata": { "creationTimestamp": "2024-01-02T03:04:05.6Z" } }),
            "change `metadata.creationTimestamp`",
        ),
        (json!({ "spec": {} }), "requires `spec.containers`"),
        (json!({ "spec": { "containers": [], "priority": 1_i64 << 40 } }), "cannot hold"),
    ] {
        let error = to_k8s(template).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_field_that_the_server_would_prune_is_a_loss() {
    let theirs: PodTemplateSpec =
        from_value(json!({ "spec": { "containers": [{ "name": "a", "tty": true }] } })).unwrap();
    let error = Template::from_k8s(&theirs).unwrap_err().to_string();
    assert!(error.contains("`spec.containers[0].tty`"), "{error}");
}
