//! JSON that can be a constant, which `serde_json::Value` cannot.

use std::hash::{Hash, Hasher};

use serde_json::Value;

/// A JSON value: a default, an entry of an `enum`, or a value in a conversion rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Literal<'a> {
    /// Null.
    Null,
    /// A boolean.
    Bool(bool),
    /// A number without a fraction or exponent.
    Integer(i64),
    /// Any other number.
    Number(Float),
    /// A string.
    Text(&'a str),
    /// A list.
    List(&'a [Literal<'a>]),
    /// An object, sorted by key.
    Object(&'a [(&'a str, Literal<'a>)]),
}

impl Literal<'_> {
    /// The value as JSON.
    pub fn to_value(&self) -> Value {
        match *self {
            Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Integer(integer) => integer.into(),
            Self::Number(Float(float)) => float.into(),
            Self::Text(text) => text.into(),
            Self::List(items) => items.iter().map(Self::to_value).collect(),
            Self::Object(entries) => {
                entries.iter().map(|(key, value)| (*key, value.to_value())).collect()
            }
        }
    }
}

/// A float that is equal to another if their bits are, so that what holds it can be hashed.
#[derive(Clone, Copy, Debug)]
pub struct Float(pub f64);

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Float {}

impl Hash for Float {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}
