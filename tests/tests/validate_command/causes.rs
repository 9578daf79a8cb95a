//! Which causes an object gets, where they point, and the help that they come with.

use std::{collections::BTreeSet, fs};

use crdsmith_tests::fixture;

use crate::*;

#[test]
fn the_causes_are_those_that_the_server_gave() {
    for folder in ["cel-rules", "database-cluster", "schema-rules", "embedded-resource"] {
        let (scratch, folder) = (Scratch::default(), fixture("cases").join(folder));
        let cases = fs::read_to_string(folder.join("cases.jsonl")).unwrap();
        let cases = cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        // These were recorded with no status subresource.
        let is_plain = |case: &Value| case["old"].is_null() && case["object"]["status"].is_null();
        let cases = Vec::from_iter(cases.filter(is_plain));
        scratch.write(
            "in.json",
            String::from_iter(cases.iter().map(|it| format!("{}\n", it["object"]))),
        );
        let mut command = crdsmith!(scratch, "validate in.json --unknown prune --crds");
        let run = Run::of(command.arg(folder.join("crds.yaml")));
        assert!(!cases.is_empty() && run.results("verdict").len() == cases.len());
        for (case, result) in cases.iter().zip(run.json["results"].as_array().unwrap()) {
            let causes = |of: &Value| match &of["causes"] {
                Value::Null => BTreeSet::new(),
                causes => BTreeSet::from_iter(Run::list(causes, "reason field")),
            };
            assert_eq!(causes(result), causes(case), "{case}");
            assert_eq!(result["verdict"] == "valid", case["accepted"]);
        }
    }
}

#[test]
fn a_cause_points_at_its_value_or_at_the_nearest_parent() {
    let spec = "
  size: 11
  limits:
    example.com/gpu: many
    example: 1
    a[0]: few
  ports:
  - name: http
  - number: 1
  shape: |
    square
  source: {git: a, image: b}";
    assert_eq!(
        Run::on(widget("w", spec)).causes("field line column"),
        [
            "spec.size 6 9",
            "spec.limits.example.com/gpu 8 22",
            "spec.limits.a[0] 10 11",
            "spec.ports[1].name 13 5",
            "spec.shape 14 3",
            "<nil> 16 3",
            "<nil> 1 1",
        ]
    );
}

#[test]
fn an_unknown_field_is_refused_with_a_suggestion() {
    let spec = "\n  color: red\n  git: a\n  source: {git: a, size: 1}\nlabels: {}";
    let text = widget("w\n  namspace: a", spec);
    assert_eq!(
        Run::on(&text).causes("field column help"),
        [
            "metadata.namspace 3 did you mean `namespace`?",
            "spec.color 3 did you mean `colour`?",
            "spec.git 3 `git` belongs under `source`",
            "spec.source.size 20 `size` belongs one level up: indent it less",
            "labels 1 `labels` belongs under `metadata`",
        ]
    );
    let scratch = with_crd();
    scratch.write("in.yaml", text);
    assert_eq!(Run::new(&scratch, "in.yaml --crds crds.json --unknown prune").code, 0);
}

#[test]
fn scalars_are_read_as_kubectl_reads_them() {
    let run =
        Run::on(widget("a", "{size: 012, colour: 12:30}") + "---\n" + &widget("b", "{colour: no}"));
    assert_eq!(run.results("verdict"), ["valid", "invalid"]);
    assert_eq!(run.causes("help")[0], "to make it text, put it in quotes");
}

#[test]
fn a_repeated_key_has_its_later_value_and_a_warning() {
    let run = Run::on(widget("w", "\n  size: 1\n  size: 11\n  limits: {<<: {a: 1}, a: 2, on: 3}"));
    assert_eq!(run.causes("field line"), ["spec.size 7"]);
    assert_eq!(
        run.warnings("line message"),
        [
            "7 the key `size` is given twice, and the earlier value is lost",
            "8 the key `on` is read as `true`, as kubectl reads it"
        ]
    );
}

#[test]
fn the_release_comes_from_the_flag_or_the_config() {
    let scratch = Scratch::default();
    let spec = json!({ "type": "string", "x-kubernetes-validations": [{ "rule": "false" }] });
    scratch.write("crds.json", crd("Widget", object(json!({ "spec": spec }))).to_string());
    scratch.write("in.yaml", widget("w", "seven"));
    // From 1.35 a false rule shows the value, and not its type.
    let is_newer = |arguments| Run::new(&scratch, arguments).causes("message")[0].contains("seven");
    assert!(!is_newer("in.yaml --crds crds.json"));
    assert!(is_newer("in.yaml --crds crds.json --kubernetes 1.35"));

    scratch.write("crdsmith.toml", "inputs = ['crds.json']\nkubernetes = '1.36'");
    assert!(is_newer("in.yaml"));
    assert!(!is_newer("in.yaml --kubernetes 1.34"));
}

#[test]
fn a_key_with_a_dot_is_not_taken_for_two_keys() {
    let folder = fixture("faults/cause-reparsed");
    let scratch = Scratch::default();
    let mut command = crdsmith!(scratch, "validate");
    let run = Run::of(command.args(["obj.yaml", "crd.yaml"].map(|name| folder.join(name))));
    assert_eq!(run.causes("field line"), ["spec.a.b 5"]);
}
