//! Cursors whose values have no generated type: those of the user's own kinds, and of any other resource.

use std::marker::PhantomData;

use crdsmith_engine::schema::Schema;
use serde::Serialize;

use super::{Cursor, CursorPlace, HoldsPlace, Part};
use crate::client::{StatusCondition, generation};
use crate::{Value, own};

/// What a cursor can be set to.
pub trait IntoJson {
    /// Whether a null from it may be a `None`, which means that the field is not set.
    #[doc(hidden)]
    const MAY_BE_NONE: bool = false;

    /// Its JSON, for a place with this schema.
    #[doc(hidden)]
    fn into_json(self, schema: &Schema<'_>) -> serde_json::Result<Value>;
}

impl<T: Serialize> IntoJson for T {
    fn into_json(self, _: &Schema<'_>) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }
}

/// A value of any type that serde can write.
pub struct AnyValue(serde_json::Result<Value>);

impl<T: Serialize> From<T> for AnyValue {
    fn from(value: T) -> Self {
        Self(serde_json::to_value(value))
    }
}

impl IntoJson for AnyValue {
    const MAY_BE_NONE: bool = true;

    fn into_json(self, schema: &Schema<'_>) -> serde_json::Result<Value> {
        let mut json = self.0?;
        own::remove_nones(&mut json, schema);
        Ok(json)
    }
}

/// A place that has the further steps of `T`, takes any value, and gives JSON.
pub struct Untyped<T = Unnamed>(PhantomData<T>);

impl<T: Part> Part for Untyped<T> {
    type Value = Value;
    type Input = AnyValue;
    type Fields<'a> = T::Fields<'a>;
}

/// A value of which nothing is known. Its cursor has the methods of [`Steps`].
pub struct Unnamed;

impl Part for Unnamed {
    type Value = Value;
    type Input = AnyValue;
    type Fields<'a> = Steps<'a, Untyped>;
}

/// A list without keys whose items are `T`. Its cursor has [`nth`](Steps::nth).
pub struct Unkeyed<T>(PhantomData<T>);

impl<T: Part> Part for Unkeyed<T> {
    type Value = Value;
    type Input = AnyValue;
    type Fields<'a> = Steps<'a, T>;
}

/// The ways into a value, by a JSON key or by an index.
pub struct Steps<'a, T>(CursorPlace<'a>, PhantomData<fn(T)>);

crate::__crdsmith_holds_place!(Steps<T>);

impl<T: Part> Steps<'_, T> {
    /// The cursor for the item at an index. To set anything in it is an error unless the list has
    /// that item already.
    pub fn nth(&mut self, index: usize) -> Cursor<'_, T> {
        Cursor::new(self.0.at_index(index))
    }
}

impl Steps<'_, Untyped> {
    /// The cursor for the value under a JSON key.
    pub fn field(&mut self, key: &str) -> Cursor<'_, Untyped> {
        self.0.field(key)
    }
}

/// A status in the CRD of a user's own kind that has a list `conditions`.
pub trait WithConditions: Part {}

/// Likewise one that has `observedGeneration`.
pub trait WithGeneration: Part {}

impl<T: WithConditions> Cursor<'_, Untyped<T>> {
    /// Sets the condition of this type, and leaves the others. If the object has that condition
    /// with the same status already, the apply keeps its `lastTransitionTime`.
    pub fn set_condition(&mut self, condition: impl Into<StatusCondition>) {
        let mut list = self.place_mut().at_key("conditions");
        let item = list.structure.item().0;
        condition.into().put_by_schema(list.items(), item);
    }
}

impl<T: WithGeneration> Cursor<'_, Untyped<T>> {
    /// Sets `observedGeneration` to the generation of the copy that the controller acted on.
    pub fn observe(&mut self, object: &impl kube::Resource) {
        let status = self.place_mut();
        if let Some(generation) = generation::spelt_for(status.structure.0, object.meta()) {
            status.at_key(generation::KEY).set(Ok(generation));
        }
    }
}
