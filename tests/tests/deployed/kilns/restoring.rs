//! Annotations that the guard did not write: a restorer's, and those of an earlier release.

use crdsmith_tests::annotations::Carried;
use crdsmith_tests::scratch::{Scratch, succeed};
use kube::api::DeleteParams;
use serde_json::{Value, json};

use super::{Kiln, crds::CONVERSIONS};
use crate::support::assert_refused;

with_either_storage! {
    crate::kilns::Kiln, "guarded":
    a_restorer_restores_a_status_with_its_data,
}

/// Has kubectl send an object, as a user whose writes skip the guard.
fn as_restorer(kiln: &Kiln, command: &[&str], object: &Value) {
    let scratch = Scratch::default();
    let mut kubectl = kiln.server.kubectl(command);
    kubectl.args(["--as=restore", "--as-group=crdsmith:restorers", "--as-group=system:masters"]);
    let file = scratch.write("kiln.json", object.to_string());
    succeed(kubectl.args(["--validate=false", "-f"]).arg(file));
}

async fn a_restorer_restores_a_status_with_its_data(kiln: Kiln) {
    let nodes = json!([{"host": "a", "auth": "A"}]);
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    kiln.set("v2", "status.nodes", nodes.clone()).await.unwrap();
    let mut backup = kiln.get(&kiln.storage).await;
    kiln.api("v1").delete(&kiln.name, &DeleteParams::default()).await.unwrap();

    backup["metadata"] =
        json!({"name": kiln.name, "annotations": backup["metadata"]["annotations"]});
    as_restorer(&kiln, &["create"], &backup);
    as_restorer(&kiln, &["replace", "--subresource=status"], &backup);
    assert_eq!(kiln.read("v2", "status.nodes").await, nodes);
}

#[tokio::test]
async fn a_label_change_lets_a_status_that_is_carried_in_format_1_be_edited() {
    const CONDITIONS: &str = "status.conditions";
    let Some(kiln) = Kiln::new("guarded", "v1", "format-one").await else { return };
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    kiln.set("v2", CONDITIONS, json!([{"type": "Ready", "port": 1, "auth": "A"}])).await.unwrap();
    let api_version = format!("{}/v1", kiln.group);
    let old = Carried::InFormat1.convert(CONVERSIONS, kiln.get("v2").await, &api_version);
    as_restorer(&kiln, &["replace"], &old);

    let edit =
        async |port| kiln.set("v1", CONDITIONS, json!([{"type": "Ready", "port": port}])).await;
    assert_refused(edit(2).await, 403, "first change a label or annotation of the object in v1");
    kiln.set("v1", "metadata.labels", json!({"touched": "yes"})).await.unwrap();
    for port in [2, 3] {
        edit(port).await.unwrap();
        let expected = json!([{"type": "Ready", "port": port, "auth": "A"}]);
        assert_eq!(kiln.read("v2", CONDITIONS).await, expected);
    }
}
