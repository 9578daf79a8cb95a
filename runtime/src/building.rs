//! What generated structs get for writing and reading by hand: builders, setters and defaults.
//!
//! A builder's type says which required fields it still lacks, as a tree of pairs with a marker
//! type for each field. Its method `region` turns `(engine, (region, replicas))` into
//! `(engine, (Given, replicas))`, and `build` needs a tree of nothing but [`Given`]. The compiler's
//! error then names the very field that is missing. A tree, unlike a list, stays far below the
//! compiler's limit on recursion.

use std::marker::PhantomData;
use std::sync::OnceLock;

use crate::UnknownFields;
use crate::wire::{self, Struct, Wire};

/// Stands in a builder's type for a field that has been given.
pub enum Given {}

/// A tree in which every field has been given.
#[diagnostic::on_unimplemented(
    message = "the required field `{Self}` has not been given",
    label = "call the builder's method of that name first"
)]
pub trait Complete {}

impl Complete for Given {}

impl<A: Complete, B: Complete> Complete for (A, B) {}

/// A tree that lacks `Field`. The compiler infers `At`, the way to it.
pub trait Lacks<Field, At> {
    /// The tree once that has been given.
    type Rest;
}

/// The way to the tree itself.
pub enum Here {}

/// A way into the first of a pair.
pub struct First<At>(PhantomData<At>);

/// A way into the second of a pair.
pub struct Second<At>(PhantomData<At>);

impl<Field> Lacks<Field, Here> for Field {
    type Rest = Given;
}

impl<Field, At, A: Lacks<Field, At>, B> Lacks<Field, First<At>> for (A, B) {
    type Rest = (A::Rest, B);
}

impl<Field, At, A, B: Lacks<Field, At>> Lacks<Field, Second<At>> for (A, B) {
    type Rest = (A, B::Rest);
}

/// Gives a struct `builder()`.
///
/// The first row has the type, the tree of its builder's methods and, for a root type, `named`.
/// Each other row is a required field: the method, the field, and the method's parameter.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_builder {
    ($type:ty, $tree:tt $(, $named:ident)?; $($method:ident => $field:ident: $value:ty;)+) => {
        const _: () = {
            use ::core::marker::PhantomData;
            use $crate::private::building::{Complete, Lacks};

            #[allow(non_camel_case_types)]
            mod missing {
                $(#[doc(hidden)] pub enum $method {})+
                pub type All = $tree;
            }

            /// Takes each required field by its name.
            #[must_use]
            pub struct Builder<Missing>($type, PhantomData<Missing>);

            impl $type {
                /// Starts one by naming its required fields, in any order, and ends with `build()`.
                /// Leaving one out does not compile.
                ///
                #[doc = ::core::concat!("The builder's methods are:", $(" `", ::core::stringify!($method), "`",)+ ".")]
                #[inline]
                pub fn builder($($named: &str)?) -> Builder<missing::All> {
                    let blank: Self = $crate::private::wire::blank();
                    Builder(Self { $(metadata: $crate::private::resource::named($named),)? ..blank }, PhantomData)
                }
            }

            impl<Missing> Builder<Missing> {
                $(
                    /// Gives this required field.
                    pub fn $method<At>(mut self, value: $value) -> Builder<Missing::Rest>
                    where
                        Missing: Lacks<missing::$method, At>,
                    {
                        self.0.$field = value.into();
                        Builder(self.0, PhantomData)
                    }
                )+

                /// The value, with no optional field set.
                pub fn build(self) -> $type
                where
                    Missing: Complete,
                {
                    self.0
                }
            }
        };
    };
}

/// Gives a struct a chained setter for each optional field.
///
/// The first row has the type. Each other row has the method, the field, the variant that holds
/// the field's value, and the method's parameter.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_setters {
    ($type:ty; $($method:ident => $field:ident: $variant:ident($value:ty);)+) => {
        impl $type {
            $(
                /// Sets this optional field.
                #[inline]
                #[must_use]
                pub fn $method(mut self, value: $value) -> Self {
                    self.$field = $crate::private::building::$variant(value.into());
                    self
                }
            )+
        }
    };
}

/// Gives a generated struct an optional field that the program has as an `Option`.
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// fn named<T: OptionalFields>(spec: T, with_name: fn(T, String) -> T, name: Option<String>) -> T {
///     spec.maybe(with_name, name) // As in `spec.maybe(BackupSpec::with_name, name)`.
/// }
/// ```
pub trait OptionalFields: Sized {
    /// Calls a setter such as `BackupSpec::with_target` if there is a value, and else changes nothing.
    #[must_use]
    fn maybe<V>(self, setter: impl FnOnce(Self, V) -> Self, value: Option<V>) -> Self {
        match value {
            Some(value) => setter(self, value),
            None => self,
        }
    }
}

impl<T: Struct + Wire> OptionalFields for T {}

/// The member of a union that is set, unless there is none or there are several.
pub fn only<T>(members: impl IntoIterator<Item = Option<T>>) -> Option<T> {
    let mut set = members.into_iter().flatten();
    set.next().filter(|_| set.next().is_none())
}

/// A member of the wrong type reads as absent, but would be written back beside the new member.
pub fn discard_misfits(unknown_fields: &mut UnknownFields, keys: &[&str]) {
    keys.iter().for_each(|key| unknown_fields.discard_misfit(key));
}

/// The first item that passes a test, or else a new one at the end.
pub fn entry<T>(
    items: &mut Vec<T>,
    is_wanted: impl Fn(&T) -> bool,
    new: impl FnOnce() -> T,
) -> &mut T {
    let index = items.iter().position(is_wanted).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    });
    &mut items[index]
}

/// Whether two structs are equal once the fields that each lacks are taken from `defaults`, a JSON object.
pub fn same_with_defaults<T: Wire>(a: &T, b: &T, defaults: &str) -> bool {
    let [a, b] = [a, b].map(|value| {
        let mut fields = crdsmith_engine::json::parse(defaults)?;
        fields.as_object_mut()?.append(wire::to_value(value).ok()?.as_object_mut()?);
        Some(fields)
    });
    a.is_some() && a == b
}

pub use Option::Some;

pub use crate::Nullable::Value;

/// A field's value or else its default, which is read from `json` on first use.
pub fn or_default<'a, T: Wire>(
    value: Option<&'a T>,
    default: &'a OnceLock<T>,
    json: &str,
) -> &'a T {
    // The server refuses a CRD whose default is not of the field's type.
    let read = || wire::from_json(&crdsmith_engine::json::parse(json)?).ok();
    value.unwrap_or_else(|| default.get_or_init(|| read().unwrap_or_else(T::blank)))
}
