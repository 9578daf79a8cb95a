//! Where each key and item of a document is written, for a caller that edits its text.

use std::sync::Arc;

use crdsmith_compiler::load::Outline;
use crdsmith_compiler::load::document::{Document, Span};
use crdsmith_compiler::load::limits::{Budget, Limit};
use crdsmith_compiler::load::source::{SourceText, TextPosition};
use crdsmith_compiler::load::tape::Node;
use crdsmith_engine::Pointer;
use serde_json::Value;

/// One document, as kubectl reads it and as it is laid out.
pub(crate) struct DocumentLayout {
    pub value: Value,
    /// The root, and every key and item, in the order of the value's text. What an alias or a merge
    /// brings in has the offsets of its anchor.
    pub entries: Vec<WrittenField>,
    /// Finds one of them by its path.
    pub outline: Outline,
}

pub(crate) struct WrittenField {
    pub pointer: Pointer,
    /// The byte at which its key starts, or else its value.
    pub start: usize,
    /// The byte at which its value starts, if that is a map.
    pub map_start: Option<usize>,
}

impl DocumentLayout {
    /// Returns nothing if the text is not one document.
    pub fn of(text: &str, is_json: bool) -> Option<Self> {
        let source =
            SourceText::new(String::new(), text.to_owned(), false, TextPosition::default());
        let document = Document::new(&Arc::new(source), Span { range: 0..text.len(), is_json });
        let mut tape = document.parse(&Budget::new(Limit::ListNodes)).ok()?;
        tape.keeps_floats = is_json;
        let root = tape.root()?;
        let mut layout = Self {
            value: root.to_value(&mut |_, _| {}),
            entries: Vec::new(),
            outline: Outline::of(root),
        };
        layout.add(Pointer::default(), root.offset, root);
        Some(layout)
    }

    fn add(&mut self, pointer: Pointer, start: usize, node: Node<'_>) {
        let map_start = node.is_map().then_some(node.offset);
        self.entries.push(WrittenField { pointer: pointer.clone(), start, map_start });
        node.for_each_child(&mut |step, start, child| {
            self.add(pointer.join(&[step]), start, child)
        });
    }
}
