//! Checked conversions between generated types and k8s-openapi's.

use std::fmt;

use crdsmith_engine::Location;
use crdsmith_engine::json::Json;
use k8s_openapi::jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use crate::Value;
use crate::wire::{self, Wire};

/// Converts a generated type, or a list or map of one, to and from a type with the same JSON form.
///
/// k8s-openapi's types drop unknown fields, invent missing required ones and round timestamps.
/// Here each of those is an error.
///
/// ```
/// use crdsmith_runtime::{K8sConversion, K8sConversionError, Value};
/// use k8s_openapi::api::core::v1::EnvVar;
/// use serde_json::json;
///
/// // Free-form JSON stands in for a generated struct here.
/// let mut variable: Value = json!({"name": "MODE", "value": "fast"});
/// assert_eq!(variable.to_k8s::<EnvVar>()?.name, "MODE");
///
/// variable["colour"] = "blue".into();
/// let lost = variable.to_k8s::<EnvVar>();
/// assert!(matches!(lost, Err(K8sConversionError::Lost(path)) if path == "colour"));
/// # Ok::<(), K8sConversionError>(())
/// ```
pub trait K8sConversion: Serialize + DeserializeOwned {
    /// This value as a k8s-openapi type, such as `PodTemplateSpec`.
    fn to_k8s<T: Serialize + DeserializeOwned>(&self) -> Result<T, K8sConversionError> {
        convert(self)
    }

    /// A k8s-openapi value as this type. A field that the CRD lacks is an error, since the
    /// server would prune it, unless the schema preserves unknown fields there.
    fn from_k8s<T: Serialize>(value: &T) -> Result<Self, K8sConversionError>;
}

impl<W: Wire + Serialize + DeserializeOwned> K8sConversion for W {
    fn from_k8s<T: Serialize>(value: &T) -> Result<Self, K8sConversionError> {
        let converted: W = convert(value)?;
        match wire::first_pruned(converted.view()) {
            Some(path) => Err(K8sConversionError::Lost(path)),
            None => Ok(converted),
        }
    }
}

/// Why a value could not be converted to or from a k8s-openapi type unchanged.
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

/// Converts through JSON, and writes the result as JSON again to see what the target changed.
fn convert<S: Serialize, T: Serialize + DeserializeOwned>(
    source: &S,
) -> Result<T, K8sConversionError> {
    use K8sConversionError::Mismatch;
    let before = serde_json::to_vec(source).map_err(Mismatch)?;
    // Text is quicker, but a `Value` has the last word. Its errors name no line of a text that the
    // caller never sees, and it gives a `Quantity` a float even under `arbitrary_precision`.
    let target = serde_json::from_slice(&before)
        .or_else(|_| {
            serde_path_to_error::deserialize(serde_json::to_value(source)?)
                .map_err(serde::de::Error::custom)
        })
        .map_err(Mismatch)?;
    let mut after = Vec::with_capacity(before.len());
    serde_json::to_writer(&mut after, &target).map_err(Mismatch)?;
    // Both sides sort their keys, so as a rule the very text is the same.
    if before != after {
        let parse = |text| serde_json::from_slice(text).map(|Json(it)| it).map_err(Mismatch);
        compare(&parse(&before)?, &parse(&after)?, &Location::Root)?;
    }
    Ok(target)
}

/// Finds the first place below `at` where `after` means something other than `before`.
fn compare(before: &Value, after: &Value, at: &Location<'_>) -> Result<(), K8sConversionError> {
    let same = match (before, after) {
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                // Kubernetes' own types do not tell a null field from an absent one.
                compare(&before[key], &after[key], &Location::Property(at, key))?;
            }
            true
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, item) in old.iter().enumerate() {
                compare(item, &new[index], &Location::Index(at, index))?;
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
    let path = at.to_string();
    Err(match before {
        Value::Null => K8sConversionError::Invented(path),
        _ => K8sConversionError::Lost(path),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixture::Pump;

    #[test]
    fn a_respelling_is_no_change() {
        for (before, after) in [
            (json!({"a": 2}), json!({"a": "2"})),
            (json!([2]), json!([2.0])),
            (json!("2024-01-02T13:00:00+01:00"), json!("2024-01-02T12:00:00Z")),
            (json!({"a": null}), json!({})),
        ] {
            assert!(compare(&before, &after, &Location::Root).is_ok(), "{before} {after}");
        }
    }

    #[test]
    fn a_change_is_named_by_its_path() {
        let fault =
            |before, after| format!("{:?}", compare(&before, &after, &Location::Root).unwrap_err());
        assert_eq!(fault(json!({"a": [{"b": 1}]}), json!({"a": [{}]})), r#"Lost("a[0].b")"#);
        assert_eq!(fault(json!({}), json!({"name": ""})), r#"Invented("name")"#);
        let (exact, rounded) = (9_007_199_254_740_993_i64, 9_007_199_254_740_992.0);
        assert_eq!(fault(json!({"n": exact}), json!({"n": rounded})), r#"Lost("n")"#);
    }

    #[test]
    fn a_mismatch_names_no_line() {
        let error = json!(["a"]).to_k8s::<Vec<bool>>().unwrap_err().to_string();
        assert!(error.ends_with("expected a boolean"), "{error}");
    }

    #[test]
    fn a_field_that_the_server_would_prune_is_refused() {
        let mut json = json!({"apiVersion": "example.com/v1", "kind": "Pump", "metadata": {}});
        json["status"] = json!({"preserved": 1});
        assert!(Pump::from_k8s(&json).is_ok());
        json["spec"] = json!({"valves": [{"name": "a"}, {"name": "b", "size": 2}]});
        let error = Pump::from_k8s(&json).unwrap_err();
        assert_eq!(error.to_string(), "the target type would drop or change `spec.valves[1].size`");
    }
}
