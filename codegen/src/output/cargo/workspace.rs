//! Finds a package's workspace and its members, by the rules of cargo's `core/workspace.rs`.

use std::path::{Path, PathBuf};

use super::Manifest;
use crate::Diagnostic;
use crate::output::paths;

/// A workspace, or a package that is in none and so is its own.
#[derive(Debug)]
pub(in crate::output) struct Workspace {
    /// The manifest at its root.
    pub root: Manifest,
    /// The members whose manifests exist and can be read.
    pub members: Vec<Manifest>,
    /// The folder of every member, also of one that is yet to be generated.
    folders: Vec<PathBuf>,
}

impl Workspace {
    /// The workspace that a package in `folder` belongs to, or would once it existed.
    /// `own` is the manifest that is there now.
    ///
    /// This mirrors `find_workspace_root`: the nearest root above that does not exclude the folder,
    /// unless a manifest on the way names the root with `package.workspace`.
    pub fn of(folder: &Path, own: Option<&Manifest>) -> Result<Option<Self>, Diagnostic> {
        let folder = paths::absolute(folder);
        for ancestor in folder.ancestors() {
            let found = if ancestor == folder { own.cloned() } else { Manifest::read(ancestor)? };
            let Some(manifest) = found else { continue };
            if let Some(root) = manifest.get(&["package", "workspace"]).and_then(|it| it.as_str()) {
                return Ok(Manifest::read(&ancestor.join(root))?.map(Self::rooted_at));
            }
            if manifest.get(&["workspace"]).is_some() && !excludes(&manifest, &folder) {
                return Ok(Some(Self::rooted_at(manifest)));
            }
        }
        Ok(None)
    }

    /// The workspace of the nearest manifest above `folder`, whether or not the folder belongs to it.
    pub fn above(folder: &Path) -> Result<Option<Self>, Diagnostic> {
        for ancestor in paths::absolute(folder).ancestors().skip(1) {
            if let Some(manifest) = Manifest::read(ancestor)? {
                let workspace = Self::of(ancestor, Some(&manifest))?;
                return Ok(Some(workspace.unwrap_or_else(|| Self::rooted_at(manifest))));
            }
        }
        Ok(None)
    }

    /// Finds the members as `find_members` does: the root's own package, what `members` lists, and
    /// every path dependency of a member that lies within the root's folder.
    pub fn rooted_at(root: Manifest) -> Self {
        let is_workspace = root.get(&["workspace"]).is_some();
        let patterns = root.strings(&["workspace", "members"]);
        let mut folders = Vec::from_iter(root.name().map(|_| root.folder.clone()));
        let add = |folders: &mut Vec<PathBuf>, folder: PathBuf| {
            if !folders.contains(&folder) && !excludes(&root, &folder) {
                folders.push(folder);
            }
        };
        for folder in patterns.iter().flat_map(|pattern| expand(&root.folder, pattern)) {
            add(&mut folders, folder);
        }
        let (mut members, mut next) = (Vec::new(), 0);
        while let Some(folder) = folders.get(next) {
            next += 1;
            // A member with a broken manifest is cargo's to report, and need not stop us.
            let Ok(Some(member)) = Manifest::read(folder) else { continue };
            let paths = member.all_dependencies(&root).into_iter().filter_map(|it| it.path);
            for path in paths.filter(|path| is_workspace && path.starts_with(&root.folder)) {
                add(&mut folders, path);
            }
            members.push(member);
        }
        Self { root, members, folders }
    }

    /// Whether cargo counts the package in `folder` as a member.
    pub fn has_member(&self, folder: &Path) -> bool {
        self.folders.contains(&paths::absolute(folder))
    }
}

/// Mirrors `WorkspaceRootConfig::is_excluded`. Both lists are read as plain paths, not as globs.
fn excludes(root: &Manifest, folder: &Path) -> bool {
    let is_under = |list| {
        let paths = root.strings(&["workspace", list]);
        paths.iter().any(|path| folder.starts_with(root.folder.join(path)))
    };
    is_under("exclude") && !is_under("members")
}

/// The folders that an entry of `members` names. One that matches nothing stands for itself.
fn expand(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let full = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(pattern);
    let matches = glob::glob(&full.to_string_lossy()).into_iter().flatten().flatten();
    let mut folders: Vec<_> = matches.filter(|path| path.is_dir()).collect();
    if folders.is_empty() {
        folders.push(root.join(pattern));
    }
    folders.iter().map(|folder| paths::absolute(folder)).collect()
}
