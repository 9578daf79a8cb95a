//! Reads and writes every generated type through one visitor and one serialiser.
//!
//! With `#[derive(Deserialize)]`, a program compiles a visitor for each pair of type and data
//! format, which for a large CRD is most of its build. Here a generated type only describes itself,
//! through object-safe traits, and serde's machinery is compiled once for each format:
//!
//! - [`Wire`] is any field's type. It lends its value as a [`View`] to be written, and a [`Slot`]
//!   for a value to be read into.
//! - [`Struct`] is a generated struct. It finds a field by its JSON key, and lists its fields.
//! - [`List`], [`Map`], [`Enum`] and [`Scalar`] are what a slot can hold without knowing its type.
//!
//! [`read`] and [`mod@write`] each walk through an example. [`kept`] says what becomes of a value
//! that its type cannot hold, and [`macros`] has the impls that generated code asks for.
//!
//! Small functions that run once for each field are `#[inline]`, here and in the field types. Their
//! callers are compiled in the generated crate, and a call across crates costs more than they do.

mod debug;
mod fields;
mod foreign;
pub(crate) mod kept;
mod keys;
mod lookup;
mod macros;
mod manifest;
mod metadata;
pub(crate) mod packed;
#[cfg(any(debug_assertions, test))]
pub mod prebuilt;
mod pruned;
mod read;
mod std_types;
mod survey;
mod unread;
mod write;

use crdsmith_engine::validate::Version;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

pub use self::debug::debug;
pub use self::fields::{optional, or_null, plain};
pub use self::foreign::{foreign_nullable, foreign_optional, foreign_required};
pub(crate) use self::lookup::lookup;
pub use self::manifest::{Read, deserialize};
pub use self::metadata::Standard;
pub use self::packed::{Packed, unpack_managed_fields};
pub(crate) use self::pruned::first_pruned;
pub(crate) use self::read::{empty, from_json};
#[cfg(any(feature = "admission", feature = "client"))]
pub(crate) use self::survey::raw_misfits;
pub use self::survey::{misfits, with_misfits};
pub use self::write::{Writer, serialize, to_value};
pub(crate) use self::write::{field_json, to_value_unmanaged};
use crate::{Object, ObjectMeta, UnknownFields, Value};

/// A type that can be a field of a generated struct.
pub trait Wire {
    /// A placeholder for the reader to overwrite.
    fn blank() -> Self
    where
        Self: Sized;

    /// The value, for writing.
    fn view(&self) -> View<'_>;

    /// Where to put a value that is not null. An absent value becomes present.
    fn slot(&mut self) -> Slot<'_>;

    /// Holds no value from now on, or returns `false` if the type must hold one.
    fn set_empty(&mut self, _empty: Empty) -> bool {
        false
    }
}

/// The ways to have no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Empty {
    /// The field is left out.
    Absent,
    /// It is `null`.
    Null,
}

/// A generated struct.
pub trait Struct: Wire {
    /// Its required keys, and whatever else the types of the fields do not say.
    fn layout(&self) -> Layout;

    /// The field with this JSON key.
    fn field_mut(&mut self, key: &str) -> Option<Target<'_>>;

    /// Passes each typed field to `out`, in the order of their declaration.
    fn write(&self, out: &mut Writer<'_>);

    /// What the typed fields do not hold.
    fn unknown_fields(&self) -> &UnknownFields;

    /// What the typed fields do not hold, for the reader to fill.
    fn unknown_fields_mut(&mut self) -> &mut UnknownFields;
}

/// A field of a struct, for the reader to fill.
pub enum Target<'a> {
    /// Its type is generated or built in.
    Own(&'a mut dyn Wire),
    /// The user chose its type.
    Foreign(&'a mut dyn Foreign),
}

/// The placeholder of a required field.
pub fn blank<T: Wire>() -> T {
    T::blank()
}

/// What the runtime must know of a struct beyond the types of its fields.
#[derive(Clone, Copy)]
pub struct Layout {
    pub(crate) required: &'static [&'static str],
    /// Only a root type has one.
    table: Option<&'static Version<'static>>,
    open: bool,
    packs: bool,
}

impl Layout {
    /// A struct that must have these keys.
    #[inline]
    pub const fn required(required: &'static [&'static str]) -> Self {
        Self { required, table: None, open: false, packs: false }
    }

    /// Marks a root type. An object that states another `apiVersion` or `kind` is refused.
    #[inline]
    pub const fn root(mut self, table: &'static Version<'static>) -> Self {
        self.table = Some(table);
        self
    }

    /// Marks a struct whose unknown fields the server keeps.
    #[inline]
    pub const fn open(mut self) -> Self {
        self.open = true;
        self
    }

    /// Marks a root type that keeps its `managedFields` as text.
    #[inline]
    pub const fn packed(mut self) -> Self {
        self.packs = true;
        self
    }
}

/// A borrowed value on its way out.
#[derive(Clone, Copy)]
pub enum View<'a> {
    /// No value: a field is left out, and an item is written as null.
    Absent,
    /// An explicit null.
    Null,
    /// A boolean.
    Bool(bool),
    /// A number without a fraction or exponent.
    Integer(i64),
    /// Any other number.
    Float(f64),
    /// A string.
    Text(&'a str),
    /// A list.
    List(&'a dyn List),
    /// A time in metadata.
    Time(&'a Time),
    /// A map with typed values, or a struct inside metadata.
    Map(&'a dyn Entries),
    /// A generated struct.
    Struct(&'a dyn Struct),
    /// Object metadata.
    Metadata(&'a ObjectMeta),
    /// A free-form object.
    Object(&'a Object),
    /// A free-form value.
    Any(&'a Value),
    /// `managedFields` that were kept as text.
    Packed(&'a Packed),
}

/// A place for a value on its way in.
pub enum Slot<'a> {
    /// Takes a boolean.
    Bool(&'a mut bool),
    /// Takes an integer.
    Integer(&'a mut i64),
    /// Takes a string.
    String(&'a mut String),
    /// Takes a string, listed or not.
    Enum(&'a mut dyn Enum),
    /// Takes the scalars that it chooses.
    Scalar(&'a mut dyn Scalar),
    /// Takes a list.
    List(&'a mut dyn List),
    /// Takes an object with typed values.
    Map(&'a mut dyn Map),
    /// Takes an object with typed fields.
    Struct(&'a mut dyn Struct),
    /// Takes object metadata.
    Metadata(&'a mut ObjectMeta),
    /// Takes an object inside metadata.
    Standard(&'a mut dyn Standard),
    /// Takes any object.
    Object(&'a mut Object),
    /// Takes anything.
    Any(&'a mut Value),
}

/// A type that can be made from any string.
pub trait Enum {
    /// Replaces the value.
    fn set(&mut self, text: &str);
}

impl<T: for<'a> From<&'a str>> Enum for T {
    fn set(&mut self, text: &str) {
        *self = text.into();
    }
}

/// A type that holds more than one kind of JSON scalar.
pub trait Scalar {
    /// Replaces the value, or returns `false` if the type cannot hold this one.
    fn set(&mut self, value: View<'_>) -> bool;

    /// What the type can hold, for error messages.
    fn expected(&self) -> &'static str;
}

/// A list of any item type.
pub trait List {
    /// The items' count.
    fn count(&self) -> usize;

    /// The item at an index below the count.
    fn item(&self, index: usize) -> View<'_>;

    /// Removes the items after the first `count`.
    fn keep(&mut self, count: usize);

    /// Gives back the room for more items. Most objects are read and then sit in a cache.
    fn finish(&mut self);

    /// Adds a placeholder at the end.
    fn push_blank(&mut self) -> &mut dyn Wire;
}

/// What is written as a JSON object, and has no unknown fields.
pub trait Entries {
    /// Passes each entry to `out`.
    fn write(&self, out: &mut Writer<'_>);
}

/// A map of any value type.
pub trait Map {
    /// Removes the entry under a key, or every entry.
    fn remove(&mut self, key: Option<&str>);

    /// The value under a key, which is a placeholder if the key is new.
    fn entry_or_blank(&mut self, key: &str) -> &mut dyn Wire;
}

/// A type that the user chose, which is read through its own `Deserialize`.
pub trait Foreign {
    /// Replaces the value, unless the type refuses this one.
    fn read(&mut self, value: &Value) -> serde_json::Result<()>;
}
