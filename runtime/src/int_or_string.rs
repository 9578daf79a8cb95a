//! A value that is an integer or a string.

use std::{fmt, num::TryFromIntError};

use k8s_openapi::apimachinery::pkg::util::intstr;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::wire::{self, Scalar, Slot, View, Wire};

/// A field marked `x-kubernetes-int-or-string`. Unlike k8s-openapi's type, it holds 64 bits.
///
/// ```
/// use crdsmith_runtime::IntOrString;
///
/// assert_eq!(IntOrString::from(8080).as_int(), Some(8080));
/// assert_eq!(IntOrString::from("25%").as_str(), Some("25%"));
/// assert_ne!(IntOrString::from(8080), IntOrString::from("8080"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum IntOrString {
    /// An integer, such as a port number.
    Int(i64),
    /// A string, such as a port name or a percentage.
    String(String),
}

impl IntOrString {
    /// The integer, if it is one.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(*value),
            Self::String(_) => None,
        }
    }

    /// The string, if it is one.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Int(_) => None,
            Self::String(value) => Some(value),
        }
    }
}

impl From<i64> for IntOrString {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<i32> for IntOrString {
    fn from(value: i32) -> Self {
        Self::Int(value.into())
    }
}

impl From<&str> for IntOrString {
    fn from(value: &str) -> Self {
        Self::String(value.to_owned())
    }
}

impl From<String> for IntOrString {
    fn from(value: String) -> Self {
        Self::String(value)
    }
}

impl From<intstr::IntOrString> for IntOrString {
    fn from(value: intstr::IntOrString) -> Self {
        match value {
            intstr::IntOrString::Int(value) => value.into(),
            intstr::IntOrString::String(value) => value.into(),
        }
    }
}

impl TryFrom<IntOrString> for intstr::IntOrString {
    type Error = TryFromIntError;

    fn try_from(value: IntOrString) -> Result<Self, Self::Error> {
        Ok(match value {
            IntOrString::Int(value) => Self::Int(value.try_into()?),
            IntOrString::String(value) => Self::String(value),
        })
    }
}

impl fmt::Display for IntOrString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::String(value) => value.fmt(f),
        }
    }
}

impl Wire for IntOrString {
    fn blank() -> Self {
        Self::Int(0)
    }

    #[inline]
    fn view(&self) -> View<'_> {
        match self {
            Self::Int(value) => View::Integer(*value),
            Self::String(value) => View::Text(value),
        }
    }

    fn slot(&mut self) -> Slot<'_> {
        Slot::Scalar(self)
    }
}

impl Scalar for IntOrString {
    fn set(&mut self, value: View<'_>) -> bool {
        *self = match value {
            View::Integer(value) => value.into(),
            View::Text(value) => value.into(),
            _ => return false,
        };
        true
    }

    fn expected(&self) -> &'static str {
        "an integer or a string"
    }
}

impl Serialize for IntOrString {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        wire::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for IntOrString {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        wire::deserialize(deserializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_integers_and_strings_and_nothing_else() {
        let read = serde_json::from_str::<IntOrString>;
        assert_eq!(read("4294967296").unwrap(), IntOrString::Int(1 << 32));
        assert_eq!(read("4.0").unwrap(), IntOrString::Int(4));
        assert_eq!(read(r#""4""#).unwrap(), "4".into());
        for json in ["4.5", "true", "null", "[]"] {
            let error = read(json).unwrap_err().to_string();
            assert!(error.starts_with("expected an integer or a string"), "{error}");
        }
    }

    #[test]
    fn k8s_openapis_type_takes_only_32_bits() {
        assert_eq!(IntOrString::Int(80).try_into(), Ok(intstr::IntOrString::Int(80)));
        assert!(intstr::IntOrString::try_from(IntOrString::Int(1 << 32)).is_err());
    }
}
