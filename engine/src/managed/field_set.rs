//! A set of fields, as an entry of `managedFields` lists them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::MemberPath;
use super::structure::{Structure, member_name};

/// The fields that one manager owns, at and below some place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldSet(BTreeMap<String, FieldSet>);

impl FieldSet {
    /// Reads the `fieldsV1` of an entry of `managedFields`.
    pub fn parse(fields: &Value) -> Self {
        let member = |(name, inner): (&String, &Value)| {
            let name = match name.split_at_checked(2) {
                None | Some(("f:", _)) => name.clone(),
                Some((sort, json)) => member_name(sort, crate::json::parse(json)?),
            };
            Some((name, Self::parse(inner)))
        };
        Self(fields.as_object().into_iter().flatten().filter_map(member).collect())
    }

    /// The fields that a manager would own by applying a value.
    pub fn of(value: &Value, structure: Structure<'_>) -> Self {
        let parts = structure.parts(value).into_iter();
        Self(parts.map(|(name, part, inner)| (name, Self::of(part, inner))).collect())
    }

    /// A set with these members below its place, unless that leaves it with nothing.
    pub(crate) fn new(members: Vec<(String, Self)>, has_itself: bool) -> Option<Self> {
        let mut set = Self(members.into_iter().collect());
        if has_itself && !set.0.is_empty() {
            set.0.insert(".".to_owned(), Self::default());
        }
        (has_itself || !set.0.is_empty()).then_some(set)
    }

    /// The set as `fieldsV1` has it.
    pub fn to_value(&self) -> Value {
        self.0.iter().map(|(name, inner)| (name.as_str(), inner.to_value())).collect()
    }

    /// Whether the set of a whole object has no field.
    pub fn is_empty(&self) -> bool {
        self.is_leaf()
    }

    /// The sets below this place, each with its member's name.
    pub(crate) fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.0.iter().map(|(name, inner)| (name.as_str(), inner)).filter(|(name, _)| *name != ".")
    }

    /// The fields that are in either of two sets of whole objects.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        let mut members = self.0.clone();
        for (name, theirs) in other.members() {
            let both = self.0.get(name).map(|own| {
                let inner = Vec::from_iter(own.union(theirs).0);
                Self::new(inner, own.has_itself() || theirs.has_itself()).unwrap_or_default()
            });
            members.insert(name.to_owned(), both.unwrap_or_else(|| theirs.clone()));
        }
        members.remove(".");
        Self(members)
    }

    /// The set less those fields of the object at `path` whose keys pass a test, unless that leaves
    /// it with nothing.
    pub fn without(&self, path: &[&str], is_gone: &dyn Fn(&str) -> bool) -> Option<Self> {
        let members = self.members().filter_map(|(name, inner)| {
            let inner = match (name.strip_prefix("f:"), path.split_first()) {
                (Some(key), None) if is_gone(key) => return None,
                (Some(key), Some((first, rest))) if key == *first => {
                    inner.without(rest, is_gone)?
                }
                _ => inner.clone(),
            };
            Some((name.to_owned(), inner))
        });
        Self::new(members.collect(), self.has_itself())
    }

    /// Whether the place itself is in the set, and not only places below it.
    pub(crate) fn has_itself(&self) -> bool {
        self.0.is_empty() || self.0.contains_key(".")
    }

    /// Whether the set names no place below its own.
    pub(super) fn is_leaf(&self) -> bool {
        self.members().next().is_none()
    }

    /// The set below one member.
    pub(super) fn get(&self, name: &str) -> Option<&Self> {
        self.0.get(name)
    }

    /// The same, with the set's own copy of the member's name.
    pub(super) fn member(&self, name: &str) -> Option<(&str, &Self)> {
        self.0.get_key_value(name).map(|(name, inner)| (name.as_str(), inner))
    }

    /// The set at the end of a path.
    pub(super) fn at(&self, path: &MemberPath) -> Option<&Self> {
        path.names().try_fold(self, |set, name| set.get(name))
    }

    /// The fields of this set that `object` lacks, outside any list.
    #[must_use]
    pub fn absent_from(&self, object: &Value) -> Self {
        let members = self.members().filter_map(|(name, inner)| {
            let absent = match object.get(name.strip_prefix("f:")?) {
                None => inner.clone(),
                Some(field) => Some(inner.absent_from(field)).filter(|it| !it.is_leaf())?,
            };
            Some((name.to_owned(), absent))
        });
        Self(members.collect())
    }
}
