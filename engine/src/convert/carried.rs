//! Carried data on its way between an object and its annotations.

use std::collections::BTreeMap;

use serde_json::Value;

use super::identity::KeyFault;
use super::undo::is_bookkeeping;
use crate::{Location, Object};

/// The fields that were taken out of a value, at any depth. It mirrors the value's own shape.
///
/// An index means something only beside the very list that it was made for. An annotation outlives
/// edits to that list, so each format has its own way to find an item again.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Carried {
    /// The fields that were taken from this object.
    pub taken: Object,
    /// What was taken from inside the fields that stay.
    pub fields: BTreeMap<String, Carried>,
    /// What was taken from inside the items of this list.
    pub items: BTreeMap<usize, Carried>,
    /// Set if an item of this list, for which values were carried, may have become another.
    pub doubt: Option<Doubt>,
}

/// The items of one list that carried values and cannot be identified.
#[derive(Debug, PartialEq)]
pub(super) struct Doubt {
    /// Why the list's keys do not settle it.
    pub fault: KeyFault,
    /// What an annotation held for each such item, to be kept as unplaced data.
    pub data: Vec<Value>,
}

/// A list with an item in doubt, for a message.
#[derive(Debug)]
pub(super) struct ListInDoubt {
    pub path: String,
    pub fault: KeyFault,
}

/// For each field of the root, such as `spec`, the first list in it that is in doubt.
pub(super) type ListsInDoubt = BTreeMap<String, ListInDoubt>;

impl Carried {
    pub fn is_empty(&self) -> bool {
        self.taken.is_empty() && self.fields.is_empty() && self.items.is_empty()
    }

    /// Whether it has anything that a person wrote, and not only facts about a trip.
    pub fn holds_values(&self) -> bool {
        self.taken.keys().any(|key| !is_bookkeeping(key))
            || self.fields.values().chain(self.items.values()).any(Self::holds_values)
    }

    /// The data of a whole object has these lists in doubt.
    pub fn lists_in_doubt(&self) -> ListsInDoubt {
        let first = |(key, inner): (&String, &Self)| {
            Some((key.clone(), inner.first_in_doubt(&Location::Property(&Location::Root, key))?))
        };
        self.fields.iter().filter_map(first).collect()
    }

    /// Drops the data of each item in doubt, at any depth.
    pub fn drop_doubts(&mut self) {
        self.doubt = None;
        self.fields.values_mut().chain(self.items.values_mut()).for_each(Self::drop_doubts);
    }

    fn first_in_doubt(&self, at: &Location<'_>) -> Option<ListInDoubt> {
        if let Some(doubt) = &self.doubt {
            return Some(ListInDoubt { path: at.to_string(), fault: doubt.fault.clone() });
        }
        let in_field =
            |(key, inner): (&String, &Self)| inner.first_in_doubt(&Location::Property(at, key));
        let in_item =
            |(index, inner): (&usize, &Self)| inner.first_in_doubt(&Location::Index(at, *index));
        self.fields.iter().find_map(in_field).or_else(|| self.items.iter().find_map(in_item))
    }
}
