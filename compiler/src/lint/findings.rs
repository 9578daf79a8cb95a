//! What the checks of one CRD find, and how much of it is shown.

use std::collections::BTreeSet;

use super::allowed;
use crate::allow::Allowances;
use crate::load::Origin;
use crate::schema::{Crd, UnknownField};
use crate::{Diagnostic, Diagnostics, Gate, Settings, Severity};

/// How many findings a command other than `lint` shows of one look at a CRD.
const MOST_IN_BRIEF: usize = 5;
/// The most names that one message lists.
const MOST_LISTED: usize = 5;

/// Errors for which the server refuses a CRD, and warnings of what it lets pass.
#[derive(Default)]
pub(super) struct LintFindings {
    found: Diagnostics,
    /// The unknown keywords so far. A schema that has one tends to have hundreds of it.
    pub unknown_keywords: BTreeSet<String>,
}

impl LintFindings {
    pub fn push(&mut self, finding: Diagnostic) {
        self.found.push(finding);
    }

    pub fn refuse(&mut self, at: &Origin, message: impl Into<String>, help: impl Into<String>) {
        self.push(at.error(message).help(help));
    }

    pub fn warn(&mut self, at: &Origin, message: impl Into<String>, help: impl Into<String>) {
        self.push(at.warning(message).help(help));
    }

    /// The server drops a field that it does not know, unless it is asked to be strict.
    pub fn unknown_field(&mut self, UnknownField { key, known, origin }: &UnknownField) {
        let warning = origin.warning(format!(
            "the API server knows no field `{key}` here, so it drops it and kubectl refuses it"
        ));
        self.push(match key.as_str() {
            "additionalPrinterColumns" | "selectableFields" | "subresources"
                if known.contains(&"versions") =>
            {
                warning.help("move it into each entry of `spec.versions`")
            }
            "version" | "validation" if known.contains(&"versions") => warning.help("remove it"),
            _ => warning.suggest(key, known),
        });
    }

    pub fn into_all(self) -> Diagnostics {
        self.found
    }

    /// The first few that are not allowed, as warnings, refusals first, and a count of the rest.
    pub fn into_brief(self, crd: &Crd, settings: &Settings) -> Diagnostics {
        let mut found = Vec::from_iter(self.found);
        // It is for `lint` to report a faulty entry.
        if !found.is_empty()
            && !settings.allow.is_empty()
            && let Ok(allowances) = Allowances::new(&settings.allow, Gate::Lint)
        {
            found.retain(|finding| allowances.reason(&allowed::key(finding, crd)).is_none());
        }
        found.sort_by(|a, b| (a.severity, &a.place).cmp(&(b.severity, &b.place)));
        let rest = found.split_off(found.len().min(MOST_IN_BRIEF));
        if let Some(next) = rest.first() {
            let message =
                format!("{} has more findings, of which {} are not shown", crd.kind, rest.len());
            found.push(next.place.clone().warning(message).help("`crdsmith lint` shows them all"));
        }
        let mut brief = Diagnostics::default();
        brief.extend(found.into_iter().map(|it| Diagnostic { severity: Severity::Warning, ..it }));
        brief
    }
}

/// The first few of some phrases, joined by commas.
pub(super) fn listed(phrases: impl IntoIterator<Item = String>) -> String {
    let mut phrases = Vec::from_iter(phrases.into_iter().take(MOST_LISTED + 1));
    if let Some(surplus) = phrases.get_mut(MOST_LISTED) {
        *surplus = "…".to_owned();
    }
    phrases.join(", ")
}

/// Refuses a value that is not one of `allowed`. `what` says what it is.
pub(super) fn one_of(value: &str, allowed: &[&str], what: &str, at: &Origin) -> Option<Diagnostic> {
    let message = match value {
        _ if allowed.contains(&value) => return None,
        "" => format!("the {what} is missing"),
        _ => format!("the API server knows no {what} `{value}`"),
    };
    Some(at.error(message).suggest(value, allowed))
}

impl Extend<Diagnostic> for LintFindings {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, findings: I) {
        self.found.extend(findings);
    }
}
