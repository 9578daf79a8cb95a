//! Drops a carried field once the siblings that it describes have been edited.
//!
//! Say that only v2 has `uid`, which is tied to `name` and `namespace`:
//!
//! | Step | The reference |
//! |---|---|
//! | In v2 | `{name: a, uid: 1}` |
//! | Leaving v2 notes the siblings in undo fields | The same, with `tie/uid: {name: a}` and `tie-unset/uid: {namespace: true}` |
//! | A client of v1 edits it | `{name: b}`, and the rest in annotations |
//! | Arriving in v2 finds that `name` is not as noted | `{name: b}` |
//!
//! Both steps are in terms of v2, outside the link's moves, so a sibling may have another name or
//! place in v1.
//!
//! A sibling with no note counts as unchanged. That keeps data which was carried without a tie, and
//! it is what makes server-side apply work. An apply converts both a whole object and a part of it,
//! and keeps only the annotations whose keys they share. A sibling that is set in one and unset in
//! the other is noted under two different keys, so it is left with no note and not with a false one.

use serde_json::Value;

use super::identity::normalized;
use super::moves::{Direction, Fields};
use super::rules::{OwnField, objects_at};
use super::undo::Undo;
use crate::Object;
use crate::retention::Retention;
use crate::schema::Literal;

/// A field that holds only while its siblings stay as they are.
#[derive(Clone, Copy, Debug)]
pub struct Tie<'a> {
    /// The field.
    pub field: OwnField<'a>,
    /// The version that takes the notes. They are used up in the first version that has the field,
    /// which may be a third.
    pub owner: &'a str,
    /// What it is tied to.
    pub siblings: &'a [Sibling<'a>],
}

/// A scalar that a field is tied to.
#[derive(Clone, Copy, Debug)]
pub struct Sibling<'a> {
    /// Its key in the version that has the [`Tie`].
    pub key: &'a str,
    /// Its key in the owner's notes.
    pub noted_as: &'a str,
    /// Whether it is an `apiVersion` of which only the group counts.
    pub is_group: bool,
    /// What the server puts here if it arrives unset.
    pub default: Option<&'a Literal<'a>>,
    /// What the server may have put here on the way, or `None` if a rule hides what that is.
    pub other_defaults: Option<&'a [Literal<'a>]>,
}

impl Tie<'_> {
    /// Notes the siblings wherever the field is set.
    pub(super) fn note(&self, object: &mut Value, direction: Direction<'_>) {
        if self.owner != direction.source() {
            return;
        }
        for holder in objects_at(object, self.field.holder) {
            let Some((parent, key)) = self.field.parent(holder) else { continue };
            if !parent.has(key) {
                continue;
            }
            let (mut set, mut unset) = (Object::new(), Object::new());
            for sibling in self.siblings {
                match sibling.read(parent.get(sibling.key)) {
                    Some(value) => set.put(sibling.noted_as, value),
                    None if sibling.other_defaults.is_none() => {}
                    None => unset.put(sibling.noted_as, true.into()),
                }
            }
            for (undo, notes) in [(Undo::Tie, set), (Undo::TieUnset, unset)] {
                if !notes.is_empty() {
                    parent.put(&undo.key(self.owner, key), notes.into());
                }
            }
        }
    }

    /// Uses up the notes, and drops the field wherever a sibling has changed.
    pub(super) fn check(&self, object: &mut Value) {
        for holder in objects_at(object, self.field.holder) {
            let Some((parent, key)) = self.field.parent(holder) else { continue };
            let [set, unset] = [Undo::Tie, Undo::TieUnset]
                .map(|undo| parent.take(&undo.key(self.owner, key)).unwrap_or_default());
            if self.siblings.iter().any(|it| it.has_changed(parent.get(it.key), &set, &unset)) {
                self.field.remove(holder);
            }
        }
    }
}

impl Sibling<'_> {
    /// The value as it is compared. A Go client does not tell an empty string from an unset field.
    fn read(&self, value: Option<&Value>) -> Option<Value> {
        let value = match value? {
            Value::String(text) if self.is_group => {
                text.split_once('/').map_or("", |(group, _)| group).into()
            }
            value => normalized(value, Retention::Whole, true),
        };
        (!value.is_null() && value != "").then_some(value)
    }

    fn has_changed(&self, now: Option<&Value>, set: &Value, unset: &Value) -> bool {
        let literal = |default: &Literal<'_>| self.read(Some(&default.to_value()));
        let (now, default) = (self.read(now), self.default.and_then(literal));
        if let Some(noted) = self.read_note(set) {
            return now.or(default) != Some(noted);
        }
        let mut others = self.other_defaults.into_iter().flatten();
        unset.get(self.noted_as).is_some()
            && now.is_some()
            && now != default
            && !others.any(|other| literal(other) == now)
    }

    fn read_note(&self, set: &Value) -> Option<Value> {
        set.get(self.noted_as).map(|noted| normalized(noted, Retention::Whole, true))
    }
}
