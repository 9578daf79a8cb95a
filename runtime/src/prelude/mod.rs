//! The extension traits.

pub use super::K8sConversion;

#[cfg(feature = "scale")]
pub use super::client::Replicas;
#[cfg(feature = "status")]
pub use super::client::StatusPatch;
#[cfg(feature = "conditions")]
pub use super::client::{ConditionItem, Conditions, ResourceConditions, StatusCondition};
#[cfg(feature = "generation")]
pub use super::client::{ObservedGeneration, ResourceGeneration};
pub use super::client::{ScaleApi, ScaleSubresource, StatusApi, StatusSubresource};
