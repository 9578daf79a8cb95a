//! A real API server, and objects as it returns them.

use crate::project::Kind;
use anyhow::{Context, Result};
use crdsmith_runtime::kube::api::{DeleteParams, Patch, PatchParams};
use crdsmith_runtime::kube::{Client, core::Request};
use crdsmith_runtime::testing::TestCluster;
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use tokio::runtime::{self, Runtime};

/// The test cluster, with blocking calls.
pub struct Cluster {
    client: Client,
    runtime: Runtime,
    cluster: TestCluster,
}

impl Cluster {
    /// Starts one that has these CRDs.
    pub fn start(crds: &[Value]) -> Result<Self> {
        let crds = crds.iter().map(|crd| serde_json::from_value(crd.clone()));
        let cluster = TestCluster::builder().crds(crds.collect::<Result<Vec<_>, _>>()?).start()?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { client: runtime.block_on(cluster.client()), runtime, cluster })
    }

    /// A kubeconfig with every right.
    pub fn kubeconfig(&self) -> PathBuf {
        self.cluster.kubeconfig()
    }

    /// Applies an object to the collection at `url`, or to a subresource. Returns the response's text.
    pub fn apply(
        &self,
        url: &str,
        subresource: Option<&str>,
        manager: &str,
        object: &Value,
    ) -> Result<String> {
        let (request, name) = (Request::new(url), name(object)?);
        let (params, patch) = (PatchParams::apply(manager).force(), Patch::Apply(object));
        let request = match subresource {
            Some(subresource) => request.patch_subresource(subresource, name, &params, &patch),
            None => request.patch(name, &params, &patch),
        };
        Ok(self.runtime.block_on(self.client.request_text(request?))?.trim_end().to_owned())
    }

    /// A manifest as the server returns it after an apply, and then a controller's write of the status.
    /// The flag says whether the server took that status. The object is deleted again.
    pub fn record(&self, kind: &Kind, crd: &Value, manifest: &Value) -> Result<(String, bool)> {
        let name = name(manifest).unwrap_or("generated");
        let given = &manifest["metadata"];
        let (mut object, mut update) = (manifest.clone(), envelope(kind, name));
        object["metadata"] =
            json!({"name": name, "labels": given["labels"], "annotations": given["annotations"]});
        object["metadata"]
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|_, v| !v.is_null()));
        let url = collection_url(kind, crd);
        let applied = self.apply(&url, None, "kubectl", &object)?;

        let mut versions = crd["spec"]["versions"].as_array().into_iter().flatten();
        let version = versions.find(|it| it["name"] == kind.version).context("no such version")?;
        update["status"] = status(&version["schema"]["openAPIV3Schema"]["properties"]["status"]);
        let subresource = version["subresources"].get("status").map(|_| "status");
        let with_status = self.apply(&url, subresource, "controller", &update);

        let delete = Request::new(url).delete(name, &DeleteParams::default())?;
        self.runtime.block_on(self.client.request_text(delete))?;
        Ok(with_status.map_or((applied, false), |text| (text, true)))
    }
}

/// Where the objects of a kind are, in the namespace `default` if they have one.
pub fn collection_url(kind: &Kind, crd: &Value) -> String {
    let namespace = if crd["spec"]["scope"] == "Namespaced" { "/namespaces/default" } else { "" };
    let plural = crd["spec"]["names"]["plural"].as_str().unwrap_or_default();
    format!("/apis/{}{namespace}/{plural}", kind.api_version())
}

fn name(object: &Value) -> Result<&str> {
    object["metadata"]["name"].as_str().context("an object has no name")
}

fn envelope(kind: &Kind, name: &str) -> Value {
    json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": {"name": name}})
}

/// What a controller reports of a healthy object, as far as the schema has a place for it.
fn status(schema: &Value) -> Value {
    let condition = json!({
        "type": "Ready",
        "status": "True",
        "reason": "Reconciled",
        "message": "The object has been reconciled.",
        "lastTransitionTime": "2027-01-01T00:00:00Z",
        "observedGeneration": 1,
    });
    let conditions = &schema["properties"]["conditions"]["items"];
    let all = json!({"conditions": [declared(conditions, condition)], "observedGeneration": 1});
    declared(schema, all)
}

/// The entries of an object that its schema declares, or all of them if that declares none.
fn declared(schema: &Value, object: Value) -> Value {
    let (Some(fields), Value::Object(entries)) = (schema["properties"].as_object(), &object) else {
        return object;
    };
    Map::from_iter(entries.clone().into_iter().filter(|(key, _)| fields.contains_key(key))).into()
}
