//! `crdsmith validate`.

use std::{io, path::PathBuf, process::ExitCode};

use clap::{Args, ValueEnum};
use crdsmith_compiler::load::Excluded;
use crdsmith_engine::validate::Unknown;
use crdsmith_manifests::validate::report::{Json, Junit, ReportWriter, Sarif};
use crdsmith_manifests::validate::{
    ObjectOutcome, ValidateRequest, VerdictCounts, WriteEndpoint, validate,
};

use super::terminal::Results;
use super::{Terminal, cluster::Cluster, inputs, summary::count, workspace};
use crate::{Diagnostics, Place, Release, Settings, Severity};

const EXAMPLES: &str = "\
Examples:
  crdsmith validate app/ --crds crds/                   Judge a folder of manifests
  helm template --include-crds chart/ | crdsmith validate -
  crdsmith validate app/ --all-crds                     Use the CRDs of your cluster
  crdsmith validate new.yaml --old live.yaml --crds crds/   Judge updates";

const EXIT_CODES: &str = "\
Exit codes:
  0  every object that was checked is valid, or [[allow]] accepts its findings
  1  one is not
  2  the arguments, inputs or settings have an error, or nothing was checked";

#[derive(Args)]
#[command(before_help = EXAMPLES, after_help = EXIT_CODES)]
#[command(override_usage = "crdsmith validate <MANIFEST>... [--crds <INPUT>...] [OPTIONS]")]
pub(super) struct Validate {
    /// YAML or JSON files, or folders to search; `-` is standard input
    #[arg(value_name = "MANIFEST", required_unless_present = "crds")]
    manifests: Vec<PathBuf>,
    /// Files or folders of CRDs, besides those among the manifests [default: from the config]
    #[arg(long, value_name = "INPUT", num_args = 1..)]
    crds: Vec<PathBuf>,
    /// A crdsmith.toml [default, if no CRDs are named: the one in this workspace, if any]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave out this file or folder, which may have `*` and `**`; may be repeated
    #[arg(long, value_name = "PATH")]
    exclude_path: Vec<PathBuf>,
    /// Skip the objects of this group, kind or version; may be repeated
    #[arg(long, value_name = "KIND")]
    exclude: Vec<String>,
    /// The objects as they are stored, to judge updates against; may be repeated
    #[arg(long, value_name = "PATH")]
    old: Vec<PathBuf>,
    /// Judge writes to this subresource
    #[arg(long)]
    subresource: Option<Subresource>,
    /// Give the verdict of a server-side apply, which Helm 4 and Flux use
    #[arg(long, conflicts_with_all = ["subresource", "unknown"])]
    server_side: bool,
    /// What to do about a field that the CRD does not have
    #[arg(long, default_value = "refuse", value_name = "ACTION")]
    unknown: UnknownFields,
    /// The release whose API server to follow, from 1.33 to 1.37 [default: from the config, or 1.34]
    #[arg(long, value_name = "RELEASE")]
    kubernetes: Option<Release>,
    /// Skip the objects of a group that has no CRD
    #[arg(long)]
    allow_missing_crds: bool,
    /// Pass even if no object was checked
    #[arg(long)]
    allow_empty: bool,
    /// What to print
    #[arg(long, default_value = "text")]
    format: ReportFormat,
    /// Print the [[allow]] entries that would accept the findings, and do not fail for those
    #[arg(long, conflicts_with = "format")]
    print_allow: bool,
    #[command(flatten)]
    cluster: Cluster,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subresource {
    Status,
}

#[derive(Clone, Copy, ValueEnum)]
enum UnknownFields {
    /// Report it, as kubectl does
    Refuse,
    /// Pass over it, as the server does for other clients
    Prune,
}

#[derive(Clone, Copy, ValueEnum)]
enum ReportFormat {
    /// Each cause against its line
    Text,
    /// One result for each object
    Json,
    /// One test for each object, in JUnit's XML
    Junit,
    /// One result for each cause, for code scanning
    Sarif,
}

impl Validate {
    pub fn run(self, terminal: &Terminal) -> ExitCode {
        let results = terminal.results();
        let mut report: Box<dyn ReportWriter> = match self.format {
            _ if self.print_allow => Box::new(Entries(terminal, Vec::new())),
            ReportFormat::Text => Box::new(Text(results)),
            ReportFormat::Json => Box::new(Json::new(results.out)),
            ReportFormat::Junit => Box::new(Junit::new(results.out)),
            ReportFormat::Sarif => Box::new(Sarif::new(results.out)),
        };
        // Judging goes on when the reader has gone, as `head` does, so that the exit code is true.
        let mut written = Ok(());
        let mut write = |outcome: &ObjectOutcome| {
            if written.is_ok() {
                written = report.outcome(outcome);
            }
        };
        let mut problems = Diagnostics::default();
        let summary = match self.request(terminal, &mut problems) {
            Ok(request) => validate(&request, &mut problems, &mut write),
            Err(errors) => {
                problems.extend(errors);
                VerdictCounts::default()
            }
        };
        // A file that is both a manifest and a source of CRDs is read twice.
        problems.sort();
        terminal.check_written(written.and_then(|()| report.finish(&problems, &summary)));
        terminal.report(&problems);
        if summary.checked() + summary.skipped > 0 || !problems.has_errors() {
            terminal.status("Checked", tally(&summary, &problems));
        }
        let has_failed =
            if self.print_allow { summary.unallowable > 0 } else { summary.has_failures() };
        ExitCode::from(if problems.has_errors() { 2 } else { has_failed.into() })
    }

    fn request(
        &self,
        terminal: &Terminal,
        problems: &mut Diagnostics,
    ) -> Result<ValidateRequest, Diagnostics> {
        if self.manifests.is_empty() {
            let error =
                Place::default().error("there is no manifest: `--crds` takes every path after it");
            return Err(error.help("name the manifests first, or write `--crds=<INPUT>`").into());
        }
        let names_crds = !self.crds.is_empty() || self.cluster.is_chosen();
        let config =
            self.config.clone().or_else(|| workspace::nearest_config().filter(|_| !names_crds));
        let settings = config.as_deref().map_or(Ok(Settings::default()), Settings::from_file)?;
        let allow = if config.is_some() {
            settings.allow.clone()
        } else {
            workspace::nearest_allow_entries()?
        };
        let (manifests, old) = (inputs::named(&self.manifests)?, inputs::named(&self.old)?);
        let settings = if names_crds { settings } else { inputs::with_sources(settings)? };
        let mut crds = if names_crds { inputs::named(&self.crds)? } else { settings.inputs };
        inputs::check_stdin([&manifests, &old, &crds].into_iter().flatten())?;
        crds.extend(self.cluster.fetch(terminal)?);
        Ok(ValidateRequest {
            manifests,
            crds,
            old,
            excluded_manifests: Excluded::new(&self.exclude_path, problems),
            excluded_crds: Excluded::new(
                &[&self.exclude_path[..], &settings.exclude_paths].concat(),
                problems,
            ),
            endpoint: match self.subresource {
                Some(Subresource::Status) => WriteEndpoint::Status,
                None if self.server_side => WriteEndpoint::Apply,
                None => WriteEndpoint::Main,
            },
            excluded_kinds: self.exclude.clone(),
            allow,
            unknown: match self.unknown {
                UnknownFields::Refuse => Unknown::Refuse,
                UnknownFields::Prune => Unknown::Prune,
            },
            release: self.kubernetes.unwrap_or(settings.kubernetes),
            allow_missing_crds: self.allow_missing_crds,
            allow_empty: self.allow_empty,
        })
    }
}

/// Each cause against its line. Problems and the summary are messages, as with every format.
struct Text(Results);

impl ReportWriter for Text {
    fn outcome(&mut self, outcome: &ObjectOutcome) -> io::Result<()> {
        outcome.failures().try_for_each(|finding| self.0.show(&finding))?;
        outcome.allowed().try_for_each(|allowed| writeln!(self.0.out, "{allowed}"))
    }

    fn finish(&mut self, _: &Diagnostics, _: &VerdictCounts) -> io::Result<()> {
        self.0.out.flush()
    }
}

/// The entries for `--print-allow`.
struct Entries<'a>(&'a Terminal, Vec<String>);

impl ReportWriter for Entries<'_> {
    fn outcome(&mut self, outcome: &ObjectOutcome) -> io::Result<()> {
        self.1.extend(outcome.entries());
        self.0.report(&outcome.unallowable().collect());
        Ok(())
    }

    fn finish(&mut self, _: &Diagnostics, _: &VerdictCounts) -> io::Result<()> {
        self.0.print_entries(self.1.drain(..));
        Ok(())
    }
}

/// Such as `3 objects: 2 valid, 1 invalid; 4 skipped`.
fn tally(summary: &VerdictCounts, problems: &Diagnostics) -> String {
    let VerdictCounts {
        valid,
        invalid,
        skipped,
        missing_crd,
        updates,
        allowed,
        allowed_objects,
        ..
    } = *summary;
    let errors = problems.iter().filter(|it| it.severity == Severity::Error).count();
    let parts = [
        Some(count(summary.checked(), "object")),
        (updates > 0).then(|| format!(" ({})", count(updates, "update"))),
        Some(format!(": {valid} valid, {invalid} invalid")),
        (allowed_objects > 0).then(|| format!(" ({allowed_objects} allowed)")),
        (allowed > 0).then(|| format!("; {} allowed", count(allowed, "finding"))),
        (skipped > 0).then(|| format!("; {skipped} skipped")),
        (missing_crd > 0).then(|| format!(" ({missing_crd} with no CRD)")),
        (errors > 0).then(|| format!("; {}", count(errors, "error"))),
    ];
    parts.into_iter().flatten().collect()
}
