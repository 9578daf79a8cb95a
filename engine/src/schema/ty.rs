//! The types of JSON values.

use serde_json::Value;

use crate::go;

/// The JSON values that a schema asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    /// None is stated.
    #[default]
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

impl Type {
    /// Those that the keyword `type` can name.
    pub const NAMED: [Self; 6] =
        [Self::Object, Self::Array, Self::String, Self::Integer, Self::Number, Self::Boolean];

    /// How the server names the type in "must be of type …".
    pub(crate) fn expected(self) -> &'static str {
        if self == Self::IntOrString { "integer,string" } else { self.keyword() }
    }

    /// The value of the keyword `type`, which is empty for the two that it cannot name.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Any | Self::IntOrString => "",
        }
    }

    /// The narrowest type of a value as it is written: `1.0` is a number. Null gives `Any`.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Any,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_i64() => Self::Integer,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    /// Whether every value of `other` is also of this type.
    pub fn includes(self, other: Self) -> bool {
        self == other
            || matches!(
                (self, other),
                (Self::Any, _)
                    | (Self::IntOrString, Self::Integer | Self::String)
                    | (Self::Number, Self::Integer)
            )
    }

    /// Whether a value is written as one of this type.
    pub fn holds(self, value: &Value) -> bool {
        self.includes(Self::of(value))
    }

    /// As [`Type::holds`], but with the server's leniency: `1.0` passes for an integer.
    pub fn admits(self, value: &Value) -> bool {
        self.holds(value)
            || self.includes(Self::Integer) && value.as_f64().and_then(go::as_integer).is_some()
    }

    /// Whether its values are strings, numbers or booleans.
    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::Any | Self::Object | Self::Array)
    }
}
