//! Rules that are rewritten, moved, or made from a keyword. Each harmless edit stands beside a harmful one like it.

use crdsmith_tests::crd::{crd, object};
use serde_json::{Value, json};

use super::{RULES, revisions, summary, with_spec};

fn with_rule(schema: &Value, rule: &str) -> Value {
    let mut schema = schema.clone();
    if !rule.is_empty() {
        schema[RULES] = json!([{"rule": rule}]);
    }
    schema
}

fn text() -> Value {
    json!({"type": "string", "maxLength": 9})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "maxItems": 9, "items": items})
}

/// Gives a `spec` each older rule and then each newer one, and asserts whether that breaks anything.
#[track_caller]
fn assert_breaks(spec: &Value, edits: &[(&str, &str, bool)]) {
    for &(old, new, is_breaking) in edits {
        let report = revisions(&with_spec(with_rule(spec, old)), &with_spec(with_rule(spec, new)));
        assert_eq!(report.warnings.to_string(), "");
        assert_eq!(report.differences().any(|it| it.breaks.anything()), is_breaking, "{report}");
    }
}

#[test]
fn an_edited_rule_breaks_nothing_if_it_asks_no_more() {
    let revision = |rule: &str, operators: &[&str]| {
        let mut item = object(
            json!({"op": {"type": "string", "enum": operators}, "key": text(), "note": text()}),
        );
        item["required"] = json!(["op", "key"]);
        with_spec(with_rule(&list(item), &format!("self.all(x, {rule})")))
    };
    for (old, new, breaks) in [
        ("x.key in ['a'] || x.key > 'x'", "x.key in ['b', 'a'] || x.key > 'x'", false),
        ("x.key in ['b', 'a'] || x.key > 'x'", "x.key in ['a'] || x.key > 'x'", true),
        (
            "x.op == 'Gt' ? x.key > 'x' : true",
            "x.op == 'Gt' || x.op == 'Gte' ? x.key > 'x' : true",
            false,
        ),
        (
            "x.op == 'Gt' ? x.key > 'x' : true",
            "x.op == 'Gt' || x.op == 'In' ? x.key > 'x' : true",
            true,
        ),
        (
            "x.op == 'Gt' ? x.key > 'x' : true",
            "x.op == 'Gt' && has(x.key) ? x.key > 'x' || has(x.note) : true",
            false,
        ),
        ("x.key > 'x' && x.key < 'z'", "x.key > 'x'", false),
        ("x.key > 'x'", "x.key > 'x' && has(x.note)", true),
    ] {
        let report = revisions(&revision(old, &["In", "Gt"]), &revision(new, &["In", "Gt", "Gte"]));
        assert_eq!(report.differences().any(|it| it.breaks.anything()), breaks, "{report}");
    }
}

#[test]
fn a_test_of_presence_is_harmless_where_the_older_rule_failed_without_it() {
    let mut port = object(json!({"sort": text(), "name": text()}));
    port["required"] = json!(["sort"]);
    let bare = "self.all(a, a.sort == 'x' ? self.exists_one(b, b.sort == a.sort && b.name == a.name) : true)";
    let guarded = "self.all(a, a.sort == 'x' && has(a.name) \
        ? self.exists_one(b, b.sort == a.sort && has(b.name) && b.name == a.name) : true)";
    let wider = guarded.replace("b.sort == a.sort && ", "");
    assert_breaks(
        &list(port.clone()),
        &[(bare, guarded, false), (guarded, bare, true), (bare, &wider, true)],
    );

    let bare = "oldSelf.sort.startsWith('x') ? oldSelf.name == self.name : true";
    let guarded = bare.replace('?', "&& has(oldSelf.name) && has(self.name) ?");
    assert_breaks(&port, &[(bare, &guarded, false), (&guarded, bare, true)]);
}

#[test]
fn an_object_that_could_not_change_had_fields_that_could_not() {
    let mut spec = object(json!({"zone": text(), "hosts": list(text())}));
    let whole = "!has(oldSelf.zone) || self == oldSelf";
    let one = "!has(oldSelf.zone) || has(self.hosts) == has(oldSelf.hosts) \
        && (!has(self.hosts) || self.hosts == oldSelf.hosts)";
    assert_breaks(
        &spec,
        &[
            (whole, one, false),
            (one, whole, true),
            ("self == oldSelf", "oldSelf == self", false),
            ("self == oldSelf", "!(self != oldSelf)", false),
            ("self == oldSelf", "self.?zone == oldSelf.?zone", false),
            ("self == oldSelf", "self.zone == oldSelf.zone", true),
        ],
    );
    // To the server, `{zone: a, other: 1}` equals `{zone: a, hosts: []}`.
    spec["x-kubernetes-preserve-unknown-fields"] = true.into();
    assert_breaks(&spec, &[(whole, one, true)]);
}

#[test]
fn limits_are_compared_with_each_other_and_with_the_older_keywords() {
    let mut spec = object(json!({
        "count": {"type": "integer", "minimum": 1},
        "share": {"type": "number"},
        "wait": text(),
        "hosts": list(json!({"type": "string", "maxLength": 9, "pattern": "^[a-z]+$"})),
    }));
    spec["required"] = json!(["count", "share", "wait", "hosts"]);
    assert_breaks(
        &spec,
        &[
            ("self.count > 5", "self.count >= 6", false),
            ("self.count > 5", "self.count >= 7", true),
            ("self.share > 5.0", "self.share >= 5.0", false),
            ("self.share > 5.0", "self.share >= 6.0", true),
            ("self.share >= 5.0", "self.share > 5.0", true),
            (
                "duration(self.wait) <= duration('1m')",
                "duration(self.wait) < duration('61s')",
                false,
            ),
            (
                "duration(self.wait) <= duration('1m')",
                "duration(self.wait) < duration('60s')",
                true,
            ),
            (
                "",
                "duration(self.wait) < duration('1s') || duration(self.wait) >= duration('1s')",
                true,
            ),
            ("", "self.count != 0 && size(self.hosts) < 10", false),
            ("", "size(self.hosts) < 9", true),
            ("", "!('*' in self.hosts && size(self.hosts) > 1)", false),
            ("", "!('a' in self.hosts && size(self.hosts) > 1)", true),
            ("", "self.hosts.all(h, h.matches('^[a-z0-9]*$'))", false),
            ("", "self.hosts.all(h, h.matches('^[a-y]*$'))", true),
        ],
    );
}

#[test]
fn a_rule_and_a_list_type_can_take_each_others_place() {
    let once = "self.all(a, self.exists_one(b, a == b))";
    let no_twins = "size(self.filter(a, size(self.filter(b, b == a)) > 1)) == 0";
    let (plain, mut set) = (list(text()), list(text()));
    set["x-kubernetes-list-type"] = "set".into();
    assert_breaks(&set, &[("", once, false), ("", no_twins, false)]);
    assert_breaks(&plain, &[("", once, true), (once, no_twins, false), (no_twins, once, false)]);

    let mut port = object(json!({"name": text(), "host": text()}));
    port["required"] = json!(["name", "host"]);
    let (ports, mut keyed) = (list(port.clone()), list(port));
    keyed["x-kubernetes-list-type"] = "map".into();
    keyed["x-kubernetes-list-map-keys"] = json!(["name"]);
    let by = |key| once.replace("a == b", &format!("a.{key} == b.{key}"));
    assert_breaks(&keyed, &[("", &by("name"), false), ("", &by("host"), true)]);

    let found = |old, rule: &str, new: &Value| {
        summary(&revisions(&with_spec(with_rule(old, rule)), &with_spec(new.clone())))
    };
    // Applies merge such a list differently in any case.
    assert_eq!(found(&plain, no_twins, &set), "changed spec clients; loosened spec");
    assert_eq!(found(&ports, &by("name"), &keyed), "changed spec clients; loosened spec");
    assert_eq!(found(&ports, &by("host"), &keyed), "changed spec objects clients; loosened spec");
}

#[test]
fn a_rule_can_move_from_a_field_to_its_object() {
    let spec = |rule| object(json!({"zone": with_rule(&text(), rule)}));
    assert_breaks(
        &spec("self.startsWith('z')"),
        &[
            ("", "!has(self.zone) || self.zone.startsWith('z')", false),
            ("", "self.zone.startsWith('z')", true),
        ],
    );
    assert_breaks(
        &spec("self == oldSelf"),
        &[
            ("", "!has(self.zone) || !has(oldSelf.zone) || self.zone == oldSelf.zone", false),
            ("", "!has(self.zone) || has(oldSelf.zone) && self.zone == oldSelf.zone", true),
        ],
    );
}

#[test]
fn equal_values_are_in_order() {
    let spec = json!({"type": "integer"});
    let pair =
        object(json!({"least": spec, "most": spec, "hosts": list(text()), "ports": list(text())}));
    assert_breaks(
        &spec,
        &[
            ("self == oldSelf", "self >= oldSelf", false),
            ("self == oldSelf", "self > oldSelf", true),
        ],
    );
    assert_breaks(
        &pair,
        &[
            ("self.least == self.most", "self.least <= self.most", false),
            ("self.least <= self.most", "self.least == self.most", true),
            ("size(self.hosts) == size(self.ports)", "size(self.hosts) >= size(self.ports)", false),
            // 2^53 + 1 is rounded to 2^53 to be compared with a double.
            ("self.most <= 9007199254740992.0", "self.most <= 9007199254740992", true),
        ],
    );
}

#[test]
fn a_true_rule_breaks_if_its_loops_can_pass_the_cost_limit() {
    let once = "self.all(a, self.exists_one(b, a == b))";
    for (most, is_breaking) in [(100, false), (1_000, true)] {
        let set = json!({"type": "array", "maxItems": most, "items": {"type": "integer"}, "x-kubernetes-list-type": "set"});
        assert_breaks(
            &set,
            &[("", once, is_breaking), (once, &once.replace("a == b", "b == a"), false)],
        );
    }
}

#[test]
fn an_older_rule_proves_nothing_once_its_values_are_read_differently() {
    let found = |field: [Value; 2], rules: [&str; 2]| {
        let [old, new] = [0, 1].map(|side| {
            with_spec(with_rule(&object(json!({"a": field[side], "b": field[side]})), rules[side]))
        });
        summary(&revisions(&old, &new))
    };
    let formatted = |format| json!({"type": "string", "format": format});
    let mut set = list(text());
    set["x-kubernetes-list-type"] = "set".into();
    let (in_order, broken) =
        (["self.a <= self.b", "self.b >= self.a"], "tightened spec objects clients");
    assert!(found([formatted("duration"), text()], in_order).contains(broken));
    assert!(found([set, list(text())], ["self.a == self.b", "self.b == self.a"]).contains(broken));
    assert_eq!(
        found([formatted("date-time"), formatted("datetime")], [in_order[0]; 2]),
        "changed spec.a objects clients; changed spec.b objects clients"
    );
}

#[test]
fn a_default_does_not_give_a_create_its_status() {
    let [old, new] = ["", "has(self.status)"].map(|rule| {
        let root = object(json!({"status": {"type": "object", "default": {}}}));
        let mut crd = crd("Widget", with_rule(&root, rule));
        crd["spec"]["versions"][0]["subresources"] = json!({"status": {}});
        crd
    });
    assert_eq!(summary(&revisions(&old, &new)), "tightened  objects clients");
}

#[test]
fn a_rule_with_too_many_cases_counts_as_breaking() {
    let found = |fields: usize| {
        let keys = Vec::from_iter((0..fields).map(|it| format!("field{it}")));
        let spec = object(Value::from_iter(keys.iter().map(|key| (key, text()))));
        let all = Vec::from_iter(keys.iter().map(|key| format!("has(self.{key})"))).join(", ");
        let [old, new] = [format!("[{all}].exists_one(x, x)"), format!("[{all}].exists(x, x)")];
        summary(&revisions(&with_spec(with_rule(&spec, &old)), &with_spec(with_rule(&spec, &new))))
    };
    assert_eq!(found(12), "loosened spec; tightened spec");
    assert_eq!(found(60), "loosened spec; tightened spec objects clients");
}
