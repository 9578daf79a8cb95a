//! Finds the YAML and JSON files in a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{ffi::OsStr, fs, io};

use super::patterns::{Excluded, IgnoreRule};

/// What a search comes across.
pub(super) enum Found {
    /// A folder that is searched. All that is in it comes next.
    Folder(PathBuf),
    File(PathBuf),
    /// A `.gitignore` that was followed.
    Rules(PathBuf),
    Unreadable(PathBuf, io::Error),
}

/// Searches no folder twice, though links can lead to one again, or back to a parent.
pub(super) struct Search {
    seen: BTreeSet<PathBuf>,
    excluded: Excluded,
    /// Those of the folders that are being visited, or nothing while `.gitignore` is not followed.
    rules: Option<Vec<IgnoreRule>>,
    has_ignored: bool,
}

impl Search {
    pub fn new(excluded: &Excluded) -> Self {
        Self { seen: BTreeSet::new(), excluded: excluded.clone(), rules: None, has_ignored: false }
    }

    /// Gives `take` all that is in a folder and below it, in the order of names, less what is
    /// excluded or ignored. `take` returns whether any of it was of use.
    ///
    /// To name a folder is to ask for what is in it, and downloads and build output are often kept
    /// where git ignores them. So no `.gitignore` above the folder counts, and if those within it
    /// leave nothing of use, the search is made again without them.
    pub fn folder(&mut self, folder: &Path, mut take: impl FnMut(Vec<Found>) -> bool) {
        let (seen, mut found) = (self.seen.clone(), Vec::new());
        (self.rules, self.has_ignored) = (Some(Vec::new()), false);
        self.visit(folder, &mut found);
        if !take(found) && self.has_ignored {
            (self.seen, self.rules, found) = (seen, None, Vec::new());
            self.visit(folder, &mut found);
            take(found);
        }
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
        let outer_rules = self.rules.as_ref().map_or(0, Vec::len);
        let gitignore = folder.join(".gitignore");
        if let Some(rules) = &mut self.rules
            && entries.get(OsStr::new(".gitignore")).is_some_and(fs::FileType::is_file)
            && let Ok(bytes) = fs::read(&gitignore)
        {
            let text = String::from_utf8_lossy(&bytes);
            let lines = text.trim_start_matches('\u{feff}').lines();
            rules.extend(lines.filter_map(|line| IgnoreRule::parse(line, folder)));
            found.push(Found::Rules(gitignore));
        }
        for (name, mut kind) in entries {
            let path = folder.join(&name);
            if kind.is_symlink() {
                kind = path.metadata().map_or(kind, |target| target.file_type());
            }
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            let is_data =
                kind.is_file() && ["yaml", "yml", "json"].iter().any(|it| extension == *it);
            let is_wanted = is_data || (kind.is_dir() && !is_output(&path));
            if !is_wanted || name.as_encoded_bytes().starts_with(b".") || self.excluded.has(&path) {
                continue;
            }
            if self.rules.as_ref().is_some_and(|it| IgnoreRule::ignores(it, &path, !is_data)) {
                self.has_ignored = true;
            } else if is_data {
                found.push(Found::File(path));
            } else {
                self.visit(&path, found);
            }
        }
        if let Some(rules) = &mut self.rules {
            rules.truncate(outer_rules);
        }
    }
}

/// Generated crates and cargo's target folders hold copies of CRDs that may be stale.
fn is_output(path: &Path) -> bool {
    [crate::marker::RECORD_FILE, "CACHEDIR.TAG"].iter().any(|marker| path.join(marker).exists())
}
