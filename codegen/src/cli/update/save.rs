//! Puts the sources' files and the lock in place, all of them or none.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crdsmith_compiler::load;
use crdsmith_compiler::sources::{Lock, Snapshot, Store, digest};

use crate::cli::fetch::signals::HeldSignals;
use crate::output::disk::{self, DraftFile};
use crate::{Diagnostic, Place};

/// The changes that make a store hold some snapshots, and nothing else that its lock lists.
pub(super) struct Save<'a> {
    store: &'a Store,
    /// The path and text of each file that differs. The lock is last.
    writes: Vec<(PathBuf, String)>,
    removals: Vec<PathBuf>,
}

impl<'a> Save<'a> {
    /// Only reads. It fails if a link, a folder or a file that no lock lists is in the way.
    pub fn plan(store: &'a Store, old: &Lock, snapshots: &[Snapshot]) -> Result<Self, Diagnostic> {
        let mut files = Vec::new();
        for Snapshot { pin, texts } in snapshots {
            let was_listed =
                |file: &str| old.pin(&pin.name).is_some_and(|it| it.files.contains_key(file));
            store
                .check_no_strays(&pin.name, |file| texts.contains_key(file) || was_listed(file))?;
            for (file, text) in texts {
                files.push((store.path(&pin.name, file)?, text.clone()));
            }
        }
        let (kept, mut removals) =
            (BTreeSet::from_iter(files.iter().map(|(path, _)| path)), Vec::new());
        for pin in &old.pins {
            for file in pin.files.keys() {
                removals.extend(
                    Some(store.path(&pin.name, file)?)
                        .filter(|it| !kept.contains(it) && it.is_file()),
                );
            }
        }
        files.push((
            store.lock.clone(),
            Lock::text(snapshots.iter().map(|it| it.pin.clone()).collect()),
        ));
        if let Some((path, _)) = files.iter().find(|(path, _)| path.is_dir()) {
            return Err(Place::file(path)
                .error("this folder is in the way of a file")
                .help("move it"));
        }
        files.retain(|(path, text)| {
            !load::read_text(path).is_ok_and(|old| digest(&old) == digest(text))
        });
        Ok(Self { store, writes: files, removals })
    }

    /// Writes every file under a temporary name, runs `also`, and only if all that succeeds changes the store.
    pub fn apply<T, E: From<Diagnostic>>(
        self,
        also: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let _signals = HeldSignals::hold();
        let root = self.store.lock.parent().unwrap_or(Path::new(""));
        let draft = |(path, text): &(PathBuf, String)| {
            DraftFile::with_extension(path, text, "crdsmith-fetched")
                .map_err(|it| failed(path, &it))
        };
        let drafts: Result<Vec<_>, _> = self.writes.iter().map(draft).collect();
        let (drafts, outcome) =
            drafts.map_err(E::from).and_then(|drafts| Ok((drafts, also()?))).inspect_err(|_| {
                self.writes.iter().for_each(|(path, _)| disk::remove_empty_folders(path, root));
            })?;
        // Removals go first, since on some systems a new name that differs only in case is the same file.
        for path in &self.removals {
            fs::remove_file(path).map_err(|error| failed(path, &error))?;
            disk::remove_empty_folders(path, root);
        }
        for ((path, _), draft) in self.writes.iter().zip(drafts) {
            draft.put_in_place().map_err(|error| failed(path, &error))?;
        }
        Ok(outcome)
    }
}

fn failed(path: &Path, error: &io::Error) -> Diagnostic {
    Place::file(path)
        .error(format!("cannot change it: {error}"))
        .help("check the folder and its permissions")
}
