//! The extension traits.

// Two generated crates may each have their own copy of this crate. Where a program imports both
// preludes, a name that both export is ambiguous and no longer brings its trait into scope. So
// every trait with methods is also exported as `_`, which cannot clash.

pub use crate::client::{
    ConditionItem, ConditionItem as _, Conditions, Conditions as _, ObservedGeneration,
    ObservedGeneration as _, ResourceConditions as _, ResourceGeneration as _, ScaleApi as _,
    ScaleSubresource, StatusApi as _, StatusCondition, StatusSubresource,
};
#[cfg(feature = "client")]
pub use crate::client::{Replicas, ScaleSubresource as _, StatusPatch, StatusSubresource as _};
pub use crate::{K8sConversion, K8sConversion as _};
