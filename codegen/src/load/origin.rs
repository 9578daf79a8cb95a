//! Remembers where a value came from, and finds its line when a message needs it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::{fmt, sync::Arc};

use super::tape::{Node, Tape};
use super::{document::Document, limits::Budget};
use crate::{Diagnostic, Place};

/// One step of a path within a document.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

/// A position in an input document, with the kind and version that it belongs to.
#[derive(Clone)]
pub(crate) struct Origin {
    document: Arc<Document>,
    steps: Vec<Step>,
    kind: Option<String>,
    version: Option<String>,
}

impl Origin {
    pub(super) fn new(document: Arc<Document>) -> Self {
        Self { document, steps: Vec::new(), kind: None, version: None }
    }

    /// A position below this one. It need not exist: its line is that of the nearest that does.
    pub fn join(&self, steps: impl IntoIterator<Item = Step>) -> Self {
        let mut origin = self.clone();
        origin.steps.extend(steps);
        origin
    }

    pub fn key(&self, key: &str) -> Self {
        self.join([Step::Key(key.to_owned())])
    }

    pub fn index(&self, index: usize) -> Self {
        self.join([Step::Index(index)])
    }

    pub fn of_kind(mut self, kind: &str) -> Self {
        self.kind = Some(kind.to_owned());
        self
    }

    pub fn of_version(mut self, version: &str) -> Self {
        self.version = Some(version.to_owned());
        self
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.place().error(message)
    }

    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        self.place().warning(message)
    }

    pub fn place(&self) -> Place {
        let mut place = self.document.place(self.document.outline().offset(&self.steps));
        let path: String = (self.steps.iter())
            .map(|step| match step {
                Step::Key(key) => format!(".{key}"),
                Step::Index(index) => format!("[{index}]"),
            })
            .collect();
        place.path = (!path.is_empty()).then(|| path.trim_start_matches('.').to_owned());
        place.kind.clone_from(&self.kind);
        place.version.clone_from(&self.version);
        place
    }
}

/// `file:line`.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.document.source.name, self.place().line.unwrap_or(1))
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.fmt(f)
    }
}

/// The byte offset of every key and item of a document, sorted by a hash of its path.
pub(super) struct Outline(Vec<(u64, usize)>);

const ROOT: u64 = 0;

fn below(parent: u64, step: &Step) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((parent, step))
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self(Vec::new());
        if let Some(root) = Tape::parse(text, &Budget::default()).unwrap_or_default().root() {
            outline.add(ROOT, root.offset, root);
        }
        outline.0.sort_unstable();
        outline
    }

    fn add(&mut self, path: u64, offset: usize, node: Node<'_>) {
        self.0.push((path, offset));
        node.for_each_entry(&mut |key, value| {
            self.add(below(path, &Step::Key(key.to_key())), key.offset, value);
        });
        for (index, item) in node.items().take_while(|_| node.is_list()).enumerate() {
            self.add(below(path, &Step::Index(index)), item.offset, item);
        }
    }

    /// Of a key that is written twice, this finds the later, which is the one that counts.
    fn find(&self, path: u64) -> Option<usize> {
        let (found, offset) = self.0[..self.0.partition_point(|(hash, _)| *hash <= path)].last()?;
        (*found == path).then_some(*offset)
    }

    /// The offset of as much of a path as exists.
    fn offset(&self, steps: &[Step]) -> usize {
        let mut path = ROOT;
        let offsets = steps.iter().map_while(|step| {
            path = below(path, step);
            self.find(path)
        });
        offsets.last().or(self.find(ROOT)).unwrap_or(0)
    }
}
