//! Durations, keyed lists, functions that see the whole object, and the rules that may lose data.

use serde_json::{Value, json};

use crate::ferries::{assert_equal_specs, convert, edited, ferry};
use crate::support::{remove, with_record};

#[test]
fn a_duration_is_written_as_go_writes_it() {
    for (text, seconds) in [("0s", 0), ("59s", 59), ("10m0s", 600), ("-25h0m1s", -90_001)] {
        assert_equal_specs(
            json!({"crossing": text, "waits": [text]}),
            json!({"crossingSeconds": seconds, "waits": [seconds]}),
        );
    }
}

#[test]
fn a_duration_keeps_its_spelling_until_it_is_edited() {
    for (text, seconds) in [("10m", json!(600)), ("1.9s", json!(1)), ("soon", Value::Null)] {
        let spec = json!({"crossing": text});
        assert_eq!(
            edited("v1", &spec, "v2", |it| assert_eq!(it["crossingSeconds"], seconds)),
            spec
        );
        assert_eq!(
            edited("v1", &spec, "v2", |it| it["crossingSeconds"] = json!(5))["crossing"],
            "5s"
        );
    }
    let too_long = json!({"crossingSeconds": i64::MIN});
    assert_eq!(edited("v2", &too_long, "v1", |spec| assert_eq!(*spec, json!({}))), too_long);
}

#[test]
fn a_lossy_change_carries_only_a_value_that_has_no_equal() {
    let new = convert(&ferry("v1", json!({"grace": "10m"})), "v2");
    assert_eq!(new, ferry("v2", json!({"graceSeconds": 600})));
    assert_eq!(convert(&new, "v1")["spec"], json!({"grace": "10m0s"}));
    let odd = json!({"grace": "soon"});
    assert_eq!(edited("v1", &odd, "v2", |_| {}), odd);
}

#[test]
fn a_dropped_field_leaves_nothing_to_carry() {
    for (old, new) in [
        (json!({"sails": 2, "steam": {"coal": 1}}), json!({})),
        (json!({"steam": {"coal": 1, "boiler": "b"}}), json!({"motor": "b"})),
    ] {
        assert_eq!(convert(&ferry("v1", old), "v3"), ferry("v3", new));
    }
}

#[test]
fn a_map_is_a_list_sorted_by_key() {
    assert_equal_specs(
        json!({"menu": {"tea": 2, "bun": 3}, "cabins": {"b": {"beds": 1}, "a": {}}}),
        json!({
            "menu": [{"name": "bun", "price": 3}, {"name": "tea", "price": 2}],
            "cabins": [{"door": "a"}, {"door": "b", "berths": 1}],
        }),
    );
    assert_equal_specs(json!({"menu": {}}), json!({"menu": []}));
}

#[test]
fn a_list_keeps_its_order_and_other_fields_through_edits_to_the_map() {
    let spec = json!({"cabins": [{"door": "c", "view": "sea"}, {"door": "d"}, {"door": "b"}]});
    let spec = edited("v2", &spec, "v1", |spec| {
        remove(&mut spec["cabins"], "d");
        spec["cabins"]["c"]["beds"] = json!(4);
        spec["cabins"]["a"] = json!({});
    });
    let expected = json!([{"door": "c", "view": "sea", "berths": 4}, {"door": "b"}, {"door": "a"}]);
    assert_eq!(spec["cabins"], expected);
}

#[test]
fn items_that_a_map_cannot_hold_outlast_edits_to_other_keys() {
    let [noted, free, nameless, first, last] = [
        json!({"name": "tea", "price": 2, "note": "hot"}),
        json!({"name": "ice"}),
        json!({"price": 9}),
        json!({"name": "bun", "price": 1}),
        json!({"name": "bun", "price": 3}),
    ];
    let spec = json!({"menu": [noted, free, nameless, first, last]});
    let dearer = edited("v2", &spec, "v1", |spec| {
        assert_eq!(spec["menu"], json!({"tea": 2, "bun": 3}));
        spec["menu"]["tea"] = json!(5);
    });
    let tea = json!({"name": "tea", "price": 5, "note": "hot"});
    assert_eq!(dearer["menu"], json!([tea, free, nameless, first, last]));

    let replaced = edited("v2", &spec, "v1", |spec| spec["menu"] = json!({"ice": 1}));
    assert_eq!(replaced["menu"], json!([nameless, {"name": "ice", "price": 1}]));
}

#[test]
fn a_forged_order_adds_no_entry_and_changes_no_value() {
    let order =
        json!([{"item": {"name": "gin", "price": 0}}, {"rest": {"name": "tea", "price": 0}}]);
    let old = ferry("v1", json!({"menu": {"tea": 2}}));
    let forged = with_record(&old, json!({".spec": {"=x-crdsmith/v2/order/menu": order}}));
    assert_eq!(convert(&forged, "v2"), convert(&old, "v2"));
}

#[test]
fn a_function_sees_the_object_in_the_version_that_it_converts_from() {
    assert_equal_specs(
        json!({"length": 3, "unit": "dam"}),
        json!({"metres": 30, "shownIn": "dam"}),
    );
    assert_equal_specs(json!({"length": 3}), json!({"metres": 3}));
}

#[test]
fn an_original_goes_once_the_rest_of_the_object_gives_the_value_another_meaning() {
    let spec = json!({"metres": 37, "shownIn": "dam"});
    let after = |key: &str, value: Value| {
        edited("v3", &spec, "v1", |spec| spec[key] = value)["metres"].take()
    };
    assert_eq!(after("length", json!(3)), 37);
    assert_eq!(after("port", json!("Dover")), 37);
    assert_eq!(after("length", json!(4)), 40);
    assert_eq!(after("unit", json!("m")), 3);
}
