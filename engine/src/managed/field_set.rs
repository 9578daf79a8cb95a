//! A set of fields, and the part of an object that it picks out.

use std::collections::BTreeMap;

use serde_json::Value;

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
                Some((sort, json)) => member_name(sort, json.parse().ok()?),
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
        self.members().next().is_none()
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

    /// The part of a value that is in this set. Applying it gives the same set again.
    pub fn extract(&self, value: &Value, structure: Structure<'_>) -> Value {
        if structure.is_atomic(value) {
            return value.clone();
        }
        let Value::Array(items) = value else {
            let fields = self.0.iter().filter_map(|(name, set)| {
                let key = name.strip_prefix("f:")?;
                let part = set.extract(value.get(key)?, structure.field(key));
                // An object that is named only for the sake of fields which are gone is not owned.
                (set.has_itself() || !is_empty(&part)).then_some((key, part))
            });
            return fields.collect();
        };
        let owned = items.iter().filter_map(|item| {
            let set = self.0.get(&structure.member(item))?;
            let is_whole = structure.keys().is_empty();
            Some(if is_whole { item.clone() } else { set.extract(item, structure.item()) })
        });
        owned.collect()
    }
}

fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(|it| it.is_empty()) || value.as_array().is_some_and(Vec::is_empty)
}

/// Who owns what, at one place in an object to which a manager is about to apply.
pub struct Owners<'s> {
    /// What that manager owns now.
    pub before: &'s FieldSet,
    /// What it is applying.
    pub after: Option<&'s FieldSet>,
    /// What each other entry owns.
    pub others: Vec<&'s FieldSet>,
}

impl Owners<'_> {
    /// Empties each list and object that the apply would leave with no member, if `is_wanted` takes
    /// its path. There `[]` stands for any index. Returns how many it emptied.
    pub fn empty_abandoned(
        &self,
        value: &mut Value,
        structure: Structure<'_>,
        path: &str,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> usize {
        let parts = structure.parts(value).into_iter();
        let parts = Vec::from_iter(parts.map(|(name, _, inner)| (self.below(&name), name, inner)));
        // A field stays for the sake of what others own inside it, but an item does not.
        let is_given_up = |owners: &Self, name: &str| {
            let keeps = |other: &&FieldSet| name.starts_with("f:") || other.has_itself();
            owners.after.is_none() && !owners.others.iter().any(keeps)
        };
        let is_abandoned = parts
            .iter()
            .all(|(owners, name, _)| owners.as_ref().is_some_and(|it| is_given_up(it, name)));
        let stays = self.after.is_some() || !self.others.is_empty();
        if !parts.is_empty() && is_abandoned && stays && is_wanted(path) {
            *value = if value.is_array() {
                Value::Array(Vec::new())
            } else {
                crate::Object::new().into()
            };
            return 1;
        }
        let mut count = 0;
        for (index, (owners, name, inner)) in parts.into_iter().enumerate() {
            let (part, path) = match name.strip_prefix("f:") {
                Some(key) if path.is_empty() => (&mut value[key], key.to_owned()),
                Some(key) => (&mut value[key], format!("{path}.{key}")),
                None => (&mut value[index], format!("{path}[]")),
            };
            count +=
                owners.map_or(0, |owners| owners.empty_abandoned(part, inner, &path, is_wanted));
        }
        count
    }

    /// The owners of a member, unless the manager has nothing there.
    fn below(&self, name: &str) -> Option<Self> {
        Some(Self {
            before: self.before.0.get(name)?,
            after: self.after.and_then(|after| after.0.get(name)),
            others: self.others.iter().filter_map(|other| other.0.get(name)).collect(),
        })
    }
}
