//! Remembers where a value came from, and finds its line when a message needs it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::{fmt, path::Path, sync::Arc};

use crdsmith_engine::{Location, Segment};

use super::document::Document;
use super::tape::{Node, Tape};
use crate::{Diagnostic, Place};

/// A position in an input document, with the kind and version that it belongs to.
///
/// Every node of a schema has one, so it shares all but its last step with its parent's. The
/// default is nowhere, for a node that no input has.
#[derive(Clone, Default)]
pub struct Origin {
    document: Option<Arc<Document>>,
    /// `None` at the root of the document.
    last: Option<Arc<Link>>,
    kind: Option<Arc<str>>,
    version: Option<Arc<str>>,
}

/// A [`Location`] that owns its steps.
struct Link {
    parent: Option<Arc<Link>>,
    step: Segment,
}

/// Calls `visit` with the location that ends in `link`.
fn locate(link: Option<&Link>, visit: &mut dyn FnMut(&Location<'_>)) {
    let Some(Link { parent, step }) = link else { return visit(&Location::Root) };
    locate(parent.as_deref(), &mut |parent| match step {
        Segment::Key(key) => visit(&Location::Property(parent, key)),
        Segment::Index(index) => visit(&Location::Index(parent, *index)),
    });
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
        origin.last = Some(Arc::new(Link { parent: origin.last.take(), step }));
        origin
    }

    pub(crate) fn of_kind(self, kind: &str) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }

    pub(crate) fn of_version(self, version: &str) -> Self {
        Self { version: Some(version.into()), ..self }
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

    /// The file, line and schema path, as far as they are known.
    pub fn place(&self) -> Place {
        let mut place = Place::default();
        let Some(document) = &self.document else { return place };
        locate(self.last.as_deref(), &mut |location| {
            place = document.place(document.outline().offset(location));
            place.path = self.last.is_some().then(|| location.to_string());
        });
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

/// The byte offset of every key and item of a document, sorted by a hash of its path.
pub struct Outline(Vec<(u64, usize)>);

const ROOT: u64 = 0;

fn below(parent: u64, step: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((parent, step))
}

/// How many values a node has, with itself.
fn values(node: Node<'_>) -> usize {
    let is_map = usize::from(node.is_map());
    1 + node.items().skip(is_map).step_by(1 + is_map).map(values).sum::<usize>()
}

impl Outline {
    pub fn of(tape: &Tape) -> Self {
        let mut outline = Self(Vec::new());
        if let Some(root) = tape.root() {
            // To grow it by doubling would take three times the room, for a long `List`.
            outline.0.reserve_exact(values(root));
            outline.add(ROOT, root.offset, root);
        }
        outline.0.sort_unstable();
        outline
    }

    fn add(&mut self, path: u64, offset: usize, node: Node<'_>) {
        self.0.push((path, offset));
        node.for_each_entry(&mut |key, value| {
            self.add(below(path, key.to_key()), key.offset, value);
        });
        for (index, item) in node.items().take_while(|_| node.is_list()).enumerate() {
            self.add(below(path, index), item.offset, item);
        }
    }

    /// Of a key that is written twice, this finds the later, which is the one that counts.
    fn find(&self, path: u64) -> Option<usize> {
        let (found, offset) = self.0[..self.0.partition_point(|(hash, _)| *hash <= path)].last()?;
        (*found == path).then_some(*offset)
    }

    /// The offset of as much of a location as exists.
    fn offset(&self, location: &Location<'_>) -> usize {
        self.follow(location).1
    }

    /// The hash of a location, and its offset or that of the nearest around it.
    fn follow(&self, location: &Location<'_>) -> (u64, usize) {
        let (path, outer) = match *location {
            Location::Root => (ROOT, 0),
            Location::Property(parent, key) | Location::Key(parent, key) => {
                let (parent, offset) = self.follow(parent);
                (below(parent, key), offset)
            }
            Location::Index(parent, index) => {
                let (parent, offset) = self.follow(parent);
                (below(parent, index), offset)
            }
        };
        (path, self.find(path).unwrap_or(outer))
    }
}
