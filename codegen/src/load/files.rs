//! Finds input files and turns their bytes into text.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{collections::BTreeSet, fs, sync::Arc};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Input;
use crate::{Diagnostic, Diagnostics, Place};

/// The largest file that is read.
const MAX_FILE_MIB: u64 = 128;

/// The text of one input.
pub(super) struct Source {
    pub name: String,
    pub text: String,
    /// Whether a search came across it, as opposed to the user naming it.
    pub found_in_folder: bool,
    pub mentions_crds: bool,
}

#[derive(Default)]
pub(super) struct Found {
    pub sources: Vec<Arc<Source>>,
    pub read: Vec<PathBuf>,
    /// Links can lead to one folder twice, or back to a parent.
    folders: BTreeSet<PathBuf>,
}

pub(super) fn read_all(inputs: &[Input], diagnostics: &mut Diagnostics) -> Found {
    let mut found = Found::default();
    for input in inputs {
        let name = name_of(input);
        let text = match input {
            Input::Path(path) if path.is_dir() => {
                found.search(path, diagnostics);
                continue;
            }
            Input::Path(path) => {
                found.read.push(path.clone());
                read_text(path)
            }
            Input::Stdin => decode(io::stdin().lock(), name.as_ref()),
            Input::Text { text, .. } => Ok(text.clone()),
        };
        found.add(name, text, false, diagnostics);
    }
    found
}

pub(super) fn name_of(input: &Input) -> String {
    match input {
        Input::Path(path) => path.display().to_string(),
        Input::Stdin => "<stdin>".to_owned(),
        Input::Text { name, .. } => name.clone(),
    }
}

impl Found {
    fn add(
        &mut self,
        name: String,
        text: Result<String, Diagnostic>,
        found_in_folder: bool,
        diagnostics: &mut Diagnostics,
    ) {
        match text {
            Ok(text) => self.sources.push(Arc::new(Source {
                name,
                mentions_crds: text.contains("CustomResourceDefinition"),
                text,
                found_in_folder,
            })),
            Err(error) => diagnostics.push(error),
        }
    }

    fn search(&mut self, folder: &Path, diagnostics: &mut Diagnostics) {
        let entries = folder.canonicalize().and_then(|real| {
            if !self.folders.insert(real) {
                return Ok(BTreeSet::new());
            }
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
        });
        let entries = match entries {
            Ok(entries) => entries,
            Err(error) => return diagnostics.push(unreadable(folder, &error)),
        };
        self.read.push(folder.to_owned());
        for path in entries {
            let hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if hidden || is_output(&path) {
                continue;
            } else if path.is_dir() {
                self.search(&path, diagnostics);
            } else if path.is_file()
                && ["yaml", "yml", "json"].iter().any(|known| extension == *known)
            {
                self.add(path.display().to_string(), read_text(&path), true, diagnostics);
                self.read.push(path);
            }
        }
    }
}

/// Generated crates and cargo's target folders hold copies of CRDs that may be stale.
fn is_output(path: &Path) -> bool {
    [crate::output::RECORD_FILE, "CACHEDIR.TAG"].iter().any(|marker| path.join(marker).exists())
}

/// Reads a UTF-8 file, or a UTF-16 one that starts with a byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String, Diagnostic> {
    decode(fs::File::open(path).map_err(|error| unreadable(path, &error))?, path)
}

fn decode(reader: impl Read, path: &Path) -> Result<String, Diagnostic> {
    let mut limited = reader.take((MAX_FILE_MIB << 20) + 1);
    let mut text = String::new();
    let read = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(&mut limited)
        .read_to_string(&mut text);
    if limited.limit() == 0 {
        let error = Place::file(path)
            .error(format!("the file is larger than the limit of {MAX_FILE_MIB} MiB"));
        return Err(error.help("split it into smaller files"));
    }
    read.map(|_| text).map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let help = match error.kind() {
        io::ErrorKind::InvalidData => "save it as UTF-8",
        _ => "check the path and its permissions",
    };
    Place::file(path).error(format!("cannot read it: {error}")).help(help)
}
