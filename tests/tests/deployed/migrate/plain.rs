//! Kinds that a test describes itself, with no config and no generated webhook.

use crdsmith_tests::server::{Server, eventually};
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::support::{GROUP, Project};
use crate::defaulter;
use crate::support::CRD_FLAGS;

/// A served version whose spec has these properties.
pub fn version(name: &str, properties: Value) -> Value {
    let spec = json!({"type": "object", "properties": properties});
    let schema = json!({"type": "object", "properties": {"spec": spec}});
    json!({"name": name, "served": true, "storage": false, "schema": {"openAPIV3Schema": schema}})
}

/// A served version with `spec.size` alone.
pub fn sized(name: &str) -> Value {
    version(name, json!({"size": {"type": "integer"}}))
}

pub fn unserved(mut version: Value) -> Value {
    version["served"] = false.into();
    version
}

impl<'s> Project<'s> {
    /// The kind is installed with this version alone.
    pub async fn plain(server: &'s Server, kind: &'static str, version: Value) -> Self {
        let project = Self::empty(server, kind).await;
        let api = project.api(version["name"].as_str().unwrap());
        project.install(&[version]);
        eventually("it is served", async || api.list(&Default::default()).await.ok()).await;
        project
    }

    /// Applies the CRD with these versions, of which the first is stored.
    pub fn install(&self, versions: &[Value]) {
        self.server.apply(&[self.crd_of(versions)], &CRD_FLAGS).unwrap();
    }

    /// The CRD with these versions, of which the first is stored.
    pub fn crd_of(&self, versions: &[Value]) -> Value {
        let names = json!({"kind": self.kind, "plural": self.name.split('.').next()});
        let mut crd = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": self.name},
            "spec": {"group": GROUP, "scope": "Namespaced", "names": names, "versions": versions},
        });
        crd["spec"]["versions"][0]["storage"] = true.into();
        crd
    }

    /// Has a webhook answer each update of this kind that is sent in `version`, and waits until the
    /// server calls it for the object `name`. `sort` is `Mutating` or `Validating`.
    pub async fn admit(
        &self,
        sort: &str,
        version: &str,
        name: &str,
        respond: impl Fn(&Value) -> Option<Value> + Send + Sync + 'static,
    ) {
        let (tell, told) = std::sync::mpsc::channel();
        let client_config = defaulter::serve(move |request| {
            let _ = tell.send(());
            respond(request)
        });
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": format!("{sort}WebhookConfiguration"),
            "metadata": {"name": self.name},
            "webhooks": [{
                "name": format!("check.{}", self.name), "clientConfig": client_config,
                "admissionReviewVersions": ["v1"], "sideEffects": "None", "matchPolicy": "Exact",
                "rules": [{
                    "apiGroups": [GROUP], "apiVersions": [version],
                    "resources": [self.name.split('.').next()], "operations": ["UPDATE"],
                }],
            }],
        });
        self.server.apply(&[configuration], &[]).unwrap();
        let (dry_run, nothing) = (PatchParams::default().dry_run(), Patch::Merge(json!({})));
        eventually("the webhook is called", async || {
            drop(self.api(version).patch(name, &dry_run, &nothing).await);
            told.try_recv().ok()
        })
        .await;
    }
}
