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
         added spec.paint; retyped spec.size objects clients"
    );
    assert_eq!(
        found(&[&some, size, "from = 'spec.note'\ndrop = true"]),
        "converted spec.colour; removed spec.note objects clients; converted spec.size; \
         tightened spec.paint.color objects clients; loosened spec.paint.color"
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
        "added versions; removed spec.b objects clients; removed spec.a objects clients"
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
    assert_eq!(
        found(widget(&["a", "old"], &["a", "b"])),
        "added spec.b; removed spec.b objects clients"
    );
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
