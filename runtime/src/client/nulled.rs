//! A fault of server-side apply, and the ways around it.
//!
//! When an apply removes the last member of a list or object that some manager still owns, the
//! server turns that list or object into null, and then refuses its own result.

use kube::core::{Status, response::StatusCause};
use serde::{Serialize, de::DeserializeOwned};

use super::super::{Object, Value};

#[inline]
fn is_nulled(cause: &StatusCause) -> bool {
    let ends_with = |end| cause.message.ends_with(end);
    ends_with("of type array: \"null\"") || ends_with("of type object: \"null\"")
}

#[inline]
fn causes(error: &Status) -> &[StatusCause] {
    error.details.as_ref().map_or(&[], |details| &details.causes)
}

#[inline]
fn is_nulled_at(path: &str, error: &Status) -> bool {
    causes(error).iter().any(|cause| cause.field == path && is_nulled(cause))
}

/// Whether the server found nothing else wrong.
#[inline]
pub(super) fn is_only_fault(error: &Status) -> bool {
    let is_other =
        |cause: &StatusCause| !is_nulled(cause) && !cause.message.contains("were not checked");
    causes(error).iter().any(is_nulled) && !causes(error).iter().any(is_other)
}

/// For objects that this manager keeps by naming them as `{}`: takes them out of what it applies,
/// and says whether it found any.
#[inline]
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

/// This does not enter lists, as the server's paths count their items after the apply.
#[inline]
fn empty(stored: &mut Value, applied: Option<&Value>, path: &str, error: &Status) -> usize {
    // A null that was sent is the caller's fault, and says nothing of who owns what is stored.
    let is_due = is_nulled_at(path, error) && applied != Some(&Value::Null);
    match stored {
        Value::Array(items) if is_due => items.clear(),
        Value::Object(fields) if is_due => fields.clear(),
        Value::Object(fields) => {
            let mut count = 0;
            for (key, field) in fields {
                let applied = applied.and_then(|applied| applied.get(key));
                count += empty(field, applied, &format!("{path}.{key}"), error);
            }
            return count;
        }
        _ => return 0,
    }
    1
}
