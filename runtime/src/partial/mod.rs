//! Partial objects: only what one field manager has to say, for server-side apply.
//!
//! A [`Partial`] is one JSON patch. A [`Cursor`] points at a place in it and knows the type there.
//! It has a method for each field of that type, which gives the cursor one step further:
//!
//! ```text
//! pump.spec().valves().item("in").port().set(8080);
//! ```
//!
//! | The place holds | Its cursor's type parameter | Further steps |
//! |---|---|---|
//! | A struct, or metadata | That struct | A method for each field |
//! | A map | [`Map`] | [`entry`](Entries::entry) |
//! | A list of type `map` | [`Keyed`] | `item`, on [`Items`] |
//! | A list of type `set` | [`Set`] | [`insert`](Members::insert), [`remove`](Members::remove) |
//! | Free-form JSON | [`FreeForm`] | [`entry`](Entries::entry) |
//! | Any other list | [`Whole`] | `nth`, or `nth_value` unless its items are structs |
//! | Anything else | [`Integer`] or [`Whole`] | |
//! | One of those, or null | [`OrNull`] | The same |
//! | Any of those in a kind of your own | [`Untyped`] | The same. It takes any value that serde can write |

mod collections;
mod cursor;
mod extract;
mod fields;
pub(crate) mod managed_fields;
mod metadata;
mod object;
#[cfg(feature = "admission")]
pub(crate) mod paths;
mod place;
#[cfg(feature = "client")]
pub(crate) mod status_patch;
mod untyped;

pub use self::collections::{Entries, FreeForm, Items, Keyed, Map, Members, Set};
pub use self::cursor::{Cursor, Integer, OrNull, Part, Whole, WholeNumber};
pub use self::extract::ExtractError;
pub use self::object::{CustomObject, Partial};
pub use self::untyped::{AnyValue, IntoJson, Steps, Unkeyed, Unnamed, Untyped};
#[cfg(feature = "client")]
pub(crate) use self::{
    extract::{Origin, Owned},
    object::Seen,
};
#[doc(hidden)]
pub use self::{
    fields::{FieldName, HasField, HoldsPlace},
    place::{CursorPlace, UnionMember},
    untyped::{WithConditions, WithGeneration},
};
