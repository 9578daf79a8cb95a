//! Objects of other kinds whose `ownerReferences` name the dropped version.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use crdsmith_tests::command::assert_says;
use crdsmith_tests::server::{Server, eventually};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::DeleteParams;
use serde_json::{Value, json};

use super::plain::{sized, unserved, version};
use super::support::{GROUP, Project, shared_server};

/// Makes an object of the project's kind, and returns a reference to it in v1.
async fn owner(project: &Project<'_>, name: &str) -> Value {
    project.apply("v1", name, "author", json!({"size": 1})).await.unwrap();
    let uid = project.api("v1").get(name).await.unwrap().metadata.uid;
    let api_version = format!("{GROUP}/v1");
    json!({"apiVersion": api_version, "kind": project.kind, "name": name, "uid": uid, "blockOwnerDeletion": true})
}

fn dependent(api_version: &str, kind: &str, name: &str, reference: &Value) -> Value {
    let metadata = json!({"name": name, "namespace": "default", "ownerReferences": [reference]});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

/// kube-controller-manager, with the garbage collector alone.
struct Collector(Child);

impl Collector {
    /// `None` means that the programs came from a folder which lacks this one.
    fn start(server: &Server) -> Option<Self> {
        let program =
            Path::new(server.kubectl(&[]).get_program()).with_file_name("kube-controller-manager");
        let mut command = Command::new(program.exists().then_some(program)?);
        command.env_clear().arg("--kubeconfig").arg(server.kubeconfig());
        command.args(["--controllers=garbagecollector", "--leader-elect=false", "--secure-port=0"]);
        Some(Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()))
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[tokio::test]
async fn the_garbage_collector_follows_every_reference_after_the_version_is_removed() {
    let Some(server) = Server::start() else { return };
    let project = Project::plain(&server, "Boiler", sized("v1")).await;
    let maps = Api::<ConfigMap>::default_namespaced(project.client.clone());
    for (name, flag) in
        [("applied", "--server-side"), ("updated", "--field-manager=go"), ("left", "--server-side")]
    {
        let map = dependent("v1", "ConfigMap", name, &owner(&project, name).await);
        server.apply(&[map], &[flag]).unwrap();
    }
    project.api("v1").delete("left", &DeleteParams::default()).await.unwrap();
    let parent = owner(&project, "parent").await;
    let role = dependent("rbac.authorization.k8s.io/v1", "Role", "odd: name?#", &parent);
    let child = dependent(&format!("{GROUP}/v1"), "Boiler", "child", &parent);
    let mut foreign = parent.clone();
    foreign["kind"] = "Other".into();
    let bystander = dependent("v1", "ConfigMap", "bystander", &foreign);
    server.apply(&[role, child, bystander], &["--server-side"]).unwrap();
    let before = maps.list(&Default::default()).await.unwrap().items;

    project.install(&[sized("v2"), unserved(sized("v1"))]);
    assert_says(
        &project.migrate("--drop v1", 1),
        &["owner is gone: configmaps default/left\n", "`--yes`"],
    );
    assert_says(&project.migrate("--drop v1 --dry-run", 0), &["5 dependents"]);
    assert_eq!(maps.list(&Default::default()).await.unwrap().items, before);
    let said = project.migrate("--drop v1 --yes", 0);
    assert_says(
        &said,
        &["pointed the ownerReferences of 5 dependents at v2", "`configmaps` (3)", "Remove v1"],
    );

    // Each reference has its own manager still.
    for old in before {
        let new = maps.get(old.metadata.name.as_ref().unwrap()).await.unwrap();
        let owners = |map: &ConfigMap| {
            let entries = map.metadata.managed_fields.clone().unwrap().into_iter();
            Vec::from_iter(entries.map(|it| (it.manager, it.operation, it.fields_v1)))
        };
        assert_eq!(owners(&new), owners(&old));
        assert_eq!(new == old, old.metadata.name.unwrap() == "bystander");
    }

    project.install(&[sized("v2")]);
    let Some(_collector) = Collector::start(&server) else { return };
    let boilers = project.api("v2");
    boilers.delete("applied", &DeleteParams::foreground()).await.unwrap();
    for name in ["updated", "parent"] {
        boilers.delete(name, &DeleteParams::background()).await.unwrap();
    }
    eventually("the owners and their dependents are gone", async || {
        let [owners, left] = [
            boilers.list(&Default::default()).await.ok()?.items.len(),
            maps.list(&Default::default()).await.ok()?.items.len(),
        ];
        (owners == 0 && left == 1).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_dependent_keeps_the_fields_that_its_preferred_version_lacks_or_is_refused() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Furnace", sized("v1")).await;
    let flues = Project::plain(server, "Flue", sized("v1")).await;
    let mut flue = dependent(&format!("{GROUP}/v1"), "Flue", "one", &owner(&project, "one").await);
    flue["spec"] = json!({"size": 3});
    server.apply(&[flue], &["--server-side"]).unwrap();
    let bare = version("v2", json!({}));
    let before = flues.stored().await;

    flues.install(&[bare.clone(), sized("v1")]);
    project.install(&[sized("v2"), unserved(sized("v1"))]);
    let said = project.migrate("--drop v1", 1);
    assert_says(
        &said,
        &["cannot migrate flues.heat.example.com default/one", "would lose", "took v1 out"],
    );
    let advice = "run `crdsmith migrate --crd flues.heat.example.com` first";
    assert_says(&said, &["has in v1: `spec.size`", advice]);
    assert!(!said.contains("Remove v1"), "{said}");
    assert_eq!(flues.stored().await, before);

    // The version that holds the value is not served, beside one served version or two.
    let hidden = [bare.clone(), unserved(sized("v1")), version("v3", json!({}))];
    for versions in [&hidden[..2], &hidden] {
        flues.install(versions);
        eventually("v1 is not served", async || flues.api("v1").get("one").await.err()).await;
        let said = project.migrate("--drop v1", 1);
        assert_says(&said, &["default/one", "v1, which is not served", "`spec.size`", advice]);
        assert_eq!(flues.stored().await, before);
    }

    // The only served version is not the storage version, and lacks the field.
    flues.install(&[unserved(sized("v1")), bare.clone()]);
    assert_says(&project.migrate("--drop v1", 1), &["storage version v1 is not served", advice]);
    assert_eq!(flues.stored().await, before);

    flues.install(&[sized("v1"), bare]);
    // This waits for the server to follow, and takes v2 out of `storedVersions`.
    flues.migrate("", 0);
    assert_says(&project.migrate("--drop v1", 0), &["1 dependent", "Remove v1"]);
    let after = flues.stored().await.remove(0);
    assert_eq!(after["spec"], before[0]["spec"]);
    assert_eq!(after["metadata"]["ownerReferences"][0]["apiVersion"], format!("{GROUP}/v2"));
}

#[tokio::test]
async fn a_reference_that_is_written_back_withholds_the_advice() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Heater", sized("v1")).await;
    let fans = Project::plain(server, "Fan", sized("v1")).await;
    let reference = owner(&project, "one").await;
    server.apply(&[dependent(&format!("{GROUP}/v1"), "Fan", "one", &reference)], &[]).unwrap();
    let patch = json!([{"op": "add", "path": "/metadata/ownerReferences", "value": [reference]}]);
    let patch = ByteString(patch.to_string().into());
    let response = json!({"allowed": true, "patchType": "JSONPatch", "patch": patch});
    fans.admit("Mutating", "v1", "one", move |_| Some(response.clone())).await;

    project.install(&[sized("v2"), unserved(sized("v1"))]);
    let said = project.migrate("--drop v1", 1);
    assert_says(&said, &["fans.heat.example.com default/one: something still writes"]);
    assert!(!said.contains("Remove v1") && !said.contains("pointed"), "{said}");
}

#[tokio::test]
async fn a_dependent_that_would_lose_its_managers_is_written_once_its_own_crd_is_migrated() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Kettle", sized("v1")).await;
    let mugs = Project::plain(server, "Mug", sized("v1")).await;
    let mut mug = dependent(&format!("{GROUP}/v1"), "Mug", "one", &owner(&project, "one").await);
    mug["spec"] = json!({"size": 3});
    server.apply(&[mug], &["--server-side"]).unwrap();
    let glaze = json!({"type": "string", "default": "clear"});
    mugs.install(&[
        version("v2", json!({"size": {"type": "integer"}, "glaze": glaze})),
        sized("v1"),
    ]);
    project.install(&[sized("v2"), sized("v1")]);

    let said = project.migrate("--drop v1", 1);
    let advice = "run `crdsmith migrate --crd mugs.heat.example.com` first";
    assert_says(&said, &["would erase", "`spec.glaze`", advice, "Keep serving v1"]);
    mugs.migrate("", 0);
    assert_says(&project.migrate("--drop v1", 0), &["1 dependent", "Set `served: false`"]);
    let reference = &mugs.get("one").await["metadata"]["ownerReferences"][0];
    assert_eq!(reference["apiVersion"], format!("{GROUP}/v2"));
}
