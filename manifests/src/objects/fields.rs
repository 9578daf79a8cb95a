//! Finds where a field of an object was written.

use crdsmith_compiler::Place;
use crdsmith_compiler::load::{document::Document, tape::Node};
use crdsmith_engine::{Pointer, Segment};
use foldhash::HashMap;

/// Every key and item of one object.
pub(crate) struct Fields<'a> {
    document: &'a Document,
    /// The root comes first.
    all: Vec<Field<'a>>,
    /// Indexes into `all`, by the index of the field's parent and the step from there.
    children: HashMap<(usize, Segment), usize>,
}

struct Field<'a> {
    /// The root and items have none.
    key: Option<Node<'a>>,
    value: Node<'a>,
}

impl<'a> Fields<'a> {
    pub(super) fn of(root: Node<'a>, document: &'a Document) -> Self {
        let mut fields = Self { document, all: Vec::new(), children: HashMap::default() };
        fields.add(Field { key: None, value: root });
        fields
    }

    /// Adds a field with all that is in it, and returns its index.
    fn add(&mut self, field: Field<'a>) -> usize {
        let (index, node) = (self.all.len(), field.value);
        self.all.push(field);
        // Of a key that is written twice, the later counts.
        node.for_each_entry(&mut |key, value| {
            let child = self.add(Field { key: Some(key), value });
            self.children.insert((index, Segment::Key(key.to_key())), child);
        });
        for (position, value) in node.items().take_while(|_| node.is_list()).enumerate() {
            let child = self.add(Field { key: None, value });
            self.children.insert((index, Segment::Index(position)), child);
        }
        index
    }

    /// The field at a path and `true`, or else the nearest above it and `false`.
    fn nearest(&self, path: &Pointer) -> (usize, bool) {
        let found = path.0.iter().try_fold(0, |parent, segment| {
            self.children.get(&(parent, segment.clone())).copied().ok_or(parent)
        });
        found.map_or_else(|nearest| (nearest, false), |index| (index, true))
    }

    /// The place of a field's key, or of the nearest above it that was written.
    pub fn key_place(&self, path: &Pointer) -> Place {
        let Field { key, value } = self.all[self.nearest(path).0];
        self.document.place(key.unwrap_or(value).offset)
    }

    /// The place of a field's value, if that is a scalar beside its key. Otherwise its key's.
    pub fn place(&self, path: &Pointer) -> Place {
        let (index, exists) = self.nearest(path);
        let Field { key, value } = self.all[index];
        let start = key.unwrap_or(value).offset;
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
        let (index, true) = self.nearest(path) else { return None };
        let Field { key, value } = self.all[index];
        let line = self.document.place_with_line(value.offset).source_line?;
        let (name, scalar) = line.split_once(':')?;
        let is_bare = |written: &str, node: Node<'_>| {
            node.text() == Some(written.trim_matches([' ', ',', '"', '\'']))
        };
        (is_bare(name.trim_start_matches([' ', '-']), key?) && is_bare(scalar, value))
            .then_some(line)
    }
}
