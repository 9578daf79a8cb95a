//! How these tests use the runtime's [`TestCluster`]: which are shared, and when a test is skipped.
//!
//! ```ignore
//! let Some(server) = Server::shared() else { return };
//! server.install([Widget::crd()]).await;
//! let widgets = Api::<Widget>::default_namespaced(server.client().await);
//! ```

use std::io::{self, Write};
use std::{env, net::SocketAddr, ops::Deref, sync::OnceLock, thread};

pub use crdsmith_runtime::testing::{Authority, eventually};
use crdsmith_runtime::testing::{Error, Release, TestCluster};
use k8s_openapi::ByteString;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::PostParams;
use kube::core::Request;
use kube::{Api, Client, Config, ResourceExt};
use serde_json::{Value, json};

use crate::{command::stderr, scratch::Scratch};

/// A [`TestCluster`], to which it dereferences.
///
/// Where the programs can be neither found nor installed, what would give one says that the calling
/// test is skipped and returns `None`. Under `CI=true` it panics instead.
pub struct Server(TestCluster);

impl Deref for Server {
    type Target = TestCluster;

    fn deref(&self) -> &TestCluster {
        &self.0
    }
}

impl Server {
    /// The server that all tests of this binary share. Keep them apart by name or namespace.
    pub fn shared() -> Option<&'static Self> {
        Self::shared_of(Release::default())
    }

    /// The same for another release.
    pub fn shared_of(release: Release) -> Option<&'static Self> {
        static SHARED: [OnceLock<Result<Server, Error>>; Release::ALL.len()] =
            [const { OnceLock::new() }; _];
        let index = Release::ALL.partition_point(|earlier| *earlier < release);
        let start = || TestCluster::builder().kubernetes(release).start().map(Self);
        SHARED[index].get_or_init(start).as_ref().inspect_err(|error| skip(error)).ok()
    }

    /// Starts a server for the caller alone, which takes about four seconds.
    pub fn start() -> Option<Self> {
        let builder = TestCluster::builder();
        builder.kubernetes(Release::default()).start().map(Self).inspect_err(skip).ok()
    }

    /// Runs `kubectl apply` with these flags.
    ///
    /// # Errors
    ///
    /// With what kubectl said.
    pub fn apply(&self, documents: &[Value], flags: &[&str]) -> Result<(), String> {
        let scratch = Scratch::default();
        let list = json!({"apiVersion": "v1", "kind": "List", "items": documents});
        let file = scratch.write("list.json", list.to_string());
        let mut kubectl = self.kubectl(&["apply", "--validate=false", "--filename"]);
        let output = kubectl.arg(file).args(flags).output().unwrap();
        if output.status.success() { Ok(()) } else { Err(stderr(&output)) }
    }

    /// Stores CRDs without the server's checks, as if a newer release had accepted them.
    ///
    /// Each is first installed with no schema to speak of. The server starts to use the real one a
    /// moment after this returns: see [`eventually`].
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
        let etcd = Client::try_from(Config::new(self.etcd_url().parse().unwrap())).unwrap();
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

/// The documents of a file, calling a webhook at this address in place of its Service.
pub fn on_loopback(yaml: &str, address: SocketAddr, authority: &Authority) -> Vec<Value> {
    let redirect = |config: &mut Value| {
        let url = format!("https://{address}{}", config["service"]["path"].as_str().unwrap());
        *config = json!({"url": url, "caBundle": ByteString(authority.pem().into())});
    };
    let mut documents: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    for document in &mut documents {
        document.pointer_mut("/spec/conversion/webhook/clientConfig").map(redirect);
        let hooks = document.get_mut("webhooks").and_then(Value::as_array_mut);
        hooks.into_iter().flatten().for_each(|hook| redirect(&mut hook["clientConfig"]));
    }
    documents
}

/// Says that the calling test is skipped for want of the programs, or fails it for any other error.
pub fn skip(error: &Error) {
    let may_skip = !env::var("CI").is_ok_and(|value| value == "true");
    assert!(may_skip && matches!(error, Error::NoPrograms { .. }), "{error}");
    let line = format!("SKIPPED: {}: {error}\n", thread::current().name().unwrap_or("a test"));
    // This shows even for a passing test, whose `eprintln!` output is hidden.
    io::stderr().write_all(line.as_bytes()).unwrap();
}
