//! What the cluster served can be created again, and nothing that could not have been written.

use crdsmith_tests::annotations::Carried;
use crdsmith_tests::scratch::{Scratch, succeed};
use kube::api::{DeleteParams, PostParams};
use serde_json::{Value, from_value, json};

use super::{Kiln, crds::CONVERSIONS};
use crate::support::{VERSIONS, assert_refused};

with_either_storage! {
    crate::kilns::Kiln, "guarded":
    a_forced_replace_makes_the_object_again,
    a_backup_with_a_supplied_value_is_restored,
    a_copy_may_have_a_generated_name,
    what_the_other_version_would_refuse_is_refused,
    an_edited_copy_is_refused_if_its_items_are_in_doubt,
}

async fn specs(kiln: &Kiln) -> [Value; 2] {
    [kiln.get("v1").await["spec"].take(), kiln.get("v2").await["spec"].take()]
}

async fn a_forced_replace_makes_the_object_again(kiln: Kiln) {
    // No one version could have created this.
    kiln.create("v1", json!({"spec": {"legacy": "x", "timeout": "daily"}})).await.unwrap();
    kiln.set("v2", "spec.rules", json!([{"host": "a", "auth": "A"}])).await.unwrap();
    let (before, scratch) = (specs(&kiln).await, Scratch::default());
    for version in VERSIONS {
        kiln.set("v1", "status.uptime", "long".into()).await.unwrap();
        kiln.set("v2", "status.nodes", json!([{"host": "n1", "auth": "L"}])).await.unwrap();
        let file = scratch.write("kiln.json", kiln.get(version).await.to_string());
        succeed(kiln.server.kubectl(&["replace", "--force", "--validate=false", "-f"]).arg(file));
        assert_eq!(specs(&kiln).await, before, "{version}");

        // A create drops the status, and so all that was carried for it.
        let nodes = json!([{"host": "n1"}]);
        kiln.set(version, "status.nodes", nodes.clone()).await.unwrap();
        for seen in VERSIONS {
            assert_eq!(kiln.get(seen).await["status"], json!({"nodes": nodes}), "{version}");
        }
    }
}

/// The object in a version, as a backup has it.
async fn backup(kiln: &Kiln, version: &str) -> Value {
    let mut backup = kiln.get(version).await;
    backup["metadata"] = json!({"annotations": backup["metadata"]["annotations"]});
    backup
}

async fn a_backup_with_a_supplied_value_is_restored(kiln: Kiln) {
    kiln.create("v1", json!({"spec": {"mode": "Auto"}})).await.unwrap();
    let (before, backup) = (specs(&kiln).await, backup(&kiln, "v2").await);
    kiln.api("v2").delete(&kiln.name, &DeleteParams::default()).await.unwrap();
    kiln.create("v2", backup).await.unwrap();
    assert_eq!(specs(&kiln).await, before);
}

async fn a_copy_may_have_a_generated_name(kiln: Kiln) {
    kiln.create("v2", json!({"spec": {"delay": "1s", "tier": "tin"}})).await.unwrap();
    let mut copy = backup(&kiln, "v1").await;
    copy["metadata"]["generateName"] = "copy-".into();
    let copy = kiln.api("v1").create(&PostParams::default(), &from_value(copy).unwrap()).await;
    let stored = kiln.api("v2").get(&copy.unwrap().metadata.name.unwrap()).await.unwrap();
    assert_eq!(stored.data["spec"]["tier"], "tin");
}

async fn what_the_other_version_would_refuse_is_refused(kiln: Kiln) {
    for (home, spec, why) in [
        ("v1", json!({"legacy": "too long"}), "spec.legacy: Too long"),
        ("v1", json!({"weight": "007"}), "spec.weight: Invalid value"),
        ("v2", json!({"delay": "", "tier": "gold"}), "gold needs replicas"),
        ("v2", json!({"delay": "", "rules": [{"auth": "x".repeat(11)}]}), "auth: Too long"),
        ("v2", json!({"delay": "", "tier": 1}), "no served version has a place for"),
    ] {
        let used = if home == "v1" { "v2" } else { "v1" };
        let wish = json!(kiln.object(home, json!({"spec": spec})));
        for format in Carried::ALL {
            let api_version = format!("{}/{used}", kiln.group);
            let forged = format.convert(CONVERSIONS, wish.clone(), &api_version);
            assert_refused(kiln.create(used, forged).await, 403, why);
        }
    }
}

async fn an_edited_copy_is_refused_if_its_items_are_in_doubt(kiln: Kiln) {
    let spec = json!({"delay": "1s", "rules": [{"host": "a", "auth": "A"}]});
    kiln.create("v2", json!({"spec": spec})).await.unwrap();
    let mut copy = backup(&kiln, "v1").await;
    copy["spec"]["rules"][0]["host"] = "b".into();
    for words in ["was edited or replaced", "undo the edit to that list in the file"] {
        assert_refused(kiln.create("v1", copy.clone()).await, 403, words);
    }
}
