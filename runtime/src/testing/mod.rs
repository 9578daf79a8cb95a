//! A real etcd and kube-apiserver on loopback, for tests.
//!
//! ```no_run
//! use crdsmith_runtime::testing::{SharedCluster, TestCluster};
//! # let _ = async {
//! # use crdsmith_runtime::{admission::Hooks, private::resource::CustomResourceDefinition};
//! # struct AnyResource;
//! # impl AnyResource { fn crds() -> Vec<CustomResourceDefinition> { vec![] } }
//! # fn hooks() -> Hooks { Hooks::new() }
//!
//! static CLUSTER: SharedCluster =
//!     SharedCluster::new(|| TestCluster::builder().crds(AnyResource::crds()).webhook(hooks()));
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
mod cleanup;
mod cluster;
mod crds;
mod error;
mod launch;
mod programs;
mod rights;
mod tether;
mod wait;
mod webhook;

pub use crdsmith_engine::Release;

pub use self::authority::Authority;
pub use self::builder::{Builder, SharedCluster};
pub use self::cluster::TestCluster;
pub use self::error::Error;
pub use self::rights::{allow, allow_subresource};
pub use self::wait::eventually;
