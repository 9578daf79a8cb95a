//! The operator's own kind. Nothing here knows of crdsmith.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{CustomResource, CustomResourceExt, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The first version.
pub mod v1alpha1 {
    use super::*;

    /// A web site.
    #[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
    #[kube(
        group = "web.example.com",
        version = "v1alpha1",
        kind = "Site",
        namespaced,
        status = "SiteStatus"
    )]
    pub struct SiteSpec {
        /// The site's host name.
        pub host: String,
        /// How many pods serve it.
        #[schemars(range(max = 20))]
        pub size: u16,
        /// Where its pages come from.
        pub content: Content,
    }
}

/// The version that is stored.
pub mod v1 {
    use k8s_openapi::api::core::v1::PodTemplateSpec;

    use super::*;

    /// A web site.
    #[derive(CustomResource, Clone, Debug, Deserialize, Serialize, KubeSchema)]
    #[kube(
        group = "web.example.com",
        version = "v1",
        kind = "Site",
        namespaced,
        status = "SiteStatus"
    )]
    #[kube(scale(
        spec_replicas_path = ".spec.replicas",
        status_replicas_path = ".status.replicas"
    ))]
    pub struct SiteSpec {
        /// The site's host name.
        #[x_kube(validation = Rule::new("self == oldSelf").message("cannot be changed"))]
        pub host: String,
        /// How many pods serve it.
        #[schemars(range(max = 20))]
        pub replicas: u16,
        /// Where its pages come from.
        pub content: Content,
        /// What those pods are made from.
        pub template: Option<PodTemplateSpec>,
    }
}

/// Where a site's pages come from.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Content {
    /// A git repository.
    Git {
        /// Its URL.
        url: String,
    },
    /// The name of a ConfigMap.
    ConfigMap(String),
}

/// The status of both versions.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SiteStatus {
    /// Whether the site is `Ready`.
    #[serde(default)]
    pub conditions: Vec<Condition>,
    /// The generation that this describes.
    pub observed_generation: Option<i64>,
    /// How many pods serve the site.
    pub replicas: u16,
    /// Where the site answers.
    pub url: Option<String>,
}

/// The CRD with both versions, and with the operator's Service as its conversion webhook.
pub fn crd() -> CustomResourceDefinition {
    let versions = vec![v1::Site::crd(), v1alpha1::Site::crd()];
    let mut crd = json!(kube::core::crd::merge_crds(versions, "v1").expect("they are of one kind"));
    let service =
        json!({"namespace": "sites", "name": "site-operator", "path": "/convert/format-2"});
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": service}});
    crd["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
    // With those of a pod template, the CRD would be too large for `kubectl apply`.
    remove_descriptions(&mut crd);
    serde_json::from_value(crd).expect("it is still a CRD")
}

fn remove_descriptions(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(remove_descriptions),
        Value::Object(fields) => {
            fields.retain(|key, value| key != "description" || !value.is_string());
            fields.values_mut().for_each(remove_descriptions);
        }
        _ => {}
    }
}
