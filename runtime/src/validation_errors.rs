//! What the server says when it refuses an object.

use std::fmt;

use crdsmith_engine::go;
use crdsmith_engine::validate::{Cause, Refusal};
use kube::core::Status;
use kube::core::response::{StatusCause, StatusDetails};
use serde::{Serialize, Serializer};

/// Everything that is wrong with an object. There is at least one cause.
///
/// It prints a cause on each line, serialises as the list in a `Status`'s `details.causes`, and
/// converts into a whole [`Status`] for an admission response.
///
/// ```
/// use crdsmith_runtime::{Reason, ValidationErrors};
///
/// fn lacks_a_region(verdict: Result<(), ValidationErrors>) -> bool {
///     let Err(errors) = verdict else { return false };
///     errors.at("spec.region").is_some_and(|cause| cause.reason == Reason::Required)
/// }
/// # assert!(!lacks_a_region(Ok(())));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct ValidationErrors {
    group: String,
    kind: String,
    name: String,
    causes: Vec<Cause>,
}

impl ValidationErrors {
    pub(crate) fn new(api_version: &str, kind: &str, Refusal { name, causes }: Refusal) -> Self {
        let group = api_version.split_once('/').map_or("", |(group, _)| group).to_owned();
        Self { group, kind: kind.to_owned(), name, causes }
    }

    /// The causes, sorted by field. Those without one come last.
    pub fn causes(&self) -> &[Cause] {
        &self.causes
    }

    /// The first cause at a path, such as `spec.replicas`.
    pub fn at(&self, field: &str) -> Option<&Cause> {
        self.causes.iter().find(|cause| cause.field == field)
    }

    /// The first words of the server's message.
    fn heading(&self) -> String {
        let kind = if self.kind.is_empty() { "object" } else { &self.kind };
        let dot = if self.group.is_empty() { "" } else { "." };
        format!("{kind}{dot}{} {} is invalid:", self.group, go::quote(&self.name))
    }
}

impl fmt::Display for ValidationErrors {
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

    fn into_iter(self) -> Self::IntoIter {
        self.causes.into_iter()
    }
}

impl<'a> IntoIterator for &'a ValidationErrors {
    type Item = &'a Cause;
    type IntoIter = std::slice::Iter<'a, Cause>;

    fn into_iter(self) -> Self::IntoIter {
        self.causes.iter()
    }
}

/// The 422 that the server would answer with.
impl From<ValidationErrors> for Status {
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
        let causes = causes.into_iter().map(|Cause { reason, field, message, .. }| StatusCause {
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
