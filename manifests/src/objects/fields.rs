//! Finds where the field that a server's message names was written.
//!
//! Such paths cannot be parsed, since keys may hold dots and brackets: `a.b.c` and `a[b.c]` both
//! name the key `b.c` of `a`. So paths and keys alike are cut into words at those marks, and a field
//! is known by its words: `a`, `b`, `c`. A path is followed one word at a time, and the last field
//! on the way is the nearest that exists.

use std::hash::BuildHasher;

use crdsmith_compiler::Place;
use crdsmith_compiler::load::{document::Document, tape::Node};
use foldhash::{HashMap, fast::RandomState};

/// One step from an object's root towards a field.
pub enum Step {
    Key(String),
    Item,
}

/// Every key and item of one object.
pub struct Fields<'a> {
    document: &'a Document,
    /// The root comes first.
    all: Vec<Field<'a>>,
    /// Indexes into `all`, by a hash of the words of each path.
    by_words: HashMap<u64, usize>,
    hasher: RandomState,
}

struct Field<'a> {
    parent: usize,
    /// The root and items have none.
    key: Option<Node<'a>>,
    value: Node<'a>,
}

impl<'a> Fields<'a> {
    pub(super) fn of(root: Node<'a>, document: &'a Document) -> Self {
        let (all, by_words, hasher) = Default::default();
        let mut fields = Self { document, all, by_words, hasher };
        fields.add(0, Field { parent: 0, key: None, value: root });
        fields
    }

    fn add(&mut self, words: u64, field: Field<'a>) {
        let (parent, node) = (self.all.len(), field.value);
        if *self.by_words.entry(words).or_insert(parent) != parent {
            return;
        }
        self.all.push(field);
        let mut entries = Vec::new();
        node.for_each_entry(&mut |key, value| entries.push((key, value)));
        // Of a key that is written twice, the later counts.
        for (key, value) in entries.into_iter().rev() {
            let words = self.follow(words, &key.to_key()).last().unwrap_or(words);
            self.add(words, Field { parent, key: Some(key), value });
        }
        for (index, value) in node.items().take_while(|_| node.is_list()).enumerate() {
            let words = self.follow(words, &index.to_string()).last().unwrap_or(words);
            self.add(words, Field { parent, key: None, value });
        }
    }

    /// The hash after each word of a path.
    fn follow(&self, start: u64, path: &str) -> impl Iterator<Item = u64> {
        let words = path.split(['.', '[', ']']).filter(|word| !word.is_empty());
        words.scan(start, |hash, word| {
            *hash = self.hasher.hash_one((*hash, word));
            Some(*hash)
        })
    }

    /// The field at a path and `true`, or else the nearest above it and `false`.
    fn nearest(&self, path: &str) -> (usize, bool) {
        self.follow(0, path).fold((0, true), |(nearest, _), words| {
            self.by_words.get(&words).map_or((nearest, false), |found| (*found, true))
        })
    }

    /// The place of a field's key, or of the nearest above it that was written.
    pub fn key_place(&self, path: &str) -> Place {
        let Field { key, value, .. } = self.all[self.nearest(path).0];
        self.document.place(key.unwrap_or(value).offset)
    }

    /// The place of a field's value, if that is a scalar beside its key. Otherwise its key's.
    pub fn place(&self, path: &str) -> Place {
        let (index, exists) = self.nearest(path);
        let Field { key, value, .. } = self.all[index];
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
    pub fn own_line(&self, path: &str) -> Option<String> {
        let (index, true) = self.nearest(path) else { return None };
        let Field { key, value, .. } = self.all[index];
        let line = self.document.place_with_line(value.offset).source_line?;
        let (name, scalar) = line.split_once(':')?;
        let is_bare = |written: &str, node: Node<'_>| {
            node.text() == Some(written.trim_matches([' ', ',', '"', '\'']))
        };
        (is_bare(name.trim_start_matches([' ', '-']), key?) && is_bare(scalar, value))
            .then_some(line)
    }

    /// The way to the field at a path, if it was written.
    pub fn steps(&self, path: &str) -> Option<Vec<Step>> {
        let (mut index, true) = self.nearest(path) else { return None };
        let mut steps = Vec::new();
        while index != 0 {
            let field = &self.all[index];
            steps.push(field.key.map_or(Step::Item, |key| Step::Key(key.to_key())));
            index = field.parent;
        }
        steps.reverse();
        Some(steps)
    }
}
