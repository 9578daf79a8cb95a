//! Holds each default against its own schema: `ValidateDefaults`, in apiextensions-apiserver's
//! `pkg/apiserver/schema/defaulting`.

use crdsmith_engine::retention::Retention;
use crdsmith_engine::schema::{self as engine, Type};
use crdsmith_engine::validate::{Cause, Reason, Sort, Version};
use crdsmith_engine::{ENVELOPE, Location, Release};
use serde_json::{Value, json};

use super::findings::LintFindings;
use crate::schema::Schema;

const AT: &Location<'_> = &Location::Property(&Location::Root, "default");

pub(super) fn check(source: &Schema, table: &Version<'_>, findings: &mut LintFindings) {
    // A default for a whole object must be a resource too.
    let root = engine::Schema { embedded: true, ..*table.schema };
    DefaultWalk { release: table.release, findings }.visit(source, &root, None);
}

struct DefaultWalk<'f> {
    release: Release,
    findings: &'f mut LintFindings,
}

impl DefaultWalk<'_> {
    /// Within a resource's `apiVersion`, `kind` or `metadata`, `envelope` is the way there from
    /// that resource.
    fn visit(
        &mut self,
        source: &Schema,
        schema: &engine::Schema<'_>,
        envelope: Option<&Location<'_>>,
    ) {
        if let Some(default) = schema.default {
            self.judge(source, schema, &default.to_value(), envelope);
        }
        for ((key, source), (_, property)) in source.properties.iter().zip(schema.properties) {
            let is_envelope = schema.embedded && ENVELOPE.contains(&key.as_str());
            let parent = envelope.or(is_envelope.then_some(&Location::Root));
            self.visit(source, property, parent.map(|it| Location::Property(it, key)).as_ref());
        }
        // The server does not look at defaults under `additionalProperties`.
        if let (Some(source), Some(items)) = (&source.items, schema.items) {
            self.visit(source, items, envelope.map(|it| Location::Index(it, 0)).as_ref());
        }
    }

    fn judge(
        &mut self,
        source: &Schema,
        schema: &engine::Schema<'_>,
        value: &Value,
        envelope: Option<&Location<'_>>,
    ) {
        let mut refuse = |why: String, help: &str| {
            let message = format!("the API server refuses this default: {why}");
            self.findings.refuse(&source.origin.key("default"), message, help);
        };
        if let Some(at) = envelope {
            if let Some(cause) = in_a_resource(value.clone(), at, self.release) {
                return refuse(cause.to_string(), "give a value that an object could have there");
            }
        } else if let Some(path) = first_pruned(Retention::Declared(schema), value, AT) {
            refuse(format!("`{path}` is not in the schema"), "declare the field, or remove it");
        }
        let causes = schema.validate_default(value, AT, self.release);
        // A rule or a pattern that cannot be compiled has been reported.
        let causes = causes.iter().filter(|cause| cause.sort != Sort::NotCompiled);
        // For a default, the server goes by `type` and passes over `x-kubernetes-int-or-string`.
        let (passed, refused): (Vec<_>, Vec<_>) = causes.partition(|cause| {
            matches!(cause.sort, Sort::WrongType { expected: Type::IntOrString, .. })
        });
        if let Some(cause) = refused.first() {
            let help = match cause.reason {
                Reason::Required => {
                    "add the field to this default; its own default does not count here"
                }
                _ => "change the default, or the schema",
            };
            refuse(cause.to_string(), help);
        } else if let Some(ty) = unmet_stated_type(source, value) {
            let why = format!("an integer or string in it is not of its `type: {}`", ty.keyword());
            refuse(why, "remove `type` from beside `x-kubernetes-int-or-string`");
        } else if let Some(cause) = passed.first() {
            let message =
                format!("the API server will refuse an object that takes this default: {cause}");
            self.findings.warn(&source.origin.key("default"), message, "change the default");
        }
    }
}

/// A `type` beside `x-kubernetes-int-or-string` that a part of a value does not have.
fn unmet_stated_type(schema: &Schema, value: &Value) -> Option<Type> {
    let own = schema.stated_type().filter(|_| schema.ty == Type::IntOrString && !value.is_null());
    own.filter(|ty| !ty.admits(value)).or_else(|| match value {
        Value::Object(entries) => {
            entries.iter().find_map(|(key, it)| unmet_stated_type(schema.child(key)?, it))
        }
        Value::Array(items) => {
            items.iter().find_map(|it| unmet_stated_type(schema.items.as_ref()?, it))
        }
        _ => None,
    })
}

/// The fault of a resource that has nothing but this value at this place.
fn in_a_resource(mut value: Value, mut at: &Location<'_>, release: Release) -> Option<Cause> {
    let mut resource = json!({ "apiVersion": "v1", "kind": "Any" });
    loop {
        (value, at) = match *at {
            Location::Property(Location::Root, key) => break resource[key] = value,
            Location::Property(parent, key) | Location::Key(parent, key) => {
                (json!({ key: value }), parent)
            }
            Location::Index(parent, _) => (json!([value]), parent),
            Location::Root => return None,
        };
    }
    let schema = engine::Schema { ty: Type::Object, embedded: true, ..engine::Schema::ANY };
    let causes = schema.validate(resource, &Location::Root, release);
    causes.into_iter().find(|cause| cause.sort != Sort::UnknownField)
}

/// The path of a field that the server would prune from a value.
fn first_pruned(place: Retention<'_>, value: &Value, at: &Location<'_>) -> Option<String> {
    match value {
        Value::Object(entries) => entries.iter().find_map(|(key, value)| {
            let at = &Location::Property(at, key);
            match place.field(key) {
                Retention::Dropped => Some(at.to_string()),
                inner => first_pruned(inner, value, at),
            }
        }),
        Value::Array(items) => (items.iter().enumerate()).find_map(|(index, item)| {
            first_pruned(place.item(), item, &Location::Index(at, index))
        }),
        _ => None,
    }
}
