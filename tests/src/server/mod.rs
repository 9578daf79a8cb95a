//! A real etcd and kube-apiserver on loopback.
//!
//! ```ignore
//! let Some(server) = Server::shared() else { return };
//! server.install([Widget::crd()]).await;
//! let widgets = Api::<Widget>::default_namespaced(server.client().await);
//! ```

mod authority;
mod binaries;
mod etcd;
mod launch;
mod manifests;
mod tether;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use crdsmith::Release;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ObjectMeta, Patch, PatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, ResourceExt};

pub use self::authority::Authority;
pub use self::manifests::on_loopback;
use self::tether::Tethered;

/// How long the server may take over anything. It is generous, because CI machines are busy.
const PATIENCE: Duration = Duration::from_secs(120);

/// A running API server. It ends when it is dropped, or when this process ends in any way.
pub struct Server {
    binaries: PathBuf,
    etcd_url: String,
    // Fields are dropped in this order, so the folder outlives its users.
    apiserver: Tethered,
    etcd: Tethered,
    _sweeper: Tethered,
    folder: tempfile::TempDir,
}

impl Server {
    /// The server that all tests of this binary share. Keep them apart by name or namespace.
    ///
    /// `None` means that the test must be skipped, as for [`Server::start`].
    pub fn shared() -> Option<&'static Self> {
        Self::shared_of(Release::default())
    }

    /// The same for another release.
    pub fn shared_of(release: Release) -> Option<&'static Self> {
        static SHARED: [OnceLock<Server>; Release::ALL.len()] = [const { OnceLock::new() }; _];
        let binaries = binaries_or_skip(release)?;
        let index = Release::ALL.partition_point(|earlier| *earlier < release);
        Some(SHARED[index].get_or_init(|| launch::launch(binaries)))
    }

    /// Starts a server for the caller alone, which takes about four seconds.
    ///
    /// Where the binaries can be neither found nor installed, this says that the calling test
    /// is skipped and returns `None`. Under `CI=true` it panics instead.
    pub fn start() -> Option<Self> {
        binaries_or_skip(Release::default()).map(launch::launch)
    }

    /// A kubeconfig file with an administrator's access to this server and no other.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    /// A new client. It belongs to the current tokio runtime, so each test makes its own.
    pub async fn client(&self) -> Client {
        Client::try_from(self.config().await).unwrap()
    }

    /// A new client with only the rights that RBAC gives this user and these groups.
    pub async fn client_as(&self, user: &str, groups: &[&str]) -> Client {
        let mut config = self.config().await;
        config.auth_info.impersonate = Some(user.to_owned());
        config.auth_info.impersonate_groups = Some(groups.iter().map(|&it| it.into()).collect());
        Client::try_from(config).unwrap()
    }

    async fn config(&self) -> Config {
        let kubeconfig = Kubeconfig::read_from(self.kubeconfig()).unwrap();
        let options = KubeConfigOptions::default();
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &options).await.unwrap();
        config.proxy_url = None;
        config
    }

    /// A `kubectl` command for this server.
    pub fn kubectl(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.binaries.join("kubectl"));
        // With this home, kubectl neither reads the user's preferences nor fills their cache.
        command.env_clear().env("HOME", self.folder.path()).env("KUBECONFIG", self.kubeconfig());
        command.args(arguments);
        command
    }

    /// Installs or updates CRDs, and waits until they are established.
    ///
    /// The server delays each create during a CRD's first five seconds, so install CRDs
    /// together. It starts to use an updated schema a moment later: see [`eventually`].
    pub async fn install(&self, crds: impl IntoIterator<Item = CustomResourceDefinition>) {
        let api = Api::<CustomResourceDefinition>::all(self.client().await);
        let params = PatchParams::apply("crdsmith-tests").force();
        let mut names = Vec::new();
        for crd in crds {
            let name = crd.name_any();
            if let Err(error) = api.patch(&name, &params, &Patch::Apply(crd)).await {
                panic!("the server refused the CRD {name}: {error}");
            }
            names.push(name);
        }
        for name in names {
            eventually(&format!("{name} is established"), async || {
                let conditions = api.get(&name).await.unwrap().status?.conditions?;
                conditions.into_iter().find(|it| it.type_ == "Established" && it.status == "True")
            })
            .await;
        }
    }

    /// Makes sure that a namespace exists.
    pub async fn create_namespace(&self, name: &str) {
        let metadata = ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() };
        let namespace = Patch::Apply(Namespace { metadata, ..Namespace::default() });
        let api = Api::<Namespace>::all(self.client().await);
        api.patch(name, &PatchParams::apply("crdsmith-tests"), &namespace).await.unwrap();
    }
}

/// Repeats `attempt` until it has a result.
///
/// # Panics
///
/// After two minutes, with a message that includes `expectation`.
pub async fn eventually<T>(expectation: &str, mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt().await {
            return result;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {expectation}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

fn binaries_or_skip(release: Release) -> Option<&'static Path> {
    let binaries = binaries::folder(release);
    if let Err(advice) = &binaries {
        let test = thread::current().name().unwrap_or("a test").to_owned();
        let reason = format!("{test} needs a real API server. {advice}");
        assert!(!env::var("CI").is_ok_and(|value| value == "true"), "{reason}");
        announce(&format!("SKIPPED: {reason}"));
    }
    binaries.ok()
}

/// Prints a line that shows even for a passing test, whose `eprintln!` output is hidden.
fn announce(line: &str) {
    io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}
