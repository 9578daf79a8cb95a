//! Changes files so that neither a second run nor an interruption leaves a mess.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crdsmith_engine::fingerprint;

use crate::output::paths;

const DRAFT: &str = "crdsmith-draft";

/// Waits until no other run holds a folder, and holds it until the result is dropped or the process
/// ends. Returns nothing where the system has no locks.
pub(crate) fn lock(folder: &Path) -> Option<File> {
    let locked = |file: io::Result<File>| {
        file.and_then(|file| fs4::FileExt::lock(&file).map(|()| file)).ok()
    };
    // To lock the folder itself leaves no file behind, but Windows and NFS do not allow it.
    locked(File::open(folder)).or_else(|| {
        let key = fingerprint(paths::real(folder).as_os_str().as_encoded_bytes());
        let path = std::env::temp_dir().join(format!("crdsmith-{key:016x}.lock"));
        locked(File::options().append(true).create(true).open(path))
    })
}

/// Whether a file is named as a draft, which a run leaves when it is cut short.
pub(super) fn is_draft(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == DRAFT)
}

/// A file's new text, which is beside it under another name. It is removed if it is dropped unused.
pub(crate) struct DraftFile {
    path: PathBuf,
    target: PathBuf,
}

impl DraftFile {
    /// If `path` is a link, the draft is for the file that it leads to, so that the link stays.
    pub fn write(path: &Path, text: &str) -> io::Result<Self> {
        Self::with_extension(path, text, DRAFT)
    }

    /// The same under another extension, for a draft that writing an output must not clear away.
    pub fn with_extension(path: &Path, text: &str, extension: &str) -> io::Result<Self> {
        let old = fs::symlink_metadata(path).ok();
        let is_link = old.as_ref().is_some_and(fs::Metadata::is_symlink);
        let target = if is_link { path.canonicalize()? } else { path.to_owned() };
        let mut name = target.clone().into_os_string();
        name.push(format!(".{extension}"));
        let draft = Self { path: name.into(), target };
        let mut file = File::create_new(&draft.path).or_else(|_| {
            fs::create_dir_all(draft.path.parent().unwrap_or(Path::new("")))?;
            // Whatever has this name may be a link, and must not be written through.
            drop(fs::remove_file(&draft.path));
            File::create_new(&draft.path)
        })?;
        file.write_all(text.as_bytes())?;
        if old.is_some() {
            file.set_permissions(fs::metadata(&draft.target)?.permissions())?;
        }
        Ok(draft)
    }

    pub fn put_in_place(mut self) -> io::Result<()> {
        fs::rename(&self.path, &self.target)?;
        self.path.clear();
        Ok(())
    }
}

impl Drop for DraftFile {
    fn drop(&mut self) {
        if !self.path.as_os_str().is_empty() {
            drop(fs::remove_file(&self.path));
        }
    }
}

/// Removes the folders above a path that are empty, up to `root`.
pub(crate) fn remove_empty_folders(path: &Path, root: &Path) {
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != root);
    drop(folders.try_for_each(fs::remove_dir));
}
