//! Runs a closure on a status, and works out what it set.
//!
//! A required field that the status lacks shows the closure a placeholder: `""`, 0, `false`, `None`
//! or something empty. That is never written. But the closure may assign that very value, and
//! nothing tells it from the placeholder. Take `|status| status.ready = false`, where the status
//! lacks `ready` and `url`:
//!
//! 1. The first run changes nothing that can be seen, and leaves both as gaps.
//! 2. A trial starts from `ready: true`, and ends with `false`. So that was assigned, and is sent.
//! 3. A trial starts from `url: "?"`, and ends with `"?"`. So that was not.
//!
//! Each field has its own trial, or what the closure does on seeing one would pass for an assignment
//! to another. Fields of one name share theirs, so the entries of a large map do not add to the runs.

use std::collections::BTreeMap;

use crdsmith_engine::Segment;
use crdsmith_engine::managed::Structure;
use kube::Error;
use serde_json::json;

use super::StatusSubresource;
use crate::misfit::{JsonType, MisfitCause, RawMisfit};
use crate::partial::{AnyValue, IntoJson};
use crate::rebase::{Intent, rebase};
use crate::{Object, Value, own, wire};

/// The status that `change` makes of that in `object`, unless it leaves it as it is.
pub(super) fn edit<K: StatusSubresource>(
    object: &Value,
    mut change: impl FnMut(&mut K::Status),
) -> serde_json::Result<Option<Value>> {
    let start = start::<K>(object)?;
    let mut run = |status: &Value| {
        let mut object = with_status::<K>(status)?;
        object.status_mut().iter_mut().for_each(&mut change);
        serde_json::Result::Ok(object.to_json()?["status"].take())
    };
    let mut status = run(&start)?;
    let mut trials = BTreeMap::<_, Vec<_>>::new();
    for Gap { keys, sort } in gaps::<K>(status.clone())? {
        trials.entry((keys.last().cloned(), sort)).or_default().push(keys);
    }
    for ((_, sort), places) in trials {
        let (empty, others) = placeholders(sort);
        for other in others {
            let mut trial = start.clone();
            places.iter().for_each(|keys| put(&mut trial, keys, &other));
            let outcome = run(&trial)?;
            for keys in &places {
                if keys.iter().try_fold(&outcome, Value::get) == Some(&empty) {
                    put(&mut status, keys, &empty);
                }
            }
        }
    }
    Ok((status != start).then_some(status))
}

/// The same for a status of the user's own type, which starts from `first` if the object has none.
/// A first status is always written. Otherwise only what `change` has changed is made to the stored status, so fields that the type lacks stay.
pub(super) fn edit_own<K: StatusSubresource>(
    object: &Value,
    first: K::Status,
    change: impl FnOnce(&mut K::Status),
) -> kube::Result<Option<Value>> {
    let (stored, structure) = (&object["status"], Structure(K::table().schema).field("status"));
    let json = |status: &K::Status| {
        AnyValue::from(status).into_json(structure.0).map_err(Error::SerdeError)
    };
    let mut status =
        if stored.is_null() { first } else { own::read(stored).map_err(Error::SerdeError)? };
    let before = json(&status)?;
    change(&mut status);
    let after = json(&status)?;
    if after == before && !stored.is_null() {
        return Ok(None);
    }
    let rebased = rebase(stored, &before, after, structure, Intent::Edit);
    Ok(Some(rebased.map_err(|unclear| unclear.within(Segment::Key("status".into())))?))
}

fn with_status<K: StatusSubresource>(status: &Value) -> serde_json::Result<K> {
    K::from_json(&json!({"status": status}))
}

/// The stored status or, if that reads as none, the emptiest that its type can read.
fn start<K: StatusSubresource>(object: &Value) -> serde_json::Result<Value> {
    let stored = object.get("status").filter(|status| !status.is_null()).cloned();
    let reads = |status: &Value| with_status::<K>(status).is_ok_and(|it| it.status().is_some());
    let mut candidates =
        stored.into_iter().chain([json!({}), json!([]), json!(""), json!(0), json!(false)]);
    let why = "the object has no status that its type can read, and that type cannot be empty";
    candidates.find(reads).ok_or_else(|| serde::de::Error::custom(why))
}

/// A required field that a status lacks, outside any list.
struct Gap {
    /// They lead from the status to it.
    keys: Vec<String>,
    /// That of its placeholder.
    sort: JsonType,
}

impl Gap {
    fn of(misfit: RawMisfit) -> Option<Self> {
        let MisfitCause::Missing(sort) = misfit.problem else { return None };
        let mut keys = misfit.path.into_iter().map(|step| match step {
            Segment::Key(key) => Some(key),
            Segment::Index(_) => None,
        });
        keys.next()?.filter(|first| first == "status")?;
        Some(Self { keys: keys.collect::<Option<_>>()?, sort })
    }
}

/// Every gap in a status. A struct that is missing hides its own until it is filled in.
fn gaps<K: StatusSubresource>(mut status: Value) -> serde_json::Result<Vec<Gap>> {
    let mut objects = Vec::new();
    loop {
        let object = with_status::<K>(&status)?;
        let raw_misfits =
            object.as_generated().map(|it| wire::raw_misfits(it.view())).unwrap_or_default();
        let (hiding, plain): (Vec<_>, Vec<_>) = raw_misfits
            .into_iter()
            .filter_map(Gap::of)
            .partition(|gap| gap.sort == JsonType::Object);
        if hiding.is_empty() {
            objects.extend(plain);
            return Ok(objects);
        }
        hiding.iter().for_each(|gap| put(&mut status, &gap.keys, &json!({})));
        objects.extend(hiding);
    }
}

/// The usual placeholder of a sort, and values of which at least one reads as something else.
fn placeholders(sort: JsonType) -> (Value, Vec<Value>) {
    // What a list, a map or a null stands for is not known, so those get one value of each sort.
    let each = || vec![json!({}), json!([]), json!(""), json!(0), json!(false)];
    match sort {
        JsonType::String => (json!(""), vec![json!("?")]),
        JsonType::Integer => (json!(0), vec![json!(1)]),
        JsonType::Float => (json!(0.0), vec![json!(1.0)]),
        JsonType::Boolean => (json!(false), vec![json!(true)]),
        JsonType::List => (json!([]), vec![each().into()]),
        JsonType::Object => {
            let entries = each().into_iter().enumerate().map(|(n, value)| (format!("?{n}"), value));
            (json!({}), vec![entries.collect()])
        }
        JsonType::Null => (Value::Null, each()),
    }
}

/// Sets a field, and makes the objects on the way to it.
fn put(mut place: &mut Value, keys: &[String], value: &Value) {
    for key in keys {
        if !place.is_object() {
            *place = Object::new().into();
        }
        place = &mut place[key];
    }
    place.clone_from(value);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Pump;

    #[test]
    fn only_an_edit_that_changes_something_is_written() {
        let set = |object, generation| {
            edit::<Pump>(&object, |it| it.observed_generation = generation).unwrap()
        };
        let zero = json!({"observedGeneration": 0});
        assert_eq!(set(json!({}), None), None);
        assert_eq!(set(json!({}), Some(0)), Some(zero.clone()));
        assert_eq!(set(json!({"status": zero}), Some(0)), None);
        assert_eq!(set(json!({"status": zero}), None), Some(json!({})));
        assert_eq!(set(json!({"status": "misfit"}), None), None);
    }
}
