//! What each kind of rule does.

use crdsmith_runtime::convert::Problem;
use serde_json::{Value, json};

use crate::support::{caravan, carried, convert, edited, try_convert};

/// Each spec becomes the other, with nothing carried.
#[track_caller]
fn assert_equal_specs((a, a_spec): (&str, Value), (b, b_spec): (&str, Value)) {
    let (a_object, b_object) = (caravan(a, a_spec), caravan(b, b_spec));
    assert_eq!(convert(&a_object, b), b_object);
    assert_eq!(convert(&b_object, a), a_object);
}

#[test]
fn fields_move() {
    for (old, new) in [
        (json!({"leader": "Ada"}), json!({"crew": {"leader": "Ada"}})),
        (json!({"camp": {"site": "oasis"}}), json!({"site": "oasis"})),
        (json!({"left": "a", "right": "b"}), json!({"left": "b", "right": "a"})),
        (
            json!({"camels": [{"nick": "Bo", "load": 2}]}),
            json!({"animals": [{"name": "Bo", "load": 2}]}),
        ),
        (json!({"goods": {"salt": {"qty": 3}}}), json!({"goods": {"salt": {"count": 3}}})),
    ] {
        assert_equal_specs(("v1", old), ("v2", new));
    }
}

#[test]
fn values_change() {
    for (old, new) in [
        (json!({"pace": "slow"}), json!({"pace": "Slow"})),
        (json!({"pace": "unlisted"}), json!({"pace": "unlisted"})),
        (json!({"days": "7"}), json!({"days": 7})),
        (json!({"tolls": ["1", "2"]}), json!({"tolls": [1, 2]})),
        (json!({"weightKg": 5}), json!({"weight": "5kg"})),
        (json!({"address": "inn:80"}), json!({"host": "inn", "port": 80})),
    ] {
        assert_equal_specs(("v1", old), ("v2", new));
    }
}

#[test]
fn rules_chain_through_the_version_between() {
    let old = json!({"leader": "Ada", "weightKg": 5, "scout": {"name": "Cy"}, "motto": "on"});
    let new = json!({
        "team": {"chief": "Ada"},
        "weight": {"total": "5kg"},
        "scouts": [{"name": "Cy"}],
        "insurance": "basic",
        "motto": "on",
    });
    assert_equal_specs(("v1", old), ("v3", new));
}

#[test]
fn a_supplied_field_is_carried_only_if_it_differs() {
    let object = caravan("v3", json!({"insurance": "full"}));
    let old = convert(&object, "v2");
    assert_eq!((&old["spec"], carried(&old).len()), (&json!({}), 1));
    assert_eq!(convert(&old, "v3"), object);
}

#[test]
fn what_a_rule_would_lose_returns_unless_the_field_is_edited() {
    let weight = || json!({"weight": "2t"});
    assert_eq!(convert(&caravan("v2", weight()), "v1")["spec"], json!({"weightKg": 2000}));
    assert_eq!(edited("v2", weight(), "v1", |_| {}), weight());
    let lighter = edited("v2", weight(), "v1", |spec| spec["weightKg"] = json!(9));
    assert_eq!(lighter, json!({"weight": "9kg"}));

    let pace = || json!({"insurance": "basic", "pace": "Gallop"});
    assert_eq!(edited("v3", pace(), "v1", |spec| assert_eq!(spec["pace"], "fast")), pace());
    assert_eq!(edited("v3", pace(), "v1", |spec| spec["pace"] = json!("slow"))["pace"], "Slow");

    let scouts = json!({"insurance": "basic", "scouts": [{"name": "a"}, {"name": "b"}]});
    let replaced = edited("v3", scouts, "v2", |spec| spec["scout"]["name"] = json!("c"));
    assert_eq!(replaced["scouts"], json!([{"name": "c"}]));

    let none = json!({"insurance": "basic", "scouts": []});
    assert_eq!(edited("v3", none, "v2", |spec| spec["scout"] = json!({}))["scouts"], json!([{}]));
}

#[test]
fn each_unedited_item_keeps_its_original() {
    let spec = edited("v1", json!({"tolls": ["007", "08"]}), "v2", |spec| {
        spec["tolls"] = json!([9, 8, 7]);
    });
    assert_eq!(spec["tolls"], json!(["9", "08", "007"]));
}

#[test]
fn a_value_without_an_equal_outlasts_the_default_that_replaces_it() {
    let spec = edited("v2", json!({"weight": "plenty"}), "v1", |spec| spec["weightKg"] = json!(20));
    assert_eq!(spec, json!({"weight": "plenty"}));
}

#[test]
fn a_field_with_the_name_that_another_version_gave_away_stays_apart() {
    let object =
        caravan("v3", json!({"insurance": "basic", "leader": true, "team": {"chief": "Ada"}}));
    let old = convert(&object, "v1");
    assert_eq!(old["spec"], json!({"leader": "Ada"}));
    assert_eq!(convert(&old, "v3"), object);
}

#[test]
fn a_functions_error_names_the_object_and_the_field() {
    let error = try_convert(&caravan("v1", json!({"weightKg": -1})), "v3").unwrap_err();
    assert_eq!(error.problem(), Problem::Function);
    assert_eq!(
        error.to_string(),
        "cannot convert Caravan desert/salt from trips.example.com/v1 to trips.example.com/v3: \
         `spec.weightKg`: a weight cannot be negative"
    );
}

#[test]
fn an_undecided_field_fails_only_the_objects_that_set_it() {
    let orchard = |version: &str, spec| json!({"apiVersion": format!("cases.example.com/{version}"), "kind": "Orchard", "spec": spec});
    let settled = orchard("v1", json!({"season": "Winter", "trees": [{"name": "elm", "age": 3}]}));
    let old = convert(&settled, "v1alpha1");
    assert_eq!(old["spec"], json!({"season": "Winter", "trees": [{"name": "elm"}]}));
    assert_eq!(convert(&old, "v1"), settled);

    for (spec, expected) in [
        (json!({"keeper": "Ada"}), "from = \"spec.keeper\"\nto = \"spec.owner\""),
        (json!({"rows": "3"}), "from = \"spec.rows\"\nto = \"spec.rows\"\nchange = \"scalar\""),
        (json!({"legacy": true}), "from = \"spec.legacy\"\ncarry = true"),
    ] {
        let error = try_convert(&orchard("v1alpha1", spec), "v1").unwrap_err();
        assert_eq!(error.problem(), Problem::Undecided);
        // Each is only a guess, and so is a comment.
        assert!(error.to_string().ends_with(&expected.replace('\n', "\n# ")), "{error}");
    }
}
