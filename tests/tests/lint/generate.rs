//! What `generate` does about lint's findings.

use std::fs;

use crdsmith::Severity;
use crdsmith_tests::command::assert_says;
use crdsmith_tests::crd::{crd, generate, object};
use crdsmith_tests::fixture;
use serde_json::{Value, json};

#[test]
fn no_refused_crd_is_generated_without_a_word() {
    let mut generated = 0;
    for line in fs::read_to_string(fixture("lint/refused.jsonl")).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        if let Ok(code) = generate(&[&case["crd"]], "runtime = 'crate'") {
            let severities = Vec::from_iter(code.warnings().iter().map(|it| it.severity));
            assert!(!severities.is_empty() && !severities.contains(&Severity::Error), "{line}");
            generated += 1;
        }
    }
    // Only two versions of one name have no meaning.
    assert_eq!(generated, 84);
}

#[test]
fn a_misplaced_schema_is_an_error() {
    let legacy_layout = fs::read_to_string(fixture("faults/misplaced-schema/crds.yaml")).unwrap();
    let errors = generate(&[legacy_layout], "").unwrap_err().to_string();
    assert_says(&errors, &["0.yaml:10: the API server looks for no schema here"]);

    let schema = object(json!({ "spec": { "type": "string" } }));
    for (key, value) in [
        ("schema", schema.clone()),
        ("schema", json!({ "openApiV3Schema": schema })),
        ("openAPIV3Schema", schema.clone()),
        ("schemas", json!({ "openAPIV3Schema": schema })),
    ] {
        let mut crd = crd("Widget", Value::Null);
        crd["spec"]["versions"][0][key] = value;
        assert_says(&generate(&[crd], "").unwrap_err().to_string(), &["no schema here", key]);
    }
}

fn with_untyped_fields(kind: &str, count: usize) -> Value {
    crd(kind, object((0..count).map(|index| (format!("field{index}"), json!({}))).collect()))
}

#[test]
fn many_findings_are_counted_and_those_of_other_kinds_are_left_out() {
    let crds = [with_untyped_fields("Widget", 30), with_untyped_fields("Gadget", 1)];
    let generated = generate(&crds, "exclude = ['Gadget']").unwrap();
    assert_eq!(generated.warnings().iter().count(), 6);
    assert_says(&generated.warnings().to_string(), &["25 are not shown", "`crdsmith lint`"]);
}

#[test]
fn the_setting_makes_errors_of_warnings() {
    let generate =
        |count| generate(&[with_untyped_fields("Widget", count)], "deny-warnings = true");
    assert_says(
        &generate(1).unwrap_err().to_string(),
        &["error: 0.yaml:1: this schema has no `type`"],
    );
    generate(0).unwrap();
}

#[test]
fn a_default_is_refused_whatever_the_message_of_its_rule_says() {
    for name in ["crd.yaml", "control.yaml"] {
        let mut settings = crdsmith::Settings::default();
        settings.inputs.push(fixture("faults/lint-message-match").join(name).into());
        assert_eq!(crdsmith::lint::lint(&settings).refused, 1, "{name}");
    }
}
