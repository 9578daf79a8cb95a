//! The documented commands, from a CRD that is already installed to one that has one version again.

use crdsmith_tests::command::assert_says;
use crdsmith_tests::scratch::succeed;
use crdsmith_tests::server::eventually;
use serde_json::{Value, json};

use crate::support::{CRD_FLAGS, Case, Manifests, assert_refused};

with_either_storage!("installed": a_version_is_added_and_dropped);

/// The CRD with this version alone.
fn with_only(version: &str, mut crd: Value) -> Value {
    crd["spec"]["versions"].as_array_mut().unwrap().retain(|it| it["name"] == version);
    crd["spec"]["versions"][0]["storage"] = true.into();
    crd
}

async fn a_version_is_added_and_dropped(case: Case) {
    let (server, name) = (case.server, format!("balancers.{}", case.group));
    let patch_crd = |flags: &[&str], patch: Value| {
        let mut kubectl = server.kubectl(&["patch", "crd", &name, "--type=merge", "--patch"]);
        succeed(kubectl.arg(patch.to_string()).args(flags));
    };
    server.apply(&[with_only("v1", case.crd())], &[]).unwrap();

    // cert-manager, and not the manifest, sets the authority, and so owns that field.
    let Manifests { mut crds, admission } = Manifests::of(&case.crd());
    let config = crds[0].pointer_mut("/spec/conversion/webhook/clientConfig").unwrap();
    let bundle = config.as_object_mut().unwrap().remove("caBundle");
    assert_says(&server.apply(&crds, &["--server-side"]).unwrap_err(), &["conflict"]);
    server.apply(&crds, &CRD_FLAGS).unwrap();
    let injection =
        json!({"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": bundle}}}}});
    patch_crd(&["--field-manager=cainjector"], injection);
    server.apply(&crds, &CRD_FLAGS).unwrap();
    server.apply(&admission, &[]).unwrap();
    case.wait_for_admission().await;
    for version in ["v1", "v2"] {
        let list = async || case.api(version).list(&Default::default()).await.ok();
        eventually("it is served", list).await;
    }
    case.create().await;

    // With the admission webhooks out of reach, a finalizer can still come and go.
    let unreachable = json!(admission).to_string().replace("/admit/", "/nowhere/");
    server.apply(&serde_json::from_str::<Vec<_>>(&unreachable).unwrap(), &[]).unwrap();
    let relabel = async |version, value: String| {
        case.merge(version, json!({"metadata": {"labels": {"try": value}}})).await
    };
    let mut tries = 0..;
    eventually("admission fails", async || relabel("v2", tries.next()?.to_string()).await.err())
        .await;
    assert_refused(relabel("v1", "again".into()).await, 500, "failed calling webhook");
    for (version, finalizers) in [("v2", json!(["example.com/hold"])), ("v1", Value::Null)] {
        case.merge(version, json!({"metadata": {"finalizers": finalizers}})).await.unwrap();
    }

    // Dropping v1 starts with moving what is stored to v2.
    let mut crd = case.crd();
    for version in crd["spec"]["versions"].as_array_mut().unwrap() {
        version["storage"] = (version["name"] == "v2").into();
    }
    patch_crd(&[], json!({"spec": {"versions": crd["spec"]["versions"]}}));
    if case.storage == "v1" {
        let before = case.get("v2").await;
        eventually("the object is stored as v2", async || {
            let after = case.put("v2", &before).await.ok()?;
            (after.metadata.resource_version != before.metadata.resource_version).then_some(())
        })
        .await;
    }
    patch_crd(&["--subresource=status"], json!({"status": {"storedVersions": ["v2"]}}));

    let Manifests { crds, admission } = Manifests::of(&with_only("v2", crd));
    assert_eq!((crds.len(), &crds[0]["metadata"]["name"]), (1, &json!(name)));
    server.apply(&admission, &[]).unwrap();
    assert_says(&server.apply(&crds, &CRD_FLAGS).unwrap_err(), &["spec.conversion"]);
    patch_crd(&[], json!({"spec": {"conversion": null}}));
    server.apply(&crds, &CRD_FLAGS).unwrap();
    eventually("admission is off", async || relabel("v2", "last".into()).await.ok()).await;
    case.expect(|_| {}).await;
}
