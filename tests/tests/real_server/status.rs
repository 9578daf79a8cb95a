//! `apply_status`, `update_status` and waiting.

use std::time::Duration;

use kube::api::{Patch, PatchParams, PostParams};
use kube::runtime::wait::await_condition;
use kube::{Api, ResourceExt};
use serde_json::json;

use crate::crds::cases_example_com::v1::{Kettle, Lamp, LampStatus, Toaster};
use crate::crds::odd_example_com::v1::{Blob, Flag, Ledger, LedgerStatus, Relic, Sketch};
use crate::crds::prelude::*;
use crate::{create, refusal, server, status_of};

#[tokio::test]
async fn status_and_spec_writes_leave_each_other_alone() {
    let Some(api) = create::<Ledger>("apart", json!({"owner": "a"})).await else { return };
    let status = LedgerStatus { count: Some(1), ..LedgerStatus::new() };
    let applied = api.apply_status("apart", &PatchParams::apply("m"), &status).await.unwrap();
    let updated = api.update_status("apart", |status| status.count = Some(2)).await.unwrap();
    let patch = StatusPatch::new().set(LedgerStatus::COUNT, 3);
    let patched = api.patch_status_fields("apart", &PatchParams::default(), &patch).await.unwrap();
    for (ledger, count) in [(&applied, 1), (&updated, 2), (&patched, 3)] {
        assert_eq!(status_of(ledger), json!({"count": count}));
        assert_eq!(json!(ledger.spec), json!({"owner": "a"}));
        assert_eq!(ledger.metadata.generation, Some(1));
    }

    let mut ledger = Ledger { status: None, ..patched };
    ledger.spec.as_mut().unwrap().owner = Some("b".into());
    let ledger = api.replace("apart", &PostParams::default(), &ledger).await.unwrap();
    assert_eq!(status_of(&ledger), json!({"count": 3}));
    assert_eq!(ledger.metadata.generation, Some(2));
}

#[tokio::test]
async fn a_sole_manager_can_empty_anything_that_it_applied() {
    let Some(api) = create::<Ledger>("emptied", json!({"owner": "a"})).await else { return };
    let full = json!({
        "count": 1,
        "note": "n",
        "audit": {"by": "a"},
        "totals": {"a": 1},
        "branches": [{}],
        "conditions": [{"type": "Ready", "status": "True"}],
    });
    // What is applied after `full`, and what the server then holds.
    let steps = [
        (json!({}), json!(null)),
        (json!({"note": null}), json!({"note": null})),
        (json!({"branches": []}), json!({"branches": []})),
        (json!({"count": 0, "conditions": []}), json!({"count": 0, "conditions": []})),
        (json!({"totals": {}}), json!({"totals": {}})),
        (
            json!({"count": 1, "audit": {}, "totals": {}}),
            json!({"count": 1, "audit": {}, "totals": {}}),
        ),
    ];
    let apply = async |status: &serde_json::Value| {
        let typed = serde_json::from_value(status.clone()).unwrap();
        let result = api.apply_status("emptied", &PatchParams::apply("m"), &typed).await;
        status_of(&result.unwrap_or_else(|error| panic!("{status}: {error}")))
    };
    for (status, expected) in steps {
        assert_eq!(apply(&full).await, full);
        assert_eq!(apply(&status).await, expected, "{status}");
    }
    assert_eq!(apply(&json!({"audit": {}})).await, json!({"audit": {}}));
}

#[tokio::test]
async fn a_manager_can_take_the_last_member_from_what_another_owns() {
    let ready = json!([{"type": "Ready", "status": "True"}]);
    // What another manager made, and what this one then applies and gives up.
    let cases = [
        ("last-item", json!({"conditions": [], "note": "n"}), json!({"conditions": ready})),
        ("last-field", json!({"audit": {}, "totals": {}}), json!({"audit": {"by": "a"}})),
        ("last-of-all", json!({}), json!({"count": 1})),
    ];
    for (name, others, ours) in cases {
        let Some(api) = create::<Ledger>(name, json!({})).await else { return };
        let made = Patch::Merge(json!({"status": others}));
        api.patch_status(name, &PatchParams::default(), &made).await.unwrap();
        let (params, nothing) = (PatchParams::apply("m"), LedgerStatus::new());
        let ours = serde_json::from_value(ours).unwrap();
        let full = api.apply_status(name, &params, &ours).await.unwrap();

        refusal(api.apply_status(name, &params.clone().dry_run(), &nothing).await);
        let invalid = LedgerStatus { count: Some(-1), ..LedgerStatus::new() };
        refusal(api.apply_status(name, &params, &invalid).await);
        assert_eq!(api.get(name).await.unwrap(), full, "{name}");

        let ledger = api.apply_status(name, &params, &nothing).await.unwrap();
        assert_eq!(status_of(&ledger), others, "{name}");
    }
}

#[tokio::test]
async fn a_null_that_was_applied_empties_nothing() {
    let Some(api) = create::<Ledger>("sent-null", json!({})).await else { return };
    let totals = |status: &mut LedgerStatus| status.totals = Some([("a".into(), 1)].into());
    let before = api.update_status("sent-null", totals).await.unwrap();
    let mut status = LedgerStatus::new();
    status.unknown_fields.insert("totals".into(), json!(null));
    // Whether the server refuses this or ignores it, the other manager's entry must stay.
    let _ = api.apply_status("sent-null", &PatchParams::apply("m"), &status).await;
    assert_eq!(api.get("sent-null").await.unwrap().status, before.status);
}

#[tokio::test]
async fn two_managers_conditions_coexist() {
    let Some(api) = create::<Lamp>("shared", json!({})).await else { return };
    let apply = async |manager: &str, type_: &str, is_true: bool| {
        let mut status = LampStatus::new();
        status.set_condition(StatusCondition::new(type_, is_true, "Checked"));
        api.apply_status("shared", &PatchParams::apply(manager), &status).await
    };
    apply("power", "Powered", true).await.unwrap();
    let lamp = apply("bulb", "Lit", true).await.unwrap();
    assert!(lamp.is_condition_true("Powered") && lamp.is_condition_true("Lit"));

    assert!(refusal(apply("bulb", "Powered", false).await).is_conflict());
    let nothing = LampStatus::new();
    let lamp = api.apply_status("shared", &PatchParams::apply("bulb"), &nothing).await.unwrap();
    assert!(lamp.is_condition_true("Powered") && lamp.condition("Lit").is_none());
}

#[tokio::test(flavor = "multi_thread")]
async fn twenty_concurrent_increments_all_land() {
    let Some(api) = create::<Ledger>("counter", json!({})).await else { return };
    let increment = |api: Api<Ledger>| async move {
        api.update_status("counter", |status| *status.count.get_or_insert(0) += 1).await
    };
    let tasks: Vec<_> = (0..20).map(|_| tokio::spawn(increment(api.clone()))).collect();
    for task in tasks {
        task.await.unwrap().unwrap();
    }
    assert_eq!(status_of(&api.get("counter").await.unwrap()), json!({"count": 20}));
}

#[tokio::test]
async fn an_update_clears_and_keeps_unknown_fields() {
    let Some(api) = create::<Sketch>("kept", json!({})).await else { return };
    let raw = json!({"status": {"note": "old", "fromANewerCrd": [1]}});
    api.patch_status("kept", &PatchParams::default(), &Patch::Merge(raw)).await.unwrap();
    let sketch = api.update_status("kept", |status| status.note = None).await.unwrap();
    assert_eq!(status_of(&sketch), json!({"fromANewerCrd": [1]}));
}

#[tokio::test]
async fn an_update_of_an_object_without_a_status_starts_from_an_empty_one() {
    let Some(api) = create::<Ledger>("untouched", json!({})).await else { return };
    let before = api.get("untouched").await.unwrap();
    let after = api.update_status("untouched", |status| status.phase = None).await.unwrap();
    assert_eq!((after.resource_version(), after.status), (before.resource_version(), None));

    let relics = Api::<Relic>::all(api.into_client());
    relics.create(&PostParams::default(), &Relic::new("required")).await.unwrap();
    let relic = relics.update_status("required", |status| status.ready = false).await.unwrap();
    assert_eq!(status_of(&relic), json!({"ready": false}));
}

#[tokio::test]
async fn a_status_can_be_free_form_or_a_scalar() {
    let (blobs, flags) = tokio::join!(create::<Blob>("free", json!({})), create("one", json!({})));
    let (Some(blobs), Some::<Api<Flag>>(flags)) = (blobs, flags) else { return };
    let blob = blobs.update_status("free", |status| status["a"] = 1.into()).await.unwrap();
    assert_eq!(blob.status, Some(json!({"a": 1})));
    let params = PatchParams::apply("m").force();
    let blob = blobs.apply_status("free", &params, &json!({"b": 2})).await.unwrap();
    assert_eq!(blob.status, Some(json!({"a": 1, "b": 2})));

    let flag = flags.update_status("one", |status| status.push_str("up")).await.unwrap();
    assert_eq!(flag.status.as_deref(), Some("up"));
    let flag = flags.apply_status("one", &params, &"down".to_owned()).await.unwrap();
    assert_eq!(flag.status.as_deref(), Some("down"));
}

#[tokio::test]
async fn errors_keep_the_servers_causes() {
    let Some(api) = create::<Ledger>("refused", json!({})).await else { return };
    let error = refusal(api.update_status("refused", |status| status.count = Some(-1)).await);
    assert_eq!(error.details.unwrap().causes[0].field, "status.count");
    let status = LedgerStatus { count: Some(-1), ..LedgerStatus::new() };
    let error = refusal(api.apply_status("refused", &PatchParams::apply("m"), &status).await);
    assert_eq!(error.details.unwrap().causes[0].field, "status.count");

    assert!(refusal(api.update_status("missing", |_| {}).await).is_not_found());
    let missing = api.apply_status("missing", &PatchParams::apply("m"), &status).await;
    assert!(refusal(missing).is_not_found());
}

/// Generic over any kind with the subresource and conditions. Strict validation makes the
/// server refuse a field that the CRD lacks.
async fn mark_ready<K: StatusSubresource<Status: Conditions>>(
    api: Option<Api<K>>,
    empty: serde_json::Value,
) {
    let api = api.unwrap();
    let (object, mut status): (K, K::Status) =
        (api.get("ready").await.unwrap(), serde_json::from_value(empty).unwrap());
    status.set_condition(StatusCondition::new("Ready", true, "Done").observing(&object));
    let params = PatchParams::apply("m").validation_strict();
    assert!(api.apply_status("ready", &params, &status).await.unwrap().is_condition_true("Ready"));
}

#[tokio::test]
async fn the_server_accepts_conditions_of_every_form() {
    let Some(server) = server().await else { return };
    let relics = Api::<Relic>::all(server.client().await);
    relics.create(&PostParams::default(), &Relic::new("ready")).await.unwrap();
    mark_ready(Some(relics), json!({"ready": false})).await;
    mark_ready(create::<Lamp>("ready", json!({})).await, json!({})).await;
    mark_ready(create::<Kettle>("ready", json!({})).await, json!({})).await;
    mark_ready(create::<Toaster>("ready", json!({})).await, json!({})).await;
    mark_ready(create::<Sketch>("ready", json!({})).await, json!({})).await;
}

#[tokio::test]
async fn await_condition_waits_for_the_controller() {
    let Some(api) = create::<Ledger>("awaited", json!({})).await else { return };
    let ready = await_condition(api.clone(), "awaited", Ledger::until_condition_true("Ready"));
    let caught_up = await_condition(api.clone(), "awaited", Ledger::until_caught_up());
    let (ready, caught_up) = (tokio::spawn(ready), tokio::spawn(caught_up));
    tokio::time::sleep(Duration::from_millis(200)).await;
    assert!(!ready.is_finished() && !caught_up.is_finished());

    let seen = api.get("awaited").await.unwrap();
    let report = |status: &mut LedgerStatus| {
        status.observe(&seen);
        status.set_condition(StatusCondition::new("Ready", true, "Done"));
    };
    let written = api.update_status("awaited", report).await.unwrap();
    assert_eq!(ready.await.unwrap().unwrap().as_ref(), Some(&written));
    assert_eq!(caught_up.await.unwrap().unwrap(), Some(written));
}
