//! Schemas to interned shapes.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use crdsmith_compiler::schema::{Crd, Schema, Type, Version};
use crdsmith_engine::schema::{self as compiled, Format};
use crdsmith_engine::{ENVELOPE, validate};
use serde_json::Value;

use super::facts::facts;
use super::overrides::{self, Overrides};
use super::shape::{Body, Field, FieldNames, Presence, Shape, ShapeId, Ty};
use super::unions;

/// How the pattern that controller-gen writes for a quantity begins.
const QUANTITY_PATTERN: &str = r"^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|";

static FREE_FORM: LazyLock<Schema> = LazyLock::new(Schema::default);

/// A schema with what the settings say about it.
#[derive(Clone, Copy)]
struct Position<'a, 'o> {
    schema: &'a Schema,
    json: &'a Value,
    overrides: &'o Overrides<'a>,
    /// The derives that apply here and below.
    derives: &'o [&'a str],
    /// The compiled form of the schema.
    compiled: &'a compiled::Schema<'a>,
    kind: &'a str,
    /// See [`Shape::top_level`].
    top_level: Option<(&'a str, &'a str)>,
}

#[derive(Default)]
pub(super) struct Lowering<'a> {
    /// The shapes that later ones may share.
    known: HashMap<Shape<'a>, ShapeId>,
    shapes: Vec<Shape<'a>>,
    /// Whether each position gets a shape of its own.
    shares_nothing: bool,
}

impl<'a> Lowering<'a> {
    /// A published crate shares no shapes, since a change at one position would part two types that
    /// its users may have taken for one.
    pub fn new(settings: &crate::Settings) -> Self {
        Self { shares_nothing: settings.non_exhaustive, ..Self::default() }
    }

    /// Keeps later shapes from sharing a definition with earlier ones.
    pub fn start_unit(&mut self) {
        self.known.clear();
    }

    pub fn finish(self) -> Vec<Shape<'a>> {
        self.shapes
    }

    /// The root struct of a version, without `apiVersion`, `kind` and `metadata`. It is never shared.
    pub fn root(
        &mut self,
        crd: &'a Crd,
        version: &'a Version,
        table: &validate::Version<'a>,
        overrides: &Overrides<'a>,
    ) -> ShapeId {
        let position = Position {
            schema: &version.schema,
            json: crd.schema_json(version),
            overrides,
            derives: &overrides.derives,
            compiled: table.schema,
            kind: &crd.kind,
            top_level: None,
        };
        let mut fields = self.fields(position, &ENVELOPE);
        if version.status && !version.schema.properties.contains_key("status") {
            fields.push(implied(
                "status",
                Ty::Any,
                "The status, which the schema does not describe.",
            ));
            fields.sort_by_key(|field| field.key);
        }
        // The server drops the status of a new object, and kube's `HasStatus` needs an `Option`.
        if let Some(status) = fields.iter_mut().find(|field| field.key == "status") {
            status.presence = Presence::Optional;
        }
        for field in &mut fields {
            field.is_boxed &= !["spec", "status"].contains(&field.key);
        }
        let open = version.schema.keeps_unknown();
        self.shapes.push(shape(position, Body::Struct { fields, open }));
        ShapeId(self.shapes.len() - 1)
    }

    /// What stands for the root of a kind that is the user's own type.
    pub fn empty_root(&mut self) -> ShapeId {
        let (unions, derives, attributes) = Default::default();
        let body = Body::Struct { fields: Vec::new(), open: false };
        self.shapes.push(Shape {
            body,
            top_level: None,
            unions,
            derives,
            attributes,
            json_schema: None,
        });
        ShapeId(self.shapes.len() - 1)
    }

    fn intern(&mut self, position: Position<'a, '_>, body: Body<'a>) -> Ty {
        if self.shares_nothing {
            self.shapes.push(shape(position, body));
            return Ty::Shape(ShapeId(self.shapes.len() - 1));
        }
        Ty::Shape(*self.known.entry(shape(position, body)).or_insert_with_key(|shape| {
            self.shapes.push(shape.clone());
            ShapeId(self.shapes.len() - 1)
        }))
    }

    fn fields(&mut self, parent: Position<'a, '_>, skipped: &[&str]) -> Vec<Field<'a>> {
        let properties =
            parent.schema.properties.iter().filter(|(key, _)| !skipped.contains(&key.as_str()));
        properties.map(|(key, schema)| self.field(parent, key, schema)).collect()
    }

    fn field(&mut self, parent: Position<'a, '_>, key: &'a str, schema: &'a Schema) -> Field<'a> {
        let overrides = parent.overrides.below(key);
        let position = Position {
            schema,
            json: &parent.json["properties"][key],
            overrides,
            derives: &[parent.derives, &overrides.derives].concat(),
            compiled: parent.compiled.property(key).unwrap_or(&compiled::Schema::ANY),
            kind: parent.kind,
            top_level: parent.compiled.is_root.then_some((parent.kind, key)),
        };
        let ty = self.ty(position, 0);
        // Reading fills in no defaults, so a field with one may be missing.
        let required = parent.schema.required.contains(key) && schema.default.is_none();
        let is_struct =
            matches!(ty, Ty::Shape(id) if matches!(self.shapes[id.0].body, Body::Struct { .. }));
        let mut default = schema.default.clone();
        default
            .iter_mut()
            .for_each(|default| _ = validate::fill_defaults(position.compiled, default));
        let containers = std::iter::successors(Some(schema), |schema| schema.element());
        Field {
            key,
            is_boxed: is_struct && (!required || schema.nullable),
            default,
            list_types: containers
                .filter(|it| it.element().is_some())
                .map(|it| &it.list_type)
                .collect(),
            presence: match (required, schema.nullable) {
                (true, true) if ty != Ty::Any => Presence::RequiredOrNull,
                (true, _) => Presence::Required,
                (false, false) => Presence::Optional,
                (false, true) => Presence::OptionalOrNull,
            },
            description: schema.description.as_deref(),
            type_description: ty.shape().and_then(|_| schema.innermost().description.as_deref()),
            facts: facts(schema, &ty),
            attributes: overrides.field_attributes.clone(),
            names: FieldNames {
                field: overrides.field_name.unwrap_or_default().to_owned(),
                ty: overrides.type_name.unwrap_or_default().to_owned(),
                is_type_given: overrides.type_name.is_some(),
                module: String::new(),
            },
            ty,
        }
    }

    /// `depth` counts the lists and maps between the field and this position.
    fn ty(&mut self, position: Position<'a, '_>, depth: usize) -> Ty {
        let schema = position.schema;
        if let Some((_, replacement)) = position.overrides.replace.filter(|(at, _)| *at == depth) {
            return Ty::Foreign(replacement.to_owned());
        }
        match schema.ty {
            Type::IntOrString => {
                let is_quantity = schema
                    .pattern
                    .as_ref()
                    .is_some_and(|pattern| pattern.starts_with(QUANTITY_PATTERN));
                if is_quantity { Ty::Quantity } else { Ty::IntOrString }
            }
            Type::Any => Ty::Any,
            Type::Boolean => Ty::Bool,
            Type::Integer => Ty::Integer,
            Type::Number => Ty::Number,
            Type::String => self.string(position),
            Type::Array => Ty::List(self.element(position, "items", depth)),
            Type::Object if schema.element().is_some() => {
                Ty::Map(self.element(position, "additionalProperties", depth))
            }
            Type::Object
                if schema.properties.is_empty()
                    && schema.keeps_unknown()
                    && !schema.embedded_resource =>
            {
                Ty::Object
            }
            Type::Object => self.object(position),
        }
    }

    fn element(&mut self, parent: Position<'a, '_>, keyword: &str, depth: usize) -> Box<Ty> {
        let schema = parent.schema.element().unwrap_or(&FREE_FORM);
        let json = &parent.json[keyword];
        let compiled =
            parent.compiled.items.or(parent.compiled.values()).unwrap_or(&compiled::Schema::ANY);
        let ty = self.ty(Position { schema, json, compiled, ..parent }, depth + 1);
        Box::new(if schema.nullable && ty != Ty::Any { Ty::OrNull(Box::new(ty)) } else { ty })
    }

    fn string(&mut self, position: Position<'a, '_>) -> Ty {
        let mut seen = BTreeSet::new();
        let values: Vec<_> = position
            .schema
            .allowed
            .iter()
            .filter_map(Value::as_str)
            .filter(|value| seen.insert(*value))
            .collect();
        if !values.is_empty() {
            return self.intern(position, Body::Enum(values));
        }
        match position.schema.format.as_deref().and_then(Format::named) {
            Some(Format::DateTime) => Ty::Timestamp,
            Some(Format::Date) => Ty::Date,
            Some(Format::Duration) => Ty::Duration,
            Some(Format::Byte) => Ty::Bytes,
            _ => Ty::String,
        }
    }

    fn object(&mut self, position: Position<'a, '_>) -> Ty {
        let schema = position.schema;
        let mut fields =
            self.fields(position, if schema.embedded_resource { &["metadata"] } else { &[] });
        if schema.embedded_resource {
            // They are optional because a write to `/status` is not checked for them.
            let implied = [
                implied(
                    "apiVersion",
                    Ty::String,
                    "The group and version of the embedded object. The server requires it.",
                ),
                implied(
                    "kind",
                    Ty::String,
                    "The kind of the embedded object. The server requires it.",
                ),
                implied("metadata", Ty::Metadata, "The metadata of the embedded object."),
            ];
            fields.extend(implied.into_iter().filter(|field| {
                field.key == "metadata" || !schema.properties.contains_key(field.key)
            }));
            fields.sort_by_key(|field| field.key);
        }
        let open = schema.keeps_unknown();
        self.intern(position, Body::Struct { fields, open })
    }
}

fn shape<'a>(position: Position<'a, '_>, body: Body<'a>) -> Shape<'a> {
    let (json_schema, derives): (Vec<_>, Vec<_>) =
        position.derives.iter().partition(|path| overrides::is_json_schema(path));
    let json_schema = (!json_schema.is_empty()).then(|| {
        let mut json = position.json.clone();
        if let Value::Object(keywords) = &mut json {
            // These belong to the field, which a user's own struct supplies.
            keywords.retain(|keyword, _| {
                !matches!(keyword.as_str(), "default" | "description" | "nullable")
            });
        }
        json
    });
    let attributes = position.overrides.attributes.clone();
    let unions = match &body {
        Body::Struct { fields, .. } if !position.compiled.is_root => {
            unions::find(position.compiled, fields, &position.overrides.unions)
        }
        _ => Vec::new(),
    };
    Shape { body, unions, top_level: position.top_level, derives, attributes, json_schema }
}

/// A field that the server adds to the schema.
fn implied(key: &'static str, ty: Ty, description: &'static str) -> Field<'static> {
    Field {
        key,
        is_boxed: ty == Ty::Metadata,
        ty,
        presence: Presence::Optional,
        default: None,
        list_types: Vec::new(),
        description: Some(description),
        type_description: None,
        facts: Vec::new(),
        attributes: Vec::new(),
        names: FieldNames::default(),
    }
}
