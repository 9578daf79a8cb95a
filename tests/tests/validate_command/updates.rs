//! `--old` and `--subresource`.

use crate::*;

fn in_namespace(namespace: &str, spec: &str) -> String {
    format!("---\n{}", widget(&format!("w\n  namespace: {namespace}"), spec))
}

fn update(scratch: &Scratch, old: &str, new: &str) -> Run {
    scratch.write("old.yaml", old);
    scratch.write("new.yaml", new);
    Run::new(scratch, "new.yaml --old old.yaml --crds crds.json")
}

#[test]
fn an_update_is_ratcheted_and_held_to_transition_rules() {
    let old = in_namespace("a", "{size: 11}") + &in_namespace("b", "{colour: red}");
    let new = ["a", "b", "c"].map(|it| in_namespace(it, "{size: 11, colour: blue}")).concat();
    let run = update(&with_crd(), &old, &new);
    assert_eq!(
        run.results("namespace update verdict"),
        ["a true valid", "b true invalid", "c null invalid"]
    );
    assert_eq!(run.causes("field"), ["spec.size", "spec.colour", "spec.size"]);
}

#[test]
fn a_missing_namespace_matches_any_one() {
    let (scratch, new) = (with_crd(), widget("w", "{colour: blue}"));
    let old = in_namespace("a", "{colour: red}");
    assert_eq!(update(&scratch, &old, &new).causes("field"), ["spec.colour"]);
    assert_eq!(update(&scratch, &new, &old).causes("field"), ["spec.colour"]);

    let run = update(&scratch, &(old + &in_namespace("b", "{}")), &new);
    assert!(run.code == 2 && run.errors("message")[0].ends_with("in 2 namespaces"));

    let run = update(&scratch, &widget("other", "{}"), &new);
    assert_eq!(
        (run.code, run.warnings("message")),
        (0, vec!["no object was found in `--old`".into()])
    );
}

#[test]
fn an_old_object_in_another_version_is_used_unless_a_webhook_converts() {
    let scratch = with_crd();
    let (old, new) =
        (widget("w", "{colour: red}").replace("/v1", "/v2"), widget("w", "{colour: blue}"));
    assert_eq!(update(&scratch, &old, &new).causes("field"), ["spec.colour"]);

    let mut crd = widget_crd();
    crd["spec"]["conversion"] = json!({ "strategy": "Webhook" });
    scratch.write("crds.json", crd.to_string());
    let run = update(&scratch, &old, &new);
    assert!(run.code == 2 && run.errors("help")[0].contains("kubectl get widgets.v1.example.com"));
}

#[test]
fn each_endpoint_judges_its_own_part() {
    let scratch = with_crd();
    scratch.write("old.yaml", widget("w", "{}"));
    scratch.write("new.yaml", widget("w", "{size: 11}\nstatus: {ready: 1}"));
    let fields =
        |flags| Run::new(&scratch, &format!("new.yaml {flags} --crds crds.json")).causes("field");
    assert_eq!(fields("--old old.yaml"), ["spec.size"]);
    assert_eq!(fields("--old old.yaml --subresource status")[0], "status.ready");
    assert_eq!(fields("--subresource status")[0], "status.ready");
}

#[test]
fn namesakes_in_several_folders_are_paired_by_path_or_refused() {
    let scratch = with_crd();
    for side in ["old", "new"] {
        scratch.write(&format!("{side}/prod/w.yaml"), widget("w", "{colour: red}"));
        scratch.write(&format!("{side}/staging/w.yaml"), widget("w", "{colour: blue}"));
    }
    let run = || Run::new(&scratch, "new --old old --crds crds.json");
    assert_eq!(run().results("verdict"), ["valid", "valid"]);
    scratch.write("new/prod/w.yaml", widget("w", "{colour: blue}"));
    assert_eq!(run().results("verdict"), ["invalid", "valid"]);
    scratch.write("new/test/w.yaml", widget("w", "{colour: blue}"));
    assert!(run().errors("message")[0].ends_with("and they differ"));
}
