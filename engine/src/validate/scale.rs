//! What the scale subresource asks of an object, whatever its schema says: `ValidateScaleSpec`
//! and `ValidateScaleStatus` in apiextensions-apiserver's `registry/customresource`.

use serde_json::Value;

use super::merged::Merged;
use super::{Cause, Reason, Subject};
use crate::go;

/// Where the scale subresource finds its values. Each is the keys that lead there from the root.
#[derive(Clone, Copy, Debug)]
pub struct Scale<'a> {
    /// The wanted and the observed count, which must fit an `i32` and not be negative.
    pub replicas: [&'a [&'a str]; 2],
    /// The label selector, which must be a string.
    pub selector: Option<&'a [&'a str]>,
}

impl Scale<'_> {
    pub(super) fn check_spec(&self, object: Merged<'_>, causes: &mut Vec<Cause>) {
        check_count(object, self.replicas[0], causes);
    }

    pub(super) fn check_status(&self, object: Merged<'_>, causes: &mut Vec<Cause>) {
        check_count(object, self.replicas[1], causes);
        if let Some(keys) = self.selector
            && let Err(why) = find(object, keys, "string")
        {
            causes.push(Cause::new(Reason::Invalid, dotted(keys), &"".into(), &why));
        }
    }
}

fn check_count(object: Merged<'_>, keys: &[&str], causes: &mut Vec<Cause>) {
    let (count, why) = match find(object, keys, "int64").map(Value::as_i64) {
        Ok(Some(count @ ..0)) => (count, "should be a non-negative integer".to_owned()),
        Ok(Some(count)) if count > i32::MAX.into() => {
            (count, format!("should be less than or equal to {}", i32::MAX))
        }
        Ok(_) => return,
        Err(why) => (0, why),
    };
    causes.push(Cause::new(Reason::Invalid, dotted(keys), &count.into(), &why));
}

/// These causes keep the leading dot that the CRD has, as in `.spec.replicas`.
fn dotted(keys: &[&str]) -> Subject {
    Subject { path: keys.iter().copied().collect(), field: format!(".{}", keys.join(".")) }
}

/// The value under the keys, which is null if it is absent and must otherwise be of a Go type.
fn find<'a>(object: Merged<'a>, keys: &[&str], expected: &str) -> Result<&'a Value, String> {
    let mismatch = |keys, value, expected| {
        let (path, shown, found) = (dotted(keys).field, go::plain(value), go::type_name(value));
        format!("{path} accessor error: {shown} is of the type {found}, expected {expected}")
    };
    let mut value = object.rest;
    for (depth, key) in keys.iter().enumerate() {
        value = match (value, if depth == 0 { object.get(key) } else { value.get(key) }) {
            (_, Some(inner)) => inner,
            (Value::Null | Value::Object(_), None) => return Ok(&Value::Null),
            _ => return Err(mismatch(&keys[..=depth], value, "map[string]interface{}")),
        };
    }
    if go::type_name(value) == expected { Ok(value) } else { Err(mismatch(keys, value, expected)) }
}
