//! Checked conversions between generated types and k8s-openapi's.

use std::fmt;

use k8s_openapi::jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use super::{Value, wire::Wire};

/// Converts a generated type, or a list or map of one, to and from a type with the same JSON form.
///
/// k8s-openapi's types drop unknown fields, invent missing required ones and round timestamps.
/// Here each of those is an error.
pub trait K8sConversion: Serialize + DeserializeOwned {
    /// This value as a k8s-openapi type, such as `PodTemplateSpec`.
    fn to_k8s<T: Serialize + DeserializeOwned>(&self) -> Result<T, K8sConversionError> {
        convert(self, |_| None)
    }

    /// A k8s-openapi value as this type. A field that the CRD lacks is an error, since the
    /// server would prune it, unless the schema preserves unknown fields there.
    fn from_k8s<T: Serialize>(value: &T) -> Result<Self, K8sConversionError>;
}

impl<W: Wire + Serialize + DeserializeOwned> K8sConversion for W {
    fn from_k8s<T: Serialize>(value: &T) -> Result<Self, K8sConversionError> {
        convert(value, |converted: &W| super::wire::first_pruned(converted.view()))
    }
}

/// Why a value could not cross to or from a k8s-openapi type unchanged.
#[derive(Debug)]
#[non_exhaustive]
pub enum K8sConversionError {
    /// The target type cannot read the value.
    Mismatch(serde_json::Error),
    /// The target would drop or change the field at this path.
    Lost(String),
    /// The target would invent a value for the field at this path.
    Invented(String),
}

impl fmt::Display for K8sConversionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mismatch(error) => write!(f, "the target type cannot hold this value: {error}"),
            Self::Lost(path) => write!(f, "the target type would drop or change `{path}`"),
            Self::Invented(path) => write!(f, "the target type requires `{path}`, which is unset"),
        }
    }
}

impl std::error::Error for K8sConversionError {}

fn convert<S: Serialize, T: Serialize + DeserializeOwned>(
    source: &S,
    first_pruned: fn(&T) -> Option<String>,
) -> Result<T, K8sConversionError> {
    let before = serde_json::to_value(source).map_err(K8sConversionError::Mismatch)?;
    let target = T::deserialize(&before).map_err(K8sConversionError::Mismatch)?;
    let after = serde_json::to_value(&target).map_err(K8sConversionError::Mismatch)?;
    compare(&before, &after, "")?;
    match first_pruned(&target) {
        Some(path) => Err(K8sConversionError::Lost(path)),
        None => Ok(target),
    }
}

// Inline, so that only programs which convert compile it.
#[inline]
fn compare(before: &Value, after: &Value, path: &str) -> Result<(), K8sConversionError> {
    let same = match (before, after) {
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                // Kubernetes' own types do not tell a null field from an absent one.
                compare(&before[key], &after[key], &format!("{path}.{key}"))?;
            }
            true
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, item) in old.iter().enumerate() {
                compare(item, &new[index], &format!("{path}[{index}]"))?;
            }
            true
        }
        // k8s-openapi respells a quantity as text, a time in UTC and a whole number as a float.
        (Value::Number(number), Value::String(text)) => number.to_string() == *text,
        (Value::String(old), Value::String(new)) if old != new => {
            matches!((old.parse::<Timestamp>(), new.parse()), (Ok(old), Ok(new)) if old == new)
        }
        (Value::Number(old), Value::Number(new)) if new.is_f64() => match old.as_i64() {
            Some(old) => new.as_f64().is_some_and(|new| new as i128 == i128::from(old)),
            None => old == new,
        },
        _ => before == after,
    };
    if same {
        return Ok(());
    }
    let path = path.strip_prefix('.').unwrap_or(path).to_owned();
    Err(match before {
        Value::Null => K8sConversionError::Invented(path),
        _ => K8sConversionError::Lost(path),
    })
}
