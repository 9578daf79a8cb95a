//! Keeps pieces of input until they are needed: the first in memory, and the rest in a file.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::{fs::File, mem, sync::Arc};

use crdsmith_compiler::{Diagnostic, Place};

use super::pieces::{PIECE_BYTES, Piece};

const MOST_HELD: usize = 16 << 20;

/// Keeps `HELD` bytes of text in memory.
#[derive(Default)]
pub(super) struct Spool<const HELD: usize = MOST_HELD> {
    entries: Vec<SpooledPiece>,
    /// The length of all the text so far.
    length: usize,
    /// It has no name and is the user's alone, since manifests hold secrets.
    file: Option<BufWriter<File>>,
}

enum SpooledPiece {
    Held(Result<Piece, Diagnostic>),
    /// A piece without its text, which is the next so many bytes of the file.
    Spilled(Piece, usize),
}

impl<const HELD: usize> Spool<HELD> {
    pub fn push(&mut self, mut piece: Result<Piece, Diagnostic>) {
        // Text that is shared stays in memory anyway.
        let source = piece.as_mut().ok().and_then(|piece| Arc::get_mut(&mut piece.source));
        let spilled = source.and_then(|source| self.spill(&mut source.text));
        self.entries.push(match (piece, spilled) {
            (Ok(piece), Some(length)) => SpooledPiece::Spilled(piece, length),
            (piece, _) => SpooledPiece::Held(piece),
        });
    }

    /// Moves text to the file, if it is time to and there is a folder for temporary files.
    fn spill(&mut self, text: &mut String) -> Option<usize> {
        let before = self.length;
        self.length += text.len();
        if before <= HELD && self.length > HELD {
            self.file =
                tempfile::tempfile().ok().map(|it| BufWriter::with_capacity(PIECE_BYTES, it));
        }
        let file = self.file.as_mut()?;
        let text = mem::take(text);
        if file.write_all(text.as_bytes()).is_err() {
            // What is missing would shift all that follows, so nothing in the file is trusted.
            self.file = None;
        }
        Some(text.len())
    }

    /// The pieces in order, with small ones gathered so that each batch is worth a thread's while.
    pub fn into_batches(self) -> impl Iterator<Item = Vec<Result<Piece, Diagnostic>>> + Send {
        let mut file = self.file.and_then(|file| {
            let mut file = file.into_inner().ok()?;
            file.rewind().ok().map(|()| BufReader::with_capacity(PIECE_BYTES, file))
        });
        let mut pieces = self.entries.into_iter().map(move |entry| match entry {
            SpooledPiece::Held(piece) => piece,
            SpooledPiece::Spilled(mut piece, length) => {
                let text = file.as_mut().and_then(|file| read_back(file, length).ok());
                match (text, Arc::get_mut(&mut piece.source)) {
                    (Some(text), Some(source)) => source.text = text,
                    _ => return Err(lost(&piece)),
                }
                Ok(piece)
            }
        });
        std::iter::from_fn(move || {
            let (mut batch, mut length) = (Vec::new(), 0);
            while length < PIECE_BYTES / 2
                && let Some(piece) = pieces.next()
            {
                length += piece.as_ref().map_or(0, |piece| piece.source.text.len());
                batch.push(piece);
            }
            (!batch.is_empty()).then_some(batch)
        })
    }
}

fn read_back(file: &mut impl Read, length: usize) -> io::Result<String> {
    let mut bytes = vec![0; length];
    file.read_exact(&mut bytes)?;
    String::from_utf8(bytes).map_err(io::Error::other)
}

fn lost(piece: &Piece) -> Diagnostic {
    let error = Place::file(&piece.source.name).error("cannot keep it in a temporary file");
    error.help("make room in the folder for temporary files, or name another in TMPDIR")
}

#[cfg(test)]
mod tests {
    use super::super::pieces;
    use super::*;

    #[test]
    fn text_comes_back_in_order_from_memory_and_from_the_file() {
        let texts = Vec::from_iter((0..50).map(|n| format!("n: {}\n", "é".repeat(n * 100))));
        let (mut spool, mut shared) = (Spool::<1000>::default(), Vec::new());
        for (index, text) in texts.iter().enumerate() {
            let take = |piece: Piece| {
                shared.extend((index % 10 == 9).then(|| Arc::clone(&piece.source)));
                spool.push(Ok(piece));
            };
            pieces::cut(
                text.as_bytes(),
                "in.yaml",
                false,
                crdsmith_compiler::load::limits::Limit::Bytes,
                take,
            )
            .unwrap();
        }
        let spilled =
            spool.entries.iter().filter(|entry| matches!(entry, SpooledPiece::Spilled(..)));
        assert_eq!(spilled.count(), 42);
        let back = spool.into_batches().flatten().map(|piece| piece.unwrap().source.text.clone());
        assert_eq!(Vec::from_iter(back), texts);
    }
}
