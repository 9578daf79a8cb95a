//! `crdsmith diff`, run as a program.

use std::{fs, process::Command};

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::crd::{crd, object, versioned};
use crdsmith_tests::scratch::{Scratch, succeed};
use crdsmith_tests::{crdsmith, repository};
use serde_json::{Value, json};

fn spec(fields: Value) -> Value {
    object(json!({ "spec": object(fields) }))
}

fn with_revisions() -> Scratch {
    let scratch = Scratch::default();
    let size = |maximum| json!({"type": "integer", "maximum": maximum});
    for (file, fields) in [
        ("old.yaml", json!({"size": size(100), "colour": {"type": "string"}})),
        ("new.yaml", json!({"size": size(10), "weight": {"type": "integer"}})),
        ("wider.yaml", json!({"size": size(200), "colour": {"type": "string"}})),
    ] {
        scratch.write(file, crd("Widget", spec(fields)).to_string());
    }
    scratch
}

fn run(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_text_is_what_the_manual_shows() {
    let scratch = with_revisions();
    let (code, text) = run(&mut crdsmith!(scratch, "diff old.yaml new.yaml"));
    let manual = fs::read_to_string(repository().join("docs/diff.md")).unwrap();
    assert!(code == 1 && manual.contains(&format!("new.yaml\n{text}```")), "{text}");

    let old = fs::File::open(scratch.path("old.yaml")).unwrap();
    assert_eq!(run(crdsmith!(scratch, "diff new.yaml --base -").stdin(old)), (1, text));
}

#[test]
fn the_exit_code_tells_findings_from_errors() {
    let scratch = with_revisions();
    for (arguments, code) in [
        ("diff old.yaml", 0),
        ("diff old.yaml old.yaml --fail-on any", 0),
        ("diff old.yaml wider.yaml", 0),
        ("diff old.yaml wider.yaml --fail-on undecided,any", 1),
        ("diff wider.yaml old.yaml --fail-on objects", 1),
        ("diff old.yaml new.yaml --fail-on never", 0),
        ("diff old.yaml new.yaml --versions", 2),
        ("diff old.yaml missing.yaml", 2),
        ("diff - --base -", 2),
        ("diff old.yaml --include Gadget", 2),
        ("diff", 2),
    ] {
        assert_eq!(run(&mut crdsmith!(scratch, arguments)).0, code, "{arguments}");
    }
}

#[test]
fn json_has_each_difference_as_data() {
    let scratch = with_revisions();
    let (_, text) = run(&mut crdsmith!(scratch, "diff wider.yaml old.yaml --json"));
    let comparison = |version: Value, differences| {
        json!({
            "group": "example.com", "kind": "Widget", "from": version, "to": version,
            "differences": differences,
        })
    };
    let difference = json!({
        "path": "spec.size", "change": "tightened", "keyword": "maximum", "old": 200, "new": 100,
        "breaks": {"objects": true, "clients": true}, "message": "maximum was 200, now 100",
    });
    let comparisons = [comparison(Value::Null, vec![]), comparison("v1".into(), vec![difference])];
    assert_eq!(
        serde_json::from_str::<Value>(&text).unwrap(),
        json!({"comparisons": comparisons, "undecided": [], "rules": ""})
    );
}

#[test]
fn rules_appended_to_the_config_let_a_webhook_generate() {
    let scratch = Scratch::default();
    let version = |name, field: &str| (name, spec(json!({ field: {"type": "string"} })));
    let renamed = versioned("Widget", [version("v2", "color"), version("v1", "colour")]);
    scratch.write("crds.yaml", renamed.to_string());
    let config = "inputs = ['crds.yaml']\nout = 'out'";
    scratch.write("crdsmith.toml", config);
    assert_says(&fail(&mut crdsmith!(scratch, "generate --webhook")), &["crdsmith diff"]);

    let (code, text) = run(&mut crdsmith!(scratch, "diff --fail-on undecided"));
    let (_, rules) = run(&mut crdsmith!(scratch, "diff --format rules"));
    assert_eq!(code, 1);
    assert_says(&text, &["v1 -> v2", "spec.colour", &rules]);

    scratch.write("crdsmith.toml", format!("{config}{rules}"));
    succeed(&mut crdsmith!(scratch, "diff --fail-on undecided"));
    succeed(&mut crdsmith!(scratch, "generate --webhook"));
    assert!(scratch.path("out/deploy/crds.yaml").exists());
}
