//! Finds the kustomizations that may use some files.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use crdsmith_compiler::load::{self, Excluded};

use crate::objects;

/// What kustomize looks for in a folder.
const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The kustomization of a folder.
pub(super) fn in_folder(folder: &Path) -> Option<PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// The real folders of those kustomizations.
///
/// A patch lies in or below the folder of its kustomization. An overlay may lie anywhere, but it only
/// matters if files are overwritten. It is then looked for in each git repository around the files, of
/// which a submodule has several. Outside those, it is looked for beside each kustomization above the
/// files, and in the current folder.
pub(super) fn kustomizations(
    files: &[PathBuf],
    in_place: bool,
    excluded: &Excluded,
) -> BTreeSet<PathBuf> {
    let mut above = BTreeSet::new();
    for file in files {
        for folder in load::absolute(file).ancestors().skip(1) {
            if !above.insert(folder.to_owned()) {
                break;
            }
        }
    }
    let mut found = Vec::from_iter(above.iter().filter_map(|folder| in_folder(folder)));
    let repositories = Vec::from_iter(above.iter().filter(|it| it.join(".git").exists()).cloned());
    let mut roots =
        Vec::from_iter(found.iter().filter_map(|file| Some(file.parent()?.parent()?.to_owned())));
    roots.extend(env::current_dir().ok().filter(|here| !found.is_empty() && above.contains(here)));
    // The root of the file system is nobody's project.
    roots.retain(|root| {
        root.parent().is_some() && !repositories.iter().any(|it| root.starts_with(it))
    });
    roots.sort();
    roots.dedup_by(|inner, outer| inner.starts_with(outer));
    // Each is searched by itself, since the repository around it may ignore it.
    roots.extend(repositories);
    let is_kustomization = |file: &PathBuf| NAMES.iter().any(|name| file.ends_with(name));
    for root in roots.iter().filter(|_| in_place) {
        found.extend(objects::files_in(root, excluded).into_iter().filter(is_kustomization));
    }
    found.iter().filter_map(|file| file.parent()?.canonicalize().ok()).collect()
}
