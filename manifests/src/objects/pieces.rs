//! Cuts an input of any length into pieces, each of whole documents.

use std::{io::Read, mem, string::FromUtf8Error, sync::Arc};

use crdsmith_compiler::Diagnostic;
use crdsmith_compiler::load::document::{self, Document, Span};
use crdsmith_compiler::load::source::{SourceText, TextPosition};
use crdsmith_compiler::load::{KnownKinds, files, limits::Limit};

use super::may_hold_objects;

/// About how much text one thread takes at a time.
pub(super) const PIECE_BYTES: usize = 128 << 10;

/// A short input, or a part of a long one.
pub(super) struct Piece {
    pub source: Arc<SourceText>,
    spans: Vec<Span>,
}

impl Piece {
    /// All of a text that is in memory.
    pub fn whole(name: &str, text: &str) -> Self {
        let source =
            SourceText::new(name.to_owned(), text.to_owned(), false, TextPosition::default());
        Self { source: Arc::new(source), spans: document::spans(text, usize::MAX) }
    }

    pub fn documents(&self, known_kinds: &KnownKinds) -> impl Iterator<Item = Document> {
        self.spans.iter().map(|span| {
            let mut document = Document::new(&self.source, span.clone());
            document.known_kinds = known_kinds.clone();
            document
        })
    }

    /// The documents that have a word in them, each with a copy of its own text. So to keep one is
    /// not to keep the whole piece in memory.
    pub fn mentioning(&self, word: &str) -> impl Iterator<Item = Document> {
        let SourceText { name, text, found_in_folder, .. } = &*self.source;
        let spans = self.spans.iter().filter(move |span| text[span.range.clone()].contains(word));
        spans.map(|Span { range, is_json }| {
            if self.spans.len() == 1 {
                return Document::new(&self.source, self.spans[0].clone());
            }
            let (own, start) = (text[range.clone()].to_owned(), self.source.position(range.start));
            let source = Arc::new(SourceText::new(name.clone(), own, *found_in_folder, start));
            Document::new(&source, Span { range: 0..range.len(), is_json: *is_json })
        })
    }
}

/// Gives each piece of an input to `take`, until the input ends or is not text. `limit` is for the bytes of one document.
pub(super) fn cut(
    reader: impl Read,
    name: &str,
    found_in_folder: bool,
    limit: Limit,
    mut take: impl FnMut(Piece),
) -> Result<(), Diagnostic> {
    let mut reader = files::decoded(reader);
    let (mut bytes, mut start, mut ends_lines_with_cr) =
        (Vec::new(), TextPosition::default(), None);
    loop {
        // Doubling keeps the time linear for a document that takes many reads.
        let wanted = PIECE_BYTES.max(bytes.len()).min(limit.most() + 1 - bytes.len());
        bytes.reserve(wanted);
        let read = reader.by_ref().take(wanted as u64).read_to_end(&mut bytes);
        let is_last = read.map_err(|error| files::unreadable(name.as_ref(), &error))? < wanted;
        let (length, is_first) = (bytes.len(), ends_lines_with_cr.is_none());
        if *ends_lines_with_cr.get_or_insert_with(|| !bytes.contains(&b'\n')) {
            replace_lone_crs(&mut bytes, is_last);
        }
        // The last character may not have come whole.
        let last = bytes.iter().rposition(|byte| byte & 0xc0 != 0x80).filter(|_| !is_last);
        let unfinished = bytes.split_off(last.unwrap_or(length));
        let text = String::from_utf8(mem::take(&mut bytes));
        let is_foreign = |bad: &FromUtf8Error| {
            !bad.as_bytes().utf8_chunks().any(|chunk| may_hold_objects(chunk.valid()))
        };
        if found_in_folder && is_first && text.as_ref().is_err_and(is_foreign) {
            return Ok(());
        }
        let mut text = files::checked(text, name, start)?;
        let mut spans = document::spans(&text, usize::MAX);
        if !is_last {
            // Nor may the last document, so it starts the next piece.
            let end = spans.pop().map_or(0, |last| last.range.start);
            bytes = if end == 0 { mem::take(&mut text) } else { text.split_off(end) }.into_bytes();
            bytes.extend(unfinished);
        }
        let piece_start = start;
        start = start.after(text.as_bytes());
        if !text.is_empty() {
            text.shrink_to_fit();
            let source = SourceText::new(name.to_owned(), text, found_in_folder, piece_start);
            take(Piece { source: Arc::new(source), spans });
        }
        if is_last {
            return Ok(());
        } else if bytes.len() > limit.most() {
            let mut place = start.in_file(name);
            place.column = None;
            return Err(limit.error(place).help("make each object a document of its own"));
        }
    }
}

/// A CR at the very end is left until what follows it is known.
fn replace_lone_crs(bytes: &mut [u8], is_last: bool) {
    for at in 0..bytes.len() {
        if bytes[at] == b'\r' && bytes.get(at + 1).map_or(is_last, |next| *next != b'\n') {
            bytes[at] = b'\n';
        }
    }
}
