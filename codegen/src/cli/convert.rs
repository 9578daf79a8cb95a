//! `crdsmith convert`.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Stdout, Write};
use std::mem;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use crdsmith_manifests::convert::{Batch, ConvertRequest, DocumentOutcome, convert, overwrite};
use crdsmith_manifests::objects::Rewritten;

use super::{Terminal, inputs, summary::count, workspace};
use crate::{Diagnostics, Input, Place, Release, Settings, Severity};

const EXAMPLES: &str = "\
Examples:
  crdsmith convert db.yaml --to v1              Try the rules in crdsmith.toml
  crdsmith convert apps/ --to v1 --in-place     Move a repository
  crdsmith convert apps/ --to example.com/v1 --crds crds/ --in-place";

const EXIT_CODES: &str = "\
Exit codes:
  0  every object of a kind that has the version is now in it
  1  one needs your attention, and neither its file nor those that kustomize
     combines with it were overwritten
  2  the arguments, inputs or settings have an error";

#[derive(Args)]
#[command(before_help = EXAMPLES, after_help = EXIT_CODES)]
#[command(
    override_usage = "crdsmith convert <MANIFEST>... --to <VERSION> [--crds <INPUT>...] [OPTIONS]"
)]
pub(super) struct Convert {
    /// YAML or JSON files, or folders to search; `-` is standard input
    #[arg(value_name = "MANIFEST", required = true)]
    manifests: Vec<PathBuf>,
    /// The version to convert to; as `group/version`, other groups are left alone
    #[arg(long, value_name = "VERSION")]
    to: String,
    /// Files or folders of CRDs, which replace those of the same kind in the config
    #[arg(long, value_name = "INPUT", num_args = 1..)]
    crds: Vec<PathBuf>,
    /// The crdsmith.toml with the rules [default: the one in this workspace, if any]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave out this file or folder, which may have `*` and `**`; may be repeated
    #[arg(long, value_name = "PATH")]
    exclude_path: Vec<PathBuf>,
    /// Overwrite the files, and do not print them
    #[arg(short, long)]
    in_place: bool,
    /// Leave out the fields that the version has no place for, with a warning for each
    #[arg(long)]
    drop_carried: bool,
    /// Only warn of a result that the server would refuse
    #[arg(long)]
    allow_invalid: bool,
    /// The release whose API server to follow, from 1.33 to 1.37 [default: from the config, or 1.34]
    #[arg(long, value_name = "RELEASE")]
    kubernetes: Option<Release>,
}

impl Convert {
    pub fn run(self, terminal: &Terminal) -> ExitCode {
        let out = (!self.in_place).then(|| BufWriter::new(io::stdout()));
        let mut run = Run { terminal, out, tally: Tally::default() };
        let done = self.request().and_then(|request| convert(&request, |batch| run.take(batch)));
        if let Err(errors) = done {
            terminal.report(&errors);
            return ExitCode::from(2);
        }
        run.finish(&self.to)
    }

    fn request(&self) -> Result<ConvertRequest, Diagnostics> {
        let (manifests, crds) = (inputs::named(&self.manifests)?, inputs::named(&self.crds)?);
        if self.in_place && manifests.contains(&Input::Stdin) {
            let error = Place::default().error("standard input cannot be converted in place");
            return Err(error.help("leave out `--in-place`, or name files").into());
        }
        inputs::check_stdin(manifests.iter().chain(&crds))?;
        let config = self.config.clone().or_else(workspace::nearest_config);
        let settings = config.as_deref().map_or(Ok(Settings::default()), Settings::from_file)?;
        let mut settings = inputs::with_sources(settings)?;
        settings.kubernetes = self.kubernetes.unwrap_or(settings.kubernetes);
        let Self { drop_carried, allow_invalid, in_place, .. } = *self;
        Ok(ConvertRequest {
            manifests,
            crds,
            exclude_paths: self.exclude_path.clone(),
            settings,
            to: self.to.clone(),
            drop_carried,
            allow_invalid,
            in_place,
        })
    }
}

/// Prints or stores each batch as it comes.
struct Run<'a> {
    terminal: &'a Terminal,
    /// Nothing, if files are overwritten.
    out: Option<BufWriter<Stdout>>,
    tally: Tally,
}

#[derive(Default)]
struct Tally {
    converted: usize,
    others: usize,
    /// The files that were printed or overwritten.
    written: usize,
    /// The files with an error.
    unfit: usize,
    /// The files that have none, and were not overwritten because of the rest of their batch.
    held: usize,
    has_errors: bool,
}

impl Run<'_> {
    fn take(&mut self, Batch { mut inputs, mut findings }: Batch) {
        let mut problems = Diagnostics::default();
        for input in &mut inputs {
            problems.extend(input.problems.drain(..));
            findings.extend(input.results.iter_mut().flat_map(|it| mem::take(&mut it.findings)));
        }
        // A kustomization or a patch that does not parse may be among both.
        let known = BTreeSet::from_iter(problems.iter());
        let mut findings =
            Diagnostics::from_iter(findings.into_iter().filter(|it| !known.contains(it)));
        findings.sort();
        let is_fit = !findings.has_errors() && !problems.has_errors();
        let is_stored = self.out.is_none()
            && is_fit
            && overwrite(&inputs).map_err(|error| problems.push(error)).is_ok();
        self.terminal.report(&findings);
        self.terminal.report(&problems);

        let errors =
            findings.iter().chain(problems.iter()).filter(|it| it.severity == Severity::Error);
        let unfit = BTreeSet::from_iter(errors.map(|error| error.place.file.as_deref()));
        let tally = &mut self.tally;
        tally.unfit += unfit.len();
        tally.has_errors |= problems.has_errors();
        for Rewritten { name, old, new, results, .. } in &inputs {
            let [converted, others] =
                [|it: &DocumentOutcome| it.converted, |it: &DocumentOutcome| it.others]
                    .map(|count| results.iter().map(count).sum::<usize>());
            let is_written = match &mut self.out {
                // A folder holds other files too, such as a chart's values.
                Some(_) if converted + others == 0 && is_fit && old == new => false,
                Some(out) => {
                    self.terminal.check_written(print(out, new, tally.written == 0));
                    true
                }
                None => is_stored && old != new,
            };
            tally.converted += if is_written { converted } else { 0 };
            tally.others += others + if is_written { 0 } else { converted };
            tally.written += usize::from(is_written);
            tally.held += usize::from(!is_written && old != new && !unfit.contains(&Some(name)));
        }
    }

    fn finish(mut self, to: &str) -> ExitCode {
        let Tally { converted, others, written, unfit, held, has_errors } = self.tally;
        let mut summary = format!("{} to {to}", count(converted, "object"));
        match &mut self.out {
            Some(out) => self.terminal.check_written(out.flush()),
            None => summary += &format!(" in {}", count(written, "file")),
        }
        summary += &format!("; {others} unchanged");
        if unfit > 0 {
            let fate = if self.out.is_none() { ", not overwritten" } else { "" };
            summary += &format!("; {} with errors{fate}", count(unfit, "file"));
        }
        if held > 0 {
            summary +=
                &format!("; {} that kustomize combines with them, likewise", count(held, "file"));
        }
        self.terminal.status("Converted", summary);
        ExitCode::from(if has_errors { 2 } else { u8::from(unfit > 0) })
    }
}

/// Adds a file to one stream of documents.
fn print(out: &mut dyn Write, text: &str, is_first: bool) -> io::Result<()> {
    let separator = if is_first || text.starts_with("---") { "" } else { "---\n" };
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    write!(out, "{separator}{text}{end}")
}
