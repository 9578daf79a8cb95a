//! Generated code refuses a runtime of another release, or one that lacks a feature.

use std::fs;

use crdsmith::{Layout, Settings};
use crdsmith_tests::command::fail;
use crdsmith_tests::scratch::USUAL_FEATURES;
use crdsmith_tests::{fixture, repository};

use crate::{cargo, package};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The root file of a CRD whose status subresource needs the `client` feature.
fn generate(layout: Layout, root: &str) -> String {
    let mut settings = Settings::default();
    settings.layout = layout;
    settings.inputs.push(fixture("cases/status-and-scale/crds.yaml").into());
    let generated = crdsmith::generate(&settings).unwrap();
    generated.files().find(|(path, _)| *path == root).unwrap().1.to_owned()
}

/// The errors of a library that is compiled against a runtime with no features, in order.
fn errors(name: &str, source: &str) -> Vec<String> {
    let package = package(name, "");
    let manifest = package.read("Cargo.toml");
    package.write(
        "Cargo.toml",
        manifest.replace("runtime' }", "runtime', default-features = false }") + USUAL_FEATURES,
    );
    package.write("src/lib.rs", source);
    let output = format!("\n{}", fail(&mut cargo(&package, &["check", "--quiet"])));
    output.split("\nerror").skip(1).map(str::to_owned).collect()
}

#[test]
fn every_layout_states_its_release_and_features() {
    let roots =
        [(Layout::Crate, "src/lib.rs"), (Layout::Module, "mod.rs"), (Layout::Inline, "crds.rs")];
    for (layout, root) in roots {
        let code: String = generate(layout, root).split_whitespace().collect();
        let (_, check) = code.split_once("private::require!").expect(root);
        let check = check.split_once('}').unwrap().0;
        assert!(check.contains(&format!("{RELEASE:?}")) && check.contains("\"client\""), "{check}");
    }
}

#[test]
fn another_release_is_the_first_error() {
    let code = generate(Layout::Inline, "crds.rs").replace(&format!("{RELEASE:?}"), "\"9.9.9\"");
    let errors = errors("other-release", &code);
    let problem = format!("by crdsmith 9.9.9, but its crdsmith-runtime is release {RELEASE}");
    assert!(errors[0].contains(&problem), "{errors:#?}");
    assert!(errors[0].contains("help: generate the code again"), "{errors:#?}");
}

#[test]
fn a_missing_feature_is_reported_above_the_names_that_it_lacks() {
    let errors = errors("missing-feature", &generate(Layout::Inline, "crds.rs"));
    let ours = errors.iter().take_while(|error| error.contains("this generated code needs"));
    let help = "help: add \"client\" to the `features`";
    assert!(ours.into_iter().any(|error| error.contains(help)), "{errors:#?}");
    assert!(errors.iter().any(|error| error.contains("cannot find")), "{errors:#?}");
}

#[test]
fn the_check_knows_every_feature_of_the_runtime() {
    let manifest = fs::read_to_string(repository().join("runtime/Cargo.toml")).unwrap();
    let manifest: toml::Table = manifest.parse().unwrap();
    let features = manifest["features"].as_table().unwrap().keys();
    // Only the user's own code needs these, and a webhook's program, which cargo builds with its
    // feature or not at all.
    let unchecked = ["admission", "default", "testing", "webhook"];
    let features = Vec::from_iter(features.filter(|name| !unchecked.contains(&name.as_str())));
    let source = format!(
        "crdsmith_runtime::private::require! {{ release = {RELEASE:?}, features = {features:?} }}"
    );
    let errors = errors("every-feature", &source).concat();
    for feature in features {
        assert!(errors.contains(&format!("needs the `{feature}` feature")), "{errors}");
    }
}
