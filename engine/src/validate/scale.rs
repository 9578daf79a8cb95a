//! What the scale subresource asks of an object, whatever its schema says: `ValidateScaleSpec`
//! and `ValidateScaleStatus` in apiextensions-apiserver's `registry/customresource`.

use serde_json::Value;

use super::{Cause, Reason};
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
    pub(super) fn check(&self, object: &Value, causes: &mut Vec<Cause>) {
        let mut refuse = |keys, shown: Value, why: &str| {
            causes.push(Cause::new(Reason::Invalid, &dotted(keys), &shown, why));
        };
        for keys in self.replicas {
            match find(object, keys, "int64").map(Value::as_i64) {
                Ok(Some(count @ ..0)) => {
                    refuse(keys, count.into(), "should be a non-negative integer")
                }
                Ok(Some(count)) if count > i32::MAX.into() => {
                    refuse(keys, count.into(), "should be less than or equal to 2147483647");
                }
                Ok(_) => {}
                Err(why) => refuse(keys, 0.into(), &why),
            }
        }
        if let Some(keys) = self.selector
            && let Err(why) = find(object, keys, "string")
        {
            refuse(keys, "".into(), &why);
        }
    }
}

/// These causes keep the leading dot that the CRD has, as in `.spec.replicas`.
fn dotted(keys: &[&str]) -> String {
    format!(".{}", keys.join("."))
}

/// The value under the keys, which is null if it is absent and must otherwise be of a Go type.
fn find<'a>(mut value: &'a Value, keys: &[&str], expected: &str) -> Result<&'a Value, String> {
    let mismatch = |keys, value, expected| {
        let (path, shown, found) = (dotted(keys), go::plain(value), go::type_name(value));
        format!("{path} accessor error: {shown} is of the type {found}, expected {expected}")
    };
    for (depth, key) in keys.iter().enumerate() {
        value = match (value, value.get(key)) {
            (_, Some(inner)) => inner,
            (Value::Null | Value::Object(_), None) => return Ok(&Value::Null),
            _ => return Err(mismatch(&keys[..=depth], value, "map[string]interface{}")),
        };
    }
    if go::type_name(value) == expected { Ok(value) } else { Err(mismatch(keys, value, expected)) }
}
