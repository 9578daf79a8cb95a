//! One node of a checked schema.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::load::Origin;

/// The value of `type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
}

impl Type {
    pub const ALL: [Self; 6] =
        [Self::Object, Self::Array, Self::String, Self::Integer, Self::Number, Self::Boolean];

    /// The name that a CRD uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
        }
    }
}

/// The value of `additionalProperties`.
#[derive(Clone, Debug, Default)]
pub(crate) enum Additional {
    #[default]
    Unset,
    Allowed(bool),
    Schema(Box<Schema>),
}

/// `x-kubernetes-list-type`, with the keys of a map.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum ListType {
    #[default]
    Atomic,
    Set,
    Map(Vec<String>),
}

/// A `minimum` or `maximum`. The server holds these as floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bound {
    pub value: f64,
    pub exclusive: bool,
}

/// An entry of `x-kubernetes-validations`.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub rule: String,
    pub message: Option<String>,
    pub message_expression: Option<String>,
    pub reason: Option<String>,
    pub field_path: Option<String>,
    pub optional_old_self: bool,
    pub origin: Origin,
}

/// An OpenAPI schema as Kubernetes reads it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schema {
    pub ty: Option<Type>,
    pub description: Option<String>,
    pub format: Option<String>,
    pub nullable: bool,
    pub default: Option<Value>,
    /// The value of `enum`; empty if there is none.
    pub allowed: Vec<Value>,

    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiple_of: Option<f64>,

    pub min_length: Option<i64>,
    pub max_length: Option<i64>,
    /// In Go's syntax.
    pub pattern: Option<String>,

    pub items: Option<Box<Schema>>,
    pub min_items: Option<i64>,
    pub max_items: Option<i64>,
    pub unique_items: bool,
    pub list_type: ListType,

    pub properties: BTreeMap<String, Schema>,
    pub required: BTreeSet<String>,
    pub additional: Additional,
    pub min_properties: Option<i64>,
    pub max_properties: Option<i64>,
    /// `x-kubernetes-map-type: atomic`.
    pub atomic_map: bool,

    pub all_of: Vec<Schema>,
    pub any_of: Vec<Schema>,
    pub one_of: Vec<Schema>,
    pub not: Option<Box<Schema>>,

    pub int_or_string: bool,
    pub preserve_unknown: bool,
    pub embedded_resource: bool,
    pub rules: Vec<Rule>,
}

impl Schema {
    /// The schema of a map's values.
    pub fn values(&self) -> Option<&Self> {
        match &self.additional {
            Additional::Schema(values) => Some(values),
            Additional::Unset | Additional::Allowed(_) => None,
        }
    }

    /// The stated type. A schema that states none, which today's servers refuse, may imply one.
    pub fn evident_type(&self) -> Option<Type> {
        match self.ty {
            None if self.preserve_unknown || self.int_or_string => None,
            None if !self.properties.is_empty() || self.values().is_some() => Some(Type::Object),
            None if self.items.is_some() => Some(Type::Array),
            stated => stated,
        }
    }

    /// The schema of the items of a list, or of the values of an object that is only a map.
    pub fn element(&self) -> Option<&Self> {
        match self.evident_type()? {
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
