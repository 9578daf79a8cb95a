//! What `diff` and `generate` say of a new version, and what they do not ask about an unused one.

use std::fs;

use crdsmith::diff::Report;
use crdsmith::{Diagnostics, Input};
use crdsmith_tests::crd::{file, generate, object, versioned};
use crdsmith_tests::fixture;
use serde_json::{Value, json};

use super::{accepted, input, report, summary};

fn text(fault: &str, name: &str) -> String {
    fs::read_to_string(fixture(&format!("faults/{fault}/{name}"))).unwrap()
}

/// A fault's config, less its inputs and output.
fn config(fault: &str) -> String {
    let config = text(fault, "crdsmith.toml");
    config[config.find("[webhook]").unwrap()..].to_owned()
}

fn compare(fault: &str, files: &[&str], config: &str) -> Report {
    let input = |name: &&str| Input::Text { name: (*name).into(), text: text(fault, name) };
    report(files.iter().map(input).collect(), config)
}

fn warnings(crd: &impl ToString, config: &str) -> Diagnostics {
    generate(&[crd.to_string()], config).unwrap().warnings().clone()
}

/// The rule that the only warning advises.
#[track_caller]
fn advice(warnings: &Diagnostics, words: &str) -> String {
    let [warning] = Vec::from_iter(warnings.iter())[..] else { panic!("{warnings}") };
    assert!(warning.message.contains(words), "{warnings}");
    warning.help.as_ref().unwrap().split_once('\n').unwrap().1.to_owned()
}

fn spec(fields: Value) -> Value {
    object(json!({"spec": object(fields), "status": object(json!({}))}))
}

#[test]
fn an_object_that_the_old_version_refuses_is_a_break() {
    let fault = "gate-misses-way-back";
    for files in [&["old.yaml", "crd.yaml"][..], &["crd.yaml"]] {
        let report = compare(fault, files, &config(fault));
        let back = report.comparisons.iter().find(|it| it.from.as_deref() == Some("v2")).unwrap();
        let [rule] = &back.differences[..] else { panic!("{report}") };
        assert!(rule.breaks.objects && rule.message.contains("self.delay"), "{report}");
    }
}

#[test]
fn a_spec_field_that_is_carried_without_a_rule_is_named() {
    let fault = "gate-silent-on-carried-spec";
    let (crd, config) = (text(fault, "crd.yaml"), config(fault));
    let report = compare(fault, &["old.yaml", "crd.yaml"], &config);
    assert!(summary(&report).ends_with("removed spec.checks"), "{report}");
    assert!(report.to_string().contains("readers of v2 do not see"), "{report}");

    let rule =
        advice(&warnings(&crd, &config), "v2 will not see these fields of v1: `spec.checks`");
    assert_eq!(warnings(&crd, &format!("{config}\n{rule}")).to_string(), "");
}

#[test]
fn only_what_the_storage_version_or_a_newer_one_lacks_is_warned_of() {
    let mut rich = spec(json!({"a": {"type": "string"}, "b": {"type": "string"}}));
    rich["properties"]["status"] = object(json!({"c": {"type": "string"}}));
    let (v1, v2) = (("v1", spec(json!({}))), ("v2", rich));
    let stored_poor = versioned("Oven", [v1.clone(), v2.clone()]);
    let said = warnings(&stored_poor, "[webhook]").to_string();
    let named = "in v1, the storage version, will not see these fields of v2: `spec.a`, `spec.b`\n";
    assert!(said.contains(named), "{said}");
    assert!(!warnings(&stored_poor, "").to_string().contains("will not see"));
    assert_eq!(warnings(&versioned("Oven", [v2, v1]), "[webhook]").to_string(), "");
}

#[test]
fn a_renamed_enum_value_is_warned_of_and_suggested() {
    let fault = "enum-rename-no-suggestion";
    let crd = text(fault, "crd.yaml");
    let rules = compare(fault, &["crd.yaml"], "[webhook]").rules;
    assert!(rules.contains("# values = { Low = \"IdleOrLow\" }"), "{rules}");
    let advice = advice(&warnings(&crd, "[webhook]"), "`spec.m` does not allow: `Low` of v1");
    assert_eq!(advice, rules.trim());

    let config = format!("[webhook]\n{}", accepted(&rules));
    assert_eq!(warnings(&crd, &config).to_string(), "");
    assert_eq!(summary(&compare(fault, &["crd.yaml"], &config)), "converted spec.m");
}

#[test]
fn enum_values_are_paired_by_likeness_wherever_the_field_is() {
    let list =
        |values: &[&str]| json!({"type": "array", "items": {"type": "string", "enum": values}});
    let old = spec(json!({"modes": list(&["read-only", "WhenUnderutilized", "Gone", "Same"])}));
    let new = list(&["Same", "ReadOnly", "WhenEmptyOrUnderutilized", "Fresh"]);
    let values =
        r#"values = { WhenUnderutilized = "WhenEmptyOrUnderutilized", "read-only" = "ReadOnly" }"#;
    let rules = |key: &str, config: &str| {
        let crd = versioned("Oven", [("v2", spec(json!({key: new}))), ("v1", old.clone())]);
        report(vec![input(&[crd])], config).rules
    };
    assert!(rules("modes", "").contains(&format!("# to = \"spec.modes[*]\"\n# {values}")));
    let moved = "[[conversion.rule]]\nkind = 'Oven'\nfrom = 'spec.modes'\nto = 'spec.ways'";
    assert!(rules("ways", moved).contains(&format!("add `{values}` to the rule that moves it")));
}

#[test]
fn nothing_is_asked_about_a_version_that_is_neither_served_nor_stored() {
    assert_eq!(warnings(&text("unserved-version-warning", "crd.yaml"), "").to_string(), "");

    let old = spec(json!({"colour": {"type": "string"}, "size": {"type": "string"}}));
    let new = spec(json!({"color": {"type": "string"}, "size": {"type": "integer"}}));
    let mut crd = versioned("Oven", [("v2", new), ("v1", old)]);
    crd["spec"]["versions"][1]["served"] = false.into();
    let generated = generate(&[&crd], "[webhook]").unwrap();
    assert_eq!(generated.warnings().to_string(), "");
    // An object that is stored in v1 after all is refused, and the way there stays open.
    let tables = file(&generated, "src/tables/conversion.rs");
    assert!(tables.contains("`spec.colour` of v1 needs") && !tables.contains("of v2 needs"));
    let found = report(vec![input(std::slice::from_ref(&crd))], "[webhook]");
    assert!(found.undecided.is_empty() && found.rules.is_empty(), "{found}");
    assert!(!found.differences().any(|it| it.breaks.anything()), "{found}");

    crd["status"] = json!({"storedVersions": ["v1", "v2"]});
    assert!(generate(&[&crd], "[webhook]").is_err());
}
