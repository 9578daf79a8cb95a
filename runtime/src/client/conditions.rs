//! Lists of conditions.

use kube::Resource;
use kube::core::object::HasStatus;

use super::condition::json;
use super::generation::{as_generation, is_current, observed_by};
use super::{ConditionItem, StatusCondition};
use crate::{Value, wire::Struct};

/// A status, or a part of one, that has a list of conditions.
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// /// Says whether the status changed, and so has to be written.
/// fn finish(status: &mut impl Conditions) -> bool {
///     let removed = status.remove_condition("Progressing");
///     status.set_condition(StatusCondition::new("Ready", true, "RolledOut")) || removed
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no list of conditions",
    note = "that is a list whose items have a `type` and a `status`"
)]
pub trait Conditions: Struct + Sized {
    /// The JSON key of the list.
    #[doc(hidden)]
    const KEY: &'static str;

    /// An item of the list.
    type Condition: ConditionItem;

    /// Every condition.
    fn conditions(&self) -> &[Self::Condition];

    /// The list, which is made if it is absent.
    fn conditions_mut(&mut self) -> &mut Vec<Self::Condition>;

    /// The condition of this type.
    fn condition(&self, type_: &str) -> Option<&Self::Condition> {
        Some(&self.conditions()[position(self.conditions(), type_)?])
    }

    /// Whether there is a condition of this type, and its status is `True`.
    fn is_condition_true(&self, type_: &str) -> bool {
        self.condition(type_).is_some_and(ConditionItem::is_true)
    }

    /// Adds a condition or updates the one of its type, and says whether anything changed.
    ///
    /// It takes a [`StatusCondition`], k8s-openapi's `Condition` or an item of the list.
    /// `lastTransitionTime` moves only if the status changed: to the time given, or else to now.
    fn set_condition(&mut self, condition: impl Into<StatusCondition>) -> bool {
        let (condition, list) = (condition.into(), self.conditions_mut());
        let Some(index) = position(list, condition.0["type"].as_str().unwrap_or_default()) else {
            list.push(condition.onto(None));
            return true;
        };
        let new = condition.onto(Some(&list[index]));
        std::mem::replace(&mut list[index], new) != list[index]
    }

    /// Removes the condition of this type, and says whether there was one.
    fn remove_condition(&mut self, type_: &str) -> bool {
        let was_present = self.condition(type_).is_some();
        if was_present {
            self.conditions_mut().retain(|item| json(item)["type"] != type_);
        }
        was_present
    }
}

/// `observed` is the status's own `observedGeneration`.
pub(crate) fn is_true_and_current(
    item: &Value,
    observed: Option<i64>,
    object: &impl Resource,
) -> bool {
    // Generations start at 1. A condition holds 0 where it must have one and got none.
    let own = as_generation(&item["observedGeneration"]).filter(|own| *own != 0);
    item.is_true() && own.or(observed).is_none_or(|observed| is_current(observed, object))
}

fn position<C: ConditionItem>(list: &[C], type_: &str) -> Option<usize> {
    list.iter().position(|item| json(item)["type"] == type_)
}

/// An object whose status has a list of conditions.
///
/// ```
/// use crdsmith_runtime::client::ResourceConditions;
///
/// fn count_ready<K: ResourceConditions>(objects: &[K]) -> usize {
///     objects.iter().filter(|object| object.is_condition_true("Ready")).count()
/// }
/// ```
pub trait ResourceConditions: Resource + HasStatus<Status: Conditions> + Sized {
    /// The status's condition of this type.
    fn condition(&self, type_: &str) -> Option<&<Self::Status as Conditions>::Condition> {
        self.status()?.condition(type_)
    }

    /// Whether the status has a condition of this type, and that is `True`.
    fn is_condition_true(&self, type_: &str) -> bool {
        self.condition(type_).is_some_and(ConditionItem::is_true)
    }

    /// Whether the condition of this type is `True`, and describes the current spec.
    ///
    /// It does not if its own `observedGeneration`, or else the status's, is another than the
    /// object's generation. A kind that records neither can only be taken at its word.
    fn is_condition_true_and_current(&self, type_: &str) -> bool {
        let (Some(status), Some(item)) = (self.status(), self.condition(type_)) else {
            return false;
        };
        is_true_and_current(&json(item), observed_by(status), self)
    }

    /// For kube's `await_condition`: the object exists, and this condition is
    /// true and current, as `is_condition_true_and_current` says.
    fn until_condition_true(type_: &str) -> impl Fn(Option<&Self>) -> bool + Send + Sync + Clone {
        move |object| object.is_some_and(|object| object.is_condition_true_and_current(type_))
    }
}

impl<K: Resource + HasStatus<Status: Conditions>> ResourceConditions for K {}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixture::{Pump, Status, read};

    const LONG_AGO: &str = "2001-01-01T00:00:00Z";

    fn ready() -> Value {
        json!({"type": "Ready", "status": "True", "lastTransitionTime": LONG_AGO, "extra": 1})
    }

    #[test]
    fn the_transition_time_moves_only_with_the_status() {
        let mut status: Status = read(json!({"conditions": [ready()]}));
        let still =
            StatusCondition::new("Ready", true, "Still").message("the CRD has no such field");
        assert!(status.set_condition(still.clone()));
        assert!(!status.set_condition(still));
        let mut expected = ready();
        expected["reason"] = "Still".into();
        assert_eq!(status.conditions(), [read(expected)]);

        assert!(status.set_condition(StatusCondition::new("Ready", None, "Lost")));
        let item = status.condition("Ready").unwrap();
        assert_eq!(item.status, "Unknown");
        assert!(item.last_transition_time.as_ref().unwrap().as_str() > LONG_AGO);
    }

    #[test]
    fn removing_from_an_absent_list_leaves_it_absent() {
        let mut status: Status = read(json!({}));
        assert!(!status.remove_condition("Ready"));
        assert_eq!(status.conditions, None);
        assert!(status.set_condition(StatusCondition::new("Ready", true, "Up")));
        assert!(status.remove_condition("Ready"));
        assert_eq!(status.conditions, Some(Vec::new()));
    }

    #[test]
    fn waiting_ignores_a_condition_from_an_older_spec() {
        let is_ready = Pump::until_condition_true("Ready");
        for (observed, expected) in
            [(None, true), (Some(1), false), (Some(2), true), (Some(3), false)]
        {
            let status = json!({"conditions": [ready()], "observedGeneration": observed});
            let pump = read(json!({"metadata": {"generation": 2}, "status": status}));
            assert_eq!(is_ready(Some(&pump)), expected, "{observed:?}");
        }
        assert!(!is_ready(None));
    }
}
