//! A kind with a renamed field goes from v1 alone to v2 alone, by the steps of `docs/guides/new-version.md`.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{collections::BTreeMap, thread};

use crdsmith_tests::command::assert_says;
use crdsmith_tests::scratch::succeed;
use crdsmith_tests::server::eventually;
use futures::{StreamExt, stream};
use kube::api::{ListParams, Patch, PatchParams};
use serde_json::{Value, json};

use super::support::{GROUP, Project, Stage, owned, printed};
use crate::support::assert_refused;

const OBJECTS: usize = 2000;
const FAST: &str = "--rate 5000";

fn name(index: usize) -> String {
    format!("kiln-{index:04}")
}

/// Two managers apply to each object. Some have a status, and a field that a controller has updated.
async fn create(project: &Project<'_>, index: usize) {
    let (name, vents) = (name(index), json!([{"name": "top"}]));
    project.apply("v1", &name, "gitops", json!({"size": index, "vents": vents})).await.unwrap();
    project.apply("v1", &name, "tuner", json!({"note": name})).await.unwrap();
    if index.is_multiple_of(100) {
        let opened = json!({"spec": {"vents": [{"name": "top", "open": 5}]}});
        project.update("v1", &name, "controller", opened).await.unwrap();
        let status = Patch::Apply(project.object("v1", &name, json!({"status": {"heat": 900}})));
        project.api("v1").patch_status(&name, &PatchParams::apply("probe"), &status).await.unwrap();
    }
}

/// Writes to objects until told to stop, and returns the last tick of each. Every other write is to
/// the same object, which the migration then has to fight for.
async fn keep_writing(
    project: &Project<'_>,
    version: &str,
    is_done: &AtomicBool,
) -> BTreeMap<String, usize> {
    let (mut ticks, mut rng) = (BTreeMap::new(), fastrand::Rng::with_seed(1));
    for tick in (0..).take_while(|_| !is_done.load(Relaxed)) {
        let name = name(if tick % 2 == 0 { 7 } else { rng.usize(..OBJECTS) });
        project.update(version, &name, "ticker", json!({"spec": {"tick": tick}})).await.unwrap();
        ticks.insert(name, tick);
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    ticks
}

/// Runs a command to its end beside that writer.
async fn beside_a_writer(
    project: &Project<'_>,
    version: &str,
    flags: &str,
) -> (String, BTreeMap<String, usize>) {
    let mut command = project.command(&format!("migrate --crd {} {flags}", project.name));
    let running = thread::spawn(move || command.output().unwrap());
    let is_done = AtomicBool::new(false);
    let wait = async {
        while !running.is_finished() {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        is_done.store(true, Relaxed);
    };
    let (ticks, ()) = tokio::join!(keep_writing(project, version, &is_done), wait);
    (printed(&running.join().unwrap(), 0), ticks)
}

fn with_entries_in_v1(objects: &[Value]) -> usize {
    let old = format!("{GROUP}/v1");
    objects.iter().filter(|it| it["metadata"]["managedFields"].to_string().contains(&old)).count()
}

#[tokio::test]
async fn a_renamed_field_keeps_its_values_and_owners_from_v1_alone_to_v2_alone() {
    let Some(project) = Project::new("Kiln").await else { return };
    let project = &project;
    stream::iter(0..OBJECTS).for_each_concurrent(16, |index| create(project, index)).await;
    let manifest =
        project.object("v1", &name(1), json!({"spec": {"size": 1, "vents": [{"name": "top"}]}}));
    project.folder.write("apps/kiln.json", json!(manifest).to_string());

    // Add the version, gate the change, deploy it and convert the manifests.
    project.edit(Stage::V2Added);
    let gate = "diff --config crdsmith.toml --base before.yaml --fail-on breaking,undecided";
    project.folder.write("before.yaml", project.crd(Stage::V1Alone).to_string());
    printed(&project.command(gate).output().unwrap(), 0);
    project.deploy();
    printed(&project.command("convert apps/ --to v2 --in-place").output().unwrap(), 0);

    // Switch the storage version, and migrate while a client of v1 writes.
    project.advance(Stage::V2Stored);
    let (said, mut ticks) = beside_a_writer(project, "v1", FAST).await;
    assert_says(
        &said,
        &["stored 2000 objects in v2", "took v1 out of storedVersions", "Do not remove v1 yet"],
    );
    assert!(project.stored().await.iter().all(|it| it["apiVersion"] == format!("{GROUP}/v2")));
    assert_eq!(project.stored_versions(), json!(["v2"]));

    // Stop serving v1 and drop it. The first run is killed once it has mended the first objects.
    project.advance(Stage::V1Unserved);
    let mut first = project.command(&format!("migrate --crd {} --drop v1", project.name));
    let mut first = first.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("it has started to write", async || {
        (with_entries_in_v1(&[project.get(&name(20)).await]) == 0).then_some(())
    })
    .await;
    first.kill().unwrap();
    first.wait().unwrap();
    assert!((1..OBJECTS).contains(&with_entries_in_v1(&project.stored().await)));
    let (said, later) = beside_a_writer(project, "v2", &format!("--drop v1 {FAST}")).await;
    assert_says(&said, &["managedFields entries to v2", "Remove v1 from the CRD"]);
    assert!(!said.contains("discard") && !said.contains("forg"), "{said}");
    ticks.extend(later);
    project.remove_v1().await;

    let objects = project.api("v2").list(&ListParams::default()).await.unwrap().items;
    assert_eq!(objects.len(), OBJECTS);
    for (index, object) in objects.iter().map(|object| json!(object)).enumerate() {
        let mut spec = json!({"capacity": index, "note": name(index), "ducts": [{"id": "top"}]});
        if let Some(tick) = ticks.get(&name(index)) {
            spec["tick"] = (*tick).into();
            assert_eq!(owned(&object, "ticker"), json!({"f:spec": {"f:tick": {}}}));
        }
        let top = r#"k:{"id":"top"}"#;
        if index.is_multiple_of(100) {
            spec["ducts"][0]["open"] = 5.into();
            assert_eq!(object["status"], json!({"temperature": 900}));
            assert_eq!(owned(&object, "probe"), json!({"f:status": {"f:temperature": {}}}));
            assert_eq!(
                owned(&object, "controller"),
                json!({"f:spec": {"f:ducts": {top: {"f:open": {}}}}})
            );
        }
        assert_eq!(object["spec"], spec);
        let applied = json!({"f:capacity": {}, "f:ducts": {top: {".": {}, "f:id": {}}}});
        assert_eq!(owned(&object, "gitops"), json!({"f:spec": applied}));
        assert_eq!(owned(&object, "tuner"), json!({"f:spec": {"f:note": {}}}));
    }

    // The converted manifest applies, another manager still conflicts, and omitting still removes.
    let mut apply = project.server.kubectl(&[
        "apply",
        "--server-side",
        "--field-manager=gitops",
        "--validate=false",
        "-f",
    ]);
    succeed(apply.arg(project.folder.path("apps")));
    for name in [0, 7, 1000, OBJECTS - 1].map(name) {
        let taken =
            project.apply("v2", &name, "tuner", json!({"note": name, "capacity": -1})).await;
        assert_refused(taken, 409, "\"gitops\"");
        let spec = json!({"ducts": [{"id": "side"}]});
        let mut left = project.apply("v2", &name, "gitops", spec).await.unwrap();
        left.as_object_mut().unwrap().remove("tick");
        assert_eq!(left, json!({"note": name, "ducts": [{"id": "side"}]}));
    }
    assert_says(&project.migrate("", 0), &["Nothing to change"]);
}
