//! Generated types and clients against a real API server, which these tests share.

mod adopting;
mod apply;
mod apply_faults;
mod changing;
mod extract_faults;
mod harness;
mod misfits;
mod operator;
mod ownership;
mod packed;
mod random_applies;
mod scale;
mod status;
mod status_faults;
mod status_patch;
mod tutorial;
mod types;

mod crds {
    crdsmith_tests::include_fixture!("clients");
}

mod applying {
    crdsmith_tests::include_fixture!("applying");
}

mod live {
    crdsmith_tests::include_fixture!("live");
}

use std::fmt::Debug;

use crdsmith_tests::server::Server;
use kube::api::PostParams;
use kube::core::NamespaceResourceScope;
use kube::{Api, CustomResourceExt, Resource};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// The shared server with the fixtures' CRDs, or `None` if the test must be skipped.
async fn server() -> Option<&'static Server> {
    static INSTALLED: tokio::sync::OnceCell<()> = tokio::sync::OnceCell::const_new();
    let server = Server::shared()?;
    INSTALLED.get_or_init(|| server.install(types::every_case_and_odd_crd())).await;
    Some(server)
}

/// Creates an object with this spec in the default namespace.
async fn create<K>(name: &str, spec: Value) -> Option<Api<K>>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + CustomResourceExt,
    K: Clone + Debug + Serialize + DeserializeOwned,
{
    let api = Api::<K>::default_namespaced(server().await?.client().await);
    let object = serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec})).unwrap();
    api.create(&PostParams::default(), &object).await.unwrap();
    Some(api)
}

fn status_of(object: &impl Serialize) -> Value {
    json!(object)["status"].take()
}

/// The server's answer to a request that it must refuse.
#[track_caller]
fn refusal<T: Debug>(result: kube::Result<T>) -> kube::core::Status {
    match result {
        Err(kube::Error::Api(status)) => *status,
        other => panic!("expected the server to refuse, got {other:?}"),
    }
}

fn kubectl(arguments: &[&str]) -> String {
    let mut command = Server::shared().unwrap().kubectl(arguments);
    String::from_utf8(crdsmith_tests::scratch::succeed(&mut command).stdout).unwrap()
}
