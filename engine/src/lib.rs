//! What the Kubernetes API server does with a custom resource, as data and the code that runs it.
//!
//! This crate depends on neither kube nor k8s-openapi, so both the generator and the runtime use it.

#[cfg(feature = "regex")]
pub mod pattern;
