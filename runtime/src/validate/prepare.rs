//! What the server does to an object before it judges it: pruning, null handling and defaults.

use super::super::{Object, Value};
use super::{Additional, Cause, Path, Reason, Schema, Type, metadata};

/// The schema of what has none: objects are emptied.
static UNDESCRIBED: Schema = Schema::ANY;

/// What happens to a key that the schema does not describe.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Prune,
    /// It stays, but pruning resumes inside declared properties.
    Preserve,
    /// It stays at every depth, and so do nulls without a default.
    DefaultsOnly,
}

impl Mode {
    fn at(self, schema: &Schema) -> Self {
        if self == Self::Prune && schema.preserve_unknown { Self::Preserve } else { self }
    }
}

/// What becomes of one entry of an object.
enum Fate {
    Keep,
    Descend(&'static Schema, Mode),
    /// The metadata of a resource, with what the CRD adds to its fixed schema.
    Metadata(Option<&'static Schema>),
    DropNull,
    DropUnknown,
}

fn fate(schema: &Schema, is_root: bool, key: &str, value: &Value, mode: Mode) -> Fate {
    let child = schema.child(key);
    let is_standard =
        (is_root || schema.embedded) && matches!(key, "apiVersion" | "kind" | "metadata");
    match (child, mode) {
        (Some(child), Mode::DefaultsOnly) => Fate::Descend(child, mode),
        (None, Mode::DefaultsOnly) => Fate::Keep,
        (Some(child), _) if is_stray_null(child, value) && child.default.is_none() => {
            Fate::DropNull
        }
        _ if is_standard && key == "metadata" => Fate::Metadata(child),
        // The server refuses a null `kind` or `apiVersion` before a default could replace it.
        _ if is_standard && value.is_null() => Fate::Keep,
        (Some(child), _) => Fate::Descend(child, Mode::Prune),
        (None, _) if is_standard => Fate::Keep,
        (None, _) if !matches!(schema.additional, Additional::Unset) => {
            Fate::Descend(&UNDESCRIBED, Mode::Prune)
        }
        (None, Mode::Preserve) => Fate::Keep,
        (None, Mode::Prune) => Fate::DropUnknown,
    }
}

fn is_stray_null(schema: &Schema, value: &Value) -> bool {
    value.is_null() && !schema.nullable
}

fn item_schema(schema: &Schema, mode: Mode) -> Option<&'static Schema> {
    match schema.items {
        // The server refuses a CRD with a list that does not describe its items; we leave it free.
        None if mode == Mode::Prune && schema.ty != Type::Array => Some(&UNDESCRIBED),
        items => items,
    }
}

/// Whether [`prepare`] would leave a value as it is, so that it need not be copied.
pub(super) fn is_prepared(schema: &Schema, value: &Value, is_root: bool, mode: Mode) -> bool {
    let mode = mode.at(schema);
    match value {
        Value::Null => schema.nullable || schema.default.is_none(),
        Value::Array(items) => {
            let Some(schema) = item_schema(schema, mode) else { return true };
            for item in items {
                if !is_prepared(schema, item, false, mode) {
                    return false;
                }
            }
            true
        }
        Value::Object(entries) => {
            for (key, property) in schema.properties {
                if property.default.is_some() && !entries.contains_key(*key) {
                    return false;
                }
            }
            for (key, value) in entries {
                let is_done = match fate(schema, is_root, key, value, mode) {
                    Fate::Keep => true,
                    Fate::Descend(child, mode) => is_prepared(child, value, false, mode),
                    Fate::Metadata(own) => {
                        let own = own.unwrap_or(&UNDESCRIBED);
                        metadata::is_tidy(value)
                            && is_prepared(&metadata::SCHEMA, value, false, Mode::Prune)
                            && is_prepared(own, value, false, Mode::DefaultsOnly)
                    }
                    Fate::DropNull | Fate::DropUnknown => false,
                };
                if !is_done {
                    return false;
                }
            }
            true
        }
        _ => true,
    }
}

/// Prunes and defaults a value. `unknown`, if given, gets a cause for each key that is pruned.
pub(super) fn prepare(
    schema: &Schema,
    value: &mut Value,
    path: &Path<'_>,
    mode: Mode,
    unknown: &mut Option<Vec<Cause>>,
) {
    let mut mode = mode.at(schema);
    if let Some(default) = schema.default
        && is_stray_null(schema, value)
    {
        (*value, mode) = (default.to_value(), Mode::DefaultsOnly);
    }
    match (value, item_schema(schema, mode)) {
        (Value::Object(entries), _) => prepare_entries(schema, entries, path, mode, unknown),
        (Value::Array(items), Some(schema)) => {
            for (index, item) in items.iter_mut().enumerate() {
                prepare(schema, item, &Path::Index(path, index), mode, unknown);
            }
        }
        _ => {}
    }
}

fn prepare_entries(
    schema: &Schema,
    entries: &mut Object,
    parent: &Path<'_>,
    mode: Mode,
    unknown: &mut Option<Vec<Cause>>,
) {
    let mut dropped = Vec::new();
    for (key, value) in &mut *entries {
        let path = &match schema.additional {
            Additional::Schema(_) => Path::Key(parent, key),
            _ => Path::Property(parent, key),
        };
        match fate(schema, matches!(parent, Path::Root), key, value, mode) {
            Fate::Keep => {}
            Fate::Descend(child, mode) => prepare(child, value, path, mode, unknown),
            Fate::Metadata(own) => {
                // Only for a field that is unknown to metadata does the server bracket map keys.
                let field = if unknown.is_some() { format!("{path:#}") } else { String::new() };
                let path = &Path::Property(&Path::Root, &field);
                prepare(&metadata::SCHEMA, value, path, Mode::Prune, unknown);
                metadata::tidy(value);
                prepare(own.unwrap_or(&UNDESCRIBED), value, path, Mode::DefaultsOnly, unknown);
            }
            Fate::DropNull => dropped.push(key.clone()),
            Fate::DropUnknown => {
                dropped.push(key.clone());
                if let Some(causes) = unknown {
                    let field = path.to_string();
                    causes.push(Cause::new(Reason::Forbidden, &field, value, "unknown field"));
                }
            }
        }
    }
    for key in &dropped {
        entries.remove(key.as_str());
    }
    for (key, property) in schema.properties {
        if let Some(default) = property.default
            && !entries.contains_key(*key)
        {
            let mut value = default.to_value();
            let path = &Path::Property(parent, key);
            prepare(property, &mut value, path, Mode::DefaultsOnly, unknown);
            entries.insert((*key).to_owned(), value);
        }
    }
}
