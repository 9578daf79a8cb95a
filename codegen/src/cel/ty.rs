//! The types that the checker gives expressions, and how a schema maps to them.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::{fmt, ptr};

use crate::schema::{Schema, Type};

/// The words that a property's name is escaped from.
const RESERVED: [&str; 21] = [
    "true",
    "false",
    "null",
    "in",
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
    "import",
    "let",
    "loop",
    "package",
    "namespace",
    "return",
    "var",
    "void",
    "while",
];

#[derive(Clone)]
pub(super) enum Ty<'a> {
    /// Known only when the rule runs.
    Dyn,
    /// A type without parts, by the name that signatures give it.
    Named(&'static str),
    List(Box<Self>),
    Map(Box<Self>, Box<Self>),
    Optional(Box<Self>),
    Object(Object<'a>),
}

/// An object with properties.
#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    pub schema: &'a Schema,
    /// Whether it is the root or an embedded resource.
    pub is_resource: bool,
}

impl<'a> Ty<'a> {
    pub const BOOL: Self = Self::Named("bool");
    pub const INT: Self = Self::Named("int");
    pub const STRING: Self = Self::Named("string");

    /// The type of a schema's values, unless rules cannot see them.
    pub fn of(schema: &'a Schema, is_root: bool) -> Option<Self> {
        if schema.int_or_string {
            return Some(Self::Dyn);
        }
        Some(match (schema.evident_type().or(is_root.then_some(Type::Object))?, schema.values()) {
            (Type::Boolean, _) => Self::BOOL,
            (Type::Integer, _) => Self::INT,
            (Type::Number, _) => Self::Named("double"),
            (Type::String, _) => Self::Named(match schema.format.as_deref() {
                Some("byte") => "bytes",
                Some("duration") => "duration",
                Some("date" | "date-time") => "timestamp",
                _ => "string",
            }),
            (Type::Array, _) => Self::list(Self::of(schema.items.as_deref()?, false)?),
            (Type::Object, Some(values)) if !is_root => {
                Self::map(Self::STRING, Self::of(values, false)?)
            }
            (Type::Object, _) => {
                Self::Object(Object { schema, is_resource: is_root || schema.embedded_resource })
            }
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
            (Self::Dyn, _) | (_, Self::Dyn) => Self::Dyn,
            (Self::Named(a), Self::Named(b)) if a == b => self.clone(),
            (Self::Named("null"), ty) | (ty, Self::Named("null")) if ty.may_be_null() => ty.clone(),
            (Self::List(a), Self::List(b)) => Self::list(a.unify(b)?),
            (Self::Optional(a), Self::Optional(b)) => Self::optional(a.unify(b)?),
            (Self::Map(a, x), Self::Map(b, y)) => Self::map(a.unify(b)?, x.unify(y)?),
            (Self::Object(a), Self::Object(b)) if ptr::eq(a.schema, b.schema) => self.clone(),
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
            Self::Dyn | Self::Named(_) | Self::Object(_) => 1,
        }
    }

    /// The objects in this type, not counting those within other objects.
    pub fn objects(&self) -> Vec<Object<'a>> {
        match self {
            Self::Object(object) => vec![*object],
            Self::List(inner) | Self::Optional(inner) => inner.objects(),
            Self::Map(keys, values) => [keys.objects(), values.objects()].concat(),
            Self::Dyn | Self::Named(_) => Vec::new(),
        }
    }
}

impl fmt::Display for Ty<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dyn => f.write_str("dyn"),
            Self::Named(name) => f.write_str(name),
            Self::List(items) => write!(f, "list({items})"),
            Self::Map(keys, values) => write!(f, "map({keys}, {values})"),
            Self::Optional(value) => write!(f, "optional({value})"),
            Self::Object(_) => f.write_str("object"),
        }
    }
}

/// What every resource shows its rules, whatever its schema says.
static RESOURCE: LazyLock<BTreeMap<String, Schema>> = LazyLock::new(|| {
    let string =
        |key: &str| (key.to_owned(), Schema { ty: Some(Type::String), ..Schema::default() });
    let metadata = Schema {
        ty: Some(Type::Object),
        properties: [string("name"), string("generateName")].into(),
        preserve_unknown: true,
        ..Schema::default()
    };
    [string("apiVersion"), string("kind"), ("metadata".to_owned(), metadata)].into()
});

impl<'a> Object<'a> {
    /// What tells this object's schema from every other.
    pub fn address(self) -> usize {
        ptr::from_ref(self.schema).addr()
    }

    /// The schema of a property, by its key in the JSON.
    pub fn property(self, key: &str) -> Option<&'a Schema> {
        let own = &self.schema.properties;
        // A schema that declares all of the standard fields keeps what else it says of `metadata`.
        let declares_all = || {
            let metadata = own.get("metadata").map(|metadata| &metadata.properties);
            RESOURCE.keys().all(|key| own.contains_key(key))
                && metadata
                    .is_some_and(|m| m.contains_key("name") && m.contains_key("generateName"))
        };
        RESOURCE.get(key).filter(|_| self.is_resource && !declares_all()).or_else(|| own.get(key))
    }

    /// The keys of all properties.
    pub fn keys(self) -> impl Iterator<Item = &'a str> {
        let own = &self.schema.properties;
        let added = RESOURCE.keys().filter(move |key| self.is_resource && !own.contains_key(*key));
        own.keys().chain(added).map(String::as_str)
    }

    /// The key that a name in a rule stands for.
    pub fn key_of<'n>(self, name: &'n str) -> Option<&'n str>
    where
        'a: 'n,
    {
        if name.contains("__") { self.keys().find(|key| escape(key) == name) } else { Some(name) }
    }
}

/// A property's key as rules spell it.
pub(super) fn escape(key: &str) -> String {
    if RESERVED.contains(&key) {
        return format!("__{key}__");
    }
    let key = key.replace("__", "__underscores__");
    key.replace('.', "__dot__").replace('-', "__dash__").replace('/', "__slash__")
}
