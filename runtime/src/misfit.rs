//! The places where a stored object does not fit its type.

use std::fmt;

use crdsmith_engine::{Pointer, Segment};

use crate::Value;

/// A place where an object does not fit its Rust type.
///
/// The server keeps and serves an object after its CRD has made a field required or changed a
/// field's type. Such a field reads as absent or empty, and is written back as it came unless the
/// program changes it. A misfit never quotes a value, so it is safe to log.
///
/// ```
/// use crdsmith_runtime::Misfit;
///
/// fn is_spec_usable(misfits: &[Misfit]) -> bool {
///     !misfits.iter().any(|misfit| misfit.path().starts_with("spec"))
/// }
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Misfit {
    pub(crate) pointer: Pointer,
    /// The same as text, which `path` lends out.
    path: String,
    problem: MisfitCause,
}

impl Misfit {
    /// Where it is, as in `spec.containers[1].name`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether a required field is missing there, as opposed to holding the wrong thing.
    pub fn is_missing(&self) -> bool {
        matches!(self.problem, MisfitCause::Missing(_))
    }

    /// What is wrong, without the path.
    pub(crate) fn complaint(&self) -> String {
        match self.problem {
            MisfitCause::Missing(_) => "missing required field".to_owned(),
            MisfitCause::Null => "expected a value, found null".to_owned(),
            MisfitCause::NearInteger => "expected an integer, found a fraction near one".to_owned(),
            MisfitCause::Mismatch { expected, found } => {
                format!("expected {expected}, found {}", found.name())
            }
        }
    }
}

/// As in `spec.replicas: expected an integer, found a string`.
impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.path.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.path, self.complaint())
    }
}

impl fmt::Debug for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Misfit").field(&self.to_string()).finish()
    }
}

/// A misfit whose path can still be followed and added to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RawMisfit {
    pub path: Vec<Segment>,
    pub problem: MisfitCause,
}

impl RawMisfit {
    /// The same misfit, as it is reached from further out.
    pub fn within(mut self, steps: impl IntoIterator<Item = Segment>) -> Self {
        self.path.splice(..0, steps);
        self
    }
}

impl From<RawMisfit> for Misfit {
    fn from(RawMisfit { path, problem }: RawMisfit) -> Self {
        let pointer = Pointer(path);
        Self { path: pointer.to_string(), pointer, problem }
    }
}

/// Why a value does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MisfitCause {
    /// With the sort of placeholder that the field has.
    Missing(JsonType),
    /// A null in an optional field or a map, which the server drops or replaces with a default.
    Null,
    /// A float such as 3.0000000000000004, which the server takes for an integer.
    NearInteger,
    Mismatch {
        expected: &'static str,
        found: JsonType,
    },
}

/// The sort of a value. The value itself may be a secret on its way to a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum JsonType {
    Null,
    Boolean,
    Integer,
    Float,
    String,
    List,
    Object,
}

impl JsonType {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_i64() => Self::Integer,
            Value::Number(_) => Self::Float,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::List,
            Value::Object(_) => Self::Object,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Integer => "an integer",
            Self::Float => "a number that is no 64-bit integer",
            Self::String => "a string",
            Self::List => "a list",
            Self::Object => "an object",
        }
    }
}
