//! Which endpoint judges what: the status subresource, and versions that are not served.

use serde_json::{Value, json};

use crate::crds::AnyResource;
use crate::crds::checks_example_com::v1::Reactor;
use crate::crds::checks_example_com::v1alpha1::Ledger;
use crate::fields;

fn reactor(spec: Value, status: Value) -> Value {
    json!({
        "apiVersion": "checks.example.com/v1", "kind": "Reactor", "metadata": {"name": "a"},
        "spec": spec, "status": status,
    })
}

#[test]
fn each_endpoint_judges_only_its_own_part() {
    let typed = |spec, status| serde_json::from_value::<Reactor>(reactor(spec, status)).unwrap();
    let old = typed(json!({"rods": 1}), json!({"rods": 1}));
    let new = typed(json!({"rods": 6}), json!({"rods": 1, "readings": {"a": -1}}));
    assert_eq!(fields(new.validate()), ["spec.rods"]);
    assert_eq!(fields(new.validate_update(&old)), ["spec.rods"]);
    assert_eq!(fields(new.validate_status(&old)), ["status.readings.a"]);
}

#[test]
fn strict_forms_refuse_unknown_fields_even_in_the_part_that_is_dropped() {
    let old = reactor(json!({}), json!({"rods": 1}));
    let new = reactor(json!({"rdos": 1}), json!({"rods": 1, "pi": "::1"}));
    let unknown = ["spec.rdos", "status.pi"];
    assert_eq!(AnyResource::validate_status_value(&new, &old), Ok(()));
    assert_eq!(fields(AnyResource::validate_status_value_strict(&new, &old)), unknown);
    assert_eq!(fields(AnyResource::validate_value_strict(&new, Some(&old))), unknown);
}

#[test]
fn a_resource_that_cannot_be_read_is_refused_even_in_the_part_that_is_dropped() {
    let with_kind = |kind: Value| reactor(json!({}), json!({"last": {"kind": kind}}));
    assert_eq!(AnyResource::validate_value(&with_kind(json!("")), None), Ok(()));
    assert_eq!(
        fields(AnyResource::validate_value(&with_kind(json!(1)), None)),
        ["status.last.kind"]
    );
}

#[test]
fn a_status_is_written_to_the_object_that_it_names() {
    let old = reactor(json!({}), json!({"rods": 1}));
    let mut new = old.clone();
    new["metadata"] = json!({"name": "b", "labels": {"not a key": ""}});
    assert_eq!(fields(AnyResource::validate_status_value(&new, &old)), ["metadata.name"]);
}

#[test]
fn a_kind_without_the_subresource_has_no_status_endpoint() {
    let fleet = json!({
        "apiVersion": "checks.example.com/v1", "kind": "Fleet", "metadata": {"name": "a"}, "spec": {},
    });
    let errors = AnyResource::validate_status_value(&fleet, &fleet).unwrap_err();
    assert!(errors.to_string().ends_with("this version has no status subresource"), "{errors}");
}

#[test]
fn a_version_that_is_not_served_takes_no_object() {
    let ledger = json!({
        "apiVersion": "checks.example.com/v1alpha1", "kind": "Ledger", "metadata": {"name": "a"},
    });
    assert_eq!(fields(AnyResource::validate_value(&ledger, None)), ["apiVersion"]);
    let errors = serde_json::from_value::<Ledger>(ledger).unwrap().validate().unwrap_err();
    assert!(errors.to_string().ends_with("this version is not served"), "{errors}");
}

#[test]
fn a_rule_runs_if_a_server_that_holds_it_would_run_it() {
    let verdict = |tags| {
        let (metadata, spec) = (json!({"name": "a"}), json!({"tags": tags}));
        let object = json!({"apiVersion": "t.example.com/v1", "kind": "Newer", "metadata": metadata, "spec": spec});
        AnyResource::validate_value(&object, None).map_err(|errors| errors.to_string())
    };
    assert_eq!(verdict(["a", "b"]), Ok(()));
    assert!(verdict(["a", "a"]).unwrap_err().ends_with("tags must be unique"));
}
