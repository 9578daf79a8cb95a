//! The constant form of a schema.

use super::super::{Object, Value};
use super::Check;

/// One node of a schema. Equal nodes are one `static`.
pub struct Schema {
    /// The value of `type`, or `x-kubernetes-int-or-string`.
    pub ty: Type,
    /// Whether null is allowed, and kept.
    pub nullable: bool,
    /// `x-kubernetes-preserve-unknown-fields`.
    pub preserve_unknown: bool,
    /// `x-kubernetes-embedded-resource`.
    pub embedded: bool,
    /// What fills an absent value.
    pub default: Option<&'static Literal>,
    /// Sorted by key.
    pub properties: &'static [(&'static str, &'static Schema)],
    /// The keys that an object must have.
    pub required: &'static [&'static str],
    /// What other keys may hold.
    pub additional: Additional,
    /// The schema of a list's items.
    pub items: Option<&'static Schema>,
    /// What tells a list's items apart.
    pub list_type: ListType,
    /// The `format`, if it is one that the server knows.
    pub format: Option<Format>,
    /// The other keywords.
    pub checks: &'static [&'static dyn Check],
}

impl Schema {
    /// The schema without keywords, from which the others take their unset fields.
    pub const ANY: Self = Self {
        ty: Type::Any,
        nullable: false,
        preserve_unknown: false,
        embedded: false,
        default: None,
        properties: &[],
        required: &[],
        additional: Additional::Unset,
        items: None,
        list_type: ListType::Atomic,
        format: None,
        checks: &[],
    };

    /// The schema that `properties` gives for a key.
    pub fn property(&self, key: &str) -> Option<&'static Self> {
        let mut rest = self.properties;
        while rest.len() > 16 {
            let (low, high) = rest.split_at(rest.len() / 2);
            rest = if key < high[0].0 { low } else { high };
        }
        // Most keys differ in length, which makes the last few quicker to scan than to bisect.
        for (name, schema) in rest {
            if *name == key {
                return Some(schema);
            }
        }
        None
    }

    /// The schema of the value under a key: a property's, or else that of a map's values.
    pub fn child(&self, key: &str) -> Option<&'static Self> {
        match (self.property(key), self.additional) {
            (None, Additional::Schema(values)) => Some(values),
            (property, _) => property,
        }
    }
}

/// The JSON type that a schema asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// None is stated.
    Any,
    /// `object`.
    Object,
    /// `array`.
    Array,
    /// `string`.
    String,
    /// `integer`.
    Integer,
    /// `number`.
    Number,
    /// `boolean`.
    Boolean,
    /// `x-kubernetes-int-or-string`.
    IntOrString,
}

/// The value of `additionalProperties`.
#[derive(Clone, Copy)]
pub enum Additional {
    /// Other keys are pruned, unless the schema preserves unknown fields.
    Unset,
    /// `true`: other keys are kept, but the objects under them are emptied.
    Allowed,
    /// `false`: other keys are refused.
    Forbidden,
    /// Other keys hold values of this schema.
    Schema(&'static Schema),
}

/// `x-kubernetes-list-type`.
#[derive(Clone, Copy)]
pub enum ListType {
    /// Items have no identity.
    Atomic,
    /// No two items are equal.
    Set,
    /// No two items have the same values under these keys.
    Map(&'static [&'static str]),
}

/// A format's name as the CRD spells it, and its test.
#[derive(Clone, Copy)]
pub struct Format(pub &'static str, pub fn(&str) -> bool);

/// A constant JSON value.
pub enum Literal {
    /// Null.
    Null,
    /// A boolean.
    Bool(bool),
    /// A number without a fraction or exponent.
    Integer(i64),
    /// Any other number.
    Float(f64),
    /// A string.
    Text(&'static str),
    /// A list.
    List(&'static [Literal]),
    /// An object.
    Object(&'static [(&'static str, Literal)]),
}

impl Literal {
    /// The value as JSON.
    pub fn to_value(&self) -> Value {
        match *self {
            Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Integer(integer) => integer.into(),
            Self::Float(float) => float.into(),
            Self::Text(text) => text.into(),
            Self::List(items) => {
                let mut list = Vec::new();
                for item in items {
                    list.push(item.to_value());
                }
                Value::Array(list)
            }
            Self::Object(entries) => {
                let mut object = Object::new();
                for (key, value) in entries {
                    object.insert((*key).to_owned(), value.to_value());
                }
                Value::Object(object)
            }
        }
    }
}
