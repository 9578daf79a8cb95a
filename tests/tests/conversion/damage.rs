//! Annotations that someone has edited, or that a later release has written.

use serde_json::{Value, json};

use crate::crds::AnyResource;
use crate::support::{caravan, carried, convert};

fn rich() -> Value {
    let spec = json!({
        "insurance": "full",
        "pace": "Gallop",
        "weight": {"total": "2t", "exact": true},
        "animals": [{"name": "a", "age": 1, "bells": ["tin"]}],
        "scouts": [{"name": "a"}, {"name": "b"}],
        "guards": [{"id": 1, "shift": "day"}],
        "wells": [{"depth": 3}],
        "route": {"start": "a", "end": "b"},
    });
    caravan("v3", spec)
}

#[test]
fn no_edit_of_an_annotation_fails_a_conversion_or_makes_the_object_invalid() {
    let old = convert(&rich(), "v1");
    let four_wells = json!([{"depth": 1}, {"depth": 2}, {"depth": 3}, {"depth": 4}]);
    let values = json!([
        null, true, -1, 1.5, "text", [], {}, [{}], [null], [[7]], [["Trot"]], [[[{"name": 1}]]],
        {"start": 1}, [{"depth": "deep"}], four_wells,
    ]);
    for key in carried(&old) {
        let text = old["metadata"]["annotations"][&key].as_str().unwrap();
        let with = |field: &str, value: &Value| {
            let mut entry: Value = text.parse().unwrap();
            entry[field] = value.clone();
            entry.to_string()
        };
        let values = values.as_array().unwrap().iter();
        let edits =
            values.flat_map(|v| [with("value", v), with("in", v), with("at", v), v.to_string()]);
        for edit in edits.chain([String::new(), text[..text.len() - 1].to_owned()]) {
            let mut damaged = old.clone();
            damaged["metadata"]["annotations"][&key] = edit.as_str().into();
            for version in ["v2", "v3"] {
                let verdict = AnyResource::validate_value_strict(&convert(&damaged, version), None);
                assert!(verdict.is_ok(), "{key} = {edit}: {verdict:?}");
            }
        }
    }
}

#[test]
fn a_refused_annotation_is_left_and_the_others_are_restored() {
    let mut old =
        convert(&caravan("v2", json!({"animals": [{"name": "a", "age": 1}], "port": 80})), "v1");
    let key = carried(&old).into_iter().find(|key| key.contains("age")).unwrap();
    let text = old["metadata"]["annotations"][&key].as_str().unwrap().replace(":1}", ":-1}");
    old["metadata"]["annotations"][&key] = text.as_str().into();
    let new = convert(&old, "v2");
    assert_eq!(new["spec"], json!({"animals": [{"name": "a"}], "port": 80}));
    assert_eq!(new["metadata"]["annotations"], json!({key: text}));
}

#[test]
fn other_annotations_and_later_formats_pass_through() {
    let mut object = rich();
    let annotations = json!({"team": "a", "v2.carried.crdsmith/spec.x-0": "{\"value\":1}"});
    object["metadata"]["annotations"] = annotations;
    assert_eq!(convert(&convert(&object, "v1"), "v3"), object);
}
