//! Hands what did not fit up to the nearest struct, which is the only place that can keep it.
//!
//! All of this is off the path of an object that fits. None of it is generic, so it is compiled once.

use crdsmith_engine::Segment;

use super::kept::{Kept, restore};
use super::survey::raw_misfits;
use super::write::{field_json, json_of};
use super::{List, Map, Slot, Struct, Target, View};
use crate::Value;
use crate::misfit::{JsonType, MisfitCause, RawMisfit};

/// The parts of one input value that its type could not take. An empty `Unread` says that a struct
/// inside the value has kept such a part.
#[derive(Default)]
pub(super) struct Unread {
    pub kept: Vec<Kept>,
    /// Whether the type took none of the value, and so still holds a placeholder.
    pub is_refused: bool,
}

/// The result of reading one value. Most values fit, so the box keeps this to one register.
pub(super) type ReadOutcome = Option<Box<Unread>>;

impl Unread {
    #[cold]
    pub fn refused(original: Value, expected: &'static str) -> ReadOutcome {
        let problem = MisfitCause::Mismatch { expected, found: JsonType::of(&original) };
        let kept = vec![Kept::new(Some(original), None, Some(problem))];
        Some(Box::new(Self { kept, is_refused: true }))
    }

    /// The type took the value, but would write it otherwise.
    #[cold]
    pub fn inexact(
        original: Value,
        as_read: View<'_>,
        problem: Option<MisfitCause>,
    ) -> ReadOutcome {
        let kept = vec![Kept::new(Some(original), json_of(&as_read), problem)];
        Some(Box::new(Self { kept, is_refused: false }))
    }

    /// Adds the unread parts of a map's value to those of the map.
    #[cold]
    pub fn of_entry(self, key: &str, outer: &mut ReadOutcome) {
        let outer = outer.get_or_insert_default();
        for mut kept in self.kept {
            if self.is_refused && kept.original == Some(Value::Null) {
                kept.raw_misfits[0].problem = MisfitCause::Null;
            }
            kept.keys.insert(0, key.to_owned());
            outer.kept.push(kept);
        }
    }

    /// Notes, at the end of a map, that some of its entries did fit.
    #[cold]
    pub fn note_siblings(&mut self) {
        self.kept.iter_mut().filter(|it| it.keys.len() == 1).for_each(|it| it.had_siblings = true);
    }

    /// Gives the unread parts of a field to its struct.
    #[cold]
    pub fn of_field(mut self, key: &str, fields: &mut dyn Struct) {
        if self.is_refused {
            mark_placeholders(fields, key);
            self.kept[0].as_read = field_json(fields, key);
        }
        if !self.kept.is_empty() {
            fields.unknown_fields_mut().keep(key, self.kept);
        }
    }
}

/// Removes a map's placeholder for a value that it refused.
#[cold]
pub(super) fn settle_entry(map: &mut dyn Map, key: &str, inner: Unread, outer: &mut ReadOutcome) {
    if inner.is_refused {
        map.remove(Some(key));
    }
    inner.of_entry(key, outer);
}

/// Keeps a whole list. `items` are the unread parts of some of its items, by their index in the input.
#[cold]
pub(super) fn of_list(list: &dyn List, items: Vec<(usize, Unread)>) -> ReadOutcome {
    if items.iter().all(|(_, item)| item.kept.is_empty()) {
        return Some(Box::default());
    }
    let refused = items.iter().filter(|(_, item)| item.is_refused).count();
    let mut typed = (0..list.count()).map(|index| list.item(index));
    let (mut items, mut original, mut found) =
        (items.into_iter().peekable(), Vec::new(), Vec::new());
    for index in 0..list.count() + refused {
        let item = items.next_if(|(at, _)| *at == index).map(|(_, item)| item).unwrap_or_default();
        let view =
            if item.is_refused { View::Absent } else { typed.next().unwrap_or(View::Absent) };
        original.push(restore(json_of(&view), &item.kept).unwrap_or_default());
        // The list speaks for the structs in it too, as it alone knows their indices in the input.
        let own = item.kept.into_iter().flat_map(|Kept { keys, raw_misfits, .. }| {
            raw_misfits
                .into_iter()
                .map(move |misfit| misfit.within(keys.iter().cloned().map(Segment::Key)))
        });
        found.extend(
            own.chain(raw_misfits(view))
                .map(|misfit: RawMisfit| misfit.within([Segment::Index(index)])),
        );
    }
    let kept = Kept {
        raw_misfits: found,
        ..Kept::new(Some(original.into()), json_of(&View::List(list)), None)
    };
    Some(Box::new(Unread { kept: vec![kept], is_refused: false }))
}

/// Notes that a required field was not in the input, so that its placeholder is never written.
#[cold]
pub(super) fn mark_missing(fields: &mut dyn Struct, key: &str) {
    mark_placeholders(fields, key);
    let placeholder = field_json(fields, key);
    let problem = MisfitCause::Missing(placeholder.as_ref().map_or(JsonType::Null, JsonType::of));
    let kept = Kept::new(None, placeholder, Some(problem));
    fields.unknown_fields_mut().keep(key, vec![kept]);
}

/// A placeholder that is a struct has placeholders of its own, which must not be written either
/// once the program sets some other field in it.
fn mark_placeholders(fields: &mut dyn Struct, key: &str) {
    if let Some(Target::Own(field)) = fields.field_mut(key)
        && matches!(field.view(), View::Struct(_))
        && let Slot::Struct(inner) = field.slot()
    {
        inner.layout().required.iter().for_each(|key| mark_missing(inner, key));
    }
}

/// Notes a null in an optional field, whose `None` would be written as absent.
#[cold]
pub(super) fn mark_null(fields: &mut dyn Struct, key: &str) {
    // kube needs a root's `status` to be an `Option`, even where its schema allows a null.
    let schema = fields.layout().table.and_then(|table| table.schema.property(key));
    let problem = (!schema.is_some_and(|schema| schema.nullable)).then_some(MisfitCause::Null);
    fields.unknown_fields_mut().keep(key, vec![Kept::new(Some(Value::Null), None, problem)]);
}
