//! JUnit's XML, with a suite for each file and a test for each object.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::{Diagnostic, Diagnostics, Severity};

use super::ReportWriter;
use crate::validate::{ObjectOutcome, ObjectVerdict, VerdictCounts};

const OPENING: &str =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"crdsmith validate\">\n";

/// Writes a report as JUnit XML.
pub struct Junit<W> {
    out: W,
    is_started: bool,
    /// A suite starts with its counts, so it is held until it ends.
    suite: Suite,
}

#[derive(Default)]
struct Suite {
    name: String,
    tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
    cases: String,
}

impl Suite {
    /// `inner` is XML.
    fn add(&mut self, name: &str, class: &str, line: Option<usize>, inner: &str) {
        let (name, class, file) = (Xml(name), Xml(class), Xml(&self.name));
        let line = line.map(|line| format!(" file=\"{file}\" line=\"{line}\"")).unwrap_or_default();
        self.cases += &format!("    <testcase name=\"{name}\" classname=\"{class}\"{line}");
        self.cases +=
            &if inner.is_empty() { "/>\n".into() } else { format!(">{inner}</testcase>\n") };
        self.tests += 1;
    }
}

impl<W: Write> Junit<W> {
    /// Starts a report on `out`.
    pub fn new(out: W) -> Self {
        Self { out, is_started: false, suite: Suite::default() }
    }

    fn suite(&mut self, file: Option<&str>) -> io::Result<&mut Suite> {
        let name = file.unwrap_or("crdsmith");
        if self.suite.name != name {
            self.end_suite()?;
            self.suite.name = name.to_owned();
        }
        Ok(&mut self.suite)
    }

    fn end_suite(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_started, true) {
            self.out.write_all(OPENING.as_bytes())?;
        }
        let Suite { name, tests, failures, errors, skipped, cases } =
            std::mem::take(&mut self.suite);
        if tests == 0 {
            return Ok(());
        }
        writeln!(
            self.out,
            "  <testsuite name=\"{}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" \
             skipped=\"{skipped}\">\n{cases}  </testsuite>",
            Xml(&name)
        )
    }
}

impl<W: Write> ReportWriter for Junit<W> {
    fn outcome(&mut self, outcome: &ObjectOutcome) -> io::Result<()> {
        let suite = self.suite(outcome.place.file.as_deref())?;
        let inner = match outcome.verdict {
            ObjectVerdict::Valid => String::new(),
            ObjectVerdict::Invalid(_) => {
                let failures = Vec::from_iter(outcome.failures());
                let verdict = if failures.is_empty() {
                    suite.skipped += 1;
                    "<skipped message=\"every finding is allowed\"/>".to_owned()
                } else {
                    suite.failures += 1;
                    element("failure", &failures)
                };
                let allowed =
                    Vec::from_iter(outcome.allowed().map(|it| Xml(&it.to_string()).to_string()));
                match allowed.is_empty() {
                    true => verdict,
                    false => format!("{verdict}<system-out>{}</system-out>", allowed.join("\n")),
                }
            }
            ObjectVerdict::Skipped(why) => {
                suite.skipped += 1;
                format!("<skipped message=\"{}\"/>", Xml(&why.to_string()))
            }
        };
        suite.add(&outcome.title(), &outcome.api_version, outcome.place.line, &inner);
        Ok(())
    }

    fn finish(&mut self, problems: &Diagnostics, _: &VerdictCounts) -> io::Result<()> {
        for error in problems.iter().filter(|it| it.severity == Severity::Error) {
            let suite = self.suite(error.place.file.as_deref())?;
            suite.errors += 1;
            let inner = element("error", std::slice::from_ref(error));
            suite.add(&error.message, "input", error.place.line, &inner);
        }
        self.end_suite()?;
        writeln!(self.out, "</testsuites>")?;
        self.out.flush()
    }
}

/// An element with the first problem as its message, and all of them as its text.
fn element(tag: &str, problems: &[Diagnostic]) -> String {
    let lines = problems.iter().map(|Diagnostic { place, message, help, .. }| {
        let numbers = [place.line, place.column].into_iter().flatten().map(|it| it.to_string());
        let place = Vec::from_iter(place.file.clone().into_iter().chain(numbers)).join(":");
        let help = help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        let colon = if place.is_empty() { "" } else { ": " };
        Xml(&format!("{place}{colon}{message}{help}")).to_string()
    });
    let message = Xml(problems.first().map_or("", |first| &first.message));
    format!("<{tag} message=\"{message}\">{}</{tag}>", Vec::from_iter(lines).join("\n"))
}

/// Text for an attribute or an element. XML has no way to write most control characters, nor the
/// last two of the first plane, so those are spelt out.
struct Xml<'a>(&'a str);

impl Display for Xml<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        one_line(self.0).chars().try_for_each(|character| match character {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            '"' => f.write_str("&quot;"),
            '\u{fffe}' | '\u{ffff}' => character.escape_default().fmt(f),
            _ => f.write_char(character),
        })
    }
}
