//! Finds the files that kustomizations use as patches. Those hold parts of objects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use path_clean::PathClean;

use super::{document::Document, limits::Budget};

/// The files that kustomizations name as patches.
#[derive(Default)]
pub struct Patches(BTreeSet<PathBuf>);

impl Patches {
    /// Takes note of the patches that a file's documents name, if it is a kustomization.
    pub fn note(&mut self, file: &str, documents: impl Iterator<Item = Document>) {
        let file = Path::new(file);
        if !is_kustomization(file) {
            return;
        }
        for tape in documents.filter_map(|it| it.parse(&Budget::default()).ok()) {
            let lists = ["patches", "patchesStrategicMerge", "patchesJson6902"];
            let lists = lists.into_iter().filter_map(|key| tape.root()?.get(key));
            let patches = lists.filter(|list| list.is_list()).flat_map(|list| list.items());
            let paths = patches.filter_map(|patch| patch.get("path").unwrap_or(patch).text());
            self.0.extend(paths.map(|path| file.with_file_name(path).clean()));
        }
    }

    /// Takes note of one patch.
    pub fn insert(&mut self, file: &Path) {
        self.0.insert(file.clean());
    }

    /// Whether a kustomization names this file as a patch.
    pub fn has(&self, file: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&Path::new(file).clean())
    }
}

/// Whether a file is named as a kustomization, with any extension.
pub fn is_kustomization(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
}
