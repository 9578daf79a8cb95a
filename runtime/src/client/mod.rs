//! Typed access to subresources, and helpers for what a status holds.

mod condition;
mod conditions;
#[cfg(feature = "client")]
mod exchange;
#[cfg(feature = "exec")]
mod exec;
mod generation;
#[cfg(not(feature = "client"))]
mod no_scale;
#[cfg(not(feature = "client"))]
mod no_status;
#[cfg(feature = "client")]
mod nulled;
#[cfg(feature = "client")]
mod scale;
#[cfg(feature = "client")]
mod status;
#[cfg(feature = "client")]
mod status_patch;

pub use self::condition::{ConditionItem, StatusCondition};
pub use self::conditions::{Conditions, ResourceConditions};
#[cfg(feature = "client")]
pub use self::exchange::Exchange;
pub use self::generation::{ObservedGeneration, ResourceGeneration};
#[cfg(not(feature = "client"))]
pub use self::no_scale::{ScaleApi, ScaleSubresource};
#[cfg(not(feature = "client"))]
pub use self::no_status::{StatusApi, StatusSubresource};
#[cfg(feature = "client")]
pub use self::scale::{Replicas, ScaleApi, ScaleSubresource};
#[cfg(feature = "client")]
pub use self::status::{StatusApi, StatusSubresource};
#[cfg(feature = "client")]
pub use self::status_patch::{
    OptionalField, RequiredField, StatusField, StatusMap, StatusPatch, field,
};
