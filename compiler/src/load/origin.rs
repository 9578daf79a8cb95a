//! Remembers where a value came from, and finds its line when a message needs it.

use std::{fmt, path::Path, sync::Arc};

use crdsmith_engine::{Location, Pointer, Segment};

use super::document::Document;
use crate::diagnostic::{Diagnostic, Place};

/// A position in an input document, with the kind and version that it belongs to.
///
/// Every node of a schema has one, so it shares all but its last step with its parent's. The
/// default is nowhere, for a node that no input has.
#[derive(Clone, Default)]
pub struct Origin {
    document: Option<Arc<Document>>,
    /// `None` at the root of the document.
    last: Option<Arc<PathLink>>,
    kind: Option<Arc<str>>,
    version: Option<Arc<str>>,
}

/// The last step of a path, which shares the steps before it with other paths.
struct PathLink {
    parent: Option<Arc<PathLink>>,
    step: Segment,
}

impl Origin {
    /// The root of a document.
    pub fn new(document: Arc<Document>) -> Self {
        Self { document: Some(document), ..Self::default() }
    }

    /// A position below this one. It need not exist: its line is that of the nearest that does.
    pub fn at(&self, location: &Location<'_>) -> Self {
        match *location {
            Location::Root => self.clone(),
            Location::Property(parent, key) | Location::Key(parent, key) => {
                self.at(parent).key(key)
            }
            Location::Index(parent, index) => self.at(parent).index(index),
        }
    }

    /// The origin of a field of the object here.
    pub fn key(&self, key: &str) -> Self {
        self.below(Segment::Key(key.into()))
    }

    /// The origin of an item of the list here.
    pub fn index(&self, index: usize) -> Self {
        self.below(Segment::Index(index))
    }

    fn below(&self, step: Segment) -> Self {
        let mut origin = self.clone();
        origin.last = Some(Arc::new(PathLink { parent: origin.last.take(), step }));
        origin
    }

    pub(crate) fn of_kind(self, kind: &str) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }

    pub(crate) fn of_version(self, version: &str) -> Self {
        Self { version: Some(version.into()), ..self }
    }

    /// Whether this is the root of its document.
    pub(super) fn is_whole_document(&self) -> bool {
        self.last.is_none()
    }

    /// The input, as messages name it.
    pub fn file(&self) -> Option<&Path> {
        Some(Path::new(&self.document.as_ref()?.source.name))
    }

    /// The file, if a search came across it. The user may not know that it is there.
    pub fn found_file(&self) -> Option<&Path> {
        self.file().filter(|_| self.document.as_ref().is_some_and(|it| it.source.found_in_folder))
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.place().error(message)
    }

    /// A warning at this origin.
    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        self.place().warning(message)
    }

    /// The way here from the root of the document.
    pub(crate) fn path(&self) -> Pointer {
        let links = std::iter::successors(self.last.as_deref(), |link| link.parent.as_deref());
        let mut path = Pointer(links.map(|link| link.step.clone()).collect());
        path.0.reverse();
        path
    }

    /// The file, line and schema path, as far as they are known.
    pub fn place(&self) -> Place {
        let Some(document) = &self.document else { return Place::default() };
        let path = self.path();
        let mut place = document.place(document.outline().nearest(&path.0).0.start());
        place.path = self.last.is_some().then(|| path.to_string());
        place.kind = self.kind.as_deref().map(str::to_owned);
        place.version = self.version.as_deref().map(str::to_owned);
        place
    }
}

/// `file:line`.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { file, line, .. } = self.place();
        write!(f, "{}:{}", file.unwrap_or_default(), line.unwrap_or(1))
    }
}
