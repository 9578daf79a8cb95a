//! Where CRDs come from, and objects that have none.

use std::fs::File;

use crdsmith_tests::command::assert_says;

use crate::*;

fn typed(api_version: &str, kind: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n")
}

#[test]
fn a_crd_may_follow_its_objects_in_a_stream_and_replaces_one_that_is_named() {
    let scratch = with_crd();
    let wider = widget_crd().to_string().replace(r#""maximum":10"#, r#""maximum":20"#);
    let text = [widget("a", "{size: 20}"), widget("b", "{size: 21}"), wider].join("---\n");
    let path = scratch.write("in.yaml", text);
    for arguments in ["validate -", "validate - --crds crds.json"] {
        let run = Run::of(crdsmith!(scratch, arguments).stdin(File::open(&path).unwrap()));
        let results = ["<stdin> 1 valid", "<stdin> 7 invalid", "<stdin> 13 skipped"];
        assert_eq!(run.results("file line verdict"), results);
    }
}

#[test]
fn a_broken_crd_matters_only_to_its_own_objects() {
    let scratch = with_crd();
    let mut broken = crd("Gadget", object(json!({})));
    broken["spec"]["scope"] = "Galaxy".into();
    scratch.write("broken.json", broken.to_string());
    scratch.write("widget.yaml", widget("w", "{}"));
    scratch.write("gadget.yaml", typed("example.com/v1", "Gadget"));
    assert_eq!(Run::new(&scratch, "widget.yaml --crds crds.json broken.json").code, 0);

    let run = Run::new(&scratch, "gadget.yaml widget.yaml --crds crds.json broken.json");
    assert_eq!((run.code, run.results("verdict")), (2, vec!["skipped".into(), "valid".into()]));
    assert_eq!(run.errors("file message"), ["broken.json unknown scope `Galaxy`"]);
}

#[test]
fn a_mistake_in_a_crd_among_the_objects_is_at_its_own_line() {
    let crd = crdsmith_tests::command::small_crd("Widget").replace("Namespaced", "Galaxy");
    let run = Run::on(widget("w", "{}") + "---\n" + &crd);
    assert_eq!(run.errors("line message"), ["13 unknown scope `Galaxy`"]);
}

#[test]
fn a_custom_kind_with_no_crd_fails_unless_that_is_allowed() {
    let scratch = with_crd();
    let others = typed("apps/v1", "Deployment") + &typed("gateway.networking.k8s.io/v1", "Gateway");
    scratch.write("in.yaml", widget("w", "{}") + &others);
    let run = Run::new(&scratch, "in.yaml --crds crds.json");
    assert_eq!(run.results("verdict"), ["valid", "skipped", "invalid"]);
    assert_says(&run.causes("field line help")[0], &["kind 12", "--allow-missing-crds"]);

    let run = Run::new(&scratch, "in.yaml --crds crds.json --allow-missing-crds");
    assert_eq!(run.results("skipped"), ["null", "built-in", "missing-crd"]);
    assert_eq!(run.code, 0);
}

#[test]
fn a_slip_in_the_type_fails_even_where_missing_crds_are_allowed() {
    let scratch = with_crd();
    for (api_version, kind, said) in [
        ("example.com/v1", "Widgte", "kind did you mean `Widget`?"),
        ("example.com/v1", "widget", "kind did you mean `Widget`?"),
        ("example.com/v2", "Widget", "apiVersion the CRD serves `example.com/v1`"),
        (
            "example.con/v1",
            "Widget",
            "apiVersion did you mean the Widget of the group `example.com`?",
        ),
        ("v1", "Widget", "apiVersion did you mean the Widget of the group `example.com`?"),
        ("apps/v1", "Deploymnt", "kind did you mean `Deployment`?"),
        ("example.com/v1", "", "kind null"),
        ("", "Widget", "apiVersion null"),
    ] {
        scratch.write("in.yaml", typed(api_version, kind));
        let run = Run::new(&scratch, "in.yaml --crds crds.json --allow-missing-crds");
        assert_eq!((run.code, run.causes("field help")), (1, vec![said.to_owned()]));
    }
}

#[test]
fn a_deprecated_version_warns_and_one_that_is_not_served_fails() {
    let (scratch, mut crd) = (Scratch::default(), widget_crd());
    scratch.write("in.yaml", widget("w", "{}"));
    crd["spec"]["versions"][0]["deprecated"] = true.into();
    scratch.write("crds.json", crd.to_string());
    let run = Run::new(&scratch, "in.yaml --crds crds.json");
    assert_eq!(
        (run.code, run.warnings("message")),
        (0, vec!["example.com/v1 Widget is deprecated".into()])
    );

    crd["spec"]["versions"][0]["served"] = false.into();
    scratch.write("crds.json", crd.to_string());
    assert_eq!(Run::new(&scratch, "in.yaml --crds crds.json").causes("field"), ["apiVersion"]);
}

#[test]
fn the_exit_code_tells_findings_from_errors() {
    let scratch = with_crd();
    scratch.write("good.yaml", widget("w", "{}"));
    scratch.write("bad.yaml", widget("w", "{size: 11}"));
    scratch.write("built-in.yaml", typed("v1", "ConfigMap"));
    scratch.write("empty.yaml", "");
    for (arguments, code, said) in [
        ("good.yaml built-in.yaml --crds crds.json", 0, "1 object: 1 valid, 0 invalid; 1 skipped"),
        ("--crds=crds.json good.yaml bad.yaml", 1, "2 objects: 1 valid, 1 invalid"),
        ("good.yaml", 1, "0 valid, 1 invalid"),
        ("built-in.yaml", 2, "nothing was checked: every object was skipped"),
        ("empty.yaml", 2, "nothing was checked: the input has no objects"),
        ("empty.yaml built-in.yaml --allow-empty", 0, "0 objects"),
        ("bad.yaml missing.yaml --crds crds.json", 2, "1 invalid; 1 error"),
        ("good.yaml --crds missing.yaml", 2, "cannot read it"),
        ("--crds crds.json good.yaml", 2, "name the manifests first"),
        ("- --crds -", 2, "only once"),
        ("good.yaml --kubernetes 1.20", 2, "1.33 to 1.37"),
        ("", 2, "<MANIFEST>"),
    ] {
        let (actual, _, messages) = run(&mut crdsmith!(scratch, &format!("validate {arguments}")));
        assert!(actual == code && messages.contains(said), "{arguments}: {actual} {messages}");
    }
}

#[test]
fn a_crd_that_is_a_template_is_an_error_once_an_object_needs_it() {
    let (scratch, mut template) = (with_crd(), crd("Gadget", object(json!({}))));
    template["spec"]["names"]["singular"] = "{{ .Values.name }}".into();
    let path = scratch.write("template.json", template.to_string());
    scratch.write("widget.yaml", widget("w", "{}"));
    scratch.write("gadget.yaml", typed("example.com/v1", "Gadget"));
    let unused = "widget.yaml --crds crds.json template.json";
    assert_eq!(Run::new(&scratch, unused).code, 0);

    let error = ["template.json this is a Helm template that has not been rendered"];
    for arguments in ["gadget.yaml template.json", "gadget.yaml --crds template.json"] {
        let run = Run::new(&scratch, &format!("{arguments} --allow-missing-crds --allow-empty"));
        assert_eq!(run.errors("file message"), error, "{arguments}");
    }
    // With its group unknown, it may be the CRD of any object.
    template["spec"]["group"] = "{{ .Values.group }}".into();
    std::fs::write(path, template.to_string()).unwrap();
    assert_eq!(Run::new(&scratch, unused).errors("file message"), error);
}
