//! What the server does to an object before it judges it: pruning, null handling and defaults.
//!
//! The server makes a pass for each (`pruning.Prune`, `objectmeta.Coerce`,
//! `PruneNonNullableNullsWithoutDefaults` and `defaulting.Default`, all in apiextensions-apiserver's
//! `pkg/apiserver/schema`). Here one pass does them all, and [`treatment`] decides for each entry.
//!
//! Most objects that a program validates need no change. [`is_prepared`] finds that out by the same
//! decisions, so that they need not be copied.

use serde_json::Value;

use super::{Cause, Reason, Subject, Unknown, metadata};
use crate::retention::Retention;
use crate::schema::{Literal, Schema};
use crate::{ENVELOPE, Location, Object, entry};

/// How much of the server's work to do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Everything,
    /// Nothing is removed: unknown fields stay, and so do nulls without a default.
    DefaultsOnly,
    /// The same, except that metadata is read as `ObjectMeta`, as it is in any write.
    Apply,
}

/// The most that defaults may add to an object that is judged, in values and in each 100 bytes of text.
/// Each item of a list takes its own copy of a default, so a small object can ask for far more than any server stores.
const MOST_FROM_DEFAULTS: usize = 500_000;

/// What preparing an object has found. The default looks for nothing, and has no limit.
#[derive(Default)]
pub(super) struct Notes {
    /// A cause for each key that is pruned, if those are wanted.
    unknown: Option<Vec<Cause>>,
    /// How much defaults have added, if there is a limit to that.
    added: Option<usize>,
}

impl Notes {
    /// For an object that is to be judged.
    pub fn for_verdict(unknown: Unknown) -> Self {
        Self { unknown: (unknown == Unknown::Refuse).then(Vec::new), added: Some(0) }
    }

    fn has_room_for(&mut self, default: &Literal<'_>) -> bool {
        fn size(literal: &Literal<'_>) -> usize {
            1 + match literal {
                Literal::Text(text) => text.len() / 100,
                Literal::List(items) => items.iter().map(size).sum(),
                Literal::Object(entries) => entries.iter().map(|(_, it)| size(it)).sum(),
                _ => 0,
            }
        }
        if !self.is_too_large()
            && let Some(added) = &mut self.added
        {
            *added += size(default);
        }
        !self.is_too_large()
    }

    /// Whether some defaults were left out, so that the object cannot be judged.
    pub fn is_too_large(&self) -> bool {
        self.added.is_some_and(|added| added > MOST_FROM_DEFAULTS)
    }

    pub fn into_causes(self) -> impl Iterator<Item = Cause> {
        let too_large = self.is_too_large().then(|| {
            let why = format!("its defaults would add more than {MOST_FROM_DEFAULTS} values");
            Cause::new(Reason::TooLong, Subject::default(), &Value::Null, &why)
        });
        self.unknown.into_iter().flatten().chain(too_large)
    }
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
    if mode == Mode::DefaultsOnly
        || mode == Mode::Apply && !(key == "metadata" && is_envelope(parent, key))
    {
        return declared()
            .map_or(Treatment::Keep, |child| Treatment::Descend(Retention::Declared(child)));
    }
    let is_dropped = |schema: &Schema<'_>| is_stray_null(schema, value) && schema.default.is_none();
    match parent.field(key) {
        Retention::Dropped => Treatment::DropUnknown,
        Retention::Whole if is_envelope(parent, key) => match declared() {
            Some(child) if is_dropped(child) && mode == Mode::Apply && !is_root(parent) => {
                Treatment::Keep
            }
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

fn is_root(place: Retention<'_>) -> bool {
    place.schema().is_some_and(|it| it.is_root)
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
        prepare(place, value, &Location::Root, Mode::DefaultsOnly, &mut Notes::default());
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
                && is_prepared(Retention::Declared(&metadata::SCHEMA), value, Mode::Everything)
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

/// Prunes and defaults a value.
pub(super) fn prepare(
    place: Retention<'_>,
    value: &mut Value,
    at: &Location<'_>,
    mut mode: Mode,
    notes: &mut Notes,
) {
    if let Some(default) = replacement(place, value).filter(|it| notes.has_room_for(it)) {
        (*value, mode) = (default.to_value(), Mode::DefaultsOnly);
    }
    match value {
        Value::Object(entries) => prepare_entries(place, entries, at, mode, notes),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                prepare(place.item(), item, &Location::Index(at, index), mode, notes);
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
    notes: &mut Notes,
) {
    let is_map = place.schema().and_then(Schema::values).is_some();
    entries.retain(|key, value| {
        let at = &if is_map { Location::Key(parent, key) } else { Location::Property(parent, key) };
        match treatment(place, key, value, mode) {
            Treatment::Keep => {}
            Treatment::Descend(child) => prepare(child, value, at, mode, notes),
            Treatment::Metadata(own) => {
                // Only for a field that is unknown to metadata does the server bracket map keys.
                let field = if notes.unknown.is_some() { format!("{at:#}") } else { String::new() };
                let at = &Location::Property(&Location::Root, &field);
                // In an apply, the CRD's own schema sees the fields of embedded metadata as they were written.
                let declared = own.schema().filter(|_| mode == Mode::Apply && !is_root(place));
                let keys = declared.iter().flat_map(|it| it.properties).map(|(key, _)| *key);
                let written =
                    Vec::from_iter(keys.filter_map(|key| Some((key, value.get(key)?.clone()))));
                prepare(Retention::Declared(&metadata::SCHEMA), value, at, Mode::Everything, notes);
                metadata::tidy(value);
                written.into_iter().for_each(|(key, field)| value[key] = field);
                prepare(own, value, at, Mode::DefaultsOnly, notes);
            }
            Treatment::DropNull => return false,
            Treatment::DropUnknown => {
                if let Some(causes) = &mut notes.unknown {
                    causes.push(Cause::unknown_field(at));
                }
                return false;
            }
        }
        true
    });
    for (key, schema, default) in defaults(place) {
        if entry(entries, key).is_none() && notes.has_room_for(default) {
            let (mut value, at) = (default.to_value(), &Location::Property(parent, key));
            prepare(Retention::Declared(schema), &mut value, at, Mode::DefaultsOnly, notes);
            entries.insert(key.to_owned(), value);
        }
    }
}
