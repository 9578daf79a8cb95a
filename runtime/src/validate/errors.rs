//! What the server says when it refuses an object.

use std::fmt;

use kube::core::Status;
use kube::core::response::{StatusCause, StatusDetails};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::super::{Object, Value};
use super::{go, names};

/// The kind of a [`Cause`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// A required field is missing.
    Required,
    /// The value has the wrong type or format.
    TypeInvalid,
    /// The value is not one of those listed.
    NotSupported,
    /// A string is too long, or the annotations are too large.
    TooLong,
    /// A list or an object has too many entries.
    TooMany,
    /// A set or a keyed list repeats an item.
    Duplicate,
    /// The value may not be set.
    Forbidden,
    /// Anything else, such as a bound, a pattern or a rule.
    Invalid,
}

impl Reason {
    /// The server's name for it, such as `FieldValueRequired`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Required => "FieldValueRequired",
            Self::TypeInvalid => "FieldValueTypeInvalid",
            Self::NotSupported => "FieldValueNotSupported",
            Self::TooLong => "FieldValueTooLong",
            Self::TooMany => "FieldValueTooMany",
            Self::Duplicate => "FieldValueDuplicate",
            Self::Forbidden => "FieldValueForbidden",
            Self::Invalid => "FieldValueInvalid",
        }
    }

    /// How the server starts a message.
    fn heading(self) -> &'static str {
        match self {
            Self::Required => "Required value",
            Self::TypeInvalid | Self::Invalid => "Invalid value",
            Self::NotSupported => "Unsupported value",
            Self::TooLong => "Too long",
            Self::TooMany => "Too many",
            Self::Duplicate => "Duplicate value",
            Self::Forbidden => "Forbidden",
        }
    }
}

/// One thing that is wrong with an object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    /// What sort of fault it is.
    pub reason: Reason,
    /// Its path, such as `spec.ports[0].name`, or [`Cause::NO_FIELD`].
    pub field: String,
    /// The server's words, such as `Required value`.
    pub message: String,
}

impl Cause {
    /// The field of a cause that concerns the whole object.
    pub const NO_FIELD: &'static str = "<nil>";

    /// Words a cause as the server does: the reason, the value if the reason shows one, and then
    /// `detail` unless it is empty. An empty `field` stands for the whole object.
    pub fn new(reason: Reason, field: &str, value: &Value, detail: &str) -> Self {
        let mut message = reason.heading().to_owned();
        if !matches!(reason, Reason::Required | Reason::Forbidden | Reason::TooLong) {
            message += ": ";
            message += &go::value(value);
        }
        if !detail.is_empty() {
            message += ": ";
            message += detail;
        }
        let field = if field.is_empty() { Self::NO_FIELD } else { field };
        Self { reason, field: field.to_owned(), message }
    }
}

impl fmt::Display for Cause {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            Self::NO_FIELD => f.write_str(&self.message),
            field => write!(f, "{field}: {}", self.message),
        }
    }
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut cause = serializer.serialize_struct("Cause", 3)?;
        cause.serialize_field("reason", self.reason.as_str())?;
        cause.serialize_field("message", &self.message)?;
        cause.serialize_field("field", &self.field)?;
        cause.end()
    }
}

/// Everything that is wrong with an object. There is at least one cause.
///
/// It prints a cause on each line, serialises as the list in a `Status`'s `details.causes`, and
/// converts into a whole [`Status`] for an admission response.
#[derive(Clone, PartialEq, Eq)]
pub struct ValidationErrors {
    group: String,
    kind: String,
    name: String,
    causes: Vec<Cause>,
}

impl ValidationErrors {
    /// Sorts the causes and drops repeats, so that the order of an object's keys does not show.
    #[inline]
    pub(super) fn new(api_version: &str, kind: &str, name: &str, found: &[Cause]) -> Self {
        let mut indexes = Object::new();
        for (index, Cause { reason, field, message }) in found.iter().enumerate() {
            let is_last = field == Cause::NO_FIELD;
            indexes.insert(format!("{is_last}{field}\0{message}{}", reason.as_str()), index.into());
        }
        indexes.sort_keys();
        let mut causes = Vec::new();
        for (_, index) in &indexes {
            causes.push(found[index.as_u64().unwrap_or(0) as usize].clone());
        }
        let group = names::cut(api_version, b'/').0.unwrap_or("").to_owned();
        Self { group, kind: kind.to_owned(), name: name.to_owned(), causes }
    }

    /// The causes, sorted by field. Those without one come last.
    #[inline]
    pub fn causes(&self) -> &[Cause] {
        &self.causes
    }

    /// The first cause at a path, such as `spec.replicas`.
    #[inline]
    pub fn at(&self, field: &str) -> Option<&Cause> {
        self.causes.iter().find(|cause| cause.field == field)
    }

    /// The first words of the server's message.
    #[inline]
    fn heading(&self) -> String {
        let kind = if self.kind.is_empty() { "object" } else { &self.kind };
        let dot = if self.group.is_empty() { "" } else { "." };
        format!("{kind}{dot}{} {} is invalid:", self.group, go::quote(&self.name))
    }
}

impl fmt::Display for ValidationErrors {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.heading())?;
        let separator = if self.causes.len() == 1 { " " } else { "\n* " };
        for cause in &self.causes {
            write!(f, "{separator}{cause}")?;
        }
        Ok(())
    }
}

/// The same as `Display`, as this is what `unwrap` and a failing `main` show.
impl fmt::Debug for ValidationErrors {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ValidationErrors {}

impl Serialize for ValidationErrors {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.causes.serialize(serializer)
    }
}

impl IntoIterator for ValidationErrors {
    type Item = Cause;
    type IntoIter = std::vec::IntoIter<Cause>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.causes.into_iter()
    }
}

impl<'a> IntoIterator for &'a ValidationErrors {
    type Item = &'a Cause;
    type IntoIter = std::slice::Iter<'a, Cause>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.causes.iter()
    }
}

/// The 422 that the server would answer with.
impl From<ValidationErrors> for Status {
    #[inline]
    fn from(errors: ValidationErrors) -> Self {
        let lines: Vec<_> = errors
            .causes
            .iter()
            .map(|cause| format!("{}: {}", cause.field, cause.message))
            .collect();
        let message = match lines.as_slice() {
            [line] => format!("{} {line}", errors.heading()),
            lines => format!("{} [{}]", errors.heading(), lines.join(", ")),
        };
        let ValidationErrors { group, kind, name, causes } = errors;
        let causes = causes.into_iter().map(|Cause { reason, field, message }| StatusCause {
            reason: reason.as_str().to_owned(),
            message,
            field,
        });
        Self::failure(&message, "Invalid").with_code(422).with_details(StatusDetails {
            name,
            group,
            kind,
            uid: String::new(),
            causes: causes.collect(),
            retry_after_seconds: 0,
        })
    }
}
