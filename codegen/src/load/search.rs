//! Finds the YAML and JSON files in a folder.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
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
    /// The links to folders that have been met and not yet followed.
    links: VecDeque<PathBuf>,
}

impl Search {
    pub fn new(excluded: &Excluded) -> Self {
        let (seen, rules, has_ignored, links) = Default::default();
        Self { seen, excluded: excluded.clone(), rules, has_ignored, links }
    }

    /// Gives `take` all that is in a folder and below it, in a fixed order, less what is
    /// excluded or ignored. `take` returns whether any of it was of use.
    ///
    /// To name a folder is to ask for what is in it, and downloads and build output are often kept
    /// where git ignores them. So no `.gitignore` above the folder counts, and if those within it
    /// leave nothing of use, the search is made again without them.
    pub fn folder(&mut self, folder: &Path, mut take: impl FnMut(Vec<Found>) -> bool) {
        let seen = self.seen.clone();
        (self.rules, self.has_ignored) = (Some(Vec::new()), false);
        if !take(self.walk(folder)) && self.has_ignored {
            (self.seen, self.rules) = (seen, None);
            take(self.walk(folder));
        }
    }

    /// Links are followed last, so that a file is known by its own path if it has one here.
    fn walk(&mut self, folder: &Path) -> Vec<Found> {
        let mut found = Vec::new();
        self.visit(folder, &mut found);
        while let Some(link) = self.links.pop_front() {
            self.visit(&link, &mut found);
        }
        found
    }

    /// Whether a link is only another way into something that is excluded.
    fn leads_to_excluded(&self, link: &Path) -> bool {
        let here = link.with_file_name(".").canonicalize().unwrap_or_default();
        let target = link.canonicalize().unwrap_or_default();
        target.ancestors().take_while(|it| !here.starts_with(it)).any(|it| self.excluded.has(it))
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
            let is_link = kind.is_symlink();
            if is_link && self.leads_to_excluded(&path) {
                continue;
            } else if is_link {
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
            } else if is_link {
                self.links.push_back(path);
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
