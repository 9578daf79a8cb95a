//! Moves fields within one object, all at once and so that the way back undoes it exactly.
//!
//! Conversion does this to JSON. The generator does the same to a tree of schemas, to learn where
//! each field of one version ends up in another. Both are [`Fields`], so the two cannot disagree.
//!
//! Take a rule from `region` in v1 to `placement.region` in v2:
//!
//! | In v1 | In v2 | Because |
//! |---|---|---|
//! | `{region: a}` | `{placement: {region: a}}` | The way back removes the object that it empties |
//! | `{region: a, placement: {}}` | The same, and a `wrapper` undo field | That object was there before |
//! | `{region: a, placement: {region: b}}` | The same, and an `aside` undo field with `b` | `b` was in the way |
//!
//! Every field is taken before any is put, so two can swap names. Inner fields are taken first and
//! put last, so one rule can move an object while another moves a field out of it or into it.

use std::cmp::Reverse;

use super::Move;
use super::undo::Undo;

/// An object whose fields can be moved.
pub trait Fields {
    /// What a key holds.
    type Field;

    /// Whether anything is under a key.
    fn has(&self, key: &str) -> bool;
    /// Takes what is under a key.
    fn take(&mut self, key: &str) -> Option<Self::Field>;
    /// Sets a key.
    fn put(&mut self, key: &str, field: Self::Field);
    /// Whether it is certain to hold nothing.
    fn is_empty(&self) -> bool;
    /// The object under a key, if that is one.
    fn inner(&mut self, key: &str) -> Option<&mut Self>;
    /// Makes sure that an object is under a key, for a field to be put in. It also returns what
    /// was there before, unless that would still be there once the field is taken out again.
    fn make_inner(&mut self, key: &str) -> (&mut Self, Option<Self::Field>);
}

/// The way across a link.
#[derive(Clone, Copy, Debug)]
pub struct Direction<'a> {
    /// The side of the link that the object leaves: 0 or 1.
    pub from: usize,
    /// The names of the link's two versions.
    pub names: [&'a str; 2],
}

impl<'a> Direction<'a> {
    /// The side of the link that the object arrives at.
    pub fn to(self) -> usize {
        1 - self.from
    }

    /// The name of the version that the object leaves.
    pub fn source(self) -> &'a str {
        self.names[self.from]
    }

    /// The name of the version that the object arrives in.
    pub fn target(self) -> &'a str {
        self.names[self.to()]
    }
}

/// For each field on one side of a rule, its value if it has one.
pub type Values<F> = Vec<Option<F>>;

/// Applies the moves of one group. `change` turns what a move took into what it is to put.
///
/// # Errors
///
/// The first of `change`.
pub fn apply<'a, O: Fields, E>(
    object: &mut O,
    moves: &'a [Move<'a>],
    direction: Direction<'_>,
    mut change: impl FnMut(&mut O, &'a Move<'a>, Values<O::Field>) -> Result<Values<O::Field>, E>,
) -> Result<(), E> {
    let nothing = |it: &Move<'_>| it.fields[direction.from].iter().map(|_| None).collect();
    let mut values: Vec<Values<O::Field>> = moves.iter().map(nothing).collect();
    for (rule, field, keys) in innermost_first(moves, direction.from) {
        values[rule][field] = take(object, keys, direction);
    }
    for (rule, values) in moves.iter().zip(&mut values) {
        *values = change(object, rule, std::mem::take(values))?;
    }
    for (rule, field, keys) in innermost_first(moves, direction.to()).into_iter().rev() {
        put(object, keys, values[rule].get_mut(field).and_then(Option::take), direction);
    }
    Ok(())
}

/// The fields on one side, each with the index of its move and its own index in that.
/// The way back must go through them in exactly the opposite order.
fn innermost_first<'a>(moves: &[Move<'a>], side: usize) -> Vec<(usize, usize, &'a [&'a str])> {
    let mut fields = Vec::new();
    for (rule, it) in moves.iter().enumerate() {
        fields.extend(it.fields[side].iter().enumerate().map(|(field, keys)| (rule, field, *keys)));
    }
    fields.sort_unstable_by_key(|&(rule, field, keys)| Reverse((keys.len(), rule, field)));
    fields
}

/// Removes a field and the objects that this empties, and brings back what [`put`] set aside.
pub(super) fn take<O: Fields>(
    object: &mut O,
    keys: &[&str],
    direction: Direction<'_>,
) -> Option<O::Field> {
    let (&key, rest) = keys.split_first()?;
    let taken = if rest.is_empty() {
        object.take(key)
    } else if let Some(inner) = object.inner(key) {
        let taken = take(inner, rest, direction);
        if taken.is_some() && inner.is_empty() {
            object.take(key);
        }
        taken
    } else {
        None
    };
    let undo = if rest.is_empty() { Undo::Aside } else { Undo::Wrapper };
    if !object.has(key)
        && let Some(displaced) = object.take(&undo.key(direction.target(), key))
    {
        object.put(key, displaced);
    }
    taken
}

/// Sets a field, making the objects above it. What is in the way goes into an undo field.
pub(super) fn put<O: Fields>(
    object: &mut O,
    keys: &[&str],
    field: Option<O::Field>,
    direction: Direction<'_>,
) {
    let (key, undo, displaced) = match (keys, field) {
        ([], _) => return,
        // Even where there is nothing to put: the way back would take it for the rule's field.
        (&[key], field) => {
            let displaced = object.take(key);
            if let Some(field) = field {
                object.put(key, field);
            }
            (key, Undo::Aside, displaced)
        }
        (&[key, ref rest @ ..], None) => {
            if let Some(inner) = object.inner(key) {
                put(inner, rest, None, direction);
            }
            return;
        }
        (&[key, ref rest @ ..], field) => {
            let (inner, displaced) = object.make_inner(key);
            put(inner, rest, field, direction);
            (key, Undo::Wrapper, displaced)
        }
    };
    if let Some(displaced) = displaced {
        object.put(&undo.key(direction.source(), key), displaced);
    }
}
