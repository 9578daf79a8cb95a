//! Kinds that the user has written in Rust, as a rule with kube-derive.
//!
//! Generated code gives such a type its tables and implements this module's traits. It names no field
//! and no inner type of the user's, so that their crate still compiles when the type has changed. That
//! crate is what prints the new CRD. So everything here works on the type's JSON.

mod current;
mod status;

use crdsmith_engine::schema::Schema;
use kube::core::object::HasStatus;
use serde::de::DeserializeOwned;

pub use self::current::{OwnType, assert_generated_from};
pub use self::status::{HasOwnStatus, Otherwise, OwnConditions, OwnGeneration, Same, StatusIf};
use crate::client::{StatusSubresource, conditions::is_true_and_current, generation::is_current};
use crate::partial::ExtractError;
use crate::signposts::has_an_override_with_replace_in_crdsmith_toml as OwnRoot;
use crate::validate::{self, Unknown, Write};
use crate::{CustomObject, Partial, ValidationErrors, Value, json_form};

/// What a generated root type has as methods, for a type of your own that `replace` has made a kind.
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// fn is_acceptable(site: &impl OwnKind) -> bool {
///     site.validate().is_ok()
/// }
/// ```
pub trait OwnKind: OwnRoot {
    /// Says what the API server would say to this as a new object.
    fn validate(&self) -> Result<(), ValidationErrors> {
        validate::typed(Self::table(), self, Write::Create, Unknown::Prune)
    }

    /// As [`Self::validate`], but also refuses each field that the server would prune.
    fn validate_strict(&self) -> Result<(), ValidationErrors> {
        validate::typed(Self::table(), self, Write::Create, Unknown::Refuse)
    }

    /// Says what the API server would say to this as a replacement for `old`.
    fn validate_update(&self, old: &Self) -> Result<(), ValidationErrors> {
        validate::typed(Self::table(), self, Write::Update(old), Unknown::Prune)
    }

    /// Says what the API server would say to this at `/status` of the stored object `old`.
    fn validate_status(&self, old: &Self) -> Result<(), ValidationErrors>
    where
        Self: StatusSubresource,
    {
        validate::typed(Self::table(), self, Write::Status(old), Unknown::Prune)
    }

    /// Fills in the schema's defaults as the API server would.
    fn apply_defaults(&mut self) {
        validate::apply_defaults(Self::table(), self);
    }

    /// Starts a partial object for server-side apply, about whichever object has this name.
    fn partial(name: &str) -> Partial<Self> {
        Partial::new(name)
    }

    /// What a field manager has applied to this object and still owns.
    fn extract(&self, manager: &str) -> Result<Partial<Self>, ExtractError> {
        Partial::extract(self, manager)
    }

    /// As [`Self::extract`], for what it has applied to `/status`.
    fn extract_status(&self, manager: &str) -> Result<Partial<Self>, ExtractError> {
        Partial::extract_status(self, manager)
    }

    /// The status's condition of this type.
    fn condition(&self, type_: &str) -> Option<status::Condition>
    where
        Self: HasStatus<Status: OwnConditions<Self::Output>>,
    {
        self.status()?.condition(type_)
    }

    /// Whether the status has a condition of this type, and that is `True`.
    fn is_condition_true(&self, type_: &str) -> bool
    where
        Self: HasStatus<Status: OwnConditions<Self::Output>>,
    {
        self.status().is_some_and(|status| status.is_condition_true(type_))
    }

    /// Whether the condition of this type is `True`, and neither its own `observedGeneration` nor else
    /// the status's is another than the object's generation.
    fn is_condition_true_and_current(&self, type_: &str) -> bool
    where
        Self: HasStatus<Status: OwnConditions<Self::Output>>,
    {
        let status = status::json(&self.status());
        let observed = status::observed_in(&status);
        status::find(&status, type_).is_some_and(|item| is_true_and_current(item, observed, self))
    }

    /// For kube's `await_condition`: the object exists, and this condition is true and current.
    fn until_condition_true(type_: &str) -> impl Fn(Option<&Self>) -> bool + Send + Sync + Clone
    where
        Self: HasStatus<Status: OwnConditions<Self::Output>>,
    {
        move |object| object.is_some_and(|object| object.is_condition_true_and_current(type_))
    }

    /// Whether the status describes the current spec.
    fn is_caught_up(&self) -> bool
    where
        Self: HasStatus<Status: OwnGeneration<Self::Output>>,
    {
        let observed = self.status().and_then(OwnGeneration::observed_generation);
        observed.is_some_and(|observed| is_current(observed, self))
    }

    /// For kube's `await_condition`: the object exists and [is caught up](Self::is_caught_up).
    fn until_caught_up() -> fn(Option<&Self>) -> bool
    where
        Self: HasStatus<Status: OwnGeneration<Self::Output>>,
    {
        |object| object.is_some_and(Self::is_caught_up)
    }
}

impl<K: OwnRoot> OwnKind for K {}

/// Reads JSON through serde. An error names the field.
pub fn read<T: DeserializeOwned>(json: &Value) -> serde_json::Result<T> {
    serde_path_to_error::deserialize(json).map_err(serde::de::Error::custom)
}

/// Whether two objects have the same JSON. kube-derive does not give a type `PartialEq`.
pub fn is_same(a: &dyn json_form::JsonForm, b: &dyn json_form::JsonForm) -> bool {
    matches!((a.to_json(), b.to_json()), (Ok(a), Ok(b)) if a == b)
}

/// The JSON of what an object says, without `managedFields`. For the user's own type a `None` says nothing.
pub(crate) fn stated<K: CustomObject>(object: &K) -> serde_json::Result<Value> {
    let mut json = json_form::unmanaged(object)?;
    if !K::is_generated() {
        remove_nones(&mut json, K::table().schema);
    }
    Ok(json)
}

/// serde writes `None` as null, and an apply of that would claim the field and clear another manager's
/// value. A null stays where it differs from an absent field: if the field is required, or has a default.
pub(crate) fn remove_nones(json: &mut Value, schema: &Schema<'_>) {
    match json {
        Value::Object(fields) => fields.retain(|key, value| {
            schema.child(key).into_iter().for_each(|inner| remove_nones(value, inner));
            let is_optional = |field: &Schema<'_>| {
                field.default.is_none() && !schema.required.contains(&key.as_str())
            };
            !(value.is_null() && schema.property(key).is_some_and(is_optional))
        }),
        Value::Array(items) => {
            if let Some(inner) = schema.items {
                items.iter_mut().for_each(|item| remove_nones(item, inner));
            }
        }
        _ => {}
    }
}

/// Makes a type of the user's a root type of the output whose `AnyResource` is `$output`.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_own_kind {
    ($kind:ty, $output:ty;) => {
        #[doc(hidden)]
        impl $crate::private::json_form::JsonForm for $kind {
            fn as_generated(&self) -> Option<&dyn $crate::private::wire::Struct> {
                None
            }

            fn is_generated() -> bool {
                false
            }

            fn to_json(&self) -> $crate::serde_json::Result<$crate::Value> {
                $crate::serde_json::to_value(self)
            }

            fn from_json(json: &$crate::Value) -> $crate::serde_json::Result<Self> {
                $crate::private::own::read(json)
            }
        }

        impl $crate::private::own::OwnRoot for $kind {
            type Output = $output;
        }
    };
}

/// Gives such a type the status subresource.
///
/// The `for<'a>` keeps rustc from checking the bound here. So the crate compiles although the type has
/// just lost its status, and a status that lacks a trait is an error only in the calls that need it.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_own_status_subresource {
    ($kind:ty;) => {
        impl $crate::client::StatusSubresource for $kind
        where
            for<'a> $kind: $crate::kube::core::object::HasStatus<
                    Status: Clone
                                + Default
                                + PartialEq
                                + $crate::serde::Serialize
                                + $crate::serde::de::DeserializeOwned
                                + Send
                                + Sync,
                >,
        {
            fn first_status() -> Option<Self::Status> {
                Some(Default::default())
            }
        }
    };
}
