//! `split = "groups"`: a crate for each group, behind one that re-exports them.

use std::fs;

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::scratch::{Scratch, USUAL_FEATURES};
use crdsmith_tests::{crdsmith, fixture, repository};

use super::support::*;

/// A folder with the groups `example.com` (Plain and Rich) and `cases.example.com` (Orchard, which has
/// two versions), and a config that splits them. `more` ends the config's first table.
fn with_groups(name: &str, more: &str) -> Scratch {
    let scratch = with_crds();
    scratch.write("orchard.yaml", fs::read(fixture("cases/versions-diverge/crds.yaml")).unwrap());
    let config = format!(
        "inputs = ['plain.json', 'rich.json', 'orchard.yaml']\nout = 'types'\nname = '{name}'\n\
         split = 'groups'\n{more}\n[conversion]\nundecided = 'carry'\n"
    );
    scratch.write("crdsmith.toml", config);
    scratch
}

const USES_BOTH: &str = r#"#![allow(deprecated)]
use grouped::cases_example_com::{v1, v1alpha1};
use grouped::example_com::v1::{Rich, RichSpec};
use grouped::runtime::Value;
use grouped::{AnyResource, CONVERSIONS};

fn main() {
    let rich = Rich::new("a", RichSpec::new().with_size(10));
    let mut partial = Rich::partial("a");
    partial.spec().size().set(1);
    let orchard = v1::Orchard::new("b", v1::OrchardSpec::new().with_rows(2));
    let back = v1::Orchard::try_from(v1alpha1::Orchard::try_from(orchard.clone()).unwrap()).unwrap();
    let json: Value = "{\"apiVersion\": \"cases.example.com/v1\", \"kind\": \"Orchard\"}".parse().unwrap();
    let older = AnyResource::convert_value(json, "cases.example.com/v1alpha1").unwrap();
    let _ = &CONVERSIONS;
    let verdicts = [AnyResource::from(rich).validate().is_ok(), partial.validate().is_ok()];
    println!("{verdicts:?} {} {}", back == orchard, older["apiVersion"]);
}
"#;

#[test]
fn paths_stay_and_a_program_compiles_only_its_groups() {
    let runtime = format!("runtime.path = '{}'", repository().join("runtime").display());
    let scratch = with_groups("grouped", &format!("{runtime}\nkopium-names = true"));
    let root = scratch.path("");
    scratch
        .write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['types', 'both', 'one']\n");
    let rest = k8s_openapi("latest") + USUAL_FEATURES;
    program(&scratch, "both", "both-groups", &format!("grouped.path = '../types'\n{rest}"));
    scratch.write("both/src/main.rs", USES_BOTH);
    let one =
        "grouped = { path = '../types', default-features = false, features = ['example-com'] }";
    program(&scratch, "one", "one-group", &format!("{one}\n{rest}"));
    generate(&scratch, "");
    generate(&scratch, "--check");

    let printed = cargo_cleanly(&root, "run -p both-groups");
    assert_eq!(printed, "[false, true] true \"cases.example.com/v1alpha1\"\n");
    let tree = cargo_cleanly(&root, "tree -p one-group");
    assert!(tree.contains("grouped-example-com") && !tree.contains("grouped-cases"), "{tree}");
    cargo_cleanly(&root, "clippy -p one-group -- -D warnings");
    cargo_cleanly(&root, "clippy --workspace -- -D warnings");
    cargo_cleanly(&root, "doc --workspace --no-deps");
    cargo_cleanly(&root, "test --workspace --doc");
}

#[test]
fn the_groups_follow_an_edited_manifest_and_go_with_their_crds() {
    let harmless = r#"attributes = ['#[doc = "See crate::Mine"]', '#[cfg_attr(target_feature = "sse", must_use)]']"#;
    let scratch = with_groups(
        "followed",
        &format!("[[override]]\nkind = 'Plain'\npath = 'spec'\n{harmless}"),
    );
    generate(&scratch, "");
    edit(
        &scratch,
        "types/Cargo.toml",
        "\nversion = \"0.1.0\"",
        "\nversion = \"2.0.0\"\nlicense-file = \"LICENSE\"",
    );
    edit(&scratch, "types/Cargo.toml", "\n[dependencies]\n", "\n[dependencies]\nitoa = '1'\n");
    // A group that is always on must not become its own dependency.
    let manifest = scratch.read("types/Cargo.toml");
    let always = manifest.replace("\"dep:followed-example-com\"", "");
    let always = always.replace(
        "groups/example-com\", version = \"=0.1.0\", optional = true",
        "groups/example-com\", version = \"=0.1.0\"",
    );
    assert_eq!(always.matches("optional").count() + 1, manifest.matches("optional").count());
    scratch.write("types/Cargo.toml", always);
    generate(&scratch, "");
    generate(&scratch, "--check");
    assert_says(
        &scratch.read("types/groups/example-com/Cargo.toml"),
        &["\"2.0.0\"", "\"../../LICENSE\"", "itoa", "rust-version"],
    );
    let tree = cargo_cleanly(&scratch.path("types"), "tree");
    assert_says(&tree, &["followed-example-com v2.0.0", "followed-cases-example-com v2.0.0"]);

    edit(&scratch, "crdsmith.toml", ", 'orchard.yaml'", "");
    generate(&scratch, "");
    assert!(!scratch.path("types/groups/cases-example-com").exists());
    assert!(!cargo_cleanly(&scratch.path("types"), "tree").contains("followed-cases"));

    edit(&scratch, "crdsmith.toml", "split = 'groups'", "");
    generate(&scratch, "");
    assert!(!scratch.path("types/groups").exists());
    assert!(!cargo_cleanly(&scratch.path("types"), "tree").contains("followed-example"));
}

#[test]
fn what_cannot_span_crates_is_refused() {
    for (setting, says) in [
        ("layout = 'module'", "`split` needs a crate of its own"),
        ("kind-features = true", "cannot be combined"),
        ("derives = ['crate::Mine']", "cannot reach `crate::Mine`"),
        ("derives = ['::refused::Mine']", "cannot reach `::refused::Mine`"),
        ("derives = ['refused_example_com::Mine']", "cannot reach"),
        (
            "[[override]]\nkind = 'Plain'\npath = 'spec'\nfield-attributes = ['#[my(with = \"crate::it\")]']",
            "cannot reach",
        ),
        (
            "[[override]]\nkind = 'Plain'\npath = 'spec'\nfield-attributes = ['#[cfg_attr(feature = \"a\", my)]']",
            "none of your features",
        ),
        ("groups = { 'example.com' = 'webhook' }", "already has a feature `webhook`"),
    ] {
        let scratch = with_groups("refused", setting);
        assert_says(&fail(&mut crdsmith!(scratch, "generate")), &[says]);
        assert!(!scratch.path("types").exists());
    }
}
