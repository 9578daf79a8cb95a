//! The warning about a field that only the target version requires.

use crdsmith_tests::crd::{generate, object, versioned};
use serde_json::{Value, json};

fn requiring(required: &[&str], properties: Value) -> Value {
    let mut schema = object(properties);
    schema["required"] = json!(required);
    schema
}

/// Asserts which paths are warned of, and that the rules in the warnings settle them all.
#[track_caller]
fn assert_warns(specs: [Value; 2], rules: &str, expected: &[&str]) {
    let [old, new] = specs.map(|spec| object(json!({ "spec": spec })));
    let mut crd = [versioned("Widget", [("v2", new), ("v1", old)])];
    // With no webhook there would also be a warning of the fields that are not stored.
    let client = json!({ "service": { "name": "widgets", "namespace": "default" } });
    let webhook = json!({ "clientConfig": client, "conversionReviewVersions": ["v1"] });
    crd[0]["spec"]["conversion"] = json!({ "strategy": "Webhook", "webhook": webhook });
    let mut config = format!("[[conversion.rule]]\nkind = 'Widget'\nwithin = 'spec'\n{rules}\n");
    if rules.is_empty() {
        config.clear();
    }
    let mut warned = Vec::new();
    for warning in generate(&crd, &config).unwrap().warnings().iter() {
        assert_eq!(warning.place.file.as_deref(), Some("0.yaml"));
        warned.push(warning.message.split(", and").next().unwrap().replace('`', ""));
        config += &format!("{}\n", warning.help.as_ref().unwrap().split_once('\n').unwrap().1);
    }
    warned.sort();
    assert_eq!(warned, expected);
    assert_eq!(generate(&crd, &config).unwrap().warnings().to_string(), "", "{config}");
}

#[test]
fn each_warning_has_a_rule_that_settles_it() {
    let text = json!({"type": "string"});
    let new = json!({
        "both": text,
        "optional": {"type": "string", "enum": ["A", "B"]},
        "defaulted": {"type": "string", "default": "x"},
        "size": {"type": "integer", "minimum": 2, "exclusiveMinimum": true},
        "owner": requiring(&["at", "id"], json!({
            "at": {"type": "string", "format": "date-time"},
            "id": {"type": "string", "minLength": 9},
        })),
        "ports": {"type": "array", "items": requiring(&["open"], json!({"open": {"type": "boolean"}}))},
    });
    let ports = json!({"type": "array", "items": {"type": "object"}});
    let old = json!({"both": text, "optional": text, "ports": ports, "kept": text});
    let required = ["both", "optional", "defaulted", "size", "owner"];
    let expected = [
        "the items of spec.ports have no keys",
        "v1 requires spec.kept",
        "v2 requires spec.optional",
        "v2 requires spec.owner",
        "v2 requires spec.ports[*].open",
        "v2 requires spec.size",
    ];
    let specs = [requiring(&["both", "kept"], old), requiring(&required, new)];
    assert_warns(specs, "from = 'kept'\ncarry = true", &expected);
}

#[test]
fn a_moved_field_is_missed_only_if_its_object_can_exist_without_it() {
    let text = json!({"type": "string"});
    let specs = |required: &[&str]| {
        let class = requiring(&["name"], json!({"name": text, "zone": text}));
        [requiring(required, json!({"class": text, "zone": text})), object(json!({"ref": class}))]
    };
    let both = "to = 'ref'\nrename = { class = 'name', zone = 'zone' }";
    assert_warns(specs(&[]), "from = 'class'\nto = 'ref.name'", &[]);
    assert_warns(specs(&[]), both, &["v2 requires spec.ref.name"]);
    assert_warns(specs(&["class"]), both, &["v1 requires spec.class"]);
}

#[test]
fn a_default_in_the_source_or_the_key_of_a_map_is_always_there() {
    let defaulted = object(json!({"a": {"type": "string", "default": "x"}}));
    assert_warns([defaulted, requiring(&["a"], json!({"a": {"type": "string"}}))], "", &[]);

    let text = json!({"type": "string"});
    let item = requiring(&["name", "value"], json!({"name": text, "value": text}));
    let specs = [
        json!({"type": "object", "additionalProperties": text}),
        json!({"type": "array", "items": item}),
    ];
    let specs = specs.map(|env| requiring(&["env"], json!({ "env": env })));
    assert_warns(specs, "from = 'env'\nto = 'env'\nchange = 'keyed-list'", &[]);
}
