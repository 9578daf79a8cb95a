//! Edits a part of a YAML document, so that what keeps its value keeps its text.
//!
//! The parser's tree only says where each key and value is written. The new text is put together from
//! slices of the old in one pass, because each change to the tree would copy the lists and maps around it.

use std::cmp;
use std::collections::{HashMap, HashSet, VecDeque};

use crdsmith_engine::Pointer;
use serde_json::{Map, Value};
use yaml_edit::{Mapping, Sequence, YamlNode};

use super::fragment::{Fragment, Surroundings, scalar_like, scalar_text};
use super::print::KeyOrder;
use super::spans::{self, WrittenEntry, span};

/// How many of the fields that leave a map are compared with each new one, to find a renamed field.
const MOST_CANDIDATES: usize = 100;

/// The text to put in the [`span`] of a list or map of `text`, to give it the value `new`. The parser
/// reads YAML 1.2 and sees no merged keys, so the caller must check the result.
///
/// The node is the one `at` a place in its document. Returns nothing if only its parent can change it.
pub(super) fn patch(
    text: &str,
    node: &YamlNode,
    at: &Pointer,
    [old, new]: [&Value; 2],
    order: &KeyOrder<'_>,
) -> Option<String> {
    let (mut patcher, around) =
        (Patcher { text, order, leaving: HashMap::new() }, Surroundings::default());
    patcher.note_leaving(node, around, None, [old, new]);
    patcher.edit(node, around, at, [old, new])
}

struct Patcher<'a> {
    text: &'a str,
    order: &'a KeyOrder<'a>,
    /// The text of each value that leaves its place, to use again where it arrives.
    leaving: HashMap<(Option<String>, &'a Value), Fragment<'a>>,
}

impl<'a> Patcher<'a> {
    fn note_leaving(
        &mut self,
        node: &YamlNode,
        around: Surroundings,
        key: Option<&str>,
        [old, new]: [&'a Value; 2],
    ) {
        if old == new || old.is_null() || node.is_alias() {
            return;
        }
        let (text, inside) = (self.text, around.inside(self.text, node));
        self.leaving.entry(identity(key, old)).or_insert_with(|| Fragment::of(text, node, around));
        for entry in node.as_mapping().map(|it| spans::entries(text, it)).unwrap_or_default() {
            let name = entry.name.as_str();
            self.note_leaving(&entry.value, inside, Some(name), [&old[name], &new[name]]);
        }
        for (index, item) in node.as_sequence().into_iter().flat_map(Sequence::values).enumerate() {
            self.note_leaving(&item, inside, None, [&old[index], &new[index]]);
        }
    }

    /// The new text for a node's span, unless the node has to be replaced whole.
    fn edit(
        &self,
        node: &YamlNode,
        around: Surroundings,
        at: &Pointer,
        [old, new]: [&Value; 2],
    ) -> Option<String> {
        let (whole, inside) = (span(self.text, node), around.inside(self.text, node));
        let written = &self.text[whole.clone()];
        match (node, old, new) {
            _ if old == new => Some(written.to_owned()),
            (YamlNode::Mapping(mapping), Value::Object(old), Value::Object(new))
                if !new.is_empty() =>
            {
                self.edit_mapping(mapping, inside, at, [old, new])
            }
            (YamlNode::Sequence(sequence), Value::Array(old), Value::Array(new))
                if old.len() == new.len() =>
            {
                let (mut edited, mut copied) = (String::new(), whole.start);
                for (index, (item, (old, new))) in
                    sequence.values().zip(old.iter().zip(new)).enumerate()
                {
                    let (at, range) = (at.index(index), span(self.text, &item));
                    if old != new {
                        edited += self.text.get(copied..range.start)?;
                        edited += &self
                            .edit(&item, inside, &at, [old, new])
                            .unwrap_or_else(|| self.build(inside, &at, new).text.into_owned());
                        copied = range.end;
                    }
                }
                Some(edited + self.text.get(copied..whole.end)?)
            }
            (YamlNode::Scalar(_), _, Value::String(_))
                if written.starts_with(['"', '\''])
                    && !self.leaving.contains_key(&identity(None, new)) =>
            {
                Some(scalar_like(written, new))
            }
            _ => None,
        }
    }

    fn edit_mapping(
        &self,
        mapping: &Mapping,
        inside: Surroundings,
        at: &Pointer,
        [old, new]: [&Map<String, Value>; 2],
    ) -> Option<String> {
        let written = spans::entries(self.text, mapping);
        let names = HashSet::<_>::from_iter(written.iter().map(|entry| entry.name.as_str()));
        let mut gone = VecDeque::from_iter(old.iter().filter(|(key, _)| !new.contains_key(*key)));
        // A renamed field keeps its line.
        let (mut successors, mut added) = (HashMap::new(), Vec::new());
        for (key, value) in self.order.sorted(at, new) {
            match old.get_key_value(key).or_else(|| take_former(&mut gone, key, value)) {
                Some((name, _)) if names.contains(name.as_str()) => {
                    successors.insert(name, (key, value));
                }
                Some(merged) if merged == (key, value) => {}
                _ => added.push(self.new_entry(inside, at, key, value)),
            }
        }

        let whole = span(self.text, &YamlNode::Mapping(mapping.clone()));
        // Only `{}` has no entry.
        let start = written.first().map_or(whole.start + 1, |entry| entry.key.start);
        let (mut body, mut gap, mut end) = (String::new(), "", start);
        for entry in &written {
            // Of the gaps around an entry that goes, the taller stays, so a blank line still parts two groups.
            let before = self.text.get(end..entry.key.start)?;
            gap = cmp::max_by_key(gap, before, |it| it.matches('\n').count());
            end = entry.end;
            let text = match (old.get(&entry.name), successors.get(&entry.name)) {
                (Some(was), Some((key, value))) => {
                    self.edit_entry(entry, inside, at, key, [was, value])?
                }
                (Some(_), None) => continue,
                // A merge, or a key that kubectl reads as another.
                (None, _) => self.text[entry.key.start..end].to_owned(),
            };
            body.extend([if body.is_empty() { "" } else { gap }, &text]);
            gap = "";
        }
        let entries = Some(body).filter(|it| !it.is_empty()).into_iter().chain(added);
        let body = Vec::from_iter(entries).join(&inside.separator());
        Some([self.text.get(whole.start..start)?, &body, self.text.get(end..whole.end)?].concat())
    }

    /// An entry of the map `at` a place, with `key` for its key and `new` for its value.
    fn edit_entry(
        &self,
        entry: &WrittenEntry,
        inside: Surroundings,
        at: &Pointer,
        key: &str,
        [old, new]: [&Value; 2],
    ) -> Option<String> {
        let written = &self.text[entry.key.clone()];
        let head =
            if entry.name == key { written.to_owned() } else { scalar_like(written, &key.into()) };
        if old == new {
            return Some(head + self.text.get(entry.key.end..entry.end)?);
        }
        let at = at.key(key);
        Some(match self.edit(&entry.value, inside, &at, [old, new]) {
            Some(value) => {
                head + self.text.get(entry.key.end..span(self.text, &entry.value).start)? + &value
            }
            None => head + &self.build(inside, &at, new).after_key(),
        })
    }

    fn new_entry(&self, inside: Surroundings, at: &Pointer, key: &str, value: &Value) -> String {
        scalar_text(&key.into()) + &self.build(inside, &at.key(key), value).after_key()
    }

    /// The text for a value that was not in this place before.
    fn build(&self, around: Surroundings, at: &Pointer, value: &Value) -> Fragment<'static> {
        let left = self.leaving.get(&identity(at.last_key(), value));
        if let Some(moved) = left.and_then(|fragment| fragment.moved(around)) {
            return moved;
        }
        let inside = around.nested();
        match value {
            Value::Object(fields) => {
                let fields = self.order.sorted(at, fields).into_iter();
                let entries = fields.map(|(key, field)| self.new_entry(inside, at, key, field));
                Fragment::map(entries.collect(), around)
            }
            Value::Array(items) => {
                let items = items.iter().enumerate();
                let items = items.map(|(index, item)| self.build(inside, &at.index(index), item));
                Fragment::list(items.map(|item| item.text.into_owned()).collect(), around)
            }
            _ => Fragment::scalar(value, around),
        }
    }
}

/// Takes from the fields that are `gone` the one that a new field most likely was.
fn take_former<'v>(
    gone: &mut VecDeque<(&'v String, &'v Value)>,
    key: &str,
    value: &Value,
) -> Option<(&'v String, &'v Value)> {
    let candidates = || gone.iter().take(MOST_CANDIDATES);
    let index = (candidates().position(|(_, was)| *was == value))
        .or_else(|| candidates().position(|(name, _)| strsim::jaro_winkler(name, key) > 0.8))
        .or_else(|| candidates().position(|(_, was)| is_shaped_alike(was, value)));
    gone.remove(index?)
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
