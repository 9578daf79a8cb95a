//! What was found for one object, and for a whole run.

use std::fmt;

use crdsmith_engine::validate::Cause;
use serde::Serialize;

use crate::diagnostic::one_line;
use crate::{Diagnostic, Place};

/// The verdict on one object. A name that it lacks is empty.
pub(crate) struct Outcome {
    /// Where it starts.
    pub place: Place,
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// Whether it was judged against an old self.
    pub is_update: bool,
    pub verdict: Verdict,
}

pub(crate) enum Verdict {
    Valid,
    /// With at least one finding.
    Invalid(Vec<Finding>),
    Skipped(Skip),
}

/// Why an object was not judged.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Skip {
    BuiltIn,
    /// A tool reads it, and it is never sent to a server.
    Local,
    Patch,
    MissingCrd,
    /// Its CRD or its old self cannot be used, which is reported as an error.
    Error,
}

/// A cause, with where it is and what to do about it.
pub(crate) struct Finding {
    pub cause: Cause,
    pub place: Place,
    pub help: Option<String>,
}

impl Outcome {
    pub fn findings(&self) -> &[Finding] {
        if let Verdict::Invalid(findings) = &self.verdict { findings } else { &[] }
    }

    /// Such as `Widget prod/dial`, on one line.
    pub fn title(&self) -> String {
        title(&self.kind, &self.namespace, &self.name)
    }

    /// Each finding as a message for people.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.findings().iter().map(|Finding { cause, place, help }| {
            let place = Place { kind: Some(self.title()), ..place.clone() };
            let help = help.as_deref().map(one_line);
            Diagnostic { help, ..place.error(one_line(&cause.to_string())) }
        })
    }
}

/// What messages call an object. A name that it lacks is empty.
pub(crate) fn title(kind: &str, namespace: &str, name: &str) -> String {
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
pub(crate) struct Summary {
    pub valid: usize,
    pub invalid: usize,
    pub skipped: usize,
    /// Of those that were skipped, the custom objects with no CRD.
    pub missing_crd: usize,
    /// Of those that were checked, the ones with an old self.
    pub updates: usize,
}

impl Summary {
    pub(super) fn count(&mut self, outcome: &Outcome) {
        *match outcome.verdict {
            Verdict::Valid => &mut self.valid,
            Verdict::Invalid(_) => &mut self.invalid,
            Verdict::Skipped(_) => &mut self.skipped,
        } += 1;
        self.missing_crd +=
            usize::from(matches!(outcome.verdict, Verdict::Skipped(Skip::MissingCrd)));
        self.updates += usize::from(outcome.is_update);
    }

    pub fn checked(&self) -> usize {
        self.valid + self.invalid
    }
}
