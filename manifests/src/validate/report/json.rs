//! Our own JSON, with one result for each object.

use std::io::{self, Write};

use crdsmith_compiler::{Diagnostics, Severity};
use serde::Serialize;
use serde_json::json;

use super::{Array, Report};
use crate::validate::{Outcome, Skip, Summary, Verdict};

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
struct Entry<'a> {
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
    causes: Vec<Cause<'a>>,
}

#[derive(Serialize)]
struct Cause<'a> {
    reason: &'static str,
    field: &'a str,
    message: &'a str,
    line: Option<usize>,
    column: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
}

impl<W: Write> Report for Json<W> {
    fn outcome(&mut self, outcome: &Outcome) -> io::Result<()> {
        let (verdict, skipped) = match outcome.verdict {
            Verdict::Valid => ("valid", None),
            Verdict::Invalid(_) => ("invalid", None),
            Verdict::Skipped(why) => ("skipped", Some(why)),
        };
        let causes = outcome.findings().iter().map(|finding| Cause {
            reason: finding.cause.reason.as_str(),
            field: &finding.cause.field,
            message: &finding.cause.message,
            line: finding.place.line,
            column: finding.place.column,
            help: finding.help.as_deref(),
        });
        self.0.push(&Entry {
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

    fn finish(&mut self, problems: &Diagnostics, summary: &Summary) -> io::Result<()> {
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
