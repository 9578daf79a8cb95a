//! Says what a test cluster is to have, and starts it.

use std::sync::OnceLock;
use std::{fmt, ops::Deref, panic, thread};

use kube::Client;

use super::{Error, Release, TestCluster, cleanup, programs, webhook::Webhook};
use crate::resource::CustomResourceDefinition;
use crate::webhook::Handler;

/// What a [`TestCluster`] is to have.
///
/// ```no_run
/// use crdsmith_runtime::testing::{Release, TestCluster};
///
/// let cluster = TestCluster::builder()
///     .kubernetes(Release::V1_33)
///     .server_flag("--enable-admission-plugins=OwnerReferencesPermissionEnforcement")
///     .start()?;
/// # Ok::<(), crdsmith_runtime::testing::Error>(())
/// ```
#[derive(Default)]
#[must_use = "a builder starts nothing until `start` is called"]
pub struct Builder {
    crds: Vec<CustomResourceDefinition>,
    /// More than one is a mistake, which `start` reports.
    handlers: Vec<Box<dyn FnOnce(Client) -> Handler + Send>>,
    release: Option<Release>,
    flags: Vec<String>,
    cleans_up: bool,
}

impl Builder {
    /// Installs these too.
    pub fn crds(mut self, crds: impl IntoIterator<Item = CustomResourceDefinition>) -> Self {
        self.crds.extend(crds);
        self
    }

    /// Serves the program's `Hooks`, or the generated `CONVERSIONS`, and has the cluster call them.
    ///
    /// Each CRD that they convert is pointed at this server, and gets the webhooks that guard
    /// carried data. A cluster has one such server: for both, give it `hooks.convert(CONVERSIONS)`.
    pub fn webhook(self, handler: impl Into<Handler>) -> Self {
        let handler = handler.into();
        self.webhook_with(|_| handler)
    }

    /// The same for hooks that need a client of the cluster. It has every right.
    pub fn webhook_with<H: Into<Handler>>(
        mut self,
        make: impl FnOnce(Client) -> H + Send + 'static,
    ) -> Self {
        self.handlers.push(Box::new(|client| make(client).into()));
        self
    }

    /// Runs this release, and not whichever `KUBEBUILDER_ASSETS` holds. A variable such as
    /// `KUBEBUILDER_ASSETS_1_33` can name the folder of its programs.
    pub fn kubernetes(mut self, release: Release) -> Self {
        self.release = Some(release);
        self
    }

    /// Gives kube-apiserver one more argument, such as `--feature-gates=…`.
    pub fn server_flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Also runs kube-controller-manager's garbage collector and namespace controller. An object then goes
    /// when its owner does, and a deleted namespace goes with all that is in it.
    pub fn garbage_collection(mut self) -> Self {
        self.cleans_up = true;
        self
    }

    /// Starts the cluster, and blocks until all that it was given is in force.
    /// It may be called within an async test or outside one.
    ///
    /// # Errors
    ///
    /// If the programs can be neither found nor installed, do not start, or refuse what they are given.
    pub fn start(self) -> Result<TestCluster, Error> {
        // A thread that is within one tokio runtime may not block on another.
        let starter = thread::Builder::new().spawn(|| self.start_here())?;
        starter.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    fn start_here(mut self) -> Result<TestCluster, Error> {
        if self.handlers.len() > 1 {
            return Err(Error::SecondWebhook);
        }
        let programs = programs::find(self.release, self.cleans_up.then_some(cleanup::PROGRAM))?;
        let mut cluster = TestCluster::launch(&programs, &self.flags)?;
        cluster.runtime().clone().block_on(async {
            if let Some(make) = self.handlers.pop() {
                let handler = make(cluster.client().await);
                cluster.webhook = Some(Webhook::start(handler, &cluster.servers).await?);
            }
            let hooks = cluster.webhook.iter().map(Webhook::hooks).collect();
            cluster.try_install(self.crds, hooks).await?;
            // They look for new kinds only twice a minute, so they start once the CRDs are served.
            if self.cleans_up {
                cluster.controllers =
                    Some(cleanup::start(&cluster.servers, cluster.client().await).await?);
            }
            Ok::<_, Error>(())
        })?;
        Ok(cluster)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("release", &self.release).finish_non_exhaustive()
    }
}

/// A [`TestCluster`] for a `static`, which the first test to use it starts for all.
///
/// It dereferences to the cluster. If that cannot be started, each test that uses it fails with the
/// reason. The [module](super) has an example.
#[derive(Debug)]
pub struct SharedCluster {
    describe: fn() -> Builder,
    started: OnceLock<Result<TestCluster, Error>>,
}

impl SharedCluster {
    /// Starts nothing yet.
    pub const fn new(describe: fn() -> Builder) -> Self {
        Self { describe, started: OnceLock::new() }
    }

    /// The cluster, for a test that would sooner be skipped than fail.
    ///
    /// # Errors
    ///
    /// As [`Builder::start`], which is tried only once.
    pub fn get(&self) -> Result<&TestCluster, &Error> {
        self.started.get_or_init(|| (self.describe)().start()).as_ref()
    }
}

impl Deref for SharedCluster {
    type Target = TestCluster;

    fn deref(&self) -> &TestCluster {
        self.get().unwrap_or_else(|error| panic!("{error}"))
    }
}
