//! Typed cursors.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use serde::{Serialize, de::DeserializeOwned};

use super::{CursorPlace, HoldsPlace, IntoJson};
use crate::Value;
use crate::client::generation::KEY;
use crate::client::{Conditions, ObservedGeneration, StatusCondition};
use crate::wire;

/// What a place in a partial object holds: a generated struct, or one of this module's markers.
pub trait Part {
    /// The whole value.
    type Value;

    /// What [`Cursor::set`] takes, or anything that converts to it. As a rule it is the value.
    type Input;

    /// Has the methods that lead further in. A cursor dereferences to it.
    type Fields<'a>: HoldsPlace<'a>;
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
    pub(super) fn new(place: CursorPlace<'a>) -> Self {
        Self(HoldsPlace::at(place))
    }

    /// Sets the whole value, in place of anything that was set at or below here.
    pub fn set(&mut self, value: impl Into<T::Input>)
    where
        T::Input: IntoJson,
    {
        let place = self.0.place_mut();
        let schema = place.structure.0;
        match value.into().into_json(schema) {
            Ok(Value::Null) if T::Input::MAY_BE_NONE && schema.default.is_none() => place.unset(),
            json => place.set(json),
        }
    }

    /// Leaves this out, so that the next apply gives it up.
    pub fn unset(&mut self) {
        self.0.place_mut().unset();
    }

    /// Lends the cursor to a closure, to set several things below it without naming each step.
    pub fn edit(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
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
        self.0.place().get()
    }
}

impl<T: Part + Conditions> Cursor<'_, T> {
    /// Sets the condition of this type, and leaves the others. If the object has that condition
    /// with the same status already, the apply keeps its `lastTransitionTime`.
    pub fn set_condition(&mut self, condition: impl Into<StatusCondition>) {
        let mut list = self.0.place_mut().at_key(T::KEY);
        condition.into().put_in::<T::Condition>(list.items());
    }
}

impl<T: Part + ObservedGeneration> Cursor<'_, T> {
    /// Sets `observedGeneration` to the generation of the copy that the controller acted on.
    pub fn observe(&mut self, object: &impl kube::Resource) {
        let mut status: T = wire::empty();
        status.observe(object);
        match wire::lookup(status.view(), &[KEY]) {
            Value::Null => {}
            generation => self.0.place_mut().at_key(KEY).set(Ok(generation)),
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

/// A `T` that is set only as a whole: a scalar, or a list that has no keys.
pub struct Whole<T>(PhantomData<T>);

/// A value with no fields or keys to point at.
pub struct NoFields<'a, T>(CursorPlace<'a>, PhantomData<fn(T)>);

crate::__crdsmith_holds_place!(NoFields<T>);

impl<T> NoFields<'_, Vec<T>> {
    /// The cursor for the struct at an index. To set anything in it is an error unless the list has
    /// that item already.
    pub fn nth(&mut self, index: usize) -> Cursor<'_, T>
    where
        T: Part,
    {
        Cursor::new(self.0.at_index(index))
    }

    /// The same for an item of any type, as a whole.
    pub fn nth_value(&mut self, index: usize) -> Cursor<'_, Whole<T>> {
        Cursor::new(self.0.at_index(index))
    }
}

impl<T> Part for Whole<T> {
    type Value = T;
    type Input = T;
    type Fields<'a> = NoFields<'a, T>;
}

/// An integer. Unlike `Whole<i64>` it takes no `bool`, which Rust would convert.
pub struct Integer;

/// Any of Rust's integers that fits 64 signed bits.
pub struct WholeNumber(i64);

macro_rules! whole_numbers {
    ($($type:ty),*) => {$(
        impl From<$type> for WholeNumber {
            fn from(number: $type) -> Self {
                Self(number.into())
            }
        }
    )*};
}

whole_numbers!(i8, i16, i32, i64, u8, u16, u32);

impl Serialize for WholeNumber {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(self.0)
    }
}

impl Part for Integer {
    type Value = i64;
    type Input = WholeNumber;
    type Fields<'a> = NoFields<'a, i64>;
}

/// A `T` that may be null. `set(None)` applies a null, which is not the same as `unset()`.
pub struct OrNull<T>(PhantomData<T>);

impl<T: Part> Part for OrNull<T> {
    type Value = Option<T::Value>;
    type Input = Self::Value;
    type Fields<'a> = T::Fields<'a>;
}
