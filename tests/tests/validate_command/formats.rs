//! Text, JSON, JUnit and SARIF.

use std::{fs, process::Stdio};

use crdsmith_tests::repository;

use crate::*;

/// A key that would steer a terminal, end an element, start a command of a CI runner, or be a link.
const HOSTILE: &str = "\u{1b}[2J\u{9b}\u{202e}\u{ffff}</failure>]]>&\"\n::error::[a](b){0}";

/// A valid object, an invalid one, a skipped one and a broken file.
fn mixed() -> Scratch {
    let scratch = with_crd();
    let bad = json_widget(HOSTILE, json!({ HOSTILE: 1 }));
    let built_in = json!({ "apiVersion": "v1", "kind": "Secret" });
    scratch.write("in/a b#.json", format!("{}\n{bad}\n{built_in}", json_widget("w", json!({}))));
    scratch.write("in/broken.yaml", widget("b", "["));
    scratch
}

fn output(scratch: &Scratch, format: &str) -> String {
    let arguments = format!("validate in --crds crds.json --color always --format {format}");
    let (code, text, _) = run(&mut crdsmith!(scratch, &arguments));
    assert_eq!(code, 2);
    text
}

#[test]
fn the_text_is_what_the_manual_shows() {
    let manual = fs::read_to_string(repository().join("docs/reference/validate.md")).unwrap();
    let scratch = with_crd();
    scratch.write("dial.yaml", widget("dial", "\n  size: 11\n  color: red"));
    let (code, text, summary) = run(&mut crdsmith!(scratch, "validate dial.yaml --crds crds.json"));
    assert!(code == 1 && manual.contains(&format!("{text}{summary}```")), "{text}{summary}");
}

#[test]
fn no_format_lets_a_manifest_steer_a_terminal_or_start_a_line() {
    let scratch = mixed();
    for format in ["text", "json", "junit", "sarif"] {
        let text = output(&scratch, format);
        assert!(text.contains("::error::") && !text.contains("\u{1b}[2J"), "{text}");
        assert!(!text.contains('\u{9b}'), "{text}");
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    }
}

#[test]
fn json_has_the_exact_text_and_a_summary() {
    let run = Run::new(&mixed(), "in --crds crds.json");
    assert_eq!(run.results("name"), ["w", HOSTILE, ""]);
    assert_eq!(run.errors("file line"), ["in/broken.yaml 5"]);
    let summary = json!({ "valid": 1, "invalid": 1, "skipped": 1, "missingCrd": 0, "updates": 0 });
    assert_eq!(run.json["summary"], summary);
}

#[test]
fn junit_has_a_suite_for_each_file_and_a_test_for_each_object() {
    let text = output(&mixed(), "junit");
    let xml = roxmltree::Document::parse(&text).unwrap();
    let suites = xml.descendants().filter(|node| node.has_tag_name("testsuite"));
    let keys = ["name", "tests", "failures", "errors", "skipped"];
    let counts = Vec::from_iter(suites.map(|suite| keys.map(|key| suite.attribute(key).unwrap())));
    assert_eq!(
        counts,
        [["in/a b#.json", "3", "1", "0", "1"], ["in/broken.yaml", "1", "0", "1", "0"]]
    );
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert!(failure.text().unwrap().contains("</failure>]]>&\"\\n::error::"));
}

#[test]
fn sarif_has_a_located_result_for_each_cause_and_problem() {
    let sarif: Value = serde_json::from_str(&output(&mixed(), "sarif")).unwrap();
    let run = &sarif["runs"][0];
    let rules = ["FieldValueForbidden", "FieldValueInvalid", "Input"];
    assert_eq!(Run::list(&run["tool"]["driver"]["rules"], "id"), rules);
    let results = run["results"].as_array().unwrap();
    let unknown = results.iter().find(|result| result["ruleId"] == rules[0]).unwrap();
    let location = &unknown["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "in/a%20b%23.json");
    assert_eq!(location["region"]["startLine"], 2);
    assert!(unknown["message"]["text"].as_str().unwrap().contains(r"\[a\](b){{0}}"));
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn a_report_is_well_formed_when_nothing_could_be_read() {
    let scratch = Scratch::default();
    roxmltree::Document::parse(&output(&scratch, "junit")).unwrap();
    for format in ["json", "sarif"] {
        serde_json::from_str::<Value>(&output(&scratch, format)).unwrap();
    }
}

#[test]
fn a_closed_pipe_leaves_the_exit_code_true() {
    let scratch = with_crd();
    scratch
        .write("in.yaml", (widget("w", "{}") + "---\n").repeat(2000) + &widget("w", "{size: 11}"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = crdsmith!(scratch, "validate in.yaml --crds crds.json --format json -q");
    assert_eq!(run(command.stdout(Stdio::from(writer))), (1, String::new(), String::new()));
}

#[test]
#[cfg(target_os = "linux")]
fn results_that_cannot_be_written_fail_any_command() {
    let scratch = with_crd();
    scratch.write("in.yaml", widget("w", "{}"));
    for arguments in [
        "validate in.yaml --crds crds.json --format junit",
        "diff crds.json crds.json --format json",
        "completions bash",
    ] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let (code, _, messages) = run(crdsmith!(scratch, arguments).stdout(full));
        assert!(code == 2 && messages.contains("cannot write the results"), "{arguments}");
    }
}

#[test]
fn a_key_cannot_start_a_line_of_a_warning() {
    let (scratch, mut crd, key) = (Scratch::default(), widget_crd(), "a\n::error::b");
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"][key] = 1.into();
    scratch.write("crds.json", crd.to_string());
    scratch.write("in.yaml", widget("w", &format!("{{limits: {{{key:?}: 1, {key:?}: 2}}}}")));
    for arguments in ["validate in.yaml --crds crds.json", "lint crds.json"] {
        let (_, _, messages) = run(&mut crdsmith!(scratch, arguments));
        assert!(messages.contains(r"`a\n::error::b`"), "{messages}");
        assert!(!messages.lines().any(|line| line.trim_start().starts_with("::")), "{messages}");
    }
}

#[test]
fn a_long_name_is_not_repeated_for_each_cause() {
    let scratch = with_crd();
    let unknown = Vec::from_iter((0..200).map(|n| format!("k{n}: 1"))).join(",\n  ");
    scratch.write("in.yaml", widget(&"w".repeat(20_000), &format!("{{{unknown}}}")));
    for format in ["text", "sarif"] {
        let arguments = format!("validate in.yaml --crds crds.json --format {format}");
        let (code, results, _) = run(&mut crdsmith!(scratch, &arguments));
        assert!(code == 1 && results.len() < 400_000, "{format}: {}", results.len());
    }
}
