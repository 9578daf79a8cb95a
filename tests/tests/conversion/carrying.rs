//! Carried data meets edits, the server's defaults and its limits.

use crdsmith_runtime::convert::Problem;
use serde_json::{Value, json};

use crate::support::{VERSIONS, caravan, carried, convert, edited, remove, try_convert};

#[test]
fn keyed_items_keep_their_data_through_edits_and_reordering() {
    let animals = json!({"animals": [{"name": "a", "age": 1}, {"name": "b", "age": 2}, {"name": "c", "age": 3}]});
    let spec = edited("v2", animals, "v1", |spec| {
        spec["camels"] = json!([{"nick": "new"}, {"nick": "c", "load": 9}, {"nick": "a"}]);
    });
    let expected =
        json!([{"name": "new"}, {"name": "c", "load": 9, "age": 3}, {"name": "a", "age": 1}]);
    assert_eq!(spec["animals"], expected);
}

#[test]
fn a_stored_value_that_its_schema_no_longer_allows_returns() {
    let wells = json!([{"depth": 1}, {"depth": 2}, {"depth": 3}, {}]);
    for (home, spec) in [
        ("v2", json!({"animals": [{"name": "a", "age": -1}]})),
        ("v3", json!({"insurance": "basic", "wells": wells, "guards": [{"id": 1}, {"id": 1}]})),
        // One function gives nothing for its value, and the other cannot take its own.
        ("v2", json!({"water": "plenty"})),
        ("v1", json!({"water": 300})),
    ] {
        let object = caravan(home, spec);
        for through in VERSIONS {
            assert_eq!(convert(&convert(&object, through), home), object);
        }
    }
}

#[test]
fn serde_jsons_private_key_is_carried_like_any_other() {
    let object = caravan("v2", json!({"extra": {"a": {"$serde_json::private::RawValue": "[1]"}}}));
    assert_eq!(convert(&convert(&object, "v1"), "v2"), object);
}

#[test]
fn deleting_what_holds_carried_data_deletes_it() {
    let mut old = convert(&caravan("v2", json!({"scout": {"rank": 1}})), "v1");
    assert_eq!(old["spec"], json!({"scout": {}}));
    remove(&mut old["spec"], "scout");
    assert_eq!(convert(&old, "v2"), caravan("v2", json!({})));
}

#[test]
fn deleting_what_held_a_value_without_an_equal_deletes_it() {
    let mut old = convert(&caravan("v2", json!({"weight": "plenty"})), "v1");
    remove(&mut old, "spec");
    let new = convert(&old, "v2");
    assert_eq!((new.get("spec"), carried(&new)), (None, vec![]));
}

#[test]
fn a_null_left_by_server_side_apply_does_not() {
    let scout = json!({"scout": {"name": "Cy", "rank": 1}});
    let spec = edited("v2", scout, "v1", |spec| spec["scout"] = Value::Null);
    assert_eq!(spec, json!({"scout": {"rank": 1}}));
}

#[test]
fn an_edit_wins_over_a_carried_value_but_a_default_does_not() {
    let permit = || json!({"permit": {"id": 4}});
    assert_eq!(edited("v2", permit(), "v1", |spec| spec["permit"] = json!("none")), permit());

    let mut old = convert(&caravan("v2", permit()), "v1");
    old["spec"]["permit"] = json!("forged");
    let new = convert(&old, "v2");
    assert_eq!(new["spec"], json!({}));
    assert_eq!(convert(&new, "v1"), caravan("v1", json!({"permit": "forged"})));
}

/// What server-side apply does when it converts an object with and without the omitted fields.
fn applied(before: Value, after: Value) -> Value {
    let [mut merged, pruned] = [before, after].map(|spec| convert(&caravan("v3", spec), "v1"));
    let annotations = merged["metadata"]["annotations"].as_object_mut().unwrap();
    annotations.retain(|key, _| pruned["metadata"]["annotations"].get(key).is_some());
    convert(&merged, "v3")["spec"].take()
}

#[test]
fn an_apply_that_omits_a_carried_field_item_or_member_removes_only_that() {
    let whole = json!({
        "insurance": "full",
        "animals": [{"name": "a", "age": 1, "bells": ["tin", "brass"]}, {"name": "b", "age": 2}],
        "guards": [{"id": 1, "shift": "day"}, {"id": 2, "shift": "night"}],
        "route": {"start": "a", "end": "b"},
        "wells": [{"depth": 1}],
    });
    let omissions = [
        ("/animals/0", "age"),
        ("/animals/0", "bells"),
        ("/animals/0/bells", "0"),
        ("/guards", "0"),
        ("/guards/1", "shift"),
        ("/route", "end"),
        ("", "route"),
        ("", "wells"),
    ];
    for (parent, key) in omissions {
        let mut rest = whole.clone();
        match rest.pointer_mut(parent).unwrap() {
            Value::Array(items) => drop(items.remove(key.parse().unwrap())),
            object => remove(object, key),
        }
        assert_eq!(applied(whole.clone(), rest.clone()), rest, "{parent}/{key}");
    }
}

#[test]
fn thousands_of_keyed_items_fit() {
    let guards = Value::from_iter((0..3000).map(|id| json!({"id": id, "shift": "night"})));
    let object = caravan("v3", json!({"insurance": "basic", "guards": guards}));
    assert_eq!(convert(&convert(&object, "v1"), "v3"), object);
}

#[test]
fn unknown_fields_are_kept() {
    let mut object = caravan(
        "v3",
        json!({"insurance": "basic", "future": [1], "route": {"start": "a", "future": {"x": null}}}),
    );
    object["future"] = json!(true);
    let old = convert(&object, "v1");
    assert_eq!((&old["spec"], &old["future"]), (&json!({"future": [1]}), &json!(true)));
    assert_eq!(convert(&old, "v3"), object);
}

#[test]
fn what_only_one_version_preserves_is_carried() {
    let spec = || json!({"crates": [{"label": "a", "free": 1}], "sacks": {"rice": {"kg": 2}}});
    let returned = edited("v2", spec(), "v1", |spec| {
        assert_eq!(spec["crates"], json!([{"label": "a"}]));
        // The server empties an object under `additionalProperties: true`.
        spec["sacks"]["rice"] = json!({});
    });
    assert_eq!(returned, spec());
}

#[test]
fn an_object_may_lack_its_spec_and_its_metadata() {
    let object = json!({"apiVersion": "trips.example.com/v3", "kind": "Caravan", "status": {"distance": 1.5}});
    let old = convert(&object, "v1");
    assert_eq!((old.get("spec"), &old["status"]), (None, &json!({})));
    assert_eq!(convert(&old, "v3"), object);
}

#[test]
fn annotations_may_fill_the_limit_but_not_pass_it() {
    let with_padding = |bytes: usize| {
        let mut object = caravan("v1", json!({"motto": "on"}));
        object["metadata"]["annotations"] = json!({"p": "x".repeat(bytes)});
        try_convert(&object, "v2")
    };
    let small = with_padding(0).unwrap();
    let annotations = small["metadata"]["annotations"].as_object().unwrap().iter();
    let used: usize = annotations.map(|(key, text)| key.len() + text.as_str().unwrap().len()).sum();
    with_padding(262_144 - used).unwrap();
    let error = with_padding(262_145 - used).unwrap_err();
    assert_eq!(error.problem(), Problem::TooLarge);
    assert!(error.to_string().contains("256 KiB"), "{error}");
}

#[test]
fn data_too_wide_or_too_deep_to_carry_is_refused() {
    let leaves: Value = (0..20_000).map(|index| (index.to_string(), index)).collect();
    let wide = json!({"k".repeat(200_000): leaves});
    let deep = json!({"deep": (0..125).fold(json!(1), |inner, _| json!([inner]))});
    for extra in [wide, deep] {
        let error = try_convert(&caravan("v2", json!({"extra": extra})), "v1").unwrap_err();
        assert_eq!(error.problem(), Problem::TooLarge);
    }
}
