//! Our own JSON, with one result for each object.

use std::io::{self, Write};

use crdsmith_compiler::{Diagnostics, Severity};
use serde::Serialize;
use serde_json::json;

use super::{Array, ReportWriter};
use crate::validate::{ObjectOutcome, ObjectVerdict, Skip, VerdictCounts};

/// Writes a report as JSON.
pub struct Json<W>(Array<W>);

impl<W: Write> Json<W> {
    /// Starts a report on `out`.
    pub fn new(out: W) -> Self {
        Self(Array::new(out, r#"{"results":"#))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonEntry<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    api_version: &'a str,
    kind: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    namespace: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    update: bool,
    verdict: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Skip>,
    causes: Vec<JsonCause<'a>>,
}

#[derive(Serialize)]
struct JsonCause<'a> {
    reason: &'static str,
    field: &'a str,
    message: &'a str,
    line: Option<usize>,
    column: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    allowed: Option<&'a str>,
}

impl<W: Write> ReportWriter for Json<W> {
    fn outcome(&mut self, outcome: &ObjectOutcome) -> io::Result<()> {
        let (verdict, skipped) = match outcome.verdict {
            ObjectVerdict::Valid => ("valid", None),
            ObjectVerdict::Invalid(_) => ("invalid", None),
            ObjectVerdict::Skipped(why) => ("skipped", Some(why)),
        };
        let causes = outcome.findings().iter().map(|finding| JsonCause {
            reason: finding.cause.reason.as_str(),
            field: &finding.cause.field,
            message: &finding.cause.message,
            line: finding.place.line,
            column: finding.place.column,
            help: finding.help.as_deref(),
            allowed: finding.allowed.as_deref(),
        });
        self.0.push(&JsonEntry {
            file: outcome.place.file.as_deref(),
            line: outcome.place.line,
            api_version: &outcome.api_version,
            kind: &outcome.kind,
            namespace: &outcome.namespace,
            name: &outcome.name,
            update: outcome.is_update,
            verdict,
            skipped,
            causes: causes.collect(),
        })
    }

    fn finish(&mut self, problems: &Diagnostics, summary: &VerdictCounts) -> io::Result<()> {
        for (key, severity) in [("errors", Severity::Error), ("warnings", Severity::Warning)] {
            self.0.follow_with(key);
            for it in problems.iter().filter(|it| it.severity == severity) {
                let (file, line, column) = (&it.place.file, it.place.line, it.place.column);
                self.0.push(&json!({
                    "file": file, "line": line, "column": column, "message": it.message, "help": it.help
                }))?;
            }
        }
        self.0.close(&[("summary", json!(summary))], "")
    }
}
