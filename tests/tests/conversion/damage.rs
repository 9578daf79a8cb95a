//! Annotations that someone has edited or forged, or that a later release has written.

use crdsmith_runtime::convert::Problem;
use serde_json::{Value, json};

use crate::crds::AnyResource;
use crate::support::{RECORD, VERSIONS, caravan, convert, try_convert, with_leaf, with_record};

fn rich() -> Value {
    let spec = json!({
        "insurance": "full",
        "pace": "Gallop",
        "weight": {"total": "2t", "exact": true},
        "animals": [{"name": "a", "age": 1, "bells": ["tin"]}],
        "scouts": [{"name": "a"}, {"name": "b"}],
        "guards": [{"id": 1, "shift": "day"}],
        "stops": [{"town": "a", "inn": "A"}, {"town": "b"}],
        "wells": [{"depth": 3}],
        "route": {"start": "a", "end": "b"},
    });
    caravan("v3", spec)
}

/// The JSON pointer of each value inside one.
fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, inner)| {
            pointers(inner, format!("{at}/{}", key.replace('/', "~1")), all);
        }),
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(i, inner)| pointers(inner, format!("{at}/{i}"), all));
        }
        _ => {}
    }
    all.push(at);
}

#[test]
fn no_damage_to_a_record_gives_a_wrong_type_or_an_unknown_field() {
    let old = convert(&rich(), "v1");
    let record: Value = old["metadata"]["annotations"][RECORD].as_str().unwrap().parse().unwrap();
    let values = json!([
        null, true, -1, u64::MAX, 1.5, "text", "é234567é", [], {}, [{}], [null], [[7]], [["Trot"]],
        [[[{"name": 1}]]], {"start": 1}, [{"depth": "deep"}], {"=zzz": 1}, [u64::MAX, "0000000", 9],
    ]);
    let mut places = Vec::new();
    pointers(&record, String::new(), &mut places);
    for place in places {
        for value in values.as_array().unwrap() {
            let (mut damaged, mut record) = (old.clone(), record.clone());
            *record.pointer_mut(&place).unwrap() = value.clone();
            damaged["metadata"]["annotations"][RECORD] = record.to_string().into();
            for version in ["v2", "v3"] {
                let verdict = AnyResource::validate_value_strict(&convert(&damaged, version), None);
                let found = verdict.err().map(|errors| errors.to_string()).unwrap_or_default();
                let is_wrong = found.contains("must be of type") || found.contains("x-crdsmith");
                assert!(!is_wrong, "{place} = {value}: {found}");
            }
        }
    }
}

/// Checks that a field which was planted in both formats shows in no version, on any trip.
#[track_caller]
fn assert_never_restored(version: &str, parent: &str, key: &str, value: Value) {
    let mut clean = caravan(version, json!({}));
    clean["status"] = json!({});
    let record = json!({format!(".{parent}"): {format!("={key}"): value}});
    for planted in [with_record(&clean, record), with_leaf(&clean, parent, key, &value)] {
        for way in VERSIONS.map(|first| VERSIONS.map(|second| [first, second, "v3"])).as_flattened()
        {
            let mut objects = [planted.clone(), clean.clone()];
            for version in way {
                objects = objects.map(|object| convert(&object, version));
                assert_eq!(objects[0][parent], objects[1][parent], "{planted} by {way:?}");
            }
        }
    }
}

#[test]
fn only_what_the_version_could_not_hold_is_restored() {
    assert_never_restored("v1", "status", "phase", json!("Ready"));
    assert_never_restored("v1", "spec", "note", json!("both have it"));
    assert_never_restored("v2", "status", "phase", json!("Ready"));
    assert_never_restored("v2", "status", "distance", json!(1));
    assert_never_restored("v2", "spec", "unknown", json!(1));
    assert_never_restored("v2", "spec", "x-crdsmith/v1/wrapper/crew", json!({"size": 1}));

    let honest = with_leaf(&caravan("v1", json!({})), "spec", "insurance", &json!("full"));
    assert_eq!(convert(&honest, "v3"), caravan("v3", json!({"insurance": "full"})));
}

#[test]
fn what_is_not_restored_can_still_be_recovered() {
    let old = with_leaf(&caravan("v1", json!({})), "spec", "retired", &json!("keep me"));
    let record = &convert(&convert(&old, "v2"), "v3")["metadata"]["annotations"][RECORD];
    assert!(
        record.as_str().unwrap().contains(r#"/unplaced/v1/spec.retired":"keep me""#),
        "{record}"
    );
}

/// Each unplaced field is kept under its whole path, which here would come to 100 GB.
#[test]
fn many_unplaced_fields_under_a_long_key_fail_without_a_copy_of_it_for_each() {
    let key = "k".repeat(1 << 20);
    let fields = Value::from_iter((0..100_000).map(|index| (format!("={index}"), 1)));
    let object = caravan("v1", json!({"goods": {&key: {}}}));
    let object = with_record(&object, json!({".spec": {".goods": {format!(".{key}"): fields}}}));
    assert_eq!(try_convert(&object, "v2").map(drop).unwrap_err().problem(), Problem::TooLarge);
}

#[test]
fn list_keys_that_no_schema_would_have_find_no_item() {
    let object = caravan("v1", json!({"camels": [{"nick": "Bo"}]}));
    for (length, age) in [(10, json!(4)), (2000, Value::Null)] {
        let list =
            json!({"keys": ["nick", "k".repeat(length)], "items": [[["Bo", null], {"=age": 4}]]});
        let new = convert(&with_record(&object, json!({".spec": {".camels": list}})), "v2");
        assert_eq!(new["spec"]["animals"][0]["age"], age);
    }
}

#[test]
fn a_record_of_another_version_is_dropped() {
    let mut planted = convert(&caravan("v2", json!({"port": 80})), "v1");
    planted["apiVersion"] = "trips.example.com/v2".into();
    assert_eq!(convert(&planted, "v1"), caravan("v1", json!({})));
}

#[test]
fn a_corrupt_annotation_is_left_and_the_others_are_restored() {
    let mut old = with_leaf(&caravan("v1", json!({})), "spec", "host", &json!("inn"));
    let (key, text) =
        old["metadata"]["annotations"].as_object_mut().unwrap().iter_mut().next().unwrap();
    *text = text.as_str().unwrap().replace("inn", "ink").into();
    let corrupt = json!({key: text});
    let new = convert(&with_leaf(&old, "spec", "insurance", &json!("full")), "v3");
    assert_eq!(
        (&new["spec"], &new["metadata"]["annotations"]),
        (&json!({"insurance": "full"}), &corrupt)
    );
}

#[test]
fn other_annotations_and_later_formats_pass_through() {
    let mut object = rich();
    object["metadata"]["annotations"] = json!({"team": "a", "v3.carried.crdsmith/data": "{}"});
    assert_eq!(convert(&convert(&object, "v1"), "v3"), object);
}
