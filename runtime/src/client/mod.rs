//! Typed access to subresources, and helpers for what a status holds.

#[cfg(feature = "conditions")]
mod condition;
#[cfg(feature = "conditions")]
mod conditions;
#[cfg(feature = "exchange")]
mod exchange;
#[cfg(feature = "exec")]
mod exec;
#[cfg(feature = "generation")]
mod generation;
#[cfg(not(feature = "scale"))]
mod no_scale;
#[cfg(not(feature = "status"))]
mod no_status;
#[cfg(feature = "status")]
mod nulled;
#[cfg(feature = "scale")]
mod scale;
#[cfg(feature = "status")]
mod status;
#[cfg(feature = "status")]
mod status_patch;

#[cfg(feature = "conditions")]
pub use self::condition::{ConditionItem, StatusCondition};
#[cfg(feature = "conditions")]
pub use self::conditions::{Conditions, ResourceConditions};
#[cfg(feature = "exchange")]
pub use self::exchange::Exchange;
#[cfg(feature = "generation")]
pub use self::generation::{ObservedGeneration, ResourceGeneration};
#[cfg(not(feature = "scale"))]
pub use self::no_scale::{ScaleApi, ScaleSubresource};
#[cfg(not(feature = "status"))]
pub use self::no_status::{StatusApi, StatusSubresource};
#[cfg(feature = "scale")]
pub use self::scale::{Replicas, ScaleApi, ScaleSubresource};
#[cfg(feature = "status")]
pub use self::status::{StatusApi, StatusSubresource};
#[cfg(feature = "status")]
pub use self::status_patch::{
    OptionalField, RequiredField, StatusField, StatusMap, StatusPatch, field,
};
