//! The checks on a write that keep carried data safe, for a cluster's admission webhooks.
//!
//! Conversion sees one object, and cannot tell an honest annotation from a forged one or notice
//! that one is missing. Admission can, and so trusts none that a client sends. It works out what
//! the annotations must be, and puts those in their place:
//!
//! | Write | The carried data is |
//! |---|---|
//! | An [`update`] | That of the stored object, moved to where its fields and items now are |
//! | A [`create`] | What the client could have written through the other versions |
//! | To [`status`] | The stored annotations, which the server keeps. So they are only checked |
//!
//! An object is called *whole* here while its carried data is unpacked in it.

mod create;
mod mutated;
mod servable;
mod status;
mod update;
mod webhooks;

use serde_json::Value;

pub use self::webhooks::Guards;
use super::annotations::{self, annotations};
use super::carried::ListInDoubt;
use super::identity::KeyFault;
use super::kind::Originals;
use super::place::ConversionSite;
use super::{ConversionError, Group, Kind, Link, Move, Problem, undo};
use crate::{Object, is_carried_key};

/// Where a write was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// The resource itself.
    Main,
    /// Its `/status`.
    Status,
}

const STATUS: &str = "status";

impl<'a> Kind<'a> {
    /// Keeps the carried data of `old` in the `object` that is to replace it, and allows no other.
    /// A new object may carry what the client could have written through the other versions.
    ///
    /// Both are in one version. It returns all the annotations that the object must have, unless
    /// it has them already.
    ///
    /// It judges what the *client* sent, so it must run first among mutating webhooks, and never
    /// again later. An operator's own defaulting webhook is often registered for the newest version
    /// alone. The server converts for it, and whatever it sets there comes back as new carried data.
    /// Only at `/status`, where it changes nothing, does it run once more after all those webhooks.
    ///
    /// # Errors
    ///
    /// [`Problem::Forbidden`] if the write forges carried data, and [`Problem::Ambiguous`] if it does
    /// not say what is to become of some.
    pub fn guard(
        &self,
        object: &Value,
        old: Option<&Value>,
        endpoint: Endpoint,
    ) -> Result<Option<Value>, ConversionError> {
        let version = self.version_of(object)?;
        if !carries_data(object) && !old.is_some_and(carries_data) {
            return Ok(None);
        }
        let root = ConversionSite::root(self, version);
        let mut whole = match old {
            None => self.whole_of_new(object, version)?,
            Some(old) => self.whole_of_update(object, old, version, endpoint)?,
        };
        if let (Some(old), Endpoint::Status) = (old, endpoint) {
            return self.check_status_write(object, old, version).map(|()| None);
        }
        annotations::store(&mut whole, &root)?;
        Ok(changed_annotations(&whole, object))
    }

    /// A whole object, less what its edits have made stale.
    ///
    /// An original or a tied field is checked when it arrives in its own version. An object that is
    /// written in the storage version makes no such trip. So without this one, `timeout: daily`
    /// would outlast a new `timeoutSeconds`, and come back once that was removed.
    fn refreshed(&self, whole: Value, version: usize) -> Value {
        let awaited = undo::versions_in(&whole);
        let others = (0..self.versions.len())
            .filter(|other| *other != version && awaited.contains(self.name_of(*other)));
        Vec::from_iter(others).into_iter().fold(whole, |whole, other| {
            let there = self.moved(whole.clone(), version, other);
            // An object that cannot be converted is for `check_servable` to judge. It may be one
            // that is already stored, and that this write is meant to mend or to finalize.
            there.and_then(|there| self.moved(there, other, version)).unwrap_or(whole)
        })
    }

    /// A whole object in another version. The trip is only a trial, so no rule gives up anything.
    fn moved(&self, mut whole: Value, from: usize, to: usize) -> Result<Value, ConversionError> {
        let exact = |group: &Group<'a>| {
            Vec::from_iter(group.moves.iter().map(|rule| Move { is_lossy: false, ..*rule }))
        };
        let all_groups = || self.links.iter().flat_map(|link| link.groups);
        let moves = Vec::from_iter(all_groups().map(exact));
        let groups = all_groups().zip(&moves).map(|(group, moves)| Group { moves, ..*group });
        let groups = Vec::from_iter(groups);
        let mut rest = groups.as_slice();
        let links = Vec::from_iter(self.links.iter().map(|link| {
            let groups;
            (groups, rest) = rest.split_at(link.groups.len());
            Link { groups, drops: [&[], &[]], ..*link }
        }));
        let lossless = Kind { links: &links, ..*self };
        let api_version = self.versions[to].table.api_version;
        match lossless.travel_unpacked(&mut whole, from, to, Originals::WellTyped) {
            Ok(()) => whole["apiVersion"] = api_version.into(),
            Err(error) => return Err(error.about(&whole, api_version)),
        }
        Ok(whole)
    }

    fn name_of(&self, version: usize) -> &'a str {
        self.versions[version].table.name()
    }

    /// The served versions but one, for a message.
    fn others_than(&self, version: usize) -> String {
        let others = (0..self.versions.len()).filter(|other| *other != version);
        let served = others.filter(|other| self.versions[*other].table.served);
        match Vec::from_iter(served.map(|other| self.name_of(other))).as_slice() {
            [only] => (*only).to_owned(),
            _ => "a version that has those fields".to_owned(),
        }
    }

    /// The refusal of a write that leaves an item of a list in doubt.
    fn ambiguous(&self, list: &ListInDoubt, version: usize) -> ConversionError {
        let advice = format!(
            "To keep those fields, make the change in {}. To discard them, remove the item in one \
             write and add the new one in the next",
            self.others_than(version),
        );
        self.ambiguous_with(list, version, &advice)
    }

    /// The same refusal, with other advice on how to go on.
    fn ambiguous_with(&self, list: &ListInDoubt, version: usize, advice: &str) -> ConversionError {
        let about_keys = match &list.fault {
            KeyFault::NoKeys => {
                ". The API's owner can allow such edits by giving the list `keys` in crdsmith.toml"
                    .to_owned()
            }
            KeyFault::Duplicate(key) => format!(". More than one item has the key {key}"),
            KeyFault::Missing(names) => format!(". An item has no `{names}` to identify it"),
            KeyFault::NotRecorded => String::new(),
        };
        let message = format!(
            "an item of `{path}` holds fields that {name} does not show, and this write does not \
             say whether that item was edited or replaced. {advice}{about_keys}",
            path = list.path,
            name = self.name_of(version),
        );
        ConversionError::new(Problem::Ambiguous, message)
    }
}

fn carries_data(object: &Value) -> bool {
    carrying(object).next().is_some()
}

/// The annotations that carry data.
fn carrying(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    annotations(object).filter(|(key, _)| is_carried_key(key))
}

/// All the annotations of `wanted`, unless `given` has the same.
fn changed_annotations(wanted: &Value, given: &Value) -> Option<Value> {
    let [wanted, given] = [wanted, given].map(|object| {
        Object::from_iter(annotations(object).map(|(key, text)| (key.clone(), text.clone())))
    });
    (wanted != given).then(|| wanted.into())
}

/// A copy of `object`, in which one field is as `other` has it.
pub(super) fn with_field_of(object: &Value, other: &Value, key: &str) -> Value {
    let fields = object.as_object().into_iter().flatten().filter(|(own, _)| *own != key);
    let fields =
        fields.map(|(key, value)| (key.as_str(), value)).chain(other.get(key).map(|it| (key, it)));
    fields.map(|(key, value)| (key, value.clone())).collect()
}

/// A copy of `object` that lacks one field.
fn without_field(object: &Value, key: &str) -> Value {
    with_field_of(object, &Value::Null, key)
}

/// Whether `part` says nothing that `whole` does not.
fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| includes(whole, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            let mut rest = whole.iter();
            part.iter().all(|part| rest.any(|whole| includes(whole, part)))
        }
        _ => whole == part,
    }
}
