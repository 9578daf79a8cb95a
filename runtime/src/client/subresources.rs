//! The traits that say which subresources a kind has. They make no requests.

use std::collections::HashSet;

use kube::core::object::HasStatus;
use serde::{Serialize, de::DeserializeOwned};

use crate::{CustomObject, Value, json_form};

/// A version of a kind that declares the status subresource.
///
/// As a bound, it gives `kube::Api<K>` the methods of [`StatusApi`](super::StatusApi).
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no status subresource",
    note = "this version of its CRD does not declare `subresources.status`"
)]
pub trait StatusSubresource:
    CustomObject
    + Send
    + Sync
    + HasStatus<Status: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync>
{
    /// For the user's own type, what an object's first status starts from.
    #[doc(hidden)]
    fn first_status() -> Option<Self::Status> {
        None
    }
}

/// A version of a kind that declares the scale subresource.
///
/// Its methods follow the CRD's three paths through the object at hand. As a bound, it also gives
/// `kube::Api<K>` the methods of [`ScaleApi`](super::ScaleApi).
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// fn is_settled(object: &impl ScaleSubresource) -> bool {
///     object.desired_replicas() == Some(object.current_replicas())
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no scale subresource",
    note = "this version of its CRD does not declare `subresources.scale`"
)]
pub trait ScaleSubresource: CustomObject + Send + Sync {
    /// The keys of `specReplicasPath`.
    #[doc(hidden)]
    const SPEC_REPLICAS_PATH: &'static [&'static str];
    /// The keys of `statusReplicasPath`.
    #[doc(hidden)]
    const STATUS_REPLICAS_PATH: &'static [&'static str];
    /// The keys of `labelSelectorPath`, if the CRD gives one.
    #[doc(hidden)]
    const LABEL_SELECTOR_PATH: Option<&'static [&'static str]> = None;

    /// The replicas that the spec asks for, unless it leaves them unset.
    fn desired_replicas(&self) -> Option<i64> {
        json_form::lookup(self, Self::SPEC_REPLICAS_PATH).as_i64()
    }

    /// The replicas that the status reports. Unset is 0, as it is to the server.
    fn current_replicas(&self) -> i64 {
        json_form::lookup(self, Self::STATUS_REPLICAS_PATH).as_i64().unwrap_or(0)
    }

    /// The label selector for the object's pods, if it has one.
    fn label_selector(&self) -> Option<String> {
        match json_form::lookup(self, Self::LABEL_SELECTOR_PATH?) {
            Value::String(selector) if !selector.is_empty() => Some(selector),
            _ => None,
        }
    }

    /// Sets the replicas that the spec asks for, in this value only.
    ///
    /// Missing parents of the field are made. If one of them has other required fields, this
    /// fails and changes nothing.
    fn set_desired_replicas(&mut self, replicas: i64) -> serde_json::Result<()> {
        let mut object = json_form::unmanaged(self)?;
        *place(&mut object, Self::SPEC_REPLICAS_PATH)? = replicas.into();
        let mut edited = Self::from_json(&object)?;
        let before = HashSet::<_>::from_iter(json_form::misfits(self));
        if let Some(new) = json_form::misfits(&edited).into_iter().find(|it| !before.contains(it)) {
            return Err(serde::de::Error::custom(new));
        }
        crate::wire::packed::move_entries(self, &mut edited)?;
        *self = edited;
        Ok(())
    }
}

/// The value at a path of keys, which is made, with any missing parents, as null.
fn place<'a>(mut value: &'a mut Value, path: &[&str]) -> serde_json::Result<&'a mut Value> {
    for key in path {
        if !value.is_null() && !value.is_object() {
            return Err(serde::de::Error::custom(format!(
                "the parent of `{key}` is not an object"
            )));
        }
        value = &mut value[key];
    }
    Ok(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixture::{Pump, read};

    #[test]
    fn the_scale_paths_lead_through_typed_and_unknown_fields() {
        let scale = |json| {
            let pump: Pump = read(json);
            (pump.desired_replicas(), pump.current_replicas(), pump.label_selector())
        };
        let full =
            json!({"spec": {"replicas": 0}, "status": {"pods": {"count": 2}, "selector": "a=b"}});
        assert_eq!(scale(full), (Some(0), 2, Some("a=b".into())));
        assert_eq!(scale(json!({"status": {"pods": [], "selector": ""}})), (None, 0, None));
    }

    #[test]
    fn setting_the_replicas_makes_missing_parents_but_replaces_none() {
        let mut pump: Pump = read(json!({}));
        pump.set_desired_replicas(3).unwrap();
        assert_eq!(pump, read(json!({"spec": {"replicas": 3}})));

        let error = place(&mut json!({"spec": "text"}), &["spec", "replicas"]).unwrap_err();
        assert_eq!(error.to_string(), "the parent of `replicas` is not an object");
    }
}
