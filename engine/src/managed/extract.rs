//! The part of an object that a field set picks out.
//!
//! An entry of `managedFields` follows the schema that the cluster had when the entry was written.
//! That may be neither the cluster's schema today nor the one that is compiled in, so the entry's
//! own shape decides how it is read:
//!
//! | The entry has | It picks out |
//! |---|---|
//! | `f:ports: {k:{"name":"a"}: …}` | The item whose `name` is `a`, whatever keys our schema gives the list |
//! | `f:ports: {}`, and the list has items | All that no other manager owns: the list was atomic, or still is |
//! | `f:tags: {}`, and the map has entries | Likewise, unless that is only defaults |
//! | `f:spec: {f:plain: {}}`, and `plain` is absent | `spec: {}`, since an apply that left `spec` out would remove it |
//!
//! The third row cannot tell an atomic map from an empty one that a mutating webhook has filled.
//! Applying the contents changes neither map, while applying `{}` would erase the first.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use serde_json::Value;

use super::structure::member_name;
use super::{FieldSet, MemberPath, Structure};
use crate::Object;
use crate::validate::fill_defaults;

/// What a manager owns of an object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extract {
    /// The values. Applying them changes no value of the object.
    pub value: Value,
    /// Whether `value` has members that the set does not name. If the cluster merges their list or
    /// map, an apply can remove one of them only after another apply has named it.
    pub has_unnamed_members: bool,
    /// Whether a list or object of which `value` has a part also holds values that nobody owns. If the
    /// cluster has made it atomic since the entry was written, an apply replaces those without a conflict.
    pub has_unowned_neighbours: bool,
    /// The lists and objects that our schema has as atomic, but that the entries divide among managers.
    pub divided: Vec<MemberPath>,
}

/// The set names an item by keys that several items have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AmbiguousItem(pub MemberPath);

impl FieldSet {
    /// The part of a whole `object` that is in this set. `others` gives all that the other managers
    /// own, and is called only if that is needed.
    ///
    /// # Errors
    ///
    /// If the set does not say which item of a list it means.
    pub fn extract(
        &self,
        object: &Value,
        root: Structure<'_>,
        others: &dyn Fn() -> Self,
    ) -> Result<Extract, AmbiguousItem> {
        let (path, found) = Default::default();
        let mut reader = Extractor { path, find_others: others, others: OnceCell::new(), found };
        let value = reader.fields(self, object, root)?.into();
        Ok(Extract { value, ..reader.found })
    }
}

impl FieldSet {
    /// The lists and objects that an apply replaces whole, although this set, the manager's from
    /// before, named single members of them. Only those count that held values which the set does not name.
    pub fn replaced_whole(
        &self,
        now: &Self,
        [before, applied, after]: [&Value; 3],
        root: Structure<'_>,
    ) -> Vec<MemberPath> {
        let mut collapsed = Vec::new();
        self.find_collapsed(now, &MemberPath::default(), &mut collapsed);
        collapsed.retain(|path| {
            let [Some((before, structure)), Some((applied, _)), Some((after, _))] =
                [before, applied, after].map(|object| path.get(object, root))
            else {
                return false;
            };
            // A merged object that is applied empty is a leaf too, but it keeps its other fields.
            let is_merged = applied.as_object().is_some_and(Object::is_empty)
                && unowned(after, None, structure).is_some();
            !is_merged && after != before && unowned(before, self.at(path), structure).is_some()
        });
        collapsed
    }

    fn find_collapsed(&self, now: &Self, path: &MemberPath, found: &mut Vec<MemberPath>) {
        for (name, inner) in self.members().filter(|(_, inner)| !inner.is_leaf()) {
            match now.get(name) {
                Some(now) if now.is_leaf() => found.push(path.join(name)),
                Some(now) if now != inner => inner.find_collapsed(now, &path.join(name), found),
                _ => {}
            }
        }
    }
}

struct Extractor<'s> {
    path: Vec<&'s str>,
    find_others: &'s dyn Fn() -> FieldSet,
    others: OnceCell<FieldSet>,
    /// All of the result but its value.
    found: Extract,
}

impl<'s> Extractor<'s> {
    /// What other managers own at the current place.
    fn others(&self) -> Option<&FieldSet> {
        let all = self.others.get_or_init(self.find_others);
        self.path.iter().try_fold(all, |set, name| set.get(name))
    }

    /// What other managers own inside the list or object at the current place.
    fn others_inside(&self) -> Option<&FieldSet> {
        self.others().filter(|others| !others.is_leaf())
    }

    /// What to apply for one member, or `None` if it can be left out.
    fn member(
        &mut self,
        name: &'s str,
        set: &'s FieldSet,
        value: &Value,
        structure: Structure<'_>,
    ) -> Result<Option<Value>, AmbiguousItem> {
        if !value.is_array() && !value.is_object() || name.starts_with("v:") {
            return Ok(Some(value.clone()));
        }
        self.path.push(name);
        let part = self.container(set, value, structure)?;
        self.path.pop();
        Ok(part)
    }

    fn container(
        &mut self,
        set: &'s FieldSet,
        value: &Value,
        structure: Structure<'_>,
    ) -> Result<Option<Value>, AmbiguousItem> {
        if structure.is_atomic(value) {
            if self.others_inside().is_none() {
                return Ok(Some(value.clone()));
            }
            self.found.divided.push(self.path.iter().copied().collect());
        }
        let empty =
            if value.is_array() { Vec::<Value>::new().into() } else { Object::new().into() };
        if set.is_leaf() {
            // Metadata has never been atomic.
            let rest = match self.path[0] {
                "f:metadata" => None,
                _ => unowned(value, self.others_inside(), structure),
            };
            self.found.has_unnamed_members |= rest.is_some();
            return Ok(Some(rest.unwrap_or(empty)));
        }
        let part: Value = match value {
            Value::Array(items) => self.items(set, items, structure)?.into(),
            _ => self.fields(set, value, structure)?.into(),
        };
        // The outermost list or object answers for all that is in it.
        if self.path.len() == 1 && self.path[0] != "f:metadata" && part != *value {
            let is_unowned = |owned: &FieldSet| unowned(value, Some(owned), structure).is_some();
            self.found.has_unowned_neighbours |= is_unowned(set)
                && self.others().is_none_or(|others| is_unowned(&set.union(others)));
        }
        Ok(if part != empty {
            Some(part)
        } else if value.is_array() && self.others().is_none() {
            // Only its items can keep a merged list, and those that the set names have gone.
            self.found.has_unnamed_members |= *value != empty;
            Some(value.clone())
        } else if structure.count_unclaimed(value) > 0 && self.others_inside().is_none() {
            // Applying `{}` does not keep an object that has an empty list: see the module `empty`.
            self.found.has_unnamed_members = true;
            Some(value.clone())
        } else {
            (set.has_itself() || self.others().is_none()).then_some(empty)
        })
    }

    fn fields(
        &mut self,
        set: &'s FieldSet,
        object: &Value,
        structure: Structure<'_>,
    ) -> Result<Object, AmbiguousItem> {
        let mut fields = Object::new();
        for (name, inner) in set.members() {
            if let Some(key) = name.strip_prefix("f:")
                && let Some(field) = object.get(key)
                && let Some(part) = self.member(name, inner, field, structure.field(key))?
            {
                fields.insert(key.to_owned(), part);
            }
        }
        Ok(fields)
    }

    fn items(
        &mut self,
        set: &'s FieldSet,
        items: &[Value],
        list: Structure<'_>,
    ) -> Result<Vec<Value>, AmbiguousItem> {
        let (names, mut taken, mut owned) =
            (ItemNames::new(set, list), BTreeSet::new(), Vec::new());
        for item in items {
            let Some((name, inner)) = names.member_for(item) else { continue };
            if !taken.insert(name) {
                return Err(AmbiguousItem(self.path.iter().copied().chain([name]).collect()));
            }
            let part = self.member(name, inner, item, list.item())?;
            owned.extend(part.map(|part| names.with_keys(part, item)));
        }
        Ok(owned)
    }
}

/// A list or object less what is in `owned`, unless that leaves nothing but defaults.
pub(super) fn unowned(
    value: &Value,
    owned: Option<&FieldSet>,
    structure: Structure<'_>,
) -> Option<Value> {
    let rest_of = |part: &Value, owned: Option<&FieldSet>, structure| match owned {
        None => Some(part.clone()),
        Some(owned) if owned.is_leaf() => None,
        Some(owned) => unowned(part, Some(owned), structure),
    };
    match value {
        Value::Object(fields) => {
            let rest = Object::from_iter(fields.iter().filter_map(|(key, field)| {
                let owned = owned.and_then(|set| set.get(&format!("f:{key}")));
                Some((key.clone(), rest_of(field, owned, structure.field(key))?))
            }));
            let mut defaults = Object::new().into();
            fill_defaults(structure.0, &mut defaults);
            let is_default = |(key, field): (&String, &Value)| defaults.get(key) == Some(field);
            (!rest.iter().all(is_default)).then_some(rest.into())
        }
        Value::Array(items) => {
            let Some(owned) = owned else { return (!items.is_empty()).then(|| value.clone()) };
            let names = ItemNames::new(owned, structure);
            let rest = Vec::from_iter(items.iter().filter_map(|item| {
                let owned = names.member_for(item).map(|(_, set)| set);
                Some(names.with_keys(rest_of(item, owned, structure.item())?, item))
            }));
            (!rest.is_empty()).then_some(rest.into())
        }
        _ => None,
    }
}

/// How one set names the items of a list: as members of a set, or by keys that need not be our schema's.
struct ItemNames<'s, 'a> {
    set: &'s FieldSet,
    list: Structure<'a>,
    /// Each choice of keys that one of the set's members has.
    key_lists: BTreeSet<Vec<String>>,
    has_values: bool,
}

impl<'s, 'a> ItemNames<'s, 'a> {
    fn new(set: &'s FieldSet, list: Structure<'a>) -> Self {
        let keys = |(name, _): (&str, _)| {
            let keys: Object = name.strip_prefix("k:")?.parse().ok()?;
            Some(keys.into_iter().map(|(key, _)| key).collect())
        };
        let has_values = set.members().any(|(name, _)| name.starts_with("v:"));
        Self { set, list, key_lists: set.members().filter_map(keys).collect(), has_values }
    }

    /// The set's member for an item, with its name.
    fn member_for(&self, item: &Value) -> Option<(&'s str, &'s FieldSet)> {
        let by_keys = self.key_lists.iter().map(|keys| {
            let value = |key: &str| item.get(key).cloned().or_else(|| self.list.key_default(key));
            member_name("k:", keys.iter().filter_map(|key| Some((key, value(key)?))).collect())
        });
        let by_value = self.has_values.then(|| member_name("v:", item.clone()));
        by_keys.chain(by_value).find_map(|name| self.set.member(&name))
    }

    /// A part of an item, with the keys by which the cluster may know the item, where it has no default for them.
    fn with_keys(&self, mut part: Value, item: &Value) -> Value {
        let named = self.key_lists.iter().flatten().map(String::as_str);
        for key in named.chain(self.list.keys().iter().copied()) {
            if let (Value::Object(fields), Some(value)) = (&mut part, item.get(key))
                && !fields.contains_key(key)
                && self.list.key_default(key).as_ref() != Some(value)
            {
                fields.insert(key.to_owned(), value.clone());
            }
        }
        part
    }
}
