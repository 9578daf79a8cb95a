//! `crdsmith lint`.

use std::process::ExitCode;

use clap::Args;
use crdsmith_compiler::lint::lint;

use super::{Terminal, inputs::InputArguments, summary::count};
use crate::Severity;

const EXAMPLES: &str = "\
Examples:
  crdsmith lint crds/
  crdsmith lint crds.yaml --kubernetes 1.33 --deny-warnings
  cargo run --bin crdgen | crdsmith lint -";

const EXIT_CODES: &str = "\
Exit codes:
  0  the API server would accept every CRD, or [[allow]] accepts the findings
  1  it would refuse one, or there is a warning and --deny-warnings
  2  the arguments, inputs or settings have an error";

#[derive(Args)]
#[command(before_help = EXAMPLES, after_help = EXIT_CODES)]
pub(super) struct Lint {
    #[command(flatten)]
    source: InputArguments,
    /// Fail on a warning too
    #[arg(long, help_heading = "Output")]
    deny_warnings: bool,
    /// Print the [[allow]] entries that would accept the findings, and do not fail for those
    #[arg(long, help_heading = "Output")]
    print_allow: bool,
}

impl Lint {
    pub fn run(self, terminal: &Terminal) -> ExitCode {
        let settings = match self.source.gate_settings(terminal) {
            Ok(settings) => settings,
            Err(problems) => {
                terminal.report(&problems);
                return ExitCode::from(2);
            }
        };
        let progress = terminal.progress("Checking CRDs");
        let mut report = lint(&settings);
        drop(progress);

        let warnings = report.findings.iter().filter(|it| it.severity == Severity::Warning).count();
        if self.deny_warnings || settings.deny_warnings {
            report.findings.deny_warnings();
        }
        if self.print_allow {
            terminal.print_entries(report.entries);
            report.findings = report.unallowable;
            terminal.report(&report.findings);
        } else {
            terminal.report(&report.findings);
            report.allowed.iter().for_each(|allowed| terminal.status("Allowed", allowed));
        }
        terminal.report(&report.unused_entries);
        terminal.report(&report.input_errors);
        if report.crds > 0 {
            let (crds, release) = (count(report.crds, "CRD"), settings.kubernetes);
            let (refused, warnings) = (report.refused, count(warnings, "warning"));
            let summary = format!("{crds} for Kubernetes {release}: {refused} refused, {warnings}");
            let allowed = (!report.allowed.is_empty())
                .then(|| format!("; {} allowed", count(report.allowed.len(), "finding")));
            terminal.status("Checked", summary + &allowed.unwrap_or_default());
        }
        match report.input_errors.has_errors() {
            true => ExitCode::from(2),
            false => ExitCode::from(u8::from(report.findings.has_errors())),
        }
    }
}
