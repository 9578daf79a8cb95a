//! Streams resources of any kind from files, folders and standard input, as kubectl reads them.
//!
//! An object may come before its CRD, and a pipe can be read only once. So there are two steps:
//!
//! 1. `Objects::read` cuts the inputs into `pieces` of whole documents, parses none of them, and
//!    puts them on a `spool`. It notes those that may be CRDs, for `Objects::crds`.
//! 2. `Objects::for_each` takes the pieces back, and parses them on every core. Each `object` is
//!    dropped once it has been dealt with.
//!
//! To `rewrite` is the second step for a caller that puts new text in a document's place.
//!
//! Nothing here knows what is done with an object.

mod fields;
mod layout;
mod object;
mod pieces;
mod rewrite;
mod spool;
mod values;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs::File, sync::Arc};

use crdsmith_compiler::load::kustomize::{self, Patches};
use crdsmith_compiler::load::limits::{Budget, Limit};
use crdsmith_compiler::load::search::{FolderSearch, SearchHit};
use crdsmith_compiler::load::tape::{ParseFault, Tape};
use crdsmith_compiler::load::{
    CRD_KIND, Excluded, Input, KnownKinds, LoadScope, Packed, document::Document,
};
use crdsmith_compiler::load::{explain, extract, files, filter, template};
use crdsmith_compiler::{Diagnostic, Diagnostics, Place, parallel};

pub(crate) use self::fields::FieldPlaces;
pub(crate) use self::layout::DocumentLayout;
pub(crate) use self::object::ManifestObject;
pub use self::rewrite::{Rewritten, WrittenDocument, rewrite_patch};
pub(crate) use self::values::ValueDocument;
use self::{pieces::Piece, spool::Spool};

/// A `List` is shared out among threads in runs of this many items.
const ITEMS_AT_A_TIME: usize = 512;

/// Inputs that have been read, and not yet parsed.
#[derive(Default)]
pub(crate) struct Objects {
    spool: Spool,
    /// The documents whose text contains `CustomResourceDefinition`.
    possible_crds: Vec<Arc<Document>>,
    patches: Patches,
    /// Every file that was named or found.
    files: Vec<PathBuf>,
    /// The folders of charts' templates that a search has come to.
    templates: Vec<PathBuf>,
    /// Whether the documents are to be rewritten, which takes several copies of each.
    is_for_rewriting: bool,
}

impl Objects {
    /// What cannot be read is reported by [`Objects::for_each`], in its turn.
    pub fn read(inputs: &[Input]) -> Self {
        Self::read_except(inputs, &Excluded::default())
    }

    /// As [`Objects::read`], less some paths.
    pub fn read_except(inputs: &[Input], excluded: &Excluded) -> Self {
        Self::default().with(inputs, excluded)
    }

    /// The same for [`Objects::rewrite`], which has a lower limit.
    pub fn read_to_rewrite(inputs: &[Input], excluded: &Excluded) -> Self {
        Self { is_for_rewriting: true, ..Self::default() }.with(inputs, excluded)
    }

    fn with(self, inputs: &[Input], excluded: &Excluded) -> Self {
        let (mut objects, mut search) = (self, FolderSearch::new(excluded));
        for input in inputs {
            match input {
                Input::Path(path) if excluded.has(path) => {}
                Input::Path(path) if path.is_dir() => {
                    search.folder(path, |found| objects.add_found(found));
                }
                Input::Path(path) => objects.add_file(path, is_beside_manifests(path)),
                _ => {
                    input.stream().into_iter().for_each(|it| objects.add(it, &input.name(), false))
                }
            }
        }
        objects
    }

    /// Returns whether it is a file.
    fn add_found(&mut self, found: SearchHit) -> bool {
        let is_file = matches!(found, SearchHit::File(_));
        match found {
            SearchHit::Folder(path) | SearchHit::File(path)
                if self.templates.iter().any(|folder| path.starts_with(folder)) => {}
            SearchHit::Folder(path)
                if path.ends_with("templates") && path.with_file_name("Chart.yaml").exists() =>
            {
                let warning = Place::file(&path).warning("a chart's templates are left out");
                self.spool.push(Err(warning.help(template::HELP)));
                self.templates.push(path);
            }
            SearchHit::Folder(_) | SearchHit::Rules(_) => {}
            SearchHit::File(path) => self.add_file(&path, true),
            SearchHit::Unreadable(path, error) => {
                self.spool.push(Err(files::unreadable(&path, &error)));
            }
        }
        is_file
    }

    fn add_file(&mut self, path: &Path, found_in_folder: bool) {
        self.files.push(path.to_owned());
        match File::open(path) {
            Ok(file) => self.add(file, &path.to_string_lossy(), found_in_folder),
            Err(error) => self.spool.push(Err(files::unreadable(path, &error))),
        }
    }

    fn add(&mut self, reader: impl Read, name: &str, found_in_folder: bool) {
        let limit = if self.is_for_rewriting { Limit::RewrittenBytes } else { Limit::Bytes };
        let read = pieces::cut(reader, name, found_in_folder, limit, |piece: Piece| {
            self.possible_crds.extend(piece.mentioning(CRD_KIND).map(Arc::new));
            self.patches.note(name, piece.documents(&KnownKinds::default()));
            self.spool.push(Ok(piece));
        });
        if let Err(error) = read {
            self.spool.push(Err(error));
        }
    }

    /// The files among the inputs, as messages name them.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Marks more of the input files as patches, besides those that a kustomization among them names.
    pub fn mark_patches(&mut self, is_patch: impl Fn(&Path) -> bool) {
        self.files.iter().filter(|file| is_patch(file)).for_each(|file| self.patches.insert(file));
    }

    /// The CRDs among the objects. A document that does not parse is left to `for_each`.
    pub fn crds(&mut self, diagnostics: &mut Diagnostics) -> Vec<Packed> {
        // These are all kept, so they share one budget.
        let budget = Budget::new(Limit::ListNodes);
        let mut documents = std::mem::take(&mut self.possible_crds);
        documents.retain(|document| !self.patches.has(&document.source.name));
        let found = parallel::map_shallow(documents, |document| match document.parse(&budget) {
            Ok(tape) => Ok(extract::extract(document, tape).crds),
            Err(fault @ (ParseFault::Overdrawn(_), _)) => Err(explain::any_fault(&document, fault)),
            Err(_) => Err(None),
        });
        let found = found.into_iter().map(|it| it.map_err(|error| diagnostics.extend(error)));
        let found = found.flatten().flatten().collect();
        // Among manifests patches are expected, and are not worth a warning.
        filter::usable_crds(
            found,
            &self.patches,
            &LoadScope::default(),
            &mut Diagnostics::default(),
        )
    }

    /// Does `work` on each object, on every core. `take` gets the results, and the problems with
    /// what could not be read, on this thread and in the order of the input.
    ///
    /// A message quotes a document only if `known_kinds` says that the document's kind has no secrets.
    pub fn for_each<R: Send>(
        self,
        known_kinds: &KnownKinds,
        work: impl Fn(&ManifestObject<'_>) -> R + Sync,
        mut take: impl FnMut(Result<R, Diagnostic>),
    ) {
        let work_on_batch = |batch: Vec<Result<Piece, Diagnostic>>| {
            let mut results = Vec::new();
            for piece in batch {
                match piece {
                    Ok(piece) => {
                        let is_patch = self.patches.has(&piece.source.name);
                        piece
                            .documents(known_kinds)
                            .for_each(|it| visit(&it, is_patch, &work, &mut results));
                    }
                    Err(problem) => results.push(Err(problem)),
                }
            }
            results
        };
        let take_batch = |results: Vec<_>| results.into_iter().for_each(&mut take);
        parallel::stream(self.spool.into_batches(), work_on_batch, take_batch);
    }
}

/// The files that a search of a folder comes across. What cannot be searched is passed over.
pub(crate) fn files_in(folder: &Path, excluded: &Excluded) -> Vec<PathBuf> {
    let mut files = Vec::new();
    FolderSearch::new(excluded).folder(folder, |found| {
        if let SearchHit::File(path) = found {
            files.push(path);
        }
        true
    });
    files
}

/// Does `work` on the objects of one document.
fn visit<R: Send>(
    document: &Document,
    is_patch: bool,
    work: &(impl Fn(&ManifestObject<'_>) -> R + Sync),
    results: &mut Vec<Result<R, Diagnostic>>,
) {
    let tape = match parse(document) {
        Ok(tape) => tape,
        Err(problem) => return results.extend(problem.map(Err)),
    };
    let objects = object::all(document, &tape, is_patch);
    let work = |found: &Result<_, Diagnostic>| found.as_ref().map(work).map_err(Diagnostic::clone);
    if objects.len() <= ITEMS_AT_A_TIME {
        return results.extend(objects.iter().map(work));
    }
    let work_on_run = |run: &[_]| Vec::from_iter(run.iter().map(work));
    parallel::stream(objects.chunks(ITEMS_AT_A_TIME), work_on_run, |run| results.extend(run));
}

/// Parses a document. The error is `None` if the document was never meant to be a manifest.
fn parse(document: &Document) -> Result<Tape, Option<Diagnostic>> {
    let mut tape = document.parse(&Budget::new(Limit::ListNodes)).map_err(|fault| {
        let is_meant = !document.source.found_in_folder || may_hold_objects(document.text());
        is_meant.then(|| explain::any_fault(document, fault)).flatten()
    })?;
    // The limits are for each document, so without this a short input could take any time.
    if tape.is_mostly_copies() {
        let start = tape.root().map_or(0, |root| root.offset);
        let error = document.place(start).error("aliases expand this document over 100 times");
        return Err(Some(error.help("kubectl refuses that too: nest fewer aliases")));
    }
    tape.keeps_floats = document.span.is_json;
    Ok(tape)
}

/// Whether text that cannot be read was meant for a manifest. Folders hold other files too.
fn may_hold_objects(text: &str) -> bool {
    text.contains("apiVersion") || (text.contains("kind") && text.contains("metadata"))
}

/// Whether a file is Helm's or kustomize's own. A shell's `*.yaml` or a commit hook names those along
/// with manifests, so they count as found.
fn is_beside_manifests(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem == "Chart" || stem.starts_with("values") || kustomize::is_kustomization(path)
}
