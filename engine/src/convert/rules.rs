//! The rules between two versions. In every pair, the first is of the link's first version.

use serde_json::Value;

use super::kind::Hop;
use super::moves::Fields;
use super::undo::{self, is_undo};
use super::{Change, ConversionError, transfer};
use crate::Object;
use crate::path::{self, Step};

/// The moves that work within one object: the root, or each item of a list or value of a map.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a> {
    /// The path of that object.
    pub scopes: [&'a [Step<'a>]; 2],
    /// They apply all at once, so two fields can swap names.
    pub moves: &'a [Move<'a>],
}

/// Takes fields from one version and puts fields in the other.
#[derive(Clone, Copy, Debug)]
pub struct Move<'a> {
    /// The keys that lead from the scope to each field. Only functions and splits have several fields.
    pub fields: [&'a [&'a [&'a str]]; 2],
    /// How many lists or maps deep in the field are the values to change.
    pub each: usize,
    /// Without one, the value only moves.
    pub change: Option<Change<'a>>,
    /// Whether an original is kept only where the change gives no value at all.
    pub is_lossy: bool,
}

/// A field that the other version of a link has no place for.
#[derive(Clone, Copy, Debug)]
pub struct OwnField<'a> {
    /// The path of the innermost object around it that the other version has too, or that is a list
    /// item or map value.
    pub holder: &'a [Step<'a>],
    /// The keys that lead from there to the field.
    pub keys: &'a [&'a str],
}

impl<'a> OwnField<'a> {
    /// The object that the field is in, and its key there.
    pub(super) fn parent<'v>(&self, holder: &'v mut Object) -> Option<(&'v mut Object, &'a str)> {
        let (key, above) = self.keys.split_last()?;
        Some((above.iter().try_fold(holder, |object, key| object.inner(key))?, key))
    }

    /// Removes the field, and the objects within the holder that this empties.
    pub(super) fn remove(&self, holder: &mut Object) {
        let [key, rest @ ..] = self.keys else { return };
        if !rest.is_empty() {
            let Some(inner) = holder.inner(key).filter(|inner| !inner.is_empty()) else { return };
            Self { keys: rest, ..*self }.remove(inner);
            if !inner.is_empty() {
                return;
            }
        }
        holder.take(key);
    }
}

/// Takes an object across one link.
pub(super) fn apply(object: &mut Value, hop: Hop<'_>) -> Result<(), ConversionError> {
    let (from, to) = (hop.direction.from, hop.direction.to());
    let mut views = Views::default();
    if hop.link.sees_object() {
        // Whether an original must be kept depends on what the function back will see, and that is
        // the result of this very crossing. A trial on a copy gives it.
        views[from] = view(object.clone(), hop, from);
        let mut trial = object.clone();
        cross(&mut trial, hop, &views)?;
        views[to] = view(trial, hop, to);
    }
    cross(object, hop, &views)
}

/// The whole object on each side of a link, for functions. Each is null until it is known.
pub(super) type Views = [Value; 2];

fn view(mut object: Value, hop: Hop<'_>, side: usize) -> Value {
    undo::remove_where(&mut object, is_undo);
    object["apiVersion"] = hop.kind.versions[hop.link.versions[side]].table.api_version.into();
    object
}

/// What is done on arriving undoes, in the opposite order, what was done on leaving.
fn cross(object: &mut Value, hop: Hop<'_>, views: &Views) -> Result<(), ConversionError> {
    let (link, direction) = (hop.link, hop.direction);
    let (from, to) = (direction.from, direction.to());
    link.supplies[from].iter().rev().for_each(|supply| supply.withdraw(object, direction));
    for field in link.drops[from] {
        objects_at(object, field.holder).for_each(|holder| field.remove(holder));
    }
    link.ties[from].iter().for_each(|tie| tie.note(object, direction));
    for group in link.groups {
        objects_at(object, group.scopes[from])
            .try_for_each(|scope| transfer::transfer(scope, group, hop, views))?;
    }
    link.ties[to].iter().rev().for_each(|tie| tie.check(object));
    link.supplies[to].iter().try_for_each(|supply| supply.fill(object, direction))
}

pub(super) fn objects_at<'v>(
    object: &'v mut Value,
    path: &[Step<'_>],
) -> impl Iterator<Item = &'v mut Object> {
    path::select(object, path, is_undo).into_iter().filter_map(Value::as_object_mut)
}
