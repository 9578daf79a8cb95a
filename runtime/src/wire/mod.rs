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
//! [`read`] and [`mod@write`] each walk through an example.
//!
//! Small functions that run once for each field are `#[inline]`, here and in the field types. Their
//! callers are compiled in the generated crate, and a call across crates costs more than they do.

mod foreign;
mod fractions;
mod lookup;
mod pruned;
mod read;
mod std_types;
mod write;

pub use self::foreign::{if_present, write_foreign};
pub(crate) use self::lookup::lookup;
pub(crate) use self::pruned::first_pruned;
pub use self::read::deserialize;
pub use self::write::{Writer, serialize, to_value};

use crate::{Object, ObjectMeta, Value};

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

    /// Stores a null, or returns `false` if the type cannot.
    fn set_null(&mut self) -> bool {
        false
    }
}

/// A generated struct, which thereby implements [`Wire`].
pub trait Struct {
    /// A placeholder for the reader to overwrite.
    fn blank() -> Self
    where
        Self: Sized;

    /// Its required keys, and whatever else the types of the fields do not say.
    fn layout(&self) -> Layout {
        Layout::required(&[])
    }

    /// The field with this JSON key, if its type is generated or built in.
    fn field_mut(&mut self, key: &str) -> Option<&mut dyn Wire>;

    /// The field with this JSON key, if the user chose its type.
    fn foreign_field_mut(&mut self, _key: &str) -> Option<&mut dyn Foreign> {
        None
    }

    /// Passes each typed field to `out`.
    fn write(&self, out: &mut Writer<'_>);

    /// The fields that the schema does not name.
    fn unknown_fields(&self) -> &Object;

    /// The fields that the schema does not name, for the reader to fill.
    fn unknown_fields_mut(&mut self) -> &mut Object;
}

impl<T: Struct> Wire for T {
    fn blank() -> Self {
        <T as Struct>::blank()
    }

    fn view(&self) -> View<'_> {
        View::Struct(self)
    }

    fn slot(&mut self) -> Slot<'_> {
        Slot::Struct(self)
    }
}

/// The placeholder of a required field.
pub fn blank<T: Wire>() -> T {
    T::blank()
}

/// What the runtime must know of a struct beyond the types of its fields.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    required: &'static [&'static str],
    type_meta: Option<&'static [&'static str; 2]>,
    nullable_status: bool,
    open: bool,
}

impl Layout {
    /// A struct that must have these keys.
    #[inline]
    pub const fn required(required: &'static [&'static str]) -> Self {
        Self { required, type_meta: None, nullable_status: false, open: false }
    }

    /// Marks a root type. An object that states another `[apiVersion, kind]` is refused.
    #[inline]
    pub const fn of_type(mut self, type_meta: &'static [&'static str; 2]) -> Self {
        self.type_meta = Some(type_meta);
        self
    }

    /// Marks a struct whose unknown fields the server keeps.
    #[inline]
    pub const fn open(mut self) -> Self {
        self.open = true;
        self
    }

    /// Keeps `status: null` among the unknown fields, as kube needs `status` to be an `Option`.
    #[inline]
    pub const fn with_nullable_status(mut self) -> Self {
        self.nullable_status = true;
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
    /// A map with typed values.
    Map(&'a dyn Map),
    /// A generated struct.
    Struct(&'a dyn Struct),
    /// Object metadata.
    Metadata(&'a ObjectMeta),
    /// A free-form object.
    Object(&'a Object),
    /// A free-form value.
    Any(&'a Value),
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

    /// Removes every item.
    fn reset(&mut self);

    /// Adds a placeholder at the end.
    fn push_blank(&mut self) -> &mut dyn Wire;
}

/// A map of any value type.
pub trait Map {
    /// Passes each entry to `out`.
    fn write(&self, out: &mut Writer<'_>);

    /// Removes every entry.
    fn reset(&mut self);

    /// The value under a key, which is a placeholder if the key is new.
    fn entry_or_blank(&mut self, key: &str) -> &mut dyn Wire;
}

/// A type that the user chose, which is read through its own `Deserialize`.
pub trait Foreign {
    /// Replaces the value.
    fn read(&mut self, value: Value) -> serde_json::Result<()>;
}
