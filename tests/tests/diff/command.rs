//! `crdsmith diff`, run as a program.

use std::{fs, process::Command};

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::crd::{crd, object, versioned};
use crdsmith_tests::scratch::{Scratch, succeed};
use crdsmith_tests::server::Server;
use crdsmith_tests::{crdsmith, fixture, repository};
use serde_json::{Value, json};

use super::accepted;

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
    let manual = fs::read_to_string(repository().join("docs/reference/diff.md")).unwrap();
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
        "witness": {
            "object": {
                "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "example"},
                "spec": {"size": 200},
            },
            "effect": "refused",
            "message": "spec.size: Invalid value: 200: spec.size in body should be less than or equal to 100",
        },
    });
    let comparisons = [comparison(Value::Null, vec![]), comparison("v1".into(), vec![difference])];
    assert_eq!(
        serde_json::from_str::<Value>(&text).unwrap(),
        json!({"comparisons": comparisons, "undecided": [], "rules": ""})
    );
}

#[test]
fn a_guess_appended_to_the_config_does_nothing_until_it_is_accepted() {
    let scratch = Scratch::default();
    let version = |name, field: &str| (name, spec(json!({ field: {"type": "string"} })));
    let renamed = versioned("Widget", [version("v2", "color"), version("v1", "colour")]);
    scratch.write("crds.yaml", renamed.to_string());
    let config = "inputs = ['crds.yaml']\nout = 'out'";
    scratch.write("crdsmith.toml", config);
    let refusal = fail(&mut crdsmith!(scratch, "generate --webhook"));
    assert_says(
        &refusal,
        &["crdsmith diff", "A guess: the names are alike", "# to = \"spec.color\""],
    );

    let (code, text) = run(&mut crdsmith!(scratch, "diff --fail-on undecided"));
    let (_, rules) = run(&mut crdsmith!(scratch, "diff --format rules"));
    assert_eq!(code, 1);
    assert_says(&text, &["v1 -> v2", "spec.colour", &rules]);

    scratch.write("crdsmith.toml", format!("{config}{rules}"));
    fail(&mut crdsmith!(scratch, "generate --webhook"));

    scratch.write("crdsmith.toml", format!("{config}{}", accepted(&rules)));
    succeed(&mut crdsmith!(scratch, "diff --fail-on breaking,undecided"));
    succeed(&mut crdsmith!(scratch, "generate --webhook"));
    assert!(scratch.path("out/deploy/crds.yaml").exists());
}

#[test]
fn changes_that_look_safe_and_are_not_and_the_reverse() {
    let scratch = Scratch::default();
    for (folder, code, phrase) in [
        ("diff-field-not-stored", 1, "spec.b is dropped"),
        ("diff-new-default", 1, "spec.source: Too many"),
        ("diff-new-served-version", 1, "spec.unit is dropped"),
        ("diff-stored-version-removed", 1, "status.storedVersions lists it"),
        ("diff-union-member", 0, "every existing object passes"),
    ] {
        let files =
            ["before.yaml", "crds.yaml"].map(|it| fixture(&format!("faults/{folder}/{it}")));
        let (found, text) = run(crdsmith!(scratch, "diff").args(files));
        assert_eq!(found, code, "{text}");
        assert_says(&text, &[phrase]);
    }
}

#[tokio::test]
async fn the_cluster_is_the_older_side_and_knows_what_is_stored() {
    let Some(server) = Server::shared() else { return };
    let text = json!({"type": "string"});
    let [both, one] = [json!({"a": text, "b": text}), json!({"a": text})].map(spec);
    let mut installed = versioned("Widget", [("v2", both.clone()), ("v1", both.clone())]);
    installed["spec"]["versions"][1]["served"] = false.into();
    for crd in [crd("Widget", both.clone()), installed.clone()] {
        server.install([serde_json::from_value(crd).unwrap()]).await;
    }
    let scratch = Scratch::default();
    let diff = |crd: &Value| {
        scratch.write("pr.yaml", crd.to_string());
        let mut command = crdsmith!(scratch, "diff pr.yaml --crd widgets.example.com");
        run(command.env("KUBECONFIG", server.kubeconfig()))
    };
    assert_eq!(diff(&installed), (0, "No differences.\n".to_owned()));

    let mut narrower = installed;
    narrower["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = one;
    let (code, text) = diff(&narrower);
    assert!(code == 1 && text.contains("removed    spec.b"), "{text}");

    let alone = versioned("Widget", [("v2", both)]);
    let (code, text) = diff(&alone);
    assert!(code == 1 && text.contains("storedVersions lists it"), "{text}");
    assert!(
        server
            .apply(&[alone], &["--server-side", "--force-conflicts"])
            .unwrap_err()
            .contains("storedVersions")
    );
}

#[test]
fn no_format_prints_a_control_or_bidirectional_character() {
    const ODD: &str = "\u{1b}[2J\u{7f}\u{9b}\u{61c}\u{200e}\u{200f}\u{2028}\u{202e}\u{2066}\r";
    let version = |name, key: &str, value: &str| {
        let field =
            json!({"type": "string", "enum": [format!("{value}{ODD}")], "description": ODD});
        (name, spec(json!({ format!("{key}{ODD}\n#"): field, "same": field })))
    };
    let crd = versioned("Widget", [version("v2", "color", "a"), version("v1", "colour", "b")]);
    let scratch = Scratch::default();
    scratch.write("crds.yaml", crd.to_string());
    let outputs = ["text", "json", "rules"].map(|format| {
        let output =
            crdsmith!(scratch, &format!("diff crds.yaml --format {format}")).output().unwrap();
        let [results, messages] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        let is_odd = |c: char| !c.is_ascii_graphic() && ODD.contains(c);
        assert!(results.contains("colour") && !(messages + &results).contains(is_odd), "{results}");
        results
    });

    // The escapes still mean the same to a program.
    let report: Value = serde_json::from_str(&outputs[1]).unwrap();
    assert!(report["undecided"][0]["path"].as_str().unwrap().contains(ODD));
    scratch.write("crdsmith.toml", format!("inputs = ['crds.yaml']{}", accepted(&outputs[2])));
    succeed(&mut crdsmith!(scratch, "diff --fail-on undecided"));
}
