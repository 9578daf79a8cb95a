//! A fault of server-side apply, and the ways around it.
//!
//! When an apply removes the last member of a list or object that some manager still owns, the
//! server turns that list or object into null, and then refuses its own result.
//!
//! The refusal has a cause for each such field, whose message ends in `of type array: "null"` or
//! `of type object: "null"`. The remedy depends on who the remaining owner is: see
//! [`drop_from_intent`] for the manager that applies, and [`emptied`] for any other.

use std::collections::BTreeSet;

use crdsmith_engine::managed::{FieldSet, Owners, Structure};
use kube::api::PatchParams;
use kube::core::{Status, response::StatusCause};

use crate::{Object, Value};

/// Whether a cause says that a list or object is null.
fn is_nulled(cause: &StatusCause) -> bool {
    let ends_with = |end| cause.message.ends_with(end);
    ends_with("of type array: \"null\"") || ends_with("of type object: \"null\"")
}

fn causes(error: &Status) -> &[StatusCause] {
    error.details.as_ref().map_or(&[], |details| &details.causes)
}

fn is_nulled_at(path: &str, error: &Status) -> bool {
    causes(error).iter().any(|cause| cause.field == path && is_nulled(cause))
}

/// Whether the server found nothing else wrong. It adds a cause to say that CEL rules "were not
/// checked" after a type error, which is no fault of its own.
pub(super) fn is_only_fault(error: &Status) -> bool {
    let is_other =
        |cause: &StatusCause| !is_nulled(cause) && !cause.message.contains("were not checked");
    causes(error).iter().any(is_nulled) && !causes(error).iter().any(is_other)
}

/// For objects that this manager keeps by naming them as `{}`: takes them out of what it applies,
/// and says whether it found any.
pub(super) fn drop_from_intent(value: &mut Value, path: &str, error: &Status) -> bool {
    let mut found = false;
    if let Value::Array(items) = value {
        for (index, item) in items.iter_mut().enumerate() {
            found |= drop_from_intent(item, &format!("{path}[{index}]"), error);
        }
    } else if let Value::Object(fields) = value {
        fields.retain(|key, field| {
            let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            found |= drop_from_intent(field, &path, error);
            let is_dropped = *field == Value::Object(Object::new()) && is_nulled_at(&path, error);
            found |= is_dropped;
            !is_dropped
        });
    }
    found
}

/// For lists and objects that another manager keeps: the stored object with those made empty, as
/// the apply of `body` should have left them. `None` if none is found.
pub(super) fn emptied(
    mut stored: Value,
    body: &Value,
    root: Structure<'_>,
    params: &PatchParams,
    is_status: bool,
    error: &Status,
) -> Option<Value> {
    let is_own = |entry: &&Value| {
        entry["manager"].as_str() == params.field_manager.as_deref()
            && entry["operation"] == "Apply"
            && (entry["subresource"] == "status") == is_status
    };
    let (own, others): (Vec<_>, Vec<_>) =
        stored["metadata"]["managedFields"].as_array()?.iter().partition(is_own);
    let fields = |entry: &&Value| FieldSet::parse(&entry["fieldsV1"]);
    let (before, others) = (fields(own.first()?), Vec::from_iter(others.iter().map(fields)));
    let after = FieldSet::of(body, root);
    let owners = Owners { before: &before, after: Some(&after), others: others.iter().collect() };

    // The server counts a list's items after the apply, so its indices say nothing of what is stored.
    let nulled = causes(error).iter().filter(|cause| is_nulled(cause));
    let paths = BTreeSet::from_iter(nulled.map(|cause| without_indices(&cause.field)));
    let count = owners.empty_abandoned(&mut stored, root, "", &|path| paths.contains(path));
    (count > 0).then_some(stored)
}

/// `a[12].b` becomes `a[].b`.
fn without_indices(path: &str) -> String {
    let mut parts = path.split('[');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |path, part| {
        format!("{path}[{}", part.trim_start_matches(|c: char| c.is_ascii_digit()))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixture::read;

    const NULLED: &str = r#"Invalid value: "null": in body must be of type object: "null""#;

    fn refusal(causes: &[(&str, &str)]) -> Status {
        let causes =
            causes.iter().map(|(field, message)| json!({"field": field, "message": message}));
        read(json!({"code": 422, "details": {"causes": Vec::from_iter(causes)}}))
    }

    #[test]
    fn any_other_fault_rules_out_a_second_try() {
        let unchecked = ("", "some validation rules were not checked");
        assert!(is_only_fault(&refusal(&[("status.a", NULLED), unchecked])));
        assert!(!is_only_fault(&refusal(&[("status.a", NULLED), ("status.b", "Required value")])));
        assert!(!is_only_fault(&refusal(&[])));
    }

    #[test]
    fn only_the_refused_empty_objects_leave_the_intent() {
        let error = refusal(&[("status.list[0].a", NULLED)]);
        let mut status = json!({"a": {}, "list": [{"a": {}, "b": {}}]});
        assert!(drop_from_intent(&mut status, "status", &error));
        assert_eq!(status, json!({"a": {}, "list": [{"b": {}}]}));
        assert!(!drop_from_intent(&mut status, "status", &error));
    }

    #[test]
    fn only_what_the_apply_takes_the_last_member_from_is_emptied() {
        let entry = |manager, fields| json!({"manager": manager, "operation": "Apply", "fieldsV1": {"f:spec": fields}});
        let entries = [
            entry("me", json!({"f:a": {"f:x": {}}, "f:b": {"f:y": {}}})),
            entry("other", json!({"f:a": {}, "f:b": {"f:y": {}}})),
        ];
        let stored =
            json!({"metadata": {"managedFields": entries}, "spec": {"a": {"x": 1}, "b": {"y": 2}}});
        let spec = |path| {
            let (root, params) =
                (Structure(&crdsmith_engine::schema::Schema::ANY), PatchParams::apply("me"));
            let error = refusal(&[(path, NULLED)]);
            emptied(stored.clone(), &json!({}), root, &params, false, &error)
                .map(|mut it| it["spec"].take())
        };
        assert_eq!(spec("spec.a"), Some(json!({"a": {}, "b": {"y": 2}})));
        assert_eq!(spec("spec.b"), None);
    }
}
