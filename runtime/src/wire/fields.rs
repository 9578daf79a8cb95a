//! The ways in which a field of our own types is made, found and written.
//!
//! A row of `wire_struct!` names one of these modules, or one of those in [`foreign`](super::foreign).
//! Each has a `target`, a `write` and, unless its placeholder is `None`, a `blank`.

/// A field that is left out if it is absent.
pub mod plain {
    pub use crate::wire::Target::Own as target;
    pub use crate::wire::blank;
    use crate::wire::{Wire, Writer};

    /// Writes the field.
    // Once this is inlined the call to `view` is direct, so an absent field costs one comparison.
    #[inline]
    pub fn write(out: &mut Writer<'_>, key: &str, value: &dyn Wire) {
        out.entry(key, &value.view());
    }
}

/// A [`plain`] field whose type is an `Option`.
pub mod optional {
    pub use super::plain::{target, write};
}

/// A required field that may be null, or the value of a map. Its `None` is null.
pub mod or_null {
    pub use super::plain::{blank, target};
    use crate::wire::{View, Wire, Writer};

    /// Writes the field.
    #[inline]
    pub fn write(out: &mut Writer<'_>, key: &str, value: &dyn Wire) {
        match &value.view() {
            View::Absent => out.entry(key, &View::Null),
            view => out.entry(key, view),
        }
    }
}
