//! Paths as cargo treats them: by their text, without following links. They need not exist.

use std::path::{Path, PathBuf};

use path_clean::PathClean;

pub(crate) use crdsmith_compiler::load::absolute;

/// `path` as it is reached from `folder`, with `/` between its parts as a manifest has them.
pub(crate) fn relative(path: &Path, folder: &Path) -> String {
    let path = absolute(path);
    let steps = pathdiff::diff_paths(&path, absolute(folder)).unwrap_or(path).clean();
    steps.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `path` in the style in which the user gave `out`: absolute, or from the current folder.
pub(crate) fn shown(path: &Path, out: &Path) -> PathBuf {
    if out.is_absolute() { absolute(path) } else { relative(path, Path::new(".")).into() }
}

/// The one exception: the absolute path with links followed, as far as it exists. This is for telling
/// whether two paths are the same.
pub(crate) fn real(path: &Path) -> PathBuf {
    let path = absolute(path);
    let resolved =
        |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.clone()).clean()
}
