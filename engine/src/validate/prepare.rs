//! What the server does to an object before it judges it: pruning, null handling and defaults.
//!
//! The server makes a pass for each (`pruning.Prune`, `objectmeta.Coerce`,
//! `PruneNonNullableNullsWithoutDefaults` and `defaulting.Default`, all in apiextensions-apiserver's
//! `pkg/apiserver/schema`). Here one pass does them all, and [`treatment`] decides for each entry.
//!
//! Most objects that a program validates need no change. [`is_prepared`] finds that out by the same
//! decisions, so that they need not be copied.

use serde_json::Value;

use super::{Cause, metadata};
use crate::retention::Retention;
use crate::schema::{Literal, Schema};
use crate::{ENVELOPE, Location, Object, entry};

/// How much of the server's work to do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Everything,
    /// Nothing is removed: unknown fields stay, and so do nulls without a default.
    DefaultsOnly,
}

/// What becomes of one entry of an object.
enum Treatment<'a> {
    Keep,
    Descend(Retention<'a>),
    /// The metadata of a resource, with what the CRD adds to its fixed schema.
    Metadata(Retention<'a>),
    DropNull,
    DropUnknown,
}

#[inline]
fn treatment<'a>(parent: Retention<'a>, key: &str, value: &Value, mode: Mode) -> Treatment<'a> {
    let declared = || parent.schema()?.child(key);
    if mode == Mode::DefaultsOnly {
        return declared()
            .map_or(Treatment::Keep, |child| Treatment::Descend(Retention::Declared(child)));
    }
    let is_dropped = |schema: &Schema<'_>| is_stray_null(schema, value) && schema.default.is_none();
    match parent.field(key) {
        Retention::Dropped => Treatment::DropUnknown,
        Retention::Whole if is_envelope(parent, key) => match declared() {
            Some(child) if is_dropped(child) => Treatment::DropNull,
            own if key == "metadata" => {
                Treatment::Metadata(own.map_or(Retention::Whole, Retention::Declared))
            }
            // The server refuses a null `kind` or `apiVersion` before a default could replace it.
            _ => Treatment::Keep,
        },
        Retention::Whole => Treatment::Keep,
        child if child.schema().is_some_and(is_dropped) => Treatment::DropNull,
        child => Treatment::Descend(child),
    }
}

fn is_envelope(parent: Retention<'_>, key: &str) -> bool {
    parent.schema().is_some_and(Schema::is_resource) && ENVELOPE.contains(&key)
}

fn is_stray_null(schema: &Schema<'_>, value: &Value) -> bool {
    value.is_null() && !schema.nullable
}

/// The default that replaces a null which is not allowed.
fn replacement<'a>(place: Retention<'a>, value: &Value) -> Option<&'a Literal<'a>> {
    place.schema().filter(|schema| is_stray_null(schema, value))?.default
}

/// The properties that have a default, with it.
fn defaults(place: Retention<'_>) -> impl Iterator<Item = (&str, &Schema<'_>, &Literal<'_>)> {
    let properties = place.schema().map_or(&[][..], |schema| schema.properties);
    properties.iter().filter_map(|&(key, schema)| Some((key, schema, schema.default?)))
}

/// Fills in the defaults below a value and removes nothing. Returns whether there was any to fill in.
pub fn fill_defaults(schema: &Schema<'_>, value: &mut Value) -> bool {
    let place = Retention::Declared(schema);
    let lacks_any = !is_prepared(place, value, Mode::DefaultsOnly);
    if lacks_any {
        prepare(place, value, &Location::Root, Mode::DefaultsOnly, &mut None);
    }
    lacks_any
}

/// Whether [`prepare`] would leave a value as it is.
pub(super) fn is_prepared(place: Retention<'_>, value: &Value, mode: Mode) -> bool {
    let is_done = |(key, value): (&String, &Value)| match treatment(place, key, value, mode) {
        Treatment::Keep => true,
        Treatment::Descend(child) => is_prepared(child, value, mode),
        Treatment::Metadata(own) => {
            metadata::is_tidy(value)
                && is_prepared(Retention::Declared(&metadata::SCHEMA), value, mode)
                && is_prepared(own, value, Mode::DefaultsOnly)
        }
        Treatment::DropNull | Treatment::DropUnknown => false,
    };
    match value {
        Value::Array(items) => items.iter().all(|item| is_prepared(place.item(), item, mode)),
        Value::Object(entries) => {
            defaults(place).all(|(key, ..)| entry(entries, key).is_some())
                && entries.iter().all(is_done)
        }
        _ => replacement(place, value).is_none(),
    }
}

/// Prunes and defaults a value. `unknown`, if given, gets a cause for each key that is pruned.
pub(super) fn prepare(
    place: Retention<'_>,
    value: &mut Value,
    at: &Location<'_>,
    mut mode: Mode,
    unknown: &mut Option<Vec<Cause>>,
) {
    if let Some(default) = replacement(place, value) {
        (*value, mode) = (default.to_value(), Mode::DefaultsOnly);
    }
    match value {
        Value::Object(entries) => prepare_entries(place, entries, at, mode, unknown),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                prepare(place.item(), item, &Location::Index(at, index), mode, unknown);
            }
        }
        _ => {}
    }
}

fn prepare_entries(
    place: Retention<'_>,
    entries: &mut Object,
    parent: &Location<'_>,
    mode: Mode,
    unknown: &mut Option<Vec<Cause>>,
) {
    let is_map = place.schema().and_then(Schema::values).is_some();
    entries.retain(|key, value| {
        let at = &if is_map { Location::Key(parent, key) } else { Location::Property(parent, key) };
        match treatment(place, key, value, mode) {
            Treatment::Keep => {}
            Treatment::Descend(child) => prepare(child, value, at, mode, unknown),
            Treatment::Metadata(own) => {
                // Only for a field that is unknown to metadata does the server bracket map keys.
                let field = if unknown.is_some() { format!("{at:#}") } else { String::new() };
                let at = &Location::Property(&Location::Root, &field);
                prepare(Retention::Declared(&metadata::SCHEMA), value, at, mode, unknown);
                metadata::tidy(value);
                prepare(own, value, at, Mode::DefaultsOnly, unknown);
            }
            Treatment::DropNull => return false,
            Treatment::DropUnknown => {
                if let Some(causes) = unknown {
                    causes.push(Cause::unknown_field(at));
                }
                return false;
            }
        }
        true
    });
    for (key, schema, default) in defaults(place) {
        if entry(entries, key).is_none() {
            let (mut value, at) = (default.to_value(), &Location::Property(parent, key));
            prepare(Retention::Declared(schema), &mut value, at, Mode::DefaultsOnly, unknown);
            entries.insert(key.to_owned(), value);
        }
    }
}
