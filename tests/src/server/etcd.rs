//! Writes to the server's own etcd, for what the API would refuse.

use k8s_openapi::ByteString;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::PostParams;
use kube::core::Request;
use kube::{Api, Client, Config, ResourceExt};
use serde_json::json;

use super::Server;

impl Server {
    /// Stores CRDs without the server's checks, as if a newer release had accepted them.
    ///
    /// Each is first installed with no schema to speak of. The server starts to use the real one a
    /// moment after this returns: see [`eventually`](super::eventually).
    pub async fn store_unchecked(&self, crds: &[CustomResourceDefinition]) {
        let blank = |crd: &CustomResourceDefinition| {
            let mut crd = crd.clone();
            for version in &mut crd.spec.versions {
                let schema = json!({ "openAPIV3Schema": { "type": "object" } });
                version.schema = serde_json::from_value(schema).unwrap();
            }
            crd
        };
        self.install(crds.iter().map(blank)).await;

        let api = Api::<CustomResourceDefinition>::all(self.client().await);
        let etcd = Client::try_from(Config::new(self.etcd_url.parse().unwrap())).unwrap();
        for crd in crds {
            let name = crd.name_any();
            let mut stored = api.get(&name).await.unwrap();
            stored.spec.versions = crd.spec.versions.clone();
            stored.metadata.generation = stored.metadata.generation.map(|it| it + 1);
            stored.metadata.resource_version = None;
            let key = format!("/registry/apiextensions.k8s.io/customresourcedefinitions/{name}");
            let [key, value] = [key, json!(stored).to_string()].map(|it| ByteString(it.into()));
            let body = json!({ "key": key, "value": value }).to_string().into();
            let request = Request::new("/v3/kv/put").create(&PostParams::default(), body);
            etcd.request_text(request.unwrap()).await.unwrap();
        }
    }
}
