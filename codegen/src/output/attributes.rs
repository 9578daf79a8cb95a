//! The `.gitattributes` that has git hosts fold generated files in a review.

use super::{File, MARKER, Ownership};

/// Marks those of a folder's `files` that nobody edits. Each is named, because the user's own files
/// lie among them. Generated names hold nothing that git would read as a pattern.
pub(super) fn file<'a>(files: impl IntoIterator<Item = &'a File>) -> File {
    let is_ours = |file: &&File| matches!(file.ownership, Ownership::Generated | Ownership::Copied);
    let mut paths = Vec::from_iter(files.into_iter().filter(is_ours).map(|file| &*file.path));
    paths.push(crdsmith_compiler::marker::RECORD_FILE);
    paths.sort_unstable();
    let heading = format!("# {MARKER}. Delete this line to keep your own edits.\n");
    let lines = paths.iter().map(|path| format!("/{path} linguist-generated gitlab-generated\n"));
    File {
        path: ".gitattributes".to_owned(),
        text: [heading].into_iter().chain(lines).collect(),
        ownership: Ownership::Offered,
    }
}
