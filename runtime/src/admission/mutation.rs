//! Works out the JSON patch for what a mutator did.
//!
//! The object is written out before the call and after it, and the difference is
//! [made to](crate::rebase) the request's own JSON.

use std::collections::HashSet;

use crdsmith_engine::{Segment, is_carried_key};
use json_patch::Patch;

use super::Answer;
use super::call::{Early, invalid};
use super::kinds::{AnyKind, KindAccess};
use crate::guard::endpoint_of;
use crate::misfit::{JsonType, MisfitCause, RawMisfit};
use crate::rebase::{Intent, rebase};
use crate::{Cause, Misfit, Object, Reason, Value, own, wire};

/// An object as it was before a mutator had it.
pub(super) struct Mutation<'a, K> {
    access: &'a KindAccess<K>,
    sent: &'a Value,
    before: Value,
    /// Its values of the wrong type: how many there are, and those that the stored object lacks.
    mistyped: usize,
    newly_mistyped: Vec<Misfit>,
}

impl<'a, K: AnyKind> Mutation<'a, K> {
    pub fn begin(
        access: &'a KindAccess<K>,
        sent: &'a Value,
        object: &K,
        old: Option<&K>,
    ) -> Early<Self> {
        let stored =
            HashSet::<_>::from_iter(old.map(|old| mistyped(access, old)).unwrap_or_default());
        let mut found = mistyped(access, object);
        let count = found.len();
        found.retain(|misfit| !stored.contains(misfit));
        Ok(Self {
            access,
            sent,
            before: json_of(access, object)?,
            mistyped: count,
            newly_mistyped: found,
        })
    }

    /// `request` is that of the AdmissionReview.
    pub fn finish(self, object: &K, request: &Value) -> Early<Option<Patch>> {
        self.check_nothing_is_hidden(object)?;
        let mut after = json_of(self.access, object)?;
        keep_carried_data(&self.before, &mut after);
        let facts = &self.access.facts;
        let after = rebase(self.sent, &self.before, after, facts.structure(), Intent::Edit)
            .map_err(|unclear| Answer::failed(&unclear.to_string()))?;
        if let Some(kind) = facts.conversions.filter(|_| after != *self.sent) {
            let old = request.get("oldObject");
            kind.check_mutation([self.sent, &after], old, endpoint_of(request)).map_err(
                |error| Answer::failed(&format!("the hook would lose carried data: {error}")),
            )?;
        }
        let patch = json_patch::diff(self.sent, &after);
        Ok(Some(patch).filter(|patch| !patch.is_empty()))
    }

    /// `replicas: "three"` reads as absent, so a mutator would put its default there. The server
    /// would then store what nobody asked for, where it should have pointed out the mistake.
    fn check_nothing_is_hidden(&self, object: &K) -> Early<()> {
        if self.newly_mistyped.is_empty() {
            return Ok(());
        }
        // They are counted, because a mutator that adds an item to a list changes others' paths.
        let left = HashSet::<_>::from_iter(mistyped(self.access, object));
        let hidden = self.newly_mistyped.iter().filter(|misfit| !left.contains(misfit));
        let causes = Vec::from_iter(hidden.map(|misfit| {
            let mut cause =
                Cause::new(Reason::TypeInvalid, misfit.pointer.clone(), &Value::Null, "");
            cause.message = format!("Invalid value: {}", misfit.complaint());
            cause
        }));
        if left.len() >= self.mistyped || causes.is_empty() {
            return Ok(());
        }
        Err(invalid(&self.access.facts, self.sent, causes))
    }
}

/// A field that is null is not among them. The server takes that for absent when it supplies its own
/// defaults, and itself leaves one where an apply has emptied an object.
fn mistyped<K>(access: &KindAccess<K>, object: &K) -> Vec<Misfit> {
    let Some(object) = (access.as_generated)(object) else { return Vec::new() };
    let is_mistyped = |misfit: &RawMisfit| match misfit.problem {
        MisfitCause::Mismatch { found: JsonType::Null, .. } => {
            matches!(misfit.path.last(), Some(Segment::Index(_)))
        }
        problem => matches!(problem, MisfitCause::Mismatch { .. }),
    };
    wire::raw_misfits(object.view()).into_iter().filter(is_mistyped).map(Misfit::from).collect()
}

/// Other types than generated ones may write `None` as null, which the server refuses from a mutator
/// unless the field is nullable.
fn json_of<K: AnyKind>(access: &KindAccess<K>, object: &K) -> Early<Value> {
    let mut json = serde_json::to_value(object)
        .map_err(|error| Answer::failed(&format!("the hook's object has no JSON form: {error}")))?;
    match access.facts.table {
        _ if (access.as_generated)(object).is_some() => {}
        Some(table) => own::remove_nones(&mut json, table.schema),
        None => remove_null_fields(&mut json),
    }
    Ok(json)
}

fn remove_null_fields(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(remove_null_fields),
        Value::Object(fields) => fields.retain(|_, value| {
            remove_null_fields(value);
            !value.is_null()
        }),
        _ => {}
    }
}

/// Puts back what conversion carries in annotations. A mutator that replaces the whole map would
/// otherwise delete fields of other versions, and one that copies a client's keys could forge them.
fn keep_carried_data(before: &Value, after: &mut Value) {
    let annotations = before["metadata"]["annotations"].as_object().into_iter().flatten();
    let carried = annotations.filter(|(key, _)| is_carried_key(key));
    let mut carried = Object::from_iter(carried.map(|(key, value)| (key.clone(), value.clone())));
    match after.pointer_mut("/metadata/annotations") {
        Some(Value::Object(annotations)) => {
            annotations.retain(|key, _| !is_carried_key(key));
            annotations.append(&mut carried);
        }
        _ if carried.is_empty() => {}
        _ => after["metadata"]["annotations"] = carried.into(),
    }
}
