//! The names of a list's items, and of the shapes that several positions have.

use crdsmith_tests::crd::{crd, file, generate, object};
use crdsmith_tests::fixture;
use serde_json::{Value, json};

fn texts(keys: &[&str]) -> Value {
    object(keys.iter().map(|key| (*key, json!({"type": "string"}))).collect())
}

fn list(item: &Value) -> Value {
    json!({"type": "array", "items": item})
}

fn with_spec(kind: &str, fields: Value) -> Value {
    crd(kind, object(json!({"spec": object(fields)})))
}

/// The names of the structs in all of an output's files whose path has this text.
fn structs(crds: &[impl ToString], folder: &str) -> Vec<String> {
    let generated = generate(crds, "").unwrap();
    let files = generated.files().filter(|(path, _)| path.starts_with(folder));
    let lines = files.flat_map(|(_, text)| text.lines());
    let names =
        lines.filter_map(|line| line.trim().strip_prefix("pub struct ")?.strip_suffix(" {"));
    let mut names = Vec::from_iter(names.map(str::to_owned));
    names.sort();
    names
}

#[test]
fn an_item_is_singular_unless_a_sibling_has_that_name() {
    let fields = json!({
        "rules": list(&texts(&["a"])),
        "zones": {"type": "object", "additionalProperties": texts(&["b"])},
        "tls": list(&texts(&["c"])),
        "options": texts(&["d"]),
        "results": list(&texts(&["g"])),
        "target": texts(&["e"]),
        "targets": list(&texts(&["f"])),
    });
    assert_eq!(
        structs(&[with_spec("Route", fields)], "src/example_com"),
        [
            "Options",
            "ResultsItem",
            "Route",
            "RouteSpec",
            "Rule",
            "Target",
            "TargetsItem",
            "Tls",
            "Zone"
        ]
    );
}

#[test]
fn two_spellings_of_a_plural_each_have_singular_items() {
    let list = |key| json!({"type": "array", "items": texts(&[key])});
    let mut fields = json!({"hostAliases": list("a"), "host_aliases": list("b")});
    let names = |fields: &Value| structs(&[with_spec("Route", fields.clone())], "src/example_com");
    assert_eq!(names(&fields), ["HostAlias", "HostUnderscoreAlias", "Route", "RouteSpec"]);
    fields["hostAlias"] = texts(&["c"]);
    assert_eq!(names(&fields)[..3], ["HostAlias", "HostAliasesItem", "HostUnderscoreAliasesItem"]);
}

#[test]
fn a_shared_shape_has_a_name_that_is_true_at_each_position() {
    let (reference, hook, mut header) = (texts(&["kind"]), texts(&["command"]), texts(&["value"]));
    header["description"] = "HTTPHeader represents one header.".into();
    let fields = json!({
        "caRef": reference, "extensionRef": reference,
        "postStart": hook, "preStop": hook,
        "add": list(&header), "set": list(&header),
    });
    assert_eq!(
        structs(&[with_spec("Route", fields)], "src/shared"),
        ["HttpHeader", "PostStartOrPreStop", "Reference"]
    );
}

#[test]
fn two_shared_shapes_never_have_one_name() {
    let kind = |name: &str, key: &str| {
        let holder = |own: &str| object(json!({"auth": texts(&[key]), own: {"type": "string"}}));
        with_spec(name, json!({"first": holder("x"), "second": holder("y")}))
    };
    let names = structs(&[kind("Probe", "token"), kind("Scrape", "password")], "src/shared");
    assert_eq!(names, ["Auth", "ScrapeAuth"]);
}

#[test]
fn kubernetes_own_types_have_their_names_and_no_other_type_has() {
    let workload = std::fs::read_to_string(fixture("types/workload.yaml")).unwrap();
    let selector = object(json!({
        "matchLabels": {"type": "object", "additionalProperties": {"type": "string"}},
        "matchExpressions": list(&texts(&["key", "operator", "values"])),
    }));
    let secret = texts(&["name", "namespace"]);
    let own = with_spec(
        "Own",
        json!({"pods": selector, "nodes": selector, "issuer": secret, "owner": secret}),
    );
    assert_eq!(
        structs(&[own], "src/shared"),
        ["IssuerOrOwner", "LabelSelector", "MatchExpression"]
    );
    let twice = [workload.replace("Workload", "Second").replace("workloads", "seconds"), workload];
    let names = structs(&twice, "src/shared");
    assert!(names.iter().any(|name| name == "PodTemplateSpec" || name == "Container"), "{names:?}");
}

#[test]
fn an_embedded_object_is_not_taken_for_one_of_kubernetes_kinds() {
    let service = texts(&["apiVersion", "kind", "metadata", "spec", "status"]);
    let own = with_spec("Own", json!({"headService": service, "serveService": service}));
    assert_eq!(structs(&[own], "src/shared"), ["Service"]);
}

#[test]
fn each_position_exports_the_definition_from_a_private_module() {
    let parents = || json!({"parents": list(&texts(&["id"]))});
    let generated =
        generate(&[with_spec("Grpc", parents()), with_spec("Http", parents())], "").unwrap();
    assert!(file(&generated, "src/lib.rs").contains("\nmod shared;"));
    assert!(file(&generated, "src/shared/mod.rs").contains("/// An element of `parents`.\n"));
    assert!(
        file(&generated, "src/example_com/v1/http.rs").contains("pub use crate::shared::Parent;")
    );

    let module = generate(&[with_spec("Http", parents())], "layout = 'module'").unwrap();
    let own = module.files().filter(|(path, _)| !path.starts_with("crdsmith-runtime"));
    assert!(own.into_iter().all(|(_, text)| !text.contains("super::super::super")));
}
