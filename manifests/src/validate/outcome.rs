//! What was found for one object, and for a whole run.

use std::fmt;

use crdsmith_compiler::allow::{Allowed, FindingKey};
use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::{Diagnostic, Gate, Place};
use crdsmith_engine::validate::{Cause, Reason, Sort};
use crdsmith_engine::{Segment, path::Step};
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
    /// The request leaves its kind out.
    Excluded,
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
    /// The reason of the `[[allow]]` entry that accepts it.
    pub(crate) allowed: Option<String>,
    /// Whether no entry is printed for it: its path has a key that may be part of a password, or the
    /// server would not read the object, and so nothing else in that has been checked.
    pub(crate) has_no_entry: bool,
}

impl ObjectOutcome {
    pub(crate) fn findings(&self) -> &[Finding] {
        if let ObjectVerdict::Invalid(findings) = &self.verdict { findings } else { &[] }
    }

    /// Such as `Widget prod/dial`, on one line.
    pub fn title(&self) -> String {
        title(&self.kind, &self.namespace, &self.name)
    }

    /// A finding as a message for people.
    pub(crate) fn diagnostic(&self, Finding { cause, place, help, .. }: &Finding) -> Diagnostic {
        let mut place = place.clone();
        place.kind = Some(self.title());
        let mut error = place.error(one_line(&cause.to_string()));
        error.help = help.as_deref().map(one_line);
        error
    }

    /// The findings that no entry accepts.
    pub fn failures(&self) -> impl Iterator<Item = Diagnostic> {
        self.findings().iter().filter(|it| it.allowed.is_none()).map(|it| self.diagnostic(it))
    }

    /// The findings that an entry accepts.
    pub fn allowed(&self) -> impl Iterator<Item = Allowed> {
        self.findings()
            .iter()
            .filter_map(|it| Some(Allowed::new(self.diagnostic(it), it.allowed.as_deref()?)))
    }

    /// The `[[allow]]` entries that would accept the other findings.
    pub fn entries(&self) -> impl Iterator<Item = String> {
        let needs_one = |it: &&Finding| {
            it.allowed.is_none() && !it.has_no_entry && it.cause.sort != Sort::RulesSkipped
        };
        self.findings().iter().filter(needs_one).map(|it| self.key(&it.cause).entry(Gate::Validate))
    }

    /// The findings that are not accepted, and for which [`Self::entries`] has none.
    pub fn unallowable(&self) -> impl Iterator<Item = Diagnostic> {
        let findings = self.findings().iter().filter(|it| it.allowed.is_none() && it.has_no_entry);
        findings.map(|it| self.diagnostic(it))
    }

    /// What an entry can select a cause of this object by.
    pub(super) fn key<'a>(&'a self, cause: &'a Cause) -> FindingKey<'a> {
        let (group, version) = self.api_version.rsplit_once('/').unwrap_or(("", &self.api_version));
        let step = |segment: &'a Segment| match segment {
            Segment::Key(key) => Step::Key(key),
            Segment::Index(_) => Step::Each,
        };
        let sort = match cause.reason {
            _ if cause.sort == Sort::UnknownField => "unknown-field",
            Reason::Required => "required",
            Reason::TypeInvalid => "type",
            Reason::NotSupported => "enum",
            Reason::TooLong => "too-long",
            Reason::TooMany => "too-many",
            Reason::Duplicate => "duplicate",
            Reason::Forbidden => "forbidden",
            _ => "invalid",
        };
        FindingKey {
            group,
            kind: &self.kind,
            versions: [version, ""],
            path: cause.path.0.iter().map(step).collect(),
            sorts: [sort, cause.reason.as_str()],
            message: &cause.message,
            namespace: &self.namespace,
            name: &self.name,
            file: self.place.file.as_deref().unwrap_or_default(),
        }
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
            Self::Excluded => "its kind is excluded",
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
    /// The findings that an `[[allow]]` entry accepts.
    #[serde(skip_serializing_if = "is_zero")]
    pub allowed: usize,
    /// Of the invalid objects, those whose every finding is accepted.
    #[serde(skip_serializing_if = "is_zero")]
    pub allowed_objects: usize,
    /// The findings for which `--print-allow` has no entry.
    #[serde(skip)]
    pub unallowable: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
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
        let allowed = outcome.findings().iter().filter(|it| it.allowed.is_some()).count();
        self.allowed += allowed;
        self.unallowable += outcome.unallowable().count();
        self.allowed_objects += usize::from(allowed > 0 && allowed == outcome.findings().len());
    }

    /// Whether any object has a finding that no entry accepts.
    pub fn has_failures(&self) -> bool {
        self.invalid > self.allowed_objects
    }

    /// How many objects got a verdict.
    pub fn checked(&self) -> usize {
        self.valid + self.invalid
    }
}
