//! SARIF 2.1.0, with one result for each cause and each problem.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{self, Path};

use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::{Diagnostic, Diagnostics, Place};
use serde_json::{Value, json};

use super::{Array, ReportWriter};
use crate::validate::{ObjectOutcome, VerdictCounts};

/// The rule for what is wrong with an input, and is not a cause.
const INPUT_RULE: &str = "Input";

/// Writes a report as SARIF.
pub struct Sarif<W> {
    results: Array<W>,
    rules: BTreeSet<&'static str>,
}

impl<W: Write> Sarif<W> {
    /// Starts a report on `out`.
    pub fn new(out: W) -> Self {
        let before = r#"{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"results":"#;
        Self { results: Array::new(out, before), rules: BTreeSet::new() }
    }

    fn add(&mut self, rule: &'static str, problem: &Diagnostic) -> io::Result<()> {
        self.rules.insert(rule);
        let mut result = notification(problem);
        result["ruleId"] = rule.into();
        result["locations"] = json!([location(&problem.place)]);
        self.results.push(&result)
    }
}

impl<W: Write> ReportWriter for Sarif<W> {
    fn outcome(&mut self, outcome: &ObjectOutcome) -> io::Result<()> {
        let mut findings = outcome.findings().iter().zip(outcome.diagnostics());
        findings.try_for_each(|(finding, shown)| self.add(finding.cause.reason.as_str(), &shown))
    }

    fn finish(&mut self, problems: &Diagnostics, summary: &VerdictCounts) -> io::Result<()> {
        // Viewers refuse a result that has no file.
        let (placed, general): (Vec<_>, _) =
            problems.iter().partition(|it| it.place.file.is_some());
        placed.into_iter().try_for_each(|problem| self.add(INPUT_RULE, problem))?;
        let invocation = json!({
            "executionSuccessful": !problems.has_errors(),
            "toolExecutionNotifications": Value::from_iter(general.into_iter().map(notification)),
        });
        let rules = Value::from_iter(self.rules.iter().map(|id| json!({ "id": id })));
        let driver =
            json!({ "name": "crdsmith", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
        let entries = [
            ("tool", json!({ "driver": driver })),
            ("invocations", json!([invocation])),
            ("columnKind", json!("unicodeCodePoints")),
            ("properties", json!({ "summary": summary })),
        ];
        self.results.close(&entries, "]}")
    }
}

fn notification(problem: &Diagnostic) -> Value {
    let subject = problem.place.subject().map(|it| it + ": ").unwrap_or_default();
    let help = problem.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
    let text = literal(&format!("{subject}{}{help}", problem.message));
    json!({ "level": problem.severity.to_string(), "message": { "text": text } })
}

/// Even in plain text, SARIF takes `{0}` for a placeholder and `[a](b)` for a link.
fn literal(text: &str) -> String {
    let text = one_line(text).replace('{', "{{").replace('}', "}}");
    if !text.contains("](") {
        return text;
    }
    text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")
}

fn location(place: &Place) -> Value {
    let mut physical = json!({ "artifactLocation": { "uri": place.file.as_deref().map(uri) } });
    if let Some(line) = place.line {
        physical["region"] = json!({ "startLine": line, "startColumn": place.column.unwrap_or(1) });
    }
    json!({ "physicalLocation": physical })
}

/// A path as a URI, which is relative if the path is.
fn uri(file: &str) -> String {
    let (is_absolute, file) =
        (Path::new(file).is_absolute(), file.replace(path::MAIN_SEPARATOR, "/"));
    let mut uri = String::from(if is_absolute { "file:///" } else { "" });
    for byte in file.trim_start_matches("./").trim_start_matches('/').bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) || (is_absolute && byte == b':')
        {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
