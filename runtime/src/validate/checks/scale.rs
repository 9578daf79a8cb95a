//! What the scale subresource asks of an object, whatever its schema says.

use super::super::super::Value;
use super::super::{Cause, Reason, Rules, go};

/// The paths of the scale subresource, such as `.spec.replicas`.
pub struct Scale {
    /// The wanted and the observed count, which must fit an `i32` and not be negative.
    pub replicas: [&'static str; 2],
    /// The label selector, which must be a string.
    pub selector: Option<&'static str>,
}

impl Rules for Scale {
    fn check(&self, object: &Value, _: Option<&Value>, causes: &mut Vec<Cause>) {
        let mut refuse = |path, shown: Value, why: &str| {
            causes.push(Cause::new(Reason::Invalid, path, &shown, why));
        };
        for path in self.replicas {
            match find(object, path, "int64").map(Value::as_i64) {
                Ok(Some(count @ ..0)) => {
                    refuse(path, count.into(), "should be a non-negative integer");
                }
                Ok(Some(count)) if count > i32::MAX.into() => {
                    refuse(path, count.into(), "should be less than or equal to 2147483647");
                }
                Ok(_) => {}
                Err(why) => refuse(path, 0.into(), &why),
            }
        }
        if let Some(path) = self.selector
            && let Err(why) = find(object, path, "string")
        {
            refuse(path, "".into(), &why);
        }
    }
}

/// The value of a Go type at a path, which is null if it is absent.
fn find<'a>(mut value: &'a Value, path: &str, expected: &str) -> Result<&'a Value, String> {
    let mismatch = |path, value, expected| {
        let (shown, found) = (plain(value), go_type(value));
        format!("{path} accessor error: {shown} is of the type {found}, expected {expected}")
    };
    let mut end = 0;
    for key in path.split('.').skip(1) {
        end += 1 + key.len();
        value = match (value, value.get(key)) {
            (_, Some(inner)) => inner,
            (Value::Null | Value::Object(_), None) => return Ok(&Value::Null),
            _ => return Err(mismatch(&path[..end], value, "map[string]interface{}")),
        };
    }
    if go_type(value) == expected { Ok(value) } else { Err(mismatch(path, value, expected)) }
}

fn go_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "<nil>",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_i64() => "int64",
        Value::Number(_) => "float64",
        Value::String(_) => "string",
        Value::Array(_) => "[]interface {}",
        Value::Object(_) => "map[string]interface {}",
    }
}

/// Go's `%v`.
fn plain(value: &Value) -> String {
    let mut words = Vec::new();
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            for item in items {
                words.push(plain(item));
            }
            format!("[{}]", words.join(" "))
        }
        Value::Object(entries) => {
            for (key, value) in &go::sorted(entries) {
                words.push(format!("{key}:{}", plain(value)));
            }
            format!("map[{}]", words.join(" "))
        }
        _ => go::value(value),
    }
}
