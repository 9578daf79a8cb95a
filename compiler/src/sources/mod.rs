//! Upstream CRDs as `crdsmith update` has left them: files beside the config, and a lock.
//!
//! ```text
//! crdsmith.toml
//! crdsmith.lock
//! crdsmith-sources/gateway/config/crd/standard/httproutes.yaml
//! ```
//!
//! Nothing here uses the network. Each entry point calls [`read`], which holds the files against
//! the lock and makes inputs of them. So no later stage knows of sources.

mod lock;
mod url;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub use self::lock::{Lock, Pin, digest, is_plain_path};
pub(crate) use self::url::is_safe_to_quote;
pub use self::url::{SourceUrl, without_credentials};
use crate::load::search::{FolderSearch, SearchHit};
use crate::settings::{Source, Upstream};
use crate::{Diagnostic, Diagnostics, Input, Place, Settings, load};

/// Settings whose sources have become inputs.
pub struct Pinned<'a> {
    /// They have no sources.
    pub settings: Cow<'a, Settings>,
    /// What each source was.
    pub pins: Vec<Pin>,
    /// The files and folders that were read.
    pub read: Vec<PathBuf>,
}

/// One source's files, with their entry in the lock.
#[derive(Clone)]
pub struct Snapshot {
    /// The entry.
    pub pin: Pin,
    /// The text of each file that it lists.
    pub texts: BTreeMap<String, String>,
}

impl Snapshot {
    /// Gives a new entry the digests of these files.
    pub fn new(mut pin: Pin, texts: BTreeMap<String, String>) -> Self {
        pin.files = texts.iter().map(|(path, text)| (path.clone(), digest(text))).collect();
        Self { pin, texts }
    }
}

/// Reads the files of each source.
///
/// # Errors
///
/// If the lock lacks a source or has other settings for it, or a file differs from the lock.
pub fn read(settings: &Settings) -> Result<Pinned<'_>, Diagnostics> {
    if settings.sources.is_empty() {
        return Ok(Pinned {
            settings: Cow::Borrowed(settings),
            pins: Vec::new(),
            read: Vec::new(),
        });
    }
    let (upstreams, store) = (upstreams(settings)?, Store::of(settings)?);
    let (lock, mut problems) = (Lock::read(&store.lock)?, Diagnostics::default());
    let locked = |(source, upstream)| {
        store.locked(&lock, source, upstream).map_err(|error| problems.push(error)).ok()
    };
    let snapshots = Vec::from_iter(upstreams.into_iter().filter_map(locked));
    for pin in
        lock.pins.iter().filter(|pin| settings.sources.iter().all(|it| **it.name() != pin.name))
    {
        let error = Place::file(&store.lock)
            .error(format!("the config no longer has the source `{}`", pin.name));
        problems.push(error.help(format!("run `{}`", store.command)));
    }
    problems.stop_on_error()?;
    Ok(store.pinned(settings, snapshots))
}

/// Each source with what it asks for.
///
/// # Errors
///
/// If a table has a mistake, or two have one name.
pub fn upstreams(settings: &Settings) -> Result<Vec<(&Source, Upstream<'_>)>, Diagnostics> {
    let (mut upstreams, mut problems) = (Vec::new(), Diagnostics::default());
    for (index, source) in settings.sources.iter().enumerate() {
        let name = source.name();
        if settings.sources[..index].iter().any(|other| other.name() == name) {
            problems.push(name.place().error(format!("two sources are named `{name}`")));
        }
        match source.upstream() {
            Ok(upstream) => upstreams.push((source, upstream)),
            Err(error) => problems.push(error),
        }
    }
    problems.stop_on_error()?;
    Ok(upstreams)
}

/// Where the sources of one config are kept.
pub struct Store {
    /// The lock.
    pub lock: PathBuf,
    /// It has a folder for each source.
    pub folder: PathBuf,
    /// The command that mends them.
    command: String,
}

impl Store {
    /// Beside `crdsmith.toml` are `crdsmith.lock` and `crdsmith-sources`. For `beta.toml` their names
    /// begin with `beta.`, so that two configs can share a folder.
    pub fn of(settings: &Settings) -> Result<Self, Diagnostic> {
        let config = settings.config.as_ref().ok_or_else(|| {
            let error = Place::default()
                .error("a `[[source]]` needs a config file to keep its lock beside");
            error.help("put it in crdsmith.toml, and run `crdsmith update`")
        })?;
        let (prefix, flag) = match config.file_stem().unwrap_or_default().to_string_lossy() {
            stem if stem == "crdsmith" => (String::new(), String::new()),
            stem => (format!("{stem}."), format!(" --config {}", config.display())),
        };
        Ok(Self {
            lock: config.with_file_name(format!("{prefix}crdsmith.lock")),
            folder: config.with_file_name(format!("{prefix}crdsmith-sources")),
            command: format!("crdsmith update{flag}"),
        })
    }

    /// The path of a source's file.
    ///
    /// # Errors
    ///
    /// If the way to it has a link, which could lead anywhere.
    pub fn path(&self, source: &str, file: &str) -> Result<PathBuf, Diagnostic> {
        let path = self.folder.join(source).join(file);
        match path
            .ancestors()
            .take_while(|it| it.starts_with(&self.folder))
            .find(|it| it.is_symlink())
        {
            Some(link) => Err(Place::file(link)
                .error("this is a link, and none is followed among a source's files")
                .help(format!("delete it, and run `{}`", self.command))),
            None => Ok(path),
        }
    }

    /// The files of a source, if they and the lock are what it asks for.
    pub fn locked(
        &self,
        lock: &Lock,
        source: &Source,
        upstream: Upstream<'_>,
    ) -> Result<Snapshot, Diagnostic> {
        let name = source.name();
        let problem = match lock.pin(name) {
            Some(pin) if pin.is_of(upstream) => return self.snapshot(pin),
            Some(pin) => format!("has changed since {} was fetched", pin.version()),
            None => format!("is not in {}", self.lock.file_name().unwrap_or_default().display()),
        };
        let error = name.place().error(format!("the source `{name}` {problem}"));
        Err(error.help(format!("run `{} {name}`", self.command)))
    }

    /// The files of an entry, if they are as it says.
    pub fn snapshot(&self, pin: &Pin) -> Result<Snapshot, Diagnostic> {
        let mut texts = BTreeMap::new();
        for (file, locked) in &pin.files {
            let path = self.path(&pin.name, file)?;
            let text = path.exists().then(|| load::read_text(&path));
            let problem = match text {
                Some(Ok(text)) if digest(&text) == *locked => {
                    texts.insert(file.clone(), text);
                    continue;
                }
                Some(Err(error)) if fs::File::open(&path).is_err() => return Err(error),
                Some(_) => "differs from the lock",
                None => "is in the lock, but missing",
            };
            let error = Place::file(path)
                .error(format!("this file of the source `{}` {problem}", pin.name));
            return Err(
                error.help(format!("restore it from git, or run `{} {}`", self.command, pin.name))
            );
        }
        self.check_no_strays(&pin.name, |file| pin.files.contains_key(file))?;
        Ok(Snapshot { pin: pin.clone(), texts })
    }

    /// Refuses a manifest in a source's folder that is not `listed`, since it would silently count for nothing.
    pub fn check_no_strays(
        &self,
        source: &str,
        listed: impl Fn(&str) -> bool,
    ) -> Result<(), Diagnostic> {
        let (folder, mut stray) = (self.path(source, "")?, None);
        FolderSearch::new(&load::Excluded::default()).folder(&folder, |hit| {
            if let SearchHit::File(path) = hit {
                let file = path.strip_prefix(&folder).unwrap_or(&path).to_string_lossy();
                if !listed(&file.replace('\\', "/")) {
                    stray.get_or_insert(path);
                }
            }
            true
        });
        stray.map_or(Ok(()), |path| {
            let error = Place::file(path).error(format!(
                "this file is in the folder of the source `{source}`, but not in the lock"
            ));
            Err(error.help("delete it, or move it elsewhere and name it in `inputs`"))
        })
    }

    /// The settings with these files in place of their sources.
    pub fn pinned(&self, settings: &Settings, mut snapshots: Vec<Snapshot>) -> Pinned<'static> {
        snapshots.sort_by(|a, b| a.pin.name.cmp(&b.pin.name));
        // `load` reports any mistake in these.
        let excluded = load::Excluded::new(&settings.exclude_paths, &mut Diagnostics::default());
        let mut settings = Settings { sources: Vec::new(), ..settings.clone() };
        let (mut pins, mut read) = (Vec::new(), vec![self.lock.clone(), self.folder.clone()]);
        for Snapshot { pin, texts } in snapshots {
            for (file, text) in texts {
                let path = self.folder.join(&pin.name).join(Path::new(&file));
                if !path.ancestors().take_while(|it| *it != self.folder).any(|it| excluded.has(it))
                {
                    settings.inputs.push(Input::Text { name: path.display().to_string(), text });
                }
                read.push(path);
            }
            pins.push(pin);
        }
        Pinned { settings: Cow::Owned(settings), pins, read }
    }
}
