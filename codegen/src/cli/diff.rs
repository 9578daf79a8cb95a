//! `crdsmith diff`.

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, ValueEnum};
use crdsmith_compiler::diagnostic::printable_json;

use super::Terminal;
use super::source::{self, Source};
use crate::Diagnostics;
use crate::diff::{Baseline, Report, diff};

const EXAMPLES: &str = "\
Examples:
  crdsmith diff crds/                       Compare the versions of each kind
  crdsmith diff old.yaml new.yaml           Compare two revisions of a CRD
  crdsmith diff new.yaml --crd NAME         Compare a CRD with the one that is installed
  git show main:crds.yaml | crdsmith diff crds.yaml --base -
  crdsmith diff --format rules --fail-on never >> crdsmith.toml

Exit codes:
  0  nothing that --fail-on names was found
  1  something was
  2  the arguments, inputs or settings have an error";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Diff {
    #[command(flatten)]
    source: Source,
    /// An older revision to compare the inputs with; may be repeated [default: the CRDs from the
    /// cluster, or the first of two inputs that define the same kind]
    #[arg(long, value_name = "INPUT")]
    base: Vec<PathBuf>,
    /// Compare versions, even if two inputs define the same kind
    #[arg(long, conflicts_with = "base")]
    versions: bool,
    /// What to print
    #[arg(long, default_value = "text", help_heading = "Output")]
    format: DiffFormat,
    /// Short for `--format json`
    #[arg(long, conflicts_with = "format", help_heading = "Output")]
    json: bool,
    /// What makes the exit code 1; several may be joined by commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',', help_heading = "Output")]
    #[arg(default_value = "breaking")]
    fail_on: Vec<FailOn>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DiffFormat {
    /// A report to read
    Text,
    /// The same report for programs
    Json,
    /// Only the suggested conversion rules, as TOML in which guesses are comments
    Rules,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    /// A difference that breaks objects or clients
    Breaking,
    /// A difference that breaks stored objects
    Objects,
    /// A field that needs a conversion rule
    Undecided,
    /// Any difference
    Any,
    /// Nothing
    Never,
}

impl FailOn {
    fn is_in(self, report: &Report) -> bool {
        let mut breaks = report.differences().map(|difference| difference.breaks);
        match self {
            Self::Breaking => breaks.any(|breaks| breaks.anything()),
            Self::Objects => breaks.any(|breaks| breaks.objects),
            Self::Undecided => !report.undecided.is_empty(),
            Self::Any => breaks.next().is_some(),
            Self::Never => false,
        }
    }
}

impl Diff {
    pub fn run(self, terminal: &Terminal) -> ExitCode {
        let report = match self.report(terminal) {
            Ok(report) => report,
            Err(problems) => {
                terminal.report(&problems);
                // As with diff(1), a script can tell trouble from a finding.
                return ExitCode::from(2);
            }
        };
        terminal.report(&report.warnings);
        match if self.json { DiffFormat::Json } else { self.format } {
            DiffFormat::Text => terminal.print(&report),
            DiffFormat::Json => {
                terminal.print(printable_json(&format!("{:#}", serde_json::json!(report))))
            }
            DiffFormat::Rules if report.rules.is_empty() => {}
            DiffFormat::Rules => terminal.print(report.rules.trim_end()),
        }
        ExitCode::from(u8::from(self.fail_on.iter().any(|failure| failure.is_in(&report))))
    }

    fn report(&self, terminal: &Terminal) -> Result<Report, Diagnostics> {
        let mut base = source::inputs(&self.base)?;
        let mut settings = self.source.settings(terminal)?;
        if !self.versions {
            // What is installed is older than what is about to be applied.
            base.extend(self.source.take_installed(&mut settings));
        }
        let baseline = if !base.is_empty() {
            Baseline::Revision(base)
        } else if self.versions || !self.source.names_inputs() {
            // The inputs of a config are generated together, and so are one revision.
            Baseline::Versions
        } else {
            Baseline::Inferred
        };
        diff(&settings, &baseline)
    }
}
