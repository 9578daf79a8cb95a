//! What is not migrated, and migrations without rules or a webhook.

use std::fs;

use crdsmith_runtime::migrate::{Error, Migration};
use crdsmith_tests::command::assert_says;
use crdsmith_tests::crd::{object, versioned};
use crdsmith_tests::server::eventually;
use serde_json::{Value, json};

use super::plain::{sized, unserved, version};
use super::support::crds::heat_example_com::v2::Hearth;
use super::support::{GROUP, Project, Stage, owned, shared_server};
use crate::support::{CRD_FLAGS, assert_refused};

fn apply_without_webhook(project: &Project<'_>, crd: Value) {
    project.server.apply(&[crd], &CRD_FLAGS).unwrap();
}

#[tokio::test]
async fn with_no_webhook_and_no_config_only_what_loses_nothing_is_rewritten() {
    let Some(project) = Project::new("Forge").await else { return };
    fs::remove_file(project.folder.path("crdsmith.toml")).unwrap();
    project.apply("v1", "plain", "author", json!({"note": "n", "tick": 1})).await.unwrap();
    project.apply("v1", "sized", "author", json!({"note": "n", "size": 3})).await.unwrap();
    project.apply("v1", "unowned", "author", json!({"note": "n"})).await.unwrap();
    project
        .update("v1", "unowned", "x", json!({"metadata": {"managedFields": [{}]}}))
        .await
        .unwrap();
    assert_says(&project.migrate("--drop v1", 2), &["v1 is the storage version"]);

    apply_without_webhook(&project, project.crd(Stage::V1Unserved));
    assert_says(&project.migrate("", 2), &["could lose `spec.legacy`", "serve it until"]);

    // v2 also refuses the notes that are stored, which must not keep them from moving.
    let mut crd = project.crd(Stage::V2Stored);
    let spec = &mut crd["spec"]["versions"][1]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    spec["properties"]["note"]["minLength"] = 2.into();
    apply_without_webhook(&project, crd);
    let before = project.stored().await;
    assert_says(&project.migrate("--dry-run", 1), &["store 2 objects", "refuse 1 object"]);
    assert_eq!(project.stored().await, before);
    let said = project.migrate("", 1);
    assert_says(
        &said,
        &["cannot migrate default/sized", "would lose `spec.size`", "--discard 'spec.size'"],
    );
    assert_says(&said, &["Keep serving v1"]);
    assert!(!said.contains("Do not remove") && !said.contains("served: false"), "{said}");
    let said = project.migrate("--drop v1 --dry-run", 1);
    assert!(said.contains("Keep serving v1") && !said.contains("served: false"), "{said}");
    let after = project.stored().await;
    assert_eq!(after[1], before[1]);
    for index in [0, 2] {
        let mut moved = before[index].clone();
        moved["apiVersion"] = format!("{GROUP}/v2").into();
        assert_eq!(after[index], moved);
    }
    assert_eq!(project.stored_versions(), json!(["v1", "v2"]));

    // A value is not given up unless it could be printed.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut unheard =
        project.command(&format!("migrate --crd {} --discard spec.size -y", project.name));
    let said = super::support::printed(&unheard.stdout(writer).output().unwrap(), 2);
    assert_says(&said, &["values to discard cannot be printed"]);
    assert_eq!(project.stored().await[1], before[1]);

    assert_says(&project.migrate("--discard spec.size", 1), &["`--yes`"]);
    assert_eq!(project.stored().await[1], before[1]);

    let said = project.migrate("--drop v1 --discard spec.size --yes", 0);
    assert_says(&said, &["Discarding default/sized spec.size: 3"]);
    project.remove_v1().await;
    assert_eq!(
        project.apply("v2", "plain", "author", json!({"note": "n"})).await.unwrap(),
        json!({"note": "n"})
    );
    assert_eq!(owned(&project.get("sized").await, "author"), json!({"f:spec": {"f:note": {}}}));
}

#[tokio::test]
async fn entries_of_a_version_that_was_removed_too_soon_move_only_by_its_rules() {
    let Some(project) = Project::new("Grill").await else { return };
    project.apply("v1", "one", "author", json!({"size": 3, "note": "n"})).await.unwrap();
    project.advance(Stage::V2Stored);
    project.migrate("", 0);
    project.remove_v1().await;
    assert_refused(project.apply("v2", "one", "author", json!({"note": "n"})).await, 500, "");

    let before = project.stored().await;
    assert_says(
        &project.migrate("", 1),
        &["`author` owns `spec.size` in heat.example.com/v1", "--config"],
    );
    assert_eq!(project.stored().await, before);

    project.edit(Stage::V1Unserved);
    project.migrate("", 0);
    assert_eq!(
        project.apply("v2", "one", "author", json!({"note": "n"})).await.unwrap(),
        json!({"note": "n"})
    );
}

#[tokio::test]
async fn owners_are_not_erased_and_a_crd_that_has_changed_is_not_trimmed() {
    let Some(project) = Project::new("Hearth").await else { return };
    project.apply("v1", "misfit", "author", json!({"tick": 1})).await.unwrap();
    project.apply("v1", "deleted", "author", json!({"note": "n"})).await.unwrap();
    project.edit(Stage::V2Stored);
    let mut crd = project.crd(Stage::V2Stored);
    let spec = &mut crd["spec"]["versions"][1]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    spec["properties"]["tick"]["type"] = "string".into();
    apply_without_webhook(&project, crd);
    let before = project.stored().await;
    assert_says(&project.migrate("--drop v1", 1), &["cannot migrate default/misfit"]);
    assert_eq!(project.stored().await[1], before[1]);

    project.api("v1").delete("misfit", &Default::default()).await.unwrap();
    let plan = Migration::of::<Hearth>(project.client.clone()).plan().await.unwrap();
    project.api("v1").delete("deleted", &Default::default()).await.unwrap();
    apply_without_webhook(&project, project.crd(Stage::V2Stored));
    assert!(matches!(plan.run().await, Err(Error::Changed)));
    assert_eq!(project.stored_versions(), json!(["v1", "v2"]));

    let absent = project.command("migrate --crd hearth.heat.example.com").output().unwrap();
    assert_says(&super::support::printed(&absent, 2), &["did you mean `hearths.heat.example.com`"]);
}

#[tokio::test]
async fn the_reason_for_a_refusal_has_no_password() {
    let Some(server) = shared_server() else { return };
    let project = Project::empty(server, "Locker").await;
    // The rule passes a new object, and refuses every update.
    let rule = |message| json!([{"rule": "self != oldSelf", "messageExpression": message}]);
    let mut spec = object(json!({
        "pin": {"type": "string", "format": "password", "maxLength": 64},
        "note": {"type": "string", "maxLength": 64},
    }));
    spec["properties"]["pin"]["x-kubernetes-validations"] = rule("'weak: ' + self.upperAscii()");
    spec["properties"]["note"]["x-kubernetes-validations"] = rule("'stale: ' + self");
    let mut crd = versioned("Locker", ["v1", "v2"].map(|it| (it, object(json!({"spec": spec})))));
    (crd["metadata"]["name"], crd["spec"]["group"]) = (json!(project.name), json!(GROUP));
    apply_without_webhook(&project, crd.clone());
    let contents = json!({"pin": "hunter2", "note": "n"});
    eventually("it is made", async || {
        project.apply("v1", "a", "author", contents.clone()).await.ok()
    })
    .await;

    let versions = &mut crd["spec"]["versions"];
    (versions[0]["storage"], versions[1]["storage"]) = (false.into(), true.into());
    apply_without_webhook(&project, crd);
    for flags in ["--dry-run", "", "--drop v1"] {
        let said = project.migrate(flags, 1);
        assert_says(&said, &["default/a", "spec.pin: Invalid value", "stale: n"]);
        assert!(!said.to_lowercase().contains("hunter2"), "{said}");
    }
}

#[tokio::test]
async fn a_config_with_other_fields_than_the_clusters_cannot_vouch_for_an_unserved_version() {
    let Some(server) = shared_server() else { return };
    let with =
        |name, item: Value| version(name, json!({"parts": {"type": "array", "items": item}}));
    let narrow = object(json!({"a": {"type": "string"}}));
    let wide = object(json!({"a": {"type": "string"}, "c": {"type": "string"}}));
    let mut open = narrow.clone();
    open["x-kubernetes-preserve-unknown-fields"] = true.into();
    let project = Project::plain(server, "Crock", with("v1", wide.clone())).await;
    project.apply("v1", "one", "author", json!({"parts": [{"c": "precious"}]})).await.unwrap();
    let before = project.stored().await;
    let configure = |item: &Value| {
        let crd = project.crd_of(&[with("v2", item.clone()), with("v1", item.clone())]);
        project.folder.write("crds.yaml", crd.to_string());
        project.folder.write("crdsmith.toml", "inputs = ['crds.yaml']");
    };

    for (configured, old, place) in [
        (&narrow, &wide, "`spec.parts[*].c` in v1"),
        (&narrow, &open, "`spec.parts[*]` in v1"),
        (&wide, &wide, "`spec.parts[*].c` in v2"),
    ] {
        configure(configured);
        project.install(&[with("v2", narrow.clone()), unserved(with("v1", old.clone()))]);
        assert_says(&project.migrate("", 2), &["differs from the cluster's", place, "serve v1"]);
        assert_eq!(project.stored().await, before);
    }

    project.install(&[with("v2", wide.clone()), unserved(with("v1", wide))]);
    assert_says(&project.migrate("", 0), &["took v1 out"]);
    assert_eq!(project.stored().await[0]["spec"], before[0]["spec"]);
}

#[tokio::test]
async fn what_cannot_be_a_versions_name_is_not_dropped() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Vase", sized("v2")).await;
    for name in ["heat.example.com/v1", "V1", "v1,v1beta1", "1", ""] {
        let said = project.migrate(&format!("--drop={name}"), 2);
        assert_says(
            &said,
            &[&format!("cannot drop \"{name}\""), "without the group, such as `v1`"],
        );
    }
}
