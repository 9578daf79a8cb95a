//! Finds the YAML and JSON files in a folder.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::patterns::{Excluded, IgnoreRule};
use crate::marker;

/// What a search comes across.
pub enum SearchHit {
    /// A folder that is searched. All that is in it comes next.
    Folder(PathBuf),
    /// A file that may hold manifests.
    File(PathBuf),
    /// A `.gitignore` that was followed.
    Rules(PathBuf),
    /// A file or folder that cannot be read.
    Unreadable(PathBuf, io::Error),
}

/// Searches folders, which may overlap. Each folder gives the files that it would give alone.
pub struct FolderSearch<'a> {
    excluded: &'a Excluded,
    /// The canonical path of all that `take` has been given, and whether `take` had a use for it.
    given: BTreeMap<PathBuf, bool>,
}

impl<'a> FolderSearch<'a> {
    /// A search that passes over the excluded paths.
    pub fn new(excluded: &'a Excluded) -> Self {
        Self { excluded, given: BTreeMap::new() }
    }

    /// Gives `take` all that is in a folder and below it, in a fixed order, less what is
    /// excluded, ignored or given before. `take` returns whether it was of use.
    ///
    /// To name a folder is to ask for what is in it, and downloads and build output are often kept
    /// where git ignores them. So no `.gitignore` above the folder counts, and if those within it
    /// leave nothing of use, the search is made again without them.
    pub fn folder(&mut self, folder: &Path, mut take: impl FnMut(SearchHit) -> bool) {
        for rules in [Some(Vec::new()), None] {
            let FolderWalk { found, has_ignored, .. } =
                FolderWalk::through(folder, self.excluded, rules);
            let mut is_of_use = false;
            for (real, found) in found {
                is_of_use |= *self.given.entry(real).or_insert_with(|| take(found));
            }
            if is_of_use || !has_ignored {
                break;
            }
        }
    }
}

/// One pass through a folder.
struct FolderWalk<'a> {
    excluded: &'a Excluded,
    /// What has been found, each with its canonical path.
    found: Vec<(PathBuf, SearchHit)>,
    /// The canonical paths of the visited folders, since a link can lead to a folder again.
    seen: BTreeSet<PathBuf>,
    /// The `.gitignore` rules of the current folder and its parents, or `None` if `.gitignore` is not followed.
    rules: Option<Vec<IgnoreRule>>,
    has_ignored: bool,
    /// The files that crdsmith has generated. Output folders hold copies of CRDs that may be stale, but the
    /// user's own CRDs may be beside them.
    generated: BTreeSet<PathBuf>,
    /// The links to folders that have been met and not yet followed.
    links: VecDeque<PathBuf>,
}

impl<'a> FolderWalk<'a> {
    /// Links are followed last, so that a file is known by its own path if it has one here.
    fn through(folder: &Path, excluded: &'a Excluded, rules: Option<Vec<IgnoreRule>>) -> Self {
        let (found, seen, has_ignored, generated, links) = Default::default();
        let mut walk = Self { excluded, found, seen, rules, has_ignored, generated, links };
        walk.visit(folder);
        while let Some(link) = walk.links.pop_front() {
            walk.visit(&link);
        }
        walk
    }

    fn visit(&mut self, folder: &Path) {
        let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        if !self.seen.insert(real.clone()) {
            return;
        }
        let entries = match entries(folder) {
            Ok(entries) => entries,
            Err(error) => {
                return self.found.push((real, SearchHit::Unreadable(folder.into(), error)));
            }
        };
        self.found.push((real.clone(), SearchHit::Folder(folder.to_owned())));
        let outer_rules = self.rules.as_ref().map_or(0, Vec::len);
        let gitignore = folder.join(".gitignore");
        if let Some(rules) = &mut self.rules
            && entries.get(OsStr::new(".gitignore")).is_some_and(fs::FileType::is_file)
            && let Ok(bytes) = fs::read(&gitignore)
        {
            let text = String::from_utf8_lossy(&bytes);
            let lines = text.trim_start_matches('\u{feff}').lines();
            rules.extend(lines.filter_map(|line| IgnoreRule::parse(line, folder)));
            self.found.push((real.join(".gitignore"), SearchHit::Rules(gitignore)));
        }
        for (name, mut kind) in entries {
            let path = folder.join(&name);
            let is_link = kind.is_symlink();
            if is_link {
                kind = path.metadata().map_or(kind, |target| target.file_type());
            }
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            let is_data = kind.is_file()
                && (name == "Kustomization"
                    || ["yaml", "yml", "json"].iter().any(|it| extension == *it));
            // Cargo marks its target folders in this way.
            let is_wanted = (is_data && !self.generated.contains(&path))
                || (kind.is_dir() && !path.join("CACHEDIR.TAG").exists());
            if !is_wanted || name.as_encoded_bytes().starts_with(b".") || self.excluded.has(&path) {
                continue;
            }
            if self.rules.as_ref().is_some_and(|it| IgnoreRule::ignores(it, &path, !is_data)) {
                self.has_ignored = true;
            } else if is_data {
                self.found.push((real.join(name), SearchHit::File(path)));
            } else {
                self.generated.extend(marker::files_recorded_in(&path));
                if is_link { self.links.push_back(path) } else { self.visit(&path) }
            }
        }
        if let Some(rules) = &mut self.rules {
            rules.truncate(outer_rules);
        }
    }
}

fn entries(folder: &Path) -> io::Result<BTreeMap<OsString, fs::FileType>> {
    let entries = fs::read_dir(folder)?;
    entries.map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?)))).collect()
}
