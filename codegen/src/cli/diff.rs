//! `crdsmith diff`.

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, ValueEnum};
use crdsmith_compiler::diagnostic::printable_json;

use super::inputs::{self, InputArguments};
use super::{Terminal, workspace};
use crate::diff::{Baseline, Comparison, Difference, Report, diff};
use crate::{Diagnostics, Input, Place, Settings, rust_diff};

const EXAMPLES: &str = "\
Examples:
  crdsmith diff crds/                       Compare the versions of each kind
  crdsmith diff old.yaml new.yaml           Compare two revisions of a CRD
  crdsmith diff new.yaml --crd NAME         Compare a CRD with the one that is installed
  git show main:crds.yaml | crdsmith diff crds.yaml --base -
  crdsmith diff new.yaml --base old.yaml --rust   Compare the Rust that they give
  crdsmith diff --format rules --fail-on never >> crdsmith.toml";

const EXIT_CODES: &str = "\
Exit codes:
  0  nothing that --fail-on names was found
  1  something was
  2  the arguments, inputs or settings have an error";

#[derive(Args)]
#[command(before_help = EXAMPLES, after_help = EXIT_CODES)]
pub(super) struct Diff {
    #[command(flatten)]
    source: InputArguments,
    /// An older revision to compare the inputs with, or its crdsmith.toml; may be repeated [default: the CRDs from the
    /// cluster, or the first of two inputs that define the same kind]
    #[arg(long, value_name = "INPUT")]
    base: Vec<PathBuf>,
    /// Compare versions, even if two inputs define the same kind
    #[arg(long, conflicts_with = "base")]
    versions: bool,
    /// Compare the Rust APIs that two revisions give, and say which step of semver they need
    #[arg(long, conflicts_with = "versions")]
    rust: bool,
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
    /// Print the [[allow]] entries that would accept what --fail-on names, and do not fail for that
    #[arg(long, conflicts_with_all = ["format", "json", "rust"], help_heading = "Output")]
    print_allow: bool,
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FailOn {
    /// A difference that breaks objects or clients
    Breaking,
    /// A difference that breaks stored objects
    Objects,
    /// A break that is shown with an object that it harms, harms every object, or lies past the limit of that search
    Witnessed,
    /// A field that needs a conversion rule
    Undecided,
    /// Any difference
    Any,
    /// Nothing
    Never,
}

impl FailOn {
    fn names(self, difference: &Difference) -> bool {
        match self {
            Self::Breaking => difference.breaks.anything(),
            Self::Objects => difference.breaks.objects,
            Self::Witnessed => difference.counts_as_witnessed(),
            Self::Any => true,
            Self::Undecided | Self::Never => false,
        }
    }
}

impl Diff {
    pub fn run(self, terminal: &Terminal) -> ExitCode {
        let format = if self.json { DiffFormat::Json } else { self.format };
        let has_failed = if self.rust {
            self.compare_rust(format, terminal)
        } else {
            self.compare_crds(format, terminal)
        };
        has_failed.map(|has_failed| ExitCode::from(u8::from(has_failed))).unwrap_or_else(
            |problems| {
                terminal.report(&problems);
                // As with diff(1), a script can tell trouble from a finding.
                ExitCode::from(2)
            },
        )
    }

    /// Prints the report, and returns whether it has what `--fail-on` names.
    fn compare_crds(&self, format: DiffFormat, terminal: &Terminal) -> Result<bool, Diagnostics> {
        let report = self.report(terminal)?;
        terminal.report(&report.warnings);
        let fails = |it: &&Difference| {
            it.allowed.is_none() && self.fail_on.iter().any(|failure| failure.names(it))
        };
        if self.print_allow {
            let entries = |it: &Comparison| {
                Vec::from_iter(
                    it.differences.iter().filter(fails).flat_map(|one| it.allow_entries(one)),
                )
            };
            terminal.print_entries(report.comparisons.iter().flat_map(entries));
            return Ok(false);
        }
        match format {
            DiffFormat::Text => terminal.print(&report),
            DiffFormat::Json => print_json(&report, terminal),
            DiffFormat::Rules if report.rules.is_empty() => {}
            DiffFormat::Rules => terminal.print(report.rules.trim_end()),
        }
        let mut changed = report.comparisons.iter().filter(|it| !it.differences.is_empty());
        if matches!(format, DiffFormat::Text) && changed.any(|it| it.from == it.to) {
            terminal.status(
                "Note:",
                "code that uses the generated types may no longer compile; add `--rust` to find out",
            );
        }
        let is_undecided =
            !report.undecided.is_empty() && self.fail_on.contains(&FailOn::Undecided);
        Ok(is_undecided || report.differences().any(|it| fails(&it)))
    }

    /// The same for `--rust`.
    fn compare_rust(&self, format: DiffFormat, terminal: &Terminal) -> Result<bool, Diagnostics> {
        let refuse =
            |message: &str, help: &str| Err(Place::default().error(message).help(help).into());
        let is_for_crds = |failure: &FailOn| {
            matches!(failure, FailOn::Objects | FailOn::Witnessed | FailOn::Undecided)
        };
        if matches!(format, DiffFormat::Rules) || self.fail_on.iter().any(is_for_crds) {
            return refuse(
                "`--rust` has no rules, objects or undecided fields",
                "run `diff` once more without `--rust`",
            );
        }
        let (mut settings, mut base) =
            (self.source.settings(terminal)?, inputs::named(&self.base)?);
        base.extend(self.source.take_installed(&mut settings));
        if base.is_empty() && self.source.names_inputs() && settings.inputs.len() == 2 {
            base.push(settings.inputs.remove(0));
        }
        if base.is_empty() {
            return refuse("`--rust` needs an older revision", "name it with `--base <INPUT>`");
        }
        inputs::check_stdin(base.iter().chain(&settings.inputs))?;
        let new = inputs::with_sources(settings)?;
        let old = base_config(&base)?.unwrap_or_else(|| {
            let mut old = new.clone();
            old.inputs = base;
            old
        });
        let report = rust_diff::diff(&old, &new)?;
        if matches!(format, DiffFormat::Json) {
            print_json(&report, terminal)
        } else {
            terminal.print(&report)
        }
        if new.overrides.iter().any(|it| it.path.is_none() && it.replace.is_some()) {
            terminal
                .status("Note:", "the cursors and constants of your own kinds were not compared");
        }
        if let Some(config) = workspace::nearest_config().filter(|_| self.source.has_no_config()) {
            terminal.status(
                "Note:",
                format_args!(
                    "this is for the default settings; for yours, add `--config {}`",
                    config.display()
                ),
            );
        }
        Ok(self.fail_on.iter().any(|failure| match failure {
            FailOn::Breaking => report.has_breaks(),
            FailOn::Any => !report.changes.is_empty(),
            _ => false,
        }))
    }

    fn report(&self, terminal: &Terminal) -> Result<Report, Diagnostics> {
        let base = inputs::named(&self.base)?;
        let mut base = base_config(&base)?.map_or(base, |old| old.inputs);
        let mut settings = self.source.gate_settings(terminal)?;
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

/// The settings of an older revision that is given as its config.
fn base_config(base: &[Input]) -> Result<Option<Settings>, Diagnostics> {
    match base {
        [Input::Path(path)] if path.extension().is_some_and(|it| it == "toml") => {
            inputs::with_sources(Settings::from_file(path)?).map(Some)
        }
        _ => Ok(None),
    }
}

fn print_json(report: &impl serde::Serialize, terminal: &Terminal) {
    terminal.print(printable_json(&format!("{:#}", serde_json::json!(report))));
}
