//! Runs a closure on a status, and works out what it set.
//!
//! A required field that the status lacks shows the closure a placeholder: `""`, 0, `false` or an
//! empty list. That is never written. But the closure may assign that very value, and nothing tells
//! it from the placeholder. So the closure is run once more, with other placeholders. A field that
//! ends up empty both times was assigned.

use serde_json::json;

use super::StatusSubresource;
use crate::misfit::{Flaw, Found, Problem, Step};
use crate::{Value, wire};

/// The status that `change` makes of that in `object`, unless it leaves it as it is.
pub(super) fn edit<K: StatusSubresource>(
    object: &Value,
    mut change: impl FnMut(&mut K::Status),
) -> serde_json::Result<Option<Value>> {
    let start = start::<K>(object)?;
    // Returns the new status, and what it still lacks.
    let mut run = |status: &Value| {
        let mut object: K = wire::from_json(&json!({"status": status}))?;
        object.status_mut().iter_mut().for_each(&mut change);
        serde_json::Result::Ok((
            wire::to_value(&object)?["status"].take(),
            wire::flaws(object.view()),
        ))
    };
    let (mut status, flaws) = run(&start)?;
    let missing = Vec::from_iter(flaws.iter().filter_map(missing_field));
    let mut trial = start.clone();
    let missing = Vec::from_iter(
        missing.into_iter().filter(|(keys, [_, other])| put(&mut trial, keys, other)),
    );
    if !missing.is_empty() {
        let (second, _) = run(&trial)?;
        for (keys, [empty, _]) in missing {
            if keys.iter().try_fold(&second, Value::get) == Some(&empty) {
                put(&mut status, &keys, &empty);
            }
        }
    }
    Ok((status != start).then_some(status))
}

/// The stored status or, if that reads as none, the emptiest that its type can read.
fn start<K: StatusSubresource>(object: &Value) -> serde_json::Result<Value> {
    let stored = object.get("status").filter(|status| !status.is_null()).cloned();
    let reads = |status: &Value| {
        wire::from_json::<K>(&json!({"status": status}))
            .is_ok_and(|object| object.status().is_some())
    };
    let mut candidates =
        stored.into_iter().chain([json!({}), json!([]), json!(""), json!(0), json!(false)]);
    let why = "the object has no status that its type can read, and that type cannot be empty";
    candidates.find(reads).ok_or_else(|| serde::de::Error::custom(why))
}

/// The keys from the status to a missing field, with its usual placeholder and another.
fn missing_field(flaw: &Flaw) -> Option<(Vec<&str>, [Value; 2])> {
    let Problem::Missing(sort) = flaw.problem else { return None };
    let keys = flaw.path.iter().map(|step| match step {
        Step::Key(key) => Some(key.as_str()),
        Step::Index(_) => None,
    });
    let keys: Vec<_> = keys.collect::<Option<_>>()?;
    // One of each sort, so that a list or a map of any type reads as not empty.
    let placeholders = match sort {
        Found::String => [json!(""), json!("?")],
        Found::Integer => [json!(0), json!(1)],
        Found::Boolean => [json!(false), json!(true)],
        Found::List => [json!([]), json!([{}, [], "", 0, false])],
        Found::Object => [json!({}), json!({"?1": {}, "?2": [], "?3": "", "?4": 0, "?5": false})],
        Found::Null | Found::Float => return None,
    };
    Some((keys.strip_prefix(&["status"])?.to_vec(), placeholders))
}

/// Sets a field, or returns `false` if the object that would hold it is not there.
fn put(status: &mut Value, keys: &[&str], value: &Value) -> bool {
    let Some((last, parents)) = keys.split_last() else { return false };
    let parent = parents.iter().try_fold(status, Value::get_mut).and_then(Value::as_object_mut);
    parent.map(|fields| fields.insert((*last).to_owned(), value.clone())).is_some()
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
