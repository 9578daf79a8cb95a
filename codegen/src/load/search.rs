//! Finds the YAML and JSON files in a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// What a search comes across.
pub(super) enum Found {
    /// A folder that is searched. All that is in it comes next.
    Folder(PathBuf),
    File(PathBuf),
    Unreadable(PathBuf, io::Error),
}

/// Searches no folder twice, though links can lead to one again, or back to a parent.
#[derive(Default)]
pub(super) struct Search {
    seen: BTreeSet<PathBuf>,
}

impl Search {
    /// All that is in a folder and below it, in the order of names.
    pub fn folder(&mut self, folder: &Path) -> Vec<Found> {
        let mut found = Vec::new();
        self.visit(folder, &mut found);
        found
    }

    fn visit(&mut self, folder: &Path, found: &mut Vec<Found>) {
        let entries = folder.canonicalize().and_then(|real| {
            if !self.seen.insert(real) {
                return Ok(BTreeMap::new());
            }
            let entries = fs::read_dir(folder)?;
            entries
                .map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?))))
                .collect()
        });
        let entries = match entries {
            Ok(entries) => entries,
            Err(error) => return found.push(Found::Unreadable(folder.to_owned(), error)),
        };
        found.push(Found::Folder(folder.to_owned()));
        for (name, mut kind) in entries {
            let path = folder.join(&name);
            if kind.is_symlink() {
                kind = path.metadata().map_or(kind, |target| target.file_type());
            }
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if name.as_encoded_bytes().starts_with(b".") {
                continue;
            } else if kind.is_dir() && !is_output(&path) {
                self.visit(&path, found);
            } else if kind.is_file() && ["yaml", "yml", "json"].iter().any(|it| extension == *it) {
                found.push(Found::File(path));
            }
        }
    }
}

/// Generated crates and cargo's target folders hold copies of CRDs that may be stale.
fn is_output(path: &Path) -> bool {
    [crate::marker::RECORD_FILE, "CACHEDIR.TAG"].iter().any(|marker| path.join(marker).exists())
}
