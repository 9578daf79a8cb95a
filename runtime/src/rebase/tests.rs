use std::collections::BTreeSet;

use crdsmith_engine::schema::Schema;
use k8s_openapi::api::core::v1::{Container, Toleration};
use serde::{Serialize, de::DeserializeOwned};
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
    rebase(stored, &before, json!(typed), Structure(&Schema::ANY), Invented::Drop).ok()
}

#[test]
fn filling_a_required_field_keeps_unknown_ones_and_invents_nothing() {
    let stored = json!([{"image": "a", "novel": 1}, {"image": "b"}]);
    let fill = |all: &mut Vec<Container>| (all[0].name, all[0].image) = ("db".into(), None);
    assert_eq!(
        changed(&stored, fill).unwrap(),
        json!([{"name": "db", "novel": 1}, {"image": "b"}])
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
    let result = rebase(&stored, &json!({}), after, Structure(&Schema::ANY), Invented::Drop);
    assert_eq!(result.unwrap(), json!({"a": {"known": 2, "novel": 1}}));
}
