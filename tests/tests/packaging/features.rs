//! Each feature of the runtime and the engine stands alone, since generated code may need any set.

use std::fs;

use crdsmith_tests::repository;
use crdsmith_tests::scratch::{Scratch, USUAL_FEATURES};

use super::support::{cargo_cleanly, k8s_openapi, program};

/// Checks the package in `folder` with no feature and then with each one, in a program that also
/// has the dependencies in `extra`. Cargo shows the warnings of a path dependency.
fn check_each(folder: &str, extra: &str) {
    let path = repository().join(folder);
    let manifest: toml::Table =
        fs::read_to_string(path.join("Cargo.toml")).unwrap().parse().unwrap();
    let features = manifest["features"].as_table().unwrap();

    let (scratch, name) = (Scratch::default(), format!("crdsmith-{folder}"));
    let dependency =
        format!("{name} = {{ path = '{}', default-features = false }}", path.display());
    program(
        &scratch,
        ".",
        &format!("uses-{folder}"),
        &format!("{dependency}\n{extra}{USUAL_FEATURES}"),
    );
    cargo_cleanly(&scratch.path(""), "check");
    for feature in features.keys().filter(|it| *it != "default") {
        cargo_cleanly(&scratch.path(""), &format!("check --features={name}/{feature}"));
    }
}

#[test]
fn each_feature_of_the_runtime_checks_alone() {
    check_each("runtime", &k8s_openapi("latest"));
}

#[test]
fn each_feature_of_the_engine_checks_alone() {
    check_each("engine", "");
}
