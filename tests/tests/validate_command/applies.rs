//! `--server-side`, the options that skip kinds, and limits.

use crdsmith_tests::command::assert_says;

use super::*;

#[test]
fn a_null_that_only_an_apply_refuses_is_a_warning_or_with_the_flag_the_verdict() {
    let scratch = with_fault("null-under-apply");
    let created = Run::new(&scratch, "objects.yaml --crds crds.yaml");
    assert_eq!((created.code, created.warnings("line")), (0, vec!["7".to_owned()]));
    let applied = Run::new(&scratch, "objects.yaml --server-side --crds crds.yaml");
    let message = r#"Invalid value: "null": spec.awnings in body must be of type array: "null""#;
    assert_eq!((applied.code, applied.causes("message")), (1, vec![message.to_owned()]));
}

#[test]
fn the_advice_for_two_definitions_of_a_kind_works() {
    let scratch = with_fault("validate-help-names-missing-flag");
    let arguments = "o.yaml --allow-empty --crds a.yaml b.yaml";
    assert_says(&Run::new(&scratch, arguments).errors("help").concat(), &["`--exclude Oven`"]);
    let run = Run::new(&scratch, &format!("{arguments} --exclude Oven"));
    assert_eq!((run.code, run.results("skipped")), (0, vec!["excluded".to_owned()]));
}

#[test]
fn only_an_unknown_group_may_lack_its_crds() {
    let scratch = with_crd();
    let other = |api_version: &str| {
        widget("a", "{}").replace("Widget", "Turbine").replace("example.com/v1", api_version)
    };
    scratch.write("in.yaml", [other("example.com/v1"), other("elsewhere.org/v1")].join("---\n"));
    let run = Run::new(&scratch, "in.yaml --allow-missing-crds --crds crds.json");
    assert_eq!(run.results("verdict"), ["invalid", "skipped"]);
}

#[test]
fn sarif_keeps_within_what_github_takes_and_leaves_out_allowed_findings_first() {
    let scratch = with_crd();
    let many = json_widget("many", json!({"ports": vec![json!({}); 25_001]}));
    scratch.write("in.json", format!("{many:#}\n{}", json_widget("last", json!({"size": 11}))));
    scratch.write(
        "crdsmith.toml",
        "[[allow]]\nkind = 'Widget'\npath = 'spec.ports[*].name'\nreason = 'r'",
    );
    let (_, text, _) =
        run(&mut crdsmith!(scratch, "validate in.json --format sarif --crds crds.json"));
    let sarif = &serde_json::from_str::<Value>(&text).unwrap()["runs"][0];
    assert_eq!(sarif["results"].as_array().unwrap().len(), 25_000);
    assert_eq!(
        (&sarif["results"][0]["level"], &sarif["results"][1]["level"]),
        (&json!("error"), &json!("note"))
    );
    assert_says(&sarif["invocations"].to_string(), &["25000 of 25003 results"]);
}

/// `levels` lists within one another, each of which has eight items by default.
fn nested_defaults(levels: usize) -> Value {
    let list = |inner, _| {
        object(json!({"a": {"type": "array", "default": vec![json!({}); 8], "items": inner}}))
    };
    (0..levels).fold(object(json!({})), list)
}

#[test]
fn defaults_that_multiply_are_refused_in_the_crd_or_else_in_the_object() {
    let judge = |levels, spec| {
        let scratch = Scratch::default();
        scratch.write(
            "crds.json",
            crd("Widget", object(json!({"spec": nested_defaults(levels)}))).to_string(),
        );
        scratch.write("in.json", json_widget("a", spec).to_string());
        Run::new(&scratch, "in.json --crds crds.json")
    };
    assert_says(&judge(9, json!({})).errors("message").concat(), &["limit of 10000 values"]);
    assert_eq!(judge(4, json!({})).code, 0);
    let wide = judge(4, json!({"a": vec![json!({}); 100_000]}));
    assert_eq!(
        wide.causes("message"),
        ["Too long: its defaults would add more than 500000 values"]
    );
}
