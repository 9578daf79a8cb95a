//! Branches, rules and defaults that come with new fields.

use crdsmith_tests::crd::{crd, object};
use serde_json::{Value, json};

use super::{RULES, revisions, with};

/// A `spec` with these keywords. In the newer revision, `queue` and `Queue` are new.
fn sink(is_newer: bool, keywords: &Value) -> Value {
    let text = json!({"type": "string", "maxLength": 9});
    let mut inner = object(json!({"host": text}));
    let mut spec = object(json!({
        "type": {"type": "string", "enum": ["File", "Http"]},
        "file": text, "http": text, "size": {"type": "integer"},
    }));
    if is_newer {
        spec["properties"]["queue"] = text.clone();
        spec["properties"]["type"]["enum"] = json!(["File", "Http", "Queue"]);
        inner["properties"]["queue"] = text;
    }
    spec["required"] = json!(["type"]);
    spec["properties"]["peers"] = json!({"type": "array", "maxItems": 9, "items": inner});
    spec["properties"]["proxy"] = inner;
    with(spec, keywords.clone())
}

/// Whether the change breaks anything. One that breaks objects must come with a witness.
#[track_caller]
fn breaks(old: &Value, new: &Value) -> bool {
    let [old, new] = [old, new].map(|spec| crd("Sink", object(json!({"spec": spec}))));
    let report = revisions(&old, &new);
    assert!(!report.warnings.to_string().contains("compiled"), "{}", report.warnings);
    assert!(report.differences().all(|it| it.breaks.objects == it.witness.is_some()), "{report}");
    report.differences().any(|it| it.breaks.anything())
}

fn rules(rule: &str) -> Value {
    if rule.is_empty() { json!({}) } else { json!({RULES: [{"rule": rule}]}) }
}

fn with_default(mut spec: Value) -> Value {
    spec["properties"]["queue"]["default"] = "q".into();
    spec
}

#[test]
fn a_rule_breaks_only_if_an_existing_object_can_fail_it() {
    let (two, three) =
        ("has(self.file), has(self.http)", "has(self.file), has(self.http), has(self.queue)");
    let [one_of_two, one_of_three] = [two, three].map(|all| format!("[{all}].exists_one(x, x)"));
    for (old, new, is_breaking) in [
        ("", "!has(self.queue) || size(self.queue) < self.size", false),
        ("", "!(has(self.queue) && has(self.file))", false),
        ("", "self.type == 'Queue' ? has(self.queue) : !has(self.queue)", false),
        ("", "self.?proxy.queue.orValue('') != 'none'", false),
        ("", "!self.?queue.hasValue() || self.size > 1", false),
        ("", "!has(self.peers) || self.peers.all(p, !has(p.queue) || has(p.host))", false),
        ("", "!has(self.peers) || self.peers.filter(p, has(p.queue)).size() < 2", false),
        ("", "has(self.queue) == has(oldSelf.queue)", false),
        (&one_of_two, &one_of_three, false),
        ("self.size > 1", "self.size > 1 && (!has(self.queue) || self.size > 5)", false),
        ("self.peers.all(p, has(p.host))", "has(self.file)", true),
        ("", "has(self.queue)", true),
        ("", "self.queue != ''", true),
        ("", "!has(self.proxy.queue)", true),
        ("", "has(self.queue) || has(self.file)", true),
        ("", "self.type == 'Http' ? has(self.queue) : true", true),
        ("", "!has(self.peers) || self.peers.exists(p, !has(p.queue))", true),
        ("", "has(self.file) == has(oldSelf.file)", true),
        ("", &one_of_three, true),
        ("self.size > 1", "self.size > 2 && !has(self.queue)", true),
    ] {
        let found = breaks(&sink(false, &rules(old)), &sink(true, &rules(new)));
        assert_eq!(found, is_breaking, "{new}");
    }
}

#[test]
fn a_branch_breaks_only_if_an_existing_object_can_fail_it() {
    let [file, http, queue] = ["file", "http", "queue"].map(|key| json!({"required": [key]}));
    let at_most_one = |all: &[&Value]| {
        let none = json!({"not": {"anyOf": all}});
        json!({"oneOf": Vec::from_iter([&none].iter().chain(all))})
    };
    for (old, new, is_breaking) in [
        (at_most_one(&[&file, &http]), at_most_one(&[&file, &http, &queue]), false),
        (json!({}), json!({"not": {"required": ["file", "queue"]}}), false),
        (json!({}), json!({"allOf": [{"properties": {"queue": {"minLength": 2}}}]}), false),
        (json!({}), json!({"anyOf": [{"not": queue}, http]}), false),
        (json!({}), json!({"oneOf": [file, queue]}), true),
        (json!({"oneOf": [file]}), json!({"oneOf": [file, http, queue]}), true),
        (json!({"oneOf": [file, http]}), json!({"oneOf": [file, http, http]}), true),
        (json!({"oneOf": [file, http]}), json!({"oneOf": [file, http, {"not": queue}]}), true),
    ] {
        assert_eq!(breaks(&sink(false, &old), &sink(true, &new)), is_breaking, "{new}");
    }
}

#[test]
fn a_new_default_breaks_what_can_see_it() {
    let [file, queue] = ["file", "queue"].map(|key| json!({"required": [key]}));
    let (few, fewer) = (json!({"maxProperties": 7}), json!({"maxProperties": 2}));
    let counted = json!({"anyOf": [fewer]});
    for (old, new, is_breaking) in [
        (json!({}), json!({}), false),
        (few.clone(), few, false),
        (json!({}), rules("self.queue == 'q'"), false),
        (rules("self == oldSelf"), rules("self == oldSelf"), false),
        (fewer.clone(), fewer, true),
        (counted.clone(), counted, true),
        (json!({"oneOf": [file]}), json!({"oneOf": [file, queue]}), true),
        (json!({}), rules("!(has(self.queue) && has(self.file))"), true),
    ] {
        let found = breaks(&sink(false, &old), &with_default(sink(true, &new)));
        assert_eq!(found, is_breaking, "{new}");
    }

    let mut crowded = sink(true, &json!({}));
    let flag = json!({"type": "boolean", "default": true});
    crowded["properties"]["tls"] = json!({"type": "object", "default": {}, "maxProperties": 1, "properties": {"a": flag, "b": flag}});
    assert!(breaks(&sink(false, &json!({})), &crowded));
}

#[test]
fn a_comment_is_no_change_unless_it_hides_a_part_of_the_rule() {
    let with = |rule: &str| {
        let spec = sink(false, &json!({RULES: [{"rule": rule, "message": "m"}]}));
        crd("Sink", object(json!({"spec": spec})))
    };
    let old = with("self.size > 1 // or else\n || self.size < -3");
    assert_eq!(revisions(&old, &with("self.size > 1 || self.size < -3")).differences().count(), 0);
    let report = revisions(&old, &with("self.size > 1 // or else || self.size < -3"));
    assert!(report.differences().any(|it| it.breaks.objects), "{report}");
}
