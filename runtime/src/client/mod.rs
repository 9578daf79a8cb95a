//! Typed applies and access to subresources, and helpers for what a status holds.
//!
//! Generated code implements these traits for the kinds whose CRDs allow it, and its `prelude`
//! brings them into scope. Name them as bounds to write one function for many kinds.
//!
//! | The CRD has | Bound | Methods |
//! |---|---|---|
//! | Any schema | [`CustomObject`](crate::CustomObject) | [`ApplyApi`] on `kube::Api` |
//! | `subresources.status` | [`StatusSubresource`] | [`StatusApi`] on `kube::Api` |
//! | `subresources.scale` | [`ScaleSubresource`] | Its own, and [`ScaleApi`] on `kube::Api` |
//! | A list of conditions in its status | [`Conditions`] | Its own, and [`ResourceConditions`] |
//! | `status.observedGeneration` | [`ObservedGeneration`] | Its own, and [`ResourceGeneration`] |
//!
//! The methods on `kube::Api` need the `client` feature.

#[cfg(feature = "client")]
mod apply;
mod condition;
pub(crate) mod conditions;
#[cfg(feature = "client")]
mod conflict;
#[cfg(feature = "client")]
mod edit;
#[cfg(feature = "client")]
pub(crate) mod endpoint;
#[cfg(feature = "client")]
mod error;
#[cfg(feature = "client")]
pub(crate) mod exchange;
#[cfg(feature = "exec")]
mod exec;
pub(crate) mod generation;
#[cfg(feature = "client")]
mod scale;
#[cfg(feature = "client")]
mod set_aside;
#[cfg(feature = "client")]
mod status;
#[cfg(feature = "client")]
mod status_patch;
mod subresources;
#[cfg(feature = "client")]
mod transition;

pub use self::condition::{ConditionItem, StatusCondition};
pub use self::conditions::{Conditions, ResourceConditions};
pub use self::generation::{ObservedGeneration, ResourceGeneration};
#[cfg(feature = "client")]
pub use self::scale::{Replicas, ScaleApi};
#[cfg(feature = "client")]
pub use self::status::StatusApi;
pub use self::subresources::{ScaleSubresource, StatusSubresource};
#[cfg(feature = "client")]
pub use self::{
    apply::{Applicable, ApplyApi},
    conflict::{FieldConflict, FieldConflicts},
    endpoint::default_field_manager,
    error::{HeldValue, WriteError},
};
#[cfg(feature = "client")]
pub use crate::partial::status_patch::{
    OptionalField, RequiredField, StatusField, StatusMap, StatusPatch,
};
