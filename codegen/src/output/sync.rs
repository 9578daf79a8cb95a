//! Brings a folder up to date without harming what the user keeps there.
//!
//! A file is ours if its first line has the marker. The record file lists what the last run
//! wrote, so that stale files can be found, and fingerprints the manifest, so that edits show.

use std::path::{Component, Path, PathBuf};
use std::{borrow::Cow, fmt, fs, io};

use super::{File, Ownership, manifest};
use crate::marker::{MARKER, RECORD_FILE, has_marker};
use crate::model::fingerprint;
use crate::{Diagnostic, Diagnostics, Place};

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It is new.
    Create,
    /// Its text changes.
    Update,
    /// It is ours, and no longer generated.
    Remove,
}

/// A file that is, or was, out of date.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Relative to the output folder.
    pub path: PathBuf,
    /// What happens to it.
    pub kind: ChangeKind,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.kind {
            ChangeKind::Create => "create",
            ChangeKind::Update => "update",
            ChangeKind::Remove => "remove",
        };
        write!(f, "{verb} {}", self.path.display())
    }
}

pub(super) struct Plan<'a> {
    out: &'a Path,
    steps: Vec<(Change, Cow<'a, str>)>,
}

impl<'a> Plan<'a> {
    pub fn new(files: &'a [File], out: &'a Path) -> Result<Self, Diagnostics> {
        let mut plan = Self { out, steps: Vec::new() };
        let mut diagnostics = Diagnostics::default();
        let old_record = plan.read(RECORD_FILE)?;
        if old_record.as_deref().is_some_and(|text| !has_marker(text)) {
            return Err(not_ours(Place::file(out.join(RECORD_FILE))).into());
        }
        // The record goes first, so that a run which is cut short leaves no file unaccounted for.
        plan.put(RECORD_FILE, old_record.as_deref(), record(files).into());
        let old_record = old_record.unwrap_or_default();
        for file in files {
            diagnostics.extend(plan.add(file, &old_record).err());
        }
        for path in old_record.lines().skip(1).map(|line| line.split('\t').next().unwrap_or(line)) {
            let is_inside =
                Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            let is_current = files.binary_search_by(|file| file.path.as_str().cmp(path)).is_ok();
            if is_inside
                && !is_current
                && plan.read(path).is_ok_and(|text| text.is_some_and(|text| has_marker(&text)))
            {
                plan.push(path, ChangeKind::Remove, "".into());
            }
        }
        diagnostics.stop_on_error()?;
        Ok(plan)
    }

    /// A file's text. Git may have checked it out with other line endings, which is no change.
    fn read(&self, path: &str) -> Result<Option<String>, Diagnostic> {
        let path = self.out.join(path);
        match fs::read(&path) {
            Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failed("read", &path, &error)),
        }
    }

    fn add(&mut self, file: &'a File, old_record: &str) -> Result<(), Diagnostic> {
        let old = self.read(&file.path)?;
        let place = Place::file(self.out.join(&file.path));
        let text = match (old.as_deref(), file.ownership) {
            (None, Ownership::User) if self.has_grown_into_folder(&file.path) => return Ok(()),
            (None, _) => Cow::from(&file.text),
            (Some(old), Ownership::Generated | Ownership::Offered) if has_marker(old) => {
                Cow::from(&file.text)
            }
            (Some(_), Ownership::Copied) if old_record.lines().any(|line| line == file.path) => {
                Cow::from(&file.text)
            }
            (Some(_), Ownership::Offered | Ownership::User) => return Ok(()),
            (Some(old), Ownership::Manifest)
                if old_record.lines().any(|line| line == manifest_line(&file.path, old)) =>
            {
                Cow::from(&file.text)
            }
            (Some(old), Ownership::Manifest)
                if old.starts_with(manifest::HEADING) || old_record.contains(&file.path) =>
            {
                let invalid = |error: toml_edit::TomlError| {
                    place
                        .error(format!("the manifest is not valid TOML: {error}"))
                        .help("correct it, or delete it to get a new one")
                };
                let was_generated = |path: &str| old_record.lines().any(|line| line == path);
                Cow::from(manifest::merge(old, &file.text, was_generated).map_err(invalid)?)
            }
            (Some(_), _) => return Err(not_ours(place)),
        };
        self.put(&file.path, old.as_deref(), text);
        Ok(())
    }

    /// Whether the user has moved `name.rs` to `name/mod.rs`.
    fn has_grown_into_folder(&self, path: &str) -> bool {
        self.out.join(path).with_extension("").join("mod.rs").exists()
    }

    fn put(&mut self, path: &str, old: Option<&str>, text: Cow<'a, str>) {
        match old {
            None => self.push(path, ChangeKind::Create, text),
            Some(old) if old != text => self.push(path, ChangeKind::Update, text),
            Some(_) => {}
        }
    }

    fn push(&mut self, path: &str, kind: ChangeKind, text: Cow<'a, str>) {
        self.steps.push((Change { path: path.into(), kind }, text));
    }

    pub fn changes(&self) -> Vec<Change> {
        self.steps.iter().map(|(change, _)| change.clone()).collect()
    }

    pub fn apply(&self) -> Result<(), Diagnostic> {
        let (removals, writes): (Vec<_>, Vec<_>) =
            self.steps.iter().partition(|(change, _)| change.kind == ChangeKind::Remove);
        let mut staged = Vec::new();
        let written = writes.into_iter().try_for_each(|(change, text)| {
            let path = self.out.join(&change.path);
            let draft = path.with_added_extension(format!("crdsmith-{}", std::process::id()));
            staged.push((draft.clone(), path.clone()));
            let folder = path.parent().unwrap_or(self.out);
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&draft, text.as_bytes()))
                .map_err(|error| failed("write", &path, &error))
        });
        if written.is_err() {
            // The first error is the one to report.
            staged.iter().for_each(|(draft, _)| drop(self.remove(draft)));
            return written;
        }
        for (change, _) in removals {
            let path = self.out.join(&change.path);
            self.remove(&path).map_err(|error| failed("remove", &path, &error))?;
        }
        for (draft, path) in staged {
            fs::rename(draft, &path).map_err(|error| failed("write", &path, &error))?;
        }
        Ok(())
    }

    /// Removes a file, and the folders that this leaves empty.
    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)?;
        for folder in path.ancestors().skip(1).take_while(|folder| *folder != self.out) {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}

fn not_ours(place: Place) -> Diagnostic {
    let help = "move it away or choose another output folder; to generate into an existing crate, use `layout = \"module\"`";
    place.error("crdsmith did not write this file, and will not overwrite it").help(help)
}

fn manifest_line(path: &str, text: &str) -> String {
    format!("{path}\t{:016x}", fingerprint(text.as_bytes()))
}

fn record(files: &[File]) -> String {
    let lines = files.iter().map(|file| match file.ownership {
        Ownership::Manifest => manifest_line(&file.path, &file.text) + "\n",
        _ => format!("{}\n", file.path),
    });
    format!("# {MARKER}. Keep this list with the files: it is how stale ones are found.\n")
        + &lines.collect::<String>()
}

fn failed(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Place::file(path)
        .error(format!("cannot {action} it: {error}"))
        .help("check the output folder and its permissions")
}
