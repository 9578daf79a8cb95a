//! Reads the user's cargo manifests around an output folder.
//!
//! `cargo metadata` cannot answer these questions, because it fails while a member that we are
//! about to generate, or the copy of the runtime that a member depends on, is missing.

mod kube;
mod kubernetes;
mod package;
mod workspace;

pub(super) use self::kube::{KUBE_PACKAGES, KubeUse, KubeUses};
pub(super) use self::kubernetes::{Choice, is_version_feature};
pub(super) use self::package::{Dependency, Manifest, allows};
pub(super) use self::workspace::Workspace;
