//! The impls that let a generated struct or enum be read, written and printed.
//!
//! They are the same for every type but for a list of names. So generated code has only the list,
//! and the types stand out in it.
//!
//! In a release build the long functions are `#[inline]`, so that only the kinds that a program uses
//! are optimised. In a debug build they are not, or each edit to the program would compile them again.

/// Implements `Wire`, `Struct`, `Debug` and serde's traits for a struct.
///
/// The first row has the type, the name that `Debug` shows, and its `Layout`. Each other row is a
/// field: its key, its name, and the module of [`fields`](super::fields) that handles it.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_wire_struct {
    ($type:ty, $name:literal, $layout:expr $(, $serde:ident)?; $($key:literal => $field:ident: $how:ident;)*) => {
        #[doc(hidden)]
        impl $crate::private::wire::Wire for $type {
            #[cfg_attr(not(debug_assertions), inline)]
            fn blank() -> Self {
                Self {
                    $($field: $crate::__crdsmith_blank!($how),)*
                    unknown_fields: $crate::UnknownFields::new(),
                }
            }

            fn view(&self) -> $crate::private::wire::View<'_> {
                $crate::private::wire::View::Struct(self)
            }

            fn slot(&mut self) -> $crate::private::wire::Slot<'_> {
                $crate::private::wire::Slot::Struct(self)
            }
        }

        #[doc(hidden)]
        impl $crate::private::wire::Struct for $type {
            fn layout(&self) -> $crate::private::wire::Layout {
                $layout
            }

            #[cfg_attr(not(debug_assertions), inline)]
            fn field_mut(&mut self, key: &str) -> Option<$crate::private::wire::Target<'_>> {
                match key {
                    $($key => Some($crate::private::wire::$how::target(&mut self.$field)),)*
                    _ => None,
                }
            }

            #[cfg_attr(not(debug_assertions), inline)]
            fn write(&self, _out: &mut $crate::private::wire::Writer<'_>) {
                $($crate::private::wire::$how::write(_out, $key, &self.$field);)*
            }

            fn unknown_fields(&self) -> &$crate::UnknownFields {
                &self.unknown_fields
            }

            fn unknown_fields_mut(&mut self) -> &mut $crate::UnknownFields {
                &mut self.unknown_fields
            }
        }

        impl ::core::fmt::Debug for $type {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                let names = ::core::stringify!($($field)*);
                $crate::private::wire::debug(f, self, $name, names, &[$(&self.$field),*])
            }
        }

        $crate::__crdsmith_serde!($type $(, $serde)?);
    };
}

/// A field's placeholder. Most are `None`, which costs the compiler far less than a call does.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_blank {
    (optional) => {
        None
    };
    ($how:ident) => {
        $crate::private::wire::$how::blank()
    };
}

/// Gives an enum its conversions to and from text, `Wire` and serde's traits.
///
/// The first row has the type. Each other row is a value and its variant.
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_wire_enum {
    ($type:ty $(, $serde:ident)?; $($text:literal => $variant:ident;)*) => {
        impl $type {
            /// The value as the API spells it.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Unlisted(text) => text,
                }
            }
        }

        impl From<&str> for $type {
            #[cfg_attr(not(debug_assertions), inline)]
            fn from(text: &str) -> Self {
                match text {
                    $($text => Self::$variant,)*
                    _ => Self::Unlisted(text.to_owned()),
                }
            }
        }

        impl ::core::str::FromStr for $type {
            type Err = ::core::convert::Infallible;

            #[inline]
            fn from_str(text: &str) -> Result<Self, ::core::convert::Infallible> {
                Ok(text.into())
            }
        }

        impl ::core::fmt::Display for $type {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.pad(self.as_str())
            }
        }

        #[doc(hidden)]
        impl $crate::private::wire::Wire for $type {
            #[cfg_attr(not(debug_assertions), inline)]
            fn blank() -> Self {
                Self::Unlisted(String::new())
            }

            fn view(&self) -> $crate::private::wire::View<'_> {
                $crate::private::wire::View::Text(self.as_str())
            }

            fn slot(&mut self) -> $crate::private::wire::Slot<'_> {
                $crate::private::wire::Slot::Enum(self)
            }
        }

        $crate::__crdsmith_serde!($type $(, $serde)?);
    };
}

/// Hands a type that implements `Wire` to serde. With `derives_deserialize`, the type has that
/// trait already, by way of [`Read`](super::Read).
#[doc(hidden)]
#[macro_export]
macro_rules! __crdsmith_serde {
    (@serialize $type:ty) => {
        impl $crate::serde::Serialize for $type {
            fn serialize<S: $crate::serde::Serializer>(
                &self,
                output: S,
            ) -> Result<S::Ok, S::Error> {
                $crate::private::wire::serialize(self, output)
            }
        }
    };
    ($type:ty, derives_deserialize) => {
        $crate::__crdsmith_serde!(@serialize $type);

        #[doc(hidden)]
        impl From<$crate::private::wire::Read<$type>> for $type {
            fn from(read: $crate::private::wire::Read<Self>) -> Self {
                read.0
            }
        }
    };
    ($type:ty) => {
        $crate::__crdsmith_serde!(@serialize $type);

        impl<'de> $crate::serde::Deserialize<'de> for $type {
            fn deserialize<D: $crate::serde::Deserializer<'de>>(
                input: D,
            ) -> Result<Self, D::Error> {
                $crate::private::wire::deserialize(input)
            }
        }
    };
}
