//! Objects that the server holds, and that no longer fit their type.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crdsmith_runtime::testing::allow_subresource;
use crdsmith_tests::fixture;
use crdsmith_tests::server::{Server, eventually};
use futures::StreamExt;
use k8s_openapi::api::events::v1::Event;
use kube::api::{ApiResource, DynamicObject, ListParams, Patch, PatchParams, PostParams};
use kube::core::NamespaceResourceScope;
use kube::runtime::{Controller, controller::Action, watcher};
use kube::{Api, CustomResourceExt, Resource, ResourceExt};
use serde_json::{Value, json};

use crate::applying::example_com::v1::Site;
use crate::live::live_example_com::v1::{Depot, DepotStatus, Gauge, Sink};
use crate::live::prelude::*;
use crate::live::reports_example_com::v1::{Arena, Crate, Roster, Sketchpad};
use crate::{create, server, status_of};

/// Stores objects under a CRD that takes anything, and then installs the real one.
pub async fn store_before_schema<K: CustomResourceExt>(
    server: &Server,
    objects: &[Value],
) -> Api<DynamicObject> {
    let (mut loose, resource) = (K::crd(), K::api_resource());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    loose.spec.versions[0].schema = serde_json::from_value(schema).unwrap();
    server.install([loose]).await;
    let raw = Api::<DynamicObject>::default_namespaced_with(server.client().await, &resource);
    for object in objects {
        let typed = serde_json::from_value(object.clone()).unwrap();
        let name = raw.create(&PostParams::default(), &typed).await.unwrap().name_any();
        if let Some(status) = object.get("status") {
            raw.patch_status(
                &name,
                &PatchParams::default(),
                &Patch::Merge(json!({"status": status})),
            )
            .await
            .unwrap();
        }
    }
    server.install([K::crd()]).await;
    wait_for_schema(&raw, &resource).await;
    raw
}

async fn wait_for_schema(raw: &Api<DynamicObject>, resource: &ApiResource) {
    let probe = DynamicObject::new("probe", resource).data(json!({"spec": 1}));
    let dry_run = PostParams { dry_run: true, field_manager: None };
    eventually("the schema is in force", async || raw.create(&dry_run, &probe).await.err()).await;
}

/// Checks the `old-object.json` of a folder of faults, and returns the paths of its misfits.
async fn survives<K>(
    fault: &str,
    misfits: fn(&K) -> Vec<crdsmith_runtime::Misfit>,
) -> Option<Vec<String>>
where
    K: CustomObject + CustomResourceExt + Resource<Scope = NamespaceResourceScope>,
{
    let server = Server::shared()?;
    let old = std::fs::read_to_string(fixture(&format!("faults/{fault}/old-object.json"))).unwrap();
    let raw = store_before_schema::<K>(server, &[old.parse().unwrap()]).await;
    let api = Api::<K>::default_namespaced(server.client().await);
    let [object] = &api.list(&ListParams::default()).await.unwrap().items[..] else { panic!() };
    let before = json!(raw.get("old").await.unwrap());
    assert_eq!(json!(object), before);

    let mut after = json!(api.replace("old", &PostParams::default(), object).await.unwrap());
    assert_eq!(after["metadata"]["generation"], before["metadata"]["generation"]);
    // On any write, the server itself drops stored nulls, and the `managedFields` of an object in
    // which it finds a wrong type.
    after["metadata"] = before["metadata"].clone();
    assert_eq!(after, before);
    Some(misfits(object).iter().map(|misfit| misfit.path().to_owned()).collect())
}

#[tokio::test]
async fn a_misfit_is_listed_named_and_replaced_unchanged() {
    let (Some(added), Some(retyped), Some(early), Some(null)) = tokio::join!(
        survives("required-added", Arena::misfits),
        survives("field-retyped", Crate::misfits),
        survives("stored-before-schema", Sketchpad::misfits),
        survives("null-list", Roster::misfits),
    ) else {
        return;
    };
    let expected = [
        (added, "spec.addresses"),
        (retyped, "spec.weight"),
        (early, "spec.limits.cpu"),
        (null, "spec.members"),
    ];
    for (paths, path) in expected {
        assert!(paths.iter().any(|it| it == path), "{path} in {paths:?}");
    }
}

#[tokio::test]
async fn status_and_scale_calls_work_on_a_misfit() {
    // The other tests need Depot's own schema throughout.
    let Some(server) = &Server::start() else { return };
    let (spec, status) = (json!({"host": 7, "replicas": 1}), json!({"url": ["u"], "replicas": 1}));
    let old = json!({"apiVersion": "live.example.com/v1", "kind": "Depot", "metadata": {"name": "old"}, "spec": spec, "status": status});
    store_before_schema::<Depot>(server, &[old]).await;
    let api = Api::<Depot>::default_namespaced(server.client().await);
    assert_eq!(api.replicas("old").await.unwrap().desired, Some(1));
    let depot = api.update_status("old", |_| {}).await.unwrap();
    assert_eq!(status_of(&depot), status);

    let mend = |status: &mut DepotStatus| (status.ready, status.peers) = (false, Vec::new());
    let depot = api.update_status_of(&depot, mend).await.unwrap();
    assert_eq!(
        status_of(&depot),
        json!({"url": ["u"], "replicas": 1, "ready": false, "peers": []})
    );
    let patch = StatusPatch::new().set(DepotStatus::NOTE, "seen");
    let depot = api.patch_status_fields_of(&depot, &PatchParams::default(), &patch).await.unwrap();
    let paths = Vec::from_iter(depot.misfits().iter().map(|it| it.path().to_owned()));
    assert_eq!(paths, ["spec.host", "spec.login", "spec.user", "status.url"]);
}

/// The notes of the warning Events about an object.
async fn warnings(server: &Server, object: &impl Resource) -> Vec<String> {
    let events = Api::<Event>::default_namespaced(server.client().await);
    let events = events.list(&ListParams::default()).await.unwrap().into_iter();
    let is_about = |event: &Event| event.regarding.as_ref().unwrap().uid == object.meta().uid;
    events.filter(is_about).map(|event| event.note.unwrap()).collect()
}

#[tokio::test]
async fn an_event_tells_of_a_misfit_on_which_a_rule_fails() {
    let Some(server) = Server::shared() else { return };
    let old = json!({"apiVersion": "live.example.com/v1", "kind": "Gauge", "metadata": {"name": "old"}, "spec": {}});
    store_before_schema::<Gauge>(server, &[old]).await;
    let api = Api::<Gauge>::default_namespaced(server.client().await);
    let seen = api.get("old").await.unwrap();
    for _ in 0..2 {
        assert!(api.set_aside_if_misfit(&seen, "Ready").await.unwrap());
    }
    assert_eq!(api.get("old").await.unwrap(), seen);
    assert_eq!(warnings(server, &seen).await, ["spec.level: missing required field"]);
}

#[tokio::test]
async fn the_owner_of_a_misfit_is_told_although_its_status_has_required_fields() {
    let Some(server) = Server::shared() else { return };
    let old = json!({"apiVersion": "example.com/v1", "kind": "Site", "metadata": {"name": "old"}, "spec": {}});
    store_before_schema::<Site>(server, &[old]).await;
    let rights = [allow_subresource::<Site>("status", &["get", "update"])];
    let limited = Api::<Site>::default_namespaced(server.limited_client(rights).await);
    let api = Api::<Site>::default_namespaced(server.client().await);
    let seen = api.get("old").await.unwrap();

    let error = limited.set_aside_if_misfit(&seen, "Ready").await.unwrap_err();
    assert!(
        matches!(WriteError::of(&error), Some(WriteError::MisfitNotReported { .. })),
        "{error}"
    );
    assert!(api.set_aside_if_misfit(&seen, "Ready").await.unwrap());
    assert_eq!(warnings(server, &seen).await, ["spec.host: missing required field"]);

    let reported = limited.set_aside_if_misfit_with(&seen, "Ready", |it| it.phase = "Unfit".into());
    assert!(reported.await.unwrap());
    let ready = json!({"type": "Ready", "status": "False", "reason": "DoesNotFitSchema"});
    assert_eq!(
        status_of(&api.get("old").await.unwrap()),
        json!({"phase": "Unfit", "conditions": [ready]})
    );
}

/// Tests are built without optimisation, and this runs on one of tokio's own workers.
#[tokio::test(flavor = "multi_thread")]
async fn a_controller_has_stack_enough_for_a_very_large_kind() {
    assert!(size_of::<Sink>() < 1024, "{}", size_of::<Sink>());
    let Some(server) = server().await else { return };
    create::<Sink>("large", json!({"plugin35": {"tls": {"u": "set"}}})).await;
    let seen = Arc::new(Mutex::new(None));
    let reconcile = async |sink: Arc<Sink>, seen: Arc<Mutex<Option<Sink>>>| {
        *seen.lock().unwrap() = Some((*sink).clone());
        kube::Result::Ok(Action::await_change())
    };
    let controller = Controller::new(Api::all(server.client().await), watcher::Config::default())
        .run(
            reconcile,
            |_, _: &kube::Error, _| Action::requeue(Duration::from_secs(1)),
            seen.clone(),
        );
    let task = tokio::spawn(controller.for_each(async |_| {}));
    let sink = eventually("the sink is reconciled", async || seen.lock().unwrap().take()).await;
    assert_eq!(sink.spec.unwrap().plugin35.unwrap().tls.unwrap().u.as_deref(), Some("set"));
    task.abort();
}
