//! Kinds whose Rust type is the user's own: an override with `replace` and no path.
//!
//! Such a kind gets no structs. Its cursors still need to know the fields of each object in its schema,
//! so each distinct set of fields becomes an [`OwnObject`], for which an empty enum stands.

use std::collections::HashMap;

use crdsmith_compiler::schema::{Crd, ListType, Schema, Type, Version};
use crdsmith_compiler::select::{is_chosen, selects};
use crdsmith_engine::ENVELOPE;

use super::names::{NameSet, Style};
use crate::{Diagnostics, Layout, Override, Settings};

/// What a field of an own kind holds, as far as its cursor has further steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OwnPart {
    /// A scalar or free-form JSON.
    Plain,
    Metadata,
    /// An index into the model's own objects.
    Object(usize),
    Map(Box<Self>),
    Set,
    /// A list with this many keys, which is 0 if it has none.
    List(Box<Self>, usize),
}

/// The keys of an object's fields, and what each holds.
pub(crate) type OwnFields<'a> = Vec<(&'a str, OwnPart)>;

/// An object in the schema of an own kind.
pub(crate) struct OwnObject<'a> {
    pub name: String,
    pub fields: OwnFields<'a>,
    /// The helpers that it has, if it is a status.
    pub helpers: StatusHelpers,
}

/// What a status has that helpers work on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct StatusHelpers {
    pub has_conditions: bool,
    pub has_generation: bool,
}

/// The user's type for one version of a kind.
pub(crate) struct OwnType<'a> {
    /// Its Rust path.
    pub path: &'a str,
    pub fields: OwnFields<'a>,
    pub helpers: StatusHelpers,
}

/// The objects of all own kinds. Equal ones are there once.
#[derive(Default)]
pub(super) struct OwnObjects<'a> {
    pub all: Vec<OwnObject<'a>>,
    known: HashMap<(OwnFields<'a>, StatusHelpers), usize>,
    names: NameSet,
}

impl<'a> OwnObjects<'a> {
    /// The type at `path`, for this version of a kind.
    pub fn root(&mut self, path: &'a str, crd: &Crd, version: &'a Version) -> OwnType<'a> {
        let properties = &version.schema.properties;
        let helpers = properties.get("status").map(helpers).unwrap_or_default();
        let named = properties.iter().filter(|(key, _)| !ENVELOPE.contains(&key.as_str()));
        let mut fields = Vec::from_iter(named.map(|(key, field)| {
            let name = format!("{} {} {key}", crd.kind, version.name);
            let helpers = if key == "status" { helpers } else { StatusHelpers::default() };
            (key.as_str(), self.part(&name, field, helpers))
        }));
        fields.push(("metadata", OwnPart::Metadata));
        OwnType { path, fields, helpers }
    }

    /// An object is named after the `key` at which it is first met.
    fn part(&mut self, key: &str, schema: &'a Schema, helpers: StatusHelpers) -> OwnPart {
        let mut inner = |key: &str, schema| self.part(key, schema, StatusHelpers::default());
        match (schema.ty, schema.element(), &schema.list_type) {
            (Type::Array, _, ListType::Set) => OwnPart::Set,
            (Type::Array, Some(item), ListType::Map(keys)) => {
                OwnPart::List(inner(key, item).into(), keys.len())
            }
            (Type::Array, Some(item), _) => OwnPart::List(inner(key, item).into(), 0),
            (_, Some(value), _) => OwnPart::Map(inner(key, value).into()),
            _ if schema.properties.is_empty() => OwnPart::Plain,
            _ => {
                let fields = Vec::from_iter(
                    schema.properties.iter().map(|(key, field)| (key.as_str(), inner(key, field))),
                );
                OwnPart::Object(*self.known.entry((fields, helpers)).or_insert_with_key(
                    |(fields, _)| {
                        // The suffix keeps it from hiding a name that the cursors' macro uses.
                        let name = self
                            .names
                            .claim(Style::Type.plain(&format!("{key} fields")))
                            .replace('_', "");
                        self.all.push(OwnObject { name, fields: fields.clone(), helpers });
                        self.all.len() - 1
                    },
                ))
            }
        }
    }
}

fn helpers(status: &Schema) -> StatusHelpers {
    let item = status.properties.get("conditions").and_then(|list| list.items.as_deref());
    let is_condition =
        |item: &Schema| ["type", "status"].iter().all(|key| item.properties.contains_key(*key));
    let holds_number =
        |field: &Schema| matches!(field.ty, Type::Integer | Type::Number | Type::String);
    StatusHelpers {
        has_conditions: item.is_some_and(is_condition),
        has_generation: status.properties.get("observedGeneration").is_some_and(holds_number),
    }
}

/// Whether an override makes a type of the user's the kind.
fn is_own(entry: &Override) -> bool {
    entry.path.is_none() && entry.replace.is_some()
}

/// Reports what cannot be done with such overrides.
pub(super) fn check(crds: &[Crd], settings: &Settings, diagnostics: &mut Diagnostics) {
    let selected = |entry: &Override| {
        let all =
            crds.iter().flat_map(|crd| crd.versions.iter().map(move |version| (crd, version)));
        let all = all.filter(|(crd, version)| {
            selects(&entry.kind, crd, version) && is_chosen(settings, crd, version)
        });
        Vec::from_iter(all.map(|(crd, version)| format!("{}/{}", crd.kind, version.name)))
    };
    for (index, entry) in settings.overrides.iter().enumerate().filter(|(_, entry)| is_own(entry)) {
        let (versions, Some(path)) = (selected(entry), &entry.replace) else { continue };
        if !path.trim_start().starts_with("crate::") {
            let error = path.place().error(format!("`{path}` is not a path in your own crate"));
            diagnostics.push(error.help("begin it with `crate::`, and generate into the crate that defines the type; Rust allows the impls nowhere else"));
        }
        if settings.layout == Layout::Crate {
            let error = path.place().error(format!("a generated crate has no type `{path}`"));
            diagnostics.push(error.help(
                "write `layout = \"module\"`, with an `out` in the crate that defines the type",
            ));
        }
        if let [first, second, ..] = &versions[..] {
            let error = entry.kind.place().error(format!(
                "`{}` is both {first} and {second}, and one type can be only one of them",
                entry.kind
            ));
            diagnostics.push(error.help(format!(
                "give each version an override of its own, as in `kind = \"{first}\"`"
            )));
        }
        if settings.overrides[..index]
            .iter()
            .any(|other| is_own(other) && other.replace == entry.replace)
        {
            diagnostics.push(
                path.place()
                    .error(format!("`{path}` is already the type of another kind or version")),
            );
        }
        if !entry.derives.is_empty() || !entry.attributes.is_empty() {
            diagnostics.push(
                entry
                    .kind
                    .place()
                    .error("`derives` and `attributes` cannot be put on your own type")
                    .help("write them on the type itself"),
            );
        }
        let others = settings.overrides.iter().enumerate().filter(|(at, _)| *at != index);
        for (_, other) in
            others.filter(|(_, other)| selected(other).iter().any(|it| versions.contains(it)))
        {
            let error = other.kind.place().error(format!(
                "{} is your own type `{path}`, so no other override applies to it",
                versions[0]
            ));
            diagnostics.push(
                error.help("remove this override, or narrow its `kind` to the generated versions"),
            );
        }
    }
}
