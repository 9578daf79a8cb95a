//! The cursors for maps, sets and lists with keys.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};

use super::{Cursor, CursorPlace, Part, Whole};
use crate::{__crdsmith_holds_place as holds_place, Object, Value};

/// A map whose values are `T`. Its cursor has the methods of [`Entries`].
pub struct Map<T>(PhantomData<T>);

impl<T: Part> Part for Map<T> {
    type Value = BTreeMap<String, T::Value>;
    type Input = Self::Value;
    type Fields<'a> = Entries<'a, T>;
}

/// Free-form JSON, held as `T`. Its cursor has the methods of [`Entries`].
pub struct FreeForm<T>(PhantomData<T>);

impl<T> Part for FreeForm<T> {
    type Value = T;
    type Input = Self::Value;
    type Fields<'a> = Entries<'a, FreeForm<Value>>;
}

/// The entries of a map.
pub struct Entries<'a, T>(CursorPlace<'a>, PhantomData<fn(T)>);

holds_place!(Entries<T>);

impl<T: Part> Entries<'_, T> {
    /// The cursor for the value under a key.
    pub fn entry(&mut self, key: &str) -> Cursor<'_, T> {
        self.0.field(key)
    }

    /// The keys under which something is set.
    pub fn keys(&self) -> Vec<String> {
        self.0
            .get()
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Object::keys)
            .cloned()
            .collect()
    }
}

/// A list of type `set` whose members are `T`. Its cursor has the methods of [`Members`].
pub struct Set<T>(PhantomData<T>);

impl<T> Part for Set<T> {
    type Value = Vec<T>;
    type Input = Self::Value;
    type Fields<'a> = Members<'a, T>;
}

/// The members of a set.
pub struct Members<'a, T>(CursorPlace<'a>, PhantomData<fn(T)>);

holds_place!(Members<T>);

impl<T: Serialize> Members<'_, T> {
    /// Adds a member, unless it is there.
    pub fn insert(&mut self, member: impl Into<T>) {
        self.at(member.into()).make();
    }

    /// Leaves a member out, so that the next apply gives it up.
    pub fn remove(&mut self, member: impl Into<T>) {
        self.at(member.into()).unset();
    }

    /// Whether a member is set.
    pub fn contains(&mut self, member: impl Into<T>) -> bool {
        self.at(member.into()).get().is_some()
    }

    /// The cursor for the member at an index. To set it is an error unless there is one already.
    pub fn nth_value(&mut self, index: usize) -> Cursor<'_, Whole<T>> {
        Cursor::new(self.0.at_index(index))
    }

    fn at(&mut self, member: T) -> CursorPlace<'_> {
        self.0.at_item(serde_json::to_value(member))
    }
}

/// A list of type `map` whose items are `T`, and whose keys have the types in the tuple `Keys`.
/// Its cursor has the methods of [`Items`].
pub struct Keyed<T, Keys>(PhantomData<(T, Keys)>);

impl<T: Part, Keys> Part for Keyed<T, Keys> {
    type Value = Vec<T::Value>;
    type Input = Self::Value;
    type Fields<'a> = Items<'a, T, Keys>;
}

/// The items of a list with keys. The keys are in the order of `x-kubernetes-list-map-keys`, which
/// the field's documentation repeats.
pub struct Items<'a, T, Keys>(CursorPlace<'a>, PhantomData<fn(T, Keys)>);

holds_place!(Items<T, Keys>);

impl<T: Part, Keys> Items<'_, T, Keys> {
    /// The cursor for the item at an index. To set anything in it is an error unless the list has
    /// that item already.
    pub fn nth(&mut self, index: usize) -> Cursor<'_, T> {
        Cursor::new(self.0.at_index(index))
    }

    fn with_keys(&mut self, values: Vec<serde_json::Result<Value>>) -> Cursor<'_, T> {
        let keys = self.0.structure.keys().iter().zip(values);
        let start = keys.map(|(key, value)| Ok((*key, value?))).collect();
        Cursor::new(self.0.at_item(start))
    }

    /// The values of each item's keys, as a JSON list.
    fn all_keys(&self) -> impl Iterator<Item = Value> {
        let items = self.0.get().and_then(Value::as_array).into_iter().flatten();
        items.map(|item| self.0.structure.key_values(item).map(|(_, value)| value).collect())
    }
}

macro_rules! items_by_keys {
    ($($key:ident: $type:ident),+) => {
        #[allow(clippy::too_many_arguments, clippy::type_complexity, unused_parens)]
        impl<T: Part, $($type: Serialize + DeserializeOwned),+> Items<'_, T, ($($type,)+)> {
            /// The cursor for the item with these keys. Setting anything in it adds the item.
            pub fn item(&mut self, $($key: impl Into<$type>),+) -> Cursor<'_, T> {
                self.with_keys(vec![$(serde_json::to_value($key.into())),+])
            }

            /// The keys of each item that is set.
            pub fn keys(&self) -> Vec<($($type),+)> {
                let read = |keys| serde_json::from_value::<($($type,)+)>(keys).ok();
                self.all_keys().filter_map(read).map(|($($key,)+)| ($($key),+)).collect()
            }
        }
    };
}

items_by_keys!(key: A);
items_by_keys!(a: A, b: B);
items_by_keys!(a: A, b: B, c: C);
items_by_keys!(a: A, b: B, c: C, d: D);
items_by_keys!(a: A, b: B, c: C, d: D, e: E);
items_by_keys!(a: A, b: B, c: C, d: D, e: E, f: F);
items_by_keys!(a: A, b: B, c: C, d: D, e: E, f: F, g: G);
items_by_keys!(a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H);
