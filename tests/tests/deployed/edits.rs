//! Honest writes pass, and what only v2 holds stays where it belongs.

use std::process::Command;

use crdsmith_tests::scratch::{Scratch, succeed};
use kube::api::{DeleteParams, DynamicObject, Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use crate::support::{Case, VERSIONS, assert_refused, contents};

with_either_storage! {
    "shared":
    every_sort_of_write_passes_in_both_versions,
    a_replace_without_the_annotations_keeps_the_data,
    a_stale_write_is_a_conflict,
    an_apply_that_omits_carried_data_removes_it,
    an_edit_in_place_keeps_the_data_of_its_item,
    an_edit_to_a_string_of_an_item_with_data_is_refused,
    moving_items_never_misplaces_data,
    a_new_referent_does_not_get_the_old_uid,
    an_object_with_a_finalizer_can_be_deleted,
}

async fn every_sort_of_write_passes_in_both_versions(case: Case) {
    case.create().await;
    for version in VERSIONS {
        let titled = async |title: &str| case.expect(|it| it["spec"]["title"] = title.into()).await;
        let mut object = case.get(version).await;
        object.data["spec"]["title"] = "put".into();
        let object = case.put(version, &object).await.unwrap();
        titled("put").await;
        let again = case.put(version, &object).await.unwrap();
        assert_eq!(again.metadata.resource_version, object.metadata.resource_version);
        case.merge(version, json!({"spec": {"title": "merged"}})).await.unwrap();
        titled("merged").await;
        case.apply(version, version, json!({"title": "first"})).await.unwrap();
        titled("first").await;

        let api = case.status_api(version);
        let mut object = api.get_status(&case.name).await.unwrap();
        object.data["status"]["ready"] = false.into();
        api.replace_status(&case.name, &PostParams::default(), &object).await.unwrap();
        case.expect(|it| it["status"]["ready"] = false.into()).await;
        let apply = Patch::Apply(case.object(version, json!({"status": {"ready": true}})));
        api.patch_status(&case.name, &PatchParams::apply(version).force(), &apply).await.unwrap();
        case.expect(|_| {}).await;
    }
}

fn kubectl_as_editor(case: &Case, verb: &str) -> Command {
    case.server.kubectl(&["--as=eve", "--as-group=editors", verb, "--validate=false"])
}

async fn a_replace_without_the_annotations_keeps_the_data(case: Case) {
    case.create().await;
    let mut spec = case.get("v1").await.data["spec"].take();
    spec["title"] = "replaced".into();
    let scratch = Scratch::default();
    let manifest = json!(case.object("v1", json!({"spec": spec}))).to_string();
    succeed(kubectl_as_editor(&case, "replace").arg("-f").arg(scratch.write("v1.json", manifest)));
    case.expect(|it| it["spec"]["title"] = "replaced".into()).await;

    case.merge("v1", json!({"metadata": {"annotations": null}})).await.unwrap();
    case.expect(|it| it["spec"]["title"] = "replaced".into()).await;
}

/// Even where the annotations that it sends are no longer the stored ones.
async fn a_stale_write_is_a_conflict(case: Case) {
    case.create().await;
    let stale = [case.get("v1").await, case.get("v2").await];
    case.merge("v2", json!({"spec": {"routes": [{"name": "only"}]}})).await.unwrap();
    for (version, object) in VERSIONS.into_iter().zip(&stale) {
        assert_refused(case.put(version, object).await, 409, "the object has been modified");
        let api = case.status_api(version);
        let status = api.replace_status(&case.name, &PostParams::default(), object).await;
        assert_refused(status, 409, "the object has been modified");
    }
}

/// Once a manager has used v1, the server works out every apply in that version too.
async fn an_apply_that_omits_carried_data_removes_it(case: Case) {
    case.create().await;
    case.apply("v1", "old-client", json!({"title": "first"})).await.unwrap();
    let mut spec = contents()["spec"].take();
    for (parent, key) in [
        ("/routes/0", "port"),
        ("/routes", "0"),
        ("/node", "uid"),
        ("/backends/1", "zone"),
        ("", "routes"),
    ] {
        match spec.pointer_mut(parent).unwrap() {
            Value::Array(items) => items.remove(key.parse().unwrap()),
            fields => fields.as_object_mut().unwrap().remove(key).unwrap(),
        };
        case.apply("v2", "author", spec.clone()).await.unwrap();
        case.expect(|it| it["spec"] = spec.clone()).await;
    }
}

/// The ways in which a v1 client can set a part of the spec.
#[derive(Clone, Copy, Debug)]
enum Write {
    Merge,
    Apply,
    Put,
    PutWithoutAnnotations,
}

/// The object, freshly made, and what v2 should show of its spec.
struct Editor<'a> {
    case: &'a Case,
    write: Write,
    expected: Value,
}

/// Runs a test once for each way to write.
async fn for_each_write(case: &Case, test: impl AsyncFn(Editor<'_>)) {
    for write in [Write::Merge, Write::Apply, Write::Put, Write::PutWithoutAnnotations] {
        println!("{write:?}");
        case.create().await;
        test(Editor { case, write, expected: contents()["spec"].take() }).await;
        case.api("v2").delete(&case.name, &DeleteParams::default()).await.unwrap();
    }
}

impl Editor<'_> {
    /// Sets a field of the spec through v1, and checks what v2 then shows.
    async fn set(&self, key: &str, value: Value) {
        self.try_set(key, value).await.unwrap();
        self.case.expect(|it| it["spec"] = self.expected.clone()).await;
    }

    async fn try_set(&self, key: &str, value: Value) -> kube::Result<DynamicObject> {
        let (case, mut object) = (self.case, self.case.get("v1").await);
        object.data["spec"][key] = value.clone();
        if let Write::PutWithoutAnnotations = self.write {
            object.metadata.annotations = None;
        }
        match self.write {
            Write::Merge => case.merge("v1", json!({"spec": {key: value}})).await,
            Write::Apply => case.apply("v1", "old-client", json!({key: value})).await,
            Write::Put | Write::PutWithoutAnnotations => case.put("v1", &object).await,
        }
    }

    /// Makes the same edit to the backends through v1 and to what is expected.
    async fn backends(&mut self, edit: impl Fn(&mut Vec<Value>)) {
        let mut backends = self.case.get("v1").await.data["spec"]["backends"].take();
        edit(backends.as_array_mut().unwrap());
        edit(self.expected["backends"].as_array_mut().unwrap());
        self.set("backends", backends).await;
    }
}

async fn an_edit_in_place_keeps_the_data_of_its_item(case: Case) {
    for_each_write(&case, async |mut edit| {
        edit.backends(|all| all[1]["weight"] = 20.into()).await;
        edit.backends(|all| all.iter_mut().for_each(|it| it["weight"] = 7.into())).await;
    })
    .await;
}

async fn an_edit_to_a_string_of_an_item_with_data_is_refused(case: Case) {
    for_each_write(&case, async |edit| {
        let mut backends = case.get("v1").await.data["spec"]["backends"].take();
        backends[1]["host"] = "renamed".into();
        assert_refused(edit.try_set("backends", backends).await, 403, "make the change in v2");
        case.expect(|_| {}).await;
    })
    .await;
}

async fn moving_items_never_misplaces_data(case: Case) {
    for_each_write(&case, async |mut edit| {
        edit.backends(|all| all.reverse()).await;
        edit.backends(|all| all.insert(0, json!({"host": "d", "weight": 4}))).await;
        edit.backends(|all| drop(all.remove(1))).await;
        // The item that was deleted does not get its old zone back.
        edit.backends(|all| all.push(json!({"host": "c", "weight": 3}))).await;
        // An item that has no data can be replaced in one write.
        edit.backends(|all| {
            all.remove(0);
            all.insert(1, json!({"host": "e", "weight": 5}));
        })
        .await;
    })
    .await;
}

async fn a_new_referent_does_not_get_the_old_uid(case: Case) {
    for_each_write(&case, async |mut edit| {
        edit.set("node", json!({"name": "node-a"})).await;
        edit.expected["node"] = json!({"name": "node-b"});
        edit.set("node", json!({"name": "node-b"})).await;
    })
    .await;
}

async fn an_object_with_a_finalizer_can_be_deleted(case: Case) {
    for version in VERSIONS {
        case.create().await;
        let finalizers = |list| json!({"metadata": {"finalizers": list}});
        case.merge(version, finalizers(json!(["example.com/hold"]))).await.unwrap();
        case.api(version).delete(&case.name, &DeleteParams::default()).await.unwrap();
        case.merge(version, finalizers(Value::Null)).await.unwrap();
        assert!(case.api(version).get_opt(&case.name).await.unwrap().is_none());
    }
}
