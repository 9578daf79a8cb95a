//! The format of `crdsmith.lock`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::settings::{Reference, Upstream, is_source_name};
use crate::{Diagnostic, Place, load};

/// The format that this release writes. Every later release must still read it.
const FORMAT: i64 = 1;

const HEADING: &str = "# Written by `crdsmith update`. Commit it, with the files that it lists.\n";

/// What `update` last fetched.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: i64,
    /// An entry for each source, by name.
    #[serde(default, rename = "source", skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<Pin>,
}

/// What one source asked for, and what it got. No field has credentials.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pin {
    /// The source's name.
    pub name: String,
    /// The repository.
    pub git: Option<String>,
    /// The tag, if the source names one.
    pub tag: Option<String>,
    /// The branch, if the source names one.
    pub branch: Option<String>,
    /// The commit, if the source names one.
    pub rev: Option<String>,
    /// The paths in the repository.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The manifest.
    pub url: Option<String>,
    /// The commit that was fetched.
    pub commit: Option<String>,
    /// The [`digest`] of each file, by its path in the source's folder.
    pub files: BTreeMap<String, String>,
}

impl Pin {
    /// The entry for a source, before anything has been fetched.
    pub fn of(name: &str, upstream: Upstream<'_>) -> Self {
        let mut pin = Self { name: name.to_owned(), ..Self::default() };
        match upstream {
            Upstream::Url(url) => pin.url = Some(url.to_string()),
            Upstream::Git { url, reference, paths } => {
                pin.git = Some(url.to_string());
                pin.paths = paths.iter().map(ToString::to_string).collect();
                match reference {
                    Reference::Tag(name) => pin.tag = Some(name.to_owned()),
                    Reference::Branch(name) => pin.branch = Some(name.to_owned()),
                    Reference::Rev(hash) => pin.rev = Some(hash.to_owned()),
                }
            }
        }
        pin
    }

    /// Whether this is what a source asks for now.
    pub fn is_of(&self, upstream: Upstream<'_>) -> bool {
        let Self { git, tag, branch, rev, mut paths, url, .. } = Self::of(&self.name, upstream);
        let mut own_paths = self.paths.clone();
        [&mut paths, &mut own_paths].into_iter().for_each(|paths| paths.sort());
        [git, tag, branch, rev, url].each_ref()
            == [&self.git, &self.tag, &self.branch, &self.rev, &self.url]
            && paths == own_paths
    }

    /// The repository or the manifest.
    pub fn address(&self) -> &str {
        self.git.as_ref().or(self.url.as_ref()).map_or("", String::as_str)
    }

    /// Such as `v1.6.0 (0123456789ab)`. A manifest's version is its digest.
    pub fn version(&self) -> String {
        let short = |text: &str, length| String::from_iter(text.chars().take(length));
        match (self.tag.as_ref().or(self.branch.as_ref()), &self.commit) {
            (Some(name), Some(commit)) => format!("{name} ({})", short(commit, 12)),
            (None, Some(commit)) => short(commit, 12),
            (_, None) => {
                self.files.values().map(|digest| short(digest, "sha256:".len() + 12)).collect()
            }
        }
    }
}

/// The SHA-256 of a file's text. Line ends count as `\n`, since git may check them out as `\r\n`.
pub fn digest(text: &str) -> String {
    let mut hash = hmac_sha256::Hash::new();
    for line in text.split_inclusive('\n') {
        match line.strip_suffix('\n') {
            Some(content) => {
                [content.trim_end_matches('\r'), "\n"].iter().for_each(|part| hash.update(part))
            }
            None => hash.update(line),
        }
    }
    hash.finalize().iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

/// Whether a path stays inside the folder that it counts from, on every system, and is not hidden.
pub fn is_plain_path(path: &str) -> bool {
    let is_special = |c: char| c.is_control() || "\\:*?\"<>|".contains(c);
    path.split('/')
        .all(|name| !name.is_empty() && !name.starts_with('.') && !name.contains(is_special))
}

impl Lock {
    /// Reads a lock. One that does not exist has no entries.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        if path.is_symlink() {
            return Err(Place::file(path)
                .error("the lock is a link")
                .help("put the file itself here"));
        }
        if !path.exists() {
            return Ok(Self::default());
        }
        let damaged = |why: &str| {
            Place::file(path)
                .error(format!("the lock is damaged: {why}"))
                .help("restore it, or take one side of a merge conflict, or delete it with the folder of the sources; then run `crdsmith update`")
        };
        let text = load::read_text(path)?;
        let invalid = |error: toml::de::Error| {
            let mut problem = damaged(error.message().trim_end());
            let before = error.span().and_then(|span| text.get(..span.start));
            problem.place.line = before.map(|before| before.matches('\n').count() + 1);
            problem
        };
        let table: toml::Table = text.parse().map_err(invalid)?;
        if table.get("version").and_then(toml::Value::as_integer).is_some_and(|it| it > FORMAT) {
            let error = Place::file(path).error("a newer release of crdsmith wrote this lock");
            return Err(error.help("upgrade crdsmith"));
        }
        let lock: Self = toml::from_str(&text).map_err(invalid)?;
        for (index, Pin { name, files, .. }) in lock.pins.iter().enumerate() {
            if !is_source_name(name) || lock.pins[..index].iter().any(|other| other.name == *name) {
                return Err(damaged(&format!("{name:?} cannot be the name of one source")));
            }
            if files.is_empty() || !files.keys().all(|file| is_plain_path(file)) {
                return Err(damaged(&format!("`{name}` has no files, or one outside its folder")));
            }
        }
        Ok(lock)
    }

    /// The entry of the source with this name.
    pub fn pin(&self, name: &str) -> Option<&Pin> {
        self.pins.iter().find(|pin| pin.name == name)
    }

    /// The text of a lock with these entries.
    pub fn text(mut pins: Vec<Pin>) -> String {
        pins.sort_by(|a, b| a.name.cmp(&b.name));
        let text = toml::to_string(&Self { version: FORMAT, pins });
        HEADING.to_owned() + &text.expect("a lock has only strings, lists and tables")
    }
}
