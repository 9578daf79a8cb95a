//! The extension traits.

// A trait imported as `_` stays in scope beside the same trait from another generated crate.

pub use super::K8sConversion;

#[cfg(feature = "status")]
pub use super::client::StatusPatch;
#[cfg(feature = "conditions")]
pub use super::client::{
    ConditionItem, ConditionItem as _, Conditions, Conditions as _, ResourceConditions as _,
    StatusCondition,
};
#[cfg(feature = "generation")]
pub use super::client::{ObservedGeneration, ObservedGeneration as _, ResourceGeneration as _};
#[cfg(feature = "scale")]
pub use super::client::{Replicas, ScaleSubresource as _};
pub use super::client::{ScaleApi as _, ScaleSubresource, StatusApi as _, StatusSubresource};
