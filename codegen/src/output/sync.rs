//! Brings folders up to date without harming what the user keeps there.
//!
//! A file is ours if its first line has the marker. Each folder's record file lists what the last
//! run wrote there, so that stale files can be found. It also has a fingerprint of each file that
//! cannot hold the marker, the manifest and the runtime's sources, so that edits to them show.
//!
//! A [`Plan`] is made for the output folder and the runtime's copy together, and only reads. So a
//! file that is in the way in either stops the run before anything has changed.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{fmt, fs, io};

use path_clean::PathClean;

use super::{File, Ownership, manifest, paths};
use crate::marker::{MARKER, RECORD_FILE, has_marker};
use crate::{Diagnostic, Diagnostics, Place};
use crdsmith_engine::fingerprint;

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
    /// Relative to the output folder. It starts with `..` in a shared copy of the runtime.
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

/// The changes that would bring an output up to date.
pub(super) struct Plan {
    out: PathBuf,
    steps: Vec<Step>,
    problems: Diagnostics,
}

struct Step {
    change: Change,
    /// The file, as the system is asked for it.
    path: PathBuf,
    text: String,
}

/// A folder that has a record, or will have.
struct Folder {
    path: PathBuf,
    /// Its path from the output folder.
    from_out: PathBuf,
    /// The record that the last run left, if any.
    record: Option<String>,
}

impl Plan {
    /// A plan to change nothing.
    pub fn new(out: &Path) -> Self {
        Self { out: out.to_owned(), steps: Vec::new(), problems: Diagnostics::default() }
    }

    /// Plans for the output folder to hold `files`.
    pub fn fill_output(&mut self, files: &[&File]) -> Result<(), Diagnostic> {
        let folder = Folder::open(self.out.clone(), PathBuf::new())?;
        // The record goes first, so that a run which is cut short leaves no file unaccounted for.
        self.put(&folder, RECORD_FILE, folder.record.as_deref(), record(files));
        self.fill(&folder, files);
        Ok(())
    }

    /// Plans for the runtime's copy at `path` to hold `files`.
    pub fn fill_copy(&mut self, path: &Path, files: &[&File]) -> Result<(), Diagnostic> {
        let folder = self.open(path)?;
        self.fill(&folder, files);
        // Here it goes last. After a run that is cut short each file then matches either the old
        // fingerprint or the new text, and none is taken for edited.
        self.put(&folder, RECORD_FILE, folder.record.as_deref(), record(files));
        Ok(())
    }

    /// Plans to remove the runtime's copy at `path`, if we wrote one there.
    pub fn clear_copy(&mut self, path: &Path) {
        if let Ok(folder @ Folder { record: Some(_), .. }) = self.open(path) {
            self.fill(&folder, &[]);
            self.push(&folder, RECORD_FILE, ChangeKind::Remove, String::new());
        }
    }

    /// The whole plan, unless a file was in its way.
    pub fn finish(mut self) -> Result<Self, Diagnostics> {
        self.problems.stop_on_error()?;
        Ok(self)
    }

    fn open(&self, path: &Path) -> Result<Folder, Diagnostic> {
        let from_out = PathBuf::from(paths::relative(path, &self.out));
        let path = self.out.join(&from_out);
        // The system cannot follow `out/..` before `out` exists, so the text is shortened first.
        Folder::open(if from_out.starts_with("..") { path.clean() } else { path }, from_out)
    }

    fn fill(&mut self, folder: &Folder, files: &[&File]) {
        for file in files {
            let problem = self.add(folder, file).err();
            self.problems.extend(problem);
        }
        let current: BTreeSet<_> = files.iter().map(|file| file.path.as_str()).collect();
        for path in folder.recorded().filter(|path| !current.contains(path)) {
            let is_inside =
                Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            // A crate that has become a module keeps its manifest, which may be in use.
            let is_ours = |text: String| {
                has_marker(&text) || (path != "Cargo.toml" && folder.is_unedited(path, &text))
            };
            if is_inside && folder.read(path).is_ok_and(|text| text.is_some_and(is_ours)) {
                self.push(folder, path, ChangeKind::Remove, String::new());
            }
        }
    }

    fn add(&mut self, folder: &Folder, file: &File) -> Result<(), Diagnostic> {
        let old = folder.read(&file.path)?;
        let place = Place::file(folder.path.join(&file.path));
        let was_generated = |path: &str| folder.recorded().any(|recorded| recorded == path);
        let text = match (old.as_deref(), file.ownership) {
            (None, Ownership::User) if folder.has_grown_into_folder(&file.path) => return Ok(()),
            (None, _) => file.text.clone(),
            (Some(old), _) if old == file.text => return Ok(()),
            (Some(old), Ownership::Generated | Ownership::Offered) if has_marker(old) => {
                file.text.clone()
            }
            (Some(_), Ownership::Offered | Ownership::User) => return Ok(()),
            (Some(old), Ownership::Manifest | Ownership::Copied)
                if folder.is_unedited(&file.path, old) =>
            {
                file.text.clone()
            }
            (Some(old), Ownership::Manifest)
                if old.starts_with(manifest::HEADING) || was_generated(&file.path) =>
            {
                let invalid = |error: toml_edit::TomlError| {
                    place
                        .error(format!("the manifest is not valid TOML: {error}"))
                        .help("correct it, or delete it to get a new one")
                };
                manifest::merge(old, &file.text, was_generated).map_err(invalid)?
            }
            (Some(_), Ownership::Copied) if was_generated(&file.path) => return Err(edited(place)),
            (Some(_), _) => return Err(folder.not_ours(&file.path)),
        };
        self.put(folder, &file.path, old.as_deref(), text);
        Ok(())
    }

    fn put(&mut self, folder: &Folder, path: &str, old: Option<&str>, text: String) {
        match old {
            None => self.push(folder, path, ChangeKind::Create, text),
            Some(old) if old != text => self.push(folder, path, ChangeKind::Update, text),
            Some(_) => {}
        }
    }

    fn push(&mut self, folder: &Folder, path: &str, kind: ChangeKind, text: String) {
        let change = Change { path: folder.from_out.join(path), kind };
        self.steps.push(Step { change, path: folder.path.join(path), text });
    }

    /// What the plan changes.
    pub fn changes(&self) -> Vec<Change> {
        self.steps.iter().map(|step| step.change.clone()).collect()
    }

    /// Writes every file under a temporary name, and only then puts any of them in place.
    pub fn apply(&self) -> Result<(), Diagnostic> {
        let (removals, writes): (Vec<_>, Vec<_>) =
            self.steps.iter().partition(|step| step.change.kind == ChangeKind::Remove);
        let mut staged = Vec::new();
        let written = writes.into_iter().try_for_each(|Step { path, text, .. }| {
            let draft = path.with_added_extension(format!("crdsmith-{}", std::process::id()));
            staged.push((draft.clone(), path));
            let folder = path.parent().unwrap_or(&self.out);
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&draft, text))
                .map_err(|error| failed("write", path, &error))
        });
        if written.is_err() {
            // The first error is the one to report.
            staged.iter().for_each(|(draft, _)| drop(self.remove(draft)));
            return written;
        }
        for Step { path, .. } in removals {
            self.remove(path).map_err(|error| failed("remove", path, &error))?;
        }
        for (draft, path) in staged {
            fs::rename(draft, path).map_err(|error| failed("write", path, &error))?;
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

impl Folder {
    fn open(path: PathBuf, from_out: PathBuf) -> Result<Self, Diagnostic> {
        let mut folder = Self { path, from_out, record: None };
        folder.record = folder.read(RECORD_FILE)?;
        if folder.record.as_deref().is_some_and(|text| !has_marker(text)) {
            return Err(folder.not_ours(RECORD_FILE));
        }
        Ok(folder)
    }

    /// A file's text. Git may have checked it out with other line endings, which is no change.
    fn read(&self, path: &str) -> Result<Option<String>, Diagnostic> {
        let path = self.path.join(path);
        match fs::read(&path) {
            Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failed("read", &path, &error)),
        }
    }

    fn record_lines(&self) -> impl Iterator<Item = &str> {
        self.record.iter().flat_map(|text| text.lines().skip(1))
    }

    /// The files that the last run wrote.
    fn recorded(&self) -> impl Iterator<Item = &str> {
        self.record_lines().map(|line| line.split_once('\t').map_or(line, |(path, _)| path))
    }

    /// Whether the record has a fingerprint of the file, and it is that of `text`.
    fn is_unedited(&self, path: &str, text: &str) -> bool {
        let expected = fingerprinted(path, text);
        self.record_lines().any(|line| line == expected)
    }

    /// Whether the user has moved `name.rs` to `name/mod.rs`.
    fn has_grown_into_folder(&self, path: &str) -> bool {
        self.path.join(path).with_extension("").join("mod.rs").exists()
    }

    fn not_ours(&self, path: &str) -> Diagnostic {
        let help = if self.from_out.as_os_str().is_empty() {
            "move it away or choose another output folder; to generate into an existing crate, use `layout = \"module\"`"
        } else {
            "the copy of the runtime goes in this folder: move the file away, or depend on a runtime of your own with `--runtime-path <DIR>`"
        };
        Place::file(self.path.join(path))
            .error("crdsmith did not write this file, and will not overwrite it")
            .help(help)
    }
}

fn edited(place: Place) -> Diagnostic {
    place.error("this file of the runtime's copy has been edited, and crdsmith will not overwrite it").help(
        "delete it to get the original; to change the runtime, edit a checkout of crdsmith and use `--runtime-path <DIR>`",
    )
}

fn fingerprinted(path: &str, text: &str) -> String {
    format!("{path}\t{:016x}", fingerprint(text.as_bytes()))
}

fn record(files: &[&File]) -> String {
    let line = |file: &&File| match file.ownership {
        Ownership::Manifest | Ownership::Copied => fingerprinted(&file.path, &file.text) + "\n",
        _ => format!("{}\n", file.path),
    };
    let mut lines: Vec<_> = files.iter().map(line).collect();
    lines.sort();
    format!("# {MARKER}. Keep this list with the files: it is how stale ones are found.\n")
        + &lines.concat()
}

fn failed(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Place::file(path)
        .error(format!("cannot {action} it: {error}"))
        .help("check the output folder and its permissions")
}
