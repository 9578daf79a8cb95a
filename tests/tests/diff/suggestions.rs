//! Suggested rules, pasted into the settings, are enough to generate a webhook.

use std::fs;

use crdsmith::{Input, Settings};
use crdsmith_tests::crd::{object, versioned};
use crdsmith_tests::{fixture, repository};
use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{input, report};

/// Returns the number of fields that were undecided.
#[track_caller]
fn paste_and_generate(input: Input) -> usize {
    let before = report(vec![input.clone()], "");
    let generate = |rules: &str| {
        let mut settings = Settings::from_toml("crdsmith.toml", &format!("[webhook]\n{rules}"))?;
        settings.inputs.push(input.clone());
        crdsmith::generate(&settings).map(drop)
    };
    if before.undecided.is_empty() {
        assert_eq!(before.rules, "");
        return 0;
    }
    assert!(generate("").is_err());
    if let Err(problems) = generate(&before.rules) {
        panic!("{problems}\n{}\n{input:?}", before.rules);
    }
    let after = report(vec![input], &before.rules);
    assert_eq!((after.undecided.len(), after.rules.as_str()), (0, ""));
    before.undecided.len()
}

#[test]
fn for_the_example_and_the_fixtures() {
    let example = repository().join("generated-examples/database-cluster/crds.yaml");
    assert!(paste_and_generate(example.into()) > 0);
    for case in fs::read_dir(fixture("cases")).unwrap() {
        let crds = case.unwrap().path().join("crds.yaml");
        if crds.exists() {
            paste_and_generate(crds.into());
        }
    }
}

#[test]
fn for_differences_inside_an_object_that_moved() {
    let holder = |name: &str, ty: &str| {
        object(
            json!({ "spec": object(json!({ name: object(json!({ "size": { "type": ty } })) })) }),
        )
    };
    let crd =
        versioned("Widget", [("v2", holder("disks", "string")), ("v1", holder("disk", "integer"))]);
    assert!(paste_and_generate(input(&[crd])) > 0);
}

fn random_schema(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => json!({ "type": "string" }),
        1 => json!({ "type": "integer" }),
        2 => json!({ "type": "boolean" }),
        3 => json!({ "type": "array", "items": random_schema(rng, depth - 1) }),
        4 => json!({ "type": "object", "additionalProperties": random_schema(rng, depth - 1) }),
        _ => random_object(rng, depth - 1),
    }
}

fn random_object(rng: &mut Rng, depth: u8) -> Value {
    let names = ["size", "sizes", "host", "a.b", "q\"'\\"];
    let mut field = |name: &str| rng.bool().then(|| (name.to_owned(), random_schema(rng, depth)));
    object(names.into_iter().filter_map(&mut field).collect::<Map<_, _>>().into())
}

#[test]
fn for_random_versions() {
    let mut rng = Rng::with_seed(5);
    let mut undecided = 0;
    for _ in 0..40 {
        let version = |name| (name, object(json!({ "spec": random_object(&mut rng, 2) })));
        let crd = versioned("Widget", ["v1", "v2", "v3"].map(version));
        undecided += paste_and_generate(input(&[crd]));
    }
    assert!(undecided > 100);
}

#[test]
fn a_move_is_suggested_only_where_there_is_evidence_for_it() {
    let example = repository().join("generated-examples/database-cluster/crds.yaml");
    let rules = report(vec![example.into()], "include = ['v1alpha1', 'v1']").rules;
    let moves = rules.split("\n\n").filter(|rule| !rule.contains("carry"));
    let moves = moves.map(|rule| Vec::from_iter(rule.trim().lines().skip(3)).join(", "));
    assert_eq!(
        Vec::from_iter(moves),
        [
            r#"from = "spec.region", to = "spec.placement.region""#,
            r#"from = "status.endpoint", to = "status.endpoints", change = "list""#,
        ]
    );

    let version = |name, field: &str| (name, object(json!({ field: { "type": "string" } })));
    let renamed = versioned("Widget", [version("v2", "address"), version("v1", "host")]);
    assert!(report(vec![input(&[renamed])], "").rules.contains("\"host\"\nto = \"address\""));
}
