//! How large the values of a schema can be: `SchemaDeclType` in `k8s.io/apiserver/pkg/cel/common`.

use std::ptr;

use crdsmith_engine::Release;
use crdsmith_engine::cel::properties;
use crdsmith_engine::schema::{Check, Literal, Schema, Type};

use crate::cel::ty::CelType;

/// The most bytes in a request, which bounds whatever the schema does not.
const REQUEST: u64 = 3 << 20;
/// The longest `metadata.name`.
const LONGEST_NAME: u64 = 253;

/// A node of a schema as the estimate sees it.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    schema: &'a Schema<'a>,
    role: DeclaredRole<'a>,
    pub release: Release,
}

#[derive(Clone, Copy)]
enum DeclaredRole<'a> {
    Plain,
    /// The `metadata` that the server puts in place of this one, which the CRD has.
    Metadata(&'a Schema<'a>),
    /// A string of at most this many characters, whatever its schema says.
    Capped(u64),
}

impl<'a> Declared<'a> {
    pub fn new(schema: &'a Schema<'a>, release: Release) -> Self {
        Self { schema, role: DeclaredRole::Plain, release }
    }

    /// The property with this key in the JSON, if rules can see it.
    pub fn property(self, key: &str) -> Option<Self> {
        let schema =
            properties::property(self.schema, key).filter(|it| CelType::of(it).is_some())?;
        let own = self.schema.property(key).unwrap_or(&Schema::ANY);
        let role = match self.role {
            // `cappedLengthStringType`. A generated name has at least one character more.
            DeclaredRole::Metadata(own) if self.release >= Release::V1_37 => {
                let longest = LONGEST_NAME - u64::from(key == "generateName");
                let stated = own.property(key).and_then(|it| stated_bound(it, Type::String));
                DeclaredRole::Capped(stated.unwrap_or(longest).min(longest))
            }
            _ if key == "metadata" && !ptr::eq(schema, own) => DeclaredRole::Metadata(own),
            _ => DeclaredRole::Plain,
        };
        Some(Self { schema, role, ..self })
    }

    /// The property with this name in a rule. `self.namespace` is allowed for
    /// `self.__namespace__`, but only the second has a size.
    pub(super) fn named(self, name: &str) -> Option<Self> {
        let key = properties::unescape(name);
        self.property(&key).filter(|_| properties::escape(&key) == name)
    }

    /// The items of a list, or the values of a map.
    pub fn element(self) -> Option<Self> {
        let schema = match self.schema.ty {
            Type::Array => self.schema.items?,
            Type::Object => properties::map_values(self.schema)?,
            _ => return None,
        };
        Some(Self::new(schema, self.release))
    }

    /// The keys of a map, which the server takes to be empty.
    pub(super) fn key(self) -> Option<Self> {
        static KEY: Schema = Schema { ty: Type::String, ..Schema::ANY };
        let is_map = self.schema.ty == Type::Object && self.element().is_some();
        is_map.then_some(Self { schema: &KEY, role: DeclaredRole::Capped(0), ..self })
    }

    /// How many of its values fit in one request: `maxCardinality`.
    pub fn most_in_a_request(self) -> u64 {
        REQUEST / (self.fewest_bytes() + 1)
    }

    /// `MaxElements`. It is 0 for a number, a boolean and an object with properties.
    pub(super) fn most(self) -> u64 {
        // The value's own quotes or brackets take two bytes.
        const ROOM: u64 = REQUEST - 2;
        self.bound().unwrap_or_else(|| match (self.schema.ty, self.element()) {
            (Type::Array, Some(items)) => ROOM / (items.fewest_bytes() + 1),
            (_, Some(values)) => ROOM / (values.fewest_bytes() + 6),
            _ => ROOM,
        })
    }

    /// The keyword to add, if only the size of a request bounds this node.
    pub(super) fn missing_bound(self) -> Option<&'static str> {
        self.bound().is_none().then_some(match self.schema.ty {
            Type::Array => "maxItems",
            Type::Object => "maxProperties",
            _ => "maxLength",
        })
    }

    fn bound(self) -> Option<u64> {
        let stated = match self.role {
            DeclaredRole::Capped(characters) => Some(characters),
            _ => stated_bound(self.schema, self.schema.ty),
        };
        let in_bytes = stated.map(|characters| characters.wrapping_mul(4));
        match (self.schema.ty, self.format()) {
            (Type::IntOrString, _) => in_bytes.filter(|_| self.release >= Release::V1_34),
            (Type::String, "byte") => stated,
            (Type::String, "duration" | "date-time") => Some(32),
            (Type::String, "date") => Some(12),
            (Type::String, _) => in_bytes.or_else(|| longest_allowed(self.schema)),
            (Type::Array | Type::Object, _) if self.element().is_some() => stated,
            _ => Some(0),
        }
    }

    /// `MinSerializedSize`.
    fn fewest_bytes(self) -> u64 {
        let field = |key: &&str| {
            let field = self.property(key).filter(|field| field.schema.default.is_none())?;
            // Two quotes, a colon and a comma.
            Some(key.len() as u64 + field.fewest_bytes() + 4)
        };
        match (self.schema.ty, self.format()) {
            (Type::String, "duration") => 3,
            (Type::String, "date") => 12,
            (Type::String, "date-time") => 21,
            (Type::Boolean, _) => 4,
            (Type::Object, _) => 2 + self.schema.required.iter().filter_map(field).sum::<u64>(),
            (Type::String | Type::Array, _) => 2,
            (Type::Integer | Type::Number | Type::IntOrString | Type::Any, _) => 1,
        }
    }

    fn format(self) -> &'a str {
        self.schema.format.map_or("", |(name, _)| name)
    }
}

/// `maxLength`, `maxItems` or `maxProperties`, whichever applies to the type.
fn stated_bound(schema: &Schema<'_>, ty: Type) -> Option<u64> {
    schema.checks.iter().find_map(|check| match (ty, check) {
        (Type::String | Type::IntOrString, Check::MaxLength(most))
        | (Type::Array, Check::MaxItems(most))
        | (Type::Object, Check::MaxProperties(most)) => Some(u64::try_from(*most).unwrap_or(0)),
        _ => None,
    })
}

fn longest_allowed(schema: &Schema<'_>) -> Option<u64> {
    let bytes = |entry: &Literal<'_>| if let Literal::Text(text) = entry { text.len() } else { 0 };
    schema.checks.iter().find_map(|check| match check {
        Check::Enum(entries) => entries.iter().map(bytes).max().map(|bytes| bytes as u64),
        _ => None,
    })
}
