//! Puts new text in the place of some documents, and keeps every other byte of their inputs.

use crdsmith_compiler::load::KnownKinds;
use crdsmith_compiler::{Diagnostic, parallel};

use super::{ManifestObject, Objects, object, parse, pieces::Piece};

/// One document as it was written.
pub struct WrittenDocument<'a> {
    /// The name of its input.
    pub file: &'a str,
    pub(crate) text: &'a str,
    pub(crate) is_json: bool,
    pub(crate) objects: Vec<ManifestObject<'a>>,
}

/// One whole input, before and after.
pub struct Rewritten<R> {
    /// What messages call the input.
    pub name: String,
    /// Its text as it was read.
    pub old: String,
    /// Its text with each document's replacement.
    pub new: String,
    /// For each document that has objects, what the caller had to say.
    pub results: Vec<R>,
    /// What could not be read. Its text is in `new` as it was, as far as it is text at all.
    pub problems: Vec<Diagnostic>,
}

impl<R> Rewritten<R> {
    fn new(name: String) -> Self {
        let (old, new, results, problems) = Default::default();
        Self { name, old, new, results, problems }
    }

    fn append(&mut self, next: Self) {
        self.old += &next.old;
        self.new += &next.new;
        self.results.extend(next.results);
        self.problems.extend(next.problems);
    }
}

impl Objects {
    /// Does `work` on each document that has objects, on every core. It returns the new text, if
    /// there is any. `take` gets each input when it is complete, on this thread and in order.
    pub fn rewrite<R: Send>(
        self,
        known_kinds: &KnownKinds,
        work: impl Fn(&WrittenDocument<'_>) -> (Option<String>, R) + Sync,
        mut take: impl FnMut(Rewritten<R>),
    ) {
        let work_on_piece = |piece: Result<Piece, Diagnostic>| match piece {
            Ok(piece) => {
                let is_patch = self.patches.has(&piece.source.name);
                (piece.source.is_first(), rewrite(&piece, is_patch, known_kinds, &work))
            }
            Err(problem) => {
                let name = problem.place.file.clone().unwrap_or_default();
                (false, Rewritten { problems: vec![problem], ..Rewritten::new(name) })
            }
        };
        let mut current = None::<Rewritten<R>>;
        let take_batch = |batch: Vec<(bool, Rewritten<R>)>| {
            for (is_first, part) in batch {
                match &mut current {
                    Some(input) if !is_first && input.name == part.name => input.append(part),
                    _ => current.replace(part).into_iter().for_each(&mut take),
                }
            }
        };
        let work_on_batch = |batch: Vec<_>| batch.into_iter().map(work_on_piece).collect();
        parallel::stream(self.spool.into_batches(), work_on_batch, take_batch);
        current.into_iter().for_each(take);
    }
}

/// As `Objects::rewrite`, for the text of one kustomize patch.
pub fn rewrite_patch<R>(
    name: &str,
    text: &str,
    known_kinds: &KnownKinds,
    work: impl Fn(&WrittenDocument<'_>) -> (Option<String>, R),
) -> Rewritten<R> {
    rewrite(&Piece::whole(name, text), true, known_kinds, work)
}

fn rewrite<R>(
    piece: &Piece,
    is_patch: bool,
    known_kinds: &KnownKinds,
    work: impl Fn(&WrittenDocument<'_>) -> (Option<String>, R),
) -> Rewritten<R> {
    let old = &piece.source.text;
    let mut part = Rewritten { old: old.clone(), ..Rewritten::new(piece.source.name.clone()) };
    let mut copied = 0;
    for document in piece.documents(known_kinds) {
        let Ok(tape) = parse(&document).map_err(|problem| part.problems.extend(problem)) else {
            continue;
        };
        let found = object::all(&document, &tape, is_patch).into_iter();
        let objects = Vec::from_iter(
            found.filter_map(|it| it.map_err(|problem| part.problems.push(problem)).ok()),
        );
        if objects.is_empty() {
            continue;
        }
        let (text, result) = work(&WrittenDocument {
            file: &piece.source.name,
            text: document.text(),
            is_json: document.span.is_json,
            objects,
        });
        part.results.push(result);
        if let Some(text) = text {
            part.new.extend([&old[copied..document.span.range.start], &text]);
            copied = document.span.range.end;
        }
    }
    part.new += &old[copied..];
    part
}
