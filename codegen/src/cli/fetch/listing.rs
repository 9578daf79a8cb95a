//! Chooses the files of a commit by a source's `paths`.

use std::collections::BTreeMap;
use std::path::Path;

use crdsmith_compiler::sources::is_plain_path;
use glob::{MatchOptions, Pattern};

use super::git::Entry;
use crate::{Diagnostics, Located};

/// A file to fetch.
pub(super) struct Chosen<'a> {
    pub entry: &'a Entry,
    /// Whether a path is this very file, and neither its folder nor a pattern.
    pub is_named: bool,
    /// The indexes of the paths that choose it.
    pub chosen_by: Vec<usize>,
}

impl Chosen<'_> {
    /// Its path in the source's folder, unless that could lead elsewhere.
    pub fn saved_path(&self) -> Option<String> {
        // A hidden name such as `.config` would hide the file from a search of the folder.
        let names = self.entry.path.split('/').map(|name| name.strip_prefix('.').unwrap_or(name));
        let extension = if is_manifest(&self.entry.path) { "" } else { ".yaml" };
        Some(Vec::from_iter(names).join("/") + extension).filter(|path| is_plain_path(path))
    }
}

fn is_manifest(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// The files that the paths name, match or hold, each once.
pub(super) fn choose<'a>(
    entries: &'a [Entry],
    paths: &[Located<String>],
    problems: &mut Diagnostics,
) -> Vec<Chosen<'a>> {
    const OPTIONS: MatchOptions = MatchOptions {
        case_sensitive: true,
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    let mut chosen = BTreeMap::new();
    for (index, path) in paths.iter().enumerate() {
        let wanted =
            Vec::from_iter(path.split('/').filter(|name| !["", "."].contains(name))).join("/");
        let pattern = Pattern::new(&wanted).ok();
        let matches = |part: &str| {
            part == wanted || pattern.as_ref().is_some_and(|it| it.matches_with(part, OPTIONS))
        };
        let mut is_found = false;
        for entry in entries {
            let is_named = entry.path == wanted;
            if entry.is_link && Path::new(&wanted).starts_with(&entry.path) {
                let error = path.place().error(format!(
                    "`{}` is a link or a submodule, and is not followed",
                    entry.path
                ));
                problems.push(
                    error.help("name the path that it leads to, or make its repository a source"),
                );
                is_found = true;
                continue;
            }
            let Some(end) = ends(&entry.path).find(|end| matches(&entry.path[..*end])) else {
                continue;
            };
            is_found = true;
            let is_hidden = entry.path[end..].split('/').any(|name| name.starts_with('.'));
            let could_be_folder = entry.is_link && Path::new(&entry.path).extension().is_none();
            if is_hidden || !(is_named || is_manifest(&entry.path) || could_be_folder) {
                continue;
            }
            if entry.is_link {
                let warning = path
                    .place()
                    .warning(format!("`{}` is a link or a submodule, and is left out", entry.path));
                problems.push(warning.help("if it leads to CRDs, add their own path"));
                continue;
            }
            let file = chosen.entry(&entry.path).or_insert(Chosen {
                entry,
                is_named,
                chosen_by: Vec::new(),
            });
            file.is_named |= is_named;
            file.chosen_by.push(index);
        }
        if !is_found {
            let error = path.place().error(format!("the repository has nothing at `{path}`"));
            let manifests = entries.iter().map(|entry| &entry.path).filter(|it| is_manifest(it));
            problems.push(
                error.suggest(
                    &wanted,
                    manifests.flat_map(|it| ends(it).skip(1).map(|end| &it[..end])),
                ),
            );
        }
    }
    chosen.into_values().collect()
}

/// Where the root, each folder of a path and the path itself end.
fn ends(path: &str) -> impl Iterator<Item = usize> {
    [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at)).chain([path.len()])
}
