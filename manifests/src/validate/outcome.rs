//! What was found for one object, and for a whole run.

use std::fmt;

use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::{Diagnostic, Place};
use crdsmith_engine::validate::Cause;
use serde::Serialize;

/// The verdict on one object. A name that it lacks is empty.
pub struct ObjectOutcome {
    /// Where it starts.
    pub place: Place,
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
    /// Whether it was judged against an old self.
    pub is_update: bool,
    pub(crate) verdict: ObjectVerdict,
}

/// What came of validating one object.
pub enum ObjectVerdict {
    /// The server would accept it.
    Valid,
    /// With at least one finding.
    Invalid(Vec<Finding>),
    /// It was not validated, for this reason.
    Skipped(Skip),
}

/// Why an object was not judged.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    /// Its kind is one of Kubernetes' own.
    BuiltIn,
    /// A tool reads it, and it is never sent to a server.
    Local,
    /// It is a kustomize patch, and so only a part of an object.
    Patch,
    /// No CRD was given for its kind.
    MissingCrd,
    /// Its CRD or its old self cannot be used, which is reported as an error.
    Error,
}

/// A cause, with where it is and what to do about it.
pub struct Finding {
    pub(crate) cause: Cause,
    pub(crate) place: Place,
    pub(crate) help: Option<String>,
}

impl ObjectOutcome {
    pub(crate) fn findings(&self) -> &[Finding] {
        if let ObjectVerdict::Invalid(findings) = &self.verdict { findings } else { &[] }
    }

    /// Such as `Widget prod/dial`, on one line.
    pub fn title(&self) -> String {
        title(&self.kind, &self.namespace, &self.name)
    }

    /// Each finding as a message for people.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.findings().iter().map(|Finding { cause, place, help }| {
            let mut place = place.clone();
            place.kind = Some(self.title());
            let help = help.as_deref().map(one_line);
            let mut error = place.error(one_line(&cause.to_string()));
            error.help = help;
            error
        })
    }
}

/// What messages call an object. A name that it lacks is empty.
pub fn title(kind: &str, namespace: &str, name: &str) -> String {
    // Each cause repeats the title, so what is longer than any valid name is cut.
    const LONGEST_NAME: usize = 253;
    let [kind, namespace, name] =
        [kind, namespace, name].map(|text| &text[..text.floor_char_boundary(LONGEST_NAME)]);
    let kind = if kind.is_empty() { "object" } else { kind };
    one_line(&match (namespace, name) {
        (_, "") => kind.to_owned(),
        ("", name) => format!("{kind} {name}"),
        (namespace, name) => format!("{kind} {namespace}/{name}"),
    })
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BuiltIn => "a built-in kind",
            Self::Local => "the configuration of a tool",
            Self::Patch => "a kustomize patch",
            Self::MissingCrd => "no CRD was given for its kind",
            Self::Error => "its CRD or its old object has an error",
        })
    }
}

/// How many objects had each verdict.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VerdictCounts {
    /// Objects that the server would accept.
    pub valid: usize,
    /// Objects that it would refuse.
    pub invalid: usize,
    /// Objects that were not validated.
    pub skipped: usize,
    /// Of those that were skipped, the custom objects with no CRD.
    pub missing_crd: usize,
    /// Of those that were checked, the ones with an old self.
    pub updates: usize,
}

impl VerdictCounts {
    pub(super) fn count(&mut self, outcome: &ObjectOutcome) {
        *match outcome.verdict {
            ObjectVerdict::Valid => &mut self.valid,
            ObjectVerdict::Invalid(_) => &mut self.invalid,
            ObjectVerdict::Skipped(_) => &mut self.skipped,
        } += 1;
        self.missing_crd +=
            usize::from(matches!(outcome.verdict, ObjectVerdict::Skipped(Skip::MissingCrd)));
        self.updates += usize::from(outcome.is_update);
    }

    /// How many objects got a verdict.
    pub fn checked(&self) -> usize {
        self.valid + self.invalid
    }
}
