//! Turns the bytes of input files into text.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::limits::{Budget, Limit, Overdrawn};
use super::search::{Found, Search};
use super::source::{Position, Source};
use super::{CRD_KIND, Input};
use crate::{Diagnostic, Diagnostics, Place};

/// Reads inputs whole.
pub(super) struct Reader<'a> {
    pub sources: Vec<Arc<Source>>,
    /// Every file and folder that was read.
    pub read: Vec<PathBuf>,
    search: Search,
    budget: &'a Budget,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Reader<'a> {
    pub fn read(inputs: &[Input], budget: &'a Budget, diagnostics: &'a mut Diagnostics) -> Self {
        let (sources, read, search) = Default::default();
        let mut reader = Self { sources, read, search, budget, diagnostics };
        for input in inputs.iter().take_while(|_| !budget.is_overdrawn()) {
            let name = input.name();
            match input {
                Input::Path(path) if path.is_dir() => reader.add_folder(path),
                Input::Path(path) => reader.add_file(path, false),
                Input::Stdin => reader.add(decode(io::stdin().lock(), 0, &name), name, false),
                Input::Text { text, .. } => reader.add(Ok(text.clone().into()), name, false),
            }
        }
        reader
    }

    fn add_file(&mut self, path: &Path, found_in_folder: bool) {
        self.read.push(path.to_owned());
        self.add(read_file(path), path.display().to_string(), found_in_folder);
    }

    fn add(&mut self, bytes: Result<Vec<u8>, Diagnostic>, name: String, found_in_folder: bool) {
        let text = match bytes.map(String::from_utf8) {
            // Folders hold other files too, such as a chart's values, and those need not be valid.
            Ok(Ok(text)) if found_in_folder && !may_hold_crds(&text) => return,
            Ok(Ok(text)) if found_in_folder && crate::marker::has_marker(&text) => return,
            Ok(Err(bad)) if found_in_folder && !may_hold_crds_in_any_encoding(bad.as_bytes()) => {
                return;
            }
            Ok(text) => checked(text, &name, Position::default()),
            Err(error) => Err(error),
        };
        let text = match text {
            Ok(text) => text,
            Err(error) => return self.diagnostics.push(error),
        };
        if let Err(Overdrawn::Here(limit)) = self.budget.spend(Limit::Bytes, text.len()) {
            return self.diagnostics.push(limit.error(Place::file(name)));
        }
        self.sources.push(Arc::new(Source::new(name, text, found_in_folder, Position::default())));
    }

    fn add_folder(&mut self, folder: &Path) {
        let budget = self.budget;
        for found in self.search.folder(folder).into_iter().take_while(|_| !budget.is_overdrawn()) {
            match found {
                Found::Folder(path) => self.read.push(path),
                Found::File(path) => self.add_file(&path, true),
                Found::Unreadable(path, error) => self.diagnostics.push(unreadable(&path, &error)),
            }
        }
    }
}

/// Whether text has a word that every CRD has, even one with a slip in its `kind`.
pub(super) fn may_hold_crds(text: &str) -> bool {
    text.contains(CRD_KIND) || text.contains("apiextensions.k8s.io/")
}

fn may_hold_crds_in_any_encoding(bytes: &[u8]) -> bool {
    bytes.utf8_chunks().any(|chunk| may_hold_crds(chunk.valid()))
}

/// Reads a UTF-8 file, or a UTF-16 one that starts with a byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String, Diagnostic> {
    checked(String::from_utf8(read_file(path)?), &path.to_string_lossy(), Position::default())
}

fn read_file(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let file = fs::File::open(path).map_err(|error| unreadable(path, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    decode(file, size, &path.to_string_lossy())
}

/// Bytes as UTF-8 with no byte-order mark, if they are text at all.
pub(super) fn decoded(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

fn decode(reader: impl Read, expected_size: u64, name: &str) -> Result<Vec<u8>, Diagnostic> {
    let most = Limit::Bytes.most() as u64;
    if expected_size <= most {
        let mut bytes = Vec::with_capacity(expected_size as usize);
        let size = decoded(reader).take(most + 1).read_to_end(&mut bytes);
        if size.map_err(|error| unreadable(name.as_ref(), &error))? as u64 <= most {
            bytes.shrink_to_fit();
            return Ok(bytes);
        }
    }
    Err(Limit::Bytes.error(Place::file(name)))
}

/// Refuses what is not text. A parser would take a NUL for the end of the input.
pub(super) fn checked(
    text: Result<String, std::string::FromUtf8Error>,
    name: &str,
    start: Position,
) -> Result<String, Diagnostic> {
    let (bytes, offset) = match &text {
        Ok(valid) => (valid.as_bytes(), valid.find('\0')),
        Err(error) => (error.as_bytes(), Some(error.utf8_error().valid_up_to())),
    };
    let Some(offset) = offset else {
        let text = text.unwrap_or_default();
        let ends_lines_with_cr = !text.contains('\n') && text.contains('\r');
        return Ok(if ends_lines_with_cr { text.replace('\r', "\n") } else { text });
    };
    let place = start.after(&bytes[..offset]).in_file(name);
    let error = place.error("this is not UTF-8 text, nor UTF-16 with a byte-order mark");
    Err(error.help("save it as UTF-8; if it is an archive, such as a packaged chart, unpack it"))
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let is_url = path.to_str().is_some_and(|path| path.contains("://"));
    let help = if is_url {
        "download it first, or pipe it in with `-` as the input"
    } else {
        "check the path and its permissions"
    };
    Place::file(path).error(format!("cannot read it: {error}")).help(help)
}
