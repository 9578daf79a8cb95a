//! Generated crates build, alone and as dependencies, and are clean under cargo's checks.

use std::env;

use crdsmith_tests::command::assert_says;
use crdsmith_tests::crd::{crd, generate_without_copy, object, versioned};
use crdsmith_tests::scratch::{Scratch, cargo, succeed};
use serde_json::json;

use super::random_crds;

const CLIPPY: &[&str] = &["clippy", "--quiet", "--", "-D", "warnings"];

/// Set `CRDSMITH_SEED` to try other CRDs.
#[test]
fn random_crds_give_a_clean_crate() {
    let seed = env::var("CRDSMITH_SEED").map_or(1, |seed| seed.parse().unwrap());
    let scratch = Scratch::default();
    let out = scratch.path("random");
    let crds = random_crds::crds(seed);
    let generated = generate_without_copy(&crds, "name = 'random'").unwrap();
    generated.write(&out).unwrap();

    succeed(&mut cargo(&out, CLIPPY));
    succeed(&mut cargo(&out, &["fmt", "--check"]));
    succeed(&mut cargo(&out, &["doc", "--quiet", "--no-deps"]));
    let doctests = succeed(&mut cargo(&out, &["test", "--quiet", "--doc"]));
    // Each version of a kind has one example. Code in a CRD's descriptions must add none.
    let versions = |crd: &serde_json::Value| crd["spec"]["versions"].as_array().unwrap().len();
    let examples: usize = crds.iter().map(versions).sum();
    assert_says(
        &String::from_utf8_lossy(&doctests.stdout),
        &[&format!("running {examples} tests")],
    );
}

#[test]
fn a_program_picks_its_own_kubernetes_version_and_kinds() {
    let scratch = Scratch::default();
    let spec = object(json!({ "spec": object(json!({ "size": { "type": "integer" } })) }));
    let crds = [crd("Widget", spec.clone()), crd("Gadget", spec)];
    generate_without_copy(&crds, "name = 'kinds'\nkind-features = true")
        .unwrap()
        .write(&scratch.path("kinds"))
        .unwrap();
    succeed(&mut cargo(
        &scratch.path("kinds"),
        &[&["clippy", "--no-default-features"], &CLIPPY[1..]].concat(),
    ));

    scratch.write(
        "program/Cargo.toml",
        r#"
        [package]
        name = "program"
        edition = "2021"

        [dependencies]
        kinds = { path = "../kinds", default-features = false, features = ["example-com-widget"] }
        k8s-openapi = { version = "0.29", features = ["earliest"] }
        "#,
    );
    let check = |kind: &str| {
        let main = format!(
            "fn main() {{ kinds::example_com::v1::{kind}::new(\"a\", Default::default()); }}"
        );
        scratch.write("program/src/main.rs", main);
        cargo(&scratch.path("program"), &["check", "--quiet"])
    };
    succeed(&mut check("Widget"));
    let without_feature = check("Gadget").output().unwrap();
    assert!(String::from_utf8_lossy(&without_feature.stderr).contains("example-com-gadget"));
}

#[test]
fn conversions_need_their_functions_and_then_give_a_clean_crate() {
    let root = |fields| object(json!({ "spec": object(fields) }));
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let (new, old) = (root(json!({ "size": text })), root(json!({ "size": number })));
    let crds = [
        versioned("Widget", [("v2", new), ("v1", old.clone())]),
        versioned("Gadget", [("v2", old), ("v1", root(json!({})))]),
    ];
    let config = "name = 'trips'\nkind-features = true\n[[conversion.rule]]\nkind = 'Widget'\n\
        versions = ['v1', 'v2']\nfrom = 'spec.size'\nto = 'spec.size'\nfunctions = ['show', 'parse']";
    let scratch = Scratch::default();
    let out = scratch.path("trips");
    generate_without_copy(&crds, config).unwrap().write(&out).unwrap();
    let failure = cargo(&out, CLIPPY).output().unwrap();
    let message = String::from_utf8_lossy(&failure.stderr);
    assert!(!failure.status.success() && message.contains("`show` in module"), "{message}");

    scratch.write(
        "trips/src/conversions.rs",
        "pub fn show(size: i64) -> Result<String, String> {\n    Ok(size.to_string())\n}\n\n\
         pub fn parse(size: String) -> Result<Option<i64>, String> {\n    Ok(size.parse().ok())\n}\n",
    );
    succeed(&mut cargo(&out, CLIPPY));
    succeed(&mut cargo(&out, &[&["clippy", "--no-default-features"], &CLIPPY[1..]].concat()));
    succeed(&mut cargo(&out, &["fmt", "--check"]));
    succeed(&mut cargo(&out, &["doc", "--quiet", "--no-deps"]));
}

#[test]
fn the_deepest_schema_that_the_limits_allow_compiles() {
    let mut schema = json!({ "type": "string" });
    for _ in 0..39 {
        schema = object(json!({ "next": { "type": "array", "items": schema } }));
    }
    let scratch = Scratch::default();
    generate_without_copy(&[crd("Deep", schema)], "name = 'deep'")
        .unwrap()
        .write(&scratch.path("deep"))
        .unwrap();
    succeed(&mut cargo(&scratch.path("deep"), &["build", "--quiet"]));
}
