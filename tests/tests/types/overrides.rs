//! What `fixtures/overrides.toml` changes.

use std::collections::HashSet;

use k8s_openapi::api::core::v1::ResourceRequirements;
use kube::CustomResourceExt;
use serde::{Deserialize, Serialize};
use serde_json::{from_value, json};

use self::crds::apps::v1::{App, AppSpec, workload::spec::template::spec::Container};

mod crds {
    crdsmith_tests::include_fixture!("overrides");
}

#[test]
fn renames_change_rust_and_not_json() {
    let container = Container::new("web");
    assert_eq!(container.id, "web");
    assert_eq!(json!(container), json!({ "name": "web" }));
    assert_eq!(HashSet::from([container.clone(), container]).len(), 1);
    assert_eq!(App::api_resource().kind, "Workload");
}

#[test]
fn a_replaced_type_is_read_and_written() {
    let json = json!({ "tier": "Web", "resources": { "limits": { "cpu": "1" } } });
    let spec: AppSpec = from_value(json.clone()).unwrap();
    let resources: &ResourceRequirements = spec.resources.as_ref().unwrap();
    assert_eq!(resources.limits.as_ref().unwrap()["cpu"].0, "1");
    assert_eq!(json!(spec), json);
    let error = from_value::<AppSpec>(json!({ "tier": "Web", "resources": 1 })).unwrap_err();
    assert!(error.to_string().starts_with("resources: "), "{error}");
}

/// A user's own CRD that embeds a generated type.
#[derive(kube::CustomResource, Clone, Debug, Deserialize, Serialize, schemars::JsonSchema)]
#[kube(group = "mine.example.com", version = "v1", kind = "Fleet")]
struct FleetSpec {
    app: AppSpec,
}

#[test]
fn an_embedded_type_has_its_source_schema() {
    let spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";
    let mut source = json!(App::crd()).pointer(spec).unwrap().clone();
    let quantity =
        &mut source["properties"]["resources"]["properties"]["limits"]["additionalProperties"];
    quantity.as_object_mut().unwrap().remove("anyOf").unwrap();
    assert_eq!(json!(Fleet::crd()).pointer(spec).unwrap()["properties"]["app"], source);
}
