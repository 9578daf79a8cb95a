//! Edits each changed part of a YAML document by itself.
//!
//! Each change that the editor makes copies the lists and maps around it. To edit every item of a
//! `List` within one tree would take time quadratic in their number. So the text of each object is
//! cut out and edited alone, and a scalar that changes outside an object is simply overwritten.

use std::ops::Range;

use crdsmith_engine::Pointer;
use serde_json::Value;
use yaml_edit::{YamlFile, YamlNode};

use super::patch::{entries, patch, root, scalar_text};
use super::print::{KeyOrder, escaped};

/// The text with `new` for its value. The caller must check the result, as for [`patch`].
pub(super) fn edit(text: &str, old: &Value, new: &Value, order: &KeyOrder<'_>) -> Option<String> {
    let (top, mut parts) = (Pointer::default(), PartEditor { text, order, edited: Vec::new() });
    let node = || root(&text.parse::<YamlFile>().ok()?.document()?);
    if !has_parts(old, new) || parts.visit(&node()?, &top, old, new).is_none() {
        return patch(text, Some, &top, [old, new], order);
    }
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
        let bytes = node.byte_range();
        let range = bytes.start as usize..bytes.end as usize;
        let written = self.text.get(range.clone())?;
        let text = match node {
            YamlNode::Scalar(_) if !new.is_object() && !new.is_array() => scalar_like(written, new),
            YamlNode::Mapping(mapping) if new.is_object() && !at.0.is_empty() => {
                // As the one item of a list, a map keeps the indentation that its lines have.
                let column = match mapping.is_flow_style() {
                    true => 2,
                    false => self.text[..range.start].rsplit('\n').next()?.len(),
                };
                let dash = " ".repeat(column.checked_sub(2)?) + "- ";
                let item = |list: YamlNode| list.as_sequence()?.get(0);
                let edited = patch(&(dash.clone() + written), item, at, [old, new], self.order)?;
                edited.strip_prefix(&dash)?.to_owned()
            }
            _ => return None,
        };
        // The space after a part belongs to what follows it.
        let kept = written.len() - written.trim_end().len();
        self.edited.push((range.start..range.end - kept, text.trim_end().to_owned()));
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
            let written = entries(node.as_mapping()?);
            for (key, field) in fields.iter().filter(|(key, field)| new[key] != **field) {
                self.visit(&written.get(key)?.1, &at.key(key), field, &new[key])?;
            }
            return Some(());
        }
        let mut items = node.as_sequence()?.values().enumerate();
        items.try_for_each(|(index, item)| {
            self.visit(&item, &at.index(index), &old[index], &new[index])
        })
    }
}

/// A scalar in the style of the one that it replaces: a `|` block, in quotes, or plain.
fn scalar_like(written: &str, new: &Value) -> String {
    let Value::String(text) = new else { return scalar_text(new) };
    match written.split_once('\n').filter(|_| written.starts_with('|')) {
        Some((header, body)) => {
            let first = body.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
            let indent = &first[..first.len() - first.trim_start().len()];
            let indented = text
                .lines()
                .flat_map(|line| ["\n", if line.is_empty() { "" } else { indent }, line]);
            header.to_owned() + &String::from_iter(indented)
        }
        None if written.starts_with('\'') && !text.contains(char::is_control) => {
            format!("'{}'", text.replace('\'', "''"))
        }
        None if written.starts_with('"') => escaped(&new.to_string()),
        None => scalar_text(new),
    }
}
