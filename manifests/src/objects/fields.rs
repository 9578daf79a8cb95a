//! Finds where a field of an object was written.

use crdsmith_compiler::Place;
use crdsmith_compiler::load::{Outline, document::Document, tape::Node};
use crdsmith_engine::Pointer;

/// The places of the keys and items of one object, for messages.
pub(crate) struct FieldPlaces<'a> {
    document: &'a Document,
    root: Node<'a>,
    outline: Outline,
}

impl<'a> FieldPlaces<'a> {
    pub(super) fn of(root: Node<'a>, document: &'a Document) -> Self {
        Self { document, root, outline: Outline::of(root) }
    }

    /// The place of a field's key, or of the nearest above it that was written.
    pub fn key_place(&self, path: &Pointer) -> Place {
        self.document.place(self.outline.nearest(&path.0).0.start())
    }

    /// The place of a field's value, if that is a scalar beside its key. Otherwise its key's.
    pub fn place(&self, path: &Pointer) -> Place {
        let (spot, exists) = self.outline.nearest(&path.0);
        let (start, value) = (spot.start(), spot.value(self.root));
        let text = self.document.text();
        let is_beside = exists
            && value.text().is_some()
            && text.get(start..value.offset).is_some_and(|between| !between.contains('\n'))
            && text[value.offset..].starts_with(|c: char| !c.is_whitespace() && c != ':');
        self.document.place(if is_beside { value.offset } else { start })
    }

    /// The line of a scalar field, if nothing else is on that line. It is safe to quote even from a
    /// document that has secrets, provided that the caller knows this field to be none.
    pub fn own_line(&self, path: &Pointer) -> Option<String> {
        let (spot, true) = self.outline.nearest(&path.0) else { return None };
        let (key, value) = (path.last_key()?, spot.value(self.root));
        let line = self.document.place_with_line(value.offset).source_line?;
        let (name, scalar) = line.split_once(':')?;
        let is_bare =
            |written: &str, text: &str| text == written.trim_matches([' ', ',', '"', '\'']);
        (is_bare(name.trim_start_matches([' ', '-']), key) && is_bare(scalar, value.text()?))
            .then_some(line)
    }
}
