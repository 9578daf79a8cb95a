//! Carried data that only a dropped version needs, under the admission webhooks that guard it.

use std::sync::Mutex;

use crdsmith_runtime::migrate::{Event, Left, Migration};
use crdsmith_runtime::testing::{allow, allow_subresource};
use crdsmith_tests::annotations::Carried;
use crdsmith_tests::command::assert_says;
use crdsmith_tests::server::eventually;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition as Crd;
use serde_json::{Value, json};

use super::support::crds::heat_example_com::v2::Stove;
use super::support::{Project, Stage, owned};
use crate::support::CRD_FLAGS;

fn in_v1() -> Value {
    json!({"size": 3, "litres": 40, "soak": "10m", "legacy": "coal"})
}

fn in_v2() -> Value {
    json!({"capacity": 3, "fuel": "40l", "soakSeconds": 600})
}

/// Stores the object `name` in v2, and waits until it has carried data.
async fn store(project: &Project<'_>, name: &str) {
    project.apply("v1", name, "author", in_v1()).await.unwrap();
    let mut tick = 0;
    eventually("it is stored with annotations", async || {
        tick += 1;
        let label = json!({"metadata": {"labels": {"tick": tick.to_string()}, "annotations": {"own": "kept"}}});
        project.update("v1", name, "labeller", label).await.ok()?;
        let stored = project.stored().await.into_iter().find(|it| it["metadata"]["name"] == name)?;
        stored["metadata"]["annotations"].to_string().contains("v2.carried.").then_some(())
    })
    .await;
}

/// Leaves the object as release 0.1 stored it. No guard may be running.
async fn rewrite_in_format_1(project: &Project<'_>, name: &str) {
    let (mut stored, whole) = (project.get(name).await, project.api("v1").get(name).await.unwrap());
    let v2 = stored["apiVersion"].as_str().unwrap();
    let mut old = Carried::InFormat1.convert(super::support::crds::CONVERSIONS, json!(whole), v2);
    stored["metadata"]["annotations"] = old["metadata"]["annotations"].take();
    let stored = serde_json::from_value(stored).unwrap();
    let written = project.api("v2").replace(name, &Default::default(), &stored).await.unwrap();
    assert_eq!(crate::support::formats(&written), [true, false]);
}

#[tokio::test]
async fn the_command_removes_both_formats_and_their_owners_once_the_version_is_not_served() {
    let Some(project) = Project::new("Oven").await else { return };
    project.edit(Stage::V2Stored);
    let crd = project.manifests().crds[0].to_string().replace("/convert/format-2", "/convert");
    project.server.apply(&[crd.parse().unwrap()], &CRD_FLAGS).unwrap();
    store(&project, "one").await;
    rewrite_in_format_1(&project, "one").await;
    project.deploy();
    store(&project, "two").await;
    // A client that applies all that it has read comes to own the annotations.
    for name in ["one", "two"] {
        let mut annotations = project.get(name).await["metadata"]["annotations"].take();
        annotations.as_object_mut().unwrap().remove("own");
        let copy = project.object("v2", name, json!({"metadata": {"annotations": annotations}}));
        project.server.apply(&[json!(copy)], &["--server-side", "--field-manager=copier"]).unwrap();
        assert!(owned(&project.get(name).await, "copier").to_string().contains(".carried."));
    }

    project.apply("v1", "plain", "author", json!({"size": 3, "note": "n"})).await.unwrap();
    let said = project.migrate("--drop v1", 0);
    // A manager whose entry has moved may go on in v1 for as long as that is served.
    let omitted = project.apply("v1", "plain", "author", json!({"note": "n"})).await.unwrap();
    assert_eq!(omitted, json!({"note": "n"}));
    assert_says(
        &said,
        &["Set `served: false` for v1", "forgot the owners of what v2 lacks: `spec.legacy` (2)"],
    );
    for name in ["one", "two"] {
        assert_eq!(project.api("v1").get(name).await.unwrap().data["spec"], in_v1());
    }

    for (name, soak) in [("short", "1500ms"), ("vague", "daily")] {
        project.apply("v1", name, "author", json!({"soak": soak})).await.unwrap();
    }
    // A value that its rule could not convert is not one that only v1 has. Every object with one is
    // named while it can still be mended.
    let more = Vec::from_iter((0..10).map(|number| format!("weekly-{number}")));
    for name in &more {
        project.apply("v1", name, "author", json!({"soak": "weekly"})).await.unwrap();
    }
    for flags in ["--drop v1 --dry-run", "--drop v1"] {
        let said = project.migrate(flags, 1);
        let help = "mend the value through v1, or give it up with `--discard 'spec.soak'`";
        assert_says(
            &said,
            &["default/short, default/vague", "weekly-9: ", help, "Keep serving v1"],
        );
        assert!(!said.contains("served: false") && !said.contains("webhook"), "{said}");
    }
    for name in &more {
        project.apply("v1", name, "author", json!({"soak": "168h"})).await.unwrap();
    }
    assert!(!project.migrate("--drop v1", 1).contains("weekly"));
    assert_says(&project.migrate("--drop v1 --discard spec.soak", 0), &["Set `served: false`"]);
    assert_eq!(project.api("v1").get("vague").await.unwrap().data["spec"]["soak"], "daily");

    project.advance(Stage::V1Unserved);
    let said = project.migrate("--drop v1 --dry-run", 1);
    assert_says(&said, &["cannot migrate default/short, default/vague", "--discard 'spec.soak'"]);
    assert_says(&said, &["serve v1 again and mend"]);
    let said = project.migrate("--drop v1 --dry-run --discard spec.soak", 0);
    assert_says(&said, &["Would discard default/vague spec.soak: \"daily\""]);
    for name in ["short", "vague"] {
        project.api("v2").delete(name, &Default::default()).await.unwrap();
    }

    let before = project.stored().await;
    let said = project.migrate("--drop v1 --dry-run", 0);
    assert_says(&said, &["would:", "Would discard default/one spec.legacy: \"coal\""]);
    assert_eq!(project.stored().await, before);

    // With no terminal to ask at, only `--yes` agrees to the loss.
    assert_says(&project.migrate("--drop v1", 1), &["discard the values", "`--yes`", "Stopped"]);
    assert_eq!(project.stored().await, before);

    let said = project.migrate("--drop v1 --yes", 0);
    assert_says(&said, &["discard the values of `spec.legacy` (2)\n", "Remove v1"]);
    // The 600 seconds stay, and only their spelling `10m` goes.
    assert!(!said.contains("soak"), "{said}");
    for name in ["one", "two"] {
        assert_says(&said, &[&format!("Discarding default/{name} spec.legacy: \"coal\"")]);
        let object = project.get(name).await;
        assert_eq!(object["spec"], in_v2());
        assert_eq!(object["metadata"]["annotations"], json!({"own": "kept"}));
        assert!(
            !object.to_string().contains("carried") && !object.to_string().contains("copier"),
            "{object}"
        );
        // The command cannot run the function that gives `fuel`, and need not.
        let fields = json!({"f:capacity": {}, "f:fuel": {}, "f:soakSeconds": {}});
        assert_eq!(owned(&object, "author"), json!({"f:spec": fields}));
    }
}

#[tokio::test]
async fn an_operator_that_is_no_restorer_does_the_rest_and_says_so() {
    let Some(project) = Project::new("Stove").await else { return };
    project.advance(Stage::V2Stored);
    store(&project, "one").await;
    project.advance(Stage::V1Unserved);
    let rights = [
        allow::<Stove>(&["get", "list", "patch"]),
        allow_subresource::<Stove>("status", &["patch"]),
        allow::<Crd>(&["get"]),
        allow_subresource::<Crd>("status", &["patch"]),
    ];
    let operator = project.server.limited_client(rights).await;
    // Spawning shows that the future can be sent.
    let report = tokio::spawn(Migration::of::<Stove>(operator).drop_version("v1").run());
    let report = report.await.unwrap().unwrap();
    let [Left::Unsearched { kinds, .. }, Left::Guarded(1)] = report.left() else {
        panic!("{report}")
    };
    assert!(kinds.contains(&"configmaps".to_owned()) && !kinds.contains(&project.name), "{report}");
    assert_eq!(project.stored_versions(), json!(["v2"]));
    let object = project.get("one").await;
    assert!(object["metadata"]["annotations"].to_string().contains("coal"));
    assert_eq!(owned(&object, "author")["f:spec"]["f:fuel"], json!({}));

    // With v1 gone, nothing says what the data was for, so it stays until it is named.
    project.remove_v1().await;
    assert_says(&project.migrate("--drop v1", 0), &["Annotations still carry `spec.legacy`"]);
    assert_eq!(project.get("one").await["metadata"], object["metadata"]);

    // An operator's own code still knows v1.
    let discarded = Mutex::new(Vec::new());
    let migration =
        Migration::of::<Stove>(project.client.clone()).drop_version("v1").on_event(|event| {
            if let Event::Discarded { path, value, .. } = event {
                discarded.lock().unwrap().push(format!("{path}={value}"));
            }
        });
    assert_eq!(migration.run().await.unwrap().written(), 1);
    assert_eq!(*discarded.lock().unwrap(), ["spec.legacy=\"coal\""]);
    assert_eq!(project.get("one").await["metadata"]["annotations"], json!({"own": "kept"}));
}
