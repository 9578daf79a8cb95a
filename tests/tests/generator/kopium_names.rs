//! The module `kopium`. The expected names are those that kopium 0.24.1 prints for these schemas.

use crdsmith_tests::crd::{crd, file, generate, generate_without_copy, object};
use crdsmith_tests::scratch::{Scratch, cargo, succeed};
use serde_json::{Value, json};

fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

fn leaf() -> Value {
    object(json!({"name": {"type": "string"}}))
}

#[test]
fn each_type_is_there_under_kopiums_name() {
    let mode = json!({"type": "string", "enum": ["Exact"]});
    let rule =
        object(json!({"matches": list(object(json!({"type": mode}))), "backendTLS": leaf()}));
    let zones = json!({"type": "object", "additionalProperties": leaf()});
    let spec =
        object(json!({"rules": list(rule), "zones": zones, "x": object(json!({"y": leaf()}))}));
    let status = object(json!({"parents": list(leaf())}));
    let crds =
        [crd("HTTPRoute", object(json!({"spec": spec, "status": status}))), crd("Kopium", leaf())];
    let scratch = Scratch::default();
    let config = "name = 'renamed'\nkopium-names = true\nkind-features = true";
    generate_without_copy(&crds, config).unwrap().write(&scratch.path("")).unwrap();
    let pairs = [
        ("HttpRoute", "HTTPRoute"),
        ("HttpRouteSpec", "HTTPRouteSpec"),
        ("HttpRouteRules", "spec::Rule"),
        ("HttpRouteRulesMatches", "spec::rules::Match"),
        ("HttpRouteRulesMatchesType", "spec::rules::matches::Type"),
        ("HttpRouteRulesBackendTls", "spec::rules::BackendTls"),
        ("HttpRouteZones", "spec::Zone"),
        ("HttpRouteXy", "spec::x::Y"),
        ("HttpRouteStatus", "HTTPRouteStatus"),
        ("HttpRouteStatusParents", "status::Parent"),
    ];
    let same = |(theirs, ours)| {
        format!("const _: fn(v1::kopium::{theirs}) -> v1::http_route::{ours} = |it| it;\n")
    };
    let checks = "use crate::example_com::v1;\n".to_owned() + &pairs.map(same).concat();
    scratch.write("src/handwritten.rs", checks);
    succeed(&mut cargo(&scratch.path(""), &["check", "--all-targets"]));
}

#[test]
fn of_two_types_with_one_name_the_outer_keeps_it() {
    let pod = crd("Pod", object(json!({"spec": object(json!({"monitor": leaf()}))})));
    let generated = generate(&[pod, crd("PodMonitor", leaf())], "kopium-names = true").unwrap();
    let module = file(&generated, "src/example_com/v1/kopium.rs");
    for line in ["pod_monitor::PodMonitor;", "pod::spec::Monitor as PodMonitorX;"] {
        assert!(module.contains(line), "{module}");
    }
}
