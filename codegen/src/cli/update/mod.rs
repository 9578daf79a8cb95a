//! `crdsmith update`.
//!
//! All the work is done in memory first: fetching, generating and comparing. So a failure in any of it
//! leaves the sources' files, the lock and the generated code as they were.

mod save;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::settings::{Reference, Upstream};
use crdsmith_compiler::sources::{self, Lock, Pin, Pinned, Snapshot, Store};

use self::save::Save;
use super::fetch::{DEFAULT_TIMEOUT, Fetcher, tags};
use super::summary::{Summary, count};
use super::{Terminal, generate, workspace};
use crate::diff::{self, Baseline};
use crate::output::disk;
use crate::{Diagnostic, Diagnostics, Input, Place, Settings, Source, rust_diff};

const EXAMPLES: &str = "\
Examples:
  crdsmith update               Fetch every source
  crdsmith update gateway       Fetch one, as after a change of its tag
  crdsmith update --outdated    List the newer tags of each

In crdsmith.toml:
  [[source]]
  name = \"gateway\"
  git = \"https://github.com/kubernetes-sigs/gateway-api\"
  tag = \"v1.6.0\"
  paths = [\"config/crd/standard\"]";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Update {
    /// The sources to fetch [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// A crdsmith.toml [default: the one in this workspace]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Change nothing, and list the tags that are newer than each source's
    #[arg(long)]
    outdated: bool,
    /// Save the files and the lock even if no code can be generated from them yet
    #[arg(long, conflicts_with = "outdated")]
    no_generate: bool,
    /// The longest wait for each source
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl Update {
    pub fn run(self, terminal: &Terminal) -> Result<ExitCode, Diagnostics> {
        let mut warnings = Diagnostics::default();
        let configs = match &self.config {
            Some(config) => vec![config.clone()],
            None => workspace::configs(|settings| !settings.sources.is_empty(), &mut warnings),
        };
        terminal.report(&warnings);
        let all: Vec<_> =
            configs.iter().map(|it| Settings::from_file(it)).collect::<Result<_, _>>()?;
        let known = || all.iter().flat_map(|it| &it.sources).map(|source| source.name().as_str());
        let has_lock = |settings| Store::of(settings).is_ok_and(|store| store.lock.exists());
        if known().next().is_none() && !all.iter().any(has_lock) {
            let error = Place::default().error("no crdsmith.toml here has a `[[source]]`");
            return Err(error.help("`crdsmith update --help` shows one").into());
        }
        if let Some(name) = self.names.iter().find(|name| !known().any(|it| it == *name)) {
            let name = sources::without_credentials(name);
            return Err(Place::default()
                .error(format!("no source is named `{name}`"))
                .suggest(&name, known())
                .into());
        }
        for (config, settings) in configs.iter().zip(&all) {
            let fetcher =
                Fetcher { settings, timeout: Duration::from_secs(self.timeout), terminal };
            if self.outdated {
                self.list_newer_tags(&fetcher)?;
            } else if self.names.is_empty() || settings.sources.iter().any(|it| self.chooses(it)) {
                self.update(config, &fetcher)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn chooses(&self, source: &Source) -> bool {
        self.names.is_empty() || self.names.contains(source.name())
    }

    fn list_newer_tags(&self, fetcher: &Fetcher<'_>) -> Result<(), Diagnostics> {
        for (source, upstream) in sources::upstreams(fetcher.settings)? {
            let news = match upstream {
                _ if !self.chooses(source) => continue,
                Upstream::Git { url, reference: Reference::Tag(tag), .. } => {
                    match tags::newer(tag, &fetcher.tags(source.name(), url)?) {
                        None => format!("{tag} has no version to compare"),
                        Some(newer) if newer.is_empty() => format!("{tag} is the newest"),
                        Some(newer) => format!("{tag} is followed by {}", newer.join(", ")),
                    }
                }
                _ => "not at a tag".to_owned(),
            };
            fetcher.terminal.print(one_line(&format!("{}: {news}", source.name())));
        }
        Ok(())
    }

    fn update(&self, config: &Path, fetcher: &Fetcher<'_>) -> Result<(), Diagnostics> {
        let Fetcher { settings, terminal, .. } = *fetcher;
        let (upstreams, store) = (sources::upstreams(settings)?, Store::of(settings)?);
        // A second update waits, so that neither writes a lock from what the other has replaced.
        let _turn = disk::lock(config);
        let lock = Lock::read(&store.lock)?;
        let (chosen, others): (Vec<_>, Vec<_>) =
            upstreams.into_iter().partition(|(source, _)| self.chooses(source));
        let others =
            others.into_iter().map(|(source, upstream)| store.locked(&lock, source, upstream));
        let mut snapshots = others.collect::<Result<Vec<_>, _>>().map_err(|error| {
            error.help("name that source too, or run `crdsmith update` with no names")
        })?;
        for (source, upstream) in &chosen {
            snapshots.push(fetcher.snapshot(source.name(), *upstream)?);
        }
        snapshots.sort_by_key(|it| {
            settings.sources.iter().position(|source| **source.name() == it.pin.name)
        });

        let save = Save::plan(&store, &lock, &snapshots)?;
        let mut pinned = store.pinned(settings, snapshots);
        // An input such as `.` would find the old files, which are still there.
        pinned
            .settings
            .to_mut()
            .exclude_paths
            .extend(store.folder.exists().then(|| store.folder.clone()));
        let is_changed = pinned.pins.len() != lock.pins.len()
            || pinned
                .pins
                .iter()
                .any(|pin| lock.pin(&pin.name).is_none_or(|old| old.files != pin.files));
        let old =
            (is_changed && !lock.pins.is_empty()).then(|| old_inputs(settings, &store, &lock));
        let report_pins = |pinned: &Pinned<'_>| {
            for pin in pinned
                .pins
                .iter()
                .filter(|pin| chosen.iter().any(|(source, _)| **source.name() == pin.name))
            {
                report_pin(lock.pin(&pin.name), pin, terminal);
            }
            for pin in
                lock.pins.iter().filter(|old| pinned.pins.iter().all(|it| it.name != old.name))
            {
                terminal.status(
                    "Removed",
                    format_args!("{}, which the config no longer has", pin.name),
                );
            }
        };
        let pinned = if self.no_generate || pinned.settings.inputs.is_empty() {
            save.apply(|| Ok::<_, Diagnostic>(()))?;
            report_pins(&pinned);
            pinned
        } else {
            generate_and_save(pinned, save, report_pins, terminal)?
        };
        if let Some(old) = old.filter(|_| !pinned.settings.inputs.is_empty()) {
            report_changes(&pinned.settings, old, terminal);
        }
        Ok(())
    }
}

/// Saves the sources only if their code can be generated and written. `on_saved` then speaks first.
fn generate_and_save<'a>(
    mut pinned: Pinned<'a>,
    save: Save<'_>,
    on_saved: impl Fn(&Pinned<'_>),
    terminal: &Terminal,
) -> Result<Pinned<'a>, Diagnostics> {
    let (out, settings) = (pinned.settings.out.clone(), pinned.settings.to_mut());
    settings.name = settings.name.take().or_else(|| generate::crate_name(out.as_ref()?));
    if out.is_none() {
        // A build script or the macro will generate it.
        settings.layout = crate::Layout::Inline;
    }
    let progress = terminal.progress("Generating code");
    let generated = crate::generate_pinned(&pinned).map_err(|mut problems| {
        let error = Place::default()
            .error("no code can be generated from what was fetched, so nothing has been changed");
        problems
            .push(error.help(
                "mend the config, or add `--no-generate` to save the files and look at them",
            ));
        problems
    })?;
    let changes = save.apply(|| out.as_ref().map(|out| generated.write(out)).transpose())?;
    drop(progress);
    terminal.report(generated.warnings());
    on_saved(&pinned);
    if let Some((out, changes)) = out.as_deref().zip(changes.as_deref()) {
        let advice = &generated.advice(out)?;
        terminal.report(&advice.warnings);
        Summary { settings: &pinned.settings, generated: &generated, changes, out, advice }
            .print(terminal);
    }
    Ok(pinned)
}

/// What code was generated from before this update.
fn old_inputs(settings: &Settings, store: &Store, lock: &Lock) -> Result<Vec<Input>, Diagnostics> {
    let snapshots: Vec<Snapshot> =
        lock.pins.iter().map(|pin| store.snapshot(pin)).collect::<Result<_, _>>()?;
    Ok(store.pinned(settings, snapshots).settings.into_owned().inputs)
}

fn report_pin(old: Option<&Pin>, new: &Pin, terminal: &Terminal) {
    let (name, version, files) = (&new.name, new.version(), count(new.files.len(), "file"));
    let (verb, text) = match old {
        None => ("Locked", format!("{name} at {version}: {files}")),
        Some(old) if old == new => ("Unchanged:", format!("{name} at {version}")),
        Some(old) => ("Updated", format!("{name} from {} to {version}: {files}", old.version())),
    };
    terminal.status(verb, one_line(&text));
    if old.is_some_and(|old| {
        old.tag.is_some()
            && (&old.git, &old.tag) == (&new.git, &new.tag)
            && old.commit != new.commit
    }) {
        let warning = Place::default()
            .warning(format!("upstream has moved the tag of `{name}` to another commit"));
        terminal.report(
            &warning
                .help("a release should never change, so read the difference before you commit it")
                .into(),
        );
    }
}

/// Prints what has changed in the CRDs and in the Rust API. The update stands even if they cannot be compared.
fn report_changes(settings: &Settings, old: Result<Vec<Input>, Diagnostics>, terminal: &Terminal) {
    let compared = old.and_then(|old| {
        let progress = terminal.progress("Comparing");
        let rust = rust_diff::diff(settings, &old);
        let crds = diff::diff(settings, &Baseline::Revision(old));
        drop(progress);
        terminal.print(format_args!("\n== The CRDs\n\n{}", crds?));
        terminal.print(format_args!("\n== The Rust API\n\n{}", rust?));
        Ok(())
    });
    if let Some(cause) =
        compared.err().and_then(|problems| problems.into_errors_and_warnings().0.into_iter().next())
    {
        let warning = cause
            .place
            .warning(format!("the old and the new CRDs cannot be compared: {}", cause.message));
        terminal.report(&warning.into());
    }
}
