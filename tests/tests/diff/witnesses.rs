//! The objects that show what a difference breaks.

use crdsmith_tests::crd::{crd, object};
use serde_json::{Value, json};

use super::revisions;

/// The field lies deep among others that are required, and hard to guess a value for.
fn holder(field: Value) -> Value {
    let mut item = object(json!({
        "f": field,
        "id": {"type": "string", "pattern": "^[A-F]{3}-[0-9]{4}$"},
        "since": {"type": "string", "format": "date-time"},
        "low": {"type": "integer"}, "high": {"type": "integer"},
    }));
    item["required"] = json!(["id", "since", "low", "high"]);
    item["x-kubernetes-validations"] = json!([{"rule": "self.low < self.high"}]);
    let list = json!({"type": "array", "maxItems": 9, "items": item});
    let map = json!({"type": "object", "maxProperties": 9, "additionalProperties": list});
    crd("Widget", object(json!({"spec": object(json!({"zones": map}))})))
}

#[test]
fn each_sort_of_break_has_one() {
    let with = |ty: &str, mut keywords: Value| {
        keywords["type"] = ty.into();
        keywords
    };
    let [text, integer] = ["string", "integer"].map(|ty| move |keywords| with(ty, keywords));
    let list = |mut keywords: Value| {
        keywords["items"] = text(json!({}));
        with("array", keywords)
    };
    let none = || json!({});
    for (old, new, value, message) in [
        (text(none()), text(json!({"maxLength": 2})), json!("a b"), "Too long"),
        (text(none()), text(json!({"minLength": 1})), json!(""), "at least 1 chars"),
        (text(none()), text(json!({"pattern": "^a"})), json!(""), "should match"),
        (text(none()), text(json!({"format": "ipv4"})), json!("a"), "must be of type ipv4"),
        (text(none()), text(json!({"default": "x"})), Value::Null, "f becomes \"x\""),
        (
            text(json!({"enum": ["p", "q"]})),
            text(json!({"enum": ["p"]})),
            json!("q"),
            "Unsupported",
        ),
        (text(none()), integer(none()), json!("a"), "must be of type integer"),
        (integer(none()), integer(json!({"maximum": 99})), json!(100), "less than or equal to 99"),
        (integer(none()), integer(json!({"multipleOf": 0.5})), json!(1), "must be positive"),
        (list(none()), list(json!({"maxItems": 0})), json!(["a"]), "Too many"),
        (
            integer(none()),
            integer(json!({"x-kubernetes-validations": [{"rule": "self != 77"}]})),
            json!(77),
            "failed rule",
        ),
        (
            with("number", json!({"maximum": 5.5})),
            with("number", json!({"maximum": 5.75, "exclusiveMaximum": true})),
            json!(5),
            "less than 5",
        ),
    ] {
        let report = revisions(&holder(old), &holder(new));
        let witness = report.differences().find_map(|it| it.witness.as_ref());
        let witness = witness.unwrap_or_else(|| panic!("{report}"));
        let found = &witness.object["spec"]["zones"]["key"][0]["f"];
        assert!(witness.message.contains(message), "{report}");
        assert!(*found == value || value.is_array() && found.is_array(), "{report}");
    }
}

#[test]
fn two_changes_to_one_field_each_have_their_own() {
    let range = |low, high| holder(json!({"type": "integer", "minimum": low, "maximum": high}));
    let report = revisions(&range(0, 100), &range(10, 50));
    let value = |it: &crdsmith::diff::Difference| {
        it.witness.as_ref().unwrap().object["spec"]["zones"]["key"][0]["f"].as_i64().unwrap()
    };
    let values = Vec::from_iter(report.differences().map(value));
    assert!(matches!(values[..], [0..10, 51..=100]), "{report}");
}

#[test]
fn the_witness_of_a_default_lacks_the_field() {
    let mode = |mode: Value| {
        let mut spec = object(json!({"mode": mode, "size": {"type": "integer"}}));
        spec["minProperties"] = 1.into();
        crd("Widget", object(json!({"spec": spec})))
    };
    let old = mode(json!({"type": "string", "enum": ["A", "B"]}));
    let report = revisions(&old, &mode(json!({"type": "string", "enum": ["B"], "default": "B"})));
    let witness = report.differences().find(|it| it.keyword == "default").unwrap().witness.as_ref();
    assert_eq!(witness.unwrap().message, r#"spec.mode becomes "B""#);
}

#[test]
fn a_break_that_is_only_feared_has_none() {
    // `diff` does no arithmetic, so it cannot tell that the second rule is looser.
    let [old, new] = ["self > 1", "self / 2 > -1"]
        .map(|it| holder(json!({"type": "integer", "x-kubernetes-validations": [{"rule": it}]})));
    let report = revisions(&old, &new);
    let found = report.differences().map(|it| (it.breaks.objects, it.witness.is_some()));
    assert_eq!(Vec::from_iter(found), [(false, false), (true, false)]);
}

#[test]
fn the_text_has_the_metadata_only_of_a_witness_that_is_about_it() {
    let text = |spec: fn(Value) -> Value| {
        let [old, new] = [json!({"type": "string"}), json!({"type": "string", "maxLength": 2})];
        let [old, new] = [old, new].map(|it| crd("Widget", object(spec(it))));
        let text = revisions(&old, &new).to_string();
        assert!(text.contains("was valid"), "{text}");
        text
    };
    let name = text(|it| json!({"metadata": object(json!({"name": it}))}));
    assert!(name.contains(r#""metadata":{"name":"#), "{name}");
    let other = text(|it| json!({"metadataPolicy": it}));
    assert!(!other.contains(r#""metadata":"#), "{other}");
}
