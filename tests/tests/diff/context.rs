//! Constraints that are new in one keyword, but that the rest of the older schema had already enforced.

use crdsmith_tests::crd::object;
use serde_json::{Value, json};

use super::{RULES, input, report, summary, with, with_spec};

fn rules(rules: &[&str]) -> Value {
    json!({RULES: Value::from_iter(rules.iter().map(|rule| json!({"rule": rule})))})
}

fn text() -> Value {
    json!({"type": "string"})
}

fn found_under(config: &str, old: &Value, new: &Value) -> String {
    let inputs = [old, new].map(|spec| input(&[with_spec(spec.clone())]));
    let report = report(inputs.into(), config);
    assert_eq!(report.warnings.to_string(), "");
    summary(&report)
}

fn found(old: &Value, new: &Value) -> String {
    found_under("", old, new)
}

#[test]
fn a_keyword_breaks_nothing_that_the_fields_format_pattern_or_rules_refused() {
    let (uuid, word) = (json!({"format": "uuid"}), json!({"pattern": "^[a-z]{1,8}$"}));
    let matched = rules(&["self.matches('^[a-z]+$')"]);
    for (old, new, is_breaking) in [
        (&uuid, json!({"maxLength": 36}), false),
        (&uuid, json!({"maxLength": 35}), true),
        (&uuid, json!({"minLength": 32}), false),
        (&uuid, json!({"minLength": 36}), true),
        (&json!({"format": "email"}), json!({"minLength": 1}), false),
        (&json!({"format": "password"}), json!({"minLength": 1}), true),
        (&word, json!({"minLength": 1}), false),
        (&word, json!({"maxLength": 8}), false),
        (&word, json!({"maxLength": 7}), true),
        (&matched, json!({"minLength": 1}), false),
        (&matched, json!({"minLength": 2}), true),
        (&matched, json!({"pattern": "^[a-z0-9]+$"}), false),
        (&rules(&["self in ['a', 'b']"]), json!({"enum": ["b", "a"]}), false),
        (&rules(&["self in ['a', 'b']"]), json!({"enum": ["a"]}), true),
        (&with(rules(&["self == 'a'"]), json!({"nullable": true})), json!({"enum": ["a"]}), true),
    ] {
        let old = with(text(), old.clone());
        let whom = if is_breaking { " objects clients" } else { "" };
        assert_eq!(
            found(&old, &with(old.clone(), new.clone())),
            format!("tightened spec{whom}"),
            "{old} {new}"
        );
    }
}

#[test]
fn the_range_of_int32_counts_in_the_releases_that_enforce_it() {
    let old = json!({"type": "integer", "format": "int32"});
    let new = with(old.clone(), json!({"maximum": i32::MAX}));
    assert_eq!(found_under("kubernetes = '1.35'", &old, &new), "tightened spec objects clients");
    assert_eq!(found_under("kubernetes = '1.36'", &old, &new), "tightened spec");
}

#[test]
fn a_field_that_its_objects_rules_forbade_can_change_freely() {
    let spec = |id: Option<Value>, forbids: &str| {
        let mut item = object(json!({"sort": {"type": "string", "enum": ["Id", "Name"]}}));
        id.into_iter().for_each(|id| item["properties"]["id"] = id);
        let has_id = item["properties"].get("id").is_some();
        let own = if has_id {
            rules(&[forbids, "has(self.id) == (self.sort == 'Id')"])
        } else {
            json!({})
        };
        json!({"type": "array", "maxItems": 9, "items": with(item, own)})
    };
    let short = || Some(with(text(), json!({"maxLength": 3})));
    for (forbids, whom) in [("self.sort != 'Id'", ""), ("self.sort != 'Name'", " objects clients")]
    {
        let after = |id| found(&spec(Some(text()), forbids), &spec(id, forbids));
        assert_eq!(after(short()), format!("tightened spec[*].id{whom}"));
        assert_eq!(after(Some(json!({"type": "integer"}))), format!("retyped spec[*].id{whom}"));
        assert!(after(None).ends_with(&format!("removed spec[*].id{whom}")));
    }
}

#[test]
fn a_rule_can_move_from_an_object_to_its_field() {
    let zone = || with(text(), json!({"maxLength": 9}));
    for (outer, inner, whom) in [
        ("!has(self.zone) || self.zone.startsWith('z')", "self.startsWith('z')", ""),
        (
            "!has(self.other) || self.zone.startsWith('z')",
            "self.startsWith('z')",
            " objects clients",
        ),
        ("self == oldSelf", "self == oldSelf", ""),
        ("has(self.zone) == has(oldSelf.zone)", "self == oldSelf", " clients"),
    ] {
        let old = with(object(json!({"zone": zone(), "other": zone()})), rules(&[outer]));
        let new = object(json!({"zone": with(zone(), rules(&[inner])), "other": zone()}));
        assert_eq!(
            found(&old, &new),
            format!("loosened spec; tightened spec.zone{whom}"),
            "{outer}"
        );
    }
}

#[test]
fn a_field_that_was_always_there_can_be_required_or_get_a_default() {
    let (plain, required) = (object(json!({"zone": text()})), json!({"required": ["zone"]}));
    let defaulted = object(json!({"zone": with(text(), json!({"default": "a"}))}));
    let [by_rule, by_keyword] =
        [rules(&["has(self.zone)"]), required].map(|it| with(plain.clone(), it));
    assert_eq!(found(&by_rule, &by_keyword), "loosened spec; required spec.zone");
    assert_eq!(found(&plain, &by_keyword), "required spec.zone objects clients");
    assert_eq!(found(&by_keyword, &defaulted), "default spec.zone; optional spec.zone");
    // A request that left the field to its default is now refused.
    assert_eq!(
        found(&defaulted, &by_keyword),
        "default spec.zone clients; required spec.zone clients"
    );
}

#[test]
fn a_default_counts_towards_the_fewest_properties() {
    let old = object(json!({"zone": with(text(), json!({"default": "a"})), "note": text()}));
    let after = |least: u8| found(&old, &with(old.clone(), json!({"minProperties": least})));
    assert_eq!([1, 2].map(after), ["tightened spec", "tightened spec objects clients"]);
}

#[test]
fn a_forbidden_field_still_breaks_if_it_gains_a_default_or_is_required() {
    let old = with(object(json!({"id": text()})), rules(&["!has(self.id)"]));
    let defaulted = object(json!({"id": {"type": "integer", "default": 5}}));
    assert_eq!(found(&old, &defaulted), "loosened spec; retyped spec.id objects clients");
    let required = json!({"type": "object", "required": ["id"]});
    assert_eq!(found(&old, &required), "loosened spec; removed spec.id objects clients");
}

#[test]
fn a_rule_against_empty_texts_can_become_a_length() {
    let labels =
        |values| json!({"type": "object", "maxProperties": 9, "additionalProperties": values});
    for (least, whom) in [(1, ""), (2, " objects clients")] {
        let long = with(text(), json!({"minLength": least}));
        assert_eq!(
            found(&with(text(), rules(&["self != ''"])), &long),
            format!("tightened spec{whom}; loosened spec")
        );
        let old = with(labels(text()), rules(&["self.all(key, self[key] != '')"]));
        assert_eq!(found(&old, &labels(long)), format!("loosened spec; tightened spec[*]{whom}"));
    }
}

#[test]
fn branches_of_required_fields_and_a_rule_can_take_each_others_place() {
    let either = [json!({"required": ["git"]}), json!({"required": ["oci"]})];
    let breaks = |git: &Value, sides: [&Value; 2]| {
        let [old, new] =
            sides.map(|it| with(object(json!({"git": git, "oci": text()})), it.clone()));
        found(&old, &new).contains("objects")
    };
    let (one_of, any_of) = (json!({"oneOf": either}), json!({"anyOf": either}));
    let rule = rules(&["has(self.git) != has(self.oci)"]);
    assert!(!breaks(&text(), [&one_of, &rule]) && !breaks(&text(), [&rule, &one_of]));
    assert!(breaks(&text(), [&any_of, &rule]) && !breaks(&text(), [&rule, &any_of]));
    let nullable = with(text(), json!({"nullable": true}));
    assert!(breaks(&nullable, [&one_of, &rule]) && breaks(&nullable, [&rule, &one_of]));
}
