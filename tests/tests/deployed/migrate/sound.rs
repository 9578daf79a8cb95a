//! Objects that sit awkwardly with a newer schema, where no webhook converts.

use crdsmith_tests::command::assert_says;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::plain::{sized, version};
use super::support::{GROUP, Project, owned, shared_server};

fn tagged(name: &str, is_keyed: bool) -> Value {
    let item =
        json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}});
    let mut tags = json!({"type": "array", "items": item});
    if is_keyed {
        tags["x-kubernetes-list-type"] = "map".into();
        tags["x-kubernetes-list-map-keys"] = json!(["name"]);
    }
    version(name, json!({"tags": tags}))
}

#[tokio::test]
async fn a_duplicate_in_a_list_that_has_gained_keys_moves_with_its_owners() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Tin", tagged("v1", false)).await;
    let spec = json!({"tags": [{"name": "a"}, {"name": "a"}]});
    project.apply("v1", "twice", "author", spec.clone()).await.unwrap();
    project.install(&[tagged("v2", true), tagged("v1", true)]);
    assert_says(
        &project.migrate("", 0),
        &["stored 1 object", "took v1 out", "Do not remove v1 yet"],
    );
    let stored = project.stored().await.remove(0);
    assert_eq!((&stored["apiVersion"], &stored["spec"]), (&json!(format!("{GROUP}/v2")), &spec));
    assert_eq!(owned(&stored, "author"), json!({"f:spec": {"f:tags": {}}}));
}

#[tokio::test]
async fn an_item_that_an_entry_names_and_the_object_lacks_is_dropped() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Can", tagged("v1", true)).await;
    let item = json!({".": {}, "f:name": {}});
    let (present, stale) = (r#"k:{"name":"a"}"#, r#"k:{"name":"A"}"#);
    // The second entry is as a mutating webhook leaves it when it changes the key of the only item.
    for (name, tags) in
        [("both", json!({present: item, stale: item})), ("one", json!({stale: item}))]
    {
        project.apply("v1", name, "author", json!({"tags": [{"name": "a"}]})).await.unwrap();
        let mut entries =
            project.api("v1").get(name).await.unwrap().metadata.managed_fields.unwrap();
        entries[0].fields_v1.as_mut().unwrap().0 = json!({"f:spec": {"f:tags": tags}});
        let patch = Patch::Merge(json!({"metadata": {"managedFields": entries}}));
        project.api("v1").patch(name, &PatchParams::default(), &patch).await.unwrap();
    }
    project.install(&[tagged("v2", true), tagged("v1", true)]);
    project.migrate("--drop v1", 0);
    let expected = json!({"f:spec": {"f:tags": {present: item}}});
    assert_eq!(owned(&project.get("both").await, "author"), expected);
    let one = project.get("one").await;
    assert_eq!(one["spec"], json!({"tags": [{"name": "a"}]}));
    assert_eq!(one["metadata"]["managedFields"], Value::Null);
}

/// The server forgives no false rule at the root, so nobody can write such an object in that version.
#[tokio::test]
async fn a_false_rule_at_the_root_is_refused_in_the_servers_words() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Pot", sized("v1")).await;
    project.apply("v1", "small", "author", json!({"size": 1})).await.unwrap();
    project.apply("v1", "huge", "author", json!({"size": 9})).await.unwrap();
    let mut ruled = sized("v2");
    let rule = json!({"rule": "self.spec.size < 5", "message": "it must fit the shelf"});
    ruled["schema"]["openAPIV3Schema"]["x-kubernetes-validations"] = json!([rule]);
    ruled["schema"]["openAPIV3Schema"]["properties"]["metadata"] = json!({"type": "object"});
    project.install(&[ruled, sized("v1")]);
    let said = project.migrate("", 1);
    assert_says(&said, &["cannot migrate default/huge:", "must fit the shelf", "stored 1 object"]);
    assert!(project.update("v2", "huge", "anybody", json!({})).await.is_err());
}

#[tokio::test]
async fn applies_go_on_working_when_only_the_storage_version_has_a_default() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Well", sized("v1")).await;
    project.apply("v1", "deep", "author", json!({"size": 1})).await.unwrap();
    let finalizer = json!({"metadata": {"finalizers": ["example.com/keep"]}});
    project.update("v1", "deep", "controller", finalizer).await.unwrap();
    let transport = json!({"type": "string", "default": "plain"});
    let new = version("v2", json!({"size": {"type": "integer"}, "transport": transport}));
    project.install(&[new, sized("v1")]);

    let said = project.migrate("", 0);
    assert_says(&said, &["moved 2 managedFields entries to v2", "Add `spec.transport` to v1"]);
    let applied = project.apply("v2", "deep", "author", json!({"size": 2})).await.unwrap();
    assert_eq!(applied, json!({"size": 2, "transport": "plain"}));
    assert!(
        owned(&project.get("deep").await, "controller").to_string().contains("example.com/keep")
    );

    // A write in v1 brings the trouble back, as the output has said, and another run mends it.
    let label = json!({"metadata": {"labels": {"a": "b"}}});
    project.update("v1", "deep", "laggard", label).await.unwrap();
    assert!(project.apply("v2", "deep", "author", json!({"size": 3})).await.is_err());
    project.migrate("", 0);
    project.apply("v2", "deep", "author", json!({"size": 3})).await.unwrap();
}
