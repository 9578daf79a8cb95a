//! A running test cluster, and the ways to reach it.

use std::path::{Path, PathBuf};
use std::{fmt, process::Command};

use k8s_openapi::api::core::v1::Namespace;
use kube::api::{ObjectMeta, Patch, PatchParams, PostParams};
use kube::{Api, Client, Config, Resource, ResourceExt};
use serde::{Serialize, de::DeserializeOwned};
use tokio::runtime::{self, Handle, Runtime};
use tokio_rustls::rustls::crypto::ring;

use super::{Builder, Error, launch::Servers, tether::Tethered, webhook::Webhook};
use crate::resource::named;

/// A running API server. It ends, and its files go, when it is dropped or this process ends in any way.
///
/// There are no nodes, so pods do not run. Nothing is collected as garbage unless the builder
/// [asks for that](Builder::garbage_collection).
///
/// ```no_run
/// # let _ = async {
/// use crdsmith_runtime::k8s_openapi::api::core::v1::ConfigMap;
/// use crdsmith_runtime::{kube::Api, testing::TestCluster};
///
/// let cluster = TestCluster::builder().start().unwrap();
/// let namespace = cluster.fresh_namespace().await;
/// let maps = Api::<ConfigMap>::namespaced(cluster.client().await, &namespace);
/// assert!(maps.get_opt("settings").await.unwrap().is_none());
/// # };
/// ```
pub struct TestCluster {
    threads: Threads,
    pub(super) controllers: Option<Tethered>,
    pub(super) servers: Servers,
    pub(super) webhook: Option<Webhook>,
}

/// The cluster's own runtime. Each test's runtime ends with that test, while a shared cluster goes on.
struct Threads {
    handle: Handle,
    runtime: Option<Runtime>,
}

impl Drop for Threads {
    fn drop(&mut self) {
        // A plain drop would block, which an async test may not.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl TestCluster {
    /// Describes a cluster that has nothing yet.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(super) fn launch(programs: &Path, flags: &[String]) -> Result<Self, Error> {
        // rustls will not choose if a program has two providers. One that was chosen before stays.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
        let _ = ring::default_provider().install_default();
        let runtime =
            runtime::Builder::new_multi_thread().enable_all().worker_threads(2).build()?;
        let servers = runtime.block_on(Servers::launch(programs, flags))?;
        let threads = Threads { handle: runtime.handle().clone(), runtime: Some(runtime) };
        Ok(Self { threads, controllers: None, servers, webhook: None })
    }

    pub(super) fn runtime(&self) -> &Handle {
        &self.threads.handle
    }

    /// A new client with every right. It works for as long as the cluster does, in any test.
    pub async fn client(&self) -> Client {
        self.client_for(self.config()).await
    }

    /// A new client with only the rights that RBAC gives this user and these groups.
    /// [`TestCluster::limited_client`] also grants some.
    pub async fn client_as(&self, user: &str, groups: &[&str]) -> Client {
        let mut config = self.config();
        config.auth_info.impersonate = Some(user.to_owned());
        config.auth_info.impersonate_groups = Some(groups.iter().map(|&it| it.into()).collect());
        self.client_for(config).await
    }

    async fn client_for(&self, config: Config) -> Client {
        // A client's work is done by a task on the runtime where it was made.
        let made = self.runtime().spawn(async { Client::try_from(config) }).await;
        made.expect("the runtime outlives this call")
            .unwrap_or_else(|error| panic!("cannot make a client: {error}"))
    }

    /// The settings behind [`TestCluster::client`], for a client that you build yourself.
    pub fn config(&self) -> Config {
        self.servers.config.clone()
    }

    /// A kubeconfig file with every right to this cluster and no other, for a child process.
    pub fn kubeconfig(&self) -> PathBuf {
        self.servers.folder.path.join("kubeconfig")
    }

    /// A `kubectl` command for this cluster, which sees none of the user's environment.
    pub fn kubectl(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.servers.programs.join("kubectl"));
        command.env_clear().env("KUBECONFIG", self.kubeconfig());
        // So it reads no preferences, and has no cache to write after the folder has been swept.
        command.env("HOME", &self.servers.folder.path).env("KUBECACHEDIR", "/dev/null");
        command.args(arguments);
        command
    }

    /// Where the cluster's etcd listens, for a test that looks at what is stored.
    pub fn etcd_url(&self) -> &str {
        &self.servers.etcd_url
    }

    /// Creates a namespace that no other test has, and returns its name.
    ///
    /// # Panics
    ///
    /// If the server refuses.
    pub async fn fresh_namespace(&self) -> String {
        let metadata = ObjectMeta { generate_name: Some("test-".into()), ..ObjectMeta::default() };
        let namespace = Namespace { metadata, ..Namespace::default() };
        let api = Api::all(self.client().await);
        let created = api.create(&PostParams::default(), &namespace).await;
        created.unwrap_or_else(|error| panic!("the server refused a namespace: {error}")).name_any()
    }

    /// Makes sure that a namespace of this name exists.
    ///
    /// # Panics
    ///
    /// If the server refuses.
    pub async fn create_namespace(&self, name: &str) {
        let namespace = Namespace { metadata: named(name), ..Namespace::default() };
        apply(&self.client().await, &namespace).await.unwrap_or_else(|error| panic!("{error}"));
    }
}

impl fmt::Debug for TestCluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TestCluster").field(&self.servers.config.cluster_url).finish()
    }
}

/// Creates or updates an object that has no namespace.
pub(super) async fn apply<K>(client: &Client, object: &K) -> Result<(), Error>
where
    K: Resource<DynamicType = ()> + Clone + fmt::Debug + Serialize + DeserializeOwned,
{
    let (name, params) = (object.name_any(), PatchParams::apply("crdsmith-testing").force());
    let applied = Api::<K>::all(client.clone()).patch(&name, &params, &Patch::Apply(object)).await;
    applied.map(drop).map_err(|error| {
        let reason = match error {
            kube::Error::Api(status) => status.message,
            other => other.to_string(),
        };
        Error::Refused(format!("the server refused the {} {name}: {reason}", K::kind(&())))
    })
}
