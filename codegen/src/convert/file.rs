//! Replaces a manifest with its new text, wholly or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::{Diagnostic, Place, load};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Writes `new` to a file that still holds `old`.
pub(crate) fn overwrite(path: &Path, old: &str, new: &str) -> Result<(), Diagnostic> {
    let current = load::read_text(path)?;
    // Two inputs may lead to one file.
    if current == new {
        return Ok(());
    } else if current != old {
        let error = Place::file(path).error("it changed while it was being converted");
        return Err(error.help("run the command again"));
    }
    replace(path, new).map_err(|error| Place::file(path).error(format!("cannot write it: {error}")))
}

/// A link stays a link, and the file keeps its permissions and its UTF-8 byte-order mark.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let permissions = fs::metadata(&path)?.permissions();
    if permissions.readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut start = Vec::new();
    File::open(&path)?.take(BYTE_ORDER_MARK.len() as u64).read_to_end(&mut start)?;
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    if start == BYTE_ORDER_MARK {
        file.write_all(BYTE_ORDER_MARK)?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(permissions)?;
    // Without this, a crash soon after the rename can leave an empty file.
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
