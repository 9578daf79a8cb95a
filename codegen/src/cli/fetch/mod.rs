//! Fetches upstream CRDs into memory. Only `update`, and `generate` with a URL, come here.

mod git;
mod http;
mod listing;
pub(super) mod signals;
pub(super) mod tags;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::load::LoadScope;
use crdsmith_compiler::load::fetched::{FetchedFile, only_crds};
use crdsmith_compiler::select;
use crdsmith_compiler::settings::{Reference, Upstream};
use crdsmith_compiler::sources::{Pin, Pinned, Snapshot, SourceUrl};
use indicatif::ProgressBar;

use self::git::Repository;
use super::Terminal;
use crate::{Diagnostic, Diagnostics, Input, Located, Place, Settings};

/// The longest wait for one source, in seconds, unless the arguments give another.
pub(super) const DEFAULT_TIMEOUT: u64 = 300;

/// What a manifest is saved as. Its own name may have its version, and would then change with each release.
const MANIFEST_FILE: &str = "crds.yaml";

/// What fetching any source needs.
pub(super) struct Fetcher<'a> {
    pub settings: &'a Settings,
    pub timeout: Duration,
    pub terminal: &'a Terminal,
}

impl Fetcher<'_> {
    /// The CRDs of a source as they are now.
    pub fn snapshot(
        &self,
        name: &Located<String>,
        upstream: Upstream<'_>,
    ) -> Result<Snapshot, Diagnostics> {
        let mut pin = Pin::of(name, upstream);
        let at = if let Upstream::Git { reference, .. } = upstream {
            format!(" at {reference}")
        } else {
            String::new()
        };
        self.terminal.status("Fetching", one_line(&format!("{name} from {}{at}", pin.address())));
        let texts = match upstream {
            Upstream::Url(url) => self.manifest(url, name)?,
            Upstream::Git { url, reference, paths } => {
                let (commit, texts) = self.files(url, reference, paths, name)?;
                pin.commit = Some(commit);
                texts
            }
        };
        Ok(Snapshot::new(pin, texts))
    }

    fn manifest(
        &self,
        url: &SourceUrl,
        name: &Located<String>,
    ) -> Result<BTreeMap<String, String>, Diagnostics> {
        let bytes = http::download(url, self.timeout, &self.progress())
            .map_err(|error| about(name, error))?;
        let file = FetchedFile { name: url.to_string(), bytes, found_in_folder: false };
        let text = self.crds(vec![file])?.into_values().next().ok_or_else(|| {
            let error = name.place().error(format!("{url} has no CustomResourceDefinition"));
            error.help("a release often has its CRDs in a file of their own")
        })?;
        Ok(BTreeMap::from([(MANIFEST_FILE.to_owned(), text)]))
    }

    /// The commit, and the files at `paths` in it that have CRDs.
    fn files(
        &self,
        url: &SourceUrl,
        reference: Reference<'_>,
        paths: &[Located<String>],
        name: &Located<String>,
    ) -> Result<(String, BTreeMap<String, String>), Diagnostics> {
        let about = |error| about(name, error);
        let repository = self.repository(url).map_err(about)?;
        let commit = repository.fetch_commit(reference).map_err(about)?;
        let (entries, mut problems) =
            (repository.entries(&commit).map_err(about)?, Diagnostics::default());
        let chosen = listing::choose(&entries, paths, &mut problems);
        problems.stop_on_error()?;
        let ids = Vec::from_iter(chosen.iter().map(|file| file.entry.id.as_str()));
        let contents = repository.contents(&commit, &ids).map_err(about)?;
        drop(repository);
        self.terminal.report(&problems);

        let shown = |file: &listing::Chosen<'_>| format!("<{name}>/{}", file.entry.path);
        let files = chosen.iter().zip(contents).map(|(file, bytes)| FetchedFile {
            name: shown(file),
            bytes,
            found_in_folder: !file.is_named,
        });
        let mut crds = self.crds(files.collect())?;
        let (mut texts, mut folded, mut useful) =
            (BTreeMap::new(), BTreeSet::new(), BTreeSet::<usize>::new());
        for file in &chosen {
            let Some(text) = crds.remove(&shown(file)) else { continue };
            let path = file.saved_path().filter(|path| folded.insert(path.to_lowercase())).ok_or_else(|| {
                let error = Place::file(shown(file)).error("this path cannot be saved on every system, or differs from another only in case");
                error.help("leave it out of `paths`")
            })?;
            texts.insert(path, text);
            useful.extend(&file.chosen_by);
        }
        // The CRDs of such a path have most likely moved, and their kinds would be gone without a word.
        let mut problems = Diagnostics::from_iter(
            paths.iter().enumerate().filter(|(index, _)| !useful.contains(index)).map(
                |(_, path)| {
                    let error = path
                        .place()
                        .error(format!("`{path}` has no CustomResourceDefinition at {reference}"));
                    error.help("in a folder, the .yaml, .yml and .json files are read")
                },
            ),
        );
        problems.stop_on_error()?;
        Ok((commit, texts))
    }

    fn crds(&self, files: Vec<FetchedFile>) -> Result<BTreeMap<String, String>, Diagnostics> {
        let scope =
            LoadScope { need: &|names| select::need(names, self.settings), ..LoadScope::default() };
        let mut problems = Diagnostics::default();
        let texts = only_crds(files, &scope, &mut problems);
        problems.stop_on_error()?;
        self.terminal.report(&problems);
        Ok(texts)
    }

    /// The tags of a source's repository.
    pub fn tags(&self, name: &Located<String>, url: &SourceUrl) -> Result<Vec<String>, Diagnostic> {
        self.repository(url).and_then(|it| it.tags()).map_err(|error| about(name, error))
    }

    fn repository<'u>(&self, url: &'u SourceUrl) -> Result<Repository<'u>, Diagnostic> {
        let folder =
            self.settings.config.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        Repository::open(url, folder, self.timeout, self.progress())
    }

    fn progress(&self) -> ProgressBar {
        self.terminal.received_bytes()
    }
}

/// Puts an error of git or of a download at the source that it is about.
fn about(name: &Located<String>, mut error: Diagnostic) -> Diagnostic {
    error.message = format!("cannot fetch `{name}`: {}", error.message);
    error.moved_to(name.place())
}

/// Fetches each input that is a URL, as if it were a source that is kept nowhere.
pub(super) fn urls_among_inputs(
    pinned: &mut Pinned<'_>,
    terminal: &Terminal,
) -> Result<(), Diagnostics> {
    for index in 0..pinned.settings.inputs.len() {
        let Some(url) = SourceUrl::of_manifest(&pinned.settings.inputs[index].name()) else {
            continue;
        };
        if let Some(defect) = url.defect() {
            return Err(Place::default().error(format!("the URL cannot be used: {defect}")).into());
        }
        let shown = url.to_string();
        let name =
            shown.split('?').next().and_then(|it| it.trim_end_matches('/').rsplit('/').next());
        let fetcher = Fetcher {
            settings: &pinned.settings,
            timeout: Duration::from_secs(DEFAULT_TIMEOUT),
            terminal,
        };
        let Snapshot { pin, texts } =
            fetcher.snapshot(&name.unwrap_or_default().into(), Upstream::Url(&url))?;
        // Lines are counted in what is left of the manifest.
        let (name, text) = (format!("<the CRDs of {shown}>"), texts.into_values().collect());
        pinned.settings.to_mut().inputs[index] = Input::Text { name, text };
        pinned.pins.push(pin);
    }
    Ok(())
}

fn timed_out(timeout: Duration) -> Diagnostic {
    let error =
        Place::default().error(format!("it took longer than the limit of {} s", timeout.as_secs()));
    error.help("check the network; `crdsmith update --timeout <SECONDS>` allows longer")
}
