//! CEL values. They borrow from the object or from the evaluation's arena, so all are `Copy`.

use std::{any::Any, cmp::Ordering};

use super::super::{Object, Value};
use super::Type;

/// A CEL value, or the error that stands in for one.
#[derive(Clone, Copy)]
pub enum Val<'a> {
    /// `null`.
    Null,
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(i64),
    /// A `uint`.
    Uint(u64),
    /// A `double`.
    Double(f64),
    /// A `string`.
    Str(&'a str),
    /// `bytes`.
    Bytes(&'a [u8]),
    /// A duration, in nanoseconds.
    Duration(i64),
    /// A timestamp.
    Timestamp(Instant),
    /// A list that a rule made.
    List(&'a [Val<'a>]),
    /// A list in the object, with the list's type.
    JsonList(&'a Vec<Value>, &'static Type),
    /// The sum of a list in the object and another. It compares as the first one does.
    Joined(&'a (&'a [Val<'a>], &'static Type)),
    /// A map that a rule made, sorted by key.
    Map(&'a [(Val<'a>, Val<'a>)]),
    /// An object or map in the object.
    JsonMap(&'a Object, &'static Type),
    /// A value that the schema gives no type. Rules can only compare it.
    Opaque(&'a Value),
    /// An optional.
    Optional(Option<&'a Val<'a>>),
    /// A type, by its name.
    Type(&'static str),
    /// A URL, address, quantity or other value of a library.
    Library(&'a Library<'a>),
    /// An error, with its message.
    Error(&'a str),
}

/// A point in time, with the offset that it was written in.
#[derive(Clone, Copy)]
pub struct Instant {
    pub(super) seconds: i64,
    pub(super) nanos: i32,
    pub(super) offset: i32,
}

impl Instant {
    /// The seconds of the years 1 to 9999.
    pub(super) const RANGE: std::ops::Range<i64> = -62_135_596_800..253_402_300_800;

    #[inline]
    pub(super) fn total_nanos(self) -> i128 {
        self.seconds as i128 * 1_000_000_000 + self.nanos as i128
    }
}

/// A value of a type that a library adds.
pub struct Library<'a> {
    pub(super) ty: &'static LibraryType,
    /// Two values of one type are equal if this is.
    pub(super) canonical: &'a str,
    pub(super) source: &'a str,
    pub(super) data: &'a dyn Any,
}

/// A type that a library adds.
pub struct LibraryType {
    pub(super) name: &'static str,
    pub(super) order: Option<fn(&Library<'_>, &Library<'_>) -> Ordering>,
}

/// The items of any sort of list.
#[derive(Clone, Copy)]
pub(super) enum Items<'a> {
    Values(&'a [Val<'a>]),
    Json(&'a [Value], &'static Type),
}

impl Items<'_> {
    pub(super) fn len(self) -> usize {
        match self {
            Self::Values(items) => items.len(),
            Self::Json(items, _) => items.len(),
        }
    }
}

impl<'a> Val<'a> {
    pub(super) const NO_OVERLOAD: Self = Self::Error("no such overload");
    /// What an operation gives once a limit has been passed.
    pub(super) const HALTED: Self = Self::Error("operation cancelled: actual cost limit exceeded");

    pub(super) fn items(self) -> Option<Items<'a>> {
        match self {
            Self::List(items) | Self::Joined(&(items, _)) => Some(Items::Values(items)),
            Self::JsonList(items, ty) => Some(Items::Json(items, ty.element())),
            _ => None,
        }
    }

    pub(super) fn is_error(self) -> bool {
        matches!(self, Self::Error(_))
    }

    /// The error for a value of a type that an operator does not take.
    pub(super) fn refused(self) -> Self {
        if self.is_error() { self } else { Self::NO_OVERLOAD }
    }

    pub(super) fn type_name(self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::Str(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::List(_) | Self::JsonList(..) | Self::Joined(_) => "list",
            Self::Map(_) | Self::JsonMap(..) => "map",
            Self::Opaque(_) => "unknown",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Library(value) => value.ty.name,
            Self::Error(_) => "error",
        }
    }
}
