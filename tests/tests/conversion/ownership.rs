//! What a field manager owns, moved from one version's paths to another's.

use std::collections::BTreeSet;

use crdsmith_engine::convert::{Kind, MovedFields};
use crdsmith_engine::managed::{FieldSet, Structure};
use crdsmith_runtime::CustomObject;
use serde_json::{Value, json};

use crate::crds::trips_example_com::v1::Caravan;
use crate::ferries::{self, crds::trips_example_com::v1::Ferry, ferry};
use crate::random_trips::for_each_object;
use crate::support::{VERSIONS, caravan, convert};

/// Moves a set within `spec`, written in the version of `old`, to that of `new`.
fn moved(kind: &Kind<'_>, spec: Value, old: &Value, new: &Value) -> MovedFields {
    let fields = FieldSet::parse(&json!({"f:spec": spec}));
    kind.move_fields(&fields, old["apiVersion"].as_str().unwrap(), new).unwrap()
}

fn of_caravan(from: &str, spec: Value, fields: Value, to: &str) -> Value {
    let old = caravan(from, spec);
    moved(Caravan::conversions().unwrap(), fields, &old, &convert(&old, to)).fields.to_value()["f:spec"].take()
}

#[test]
fn a_field_in_an_item_moves_without_the_item_or_its_key() {
    let spec = json!({"cabins": {"a": {"beds": 2}, "b": {"beds": 1}}});
    let (old, kind) = (ferry("v1", spec), Ferry::conversions().unwrap());
    let new = ferries::convert(&old, "v2");
    let in_map = json!({"f:cabins": {"f:a": {"f:beds": {}}, "f:b": {".": {}, "f:beds": {}}}});
    let in_list = json!({"f:cabins": {
        r#"k:{"door":"a"}"#: {"f:berths": {}},
        r#"k:{"door":"b"}"#: {".": {}, "f:door": {}, "f:berths": {}},
    }});
    assert_eq!(moved(kind, in_map.clone(), &old, &new).fields.to_value()["f:spec"], in_list);
    assert_eq!(moved(kind, in_list, &new, &old).fields.to_value()["f:spec"], in_map);
}

#[test]
fn an_atomic_list_is_divided_and_a_part_of_one_is_all_of_it() {
    let camels = json!({"camels": [{"nick": "Bo", "load": 1}]});
    let bo = r#"k:{"name":"Bo"}"#;
    let divided = json!({"f:animals": {bo: {".": {}, "f:name": {}, "f:load": {}}}});
    assert_eq!(of_caravan("v1", camels, json!({"f:camels": {}}), "v3"), divided);
    let animals = json!({"animals": [{"name": "Bo", "load": 1}]});
    let part = json!({"f:animals": {bo: {"f:load": {}}}});
    assert_eq!(of_caravan("v2", animals, part, "v1"), json!({"f:camels": {}}));
}

#[test]
fn swapped_split_and_nested_fields_keep_their_own_owners() {
    let spec = json!({"left": "l", "right": "r", "address": "inn:80", "leader": "Ada"});
    let fields = json!({".": {}, "f:left": {}, "f:address": {}, "f:leader": {}});
    let expected =
        json!({".": {}, "f:right": {}, "f:host": {}, "f:port": {}, "f:team": {"f:chief": {}}});
    assert_eq!(of_caravan("v1", spec, fields, "v3"), expected);
}

#[test]
fn a_field_with_no_place_is_lacking_by_the_rules_and_untraced_without_them() {
    let (kind, old) = (
        Caravan::conversions().unwrap(),
        caravan("v1", json!({"motto": "m", "leader": "Ada", "note": "n"})),
    );
    let (fields, new) = (json!({"f:motto": {}, "f:leader": {}, "f:note": {}}), convert(&old, "v2"));
    let by_rules = moved(kind, fields.clone(), &old, &new);
    assert_eq!((by_rules.lacking, by_rules.untraced), (vec!["spec.motto".to_owned()], vec![]));
    let blind = moved(&Kind { links: &[], ..*kind }, fields, &old, &new);
    assert_eq!(blind.untraced, ["spec.leader", "spec.motto"]);
    assert_eq!(blind.fields.to_value(), json!({"f:spec": {"f:note": {}}}));
}

/// Whoever owns all of an object still does, but for what a rule supplies.
#[test]
fn the_owner_of_every_value_owns_every_value_in_each_version() {
    let kind = Caravan::conversions().unwrap();
    let structure = |object: &Value| {
        let mut tables = kind.versions.iter().map(|version| version.table);
        Structure(tables.find(|it| object["apiVersion"] == it.api_version).unwrap().schema)
    };
    // An object or list with nothing in it has no value to own.
    fn leaves(value: &Value, at: String) -> Vec<String> {
        match value {
            Value::Object(fields) => {
                fields.iter().flat_map(|(key, it)| leaves(it, format!("{at}.{key}"))).collect()
            }
            Value::Array(items) => {
                items.iter().flat_map(|it| leaves(it, format!("{at}[]"))).collect()
            }
            _ => vec![format!("{at}={value}")],
        }
    }
    for_each_object(|_, old, rng| {
        let mut new = convert(&old, rng.choice(VERSIONS).unwrap());
        // The server cannot manage the fields of a list whose keys are missing or repeated.
        let animals = new["spec"]["animals"].as_array().map_or(&[][..], Vec::as_slice);
        let names = BTreeSet::from_iter(animals.iter().filter_map(|it| it["name"].as_str()));
        if names.len() < animals.len() {
            return;
        }
        let fields = FieldSet::of(&old, structure(&old));
        let moved = kind.move_fields(&fields, old["apiVersion"].as_str().unwrap(), &new).unwrap();
        assert_eq!(moved.untraced, [""; 0], "{old}\n{new}");
        if old["spec"].get("insurance").is_none() {
            new["spec"].as_object_mut().unwrap().remove("insurance");
        }
        let owned = moved.fields.extract(&new, structure(&new), &FieldSet::default).unwrap().value;
        let [owned, all] =
            [&owned, &new].map(|it| leaves(it.get("spec").unwrap_or(&json!({})), String::new()));
        assert_eq!(owned, all, "{old}\n{new}");
    });
}

#[test]
fn sets_are_joined_without_losing_a_place_that_is_owned_itself() {
    let [a, b] =
        [json!({"f:a": {}, "f:b": {"f:c": {}}}), json!({"f:a": {"f:x": {}}, "f:b": {"f:d": {}}})];
    let both = json!({"f:a": {".": {}, "f:x": {}}, "f:b": {"f:c": {}, "f:d": {}}});
    assert_eq!(FieldSet::parse(&a).union(&FieldSet::parse(&b)).to_value(), both);
}
