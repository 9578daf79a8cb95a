//! One node of a schema, as the CRD has it.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_engine::path::Step;
use indexmap::IndexMap;
use serde_json::Value;

use super::{Type, UnknownField};
use crate::load::Origin;

/// The value of `additionalProperties`.
#[derive(Clone, Default)]
pub enum Additional {
    /// The keyword is absent.
    #[default]
    Unset,
    /// `true` or `false`.
    Allowed(bool),
    /// The schema of a map's values.
    Schema(Box<Schema>),
}

/// `x-kubernetes-list-type`, with the keys of a map.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum ListType {
    /// The list is replaced whole. This is the default.
    #[default]
    Atomic,
    /// Its items are distinct values.
    Set,
    /// Its items are told apart by these keys.
    Map(Vec<String>),
}

/// A `minimum` or `maximum`. The server holds these as floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    /// The limit.
    pub value: f64,
    /// Whether the limit itself is refused.
    pub exclusive: bool,
}

/// An entry of `x-kubernetes-validations`.
#[derive(Clone)]
pub struct Validation {
    /// The CEL expression.
    pub rule: String,
    /// `message`.
    pub message: Option<String>,
    /// `messageExpression`.
    pub message_expression: Option<String>,
    /// `reason`.
    pub reason: Option<String>,
    /// `fieldPath`.
    pub field_path: Option<String>,
    pub(crate) optional_old_self: Option<bool>,
    pub(crate) unknown: Vec<UnknownField>,
    pub(crate) origin: Origin,
}

impl Validation {
    /// Whether `oldSelf` is an optional.
    pub fn has_optional_old(&self) -> bool {
        self.optional_old_self == Some(true)
    }
}

/// An OpenAPI schema with all that was written in it, and where.
#[derive(Clone, Default)]
pub struct Schema {
    /// `type`, or `x-kubernetes-int-or-string`.
    pub ty: Type,
    /// `description`.
    pub description: Option<String>,
    /// `format`.
    pub format: Option<String>,
    /// `nullable`.
    pub nullable: bool,
    /// `default`.
    pub default: Option<Value>,
    /// The value of `enum`; empty if there is none.
    pub allowed: Vec<Value>,

    /// `minimum`, with `exclusiveMinimum`.
    pub minimum: Option<Bound>,
    /// `maximum`, with `exclusiveMaximum`.
    pub maximum: Option<Bound>,
    /// `multipleOf`.
    pub multiple_of: Option<f64>,

    /// `minLength`.
    pub min_length: Option<i64>,
    /// `maxLength`.
    pub max_length: Option<i64>,
    /// In Go's syntax.
    pub pattern: Option<String>,

    /// `items`.
    pub items: Option<Box<Schema>>,
    /// `items` with a schema for each position, which the server refuses.
    pub tuple_items: Option<Vec<Schema>>,
    /// `minItems`.
    pub min_items: Option<i64>,
    /// `maxItems`.
    pub max_items: Option<i64>,
    /// `uniqueItems`.
    pub unique_items: bool,
    /// `x-kubernetes-list-type`, with its keys.
    pub list_type: ListType,

    /// Read in the order of their names. A `BTreeMap` would hold room for eleven schemas even in an
    /// object of one, and schemas are most of a run's memory.
    pub properties: IndexMap<String, Schema, foldhash::fast::RandomState>,
    /// `required`.
    pub required: BTreeSet<String>,
    /// `additionalProperties`.
    pub additional: Additional,
    /// `minProperties`.
    pub min_properties: Option<i64>,
    /// `maxProperties`.
    pub max_properties: Option<i64>,
    /// `x-kubernetes-map-type: atomic`.
    pub atomic_map: bool,

    /// `allOf`.
    pub all_of: Vec<Schema>,
    /// `anyOf`.
    pub any_of: Vec<Schema>,
    /// `oneOf`.
    pub one_of: Vec<Schema>,
    /// `not`.
    pub not: Option<Box<Schema>>,

    /// `x-kubernetes-preserve-unknown-fields`.
    pub preserve_unknown: bool,
    /// `x-kubernetes-embedded-resource`.
    pub embedded_resource: bool,
    /// `x-kubernetes-validations`.
    pub rules: Vec<Validation>,
    /// Every keyword that no field above holds: one that is unknown or refused, one with a value that
    /// means nothing, such as `type: text`, and one that changes no verdict, such as `title`.
    pub other: BTreeMap<String, Value>,
    /// Where the schema was written.
    pub origin: Origin,
}

impl Schema {
    /// What `type` names, even beside `x-kubernetes-int-or-string`.
    pub fn stated_type(&self) -> Option<Type> {
        let name = self.other.get("type").and_then(Value::as_str).unwrap_or(self.ty.keyword());
        Type::NAMED.into_iter().find(|ty| ty.keyword() == name)
    }

    /// The schema of a map's values.
    pub fn values(&self) -> Option<&Self> {
        match &self.additional {
            Additional::Schema(values) => Some(values),
            Additional::Unset | Additional::Allowed(_) => None,
        }
    }

    /// The schema of the value under a key: a property's, or else that of a map's values.
    pub fn child(&self, key: &str) -> Option<&Self> {
        self.properties.get(key).or(self.values())
    }

    /// The schema that a path leads to from here.
    pub fn at(&self, path: &[Step<'_>]) -> Option<&Self> {
        path.iter().try_fold(self, |schema, step| match step {
            Step::Key(key) => schema.child(key),
            Step::Each => schema.element(),
        })
    }

    /// The schemas of the values inside one of its values.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.properties.values().chain(self.items.as_deref()).chain(self.values())
    }

    /// The schemas in `allOf`, `anyOf`, `oneOf` and `not`.
    pub fn branches(&self) -> impl Iterator<Item = &Self> {
        [&self.all_of, &self.any_of, &self.one_of].into_iter().flatten().chain(self.not.as_deref())
    }

    /// The schema of the items of a list, or of the values of an object that is only a map.
    pub fn element(&self) -> Option<&Self> {
        match self.ty {
            Type::Array => self.items.as_deref(),
            Type::Object if self.properties.is_empty() && !self.embedded_resource => self.values(),
            _ => None,
        }
    }

    /// The schema inside any lists and maps.
    pub fn innermost(&self) -> &Self {
        self.element().map_or(self, Self::innermost)
    }

    /// Whether the server keeps keys of this object that `properties` does not name.
    pub fn keeps_unknown(&self) -> bool {
        self.preserve_unknown
            || matches!(self.additional, Additional::Allowed(true) | Additional::Schema(_))
    }
}
