//! Carried data on its way between an object and its annotations.

use std::collections::BTreeMap;

use crate::Object;

/// The fields that were taken out of a value, at any depth. It mirrors the value's own shape.
///
/// An index means something only beside the very list that it was made for. An annotation outlives
/// edits to that list, so each format has its own way to find an item again.
#[derive(Debug, Default)]
pub(super) struct Carried {
    /// The fields that were taken from this object.
    pub taken: Object,
    /// What was taken from inside the fields that stay.
    pub fields: BTreeMap<String, Carried>,
    /// What was taken from inside the items of this list.
    pub items: BTreeMap<usize, Carried>,
}

impl Carried {
    pub fn is_empty(&self) -> bool {
        self.taken.is_empty() && self.fields.is_empty() && self.items.is_empty()
    }
}
