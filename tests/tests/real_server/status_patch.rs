//! `patch_status_fields`.

use std::collections::BTreeMap;

use kube::api::PatchParams;
use serde_json::{Value, json};

use crate::crds::odd_example_com::v1::ledger::status::{Audit, Branch, Phase};
use crate::crds::odd_example_com::v1::{Blob, Fleet, Ledger, LedgerStatus};
use crate::crds::prelude::*;
use crate::{create, refusal, status_of};

async fn patch<K: StatusSubresource>(
    api: &kube::Api<K>,
    name: &str,
    patch: StatusPatch<K::Status>,
) -> Value {
    status_of(&api.patch_status_fields(name, &PatchParams::default(), &patch).await.unwrap())
}

#[tokio::test]
async fn it_sets_and_clears_only_the_named_fields() {
    let Some(api) = create::<Ledger>("single", json!({})).await else { return };
    assert_eq!(patch(&api, "single", StatusPatch::new()).await, Value::Null);
    let first =
        StatusPatch::new().set(LedgerStatus::COUNT, 1).set(LedgerStatus::PHASE, Phase::Open);
    assert_eq!(patch(&api, "single", first).await, json!({"count": 1, "phase": "Open"}));
    let second = StatusPatch::new().clear(LedgerStatus::PHASE).set(LedgerStatus::NOTE, "n");
    assert_eq!(patch(&api, "single", second).await, json!({"count": 1, "note": "n"}));

    let last_call_wins = StatusPatch::new()
        .clear(LedgerStatus::COUNT)
        .set(LedgerStatus::COUNT, 2)
        .set(LedgerStatus::NOTE, "m")
        .clear(LedgerStatus::NOTE);
    assert_eq!(patch(&api, "single", last_call_wins).await, json!({"count": 2}));
}

#[tokio::test]
async fn it_replaces_objects_whole() {
    let Some(api) = create::<Ledger>("whole", json!({})).await else { return };
    let totals = |key: &str| BTreeMap::from([(key.to_owned(), 1)]);
    let audit = Audit { by: Some("a".into()), passed: Some(true), ..Audit::new() };
    let first = StatusPatch::new()
        .set(LedgerStatus::AUDIT, audit.clone())
        .set(LedgerStatus::TOTALS, totals("old"))
        .set(LedgerStatus::A_B_C, "escaped")
        .set(LedgerStatus::COUNT, 1);
    assert_eq!(patch(&api, "whole", first).await["a/b~c"], "escaped");

    let second = StatusPatch::new()
        .set(LedgerStatus::AUDIT, Audit { by: None, ..audit })
        .set(LedgerStatus::TOTALS, totals("new"))
        .clear(LedgerStatus::A_B_C)
        .clear(LedgerStatus::NOTE);
    let expected = json!({"audit": {"passed": true}, "totals": {"new": 1}, "count": 1});
    assert_eq!(patch(&api, "whole", second).await, expected);

    let invalid =
        StatusPatch::new().set(LedgerStatus::AUDIT, Audit::new()).set(LedgerStatus::COUNT, -1);
    let error = refusal(api.patch_status_fields("whole", &PatchParams::default(), &invalid).await);
    assert_eq!(error.details.unwrap().causes[0].field, "status.count");
}

#[tokio::test]
async fn racing_first_writes_all_land() {
    let Some(api) = create::<Blob>("raced", json!({})).await else { return };
    let keys: Vec<_> = (0..8).map(|index| format!("k{index}")).collect();
    let write = |key| patch(&api, "raced", StatusPatch::new().set_key(key, json!({"a": 1})));
    futures::future::join_all(keys.iter().map(String::as_str).map(write)).await;
    let status = patch(&api, "raced", StatusPatch::new().clear_key("k0")).await;
    assert_eq!(status.as_object().unwrap().len(), 7, "{status}");
}

#[tokio::test]
async fn a_map_status_takes_any_key() {
    let Some(api) = create::<Fleet>("keyed", json!({})).await else { return };
    let change = StatusPatch::new().set_key("west", 2).clear_key("east");
    assert_eq!(patch(&api, "keyed", change).await, json!({"west": 2}));
}

#[tokio::test]
async fn a_null_inside_a_list_is_stored() {
    let Some(api) = create::<Ledger>("nulls", json!({})).await else { return };
    let branches = json!([{"closedBy": null}]);
    let typed: Vec<Branch> = serde_json::from_value(branches.clone()).unwrap();
    let change = StatusPatch::new().set(LedgerStatus::BRANCHES, typed);
    assert_eq!(patch(&api, "nulls", change).await, json!({"branches": branches}));
}
