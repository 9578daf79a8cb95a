//! `crdsmith update`.
//!
//! All the work is done in memory first: fetching, generating and comparing. So a failure in any of it
//! leaves the sources' files, the lock and the generated code as they were.

mod report;
mod save;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::settings::{Reference, Upstream};
use crdsmith_compiler::sources::{self, Lock, Pinned, Snapshot, Store};

use self::{report::Before, save::Save};
use super::fetch::{DEFAULT_TIMEOUT, Fetcher, tags};
use super::{Terminal, generate::crate_name, summary::Summary, workspace};
use crate::output::disk;
use crate::{Change, Diagnostics, Generated, Layout, Place, Settings, Source};

const EXAMPLES: &str = "\
Examples:
  crdsmith update               Fetch every source
  crdsmith update gateway       Fetch one, as after a change of its tag
  crdsmith update --outdated    List the newer tags of each";

const CONFIG_EXAMPLE: &str = "\
In crdsmith.toml:
  [[source]]
  name = \"gateway\"
  git = \"https://github.com/kubernetes-sigs/gateway-api\"
  tag = \"v1.6.0\"
  paths = [\"config/crd/standard\"]";

#[derive(Args)]
#[command(before_help = EXAMPLES, after_help = CONFIG_EXAMPLE)]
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
            } else if self.names.is_empty()
                || settings.sources.iter().any(|it| self.chooses(it.name()))
            {
                self.update(config, &fetcher)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn chooses(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|it| it == name)
    }

    fn list_newer_tags(&self, fetcher: &Fetcher<'_>) -> Result<(), Diagnostics> {
        for (source, upstream) in sources::upstreams(fetcher.settings)? {
            let news = match upstream {
                _ if !self.chooses(source.name()) => continue,
                Upstream::Git { url, reference: Reference::Tag(tag), .. } => {
                    let all = fetcher.tags(source.name(), url)?;
                    match tags::newer(tag, &all) {
                        _ if !all.iter().any(|it| it == tag) => format!("there is no tag {tag}"),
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
        let (settings, terminal) = (&for_generating(fetcher.settings), fetcher.terminal);
        let (upstreams, store) = (sources::upstreams(settings)?, Store::of(settings)?);
        // A second update waits, so that neither writes a lock from what the other has replaced.
        let _turn = disk::lock(config);
        let lock = Lock::read(&store.lock)?;
        let snapshots = self.snapshots(&upstreams, &store, &lock, fetcher)?;
        let save = Save::plan(&store, &lock, &snapshots)?;
        let has_same_files =
            |new: &Snapshot| lock.pin(&new.pin.name).is_some_and(|old| old.files == new.pin.files);
        let is_same = snapshots.len() == lock.pins.len() && snapshots.iter().all(has_same_files);

        let pinned = pinned_in_memory(settings, &store, snapshots);
        let has_crds = !pinned.settings.inputs.is_empty();
        let progress = terminal.progress("Generating code");
        let generated = (has_crds && !self.no_generate).then(|| generate(&pinned)).transpose()?;
        let before = (has_crds && !is_same && !lock.pins.is_empty())
            .then(|| before(settings, &store, &lock));
        let output = generated.as_ref().zip(settings.out.as_deref());
        let changes =
            save.apply(|| output.map(|(generated, out)| generated.write(out)).transpose())?;
        drop(progress);

        generated.iter().for_each(|generated| terminal.report(generated.warnings()));
        report::pins(&lock, &pinned.pins, |name| self.chooses(name), terminal);
        if let Some(((generated, out), changes)) = output.zip(changes.as_deref()) {
            let advice = &generated.advice(out)?;
            terminal.report(&advice.warnings);
            Summary { settings, generated, changes, out, advice }.print(terminal);
        }
        before.into_iter().for_each(|before| report::changes(before, &pinned.settings, terminal));
        Ok(())
    }

    /// The files of every source: fetched if it is chosen, and else as the lock has them.
    fn snapshots(
        &self,
        upstreams: &[(&Source, Upstream<'_>)],
        store: &Store,
        lock: &Lock,
        fetcher: &Fetcher<'_>,
    ) -> Result<Vec<Snapshot>, Diagnostics> {
        let snapshot = |&(source, upstream): &(&Source, _)| match self.chooses(source.name()) {
            true => fetcher.snapshot(source.name(), upstream),
            false => store.locked(lock, source, upstream).map_err(|error| {
                error.help("name that source too, or run `crdsmith update` with no names").into()
            }),
        };
        upstreams.iter().map(snapshot).collect()
    }
}

/// The settings as `generate` would have them, or without `out` as a build script would.
fn for_generating(settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    match &settings.out {
        Some(out) => settings.name = settings.name.take().or_else(|| crate_name(out)),
        None => settings.layout = Layout::Inline,
    }
    settings
}

/// Settings that read these snapshots, and not the files in the store, even through an input such as `.`.
fn pinned_in_memory(
    settings: &Settings,
    store: &Store,
    snapshots: Vec<Snapshot>,
) -> Pinned<'static> {
    let mut pinned = store.pinned(settings, snapshots);
    pinned
        .settings
        .to_mut()
        .exclude_paths
        .extend(store.folder.exists().then(|| store.folder.clone()));
    pinned
}

fn generate(pinned: &Pinned<'_>) -> Result<Generated, Diagnostics> {
    crate::generate_pinned(pinned).map_err(|mut problems| {
        let error = Place::default()
            .error("no code can be generated from what was fetched, so nothing has been changed");
        problems
            .push(error.help(
                "mend the config, or add `--no-generate` to save the files and look at them",
            ));
        problems
    })
}

/// Reads the files that the lock lists, before they are replaced.
fn before(settings: &Settings, store: &Store, lock: &Lock) -> Result<Before, Diagnostics> {
    let snapshots: Vec<_> =
        lock.pins.iter().map(|pin| store.snapshot(pin)).collect::<Result<_, _>>()?;
    let pinned = pinned_in_memory(settings, store, snapshots);
    let differs_from_output = settings.out.as_ref().is_some_and(|out| {
        let changes = crate::generate_pinned(&pinned).and_then(|generated| generated.check(out));
        let is_code = |change: &Change| change.path.extension().is_some_and(|it| it == "rs");
        !changes.is_ok_and(|changes| !changes.iter().any(is_code))
    });
    Ok(Before { pinned, differs_from_output })
}
