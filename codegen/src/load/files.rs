//! Finds input files and turns their bytes into text.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{collections::BTreeSet, fs};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::limits::{Budget, Limit, Overdrawn};
use super::{CRD_KIND, Input};
use crate::{Diagnostic, Diagnostics, Place};

/// A message does not quote a line longer than this, such as that of minified JSON.
const LONGEST_QUOTED: usize = 1000;
/// Lines are counted ahead at every so many bytes, so that finding one takes no longer than this.
const STRIDE: usize = 4096;

/// The text of one input.
pub(super) struct Source {
    pub name: String,
    pub text: String,
    /// Whether a search came across it, as opposed to the user naming it.
    pub found_in_folder: bool,
    /// The position at each multiple of `STRIDE`.
    milestones: OnceLock<Vec<Position>>,
}

/// The lines before a byte, and the characters and bytes before it in its line.
#[derive(Clone, Copy, Default)]
struct Position {
    lines: usize,
    characters: usize,
    bytes: usize,
}

impl Position {
    fn after(mut self, bytes: &[u8]) -> Self {
        for byte in bytes {
            if *byte == b'\n' {
                self = Self { lines: self.lines + 1, ..Self::default() };
            } else {
                self.characters += usize::from(byte & 0xc0 != 0x80);
                self.bytes += 1;
            }
        }
        self
    }
}

impl Source {
    /// The place of a byte offset.
    pub fn place(&self, offset: usize) -> Place {
        let bytes = self.text.as_bytes();
        let milestones = self.milestones.get_or_init(|| {
            let mut milestones = vec![Position::default()];
            for (index, chunk) in bytes.chunks(STRIDE).enumerate() {
                milestones.push(milestones[index].after(chunk));
            }
            milestones
        });
        let position = milestones[offset / STRIDE].after(&bytes[offset - offset % STRIDE..offset]);
        let rest = &self.text[offset - position.bytes..];
        let line = rest[..rest.ceil_char_boundary(LONGEST_QUOTED + 2)].lines().next();
        let mut place = Place::file(&self.name);
        (place.line, place.column) = (Some(position.lines + 1), Some(position.characters + 1));
        place.source_line = line.filter(|line| line.len() <= LONGEST_QUOTED).map(str::to_owned);
        place
    }
}

/// Reads inputs.
pub(super) struct Reader<'a> {
    pub sources: Vec<Arc<Source>>,
    /// Every file and folder that was read.
    pub read: Vec<PathBuf>,
    /// Links can lead to one folder twice, or back to a parent.
    folders: BTreeSet<PathBuf>,
    budget: &'a Budget,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Reader<'a> {
    pub fn read(inputs: &[Input], budget: &'a Budget, diagnostics: &'a mut Diagnostics) -> Self {
        let (sources, read, folders) = Default::default();
        let mut reader = Self { sources, read, folders, budget, diagnostics };
        for input in inputs.iter().take_while(|_| !budget.is_overdrawn()) {
            let name = input.name();
            match input {
                Input::Path(path) if path.is_dir() => reader.search(path),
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
            Ok(text) => checked(text, &name),
            Err(error) => Err(error),
        };
        let text = match text {
            Ok(text) => text,
            Err(error) => return self.diagnostics.push(error),
        };
        if let Err(Overdrawn::Here(limit)) = self.budget.spend(Limit::Bytes, text.len()) {
            return self.diagnostics.push(limit.error(Place::file(name)));
        }
        let milestones = OnceLock::new();
        self.sources.push(Arc::new(Source { name, text, found_in_folder, milestones }));
    }

    fn search(&mut self, folder: &Path) {
        let entries = folder.canonicalize().and_then(|real| {
            if !self.folders.insert(real) {
                return Ok(BTreeSet::new());
            }
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
        });
        let entries = match entries {
            Ok(entries) => entries,
            Err(error) => return self.diagnostics.push(unreadable(folder, &error)),
        };
        self.read.push(folder.to_owned());
        for path in entries {
            let hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if hidden || self.budget.is_overdrawn() {
                continue;
            } else if path.is_dir() && !is_output(&path) {
                self.search(&path);
            } else if path.is_file()
                && ["yaml", "yml", "json"].iter().any(|known| extension == *known)
            {
                self.add_file(&path, true);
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

/// Generated crates and cargo's target folders hold copies of CRDs that may be stale.
fn is_output(path: &Path) -> bool {
    [crate::marker::RECORD_FILE, "CACHEDIR.TAG"].iter().any(|marker| path.join(marker).exists())
}

/// Reads a UTF-8 file, or a UTF-16 one that starts with a byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String, Diagnostic> {
    checked(String::from_utf8(read_file(path)?), &path.to_string_lossy())
}

fn read_file(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let file = fs::File::open(path).map_err(|error| unreadable(path, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    decode(file, size, &path.to_string_lossy())
}

fn decode(reader: impl Read, expected_size: u64, name: &str) -> Result<Vec<u8>, Diagnostic> {
    let most = Limit::Bytes.most() as u64;
    if expected_size <= most {
        let mut bytes = Vec::with_capacity(expected_size as usize);
        let decoder =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        let size = decoder.take(most + 1).read_to_end(&mut bytes);
        if size.map_err(|error| unreadable(name.as_ref(), &error))? as u64 <= most {
            bytes.shrink_to_fit();
            return Ok(bytes);
        }
    }
    Err(Limit::Bytes.error(Place::file(name)))
}

/// Refuses what is not text. A parser would take a NUL for the end of the input.
fn checked(
    text: Result<String, std::string::FromUtf8Error>,
    name: &str,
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
    let position = Position::default().after(&bytes[..offset]);
    let mut place = Place::file(name);
    (place.line, place.column) = (Some(position.lines + 1), Some(position.characters + 1));
    let error = place.error("this is not UTF-8 text, nor UTF-16 with a byte-order mark");
    Err(error.help("save it as UTF-8; if it is an archive, such as a packaged chart, unpack it"))
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let is_url = path.to_str().is_some_and(|path| path.contains("://"));
    let help = if is_url {
        "download it first, or pipe it in with `-` as the input"
    } else {
        "check the path and its permissions"
    };
    Place::file(path).error(format!("cannot read it: {error}")).help(help)
}
