//! The checks on a write that keep carried data safe, for a cluster's admission webhooks.
//!
//! Conversion sees one object, and cannot tell an honest annotation from a forged one or notice
//! that one is missing. Admission sees the stored object too, so it needs to trust none that a
//! client sends: it works out what they must be, and puts those in their place.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::Value;

use super::annotations::{self, MOST_BYTES, annotations, too_large};
use super::pack::pack;
use super::place::Place;
use super::undo::{self, is_undo};
use super::unpack::unpack;
use super::{ConversionError, Format, Kind, Problem, Version, format2};
use crate::Object;
use crate::validate::Unknown;

/// The room to leave in annotations for a write to `/scale`, whose result admission never sees.
const HEADROOM: usize = 1 << 10;

/// Where a write was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// The resource itself.
    Main,
    /// Its `/status`.
    Status,
}

impl Kind<'_> {
    /// Keeps the carried data of `old` in the `object` that is to replace it, and allows no other.
    ///
    /// Both are in one version. It returns all the annotations that the object must have, unless
    /// it has them already.
    ///
    /// It judges what the *client* sent, so it must run first among mutating webhooks, and never
    /// again later. An operator's own defaulting webhook is often registered for the newest version
    /// alone. The server converts for it, and whatever it sets there comes back as new carried data.
    ///
    /// # Errors
    ///
    /// [`Problem::Forbidden`] if the write adds or changes carried data.
    pub fn guard(
        &self,
        object: &Value,
        old: Option<&Value>,
        endpoint: Endpoint,
    ) -> Result<Option<Value>, ConversionError> {
        let version = self.version_of(object)?;
        let Some(old) = old else { return self.guard_new(object, version) };
        let root = Place::root(self, version);
        let mut sent = match endpoint {
            Endpoint::Status => {
                with_field_of(&with_field_of(old, object, "status"), object, "metadata")
            }
            Endpoint::Main if self.versions[version].table.has_status => {
                with_field_of(object, old, "status")
            }
            Endpoint::Main => object.clone(),
        };
        // A value that does not fit is for validation to refuse, and must not become carried data.
        pack(&mut sent, &root);
        let mut expected = with_data_of(old, &sent, &root);

        let is_copy =
            carrying(object).all(|(key, text)| old["metadata"]["annotations"][key] == *text);
        if !is_copy {
            annotations::load(&mut sent, &root);
            // A trip through another version adds undo fields of its own, but none that holds a value.
            undo::remove_where(&mut sent, undo::is_bookkeeping);
            if !includes(&expected, &sent) {
                return Err(forbidden());
            }
        }
        if endpoint == Endpoint::Status {
            // The server keeps the stored metadata.
            return Ok(None);
        }
        // While the stored object is given in format 1, a pod that knows no other may be serving.
        annotations::store(&mut expected, &root, format_of(old))?;
        Ok(changed_annotations(&expected, object))
    }

    /// A new object may carry undo fields, such as that `600` was spelt `10m`, and nothing else.
    /// Even a backup in the richest version has those. They pass if they only say what the client
    /// could have written in another version: nothing invalid there, and nothing in the status.
    fn guard_new(&self, object: &Value, version: usize) -> Result<Option<Value>, ConversionError> {
        if carrying(object).next().is_none() {
            return Ok(None);
        }
        let (root, table) = (Place::root(self, version), self.versions[version].table);
        let mut body = object.clone();
        pack(&mut body, &root);
        let mut whole = body.clone();
        annotations::load(&mut whole, &root);
        let mut plain = whole.clone();
        undo::remove_where(&mut plain, undo::is_for_a_version);
        let is_all_undo = carrying(&whole).next().is_none()
            && plain != whole
            && with_field_of(&plain, &body, "metadata") == body;
        if !is_all_undo {
            return Err(forbidden());
        }
        if table.has_status {
            // The server drops the status of a new object, and what is carried for it must go too.
            [whole, plain] = [whole, plain].map(|it| with_field_of(&it, &Value::Null, "status"));
        }
        let format = format_of(object);
        annotations::store(&mut whole, &root, format)?;
        // The original of a field in the status lies outside it, and is dropped only on a trip.
        for other in self.versions {
            let there = self.convert(whole, other.table.api_version)?;
            whole = self.convert_as(format, there, table.api_version)?;
        }
        let changes_a_verdict = |other: &Version<'_>| {
            let judged = |object: &Value| {
                let mut object = self.convert(object.clone(), other.table.api_version).ok()?;
                let verdict = other.table.validate(Cow::Borrowed(&object), None, Unknown::Prune);
                Some((verdict.err(), object.get_mut("status").map(Value::take)))
            };
            judged(&whole) != judged(&plain)
        };
        if self.versions.iter().any(changes_a_verdict) {
            return Err(forbidden());
        }
        Ok(changed_annotations(&whole, object))
    }

    /// Checks that an object could be read in every version once it is stored.
    ///
    /// A write that leaves it no worse than `old` passes, so that it can be mended or finalized.
    ///
    /// # Errors
    ///
    /// The error that would otherwise fail every list and watch of some version.
    pub fn check_servable(
        &self,
        object: &Value,
        old: Option<&Value>,
    ) -> Result<(), ConversionError> {
        let stored = old.map(reserved_keys).unwrap_or_default();
        if let Some(key) = reserved_keys(object).difference(&stored).next() {
            let message = format!("the key {key:?} is reserved for conversion; choose another");
            return Err(ConversionError::new(Problem::Forbidden, message));
        }
        let outcome = self.fullest_version(object);
        if outcome.as_ref().is_ok_and(|(bytes, _)| bytes + HEADROOM <= MOST_BYTES) {
            return Ok(());
        }
        match (outcome, old.map(|old| self.fullest_version(old))) {
            (_, Some(Err(_))) => Ok(()),
            (Ok((bytes, _)), Some(Ok((before, _)))) if bytes <= before => Ok(()),
            (Ok((_, api_version)), _) => Err(too_large().about(object, api_version)),
            (Err(error), _) => Err(error),
        }
    }

    /// The size of an object's annotations in the version where they carry most, and that version.
    fn fullest_version(&self, object: &Value) -> Result<(usize, &str), ConversionError> {
        let storage = self.versions[self.storage].table;
        let mut stored = self.convert(object.clone(), storage.api_version)?;
        // The server fills these in whenever it reads, so they may have to be carried too.
        storage.apply_defaults(&mut stored);
        let mut fullest = (0, storage.api_version);
        for api_version in self.versions.iter().map(|version| version.table.api_version) {
            let served = self.convert(stored.clone(), api_version)?;
            if carrying(&served).next().is_some() {
                fullest = fullest.max((annotations::size(&served), api_version));
            }
        }
        Ok(fullest)
    }
}

/// The format of an object's carried data.
fn format_of(object: &Value) -> Format {
    let is_format_2 = carrying(object).any(|(key, _)| Format::of(key) == Some(Format::Two));
    if is_format_2 { Format::Two } else { Format::One }
}

/// All the annotations of `wanted`, unless `given` has the same.
fn changed_annotations(wanted: &Value, given: &Value) -> Option<Value> {
    let [wanted, given] = [wanted, given].map(|object| {
        Object::from_iter(annotations(object).map(|(key, text)| (key.clone(), text.clone())))
    });
    (wanted != given).then(|| wanted.into())
}

fn forbidden() -> ConversionError {
    let message = "this write adds or changes annotations under `carried.crdsmith/`, which hold \
        the fields that this version lacks. Leave them out, and set those fields in a version that \
        has them. To restore a backup, write as a member of the group `crdsmith:restorers`";
    ConversionError::new(Problem::Forbidden, message.to_owned())
}

/// The annotations that carry data.
fn carrying(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    annotations(object).filter(|(key, _)| Format::of(key).is_some())
}

/// A copy of `object`, in which one field is as `other` has it.
fn with_field_of(object: &Value, other: &Value, key: &str) -> Value {
    let fields = object.as_object().into_iter().flatten().filter(|(own, _)| *own != key);
    let fields =
        fields.map(|(key, value)| (key.as_str(), value)).chain(other.get(key).map(|it| (key, it)));
    fields.map(|(key, value)| (key, value.clone())).collect()
}

/// A copy of `edited`, with the carried data of `old` unpacked in it and none of its own.
fn with_data_of(old: &Value, edited: &Value, root: &Place<'_>) -> Value {
    // Stored annotations may be older than the last edit, so the data is first found in `old`.
    let mut old = old.clone();
    pack(&mut old, root);
    annotations::load(&mut old, root);
    let carried = pack(&mut old, root);

    // What `old` still has could not be read. It stays, in case a later release can read it.
    let own = annotations(edited).filter(|(key, _)| Format::of(key).is_none());
    let kept = Value::from_iter(own.chain(carrying(&old)).map(|(key, text)| (key, text.clone())));
    let mut object = edited.clone();
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.insert("annotations".to_owned(), kept);
    }
    unpack(&mut object, format2::follow(carried, &old, edited, root), root);
    object
}

/// Whether `part` says nothing that `whole` does not.
///
/// An honest client's annotations can differ in text from the stored ones: they may be in the other
/// format, or have been through another version within a server-side apply.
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

/// The keys in an object that conversion would take for its own. A map can have any key.
fn reserved_keys(object: &Value) -> BTreeSet<&str> {
    let (mut keys, mut unvisited) = (BTreeSet::new(), vec![object]);
    while let Some(value) = unvisited.pop() {
        match value {
            Value::Object(fields) => {
                keys.extend(fields.keys().map(String::as_str).filter(|key| is_undo(key)));
                unvisited.extend(fields.values());
            }
            Value::Array(items) => unvisited.extend(items),
            _ => {}
        }
    }
    keys
}
