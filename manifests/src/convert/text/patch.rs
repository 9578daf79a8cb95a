//! Edits a YAML document in place, so that what keeps its value keeps its text.

use std::collections::{BTreeMap, HashMap};

use crdsmith_engine::{Pointer, Segment};
use serde_json::{Map, Value};
use yaml_edit::{Document, Mapping, Sequence, YamlFile, YamlNode};

use super::print::{KeyOrder, escaped};
use crate::objects::DocumentLayout;

/// The text with `new` for its value, as far as the editor knows. It reads YAML 1.2 and sees no
/// merged keys, so the caller must check the result.
///
/// The value is the one `at` a place in its document. `find` finds its node below the text's root.
pub(super) fn patch(
    text: &str,
    find: impl Fn(YamlNode) -> Option<YamlNode>,
    at: &Pointer,
    [old, new]: [&Value; 2],
    order: &KeyOrder<'_>,
) -> Option<String> {
    let (file, copy) = (text.parse::<YamlFile>().ok()?, text.parse::<YamlFile>().ok()?);
    let mut patcher = Patcher { order, leaving: HashMap::new() };
    patcher.note_leaving(&find(root(&copy.document()?)?)?, None, old, new);
    patcher.edit(&find(root(&file.document()?)?)?, at, old, new)?;
    Some(file.to_string())
}

pub(super) fn root(document: &Document) -> Option<YamlNode> {
    let collection = document.as_mapping().map(YamlNode::Mapping);
    let collection = collection.or_else(|| document.as_sequence().map(YamlNode::Sequence));
    collection.or_else(|| document.as_scalar().map(YamlNode::Scalar))
}

struct Patcher<'a> {
    order: &'a KeyOrder<'a>,
    /// The text of each value that leaves its place, to use again where it arrives.
    leaving: HashMap<(Option<String>, &'a Value), YamlNode>,
}

impl<'a> Patcher<'a> {
    fn note_leaving(&mut self, node: &YamlNode, key: Option<&str>, old: &'a Value, new: &Value) {
        if old == new || old.is_null() || node.is_alias() {
            return;
        }
        self.leaving.entry(identity(key, old)).or_insert_with(|| node.clone());
        for (key, (_, child)) in node.as_mapping().map(entries).unwrap_or_default() {
            self.note_leaving(&child, Some(&key), &old[&key], &new[&key]);
        }
        for (index, child) in node.as_sequence().into_iter().flat_map(Sequence::values).enumerate()
        {
            self.note_leaving(&child, None, &old[index], &new[index]);
        }
    }

    /// Returns whether the node now has the new value. If not, its parent must replace it.
    fn edit(&self, node: &YamlNode, at: &Pointer, old: &Value, new: &Value) -> Option<bool> {
        match (node, old, new) {
            _ if old == new => {}
            (YamlNode::Mapping(mapping), Value::Object(old), Value::Object(new))
                if !new.is_empty() =>
            {
                self.edit_mapping(mapping, at, old, new)?;
            }
            (YamlNode::Sequence(sequence), Value::Array(old), Value::Array(new))
                if old.len() == new.len() =>
            {
                let items = Vec::from_iter(sequence.values());
                for (index, (item, (old, new))) in items.iter().zip(old.iter().zip(new)).enumerate()
                {
                    if !self.edit(item, &at.index(index), old, new)? {
                        sequence.set(index, self.build(&at.index(index), new)?);
                    }
                }
            }
            _ => return Some(false),
        }
        Some(true)
    }

    fn edit_mapping(
        &self,
        mapping: &Mapping,
        at: &Pointer,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
    ) -> Option<()> {
        let written = entries(mapping);
        let mut gone = Vec::from_iter(old.iter().filter(|(key, _)| !new.contains_key(*key)));
        for (key, value) in self.order.sorted(at, new) {
            let former = old.get_key_value(key).or_else(|| {
                let is_alike = |name: &str| strsim::jaro_winkler(name, key) > 0.8;
                let index = (gone.iter().position(|(_, was)| *was == value))
                    .or_else(|| gone.iter().position(|(name, _)| is_alike(name)))
                    .or_else(|| gone.iter().position(|(_, was)| is_shaped_alike(was, value)));
                Some(gone.remove(index?))
            });
            let at = at.key(key);
            match former.map(|(name, was)| (name, was, written.get(name))) {
                Some((name, was, _)) if name == key && was == value => {}
                Some((name, was, Some((written_key, node)))) => {
                    if !self.edit(node, &at, was, value)? {
                        mapping.set(written_key, self.build(&at, value)?);
                    }
                    // A renamed field keeps its line.
                    if name != key {
                        mapping.rename_key(written_key, scalar(&key.as_str().into())?);
                    }
                }
                _ => mapping.set(scalar(&key.as_str().into())?, self.build(&at, value)?),
            }
        }
        for (name, _) in gone {
            mapping.remove(&written.get(name)?.0);
        }
        Some(())
    }

    /// A node for a value that was not in this place before.
    fn build(&self, at: &Pointer, value: &Value) -> Option<YamlNode> {
        let key = match at.0.last() {
            Some(Segment::Key(key)) => Some(key.as_str()),
            _ => None,
        };
        if let Some(node) = self.leaving.get(&identity(key, value)) {
            return Some(node.clone());
        }
        match value {
            Value::Object(fields) => {
                let mapping = Mapping::new_pending_block();
                for (key, field) in self.order.sorted(at, fields) {
                    mapping.set(scalar(&key.as_str().into())?, self.build(&at.key(key), field)?);
                }
                Some(YamlNode::Mapping(mapping))
            }
            Value::Array(items) => {
                let sequence = Sequence::new_pending_block();
                for (index, item) in items.iter().enumerate() {
                    sequence.push(self.build(&at.index(index), item)?);
                }
                Some(YamlNode::Sequence(sequence))
            }
            _ => scalar(value),
        }
    }
}

/// What a value that leaves is known by. A number or a boolean has many equals, and a spelling such
/// as `0644` may suit only its own field, so its key counts too.
fn identity<'v>(key: Option<&str>, value: &'v Value) -> (Option<String>, &'v Value) {
    (key.filter(|_| value.is_number() || value.is_boolean()).map(str::to_owned), value)
}

/// Whether one list or map could be the other, with changes inside it.
fn is_shaped_alike(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => old.len() == new.len(),
        (Value::Object(old), Value::Object(new)) => old.keys().any(|key| new.contains_key(key)),
        _ => false,
    }
}

/// The key and value of each entry, by its name.
pub(super) fn entries(mapping: &Mapping) -> BTreeMap<String, (YamlNode, YamlNode)> {
    let named = |(key, value): (YamlNode, _)| Some((key.as_scalar()?.as_string(), (key, value)));
    mapping.iter().filter_map(named).collect()
}

fn scalar(value: &Value) -> Option<YamlNode> {
    root(&scalar_text(value).parse().ok()?)
}

/// A scalar, with quotes unless it is a simple word or path that kubectl reads as that same text.
pub(super) fn scalar_text(value: &Value) -> String {
    let is_word = |text: &&str| {
        text.starts_with(|it: char| it.is_alphanumeric() || it == '/')
            && text.chars().all(|it| it.is_ascii_alphanumeric() || "._/-".contains(it))
            && DocumentLayout::of(text, false).is_some_and(|plain| plain.value == *value)
    };
    value.as_str().filter(is_word).map_or_else(|| escaped(&value.to_string()), str::to_owned)
}
