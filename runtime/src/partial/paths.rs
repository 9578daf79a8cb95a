//! Cursors as admission uses them: to name a field, and to fill in a whole object.

use crdsmith_engine::Segment;
use crdsmith_engine::managed::Structure;
use crdsmith_engine::schema::Schema;
use serde::ser::Error;

use super::place::{CursorStep, Draft};
use super::{Cursor, CursorPlace, CustomObject, HoldsPlace, Part, Untyped};
use crate::{Value, json_form, wire::packed};

/// A cursor at the root of this JSON, whose `set` leaves alone what has a value.
pub(crate) fn root<K: CustomObject>(json: Value) -> Cursor<'static, K> {
    let draft = Draft { only_fills: true, ..Draft::new(json) };
    Cursor::new(CursorPlace::root(draft, Structure(K::table().schema)))
}

/// A cursor at a top-level field of a resource whose schema is not known.
pub(crate) fn top_field(key: &str) -> Cursor<'static, Untyped> {
    let mut place = CursorPlace::root(Draft::new(Value::Null), Structure(&Schema::ANY));
    place.path = place.at_key(key).path;
    Cursor::new(place)
}

/// Supplies defaults. Within `defaults`, a cursor's `set` does nothing where the object has a value.
///
/// A mutator can also assign to the object's fields. But a required field that is missing reads as
/// zero, `false` or empty, so there only this can tell such a value from none, or supply one.
///
/// ```ignore
/// // It needs a generated type. The manual's page on admission has one that is compiled.
/// fill(object, |it| {
///     it.spec().paused().set(false);
///     it.metadata().labels().entry("tier").set("standard");
/// })?;
/// ```
///
/// # Errors
///
/// If a value has no JSON form, or `nth` names no item. The object is then left as it was.
pub fn fill<K: CustomObject>(
    object: &mut K,
    defaults: impl FnOnce(&mut Cursor<'_, K>),
) -> serde_json::Result<()> {
    let mut cursor = root::<K>(json_form::unmanaged(object)?);
    defaults(&mut cursor);
    match cursor.place().draft() {
        Draft { fault: Some(fault), .. } => Err(Error::custom(fault)),
        Draft { json, .. } => {
            let mut filled = K::from_json(json)?;
            packed::move_entries(object, &mut filled)?;
            *object = filled;
            Ok(())
        }
    }
}

/// The way to a cursor's place, which outlasts the cursor.
#[derive(Clone, Debug)]
pub(crate) struct Route(Vec<CursorStep>);

impl Route {
    pub fn of<T: Part>(cursor: &Cursor<'_, T>) -> Self {
        Self(cursor.place().path.clone())
    }

    /// The same way by keys and indices in one object. If that lacks an item which is named by its
    /// keys, the way ends at the list.
    pub fn steps_in(&self, object: &Value) -> Vec<Segment> {
        let mut here = object;
        let steps = self.0.iter().map_while(|step| {
            let plain = match step {
                CursorStep::Field { key, .. } => Segment::Key(key.clone()),
                CursorStep::Index(index) => Segment::Index(*index),
                CursorStep::Item { list, start } => {
                    Segment::Index(CursorStep::position(*list, start, here)?)
                }
            };
            here = step.get(here).unwrap_or(&Value::Null);
            Some(plain)
        });
        steps.collect()
    }
}
