//! Much can be carried, and what cannot is refused before it can stall a reader.

use futures::{StreamExt, TryStreamExt};
use kube::api::{ListParams, Patch, PatchParams, PostParams, WatchEvent, WatchParams};
use serde_json::{Value, json};

use crate::support::{Case, assert_refused};

with_either_storage! {
    "shared":
    twelve_hundred_routes_are_read_and_written_as_v1,
    what_v1_could_not_serve_is_refused_and_readers_go_on,
}

fn routes(count: usize) -> Value {
    let route =
        |index| json!({"name": format!("r{index}"), "path": "/p", "port": 80, "secure": true});
    (0..count).map(route).collect()
}

async fn twelve_hundred_routes_are_read_and_written_as_v1(case: Case) {
    let mut spec = json!({"routes": routes(1200)});
    case.apply("v2", "author", spec.clone()).await.unwrap();
    assert_eq!(case.get("v1").await.data["spec"], json!({}));
    case.apply("v1", "old-client", json!({"title": "many"})).await.unwrap();

    spec["routes"].as_array_mut().unwrap().remove(600);
    spec["routes"][7].as_object_mut().unwrap().remove("port");
    case.apply("v2", "author", spec.clone()).await.unwrap();
    spec["title"] = "many".into();
    assert!(case.get("v2").await.data["spec"] == spec);
}

async fn what_v1_could_not_serve_is_refused_and_readers_go_on(case: Case) {
    const SERVABLE: &str = "admission webhook \"servable.";
    let huge = case.object("v2", json!({"spec": {"routes": routes(8000)}}));
    assert_refused(case.api("v2").create(&PostParams::default(), &huge).await, 400, SERVABLE);

    case.create().await;
    let start = case.get("v1").await.metadata.resource_version.unwrap();
    let mine = WatchParams::default().fields(&format!("metadata.name={}", case.name));
    let mut events = case.api("v1").watch(&mine, &start).await.unwrap().boxed();

    assert_refused(case.merge("v2", huge.data).await, 400, SERVABLE);
    let status = Patch::Merge(json!({"status": {"address": "x".repeat(300_000)}}));
    let status =
        case.status_api("v2").patch_status(&case.name, &PatchParams::default(), &status).await;
    assert_refused(status, 400, SERVABLE);
    // These fit in v2, and leave no room for what v1 carries.
    let full = json!({"metadata": {"annotations": {"own": "x".repeat((256 << 10) - 10)}}});
    assert_refused(case.merge("v2", full).await, 400, SERVABLE);

    case.merge("v2", json!({"spec": {"title": "later"}})).await.unwrap();
    let Some(WatchEvent::Modified(seen)) = events.try_next().await.unwrap() else { panic!() };
    assert_eq!(seen.data["spec"]["title"], "later");
    let listed = case.api("v1").list(&ListParams::default()).await.unwrap();
    assert!(listed.iter().any(|it| it.metadata.name.as_ref() == Some(&case.name)));
}
