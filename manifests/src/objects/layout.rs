//! Where each key and item of a document is written, for a caller that edits its text.

use std::fmt;
use std::sync::Arc;

use crdsmith_compiler::load::document::{Document, Span};
use crdsmith_compiler::load::limits::{Budget, Limit};
use crdsmith_compiler::load::source::{Position, Source};
use crdsmith_compiler::load::tape::Node;
use crdsmith_engine::schema::Schema;
use serde_json::Value;

/// The way to one value in a document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Pointer(pub Vec<Segment>);

/// One step of a [`Pointer`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    Key(String),
    Index(usize),
}

impl Pointer {
    pub fn join(&self, rest: &[Segment]) -> Self {
        Self([&self.0, rest].concat())
    }

    pub fn key(&self, key: &str) -> Self {
        self.join(&[Segment::Key(key.to_owned())])
    }

    pub fn index(&self, index: usize) -> Self {
        self.join(&[Segment::Index(index)])
    }

    /// What holds the value, and the last step.
    pub fn split(&self) -> Option<(Self, &Segment)> {
        self.0.split_last().map(|(last, parent)| (Self(parent.to_vec()), last))
    }

    pub fn get<'v>(&self, root: &'v Value) -> Option<&'v Value> {
        self.0.iter().try_fold(root, |value, segment| match segment {
            Segment::Key(key) => value.get(key),
            Segment::Index(index) => value.get(index),
        })
    }

    /// The schema of the value, if `root` declares it.
    pub fn schema<'s>(&self, root: &'s Schema<'s>) -> Option<&'s Schema<'s>> {
        self.0.iter().try_fold(root, |schema, segment| match segment {
            Segment::Key(key) => schema.child(key),
            Segment::Index(_) => schema.items,
        })
    }

    pub fn get_mut<'v>(&self, root: &'v mut Value) -> Option<&'v mut Value> {
        self.0.iter().try_fold(root, |value, segment| match segment {
            Segment::Key(key) => value.get_mut(key),
            Segment::Index(index) => value.get_mut(index),
        })
    }
}

/// As the server writes it: `spec.ports[0].name`.
impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(depth, segment)| match segment {
            Segment::Key(key) if depth == 0 => f.write_str(key),
            Segment::Key(key) => write!(f, ".{key}"),
            Segment::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// One document, as kubectl reads it and as it is laid out.
pub(crate) struct Layout {
    pub value: Value,
    /// The root, and every key and item, in the order of the value's text. What an alias or a merge
    /// brings in has the offsets of its anchor.
    pub entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub pointer: Pointer,
    /// The byte at which its key starts, or else its value.
    pub start: usize,
    /// The byte at which its value starts, if that is a map.
    pub map_start: Option<usize>,
}

impl Layout {
    /// Returns nothing if the text is not one document.
    pub fn of(text: &str, is_json: bool) -> Option<Self> {
        let source = Source::new(String::new(), text.to_owned(), false, Position::default());
        let document = Document::new(&Arc::new(source), Span { range: 0..text.len(), is_json });
        let mut tape = document.parse(&Budget::new(Limit::ListNodes)).ok()?;
        tape.keeps_floats = is_json;
        let root = tape.root()?;
        let mut layout = Self { value: root.to_value(&mut |_, _| {}), entries: Vec::new() };
        layout.add(Pointer::default(), root.offset, root);
        Some(layout)
    }

    fn add(&mut self, pointer: Pointer, start: usize, node: Node<'_>) {
        let map_start = node.is_map().then_some(node.offset);
        self.entries.push(Entry { pointer: pointer.clone(), start, map_start });
        node.for_each_entry(&mut |key, value| {
            self.add(pointer.key(&key.to_key()), key.offset, value)
        });
        for (index, item) in node.items().take_while(|_| node.is_list()).enumerate() {
            self.add(pointer.index(index), item.offset, item);
        }
    }
}
