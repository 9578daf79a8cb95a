//! Each feature of the runtime and the engine stands alone, since generated code may need any set.

use std::fs;

use crdsmith_tests::repository;

use super::support::cargo_cleanly;

/// Checks the package in `folder` with no feature and then with each one, always beside `extra`.
fn check_each(folder: &str, extra: &str) {
    let text = fs::read_to_string(repository().join(folder).join("Cargo.toml")).unwrap();
    let manifest: toml::Table = text.parse().unwrap();
    let features = manifest["features"].as_table().unwrap();
    assert!((1..=12).contains(&features.len()), "each feature must stand for a dependency");
    for feature in features.keys().map(String::as_str).filter(|it| *it != "default").chain([""]) {
        let choice = format!("--no-default-features --features={feature},{extra}");
        cargo_cleanly(repository(), &format!("clippy --locked -p crdsmith-{folder} {choice}"));
    }
}

#[test]
fn each_feature_of_the_runtime_checks_alone() {
    check_each("runtime", "k8s-openapi/latest");
}

#[test]
fn each_feature_of_the_engine_checks_alone() {
    check_each("engine", "");
}
