//! The extension traits.

pub use super::K8sConversion;
