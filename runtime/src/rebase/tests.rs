use std::collections::BTreeSet;

use crdsmith_engine::schema::Schema;
use k8s_openapi::api::core::v1::{Container, Toleration};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{from_value, json};

use super::*;

/// What is stored once a program has changed it through the type `T`.
fn changed<T: Serialize + DeserializeOwned>(
    stored: &Value,
    change: impl FnOnce(&mut T),
) -> Option<Value> {
    let mut typed: T = from_value(stored.clone()).unwrap();
    let before = json!(typed);
    change(&mut typed);
    rebase(stored, &before, json!(typed), Structure(&Schema::ANY), Intent::Edit).ok()
}

#[test]
fn filling_a_required_field_keeps_unknown_ones_and_invents_nothing() {
    let stored = json!([{"image": "a", "novel": 1}, {"image": "b"}]);
    let fill = |all: &mut Vec<Container>| all[0].name = "db".into();
    assert_eq!(
        changed(&stored, fill).unwrap(),
        json!([{"name": "db", "image": "a", "novel": 1}, {"image": "b"}])
    );
}

#[test]
fn an_unknown_field_stays_with_its_named_item_through_any_edits() {
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let item =
            |number: usize| json!({"name": format!("c{number}"), "image": "old", "novel": number});
        let mut expected = Vec::from_iter((0..random.usize(..5)).map(item));
        let stored = json!(expected);
        for step in 0..random.usize(..5) {
            let index = random.usize(..=expected.len());
            match random.u8(..4) {
                0 => expected.insert(index, json!({"name": format!("new{step}")})),
                1 => random.shuffle(&mut expected),
                2 if index < expected.len() => drop(expected.remove(index)),
                _ => expected.iter_mut().skip(index).for_each(|item| item["image"] = "new".into()),
            }
        }
        let edit = |all: &mut Vec<Container>| *all = from_value(json!(expected)).unwrap();
        assert_eq!(changed(&stored, edit), Some(json!(expected)), "seed {seed}");
    }
}

#[test]
fn an_item_without_a_name_is_known_by_its_strings_and_never_guessed() {
    let stored = json!([{"key": "a", "novel": 1}, {"key": "b"}]);
    let edit = |change: fn(&mut Vec<Toleration>)| changed(&stored, change);
    let waits = |all: &mut Vec<Toleration>| {
        all[0].toleration_seconds = Some(1);
        all.reverse();
    };
    assert_eq!(
        edit(waits).unwrap(),
        json!([{"key": "b"}, {"key": "a", "novel": 1, "tolerationSeconds": 1}])
    );
    assert_eq!(
        edit(|all| all[1].key = Some("c".into())).unwrap(),
        json!([stored[0], {"key": "c"}])
    );
    assert_eq!(edit(|all| drop(all.remove(0))).unwrap(), json!([{"key": "b"}]));
    assert_eq!(edit(|all| all[0].key = Some("c".into())), None);

    let rename = |all: &mut Vec<Container>| all[0].name = "b".into();
    assert_eq!(changed(&json!([{"name": "a", "image": "x", "novel": 1}]), rename), None);
}

#[test]
fn a_set_that_has_sorted_its_members_loses_the_right_one() {
    let remove = |set: &mut BTreeSet<String>| _ = set.remove("b");
    assert_eq!(changed(&json!(["b", "a", "a"]), remove).unwrap(), json!(["a"]));
}

#[test]
fn a_struct_that_the_type_left_out_keeps_its_unknown_fields() {
    let (stored, after) = (json!({"a": {"novel": 1}}), json!({"a": {"known": 2}}));
    let result = rebase(&stored, &json!({}), after, Structure(&Schema::ANY), Intent::Edit);
    assert_eq!(result.unwrap(), json!({"a": {"known": 2, "novel": 1}}));
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
struct Limit {
    #[serde(skip_serializing_if = "Option::is_none")]
    cpu: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory: Option<f64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
struct Selector {
    #[serde(skip_serializing_if = "Option::is_none")]
    app: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    zone: Option<String>,
}

/// Up to five objects, each of which has some of `keys`.
fn sparse_items(random: &mut fastrand::Rng, keys: [&str; 2], values: [Value; 2]) -> Vec<Value> {
    let count = random.usize(..6);
    let mut field = |key| Some((key, values.get(random.usize(..3))?.clone()));
    Vec::from_iter((0..count).map(|_| Value::from_iter(keys.into_iter().filter_map(&mut field))))
}

#[test]
fn sparse_items_with_respelt_numbers_are_stored_as_the_program_left_them() {
    for seed in 0..2_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let stored = json!(sparse_items(&mut random, ["cpu", "memory"], [json!(1), json!(2)]));
        let mut expected: Vec<Limit> = from_value(stored.clone()).unwrap();
        let index = random.usize(..=expected.len());
        match random.u8(..4) {
            0 => expected.insert(index, Limit::default()),
            1 => random.shuffle(&mut expected),
            2 if index < expected.len() => drop(expected.remove(index)),
            _ => expected.iter_mut().skip(index).for_each(|item| item.cpu = Some(1.5)),
        }
        let result = changed(&stored, |all: &mut Vec<Limit>| all.clone_from(&expected)).unwrap();
        assert!(from_value::<Vec<Limit>>(result).unwrap() == expected, "seed {seed}");
    }
}

#[test]
fn each_member_of_a_sorted_set_keeps_its_own_unknown_field() {
    for seed in 0..2_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut stored = sparse_items(&mut random, ["app", "zone"], [json!("a"), json!("b")]);
        let mut seen = BTreeSet::new();
        stored.retain(|item| seen.insert(item.to_string()));
        stored.iter_mut().enumerate().for_each(|(index, item)| item["novel"] = index.into());
        let remove = |set: &mut BTreeSet<Selector>| set.retain(|it| it.app.as_deref() != Some("a"));
        let mut result: Vec<Value> = from_value(changed(&json!(stored), remove).unwrap()).unwrap();
        result.sort_by_key(|item| item["novel"].as_u64());
        stored.retain(|item| item["app"] != "a");
        assert_eq!(result, stored, "seed {seed}");
    }
}

#[test]
fn strings_that_several_items_have_or_none_keeps_do_not_say_which_item_it_is() {
    let ports = json!([{"effect": "a", "tolerationSeconds": 1, "novel": 1}, {"effect": "a", "tolerationSeconds": 2, "novel": 2}]);
    let edit = |all: &mut Vec<Toleration>| {
        all.remove(0);
        all[0].toleration_seconds = Some(3);
    };
    assert_eq!(changed(&ports, edit), None);
    let switch = |all: &mut Vec<Selector>| all[0] = Selector { app: None, zone: Some("z".into()) };
    assert_eq!(changed(&json!([{"app": "a", "novel": 1}]), switch), None);
}

#[test]
fn an_apply_gives_up_a_field_that_the_type_skips_unless_it_began_as_an_extract() {
    let schema = Schema { properties: &[("paused", &Schema::ANY)], ..Schema::ANY };
    let (stored, empty) = (json!({"paused": false, "novel": false}), json!({}));
    let result =
        |intent| rebase(&stored, &empty, empty.clone(), Structure(&schema), intent).unwrap();
    assert_eq!(result(Intent::Apply), json!({"novel": false}));
    assert_eq!(result(Intent::ApplyExtract), stored);
}
