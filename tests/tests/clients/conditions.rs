//! Conditions, whichever fields they have.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use serde_json::{Value, json};

use crate::crds::cases_example_com::v1::{KettleStatus, LampStatus, ToasterStatus};
use crate::crds::odd_example_com::v1::ledger::status::Branch;
use crate::crds::odd_example_com::v1::{
    BorrowerStatus, Ledger, LedgerStatus, Relic, RelicStatus, Sketch, SketchStatus,
};
use crate::crds::prelude::*;
use crate::typed;

const LONG_AGO: &str = "2020-01-02T03:04:05Z";

fn standard() -> Value {
    json!({
        "type": "Ready",
        "status": "True",
        "reason": "Done",
        "message": "All is well",
        "observedGeneration": 3,
        "lastTransitionTime": LONG_AGO,
    })
}

fn ready<S: Conditions>(status: &S) -> Value {
    json!(status.condition("Ready"))
}

#[test]
fn the_transition_time_moves_only_with_the_status() {
    let mut status: LampStatus = typed(json!({"conditions": [standard()]}));
    assert!(!status.set_condition(typed::<Condition>(standard())));
    assert!(status.set_condition(StatusCondition::new("Ready", true, "Again")));
    let expected = json!({"type": "Ready", "status": "True", "reason": "Again", "message": "", "lastTransitionTime": LONG_AGO});
    assert_eq!(ready(&status), expected);

    let mut later = standard();
    later["lastTransitionTime"] = "2021-01-01T00:00:00Z".into();
    status.set_condition(typed::<Condition>(later.clone()));
    assert_eq!(ready(&status)["lastTransitionTime"], LONG_AGO);
    later["status"] = "False".into();
    status.set_condition(typed::<Condition>(later.clone()));
    assert_eq!(ready(&status), later);

    let mut copy = status.condition("Ready").unwrap().clone();
    copy.status = "Unknown".into();
    status.set_condition(copy);
    let moved = status.condition("Ready").unwrap().last_transition_time.parse().unwrap();
    assert!(moved.duration_until(k8s_openapi::jiff::Timestamp::now()).as_secs().abs() < 600);
}

#[test]
fn setting_keeps_the_fields_that_it_says_nothing_about() {
    let old = json!({"type": "Ready", "status": "True", "severity": "Info", "newer": 1});
    let mut status: LedgerStatus = typed(json!({"conditions": [old]}));
    status.set_condition(StatusCondition::new("Ready", false, "NotAField"));
    let mut new = ready(&status);
    assert!(new.as_object_mut().unwrap().remove("lastTransitionTime").is_some());
    assert_eq!(new, json!({"type": "Ready", "status": "False", "severity": "Info", "newer": 1}));
}

#[test]
fn conditions_convert_to_and_from_k8s_openapis() {
    type Of<S> = <S as Conditions>::Condition;
    let condition: Condition = typed(standard());
    assert_eq!(Of::<LampStatus>::from_condition(&condition).to_condition(), condition);

    let fewer = Of::<KettleStatus>::from_condition(&condition);
    assert_eq!(json!(fewer), json!({"type": "Ready", "status": "True", "message": "All is well"}));
    let back = fewer.to_condition();
    assert_eq!((back.status.as_str(), back.reason.as_str()), ("True", ""));

    let boolean = Of::<RelicStatus>::from_condition(&condition);
    assert!(boolean.status && boolean.last_update_time.parse().is_ok());
    assert_eq!(boolean.to_condition().status, "True");
}

#[test]
fn waiting_ignores_a_condition_from_an_older_spec() {
    let is_met = |generation: i64, status: Value| {
        let ledger = typed(json!({"metadata": {"generation": generation}, "status": status}));
        Ledger::until_condition_true("Ready")(Some(&ledger))
    };
    let bare = json!({"type": "Ready", "status": "True"});
    assert!(is_met(3, json!({"conditions": [standard()]})));
    assert!(!is_met(4, json!({"conditions": [standard()]})));
    assert!(is_met(4, json!({"conditions": [bare]})));
    assert!(!is_met(4, json!({"conditions": [bare], "observedGeneration": 3})));
    assert!(!is_met(4, json!({})) && !Ledger::until_condition_true("Ready")(None));
}

/// Random sets and removals must leave what they leave in a map.
fn behaves_like_a_map<S: Conditions>(mut status: S) {
    let (mut random, mut expected) = (fastrand::Rng::with_seed(3), BTreeMap::new());
    for _ in 0..crdsmith_tests::cases(200) {
        let type_ = random.choice(["Ready", "Synced", "Unlisted"]).unwrap();
        if random.u8(..4) == 0 {
            assert_eq!(status.remove_condition(type_), expected.remove(type_).is_some());
        } else {
            let value = random.bool();
            let changed = status.set_condition(StatusCondition::new(type_, value, "Because"));
            assert_eq!(changed, expected.insert(type_, value) != Some(value));
        }
        assert_eq!(status.conditions().len(), expected.len());
        assert_eq!(status.is_condition_true(type_), expected.get(type_) == Some(&true));
    }
}

#[test]
fn every_form_of_list_behaves_like_a_map() {
    behaves_like_a_map(LampStatus::new());
    behaves_like_a_map(KettleStatus::new());
    behaves_like_a_map(ToasterStatus::new());
    behaves_like_a_map(RelicStatus::new(true));
    behaves_like_a_map(SketchStatus::new());
    behaves_like_a_map(BorrowerStatus::new(Vec::new()));
    behaves_like_a_map(Branch::new());
}

#[test]
fn removing_from_an_absent_list_leaves_it_absent() {
    let mut status = LampStatus::new();
    assert!(!status.remove_condition("Ready"));
    assert_eq!(status, LampStatus::new());
}

#[test]
fn waiting_reads_a_generation_in_a_string_and_takes_zero_for_none() {
    let is_ready = |observed: &str| {
        let ready = json!({"type": "Ready", "status": true, "message": "", "lastUpdateTime": ""});
        let status = json!({"ready": true, "observedGeneration": observed, "health": [ready]});
        let relic = json!({"metadata": {"generation": 2}, "status": status});
        Relic::until_condition_true("Ready")(Some(&serde_json::from_value(relic).unwrap()))
    };
    assert!(is_ready("2") && !is_ready("1"));

    let ready = json!({"type": "Ready", "status": "True", "observedGeneration": 0});
    let sketch = json!({"metadata": {"generation": 2}, "status": {"conditions": [ready]}});
    assert!(Sketch::until_condition_true("Ready")(Some(&serde_json::from_value(sketch).unwrap())));
}
