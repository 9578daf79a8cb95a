//! What an object says about its replicas and its generation.

use serde_json::json;

use crate::crds::odd_example_com::v1::{Blob, Fleet, Ledger, Relic};
use crate::crds::ornek_com::v1::Veritabani;
use crate::crds::prelude::*;
use crate::typed;

#[test]
fn setting_replicas_makes_missing_parents_and_keeps_the_rest() {
    let mut plain = Veritabani::new("a", Default::default());
    plain.spec = None;
    assert_eq!((plain.desired_replicas(), plain.current_replicas()), (None, 0));
    plain.set_desired_replicas(0).unwrap();
    assert_eq!(plain.spec.unwrap().kopya, Some(0));

    let mut blob: Blob = typed(json!({"spec": {"other": 1}}));
    blob.set_desired_replicas(4).unwrap();
    assert_eq!(json!(blob)["spec"], json!({"other": 1, "pool": {"size": 4}}));
    assert_eq!(blob.desired_replicas(), Some(4));
}

#[test]
fn setting_replicas_invents_and_overwrites_nothing() {
    let fleet: Fleet = typed(json!({"spec": {}}));
    let mut edited = fleet.clone();
    let error = edited.set_desired_replicas(1).unwrap_err().to_string();
    assert!(error.contains("tier"), "{error}");
    assert_eq!(edited, fleet);

    let blob: Blob = typed(json!({"spec": {"pool": "none"}}));
    let mut edited = blob.clone();
    assert!(edited.set_desired_replicas(1).is_err());
    assert_eq!((edited.desired_replicas(), edited), (None, blob));
}

#[test]
fn an_object_is_caught_up_until_its_generation_moves() {
    let mut ledger: Ledger = typed(json!({"metadata": {"generation": 2}, "status": {}}));
    assert!(!ledger.is_caught_up() && !Ledger::until_caught_up()(None));
    let seen = ledger.clone();
    ledger.status.as_mut().unwrap().observe(&seen);
    assert!(ledger.is_caught_up());
    ledger.metadata.generation = Some(3);
    assert!(!ledger.is_caught_up());
    assert!(!typed::<Ledger>(json!({"status": {}})).is_caught_up());
}

#[test]
fn a_generation_can_be_text() {
    let seen: Relic = typed(json!({"metadata": {"generation": 12}, "status": {"ready": true}}));
    let mut relic = seen.clone();
    relic.status.as_mut().unwrap().observe(&seen);
    assert_eq!(json!(relic)["status"]["observedGeneration"], "12");
    assert!(relic.is_caught_up());
}
