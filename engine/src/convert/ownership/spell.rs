//! Spells a share as a field set of the version that it has reached.
//!
//! That version may divide a value otherwise: to own any part of what is atomic there is to own it
//! all, and the items of a list may have other keys. A field with no value has no owner.

use std::collections::BTreeMap;

use serde_json::Value;

use super::MovedFields;
use super::share::{Claim, Content, Item, Share};
use crate::convert::undo::{self, is_undo};
use crate::managed::{FieldSet, Structure};
use crate::path::{self, Step};
use crate::retention::Retention;
use crate::schema::Schema;

/// `is_decided` says that rules have decided every difference between the two versions.
pub(super) fn spell(
    share: &Share,
    object: &Value,
    schema: &Schema<'_>,
    is_decided: bool,
) -> MovedFields {
    let mut speller = Speller { is_decided, path: Vec::new(), moved: MovedFields::default() };
    let root = SchemaPlace {
        structure: Structure(schema),
        retention: Retention::Declared(schema),
        is_entry: false,
    };
    let fields = speller.visit(share, Some(object), root).unwrap_or_default();
    let mut moved = MovedFields { fields, ..speller.moved };
    for paths in [&mut moved.lacking, &mut moved.untraced, &mut moved.missing_items] {
        paths.sort();
        paths.dedup();
    }
    moved
}

#[derive(Clone, Copy)]
struct SchemaPlace<'a> {
    structure: Structure<'a>,
    retention: Retention<'a>,
    /// Whether this is an item or an entry of a map, which is owned in its own right.
    is_entry: bool,
}

impl SchemaPlace<'_> {
    fn field(self, key: &str) -> Self {
        let (structure, retention) = (self.structure.field(key), self.retention.field(key));
        Self { structure, retention, is_entry: self.structure.is_entry(key) }
    }

    fn item(self) -> Self {
        Self { structure: self.structure.item(), retention: self.retention.item(), is_entry: true }
    }
}

struct Speller<'s> {
    is_decided: bool,
    path: Vec<Step<'s>>,
    moved: MovedFields,
}

impl<'s> Speller<'s> {
    /// The set at one place, unless nothing is owned there.
    fn visit(
        &mut self,
        share: &'s Share,
        value: Option<&Value>,
        at: SchemaPlace<'_>,
    ) -> Option<FieldSet> {
        if !share.has_claim() {
            return None;
        }
        if value.is_some_and(|value| at.structure.is_atomic(value)) {
            return Some(FieldSet::default());
        }
        let members = match (&share.content, value) {
            (Content::Fields(fields), None | Some(Value::Object(_))) => {
                self.fields(fields, value, at)
            }
            (Content::Items(items), Some(Value::Array(list))) => self.items(items, list, at),
            (_, None) => return None,
            (Content::Unknown | Content::Scalar(_), Some(value)) => return Some(all_of(value, at)),
            (_, Some(value)) if share.claim == Claim::Whole => return Some(all_of(value, at)),
            // A list has become an object or the reverse, and no rule says how.
            (_, Some(_)) => {
                self.moved.untraced.push(path::text(&self.path));
                return None;
            }
        };
        let has_itself = match share.claim {
            Claim::Nothing => false,
            Claim::Itself => true,
            Claim::Whole => at.is_entry || at.structure.parts(value?).is_empty(),
        };
        value.and(FieldSet::new(members, has_itself))
    }

    fn fields(
        &mut self,
        fields: &'s BTreeMap<String, Share>,
        object: Option<&Value>,
        at: SchemaPlace<'_>,
    ) -> Vec<(String, FieldSet)> {
        let mut members = Vec::new();
        for (key, field) in fields.iter().filter(|(_, field)| field.has_claim()) {
            // A field that was in a rule's way has been set aside under a key that ends in its own.
            let name = if is_undo(key) { undo::field_of(key) } else { key };
            self.path.push(Step::Key(name));
            let value = object.and_then(|it| it.get(key));
            // The cluster's schema may have gained a field since this one was compiled.
            if value.is_some() || at.retention.field(key).is_stored() && !is_undo(key) {
                let set = self.visit(field, value, at.field(key));
                members.extend(set.map(|set| (format!("f:{key}"), set)));
            } else if !is_hollow(field) {
                let MovedFields { lacking, untraced, .. } = &mut self.moved;
                if self.is_decided { lacking } else { untraced }.push(path::text(&self.path));
            }
            self.path.pop();
        }
        members
    }

    fn items(
        &mut self,
        items: &'s [Item],
        list: &[Value],
        at: SchemaPlace<'_>,
    ) -> Vec<(String, FieldSet)> {
        let structure = at.structure;
        let listed = BTreeMap::from_iter(list.iter().map(|item| (structure.member(item), item)));
        let (mut members, mut has_missing) = (Vec::new(), false);
        self.path.push(Step::Each);
        for Item { index, share } in items {
            let identity = match structure.keys() {
                [] => share.value(),
                keys => keys.iter().map(|key| Some((*key, share.field(key)?.value()?))).collect(),
            };
            let named = identity.as_ref().and_then(|it| listed.get(&structure.member(it)).copied());
            match named.or_else(|| list.get((*index)?)) {
                Some(item) => {
                    let set = self.visit(share, Some(item), at.item());
                    members.extend(set.map(|set| (structure.member(item), set)));
                }
                // An entry can outlive an item, as when a mutating webhook has removed it.
                None if identity.is_some() => has_missing = true,
                None => self.moved.untraced.push(path::text(&self.path)),
            }
        }
        // If the manager's other items account for the whole list, no item can be the missing one.
        if has_missing && !self.is_decided && members.len() < listed.len() {
            self.moved.missing_items.push(path::text(&self.path));
        }
        self.path.pop();
        members
    }
}

/// Whether this is only an object that rules have moved all the fields out of.
fn is_hollow(share: &Share) -> bool {
    matches!(&share.content, Content::Fields(fields) if fields.values().all(is_hollow))
}

/// What a manager owns by applying a value.
fn all_of(value: &Value, at: SchemaPlace<'_>) -> FieldSet {
    let members = at.structure.parts(value).into_iter().map(|(name, part, _)| {
        let set = match name.strip_prefix("f:") {
            Some(key) => all_of(part, at.field(key)),
            None if name.starts_with("v:") => FieldSet::default(),
            None => all_of(part, at.item()),
        };
        (name, set)
    });
    FieldSet::new(members.collect(), at.is_entry).unwrap_or_default()
}
