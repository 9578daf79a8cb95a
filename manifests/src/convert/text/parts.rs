//! Edits each changed part of a YAML document by itself.
//!
//! A value that moves keeps its spelling, which is looked for only within its own object and not in the
//! other items of a `List`. So each object is edited alone, and a scalar that changes outside an object
//! is simply overwritten.

use std::collections::HashMap;
use std::ops::Range;

use crdsmith_engine::Pointer;
use serde_json::Value;
use yaml_edit::YamlNode;

use super::fragment::scalar_like;
use super::patch::patch;
use super::print::KeyOrder;
use super::spans::{entries, root, span};

/// The text with `new` for its value. The caller must check the result, as for [`patch`].
pub(super) fn edit(text: &str, old: &Value, new: &Value, order: &KeyOrder<'_>) -> Option<String> {
    let mut parts = PartEditor { text, order, edited: Vec::new() };
    parts.visit(&root(text)?, &Pointer::default(), old, new)?;
    parts.edited.sort_by_key(|(range, _)| range.start);
    let (mut edited, mut copied) = (String::new(), 0);
    for (range, part) in parts.edited {
        edited.extend([text.get(copied..range.start)?, &part]);
        copied = range.end;
    }
    Some(edited + &text[copied..])
}

/// Whether a list or a map keeps its items or keys, so that each can be edited alone. An object that
/// is converted is one part, since its values may move from one field to another.
fn has_parts(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => old.len() == new.len(),
        (Value::Object(fields), Value::Object(later)) => {
            let is_list = old["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
            (old["apiVersion"] == new["apiVersion"] || is_list && old["items"].is_array())
                && fields.keys().eq(later.keys())
        }
        _ => false,
    }
}

struct PartEditor<'a> {
    text: &'a str,
    order: &'a KeyOrder<'a>,
    /// The bytes of each part, and its new text.
    edited: Vec<(Range<usize>, String)>,
}

impl PartEditor<'_> {
    /// Returns nothing if only the node's parent can give it the new value.
    fn visit(&mut self, node: &YamlNode, at: &Pointer, old: &Value, new: &Value) -> Option<()> {
        let before = self.edited.len();
        if old == new || (has_parts(old, new) && self.visit_parts(node, at, old, new).is_some()) {
            return Some(());
        }
        self.edited.truncate(before);
        let range = span(self.text, node);
        let text = match node {
            YamlNode::Scalar(_) if !range.is_empty() && !new.is_object() && !new.is_array() => {
                scalar_like(&self.text[range.clone()], new)
            }
            _ => patch(self.text, node, at, [old, new], self.order)?,
        };
        self.edited.push((range, text));
        Some(())
    }

    fn visit_parts(
        &mut self,
        node: &YamlNode,
        at: &Pointer,
        old: &Value,
        new: &Value,
    ) -> Option<()> {
        if let Value::Object(fields) = old {
            let written = entries(self.text, node.as_mapping()?).into_iter();
            let written = HashMap::<_, _>::from_iter(written.map(|it| (it.name, it.value)));
            for (key, field) in fields.iter().filter(|(key, field)| new[key] != **field) {
                self.visit(written.get(key)?, &at.key(key), field, &new[key])?;
            }
            return Some(());
        }
        let mut items = node.as_sequence()?.values().enumerate();
        items.try_for_each(|(index, item)| {
            self.visit(&item, &at.index(index), &old[index], &new[index])
        })
    }
}
