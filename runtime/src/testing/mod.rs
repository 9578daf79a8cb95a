//! A real etcd and kube-apiserver on loopback, for tests.
//!
//! ```no_run
//! use crdsmith_runtime::testing::{SharedCluster, TestCluster};
//! # let _ = async {
//! # fn crds() -> Vec<crdsmith_runtime::private::resource::CustomResourceDefinition> { vec![] }
//!
//! static CLUSTER: SharedCluster = SharedCluster::new(|| TestCluster::builder().crds(crds()));
//!
//! // In each test:
//! let (client, namespace) = (CLUSTER.client().await, CLUSTER.fresh_namespace().await);
//! # };
//! ```
//!
//! The programs come from the folder in `KUBEBUILDER_ASSETS`. Without that they are installed once
//! from conda-forge into the user's cache, with micromamba, mamba or conda.
//!
//! Starting a cluster returns an [`Error`]. All else fails the calling test, with the server's reason.

mod authority;
mod builder;
mod cluster;
mod crds;
mod error;
mod launch;
mod programs;
mod rights;
mod tether;
mod wait;

pub use crdsmith_engine::Release;

pub use self::authority::Authority;
pub use self::builder::{Builder, SharedCluster};
pub use self::cluster::TestCluster;
pub use self::error::Error;
pub use self::rights::{allow, allow_subresource};
pub use self::wait::eventually;
