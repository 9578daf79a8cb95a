//! Carried data that a write has replaced or removed never comes back.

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
