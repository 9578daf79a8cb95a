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

/// The text of an annotation with these members, and the sum that goes with them.
fn sealed(entry: &Value) -> String {
    let text = format!(r#"{{"in":{},"at":{},"value":{}"#, entry["in"], entry["at"], entry["value"]);
    let sum = text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |sum, byte| {
        (sum ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    format!(r#"{text},"sum":"{sum:016x}"}}"#)
}

/// Why the server would refuse the object in v2 or v3, once an annotation has this text.
fn faults(old: &Value, key: &str, text: &str) -> String {
    let mut damaged = old.clone();
    damaged["metadata"]["annotations"][key] = text.into();
    let verdict = |version| AnyResource::validate_value_strict(&convert(&damaged, version), None);
    let errors = ["v2", "v3"].into_iter().filter_map(|version| verdict(version).err());
    errors.map(|errors| errors.to_string()).collect()
}

#[test]
fn damage_leaves_the_object_valid_and_a_forged_sum_gives_no_wrong_type() {
    let old = convert(&rich(), "v1");
    let four_wells = json!([{"depth": 1}, {"depth": 2}, {"depth": 3}, {"depth": 4}]);
    let values = json!([
        null, true, -1, 1.5, "text", [], {}, [{}], [null], [[7]], [["Trot"]], [[[{"name": 1}]]],
        {"start": 1}, [{"depth": "deep"}], four_wells,
    ]);
    for key in carried(&old) {
        let text = old["metadata"]["annotations"][&key].as_str().unwrap();
        let entry: Value = text.parse().unwrap();
        assert_eq!(sealed(&entry), text);
        for value in values.as_array().unwrap() {
            for member in ["in", "at", "value"] {
                let mut edited = entry.clone();
                edited[member] = value.clone();
                let forged = sealed(&edited);
                let found = faults(&old, &key, &forged);
                assert!(!found.contains("must be of type"), "{key} = {forged}: {found}");
                let unsealed = [&forged[..forged.len() - 18], &text[text.len() - 18..]].concat();
                assert_eq!(faults(&old, &key, &unsealed), "", "{key} = {unsealed}");
            }
            assert_eq!(faults(&old, &key, &value.to_string()), "");
        }
        for cut_short in ["", &text[..text.len() - 1]] {
            assert_eq!(faults(&old, &key, cut_short), "");
        }
    }
}

#[test]
fn a_refused_annotation_is_left_and_the_others_are_restored() {
    let mut old =
        convert(&caravan("v2", json!({"animals": [{"name": "a", "age": 1}], "port": 80})), "v1");
    let key = carried(&old).into_iter().find(|key| key.contains("age")).unwrap();
    let text = old["metadata"]["annotations"][&key].as_str().unwrap().replace(":1,", ":2,");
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
