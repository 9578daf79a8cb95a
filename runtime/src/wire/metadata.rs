//! Reads k8s-openapi's `ObjectMeta`, whose own `Deserialize` gives up at the first misfit.
//!
//! It can meet one: Helm leaves a null label, and the server holds times later than jiff's last.

use std::borrow::Cow;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry};
use serde::Deserialize;
use serde::de::MapAccess;

use super::keys::Key;
use super::read::Reader;
use super::unread::{ReadOutcome, Unread};
use super::{Foreign, Target, View};
use crate::{ObjectMeta, Value};

/// `next` is the first key, which has been read already.
pub(super) fn read_metadata<'de, A: MapAccess<'de>>(
    metadata: &mut ObjectMeta,
    mut next: Option<Cow<'de, str>>,
    mut entries: A,
) -> Result<ReadOutcome, A::Error> {
    *metadata = ObjectMeta::default();
    let mut outcome = None;
    while let Some(key) = next {
        let inner = match field(metadata, &key) {
            Some(Target::Own(target)) => {
                let mut reader = Reader::new(target);
                entries.next_value_seed(&mut reader)?;
                if reader.was_null {
                    Unread::refused(Value::Null, EXPECTED)
                } else {
                    reader.outcome
                }
            }
            Some(Target::Foreign(target)) => read_foreign(target, entries.next_value()?),
            None if key == "managedFields" => read_managed_fields(metadata, entries.next_value()?),
            // A field that is newer than k8s-openapi.
            None => Unread::inexact(entries.next_value()?, View::Absent, None),
        };
        if let Some(inner) = inner {
            inner.of_entry(&key, &mut outcome);
        }
        next = entries.next_key_seed(Key)?;
    }
    Ok(outcome)
}

fn field<'a>(metadata: &'a mut ObjectMeta, key: &str) -> Option<Target<'a>> {
    Some(match key {
        "annotations" => Target::Own(&mut metadata.annotations),
        "creationTimestamp" => Target::Foreign(&mut metadata.creation_timestamp),
        "deletionGracePeriodSeconds" => Target::Own(&mut metadata.deletion_grace_period_seconds),
        "deletionTimestamp" => Target::Foreign(&mut metadata.deletion_timestamp),
        "finalizers" => Target::Own(&mut metadata.finalizers),
        "generateName" => Target::Own(&mut metadata.generate_name),
        "generation" => Target::Own(&mut metadata.generation),
        "labels" => Target::Own(&mut metadata.labels),
        "name" => Target::Own(&mut metadata.name),
        "namespace" => Target::Own(&mut metadata.namespace),
        "ownerReferences" => Target::Foreign(&mut metadata.owner_references),
        "resourceVersion" => Target::Own(&mut metadata.resource_version),
        "selfLink" => Target::Own(&mut metadata.self_link),
        "uid" => Target::Own(&mut metadata.uid),
        _ => return None,
    })
}

const EXPECTED: &str = "what k8s-openapi's metadata can hold";

fn read_foreign(target: &mut dyn Foreign, value: Value) -> ReadOutcome {
    if value.is_null() || target.read(&value).is_err() {
        Unread::refused(value, EXPECTED)
    } else {
        None
    }
}

/// The sets of fields are often most of an object, so they are moved and not read a second time.
fn read_managed_fields(metadata: &mut ObjectMeta, mut value: Value) -> ReadOutcome {
    fn sets(entries: &mut Value) -> impl Iterator<Item = Option<&mut Value>> {
        entries.as_array_mut().into_iter().flatten().map(|entry| entry.get_mut("fieldsV1"))
    }
    let taken = Vec::from_iter(sets(&mut value).map(|set| set.map(Value::take)));
    if let Ok(mut entries) = Option::<Vec<ManagedFieldsEntry>>::deserialize(&value) {
        for (entry, set) in entries.iter_mut().flatten().zip(taken) {
            entry.fields_v1 = set.filter(|set| !set.is_null()).map(FieldsV1);
        }
        metadata.managed_fields = entries;
        return None;
    }
    sets(&mut value)
        .flatten()
        .zip(taken.into_iter().flatten())
        .for_each(|(place, set)| *place = set);
    Unread::refused(value, EXPECTED)
}

/// A copy of all but `managedFields`.
pub(super) fn unmanaged(metadata: &ObjectMeta) -> ObjectMeta {
    ObjectMeta {
        managed_fields: None,
        annotations: metadata.annotations.clone(),
        creation_timestamp: metadata.creation_timestamp.clone(),
        deletion_grace_period_seconds: metadata.deletion_grace_period_seconds,
        deletion_timestamp: metadata.deletion_timestamp.clone(),
        finalizers: metadata.finalizers.clone(),
        generate_name: metadata.generate_name.clone(),
        generation: metadata.generation,
        labels: metadata.labels.clone(),
        name: metadata.name.clone(),
        namespace: metadata.namespace.clone(),
        owner_references: metadata.owner_references.clone(),
        resource_version: metadata.resource_version.clone(),
        self_link: metadata.self_link.clone(),
        uid: metadata.uid.clone(),
    }
}
