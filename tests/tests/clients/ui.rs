//! Mistakes that must not compile, and what the compiler says about them.
//!
//! Each line of the fixture that ends in `//~ words` must have an error with those words, and no
//! other line may have one. The words are ours, so that rustc is free to reword its own.

use std::collections::BTreeMap;
use std::fs;

use crdsmith::{Layout, Settings};
use crdsmith_tests::fixture;
use crdsmith_tests::scratch::{Scratch, cargo, shared_runtime};
use serde_json::Value;

fn generate(scratch: &Scratch, layout: Layout, out: &str, cases: &[&str]) {
    let mut settings = Settings::default();
    (settings.layout, settings.runtime) = (layout, shared_runtime());
    let input = |case: &&str| {
        if *case == "live" {
            "live/station.yaml".to_owned()
        } else {
            format!("cases/{case}/crds.yaml")
        }
    };
    let inputs = cases.iter().map(|case| fixture(&input(case)).into());
    settings.inputs.extend(inputs);
    crdsmith::generate(&settings).unwrap().write(&scratch.path(out)).unwrap();
}

#[test]
fn mistakes_do_not_compile_and_say_why() {
    let (scratch, source) = (Scratch::default(), fixture("clients-ui/mistakes.rs"));
    let source = fs::read_to_string(source).unwrap();
    let mixed = ["database-cluster", "live", "status-and-scale", "status-without-subresource"];
    generate(&scratch, Layout::Crate, "", &mixed);
    generate(&scratch, Layout::Module, "examples/mistakes/plain", &["status-without-subresource"]);
    generate(&scratch, Layout::Module, "examples/mistakes/other", &["kind-acronym"]);
    scratch.write("examples/mistakes/main.rs", &source);

    let arguments = ["check", "--examples", "--message-format=json"];
    let output = cargo(&scratch.path(""), &arguments).output().unwrap();
    let mut errors = BTreeMap::<usize, String>::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        let message = serde_json::from_str::<Value>(line).unwrap()["message"].take();
        let mut spans = message["spans"].as_array().into_iter().flatten();
        if let Some(span) = spans.find(|span| span["is_primary"] == true) {
            let rendered = message["rendered"].as_str().unwrap();
            assert_eq!(span["file_name"], "examples/mistakes/main.rs", "{rendered}");
            // The rendered form quotes the source line, and with it the expected words.
            let text = rendered.lines().filter(|line| !line.contains("//~"));
            errors.entry(span["line_start"].as_u64().unwrap() as usize).or_default().extend(text);
        }
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    for (number, line) in (1..).zip(source.lines()) {
        match (line.split_once("//~ "), errors.get(&number)) {
            (None, None) => {}
            (Some((_, words)), Some(error)) if error.contains(words) => {}
            (_, error) => panic!("line {number}: {line}\n{error:?}\n{stderr}"),
        }
    }
}
