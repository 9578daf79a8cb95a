//! Conditions and `observedGeneration` in a status of the user's own type.
//!
//! Generated code implements these traits for a status whose name it does not know, as
//! `<Site as HasStatus>::Status`. Two things could keep that from compiling: the kind may have just lost
//! its status, or two versions may share one status type. So the impl is for the type that [`StatusIf`]
//! picks, which in either case is a [`NoStatus`].

use std::marker::PhantomData;

use crdsmith_engine::schema::Schema;
pub(super) use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::core::object::HasStatus;
use serde::{Serialize, de::DeserializeOwned};

use crate::Value;
use crate::client::generation::{self, as_generation};
use crate::client::{ConditionItem, StatusCondition};

const CONDITIONS: &str = "conditions";

/// A status of your own type whose CRD has a list `conditions`. The list may hold any type of condition.
///
/// `Output` is the generated code's `AnyResource`, and is inferred.
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// fn finish<Output>(status: &mut impl OwnConditions<Output>) -> bool {
///     status.set_condition(StatusCondition::new("Ready", true, "RolledOut"))
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no list `conditions` in the CRD that the code was generated from",
    note = "if the type has one now, print the CRD and generate again"
)]
pub trait OwnConditions<Output>: Serialize + DeserializeOwned {
    /// The schema of the whole object.
    #[doc(hidden)]
    fn root() -> &'static Schema<'static>;

    /// The condition of this type, as k8s-openapi has conditions.
    fn condition(&self, type_: &str) -> Option<Condition> {
        find(&json(self), type_).map(ConditionItem::to_condition)
    }

    /// Whether there is a condition of this type, and its status is `True`.
    fn is_condition_true(&self, type_: &str) -> bool {
        find(&json(self), type_).is_some_and(ConditionItem::is_true)
    }

    /// Adds a condition or updates the one of its type, and says whether anything changed.
    /// `lastTransitionTime` moves only if the status changed.
    ///
    /// # Panics
    ///
    /// If your type cannot hold the condition, as when its `reason` is an enum that lacks this one.
    #[track_caller]
    fn set_condition(&mut self, condition: impl Into<StatusCondition>) -> bool {
        let list = Self::root().child("status").and_then(|status| status.child(CONDITIONS));
        let item = list.and_then(|list| list.items).unwrap_or(&Schema::ANY);
        edit(self, |status| {
            let mut items = status[CONDITIONS].as_array().cloned().unwrap_or_default();
            condition.into().put_by_schema(&mut items, item);
            status[CONDITIONS] = items.into();
        })
    }

    /// Removes the condition of this type, and says whether there was one.
    #[track_caller]
    fn remove_condition(&mut self, type_: &str) -> bool {
        edit(self, |status| {
            if let Some(Value::Array(items)) = status.get_mut(CONDITIONS) {
                items.retain(|item| item["type"] != type_);
            }
        })
    }
}

/// A status of your own type whose CRD has `observedGeneration`. `Output` is as for [`OwnConditions`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `observedGeneration` in the CRD that the code was generated from",
    note = "if the type has one now, print the CRD and generate again"
)]
pub trait OwnGeneration<Output>: Serialize + DeserializeOwned {
    /// The schema of the whole object.
    #[doc(hidden)]
    fn root() -> &'static Schema<'static>;

    /// The generation that this status describes.
    fn observed_generation(&self) -> Option<i64> {
        observed_in(&json(self))
    }

    /// Records that this status describes `object`, which should be the copy that the controller acted on.
    ///
    /// # Panics
    ///
    /// If the type of your field is too small for the generation.
    #[track_caller]
    fn observe(&mut self, object: &impl kube::Resource) {
        let status = Self::root().child("status").unwrap_or(&Schema::ANY);
        if let Some(generation) = generation::spelt_for(status, object.meta()) {
            edit(self, |status| status[generation::KEY] = generation);
        }
    }
}

pub(super) fn json(status: &impl Serialize) -> Value {
    serde_json::to_value(status).unwrap_or_default()
}

pub(super) fn find<'a>(status: &'a Value, type_: &str) -> Option<&'a Value> {
    status[CONDITIONS].as_array()?.iter().find(|item| item["type"] == type_)
}

pub(super) fn observed_in(status: &Value) -> Option<i64> {
    as_generation(&status[generation::KEY])
}

/// Changes a status by way of its JSON, and says whether it now differs.
#[track_caller]
fn edit<S: Serialize + DeserializeOwned>(status: &mut S, change: impl FnOnce(&mut Value)) -> bool {
    let before = json(status);
    let mut after = before.clone();
    change(&mut after);
    if after != before {
        match super::read(&after) {
            Ok(edited) => *status = edited,
            Err(error) => panic!("{} cannot hold the change: {error}", std::any::type_name::<S>()),
        }
    }
    json(status) != before
}

/// Its `TRUE` says whether `K` has a status. An inherent constant hides that of [`Otherwise`].
pub struct HasOwnStatus<K>(PhantomData<K>);

impl<K: HasStatus> HasOwnStatus<K> {
    /// `K` has a status.
    pub const TRUE: bool = true;
}

/// Its `TRUE` likewise says whether two types are one.
pub struct Same<A, B>(PhantomData<(A, B)>);

impl<A> Same<A, A> {
    /// The two types are one.
    pub const TRUE: bool = true;
}

/// The answer where no inherent constant gives one.
pub trait Otherwise {
    /// False, for each type that has no constant of its own.
    const TRUE: bool = false;
}

impl<T> Otherwise for T {}

/// Picks a kind's status, or a stand-in for it.
pub trait StatusIf<const IS_WANTED: bool> {
    /// The one that is picked.
    type Status;
}

impl<K: HasStatus> StatusIf<true> for K {
    type Status = K::Status;
}

impl<K> StatusIf<false> for K {
    type Status = NoStatus<K>;
}

/// Takes an impl that the status of `K` is not to get.
#[derive(Serialize, serde::Deserialize)]
#[serde(bound = "")]
pub struct NoStatus<K>(PhantomData<K>);

/// The status type of the first kind, unless it has none or one of the other kinds has that type too.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_own_status {
    ($kind:ty $(, $other:ty)*) => {
        <$kind as $crate::private::own::StatusIf<{
            #[allow(unused_imports)]
            use $crate::private::own::{HasOwnStatus, Otherwise as _, Same};
            <HasOwnStatus<$kind>>::TRUE
                $(&& !<Same<$crate::__crdsmith_own_status!($kind), $crate::__crdsmith_own_status!($other)>>::TRUE)*
        }>>::Status
    };
}
