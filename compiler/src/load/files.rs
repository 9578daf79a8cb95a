//! Turns the bytes of input files into text.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::limits::{Budget, Limit, Overdrawn};
use super::names::{CRD_KIND, XRD_KIND};
use super::search::{FolderSearch, SearchHit};
use super::source::{SourceText, TextPosition};
use super::{document, input::Input, kustomize, patterns::Excluded};
use crate::diagnostic::{Diagnostic, Diagnostics, Place};

/// Reads inputs whole.
pub(super) struct InputReader<'a> {
    pub sources: Vec<Arc<SourceText>>,
    /// Every file and folder that was read.
    pub read: Vec<PathBuf>,
    pub patches: kustomize::Patches,
    budget: &'a Budget,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> InputReader<'a> {
    pub fn new(budget: &'a Budget, diagnostics: &'a mut Diagnostics) -> Self {
        let (sources, read, patches) = Default::default();
        Self { sources, read, patches, budget, diagnostics }
    }

    pub fn read(
        inputs: &[Input],
        excluded: &Excluded,
        budget: &'a Budget,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let mut reader = Self::new(budget, diagnostics);
        let mut search = FolderSearch::new(excluded);
        for input in inputs.iter().take_while(|_| !budget.is_overdrawn()) {
            let name = input.name();
            match input {
                Input::Path(path) if excluded.has(path) => {}
                Input::Path(path) if path.is_dir() => {
                    search.folder(path, |found| reader.add_found(found));
                }
                Input::Path(path) => reader.add_file(path, false),
                Input::Stdin => reader.add(decode(io::stdin().lock(), 0, &name), name, false),
                Input::Text { text, .. } => reader.add(Ok(text.clone().into()), name, false),
            }
        }
        reader
    }

    fn add_file(&mut self, path: &Path, found_in_folder: bool) {
        self.add_bytes(path, read_file(path), found_in_folder);
    }

    /// Adds a file whose bytes have been decoded.
    pub fn add_bytes(
        &mut self,
        path: &Path,
        bytes: Result<Vec<u8>, Diagnostic>,
        found_in_folder: bool,
    ) {
        let name = path.display().to_string();
        let text = bytes.as_deref().ok().and_then(|bytes| str::from_utf8(bytes).ok());
        if found_in_folder && text.is_some_and(crate::marker::has_marker) {
            return;
        }
        if let Some(text) = text.filter(|_| kustomize::is_kustomization(path)) {
            let source =
                SourceText::new(name.clone(), text.to_owned(), true, TextPosition::default());
            self.patches.note(&name, document::split(&Arc::new(source), 1).into_iter());
        }
        self.read.push(path.to_owned());
        self.add(bytes, name, found_in_folder);
    }

    fn add(&mut self, bytes: Result<Vec<u8>, Diagnostic>, name: String, found_in_folder: bool) {
        let text = match bytes.map(String::from_utf8) {
            // Folders hold other files too, such as a chart's values, and those need not be valid.
            Ok(Ok(text)) if found_in_folder && !may_hold_crds(&text) => return,
            Ok(Err(bad)) if found_in_folder && !may_hold_crds_in_any_encoding(bad.as_bytes()) => {
                return;
            }
            Ok(text) => checked(text, &name, TextPosition::default()),
            Err(error) => Err(error),
        };
        let text = match text {
            Ok(text) => text,
            Err(error) => return self.diagnostics.push(error),
        };
        if let Err(Overdrawn::Here(limit)) = self.budget.spend(Limit::Bytes, text.len()) {
            return self.diagnostics.push(limit.error(Place::file(name)));
        }
        self.sources.push(Arc::new(SourceText::new(
            name,
            text,
            found_in_folder,
            TextPosition::default(),
        )));
    }

    /// Adds what a search has found, and returns whether that may define a kind.
    fn add_found(&mut self, found: SearchHit) -> bool {
        if self.budget.is_overdrawn() {
            return true;
        }
        let before = self.sources.len();
        match found {
            SearchHit::Folder(path) | SearchHit::Rules(path) => self.read.push(path),
            SearchHit::File(path) => self.add_file(&path, true),
            SearchHit::Unreadable(path, error) => self.diagnostics.push(unreadable(&path, &error)),
        }
        // A role or a kustomization may name the kind, but has no `plural`.
        self.sources.get(before).is_some_and(|source| source.text.contains("plural"))
    }
}

/// Whether text has a word that every CRD or XRD has, even one with a slip in its `kind`.
pub(super) fn may_hold_crds(text: &str) -> bool {
    [CRD_KIND, "apiextensions.k8s.io/", XRD_KIND].iter().any(|word| text.contains(word))
}

fn may_hold_crds_in_any_encoding(bytes: &[u8]) -> bool {
    bytes.utf8_chunks().any(|chunk| may_hold_crds(chunk.valid()))
}

/// Reads a UTF-8 file, or a UTF-16 one that starts with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    checked(String::from_utf8(read_file(path)?), &path.to_string_lossy(), TextPosition::default())
}

fn read_file(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let file = fs::File::open(path).map_err(|error| unreadable(path, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    decode(file, size, &path.to_string_lossy())
}

/// Bytes as UTF-8 with no byte-order mark, if they are text at all.
pub fn decoded(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

pub(super) fn decode(
    reader: impl Read,
    expected_size: u64,
    name: &str,
) -> Result<Vec<u8>, Diagnostic> {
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
pub fn checked(
    text: Result<String, std::string::FromUtf8Error>,
    name: &str,
    start: TextPosition,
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

/// The error for a file or folder that cannot be read.
pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    match path.to_str().filter(|path| path.contains("://")) {
        Some(url) => Place::file(crate::sources::without_credentials(url))
            .error("cannot read it: this is a URL, and not a file")
            .help("make it a `[[source]]` and run `crdsmith update`, or pipe it in with `-` as the input"),
        None => Place::file(path).error(format!("cannot read it: {error}")).help("check the path and its permissions"),
    }
}
