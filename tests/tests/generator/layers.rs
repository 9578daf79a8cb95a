//! Data flows one way through the generator, as `docs/architecture.md` says.

use std::fs;
use std::path::Path;

use crdsmith_tests::repository;
use regex::Regex;

/// A module may use only those before it.
const LAYERS: &[&str] = &[
    "arena",
    "diagnostic",
    "markdown",
    "marker",
    "parallel",
    "load",
    "settings",
    "schema",
    "select",
    "cel",
    "compile",
    "lint",
    "plan",
    "compiled",
    "webhook",
    "diff",
    "validate",
    "convert",
    "model",
    "emit",
    "output",
    "cli",
];

/// The text of a module, with all the modules inside it.
fn source(module: &Path) -> String {
    let Ok(entries) = fs::read_dir(module) else {
        return fs::read_to_string(module.with_extension("rs")).unwrap();
    };
    entries.map(|entry| source(&entry.unwrap().path())).collect()
}

#[test]
fn no_stage_uses_a_later_one_and_only_the_last_know_rust() {
    let first_to_know_rust = LAYERS.iter().position(|layer| *layer == "model").unwrap();
    for (index, layer) in LAYERS.iter().enumerate() {
        let text = source(&repository().join("codegen/src").join(layer));
        for later in &LAYERS[index + 1..] {
            let usage = Regex::new(&format!(r"\bcrate::(\{{[^;]*\b)?{later}\b")).unwrap();
            assert!(!usage.is_match(&text), "`{layer}` uses `{later}`");
        }
        let knows_rust = ["syn::", "quote!", "proc_macro2"].iter().any(|it| text.contains(it));
        assert!(index >= first_to_know_rust || !knows_rust, "`{layer}` handles Rust syntax");
    }
}
