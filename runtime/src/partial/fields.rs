//! Gives cursors a method for each field of a generated struct, at little cost to the build.
//!
//! The compiler's time goes into function bodies, and the fields of a large CRD repeat a few hundred
//! names thousands of times. So an output has one method for each *name*, on one generic type, and
//! a struct only says which names it [has](HasField):
//!
//! ```text
//! impl<T: HasField<names::port>> Fields<'_, T> { fn port(&mut self) -> Cursor<'_, T::Part> { … } }
//! impl HasField<names::port> for Valve { type Part = Integer; }
//! ```

use super::{CursorPlace, Part, UnionMember};

/// What a cursor dereferences to.
pub trait HoldsPlace<'a>: Send + Sync {
    /// Makes one.
    fn at(place: CursorPlace<'a>) -> Self;

    /// Its place.
    fn place(&self) -> &CursorPlace<'a>;

    /// Its place, to write to.
    fn place_mut(&mut self) -> &mut CursorPlace<'a>;
}

/// A type that stands for the name of a method.
pub trait FieldName {
    /// The JSON key that the name is usually spelt from.
    const KEY: &'static str;
}

/// A struct with a field whose cursor has this name.
pub trait HasField<Name: FieldName> {
    /// What the field holds.
    type Part: Part;

    /// Its JSON key.
    const KEY: &'static str = Name::KEY;

    /// What setting it does besides, if it is a member of a union.
    const UNION: &'static UnionMember = &UnionMember::NONE;
}

/// Implements [`HoldsPlace`] for a tuple struct of a place and a `PhantomData`.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_holds_place {
    ($fields:ident<$($parameter:ident),+>) => {
        impl<'a, $($parameter),+> $crate::partial::HoldsPlace<'a> for $fields<'a, $($parameter),+> {
            fn at(place: $crate::partial::CursorPlace<'a>) -> Self {
                Self(place, ::core::marker::PhantomData)
            }

            fn place(&self) -> &$crate::partial::CursorPlace<'a> {
                &self.0
            }

            fn place_mut(&mut self) -> &mut $crate::partial::CursorPlace<'a> {
                &mut self.0
            }
        }
    };
}

/// Fills the module `_cursors`. Each row is a method, with its usual key.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_cursor_methods {
    ($($key:literal => $method:ident;)*) => {
        /// The cursors for the fields of a `T`.
        pub struct Fields<'a, T>($crate::partial::CursorPlace<'a>, ::core::marker::PhantomData<fn(T)>);

        $crate::__crdsmith_holds_place!(Fields<T>);

        /// A type for each method.
        #[allow(non_camel_case_types)]
        pub mod names {
            $(#[doc(hidden)] pub enum $method {})*
        }

        $(
            impl $crate::partial::FieldName for names::$method {
                const KEY: &'static str = $key;
            }

            // With the bound here and not on the method, an editor offers only the fields of `T`.
            impl<T: $crate::partial::HasField<names::$method>> Fields<'_, T> {
                /// The cursor for this field.
                pub fn $method(&mut self) -> $crate::partial::Cursor<'_, T::Part> {
                    $crate::partial::CursorPlace::member(&mut self.0, T::KEY, T::UNION)
                }
            }
        )*
    };
}

/// Implements [`Part`] for a struct, where the module `_cursors` is in scope.
///
/// The first row has the type. Each other row is a field: its method, its `Part` and, if that is
/// not the usual one, its key. A member of a union also has the other members' keys, and then any
/// discriminator's key and value.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_cursors {
    ($type:ty; $($method:ident: $part:ty $(as $key:literal)?
        $(, [$($other:literal),*] $(, $name:literal => $value:literal)?)?;)*) => {
        impl $crate::partial::Part for $type {
            type Value = Self;
            type Input = Self;
            type Fields<'a> = _cursors::Fields<'a, Self>;
        }

        $(
            #[doc(hidden)]
            impl $crate::partial::HasField<_cursors::names::$method> for $type {
                type Part = $part;
                $(const KEY: &'static str = $key;)?
                $(const UNION: &'static $crate::partial::UnionMember = &$crate::partial::UnionMember {
                    others: &[$($other),*],
                    discriminator: &[$(($name, $value))?],
                };)?
            }
        )*
    };
}
