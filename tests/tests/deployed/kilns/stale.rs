//! Carried data that a write has replaced or removed never comes back.

use crdsmith_tests::server::eventually;
use k8s_openapi::ByteString;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::Kiln;
use crate::support::assert_refused;

with_either_storage! {
    crate::kilns::Kiln, "guarded":
    an_original_that_was_overwritten_stays_gone,
    a_supplied_value_that_someone_writes_shows_in_both_versions,
    a_removed_item_of_the_status_leaves_nothing_to_a_new_one,
    an_original_in_the_status_stays_gone,
}

const STALE: &str = "first change a label or annotation";

async fn an_original_that_was_overwritten_stays_gone(kiln: Kiln) {
    kiln.create("v1", json!({"spec": {"timeout": "daily"}})).await.unwrap();
    kiln.set("v2", "spec.replicas", 2.into()).await.unwrap();
    assert_eq!(kiln.read("v1", "spec.timeout").await, "daily");
    kiln.set("v2", "spec.timeoutSeconds", 60.into()).await.unwrap();
    kiln.set("v2", "spec.timeoutSeconds", Value::Null).await.unwrap();
    assert_eq!(kiln.read("v1", "spec.timeout").await, Value::Null);
}

async fn a_supplied_value_that_someone_writes_shows_in_both_versions(kiln: Kiln) {
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    for delay in ["5s", "0s"] {
        kiln.set("v2", "spec.delay", delay.into()).await.unwrap();
        assert_eq!(kiln.read("v1", "spec.delay").await, delay);
    }
}

/// Writes a field of the status. In the storage version, where that would bring back stale data,
/// it is first refused, and the refusal's advice is followed.
async fn set_over_stale_data(kiln: &Kiln, version: &str, field: &str, value: Value) {
    if kiln.storage == version {
        assert_refused(kiln.set(version, field, value.clone()).await, 403, STALE);
        kiln.set(version, "metadata.labels", json!({"touched": "yes"})).await.unwrap();
    }
    kiln.set(version, field, value).await.unwrap();
}

async fn a_removed_item_of_the_status_leaves_nothing_to_a_new_one(kiln: Kiln) {
    const NODES: &str = "status.nodes";
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    kiln.set("v2", NODES, json!([{"host": "n1", "auth": "L2"}])).await.unwrap();
    for nodes in [json!([]), json!([{"host": "n9"}])] {
        kiln.set("v1", NODES, nodes.clone()).await.unwrap();
        assert_eq!(kiln.read("v2", NODES).await, nodes);
    }
    set_over_stale_data(&kiln, "v1", NODES, json!([{"host": "n1"}])).await;
    assert_eq!(kiln.read("v2", NODES).await, json!([{"host": "n1"}]));
}

#[tokio::test]
async fn another_webhook_cannot_bring_back_a_removed_item_of_the_status() {
    const NODES: &str = "status.nodes";
    let Some(kiln) = Kiln::new("guarded", "v1", "added-back").await else { return };
    let patch = json!([{"op": "add", "path": "/status/nodes", "value": [{"host": "n1"}]}]);
    let patch = ByteString(patch.to_string().into());
    let client_config = crate::defaulter::serve(move |request| {
        let mut response = json!({"allowed": true});
        if request["object"]["status"]["nodes"][0]["host"] == "replace-me" {
            (response["patchType"], response["patch"]) = ("JSONPatch".into(), json!(patch));
        }
        Some(response)
    });
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": "adds-back"},
        "webhooks": [{
            "name": "nodes.example.com",
            "clientConfig": client_config,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "objectSelector": {"matchLabels": {"adds-back": ""}},
            "rules": [{
                "apiGroups": [kiln.group], "apiVersions": ["v1"],
                "resources": ["kilns/status"], "operations": ["UPDATE"],
            }],
        }],
    });
    kiln.server.apply(&[configuration], &[]).unwrap();
    kiln.create("v1", json!({"metadata": {"labels": {"adds-back": ""}}, "spec": {}}))
        .await
        .unwrap();
    let nodes = json!([{"host": "replace-me"}]);
    let probe = Patch::Merge(json!({"status": {"nodes": nodes}}));
    eventually("the other webhook is called", async || {
        let dry_run = PatchParams::default().dry_run();
        let answer = kiln.api("v1").patch_status(&kiln.name, &dry_run, &probe).await.unwrap();
        (answer.data["status"]["nodes"][0]["host"] == "n1").then_some(())
    })
    .await;

    kiln.set("v2", NODES, json!([{"host": "n1", "auth": "L2"}])).await.unwrap();
    kiln.set("v1", NODES, json!([])).await.unwrap();
    assert_refused(kiln.set("v1", NODES, nodes).await, 403, STALE);
    assert_eq!(kiln.read("v2", NODES).await, json!([]));
}

async fn an_original_in_the_status_stays_gone(kiln: Kiln) {
    const SECONDS: &str = "status.uptimeSeconds";
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    // Another spelling of the value that is written does no harm.
    kiln.set("v1", "status.uptime", "10m".into()).await.unwrap();
    for seconds in [601, 600] {
        kiln.set("v2", SECONDS, seconds.into()).await.unwrap();
    }
    kiln.set("v1", "status.uptime", "long".into()).await.unwrap();
    kiln.set("v2", SECONDS, 60.into()).await.unwrap();
    set_over_stale_data(&kiln, "v2", SECONDS, Value::Null).await;
    assert_eq!(kiln.read("v1", "status.uptime").await, Value::Null);
}
