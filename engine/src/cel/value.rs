//! CEL values. They borrow from the object or from the evaluation's arena, so all are `Copy`.

use std::any::Any;
use std::cmp::Ordering;

use serde_json::Value;

use crate::Object;
use crate::schema::Schema;

/// A CEL value, or the error that stands in for one.
#[derive(Clone, Copy)]
// With a tag of one byte, each copy starts at an odd address and stalls the processor.
#[repr(u64)]
pub(super) enum Val<'a> {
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
    /// A list in the object, with the list's schema.
    JsonList(&'a [Value], &'a Schema<'a>),
    /// The sum of a list in the object and another. It compares as the first one does.
    Joined(&'a (&'a [Val<'a>], &'a Schema<'a>)),
    /// A map that a rule made, sorted by key.
    Map(&'a [(Val<'a>, Val<'a>)]),
    /// An object or map in the object.
    JsonMap(&'a Object, &'a Schema<'a>),
    /// A value that the schema gives no type. Rules can only compare it.
    Opaque(&'a Value),
    /// An optional.
    Optional(Option<&'a Val<'a>>),
    /// A type, by its name.
    Type(&'a str),
    /// A URL, address, quantity or other value of a library.
    Library(&'a Library<'a>),
    /// An error, with its message.
    Error(&'a str),
}

/// A point in time, with the offset that it was written in.
#[derive(Clone, Copy)]
pub(super) struct Instant {
    pub seconds: i64,
    pub nanos: i32,
    pub offset: i32,
}

impl Instant {
    /// The seconds of the years 1 to 9999.
    pub const RANGE: std::ops::Range<i64> = -62_135_596_800..253_402_300_800;

    pub fn total_nanos(self) -> i128 {
        self.seconds as i128 * 1_000_000_000 + self.nanos as i128
    }
}

/// A value of a type that a library adds.
pub(super) struct Library<'a> {
    pub ty: &'static LibraryType,
    /// Two values of one type are equal if this is.
    pub canonical: &'a str,
    /// The text that it was made from, where its library needs that.
    pub(super) source: &'a str,
    pub data: &'a dyn Any,
}

/// A type that a library adds.
pub(super) struct LibraryType {
    pub name: &'static str,
    /// Its order, if `compareTo` takes it.
    pub(super) order: Option<fn(&Library<'_>, &Library<'_>) -> Ordering>,
}

/// The items of any sort of list.
#[derive(Clone, Copy)]
pub(super) enum Items<'a> {
    Values(&'a [Val<'a>]),
    Json(&'a [Value], &'a Schema<'a>),
}

impl Items<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::Values(items) => items.len(),
            Self::Json(items, _) => items.len(),
        }
    }
}

impl<'a> Val<'a> {
    pub const NO_OVERLOAD: Self = Self::Error("no such overload");
    /// What an operation gives once a limit has been passed.
    pub const HALTED: Self = Self::Error("operation cancelled: actual cost limit exceeded");

    pub fn items(self) -> Option<Items<'a>> {
        match self {
            Self::List(items) | Self::Joined(&(items, _)) => Some(Items::Values(items)),
            Self::JsonList(items, list) => {
                Some(Items::Json(items, list.items.unwrap_or(&Schema::ANY)))
            }
            _ => None,
        }
    }

    pub fn is_error(self) -> bool {
        matches!(self, Self::Error(_))
    }

    /// The error for a value of a type that an operator does not take.
    pub fn refused(self) -> Self {
        if self.is_error() { self } else { Self::NO_OVERLOAD }
    }

    pub fn type_name(self) -> &'static str {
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
