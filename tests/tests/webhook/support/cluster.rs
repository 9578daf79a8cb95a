//! A real API server that calls the program to convert and admit DatabaseClusters.

use crdsmith_tests::server::{Server, eventually, on_loopback};
use database_cluster::infra_example_com::v1::DatabaseCluster;
use k8s_openapi::ByteString;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::{Api, Client};

use super::{GROUP, Program, deploy};

pub struct Cluster {
    pub program: Program,
    client: Client,
    _server: Server,
}

impl Cluster {
    /// Installs the generated manifests, with this storage version and loopback for the Service.
    pub async fn start(storage: &str) -> Option<Self> {
        let (server, program) = (Server::start()?, Program::start(&[]));
        let mut crd = DatabaseCluster::crd();
        for version in &mut crd.spec.versions {
            version.storage = version.name == storage;
        }
        let webhook = crd.spec.conversion.as_mut().unwrap().webhook.as_mut().unwrap();
        let config = webhook.client_config.as_mut().unwrap();
        let path = config.service.take().unwrap().path.unwrap();
        config.url = Some(format!("https://{}{path}", program.address()));
        config.ca_bundle = Some(ByteString(program.authority.pem().into()));
        server.install([crd]).await;
        let admission = &std::fs::read_to_string(deploy("admission.yaml")).unwrap();
        let admission = on_loopback(admission, program.address(), &program.authority);
        server.apply(&admission, &[]).unwrap();

        let cluster = Self { program, client: server.client().await, _server: server };
        let list = async || cluster.api(storage).list(&Default::default()).await.ok();
        eventually("the kind is served", list).await;
        Some(cluster)
    }

    /// A client that knows nothing but one version.
    pub fn api(&self, version: &str) -> Api<DynamicObject> {
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk(GROUP, version, "DatabaseCluster"));
        Api::default_namespaced_with(self.client.clone(), &kind)
    }
}
