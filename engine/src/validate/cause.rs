//! One reason to refuse an object: `Error` in `k8s.io/apimachinery/pkg/util/validation/field`.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};
use serde_json::Value;

use crate::schema::Type;
use crate::{Location, Pointer, Release, go};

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

    /// Whether the server runs no rule on an object with such a cause (`hasBlockingErr`). Rules assume
    /// the types and sizes that the schema promises.
    #[doc(hidden)]
    pub fn blocks_rules(self) -> bool {
        !matches!(self, Self::Invalid | Self::Duplicate | Self::Forbidden)
    }

    fn shows_value(self) -> bool {
        !matches!(self, Self::Required | Self::Forbidden | Self::TooLong)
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
    /// The value that it is about. `field` cannot be parsed, since keys may hold dots and brackets, and
    /// some causes have their path only in their message.
    #[doc(hidden)]
    pub path: Pointer,
    /// What code may need to know of the fault, so that nothing reads `message`.
    #[doc(hidden)]
    pub sort: Sort,
}

/// The faults that are told apart more finely than by their [`Reason`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sort {
    /// The schema has no such field.
    UnknownField,
    /// A rule or a pattern could not be compiled, so it refuses every value.
    NotCompiled,
    /// The rules were not run, because of another cause.
    RulesSkipped,
    /// A rule ended in an error, such as a missing field, and so is neither true nor false.
    RuleError,
    /// The value has another JSON type than its schema.
    WrongType {
        /// The schema's type.
        expected: Type,
        /// The value's type, unless the value is null.
        found: Option<Type>,
    },
    /// Any other.
    Other,
}

/// The value that a cause is about, and the server's name for it. The default is the whole object.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// Where the value is.
    pub path: Pointer,
    /// The cause's `field`, or empty if it has none.
    pub field: String,
}

impl Subject {
    /// A value whose field has each map key in brackets, as the server's checks other than the schema's write it.
    pub fn bracketed(at: &Location<'_>) -> Self {
        Self { path: at.into(), field: format!("{at:#}") }
    }

    /// A value that the cause names only in its message.
    pub(crate) fn unnamed(at: &Location<'_>) -> Self {
        Self { path: at.into(), field: String::new() }
    }

    /// A field of the object's root.
    pub fn top(key: &str) -> Self {
        Pointer::from_iter([key]).into()
    }
}

impl From<Pointer> for Subject {
    fn from(path: Pointer) -> Self {
        Self { field: path.to_string(), path }
    }
}

impl From<&Location<'_>> for Subject {
    fn from(at: &Location<'_>) -> Self {
        Self { path: at.into(), field: at.to_string() }
    }
}

impl Cause {
    /// The field of a cause that concerns the whole object.
    pub const NO_FIELD: &'static str = "<nil>";

    /// Words a cause as the server does: the reason, the value if the reason shows one, and then
    /// `detail` unless it is empty.
    #[doc(hidden)]
    pub fn new(reason: Reason, subject: impl Into<Subject>, value: &Value, detail: &str) -> Self {
        Self::worded(Release::default(), reason, subject.into(), value, detail)
    }

    /// The cause for a field that the schema lacks.
    pub(crate) fn unknown_field(at: &Location<'_>) -> Self {
        Self::new(Reason::Forbidden, at, &Value::Null, "unknown field").of_sort(Sort::UnknownField)
    }

    pub(crate) fn of_sort(self, sort: Sort) -> Self {
        Self { sort, ..self }
    }

    /// The same for any release. They differ only in how they show null, a list or an object.
    pub(crate) fn worded(
        release: Release,
        reason: Reason,
        subject: Subject,
        value: &Value,
        detail: &str,
    ) -> Self {
        let shown = reason.shows_value().then(|| match value {
            _ if release >= Release::V1_34 => go::value(value),
            Value::Null => go::quote("null"),
            _ => go::syntax(value),
        });
        Self::showing(reason, subject, shown, detail)
    }

    /// The same, for a value that has been written out, or that the server leaves out.
    pub(crate) fn showing(
        reason: Reason,
        Subject { path, field }: Subject,
        shown: Option<String>,
        detail: &str,
    ) -> Self {
        let mut message = reason.heading().to_owned();
        if let Some(shown) = shown.filter(|_| reason.shows_value()) {
            message += ": ";
            message += &shown;
        }
        if !detail.is_empty() {
            message += ": ";
            message += detail;
        }
        let field = if field.is_empty() { Self::NO_FIELD.to_owned() } else { field };
        Self { reason, field, message, path, sort: Sort::Other }
    }
}

impl fmt::Display for Cause {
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

/// Sorts causes by field and drops repeats, so that the order of an object's keys does not show.
/// Those without a field come last.
pub(super) fn sort(causes: &mut Vec<Cause>) {
    fn key(cause: &Cause) -> impl Ord {
        (cause.field == Cause::NO_FIELD, &cause.field, &cause.message, cause.reason.as_str())
    }
    causes.sort_by(|a, b| key(a).cmp(&key(b)));
    causes.dedup_by(|a, b| key(a) == key(b));
}
