//! Brings folders up to date without harming what the user keeps there.
//!
//! A file is ours if its first line has the marker. Each folder's record file lists what the last
//! run wrote there, so that stale files can be found. It also has a fingerprint of the manifest
//! and of the runtime's sources, so that edits to them show.
//!
//! A [`Plan`] is made for the output folder and the runtime's copy together, and only reads. So a
//! file that is in the way in either stops the run before anything has changed. One run at a time
//! makes and applies a plan, and it can be cut short at any point: the next run finishes the work.

pub(crate) mod disk;
mod folder;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{fmt, fs, io};

use crdsmith_compiler::marker::{RECORD_FILE, has_marker};
use path_clean::PathClean;

pub(super) use self::disk::lock;
#[cfg(feature = "cli")]
pub(crate) use self::folder::shared_output;
use self::{disk::DraftFile, folder::Folder};
use super::{File, Ownership, manifest, paths};
use crate::{Diagnostic, Diagnostics, Place};

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    steps: Vec<FileChange>,
    /// The path and text of each record that stands in while the steps are taken.
    interim_records: Vec<(PathBuf, String)>,
    problems: Diagnostics,
}

struct FileChange {
    change: Change,
    /// The file, as the system is asked for it.
    path: PathBuf,
    text: String,
}

impl Plan {
    /// A plan to change nothing.
    pub fn new(out: &Path) -> Self {
        let (steps, interim_records, problems) = Default::default();
        Self { out: out.to_owned(), steps, interim_records, problems }
    }

    /// Plans for the output folder to hold `files`, which come of `config`.
    pub fn fill_output(
        &mut self,
        files: &[&File],
        config: Option<&Path>,
    ) -> Result<(), Diagnostic> {
        let folder = Folder::open(self.out.clone(), PathBuf::new())?;
        let owner = folder.owner(config)?;
        folder.check_no_overlap(files)?;
        let steps_before = self.steps.len();
        self.fill(&folder, files);
        if let Some(owner) = owner.as_deref().filter(|_| config.is_none())
            && self.steps.len() > steps_before
        {
            return Err(folder.config_is_passed_over(owner));
        }
        self.record(&folder, files, owner.as_deref());
        Ok(())
    }

    /// Plans for the runtime's copy at `path` to hold `files`.
    pub fn fill_copy(&mut self, path: &Path, files: &[&File]) -> Result<(), Diagnostic> {
        let folder = self.open(path)?;
        self.fill(&folder, files);
        self.record(&folder, files, None);
        Ok(())
    }

    /// Plans to remove the runtime's copy at `path`, if we wrote one there.
    pub fn clear_copy(&mut self, path: &Path) {
        if let Ok(folder @ Folder { record: Some(_), .. }) = self.open(path) {
            self.fill(&folder, &[]);
            self.push(&folder, RECORD_FILE, ChangeKind::Remove, String::new());
        }
    }

    /// The whole plan, unless a file was in its way or it would change one of the `inputs`.
    pub fn finish(mut self, inputs: &[PathBuf]) -> Result<Self, Diagnostics> {
        let inputs = BTreeSet::from_iter(inputs.iter().filter_map(|it| it.canonicalize().ok()));
        let existing = self.steps.iter().filter(|step| step.change.kind != ChangeKind::Create);
        for FileChange { change, path, .. } in existing {
            if path.canonicalize().is_ok_and(|real| inputs.contains(&real)) {
                let verb = if change.kind == ChangeKind::Remove { "remove" } else { "overwrite" };
                let error = Place::file(path)
                    .error(format!("this is an input, and the run would {verb} it"));
                self.problems
                    .push(error.help("copy it out of the output folder, and give the copy"));
            }
        }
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
        let present = folder.present(files);
        let (drafts, present): (Vec<_>, Vec<_>) =
            present.iter().map(String::as_str).partition(|path| disk::is_draft(path.as_ref()));
        for draft in drafts {
            self.push(folder, draft, ChangeKind::Remove, String::new());
        }
        // With the record lost, the marker is all there is to go by. But in a folder that never was
        // an output, a marked file was put there by the user.
        let is_marked =
            |path: &str| folder.read(path).is_ok_and(|it| it.is_some_and(|it| has_marker(&it)));
        let has_lost_record =
            folder.record.is_none() && ["src/lib.rs", "mod.rs"].into_iter().any(is_marked);
        // Below a module of the user's, such a file is one that they began from a copy of ours.
        let users = files.iter().filter(|file| file.ownership == Ownership::User);
        let users = Vec::from_iter(users.map(|file| Path::new(&file.path).with_extension("")));
        let may_be_stale = |path: &&str| {
            has_lost_record && !users.iter().any(|it| Path::new(path).starts_with(it))
        };
        let earlier = folder.recorded().chain(present.into_iter().filter(may_be_stale));
        for path in BTreeSet::from_iter(earlier).difference(&current).copied() {
            let is_inside =
                Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            // A crate that has become a module keeps its manifest, which may be in use.
            let is_ours = |text: String| match folder.has_fingerprint(path) {
                true => path != "Cargo.toml" && folder.is_unedited(path, &text),
                false => has_marker(&text),
            };
            if is_inside && folder.read(path).is_ok_and(|text| text.is_some_and(is_ours)) {
                self.push(folder, path, ChangeKind::Remove, String::new());
            }
        }
    }

    /// Plans to write the record, after all that it lists.
    fn record(&mut self, folder: &Folder, files: &[&File], owner: Option<&str>) {
        let [record, mut interim] = folder.records(files, owner);
        if folder.record.as_ref() == Some(&record) {
            return;
        }
        if folder.record.is_none() {
            // What has been found by its marker alone must not be forgotten either.
            let removed = self.steps.iter().filter(|step| step.change.kind == ChangeKind::Remove);
            let paths =
                removed.filter_map(|step| step.change.path.strip_prefix(&folder.from_out).ok());
            interim.extend(paths.map(|path| format!("{}\n", path.display())));
        }
        self.interim_records.push((folder.path.join(RECORD_FILE), interim));
        self.put(folder, RECORD_FILE, folder.record.as_deref(), record);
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
            // A copy's root has the marker, which is all there is to go by once the record is lost.
            (Some(old), Ownership::Copied)
                if has_marker(old) && !folder.has_fingerprint(&file.path) =>
            {
                file.text.clone()
            }
            (Some(_), Ownership::Copied) if was_generated(&file.path) => return Err(edited(place)),
            (Some(_), _) if was_generated(&file.path) => return Err(unmarked(place)),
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
        self.steps.push(FileChange { change, path: folder.path.join(path), text });
    }

    /// What the plan changes.
    pub fn changes(&self) -> Vec<Change> {
        self.steps.iter().map(|step| step.change.clone()).collect()
    }

    /// Writes every file under a temporary name, and only then changes any.
    pub fn apply(&self) -> Result<(), Diagnostic> {
        let (removals, writes): (Vec<_>, Vec<_>) =
            self.steps.iter().partition(|step| step.change.kind == ChangeKind::Remove);
        let (old_drafts, removals): (Vec<_>, Vec<_>) =
            removals.into_iter().partition(|step| disk::is_draft(&step.path));
        let (records, writes): (Vec<_>, Vec<_>) =
            writes.into_iter().partition(|step| step.path.ends_with(RECORD_FILE));
        old_drafts.into_iter().try_for_each(|step| self.remove(&step.path))?;

        let draft = |path: &Path, text| {
            DraftFile::write(path, text).map_err(|it| failed("write", path, &it))
        };
        let put = |path: &Path, draft: DraftFile| {
            draft.put_in_place().map_err(|it| failed("write", path, &it))
        };
        let drafts = writes.iter().map(|step| draft(&step.path, &step.text));
        let drafts = drafts.collect::<Result<Vec<_>, _>>().inspect_err(|_| {
            writes.iter().for_each(|step| disk::remove_empty_folders(&step.path, &self.out));
        })?;
        self.interim_records.iter().try_for_each(|(path, text)| put(path, draft(path, text)?))?;
        removals.into_iter().try_for_each(|step| self.remove(&step.path))?;
        writes.iter().zip(drafts).try_for_each(|(step, draft)| put(&step.path, draft))?;
        records
            .into_iter()
            .try_for_each(|FileChange { path, text, .. }| put(path, draft(path, text)?))
    }

    /// Removes a file, and the folders that this leaves empty.
    fn remove(&self, path: &Path) -> Result<(), Diagnostic> {
        fs::remove_file(path).map_err(|error| failed("remove", path, &error))?;
        disk::remove_empty_folders(path, &self.out);
        Ok(())
    }
}

fn edited(place: Place) -> Diagnostic {
    place.error("this file of the runtime's copy has been edited, and crdsmith will not overwrite it").help(
        "delete it to get the original; to change the runtime, edit a checkout of crdsmith and use `--runtime-path <DIR>`",
    )
}

fn unmarked(place: Place) -> Diagnostic {
    place
        .error("this file has lost crdsmith's first line, so crdsmith will not overwrite it")
        .help("it has to be generated: keep your edits elsewhere, and delete it")
}

fn failed(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Place::file(path)
        .error(format!("cannot {action} it: {error}"))
        .help("check the output folder and its permissions")
}
