//! SARIF 2.1.0, with one result for each cause and each problem.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{self, Path};

use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::{Diagnostic, Diagnostics, Place, Severity};
use serde_json::{Value, json};

use super::{Array, ReportWriter};
use crate::validate::{ObjectOutcome, VerdictCounts};

/// The rule for what is wrong with an input, and is not a cause.
const INPUT_RULE: &str = "Input";

/// GitHub refuses a run with more results.
const MOST_RESULTS: usize = 25_000;

/// Which results are the last to be left out, and so the first to be written.
#[derive(Clone, Copy)]
enum Rank {
    InputError,
    Failure,
    Warning,
    Allowed,
}

/// Writes a report as SARIF.
pub struct Sarif<W> {
    out: W,
    /// The results of each [`Rank`], with their rules. None can be written until all have been seen.
    ranks: [Vec<(&'static str, Value)>; 4],
    /// How many there are, with those that were not kept.
    count: usize,
}

impl<W: Write> Sarif<W> {
    /// Starts a report on `out`.
    pub fn new(out: W) -> Self {
        Self { out, ranks: Default::default(), count: 0 }
    }

    /// `allowed` is the reason for which the problem is accepted.
    fn add(&mut self, rank: Rank, rule: &'static str, problem: &Diagnostic, allowed: Option<&str>) {
        self.count += 1;
        if self.ranks[..=rank as usize].iter().map(Vec::len).sum::<usize>() >= MOST_RESULTS {
            return;
        }
        let mut result = notification(problem);
        result["ruleId"] = rule.into();
        result["locations"] = json!([location(&problem.place)]);
        if let Some(reason) = allowed {
            // GitHub passes over `suppressions`, and fails a check for any error.
            result["level"] = "note".into();
            result["suppressions"] = json!([{ "kind": "external", "justification": reason }]);
        }
        self.ranks[rank as usize].push((rule, result));
    }
}

impl<W: Write> ReportWriter for Sarif<W> {
    fn outcome(&mut self, outcome: &ObjectOutcome) -> io::Result<()> {
        for finding in outcome.findings() {
            let (rule, allowed) = (finding.cause.reason.as_str(), finding.allowed.as_deref());
            let rank = if allowed.is_some() { Rank::Allowed } else { Rank::Failure };
            self.add(rank, rule, &outcome.diagnostic(finding), allowed);
        }
        Ok(())
    }

    fn finish(&mut self, problems: &Diagnostics, summary: &VerdictCounts) -> io::Result<()> {
        // Viewers refuse a result that has no file.
        let (placed, general): (Vec<_>, Vec<_>) =
            problems.iter().partition(|it| it.place.file.is_some());
        for problem in placed {
            let rank =
                if problem.severity == Severity::Error { Rank::InputError } else { Rank::Warning };
            self.add(rank, INPUT_RULE, problem, None);
        }
        let before = r#"{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"results":"#;
        let (mut results, mut rules) = (Array::new(&mut self.out, before), BTreeSet::new());
        for (rule, result) in self.ranks.iter().flatten().take(MOST_RESULTS) {
            rules.insert(rule);
            results.push(result)?;
        }
        let left_out = (self.count > MOST_RESULTS).then(|| {
            let message = format!(
                "this has {MOST_RESULTS} of {} results, since GitHub takes no more",
                self.count
            );
            Place::default().warning(message).help("`--format json` has them all")
        });
        let invocation = json!({
            "executionSuccessful": !problems.has_errors(),
            "toolExecutionNotifications": Value::from_iter(general.into_iter().chain(&left_out).map(notification)),
        });
        let rules = Value::from_iter(rules.iter().map(|id| json!({ "id": id })));
        let driver =
            json!({ "name": "crdsmith", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
        let entries = [
            ("tool", json!({ "driver": driver })),
            ("invocations", json!([invocation])),
            ("columnKind", json!("unicodeCodePoints")),
            ("properties", json!({ "summary": summary })),
        ];
        results.close(&entries, "]}")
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
