//! Typed cursors.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use serde::{Serialize, de::DeserializeOwned};

use super::Place;
use crate::Value;
use crate::client::{Conditions, ObservedGeneration, StatusCondition};
use crate::wire;

/// What a place in a partial object holds: a generated struct, or one of this module's markers.
pub trait Part {
    /// The whole value.
    type Value;

    /// Has the methods that lead further in. A cursor dereferences to it.
    type Fields<'a>: Send + Sync;

    #[doc(hidden)]
    fn fields(place: Place<'_>) -> Self::Fields<'_>;

    #[doc(hidden)]
    fn place<'f, 'a>(fields: &'f Self::Fields<'a>) -> &'f Place<'a>;

    #[doc(hidden)]
    fn place_mut<'f, 'a>(fields: &'f mut Self::Fields<'a>) -> &'f mut Place<'a>;
}

/// Points at a place in a [`Partial`](super::Partial). Making one changes nothing.
///
/// Besides these methods, it has one for each field of `T`. A field that has the name of one of
/// these takes a trailing underscore, as in `set_()`.
///
/// ```
/// use crdsmith_runtime::{ObjectMeta, partial::Cursor};
///
/// fn adopt(metadata: &mut Cursor<'_, ObjectMeta>) {
///     metadata.labels().entry("app.kubernetes.io/managed-by").set("pumps");
///     metadata.finalizers().insert("example.com/drain");
///     metadata.annotations().entry("example.com/orphan").unset();
/// }
/// ```
#[must_use = "a cursor changes nothing until it is set or unset"]
pub struct Cursor<'a, T: Part>(T::Fields<'a>);

impl<'a, T: Part> Cursor<'a, T> {
    pub(super) fn new(place: Place<'a>) -> Self {
        Self(T::fields(place))
    }

    /// Sets the whole value, in place of anything that was set at or below here.
    pub fn set(&mut self, value: impl Into<T::Value>)
    where
        T::Value: Serialize,
    {
        T::place_mut(&mut self.0).set(serde_json::to_value(value.into()));
    }

    /// Leaves this out, so that the next apply gives it up.
    pub fn unset(&mut self) {
        T::place_mut(&mut self.0).unset();
    }

    /// Whether anything is set at or below here.
    pub fn is_set(&self) -> bool {
        self.as_json().is_some()
    }

    /// The value, unless it is not set or lacks a required field. Read such a one field by field.
    pub fn get(&self) -> Option<T::Value>
    where
        T::Value: DeserializeOwned,
    {
        serde::Deserialize::deserialize(self.as_json()?).ok()
    }

    /// What is set here, as JSON.
    pub fn as_json(&self) -> Option<&Value> {
        T::place(&self.0).get()
    }
}

impl<T: Part + Conditions> Cursor<'_, T> {
    /// Sets the condition of this type, and leaves the others. If the object has that condition
    /// with the same status already, the apply keeps its `lastTransitionTime`.
    pub fn set_condition(&mut self, condition: impl Into<StatusCondition>) {
        let mut list = T::place_mut(&mut self.0).at_key(T::KEY);
        condition.into().put_in::<T::Condition>(list.items());
    }
}

impl<T: Part + ObservedGeneration> Cursor<'_, T> {
    /// Sets `observedGeneration` to the generation of the copy that the controller acted on.
    pub fn observe(&mut self, object: &impl kube::Resource) {
        const KEY: &str = "observedGeneration";
        let mut status: T = wire::empty();
        status.observe(object);
        match wire::lookup(status.view(), &[KEY]) {
            Value::Null => {}
            generation => T::place_mut(&mut self.0).at_key(KEY).set(Ok(generation)),
        }
    }
}

impl<'a, T: Part> Deref for Cursor<'a, T> {
    type Target = T::Fields<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: Part> DerefMut for Cursor<'_, T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The three hidden functions of [`Part`], where `Fields` is a tuple struct that starts with its
/// place. Any further argument is the rest of that struct.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_holds_place {
    ($fields:ident $(, $rest:expr)?) => {
        #[inline]
        fn fields(place: $crate::partial::Place<'_>) -> Self::Fields<'_> {
            $fields(place $(, $rest)?)
        }

        #[inline]
        fn place<'f, 'a>(fields: &'f Self::Fields<'a>) -> &'f $crate::partial::Place<'a> {
            &fields.0
        }

        #[inline]
        fn place_mut<'f, 'a>(fields: &'f mut Self::Fields<'a>) -> &'f mut $crate::partial::Place<'a> {
            &mut fields.0
        }
    };
}

/// Implements [`Part`] for a struct.
///
/// The first row has the type. Each other row is a field: its key, its method, and its `Part`.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_cursors {
    ($type:ty; $($key:literal => $method:ident: $part:ty;)*) => {
        const _: () = {
            /// The cursors for a struct's fields.
            pub struct Fields<'a>($crate::partial::Place<'a>);

            impl $crate::partial::Part for $type {
                type Value = Self;
                type Fields<'a> = Fields<'a>;
                $crate::__crdsmith_holds_place!(Fields);
            }

            impl Fields<'_> {
                $(
                    /// The cursor for this field.
                    #[inline]
                    pub fn $method(&mut self) -> $crate::partial::Cursor<'_, $part> {
                        self.0.field($key)
                    }
                )*
            }
        };
    };
}

/// A `T` that is set only as a whole: a scalar, or a list that has no keys.
pub struct Whole<T>(PhantomData<T>);

/// A value with nothing inside to point at.
pub struct NoFields<'a>(Place<'a>);

impl<T> Part for Whole<T> {
    type Value = T;
    type Fields<'a> = NoFields<'a>;
    __crdsmith_holds_place!(NoFields);
}

/// A `T` that may be null. `set(None)` applies a null, which is not the same as `unset()`.
pub struct OrNull<T>(PhantomData<T>);

impl<T: Part> Part for OrNull<T> {
    type Value = Option<T::Value>;
    type Fields<'a> = T::Fields<'a>;

    fn fields(place: Place<'_>) -> Self::Fields<'_> {
        T::fields(place)
    }

    fn place<'f, 'a>(fields: &'f Self::Fields<'a>) -> &'f Place<'a> {
        T::place(fields)
    }

    fn place_mut<'f, 'a>(fields: &'f mut Self::Fields<'a>) -> &'f mut Place<'a> {
        T::place_mut(fields)
    }
}
