//! Text that has been read, and the line and column of each of its bytes.

use std::{ops::Range, sync::OnceLock};

use crate::diagnostic::Place;

/// A message does not quote a line longer than this, such as that of minified JSON.
const LONGEST_QUOTED: usize = 1000;
/// Lines are counted ahead at every so many bytes, so that finding one takes no longer than this.
const STRIDE: usize = 512;

/// The text of one input, or a run of whole documents from a long one.
pub struct SourceText {
    /// What messages call the source.
    pub name: String,
    /// Its text, as UTF-8.
    pub text: String,
    /// Whether a search came across it, as opposed to the user naming it.
    pub found_in_folder: bool,
    /// Where the text starts in its input.
    start: TextPosition,
    /// The position at each multiple of `STRIDE`.
    milestones: OnceLock<Vec<TextPosition>>,
}

/// The lines before a byte, and the characters and bytes before it in its line.
#[derive(Clone, Copy, Default)]
pub struct TextPosition {
    lines: usize,
    characters: usize,
    bytes: usize,
}

impl TextPosition {
    /// The position after some more text.
    pub fn after(mut self, mut bytes: &[u8]) -> Self {
        if let Some(last) = bytes.iter().rposition(|byte| *byte == b'\n') {
            let lines = self.lines + bytes.iter().filter(|byte| **byte == b'\n').count();
            (self, bytes) = (Self { lines, ..Self::default() }, &bytes[last + 1..]);
        }
        self.characters += bytes.iter().filter(|byte| *byte & 0xc0 != 0x80).count();
        self.bytes += bytes.len();
        self
    }

    /// This position, as a place in the file of this name.
    pub fn in_file(self, name: &str) -> Place {
        Place { line: Some(self.lines + 1), column: Some(self.characters + 1), ..Place::file(name) }
    }
}

impl SourceText {
    /// A source whose text begins at `start` in its file.
    pub fn new(name: String, text: String, found_in_folder: bool, start: TextPosition) -> Self {
        Self { name, text, found_in_folder, start, milestones: OnceLock::new() }
    }

    /// Whether nothing of its input comes before this text.
    pub fn is_first(&self) -> bool {
        (self.start.lines, self.start.bytes) == (0, 0)
    }

    /// The place of a byte offset within the bytes of a document. JSON values may share a line,
    /// and such a line is not quoted, since the other value may be a Secret.
    pub fn place(&self, offset: usize, document: &Range<usize>) -> Place {
        let position = self.position(offset);
        // The line may have started before this text did.
        let source_line = offset.checked_sub(position.bytes).and_then(|start| {
            let rest = &self.text[start..];
            let line = rest[..crdsmith_engine::ceil_char_boundary(rest, LONGEST_QUOTED + 2)]
                .lines()
                .next()?;
            let before = line.get(..document.start.saturating_sub(start));
            let after = line.get(document.end.saturating_sub(start)..);
            let is_shared = [before, after].into_iter().flatten().any(|it| it.contains(['{', '}']));
            (line.len() <= LONGEST_QUOTED && !is_shared).then(|| line.to_owned())
        });
        Place { source_line, ..position.in_file(&self.name) }
    }

    /// The position in the file of a byte of the text.
    pub fn position(&self, offset: usize) -> TextPosition {
        let bytes = self.text.as_bytes();
        if offset < STRIDE {
            return self.start.after(&bytes[..offset]);
        }
        let milestones = self.milestones.get_or_init(|| {
            let mut milestones = vec![self.start];
            for (index, chunk) in bytes.chunks(STRIDE).enumerate() {
                milestones.push(milestones[index].after(chunk));
            }
            milestones
        });
        milestones[offset / STRIDE].after(&bytes[offset - offset % STRIDE..offset])
    }
}
