//! How server-side apply divides a value into parts that can have different owners.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::schema::{ListType, Schema, Type};

static FINALIZERS: Schema = Schema { ty: Type::Array, list_type: ListType::Set, ..Schema::ANY };
static OWNERS: Schema = Schema {
    list_type: ListType::Map(&["uid"]),
    items: Some(&Schema { atomic: true, ..Schema::ANY }),
    ..FINALIZERS
};
/// The parts of `ObjectMeta` that are not divided as free-form JSON is.
static METADATA: Schema = Schema {
    properties: &[("finalizers", &FINALIZERS), ("ownerReferences", &OWNERS)],
    ..Schema::ANY
};

/// The structure at one place in an object. Without a schema, maps are granular and lists atomic.
#[derive(Clone, Copy, Debug)]
pub struct Structure<'a>(pub &'a Schema<'a>);

impl<'a> Structure<'a> {
    /// That under a key of an object here.
    pub fn field(self, key: &str) -> Self {
        if self.0.is_resource() && key == "metadata" {
            return Self(&METADATA);
        }
        Self(self.0.child(key).unwrap_or(&Schema::ANY))
    }

    /// That of each item of a list here.
    pub fn item(self) -> Self {
        Self(self.0.items.unwrap_or(&Schema::ANY))
    }

    /// Whether a key of an object here is an entry of a map, which is owned in its own right.
    /// A declared field that only holds others is not.
    pub fn is_entry(self, key: &str) -> bool {
        let is_standard = self.is_metadata() || self.0.is_resource() && key == "metadata";
        !is_standard && self.0.property(key).is_none()
    }

    /// Whether this is the `metadata` of a resource, whose structure no CRD can change.
    pub(super) fn is_metadata(self) -> bool {
        std::ptr::eq(self.0, &METADATA)
    }

    /// The list-map keys of a list here.
    pub fn keys(self) -> &'a [&'a str] {
        match self.0.list_type {
            ListType::Map(keys) => keys,
            ListType::Atomic | ListType::Set => &[],
        }
    }

    /// Whether a value here is owned, and replaced, only as a whole.
    pub fn is_atomic(self, value: &Value) -> bool {
        match value {
            Value::Object(_) => self.0.atomic,
            Value::Array(_) => self.0.list_type == ListType::Atomic,
            _ => true,
        }
    }

    /// The values of the keys of an item of a list here, in their order, with defaults filled in.
    pub fn key_values(self, item: &Value) -> impl Iterator<Item = (&'a str, Option<Value>)> {
        let value = move |key: &str| item.get(key).cloned().or_else(|| self.key_default(key));
        self.keys().iter().map(move |key| (*key, value(key)))
    }

    /// The default of a field of the items of a list here.
    pub(super) fn key_default(self, key: &str) -> Option<Value> {
        Some(self.item().0.property(key)?.default?.to_value())
    }

    /// What tells an item of a list here from the others, as a [`FieldSet`](super::FieldSet) has it.
    pub fn member(self, item: &Value) -> String {
        if self.keys().is_empty() {
            return member_name("v:", item.clone());
        }
        member_name(
            "k:",
            self.key_values(item).filter_map(|(key, value)| Some((key, value?))).collect(),
        )
    }

    /// Whether two items of a list here are one [member](Self::member). Unlike that, it builds no text.
    pub fn is_same_member(self, a: &Value, b: &Value) -> bool {
        let agree = |key: &&str| match (a.get(key), b.get(key)) {
            (Some(given), None) | (None, Some(given)) => {
                self.key_default(key).as_ref() == Some(given)
            }
            (a, b) => a == b,
        };
        if self.keys().is_empty() { a == b } else { self.keys().iter().all(agree) }
    }

    /// The parts of a value here that is not atomic, each with its member's name and its structure.
    pub fn parts(self, value: &Value) -> Vec<(String, &Value, Self)> {
        match value {
            _ if self.is_atomic(value) => Vec::new(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, value)| (["f:", key].concat(), value, self.field(key)))
                .collect(),
            _ => {
                let items = value.as_array().into_iter().flatten();
                items.map(|item| (self.member(item), item, self.item())).collect()
            }
        }
    }

    /// The same parts, to be looked up by their members' names.
    pub(super) fn parts_by_name(self, value: &Value) -> BTreeMap<String, (&Value, Self)> {
        self.parts(value).into_iter().map(|(name, part, inner)| (name, (part, inner))).collect()
    }
}

/// One spelling of a member, whatever the order of its keys.
pub(super) fn member_name(sort: &str, mut value: Value) -> String {
    value.sort_all_objects();
    // This is several times quicker than `Display`.
    [sort, &serde_json::to_string(&value).unwrap_or_default()].concat()
}
