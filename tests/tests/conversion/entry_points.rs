//! `TryFrom`, `convert_value` and `convert_review`.

use crdsmith_runtime::convert::Problem;
use serde_json::{Value, from_value, json};

use crate::crds::trips_example_com::{v1, v3};
use crate::crds::{AnyResource, convert_review};
use crate::support::{caravan, convert, try_convert};

#[test]
fn typed_objects_convert() {
    let spec = json!({"insurance": "full", "team": {"chief": "Ada", "size": 3}});
    let new: v3::Caravan = from_value(caravan("v3", spec)).unwrap();
    let old = v1::Caravan::try_from(new.clone()).unwrap();
    assert_eq!(old.spec.as_ref().unwrap().leader.as_deref(), Some("Ada"));
    assert_eq!(v3::Caravan::try_from(old).unwrap(), new);
}

#[test]
fn unknown_types_are_errors() {
    let object = caravan("v1", json!({}));
    assert_eq!(convert(&object, "v1"), object);
    assert_eq!(try_convert(&object, "v9").unwrap_err().problem(), Problem::UnknownType);
    for object in [caravan("v9", json!({})), json!([]), Value::Null] {
        let error = AnyResource::convert_value(object, "trips.example.com/v1").unwrap_err();
        assert_eq!(error.problem(), Problem::UnknownType);
    }
}

fn answer(objects: &[Value]) -> Value {
    let review = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "ConversionReview",
        "request": {"uid": "7", "desiredAPIVersion": "trips.example.com/v2", "objects": objects},
    });
    json!(convert_review(from_value(review).unwrap()))["response"].take()
}

#[test]
fn a_review_converts_its_objects_in_order() {
    let objects = ["v1", "v2", "v3"].map(|version| caravan(version, json!({"motto": version})));
    let response = answer(&objects);
    assert_eq!((&response["uid"], &response["result"]["status"]), (&json!("7"), &json!("Success")));
    assert_eq!(response["convertedObjects"], json!(objects.map(|object| convert(&object, "v2"))));
}

#[test]
fn one_failure_fails_the_review() {
    let response = answer(&[caravan("v1", json!({})), caravan("v1", json!({"weightKg": -1}))]);
    assert_eq!((&response["uid"], &response["result"]["status"]), (&json!("7"), &json!("Failure")));
    assert!(response["result"]["message"].as_str().unwrap().contains("spec.weightKg"));
    assert_eq!(response["convertedObjects"], json!([]));
}

#[test]
fn what_a_manager_applied_in_another_version_is_extracted_in_this_one() {
    let spec = json!({"insurance": "basic", "team": {"chief": "Ada", "size": 3}, "days": 7,
        "animals": [{"name": "a", "load": 1}, {"name": "b", "load": 2}]});
    let mut object = caravan("v3", spec);
    let camels = json!({r#"k:{"nick":"b"}"#: {".": {}, "f:nick": {}}});
    let entry = |manager, version: &str, fields| {
        let api_version = format!("trips.example.com/{version}");
        json!({"manager": manager, "operation": "Apply", "apiVersion": api_version, "fieldsV1": {"f:spec": fields}})
    };
    object["metadata"]["managedFields"] = json!([
        entry("old", "v1", json!({"f:leader": {}, "f:days": {}})),
        entry("keyed", "v2", json!({"f:animals": {r#"k:{"name":"b"}"#: {".": {}, "f:name": {}}}})),
        entry("gone", "v0", json!({"f:camels": camels})),
    ]);
    let live: v3::Caravan = from_value(object).unwrap();
    let owned = |manager| live.extract(manager).map(|partial| partial.as_json()["spec"].clone());
    assert_eq!(owned("old"), Ok(json!({"team": {"chief": "Ada"}, "days": 7})));
    assert_eq!(owned("keyed"), Ok(json!({"animals": [{"name": "b"}]})));
    assert!(owned("gone").unwrap_err().to_string().contains("trips.example.com/v0"));
}
