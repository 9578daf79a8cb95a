//! Replaces manifests with their new text, wholly or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crdsmith_compiler::{Diagnostic, Place, load};
use tempfile::{NamedTempFile, TempPath};

use crate::objects::Rewritten;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Writes the new text of each input that has one. All the texts are written beside their files
/// before any takes its file's place, so a full disk or a read-only file changes none.
pub fn overwrite<R>(inputs: &[Rewritten<R>]) -> Result<(), Diagnostic> {
    let unwritable =
        |name: &str, error: io::Error| Place::file(name).error(format!("cannot write it: {error}"));
    let mut staged = Vec::new();
    for Rewritten { name, old, new, .. } in inputs.iter().filter(|input| input.old != input.new) {
        let current = load::read_text(name.as_ref())?;
        // Two inputs may lead to one file.
        if current == *new {
            continue;
        } else if current != *old {
            let error = Place::file(name).error("it changed while it was being converted");
            return Err(error.help("run the command again"));
        }
        staged.push((name, stage(name.as_ref(), new).map_err(|error| unwritable(name, error))?));
    }
    staged.into_iter().try_for_each(|(name, (copy, path))| {
        copy.persist(path).map_err(|failure| unwritable(name, failure.error))
    })
}

/// A temporary file with the text, and the file that it is to replace. So a link stays a link, and
/// the file keeps its owner, its permissions and its UTF-8 byte-order mark.
fn stage(path: &Path, text: &str) -> io::Result<(TempPath, PathBuf)> {
    let path = fs::canonicalize(path)?;
    let metadata = fs::metadata(&path)?;
    if metadata.permissions().readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut start = Vec::new();
    File::open(&path)?.take(BYTE_ORDER_MARK.len() as u64).read_to_end(&mut start)?;
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    if start == BYTE_ORDER_MARK {
        file.write_all(BYTE_ORDER_MARK)?;
    }
    file.write_all(text.as_bytes())?;
    // A change of owner clears some permissions, so it comes first.
    keep_owner(file.as_file(), &metadata)?;
    file.as_file().set_permissions(metadata.permissions())?;
    // Without this, a crash soon after the rename can leave an empty file.
    file.as_file().sync_all()?;
    Ok((file.into_temp_path(), path))
}

/// Only root may give a file away. Another user becomes its owner, as with `sed -i`, and keeps its
/// group if they are in that group.
#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let new = file.metadata()?;
    for (user, group) in [(None, Some(old.gid())), (Some(old.uid()), None)] {
        if user != Some(new.uid())
            && group != Some(new.gid())
            && let Err(error) = fchown(file, user, group)
            && error.kind() != io::ErrorKind::PermissionDenied
        {
            return Err(error);
        }
    }
    Ok(())
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}
