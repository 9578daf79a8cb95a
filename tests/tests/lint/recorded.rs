//! CRDs whose fate on a real server is known.

use std::fs;

use crdsmith::{Release, Settings, Severity};
use crdsmith_tests::fixture;
use regex::Regex;
use serde_json::Value;

use crate::{assert_none, lint};

/// The server names fields as in its internal form, which is much like v1beta1.
fn as_written(field: &str) -> String {
    let field = Regex::new(r"\[(\D[^]]*)]").unwrap().replace_all(field, ".$1").into_owned();
    [
        ("spec.validation", "spec.versions[0].schema"),
        ("spec.subresources", "spec.versions[0].subresources"),
        ("spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns"),
        ("spec.selectableFields", "spec.versions[0].selectableFields"),
        ("webhookClientConfig", "webhook.clientConfig"),
        ("conversion.conversionReview", "conversion.webhook.conversionReview"),
        ("JSONPath", "jsonPath"),
        // A fault within a default is shown at the default.
        (".default.b", ".default"),
    ]
    .iter()
    .fold(field, |field, (internal, written)| field.replace(internal, written))
}

#[test]
fn every_refused_crd_is_refused_where_the_server_says() {
    let lines = fs::read_to_string(fixture("lint/refused.jsonl")).unwrap();
    let mut wrong = Vec::new();
    for case in lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let causes = case["causes"].as_array().unwrap().iter();
        let fields =
            Vec::from_iter(causes.map(|cause| as_written(cause["field"].as_str().unwrap())));
        let report = lint(&case["crd"], Release::V1_34);
        let mut errors = report.findings.iter().filter(|it| it.severity == Severity::Error);
        let is_right = errors.all(|error| {
            let path = error.place.path.as_ref().unwrap();
            let is_there = fields.iter().any(|field| path.starts_with(field));
            is_there && error.place.line.is_some() && error.help.is_some()
        });
        if report.refused != 1 || !is_right {
            wrong.push(format!("{}: expected {fields:?}, got {}", case["name"], report.findings));
        }
    }
    assert_eq!(lines.lines().count(), 85);
    assert_none(&wrong);
}

#[test]
fn the_crds_that_other_tests_install_are_accepted() {
    let mut settings = Settings::default();
    settings
        .inputs
        .extend(["cases", "cel/language.yaml", "cel/transition.yaml"].map(|it| fixture(it).into()));
    let report = crdsmith::lint::lint(&settings);
    assert!(report.crds >= 50 && report.refused == 0, "{} CRDs: {}", report.crds, report.findings);
}
