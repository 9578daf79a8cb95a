//! The types that the checker gives expressions, and how a schema maps to them.

use std::{fmt, ptr};

use crdsmith_engine::cel::properties;
use crdsmith_engine::schema::{Schema, Type};

#[derive(Clone)]
pub(super) enum CelType<'a> {
    /// Known only when the rule runs.
    Dyn,
    /// What an empty list, map or optional holds, until it meets one that has a type. An expression
    /// itself is `Dyn` instead.
    Open,
    /// A type without parts, by the name that signatures give it.
    Named(&'static str),
    List(Box<Self>),
    Map(Box<Self>, Box<Self>),
    Optional(Box<Self>),
    /// An object with properties.
    Object(&'a Schema<'a>),
}

impl<'a> CelType<'a> {
    pub const BOOL: Self = Self::Named("bool");
    pub const INT: Self = Self::Named("int");
    pub const STRING: Self = Self::Named("string");

    /// The type of a schema's values, unless rules cannot see them.
    pub fn of(schema: &'a Schema<'a>) -> Option<Self> {
        Some(match (schema.ty, properties::map_values(schema)) {
            (Type::Any, _) => return None,
            (Type::IntOrString, _) => Self::Dyn,
            (Type::Boolean, _) => Self::BOOL,
            (Type::Integer, _) => Self::INT,
            (Type::Number, _) => Self::Named("double"),
            (Type::String, _) => Self::Named(match schema.format {
                Some(("byte", _)) => "bytes",
                Some(("duration", _)) => "duration",
                Some(("date" | "date-time", _)) => "timestamp",
                _ => "string",
            }),
            (Type::Array, _) => Self::list(Self::of(schema.items?)?),
            (Type::Object, Some(values)) => Self::map(Self::STRING, Self::of(values)?),
            (Type::Object, None) => Self::Object(schema),
        })
    }

    pub fn list(items: Self) -> Self {
        Self::List(Box::new(items))
    }

    pub fn map(keys: Self, values: Self) -> Self {
        Self::Map(Box::new(keys), Box::new(values))
    }

    pub fn optional(value: Self) -> Self {
        Self::Optional(Box::new(value))
    }

    /// The type that holds the values of both, if the server takes the two to agree.
    pub fn unify(&self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            (Self::Open, ty) | (ty, Self::Open) => ty.clone(),
            (Self::Dyn, _) | (_, Self::Dyn) => Self::Dyn,
            (Self::Named(a), Self::Named(b)) if a == b => self.clone(),
            (Self::Named("null"), ty) | (ty, Self::Named("null")) if ty.may_be_null() => ty.clone(),
            (Self::List(a), Self::List(b)) => Self::list(a.unify(b)?),
            (Self::Optional(a), Self::Optional(b)) => Self::optional(a.unify(b)?),
            (Self::Map(a, x), Self::Map(b, y)) => Self::map(a.unify(b)?, x.unify(y)?),
            (Self::Object(a), Self::Object(b)) if ptr::eq(*a, *b) => self.clone(),
            (Self::Object(_), Self::Object(_)) => Self::Dyn,
            _ => return None,
        })
    }

    fn may_be_null(&self) -> bool {
        let scalars = ["bool", "int", "uint", "double", "string", "bytes"];
        !matches!(self, Self::Named(name) if scalars.contains(name))
    }

    /// How many types this one is made of.
    pub fn size(&self) -> usize {
        match self {
            Self::List(inner) | Self::Optional(inner) => 1 + inner.size(),
            Self::Map(keys, values) => 1 + keys.size() + values.size(),
            Self::Dyn | Self::Open | Self::Named(_) | Self::Object(_) => 1,
        }
    }
}

impl fmt::Display for CelType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dyn | Self::Open => f.write_str("dyn"),
            Self::Named(name) => f.write_str(name),
            Self::List(items) => write!(f, "list({items})"),
            Self::Map(keys, values) => write!(f, "map({keys}, {values})"),
            Self::Optional(value) => write!(f, "optional({value})"),
            Self::Object(_) => f.write_str("object"),
        }
    }
}
