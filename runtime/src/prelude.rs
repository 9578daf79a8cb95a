//! The extension traits.

// Two generated crates may each have their own copy of this crate. Where a program imports both
// preludes, a name that both export is ambiguous and no longer brings its trait into scope. So
// every trait with methods is exported as `_`, which cannot clash.
#[cfg(feature = "client")]
pub use crate::client::{
    ApplyApi as _, FieldConflicts as _, ScaleApi as _, ScaleSubresource as _, StatusApi as _,
    StatusSubresource as _,
};
pub use crate::client::{
    ConditionItem as _, Conditions as _, ObservedGeneration as _, ResourceConditions as _,
    ResourceGeneration as _,
};
pub use crate::{K8sConversion as _, OptionalFields as _};
pub use crate::{OwnConditions as _, OwnGeneration as _, OwnKind as _};

// rustc warns of a method call if the first import of its trait that it finds is ambiguous. It
// finds what a glob brings in last, so the names come through one.
pub use self::names::*;

/// What programs name in bounds and expressions.
mod names {
    pub use crate::client::{
        ConditionItem, Conditions, ObservedGeneration, ScaleSubresource, StatusCondition,
        StatusSubresource,
    };
    #[cfg(feature = "client")]
    pub use crate::client::{Replicas, StatusPatch, WriteError};
    pub use crate::{CustomObject, K8sConversion, OptionalFields, Partial};
    pub use crate::{OwnConditions, OwnGeneration, OwnKind};
}
