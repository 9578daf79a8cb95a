//! Differences within a schema.

use crdsmith_tests::crd::{crd, object};
use serde_json::{Value, json};

use super::{revisions, summary};

fn with_field(schema: &Value) -> Value {
    crd("Widget", object(json!({ "f": schema })))
}

/// Checks what is found from the first schema to the second, and on the way back.
#[track_caller]
fn check(old: Value, new: Value, forward: &str, back: &str) {
    let (old, new) = (with_field(&old), with_field(&new));
    assert_eq!(summary(&revisions(&old, &new)), forward);
    assert_eq!(summary(&revisions(&new, &old)), back);
    assert_eq!(summary(&revisions(&new, &new)), "");
}

fn typed(ty: &str, mut keywords: Value) -> Value {
    keywords["type"] = ty.into();
    if ty == "array" && keywords["items"].is_null() {
        keywords["items"] = plain("string");
    }
    keywords
}

fn plain(ty: &str) -> Value {
    typed(ty, json!({}))
}

const TIGHTER: &str = "tightened f objects clients";
const LOOSER: &str = "loosened f";
const UNRANKED: &str = "changed f objects clients";

#[test]
fn each_constraint_tightens_and_loosens() {
    let rule = json!([{"rule": "self > 1"}]);
    let (a, b) = (json!({"required": ["a"]}), json!({"required": ["b"]}));
    for (ty, loose, tight) in [
        ("string", json!({}), json!({"minLength": 1})),
        ("string", json!({"maxLength": 9}), json!({"maxLength": 8})),
        ("string", json!({}), json!({"pattern": "^a"})),
        ("string", json!({}), json!({"enum": ["a"]})),
        ("string", json!({"enum": ["a", "b"]}), json!({"enum": ["a"]})),
        ("integer", json!({"minimum": -1}), json!({"minimum": 0})),
        ("integer", json!({}), json!({"maximum": 5})),
        ("number", json!({"maximum": 5}), json!({"maximum": 5, "exclusiveMaximum": true})),
        ("number", json!({"minimum": 0, "exclusiveMinimum": true}), json!({"minimum": 1})),
        ("integer", json!({"multipleOf": 2}), json!({"multipleOf": 4})),
        ("integer", json!({}), json!({"x-kubernetes-validations": rule})),
        ("array", json!({"minItems": 1}), json!({"minItems": 2})),
        ("array", json!({}), json!({"maxItems": 2})),
        ("object", json!({}), json!({"minProperties": 1})),
        ("object", json!({"maxProperties": 3}), json!({"maxProperties": 2})),
        ("object", json!({"x-kubernetes-preserve-unknown-fields": true}), json!({})),
        ("object", json!({"additionalProperties": {"type": "string"}}), json!({})),
        ("object", json!({"allOf": [a]}), json!({"allOf": [a, b]})),
        ("object", json!({"anyOf": [a, b]}), json!({"anyOf": [b]})),
        ("object", json!({}), json!({"oneOf": [a, b]})),
        ("object", json!({}), json!({"not": a})),
    ] {
        check(typed(ty, loose), typed(ty, tight), TIGHTER, LOOSER);
    }
}

#[test]
fn loosening_what_clients_choose_their_types_by_breaks_them() {
    for (ty, loose, tight) in [
        ("string", json!({}), json!({"format": "date-time"})),
        ("integer", json!({"format": "int64"}), json!({"format": "int32"})),
    ] {
        check(typed(ty, loose), typed(ty, tight), TIGHTER, "loosened f clients");
    }
}

#[test]
fn fields_whose_nulls_the_server_only_drops_are_one_difference() {
    let widget = |nullable: bool| {
        let text = typed("string", json!({"nullable": nullable}));
        let mut defaulted = text.clone();
        defaulted["default"] = "x".into();
        let inner = object(json!({"c": text, "d": text}));
        let fields = json!({"a": text, "b": inner, "defaulted": defaulted, "items": typed("array", json!({"items": text})), "needed": text});
        crd("Widget", json!({"type": "object", "properties": fields, "required": ["needed"]}))
    };
    let report = revisions(&widget(true), &widget(false));
    assert_eq!(
        summary(&report),
        "tightened a clients; tightened defaulted objects clients; tightened items[*] objects clients; tightened needed objects clients"
    );
    assert_eq!(report.differences().next().unwrap().also_at, ["b.c", "b.d"]);
    assert!(report.to_string().contains("a and 2 more: no longer nullable"), "{report}");
    check(
        typed("string", json!({"nullable": true})),
        plain("string"),
        "tightened f clients",
        "loosened f clients",
    );
}

#[test]
fn constraints_that_cannot_be_ranked_count_as_breaking() {
    let (a, b) = (json!({"required": ["a"]}), json!({"required": ["b"]}));
    for (ty, one, other) in [
        ("string", json!({"pattern": "a"}), json!({"pattern": "b"})),
        ("string", json!({"format": "ipv4"}), json!({"format": "ipv6"})),
        ("object", json!({"oneOf": [a]}), json!({"oneOf": [a, b]})),
    ] {
        check(typed(ty, one), typed(ty, other), UNRANKED, UNRANKED);
    }
}

#[test]
fn another_spelling_is_no_difference() {
    let rules = |rule| json!({"x-kubernetes-validations": [{"rule": rule}]});
    for (ty, one, other) in [
        ("string", json!({"description": "a"}), json!({"description": "b"})),
        ("string", json!({"minLength": 0}), json!({})),
        ("string", json!({"enum": ["a", "b"]}), json!({"enum": ["b", "a"]})),
        ("number", json!({"default": 1.0}), json!({"default": 1})),
        ("integer", json!({"minimum": 0, "exclusiveMinimum": true}), json!({"minimum": 1})),
        ("array", json!({"x-kubernetes-list-type": "atomic"}), json!({})),
        ("string", rules("self=='a \\' b'"), rules("self ==\n  'a \\' b'\n")),
    ] {
        check(typed(ty, one), typed(ty, other), "", "");
    }
    let mut spelt_out = json!({"x-kubernetes-int-or-string": true});
    let bare = spelt_out.clone();
    spelt_out["anyOf"] = json!([plain("integer"), plain("string")]);
    check(bare, spelt_out, "", "");

    let implicit = json!({"kind": plain("string"), "metadata": plain("object")});
    let [named, unnamed] = [implicit, json!({})].map(|fields| crd("Widget", object(fields)));
    assert_eq!(summary(&revisions(&named, &unnamed)) + &summary(&revisions(&unnamed, &named)), "");

    let replaced = "loosened f; tightened f objects clients";
    let [one, other] = ["self=='a b'", "self=='a  b'"].map(|rule| typed("string", rules(rule)));
    check(one, other, replaced, replaced);
}

#[test]
fn a_constraint_that_refuses_nothing_new_breaks_nothing() {
    let short = |more: Value| typed("string", json!({"enum": ["ab", "é"], "maxLength": more}));
    check(short(Value::Null), short(json!(2)), "tightened f", LOOSER);
    check(short(Value::Null), short(json!(1)), TIGHTER, LOOSER);
    check(
        plain("string"),
        typed("string", json!({"format": "password"})),
        "changed f",
        "changed f",
    );
    let transition = json!({"x-kubernetes-validations": [{"rule": "self == oldSelf"}]});
    check(plain("string"), typed("string", transition), "tightened f clients", LOOSER);
}

#[test]
fn types_change_and_widen() {
    let (retyped, widened) = ("retyped f objects clients", "retyped f clients");
    check(plain("string"), plain("integer"), retyped, retyped);
    check(plain("string"), plain("array"), retyped, retyped);
    check(plain("integer"), plain("number"), widened, retyped);
    let quantity = json!({"x-kubernetes-int-or-string": true, "pattern": "^[0-9]+Gi$"});
    check(plain("integer"), quantity, widened, retyped);
    let inner = "retyped f[*] objects clients";
    for (ty, key) in [("array", "items"), ("object", "additionalProperties")] {
        let of = |element| typed(ty, json!({ key: plain(element) }));
        check(of("string"), of("boolean"), inner, inner);
    }
}

#[test]
fn fields_come_go_and_become_required() {
    let holder = |field: Value, required: &[&str]| {
        typed("object", json!({"properties": {"a.b": field}, "required": required}))
    };
    let (path, empty) = (r#"f["a.b"]"#, || plain("object"));
    let (added, removed) = (format!("added {path}"), format!("removed {path} objects clients"));
    let required = format!("required {path} objects clients");
    let (optional, needed) = (holder(plain("string"), &[]), holder(plain("string"), &["a.b"]));
    check(empty(), optional.clone(), &added, &removed);
    check(empty(), needed.clone(), &format!("{added}; {required}"), &removed);
    check(optional, needed, &required, &format!("optional {path} clients"));
    let defaulted = holder(typed("string", json!({"default": "x"})), &["a.b"]);
    check(empty(), defaulted, &format!("{added}; required {path}"), &removed);

    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let mut named = open.clone();
    named["properties"] = json!({"a": plain("string")});
    check(open, named, "added f.a objects clients", "removed f.a clients");

    // This keeps the key of a field that is gone, but empties an object under it.
    let open = typed("object", json!({"additionalProperties": true}));
    let mut named = open.clone();
    named["properties"] = json!({"a": object(json!({"b": plain("string")}))});
    check(open, named, "added f.a objects clients", "removed f.a objects clients");
}

#[test]
fn defaults_and_list_types() {
    let default = |value: Value| typed("integer", json!({"default": value}));
    check(
        default(Value::Null),
        default(json!(1)),
        "default f objects clients",
        "default f clients",
    );
    check(default(json!(1)), default(json!(2)), "default f clients", "default f clients");
    let set = typed("array", json!({"x-kubernetes-list-type": "set"}));
    check(plain("array"), set, UNRANKED, "changed f clients");
}

/// Against the meaning of a range: a change breaks objects exactly if it refuses one that passed.
#[test]
fn random_bounds_break_objects_exactly_when_a_value_is_lost() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..crdsmith_tests::cases(300) {
        let [(old, was), (new, is)] = [(); 2].map(|()| {
            let (low, high) = (rng.bool().then(|| rng.i64(-4..-1)), rng.bool().then(|| rng.i64(2..5)));
            let (above, below) = (rng.bool(), rng.bool());
            let keywords = json!({
                "minimum": low, "exclusiveMinimum": above, "maximum": high, "exclusiveMaximum": below,
            });
            let start = low.map_or(-9, |low| low + i64::from(above));
            let end = high.map_or(9, |high| high - i64::from(below));
            (with_field(&typed("integer", keywords)), start..=end)
        });
        let report = revisions(&old, &new);
        let is_lost = was.clone().any(|value| !is.contains(&value));
        assert_eq!(report.differences().any(|it| it.breaks.objects), is_lost, "{was:?} {is:?}");
        assert_eq!(report.differences().count() == 0, was == is, "{report}");
    }
}
