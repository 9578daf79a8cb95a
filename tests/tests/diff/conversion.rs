//! The versions of one CRD, with and without something to convert between them.

use crdsmith_tests::crd::{object, versioned};
use crdsmith_tests::repository;
use serde_json::{Value, json};

use super::{input, report, revisions, summary};

fn spec(fields: Value) -> Value {
    object(json!({ "spec": object(fields) }))
}

fn texts(keys: &[&str]) -> Value {
    spec(keys.iter().map(|key| (*key, json!({"type": "string"}))).collect())
}

#[test]
fn rules_are_taken_into_account() {
    let mut v2 = spec(json!({
        "paint": object(json!({"color": {"type": "string", "enum": ["Red", "Blue"]}})),
        "size": {"type": "integer"},
    }));
    v2["properties"]["spec"]["properties"]["paint"]["required"] = json!(["color"]);
    let v1 = spec(json!({
        "colour": {"type": "string", "enum": ["red", "blue"]},
        "size": {"type": "string"},
        "note": {"type": "string"},
    }));
    let crd = versioned("Widget", [("v2", v2), ("v1", v1)]);
    let found = |rules: &[&str]| {
        let rules =
            rules.iter().map(|rule| format!("\n[[conversion.rule]]\nkind = 'Widget'\n{rule}"));
        let config = format!("[webhook]{}", String::from_iter(rules));
        let report = report(vec![input(std::slice::from_ref(&crd))], &config);
        assert!(!report.to_string().contains("server drops"), "{report}");
        summary(&report)
    };
    let colour = "from = 'spec.colour'\nto = 'spec.paint.color'\nvalues = { red = 'Red'";
    let (some, all) = (format!("{colour} }}"), format!("{colour}, blue = 'Blue' }}"));
    let size = "from = 'spec.size'\nto = 'spec.size'\nchange = 'scalar'";

    assert_eq!(
        found(&[&all, size]),
        "converted spec.colour; removed spec.note; converted spec.size"
    );
    assert_eq!(
        found(&[]),
        "removed spec.colour objects clients; removed spec.note objects clients; \
         added spec.paint; retyped spec.size objects clients; \
         removed spec.paint objects clients; retyped spec.size objects clients"
    );
    assert_eq!(
        found(&[&some, size, "from = 'spec.note'\ndrop = true"]),
        "converted spec.colour; removed spec.note objects clients; converted spec.size; \
         tightened spec.paint.color objects clients; loosened spec.paint.color; tightened spec.colour objects clients"
    );
}

#[test]
fn the_examples_rules_leave_nothing_broken() {
    let config = repository().join("generated-examples/database-cluster/crdsmith.toml");
    let settings = crdsmith::Settings::from_file(&config).unwrap();
    let report = crdsmith::diff::diff(&settings, &Default::default()).unwrap();
    assert!(report.differences().all(|it| !it.breaks.anything()), "{report}");
    assert!(report.to_string().contains("moves its values to spec.placement.region"), "{report}");
}

#[test]
fn rules_without_a_webhook_do_not_excuse_a_revision() {
    let old = versioned("Widget", [("v1", texts(&["a"]))]);
    let new = versioned("Widget", [("v1", texts(&["a"])), ("v2", texts(&["b"]))]);
    let rule = "[[conversion.rule]]\nkind = 'Widget'\nfrom = 'spec.a'\nto = 'spec.b'\n";
    let inputs = || [&old, &new].map(|crd| input(std::slice::from_ref(crd))).to_vec();
    assert_eq!(
        summary(&report(inputs(), rule)),
        "added versions; added spec.b objects clients; removed spec.a objects clients"
    );
    assert_eq!(
        summary(&report(inputs(), &format!("{rule}[webhook]"))),
        "added versions; changed conversion.strategy"
    );
    let warnings = report(vec![input(&[new])], rule).warnings;
    assert!(warnings.to_string().contains("no webhook to run them"), "{warnings}");
}

#[test]
fn only_a_new_gap_between_versions_breaks() {
    let widget = |v1, v2| versioned("Widget", [("v2", texts(v2)), ("v1", texts(v1))]);
    let old = widget(&["a", "old"], &["a"]);
    let found = |new| summary(&revisions(&old, &new));
    assert_eq!(found(widget(&["a", "b", "old"], &["a", "b"])), "added spec.b; added spec.b");
    // A client of v1 reads the object without it, and writes it back so.
    assert_eq!(found(widget(&["a", "old"], &["a", "b"])), "added spec.b; added spec.b");
}

#[test]
fn moving_storage_to_a_version_that_rules_drop_a_field_from_breaks() {
    let versions = [("v1", texts(&["a", "b"])), ("v2", texts(&["a"]))];
    let old = versioned("Widget", versions.clone());
    let new = versioned("Widget", versions.into_iter().rev());
    let inputs = || [&old, &new].map(|crd| input(std::slice::from_ref(crd))).to_vec();
    let drop = "[webhook]\n[[conversion.rule]]\nkind = 'Widget'\nfrom = 'spec.b'\ndrop = true";
    assert_eq!(summary(&report(inputs(), "[webhook]")), "changed storage");
    assert_eq!(summary(&report(inputs(), drop)), "changed storage objects clients");
}

#[test]
fn a_version_that_comes_into_use_must_take_what_the_rules_make_of_existing_objects() {
    let limited = |key: &str, most: u8| spec(json!({key: {"type": "string", "maxLength": most}}));
    let found = |old: &Value, new: &Value| {
        let rule =
            "[webhook]\n[[conversion.rule]]\nkind = 'Widget'\nfrom = 'spec.a'\nto = 'spec.b'";
        summary(&report([old, new].map(|crd| input(std::slice::from_ref(crd))).to_vec(), rule))
    };
    let old = versioned("Widget", [("v1", limited("a", 5))]);
    let both = |most| versioned("Widget", [("v1", limited("a", 5)), ("v2", limited("b", most))]);
    let added = "added versions; changed conversion.strategy";
    assert_eq!(found(&old, &both(5)), added);
    assert_eq!(found(&old, &both(9)), format!("{added}; tightened spec.a objects clients"));
    assert_eq!(found(&old, &both(2)), format!("{added}; tightened spec.b objects clients"));
    assert_eq!(found(&both(2), &both(2)), "");

    let mut unserved = both(2);
    unserved["spec"]["versions"][1]["served"] = false.into();
    assert_eq!(found(&old, &unserved), added);
    assert_eq!(found(&unserved, &both(2)), "changed served; tightened spec.b objects clients");
}

#[test]
fn a_field_that_a_late_guess_settles_is_not_said_to_have_no_suggestion() {
    let version = |needed: &str, other: &str| {
        let mut root = texts(&[needed, other]);
        root["properties"]["spec"]["required"] = json!([needed]);
        root
    };
    let crd = versioned(
        "Widget",
        [("v1", version("litres", "pumps")), ("v2", version("volume", "copies"))],
    );
    let rules = report(vec![input(&[crd])], "").rules;
    assert!(rules.contains("to = \"spec.volume\"") && !rules.contains("No suggestion"), "{rules}");
}

#[test]
fn constraints_that_name_a_renamed_field_are_compared_under_its_new_name() {
    let count = json!({"type": "integer"});
    let version = |[size, nodes, host]: [&str; 3], least: u8| {
        let mut item = object(json!({host: count}));
        item["required"] = json!([host]);
        let mut root = spec(json!({size: count, nodes: {
            "type": "array", "maxItems": 9, "items": item,
            "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [host],
        }}));
        let rule =
            format!("self.?{size}.orValue(9) > {least} && self.{nodes}.all(n, n.{host} > 0)");
        root["properties"]["spec"]["x-kubernetes-validations"] = json!([{"rule": rule}]);
        root["properties"]["spec"]["anyOf"] = json!([{"required": [size]}, {"required": [nodes]}]);
        root["properties"]["status"] = object(json!({"ready": count}));
        root
    };
    let config = "[webhook]\n[[conversion.rule]]\nkind = 'Widget'\nwithin = 'spec'\n\
        rename = { size = 'capacity', nodes = 'members', 'nodes[*].host' = 'members[*].id' }";
    let found = |least, scaled| {
        let v2 = version(["capacity", "members", "id"], least);
        let mut crd =
            versioned("Widget", [("v1", version(["size", "nodes", "host"], 0)), ("v2", v2)]);
        for (index, path) in [".spec.size", scaled].into_iter().enumerate() {
            let scale = json!({"specReplicasPath": path, "statusReplicasPath": ".status.ready"});
            crd["spec"]["versions"][index]["subresources"] = json!({"scale": scale});
        }
        summary(&report(vec![input(&[crd])], config))
    };
    let moves = "converted spec.nodes; converted spec.nodes[*].host; converted spec.size";
    assert_eq!(found(0, ".spec.capacity"), moves);
    assert_eq!(
        found(1, ".spec.other"),
        format!(
            "{moves}; changed subresources.scale clients; loosened spec; tightened spec objects clients; \
             tightened spec.size objects clients"
        )
    );
}
