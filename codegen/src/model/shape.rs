//! The Rust types that schemas become.

use crdsmith_compiler::schema::ListType;
use serde_json::Value;

/// The index of a shape in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ShapeId(pub usize);

/// The type of a field, without its optionality.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    Bool,
    Integer,
    Number,
    String,
    Timestamp,
    Date,
    Duration,
    Bytes,
    IntOrString,
    Quantity,
    Metadata,
    /// A free-form object.
    Object,
    /// A free-form value.
    Any,
    List(Box<Ty>),
    Map(Box<Ty>),
    /// An item or map value that may be null.
    OrNull(Box<Ty>),
    Shape(ShapeId),
    /// A Rust type that the settings give.
    Foreign(String),
}

impl Ty {
    /// The type inside any lists and maps.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::List(inner) | Self::Map(inner) | Self::OrNull(inner) => inner.innermost(),
            other => other,
        }
    }

    /// The struct or enum inside any lists and maps.
    pub fn shape(&self) -> Option<ShapeId> {
        match self.innermost() {
            Self::Shape(id) => Some(*id),
            _ => None,
        }
    }
}

/// Whether a field can be absent or null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Presence {
    /// `T`.
    Required,
    /// `Option<T>`, where `None` is null.
    RequiredOrNull,
    /// `Option<T>`, where `None` is absent.
    Optional,
    /// `Nullable<T>`.
    OptionalOrNull,
}

impl Presence {
    pub fn is_required(self) -> bool {
        matches!(self, Self::Required | Self::RequiredOrNull)
    }
}

/// A field of a struct. Its documentation is part of its identity, so that it is true wherever
/// the struct is used.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field<'a> {
    pub key: &'a str,
    pub ty: Ty,
    pub presence: Presence,
    /// Whether the value is in a `Box`, as every optional struct is but a root's spec and status.
    /// A size threshold would change a field's type as its CRD grows.
    pub is_boxed: bool,
    /// What the server puts in its place, with the defaults inside that filled in too.
    pub default: Option<Value>,
    /// How the items are told apart, for each list or map from the outermost on.
    pub list_types: Vec<&'a ListType>,
    pub description: Option<&'a str>,
    /// The description of the struct or enum inside, which for a list is that of its items.
    pub type_description: Option<&'a str>,
    /// Constraints and the default, as Markdown sentences.
    pub facts: Vec<String>,
    pub attributes: Vec<&'a str>,
    pub names: FieldNames,
}

impl<'a> Field<'a> {
    /// What the CRD says of the struct or enum inside. Where that is the field's own description, the
    /// field shows all of it, and this is its first paragraph.
    pub fn type_summary(&self) -> Option<&'a str> {
        let text = self.type_description?;
        Some(if matches!(self.ty, Ty::Shape(_)) { text.split("\n\n").next()? } else { text })
    }
}

/// Fields of a struct of which at most one may be set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Union<'a> {
    /// Their keys, in order. There are at least two.
    pub members: Vec<&'a str>,
    /// The key of an enum field that must name the member, and its value for each member.
    pub discriminator: Option<(&'a str, Vec<&'a str>)>,
}

/// The Rust names that belong to a field. Until a struct is named, only those from the settings are set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct FieldNames {
    pub field: String,
    /// Of the struct or enum inside.
    pub ty: String,
    /// Whether the settings gave that name.
    pub is_type_given: bool,
    /// Of the module that holds the types of that struct's own fields.
    pub module: String,
}

/// What a shape holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Body<'a> {
    Struct {
        /// Sorted by key.
        fields: Vec<Field<'a>>,
        /// Whether the server keeps unknown fields here.
        open: bool,
    },
    Enum(Vec<&'a str>),
}

/// A struct or enum. Equal shapes have one definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape<'a> {
    pub body: Body<'a>,
    /// The kind and key, if this is the type of a top-level field. Those are named after their kind,
    /// which is what people look for in a log, so no other kind shares one.
    pub top_level: Option<(&'a str, &'a str)>,
    pub unions: Vec<Union<'a>>,
    pub derives: Vec<&'a str>,
    pub attributes: Vec<&'a str>,
    /// The source schema, if the shape implements `JsonSchema`.
    pub json_schema: Option<Value>,
}

impl<'a> Shape<'a> {
    /// A struct's fields; an enum has none.
    pub fn fields(&self) -> &[Field<'a>] {
        match &self.body {
            Body::Struct { fields, .. } => fields,
            Body::Enum(_) => &[],
        }
    }

    /// The field with this JSON key.
    pub fn field(&self, key: &str) -> Option<&Field<'a>> {
        self.fields().iter().find(|field| field.key == key)
    }

    /// Whether it needs a module, for the types of its fields or for the enum of a union.
    pub fn has_inner_types(&self) -> bool {
        !self.unions.is_empty() || self.fields().iter().any(|field| field.ty.shape().is_some())
    }
}

/// Where a shape is defined: at its position if it has only one, and otherwise in [`SHARED`](super::SHARED).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Home {
    /// The module that holds the definition, from the root of the output.
    pub module: Vec<String>,
    pub name: String,
    /// The module that holds the types of its fields.
    pub inner: Vec<String>,
    /// How many of the first names in `module` are those of the module that has a file of its own.
    pub file_depth: usize,
    /// Present if it has several positions, each of which exports it.
    pub shared: Option<SharedName>,
}

impl Home {
    /// The module whose file holds the definition.
    pub fn file(&self) -> &[String] {
        &self.module[..self.file_depth]
    }
}

/// The name and the documentation of a shared definition.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SharedName {
    pub name: String,
    /// Markdown of our own.
    pub summary: String,
    /// Text from the CRD that holds for every position.
    pub description: Option<String>,
    /// Without that: the key of one position, and what the CRD says of it.
    pub quotation: Option<(String, String)>,
}
