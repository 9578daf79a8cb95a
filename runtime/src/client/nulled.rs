//! A fault of server-side apply, and the ways around it.
//!
//! When an apply removes the last member of a list or object that some manager still owns, the
//! server turns that list or object into null, and then refuses its own result.
//!
//! The refusal has a cause for each such field, whose message ends in `of type array: "null"` or
//! `of type object: "null"`. The remedy depends on who the remaining owner is: see
//! [`drop_from_intent`] for the manager that applies, and [`emptied`] for any other.

use kube::core::{Status, response::StatusCause};
use serde::{Serialize, de::DeserializeOwned};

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
            let path = format!("{path}.{key}");
            found |= drop_from_intent(field, &path, error);
            let is_dropped = *field == Value::Object(Object::new()) && is_nulled_at(&path, error);
            found |= is_dropped;
            !is_dropped
        });
    }
    found
}

/// For lists and objects that another manager keeps: the stored object with those made empty, as
/// the apply of `status` should have left them. `None` unless each is found exactly once.
pub(super) fn emptied<K: Serialize + DeserializeOwned>(
    stored: &K,
    status: &Value,
    error: &Status,
) -> Option<K> {
    let mut object = serde_json::to_value(stored).ok()?;
    let applied = Some(status).filter(|status| !status.is_null());
    let count = empty(&mut object["status"], applied, "status", error);
    if count != causes(error).iter().filter(|cause| is_nulled(cause)).count() {
        return None;
    }
    K::deserialize(object).ok()
}

/// Empties what the server nulled at or below `path`, and counts it.
///
/// This does not enter lists, as the server's paths count their items after the apply.
fn empty(stored: &mut Value, applied: Option<&Value>, path: &str, error: &Status) -> usize {
    // A null that was sent is the caller's fault, and says nothing of who owns what is stored.
    let is_due = is_nulled_at(path, error) && applied != Some(&Value::Null);
    match stored {
        Value::Array(items) if is_due => items.clear(),
        Value::Object(fields) if is_due => fields.clear(),
        Value::Object(fields) => {
            let counts = fields.iter_mut().map(|(key, field)| {
                let applied = applied.and_then(|applied| applied.get(key));
                empty(field, applied, &format!("{path}.{key}"), error)
            });
            return counts.sum();
        }
        _ => return 0,
    }
    1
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
    fn a_stored_object_is_emptied_unless_the_caller_sent_the_null() {
        let stored = json!({"status": {"a": {"x": 1}, "b": {"y": 2}}});
        let error = refusal(&[("status.a", NULLED)]);
        let expected = json!({"status": {"a": {}, "b": {"y": 2}}});
        assert_eq!(emptied(&stored, &json!({}), &error), Some(expected));
        assert_eq!(emptied(&stored, &json!({"a": null}), &error), None);
        assert_eq!(emptied(&stored, &json!({}), &refusal(&[("status.c", NULLED)])), None);
    }
}
