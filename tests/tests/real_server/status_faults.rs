//! Status writes that could lie: about another object, with invented values, or with a new time.

use crdsmith_runtime::Timestamp;
use crdsmith_runtime::client::default_field_manager;
use k8s_openapi::jiff;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};

use crate::live::live_example_com::v1::{
    Beacon, BeaconStatus, Depot, DepotStatus, Station, StationStatus,
};
use crate::live::prelude::*;
use crate::{create, kubectl, refusal, server, status_of};

/// Makes each write that holds the object's `uid`, and returns the status codes.
async fn write_every_way(api: &Api<Station>, seen: &Station) -> Vec<u16> {
    let (me, status) = (PatchParams::apply("me"), StationStatus::new().with_phase("Ready"));
    let mut partial = Partial::of(seen);
    partial.status().phase().set("Ready");
    let by_uid = partial.clone().with_uid(&seen.uid().unwrap());
    let mut blank_version = partial.clone();
    blank_version.metadata().resource_version().set("");
    let merged = StatusPatch::new().set(StationStatus::PHASE, "Ready");
    let replaced = StatusPatch::new().set(StationStatus::TOTALS, [("a".to_owned(), 1)]);
    let answers = [
        api.update_status_of(seen, |status| status.phase = Some("Ready".into())).await,
        api.apply_status_of(seen, &me, &status).await,
        api.apply_to_status(&me, &partial).await,
        api.apply_to_status(&me, &by_uid).await,
        api.apply_to_status(&me, &blank_version).await,
        api.patch_status_fields_of(seen, &PatchParams::default(), &merged).await,
        api.patch_status_fields_of(seen, &PatchParams::default(), &replaced).await,
    ];
    answers
        .into_iter()
        .map(|answer| if answer.is_ok() { 200 } else { refusal(answer).code })
        .collect()
}

#[tokio::test]
async fn a_write_for_an_object_never_reaches_another_of_its_name() {
    let Some(api) = create::<Station>("reborn", json!({})).await else { return };
    let seen = api.get("reborn").await.unwrap();
    assert_eq!(write_every_way(&api, &seen).await, [200; 7]);
    api.delete("reborn", &DeleteParams::default()).await.unwrap();
    assert_eq!(write_every_way(&api, &seen).await, [404; 7]);
    create::<Station>("reborn", json!({})).await;
    assert_eq!(write_every_way(&api, &seen).await, [409; 7]);
    assert_eq!(api.get("reborn").await.unwrap().status, None);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_by_name_keeps_to_the_object_that_it_first_read() {
    let Some(api) = create::<Station>("swapped", json!({})).await else { return };
    let folder = crdsmith_tests::scratch::Scratch::default();
    let manifest = json!(Station::new("swapped", Default::default())).to_string();
    let (manifest, mut runs) = (folder.write("station.json", manifest), 0);
    let change = |status: &mut StationStatus| {
        kubectl(&["replace", "--force", "-f", manifest.to_str().unwrap()]);
        (status.phase, runs) = (Some("Ready".into()), runs + 1);
    };
    assert!(refusal(api.update_status("swapped", change).await).is_conflict());
    assert_eq!((runs, api.get("swapped").await.unwrap().status), (1, None));
}

#[tokio::test]
async fn an_update_sends_only_the_values_that_it_was_given() {
    let spec = json!({"host": "h", "user": "u", "login": {"secret": "s", "port": 1}});
    let Some(api) = create::<Depot>("invented", spec).await else { return };
    assert_eq!(api.update_status("invented", |_| {}).await.unwrap().status, None);

    let only_if_ready = |status: &mut DepotStatus| {
        if status.ready {
            status.url.clear();
        }
    };
    assert_eq!(api.update_status("invented", only_if_ready).await.unwrap().status, None);

    let refused = refusal(api.update_status("invented", |status| status.ready = false).await);
    let mut needed = Vec::from_iter(refused.details.unwrap().causes.into_iter().map(|it| it.field));
    needed.sort();
    assert_eq!(needed, ["status.peers", "status.url"]);

    let depot =
        api.update_status("invented", |it| (it.ready, it.url, it.peers) = Default::default());
    assert_eq!(status_of(&depot.await.unwrap()), json!({"url": "", "ready": false, "peers": []}));
}

#[tokio::test]
async fn an_update_sends_empty_values_that_it_was_given_inside_a_missing_struct() {
    for failures in [0, 3] {
        let name = format!("nested-{failures}");
        let Some(api) = create::<Beacon>(&name, json!({})).await else { return };
        assert_eq!(api.update_status(&name, |_| {}).await.unwrap().status, None);
        let report = |BeaconStatus { probe, .. }: &mut BeaconStatus| {
            (probe.failures, probe.last_error, probe.passed) = (failures, None, false);
        };
        let probe = json!({"failures": failures, "lastError": null, "passed": false});
        assert_eq!(status_of(&api.update_status(&name, report).await.unwrap())["probe"], probe);
    }
}

#[tokio::test]
async fn a_programs_apply_follows_its_own_update_but_not_anothers() {
    let Some(api) = create::<Station>("managed", json!({})).await else { return };
    let set =
        |phase: &'static str| move |status: &mut StationStatus| status.phase = Some(phase.into());
    let apply = async |phase| {
        api.apply_status(
            "managed",
            &PatchParams::apply("me"),
            &StationStatus::new().with_phase(phase),
        )
        .await
    };
    let station = api.update_status("managed", set("One")).await.unwrap();
    let entry = station.managed_fields().iter().find(|entry| entry.subresource.is_some()).unwrap();
    assert!(default_field_manager().starts_with("real_server"));
    assert_eq!(entry.manager.as_deref(), Some(default_field_manager()));
    apply("Two").await.unwrap();

    // This is how client-go names another program whose file has the same name as ours.
    let namesake = std::env::current_exe().unwrap().file_stem().unwrap().display().to_string();
    let other = PostParams { dry_run: false, field_manager: Some(namesake.clone()) };
    api.update_status_with("managed", &other, set("Three")).await.unwrap();
    let conflict = apply("Four").await.unwrap_err().field_conflicts().remove(0);
    assert_eq!((&*conflict.manager, conflict.subresource.as_deref()), (&*namesake, Some("status")));

    let dry_run = PostParams { dry_run: true, ..other };
    let tried = api.update_status_of_with(&station, &dry_run, set("Five")).await.unwrap();
    assert_eq!(status_of(&tried)["phase"], "Five");
    assert_eq!(status_of(&api.get("managed").await.unwrap())["phase"], "Three");
}

#[tokio::test]
async fn applying_the_same_condition_again_changes_nothing() {
    let Some(api) = create::<Station>("steady", json!({})).await else { return };
    let (me, ready) =
        (PatchParams::apply("me"), |is_true| StatusCondition::new("Ready", is_true, "Up"));
    let mut status = StationStatus::new();
    status.set_condition(ready(true));
    let earlier = Timestamp::from(
        jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() - 90).unwrap(),
    );
    let mut backdated = status.clone();
    backdated.conditions_mut()[0].last_transition_time = earlier.clone();
    let stale = api.get("steady").await.unwrap();
    let first = api.apply_status("steady", &me, &backdated).await.unwrap();

    assert_eq!(api.apply_status("steady", &me, &status).await.unwrap(), first);
    for mut partial in [Station::partial("steady"), Partial::of(&first), Partial::of(&stale)] {
        partial.status().set_condition(ready(true));
        assert_eq!(api.apply_to_status(&me, &partial).await.unwrap(), first);
    }
    status.set_condition(ready(false));
    let changed = api.apply_status_of(&first, &me, &status).await.unwrap();
    assert_ne!(changed.condition("Ready").unwrap().last_transition_time, earlier);
}

#[tokio::test]
async fn a_manager_that_may_only_patch_can_still_apply() {
    let (Some(server), Some(api)) = (server().await, create::<Station>("blind", json!({})).await)
    else {
        return;
    };
    kubectl(&[
        "create",
        "role",
        "patcher",
        "--verb=patch",
        "--resource=stations.live.example.com/status",
    ]);
    kubectl(&["create", "rolebinding", "patcher", "--role=patcher", "--user=patcher"]);
    let limited = Api::<Station>::default_namespaced(server.client_as("patcher", &[]).await);
    let allowed = async || {
        limited.patch_status("blind", &PatchParams::default(), &Patch::Merge(json!({}))).await.ok()
    };
    let seen = crdsmith_tests::server::eventually("the role is in force", allowed).await;
    for mut partial in [Partial::of(&seen), Station::partial("blind")] {
        partial.status().set_condition(StatusCondition::new("Ready", true, "Up"));
        limited.apply_to_status(&PatchParams::apply("me"), &partial).await.unwrap();
    }
    assert_eq!(
        status_of(&api.get("blind").await.unwrap())["conditions"][0]["reason"],
        Value::from("Up")
    );
}
