//! What the server accepts and lint warns of, and what depends on the release.

use crdsmith::Release;
use crdsmith_tests::command::assert_says;
use crdsmith_tests::crd::{crd, object, versioned};
use serde_json::{Value, json};

use crate::lint;

#[track_caller]
fn warnings(crd: &Value) -> String {
    let report = lint(crd, Release::default());
    assert_eq!(report.refused, 0, "{}", report.findings);
    report.findings.to_string()
}

fn with_field(field: Value) -> Value {
    crd("Widget", object(json!({ "spec": field })))
}

#[test]
fn a_bound_that_no_value_can_pass() {
    for (field, expected) in [
        (
            json!({ "type": "integer", "format": "int32", "maximum": u32::MAX }),
            "`format: int32`, so from Kubernetes 1.36",
        ),
        (
            json!({ "type": "integer", "maximum": i64::MAX }),
            "as a float, so the API server refuses",
        ),
        (json!({ "type": "integer", "minimum": 0.5 }), "is not an integer"),
        (json!({ "type": "number", "format": "float", "maximum": 1e39 }), "`format: float`"),
        (json!({ "type": "number", "multipleOf": 0 }), "is not positive"),
        (
            json!({ "type": "number", "minimum": 1, "maximum": 1, "exclusiveMaximum": true }),
            "leave no room",
        ),
        (
            json!({ "type": "string", "minLength": 2, "maxLength": 1 }),
            "`minLength` and `maxLength`",
        ),
    ] {
        assert_says(&warnings(&with_field(field)), &[expected, "refuses every value"]);
    }
    for field in [
        json!({ "type": "integer", "format": "int32", "minimum": i32::MIN, "maximum": i32::MAX }),
        json!({ "type": "integer", "format": "uint32", "minimum": i64::MIN, "maximum": u32::MAX }),
        json!({ "type": "number", "minimum": 0.5, "maximum": 0.5 }),
    ] {
        assert_eq!(warnings(&with_field(field)), "");
    }
}

#[test]
fn a_required_status_that_the_server_drops() {
    let mut crd = crd("Widget", object(json!({ "status": object(json!({})) })));
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["required"] = json!(["status"]);
    assert_eq!(warnings(&crd), "");
    crd["spec"]["versions"][0]["subresources"] = json!({ "status": {} });
    assert_says(&warnings(&crd), &["no object can be created"]);
}

#[test]
fn a_required_field_that_the_server_prunes() {
    let mut field = object(json!({ "storageGB": { "type": "integer" } }));
    field["required"] = json!(["storageGb"]);
    assert_says(
        &warnings(&with_field(field.clone())),
        &["\"storageGb\" is required but is no property"],
    );
    field["x-kubernetes-preserve-unknown-fields"] = true.into();
    assert_eq!(warnings(&with_field(field)), "");
}

#[test]
fn a_field_that_the_storage_version_lacks() {
    let root = |item| object(json!({ "spec": { "type": "array", "items": item } }));
    let rich = root(object(json!({ "colour": { "type": "string" } })));
    let pair = |stored| versioned("Widget", [("v1", root(stored)), ("v2", rich.clone())]);
    let mut poor = pair(object(json!({})));
    assert_says(
        &warnings(&poor),
        &["the storage version v1 lacks: `spec[*].colour`", "Widget v2 at"],
    );

    let map = json!({ "type": "object", "additionalProperties": { "type": "string" } });
    let open = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    assert_eq!(warnings(&pair(map)) + &warnings(&pair(open)), "");

    let webhook = json!({ "conversionReviewVersions": ["v1"], "clientConfig": { "url": "https://127.0.0.1" } });
    poor["spec"]["conversion"] = json!({ "strategy": "Webhook", "webhook": webhook });
    assert_eq!(warnings(&poor), "");
}

#[test]
fn a_field_that_the_server_does_not_know() {
    let mut crd = with_field(
        json!({ "type": "string", "x-kubernetes-validations": [{ "rule": "true", "mesage": "a" }] }),
    );
    crd["metadata"]["lables"] = json!({});
    crd["spec"]["names"]["shortnames"] = json!(["w"]);
    crd["spec"]["subresources"] = json!({ "status": {} });
    let phrases = [
        "did you mean `message`?",
        "`metadata.lables`",
        "did you mean `shortNames`?",
        "move it into each entry",
    ];
    assert_says(&warnings(&crd), &phrases);
}

#[test]
fn a_rule_that_is_too_new_for_the_release() {
    let rules = json!([{ "rule": "isSemver(self)" }]);
    let crd = with_field(json!({ "type": "string", "x-kubernetes-validations": rules }));
    assert_eq!(warnings(&crd), "");
    let report = lint(&crd, Release::V1_33);
    assert_eq!((report.refused, report.findings.iter().count()), (1, 1));
    assert_says(&report.findings.to_string(), &["1.34 is the first to take it", "--kubernetes"]);
}

fn fault(file: &str) -> Value {
    serde_saphyr::from_str(
        &std::fs::read_to_string(crdsmith_tests::fixture("faults").join(file)).unwrap(),
    )
    .unwrap()
}

#[test]
fn what_breaks_a_server_side_apply() {
    assert_says(
        &warnings(&fault("rule-given-twice/crds.yaml")),
        &["given twice", "x-kubernetes-validations[1]"],
    );
    let set = warnings(&fault("set-of-objects-cannot-be-applied/crd.yaml"));
    assert_says(&set, &["apply of any item fails", "make the list `atomic`, or a `map`"]);
}

#[test]
fn what_troubles_only_those_who_install_a_crd_is_not_said_by_generate() {
    let large = with_field(json!({"type": "string", "description": "long ".repeat(53_000)}));
    for (crd, warning) in [
        (large, "annotations: Too long"),
        (fault("column-to-nowhere/crds.yaml"), "no `crop` in `.spec.crop`"),
    ] {
        assert_says(&warnings(&crd), &[warning]);
        crdsmith_tests::crd::generate_without_copy(&[crd], "deny-warnings = true").unwrap();
    }
    assert_eq!(
        warnings(&with_field(json!({"type": "string", "description": "long ".repeat(52_000)}))),
        ""
    );
}

#[test]
fn a_column_is_followed_through_lists_and_not_into_what_the_schema_leaves_open() {
    let free = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let list = json!({"type": "array", "items": object(json!({"type": {"type": "string"}}))});
    let mut crd = with_field(object(json!({"free": free, "list": list})));
    for (path, is_empty) in [
        (".metadata.labels.app", false),
        (".spec.free.a.b", false),
        (r#".spec.list[?(@.type=="a.b[0]")].type"#, false),
        (".spec..type", false),
        (".spec.list[0].status", true),
        (".status.phase", true),
    ] {
        crd["spec"]["versions"][0]["additionalPrinterColumns"] =
            json!([{"name": "A", "type": "string", "jsonPath": path}]);
        assert_eq!(warnings(&crd).contains("always empty"), is_empty, "{path}");
    }
}

#[test]
fn names_in_backticks_and_the_cost_of_a_global_matches_come_with_1_37() {
    let text = json!({"type": "string"});
    let mut spec = object(
        json!({"a-b": text, "map": {"type": "object", "additionalProperties": text}, "list": {"type": "array", "items": text}}),
    );
    for (rule, refusals) in [
        ("self.map.`a-b` == 'c'", [1, 0]),
        ("self.`a-b` == 'c'", [1, 1]),
        ("self.list.all(it, matches(it, 'a'))", [0, 1]),
    ] {
        spec["x-kubernetes-validations"] = json!([{"rule": rule}]);
        let refused =
            [Release::V1_36, Release::V1_37].map(|it| lint(&with_field(spec.clone()), it).refused);
        assert_eq!(refused, refusals, "{rule}");
    }
}

#[tokio::test]
async fn a_rule_may_be_nested_as_deep_as_the_server_allows() {
    let Some(judge) = crate::Judge::new().await else { return };
    for (open, close) in
        [("(", ")"), ("(false ? true : ", ")"), ("false ? true : ", ""), ("!(", ")")]
    {
        let mut verdicts = Vec::new();
        for depth in [123, 124, 125, 126, 248, 249, 250, 251, 300] {
            let rule = format!("{}true{}", open.repeat(depth), close.repeat(depth));
            let crd =
                with_field(json!({"type": "object", "x-kubernetes-validations": [{"rule": rule}]}));
            verdicts.push(
                judge
                    .agreed_verdict(&crd)
                    .await
                    .unwrap_or_else(|why| panic!("{depth} of {open}: {why:.300}")),
            );
        }
        assert!(verdicts[0] && !verdicts[8]);
    }
}
