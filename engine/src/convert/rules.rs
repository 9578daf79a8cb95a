//! The rules between two versions. In every pair, the first is of the link's first version.

use serde_json::Value;

use super::kind::Hop;
use super::moves::{Direction, Fields};
use super::undo::{Undo, is_undo};
use super::{Change, ConversionError, transfer};
use crate::Object;
use crate::path::{self, Step};
use crate::schema::Literal;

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
    /// The keys that lead from the scope to each field. Only functions have several fields.
    pub fields: [&'a [&'a [&'a str]]; 2],
    /// How many lists or maps deep in the field are the values to change.
    pub each: usize,
    /// Without one, the value only moves.
    pub change: Option<Change<'a>>,
}

/// The value for a field that an object arrives without.
#[derive(Clone, Copy, Debug)]
pub struct Supply<'a> {
    /// The path of the object that holds the field.
    pub parent: &'a [Step<'a>],
    /// The field's key.
    pub key: &'a str,
    /// The value.
    pub value: &'a Literal<'a>,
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
    let (link, direction) = (hop.link, hop.direction);
    for supply in link.supplies[direction.from].iter().rev() {
        objects_at(object, supply.parent).for_each(|fields| supply.withdraw(fields, direction));
    }
    link.ties[direction.from].iter().for_each(|tie| tie.note(object, direction));
    for group in link.groups {
        objects_at(object, group.scopes[direction.from])
            .try_for_each(|scope| transfer::transfer(scope, group, hop))?;
    }
    link.ties[direction.to()].iter().rev().for_each(|tie| tie.check(object));
    for supply in link.supplies[direction.to()] {
        supply.fill(object, direction);
    }
    Ok(())
}

pub(super) fn objects_at<'v>(
    object: &'v mut Value,
    path: &[Step<'_>],
) -> impl Iterator<Item = &'v mut Object> {
    path::select(object, path, is_undo).into_iter().filter_map(Value::as_object_mut)
}

impl Supply<'_> {
    /// Sets the field wherever its parent exists, unless it was absent when the object left.
    fn fill(&self, object: &mut Value, direction: Direction<'_>) {
        for fields in objects_at(object, self.parent) {
            let was_unset = fields.remove(&Undo::Unset.key(direction.target(), self.key)).is_some();
            let value = self.value.to_value();
            match fields.get(self.key) {
                None if !was_unset => drop(fields.insert(self.key.to_owned(), value)),
                // It came from a third version, and must return there.
                Some(given) if *given == value => {
                    fields.insert(Undo::Set.key(direction.source(), self.key), true.into());
                }
                _ => {}
            }
        }
    }

    /// A value that the way back supplies again need not be carried.
    fn withdraw(&self, fields: &mut Object, direction: Direction<'_>) {
        let was_set = fields.remove(&Undo::Set.key(direction.target(), self.key)).is_some();
        match fields.get(self.key) {
            None => drop(fields.insert(Undo::Unset.key(direction.source(), self.key), true.into())),
            Some(given) if !was_set && *given == self.value.to_value() => {
                fields.remove(self.key);
            }
            Some(_) => {}
        }
    }
}
