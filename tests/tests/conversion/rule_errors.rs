//! What the generator says of ties, supplies, drops and built-in changes, and which it suggests.

use std::fs;

use crdsmith_tests::crd::{file, generate, object, versioned};
use crdsmith_tests::fixture;
use serde_json::{Value, json};

fn ferry_crd() -> String {
    fs::read_to_string(fixture("conversion/ferry.yaml")).unwrap()
}

/// Settings with rules for the spec, each as the keys of an inline table and parted by `; `.
fn config(kind: &str, rules: &str) -> String {
    let rules = rules.replace("; ", " }, { ");
    format!(
        "[conversion]\nversions = ['v1', 'v2']\n\
         rule = [{{ kind = '{kind}', within = 'spec', use = 'all' }}]\nset.all = [{{ {rules} }}]"
    )
}

#[track_caller]
fn assert_refused(crd: &str, kind: &str, cases: &[(&str, &str)]) {
    for (rules, expected) in cases {
        let error = generate(&[crd], &config(kind, rules)).expect_err(rules).to_string();
        assert!(error.contains("error: crdsmith.toml:4:"), "{rules}\n{error}");
        assert!(error.contains(expected), "{rules}\n{error}");
    }
}

fn widget(old: Value, new: Value) -> Value {
    let [old, new] = [old, new].map(|fields| object(json!({ "spec": object(fields) })));
    versioned("Widget", [("v1", old), ("v2", new)])
}

#[test]
fn a_tie_is_checked() {
    let lossy = "from = 'grace', to = 'graceSeconds', change = 'seconds', lossy = true";
    let cases = [
        (
            "to = 'ticket.code', tie = ['saet']",
            "has no sibling `saet`\n  help: did you mean `seat`?",
        ),
        ("to = 'ticket.code', tie = ['code']", "has no sibling `code`"),
        ("to = 'motor', tie = ['dock']", "`dock` is an object"),
        ("to = 'ticket.price', tie = ['seat']", "has a place for `spec.ticket.price`"),
        ("to = 'owner.kind', tie = ['name']; to = 'owner.kind', carry = true", "named twice"),
        ("from = 'steam.coal', tie = ['boiler']", "no version that lacks `spec.steam.coal` has"),
        ("from = 'unit', to = 'shownIn', tie = []", "for a field that only one version has"),
        ("from = 'sails', drop = true, tie = []", "`tie` is only for a rule with a field that is"),
        (&format!("{lossy}; from = 'sails', tie = ['grace']"), "`grace` has a lossy rule"),
    ];
    assert_refused(&ferry_crd(), "Ferry", &cases);
}

#[test]
fn a_supply_is_checked() {
    let cases = [
        ("to = 'motor', supply-from = 'prot'", "did you mean `port`?"),
        ("to = 'motor', supply-from = 'metadata.uid'", "nothing can be supplied from"),
        ("to = 'motor', supply-from = 'metres'", "does not fit `spec.motor`, which is a string"),
        ("to = 'metres', supply-from = 'metadata.name'", "does not fit `spec.metres`"),
        ("to = 'motor', supply-from = 'motor'", "from itself"),
        ("to = 'motor', supply-from = 'crew[*].name'", "there may be several of"),
        ("to = 'motor', supply-from = 'port', supply = 'a'", "both `supply` and `supply-from`"),
        ("from = 'port', to = 'motor', supply-from = 'port'", "to one field of one version"),
        ("to = 'motor', supply-from = 'shownIn'; to = 'shownIn', drop = true", "is dropped, so"),
        ("to = 'motor', supply = 'a'; to = 'motor', supply = 'b'", "named twice"),
        ("to = 'tugs[*].id', supply = 1", "an object from v1 always has `spec.tugs[*].id`"),
        ("to = 'dock.namespace', supply = 'a'", "an object from v1 always has"),
    ];
    assert_refused(&ferry_crd(), "Ferry", &cases);
    let cases = [("to = 'motor', supply-from = 'metadata.namespace'", "a Ferry has no namespace")];
    assert_refused(&ferry_crd().replace("Namespaced", "Cluster"), "Ferry", &cases);
}

#[test]
fn drops_and_changes_are_checked() {
    let menu = "from = 'menu', to = 'menu', change = 'keyed-list'";
    let cases = [
        ("from = ['sails', 'port'], drop = true", "has a place for `spec.port`"),
        ("from = 'waits[*]', drop = true", "not for the items of one"),
        ("from = 'sails', drop = true, carry = true", "both `carry` and `drop`"),
        ("from = 'unit', to = 'shownIn', lossy = true", "`lossy` is only for a rule with `values`"),
        ("from = 'unit', to = 'shownIn', whole-object = true", "only for a rule with `functions`"),
        ("from = 'unit', to = 'shownIn', key-field = 'a'", "with `change = \"keyed-list\"`"),
        ("from = 'unit', to = 'shownIn', change = 'seconds'", "`change` does not fit"),
        ("from = 'grace', to = 'graceSeconds'", "write `change = \"seconds\"`"),
        ("from = 'cabins', to = 'cabins'", "write `change = \"keyed-list\"`"),
        (
            "from = 'dock', to = 'menu', change = 'keyed-list'",
            "between a map and a list of objects",
        ),
        ("from = 'cabins', to = 'tugs', change = 'keyed-list'", "the key `id` is an integer"),
        (menu, "name it with `value-field`"),
        (&format!("{menu}, key-field = 'nmae'"), "no field `nmae`\n  help: did you mean `name`?"),
        (&format!("{menu}, value-field = 'note'"), "`note` cannot hold a value of the map"),
    ];
    assert_refused(&ferry_crd(), "Ferry", &cases);

    let text = json!({"type": "string"});
    let map = json!({"env": {"type": "object", "additionalProperties": text}});
    let list = json!({"env": {"type": "array", "items": object(json!({"k": text, "v": text}))}});
    let cases = [("from = 'env', to = 'env', change = 'keyed-list'", "name it with `key-field`")];
    assert_refused(&widget(map, list).to_string(), "Widget", &cases);
}

#[test]
fn seconds_and_keyed_lists_are_suggested() {
    let text = json!({"type": "string"});
    let old = json!({"wait": text, "env": {"type": "object", "additionalProperties": text}});
    let list = json!({"type": "array", "items": object(json!({"name": text, "value": text}))});
    let crd = widget(old, json!({"waitSeconds": {"type": "integer"}, "env": list}));
    let errors = generate(&[crd], "[webhook]").unwrap_err().to_string();
    assert!(errors.contains("to = \"spec.waitSeconds\"\n# change = \"seconds\""), "{errors}");
    assert!(errors.contains("to = \"spec.env\"\n# change = \"keyed-list\""), "{errors}");
}

#[test]
fn the_outline_of_a_function_that_sees_the_object_takes_it() {
    let rules = "from = 'length', to = 'metres', functions = ['up', 'down'], whole-object = true";
    let generated = generate(&[ferry_crd()], &config("Ferry", rules)).unwrap();
    let seed = file(&generated, "src/conversions.rs");
    assert!(seed.contains("pub fn down(value: i64, object: &super::runtime::Value)"), "{seed}");
}

#[test]
fn only_what_looks_like_a_reference_is_tied_by_default() {
    let text = json!({"type": "string"});
    let is_tied = |key: &str, schema: &Value, other: &str, is_nested: bool| {
        let old = json!({"name": text, other: text});
        let mut new = old.clone();
        new[key] = schema.clone();
        let [old, new] = [old, new].map(|it| if is_nested { json!({"a": object(it)}) } else { it });
        let generated = generate(&[widget(old, new)], "").unwrap();
        file(&generated, "src/tables/conversion.rs").contains("Sibling")
    };
    assert!(is_tied("uid", &text, "colour", true));
    assert!(is_tied("namespace", &text, "kind", true));
    assert!(!is_tied("uid", &json!({"type": "integer"}), "kind", true));
    assert!(!is_tied("uid", &text, "colour", false));
    assert!(!is_tied("namespace", &text, "colour", true));
}
