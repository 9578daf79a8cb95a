//! Writes one value as YAML that suits its place in a document.

use std::borrow::Cow;

use serde_json::Value;
use yaml_edit::YamlNode;

use super::print::escaped;
use super::spans::{block_column, span};
use crate::objects::DocumentLayout;

/// How much deeper than its parent a new list or map is indented.
const INDENT: usize = 2;

/// The list or map that a value is written in.
#[derive(Clone, Copy, Default)]
pub(super) struct Surroundings {
    /// The column of the keys or dashes of the nearest list or map that is not in brackets.
    column: usize,
    /// Whether the value is inside brackets.
    is_flow: bool,
}

impl Surroundings {
    /// The surroundings of the values in a node that has these.
    pub fn inside(self, text: &str, node: &YamlNode) -> Self {
        match block_column(text, node) {
            Some(column) => Self { column, is_flow: false },
            None => Self { is_flow: true, ..self },
        }
    }

    /// The surroundings of the values in a new list or map that has these.
    pub fn nested(self) -> Self {
        Self { column: self.column + if self.is_flow { 0 } else { INDENT }, ..self }
    }

    /// What comes between two entries or items.
    pub fn separator(self) -> String {
        if self.is_flow { ", ".to_owned() } else { format!("\n{}", " ".repeat(self.column)) }
    }
}

/// The text of one value. Its first line has no indentation, and its last no line break.
pub(super) struct Fragment<'a> {
    pub text: Cow<'a, str>,
    /// Whether it is a list or map with no brackets, which cannot start on the line of its key.
    is_block: bool,
    /// The column that its later lines are indented from: its own if it is a block, or else its parent's.
    margin: usize,
}

impl<'a> Fragment<'a> {
    /// A node of `text`, as it is written.
    pub fn of(text: &'a str, node: &YamlNode, around: Surroundings) -> Self {
        let column = block_column(text, node);
        let (is_block, margin) = (column.is_some(), column.unwrap_or(around.column));
        Self { text: text[span(text, node)].into(), is_block, margin }
    }

    /// A new scalar.
    pub fn scalar(value: &Value, around: Surroundings) -> Self {
        Self::inline(scalar_text(value), around)
    }

    /// A new map of entries that were written for [`Surroundings::nested`].
    pub fn map(entries: Vec<String>, around: Surroundings) -> Self {
        match around.is_flow || entries.is_empty() {
            true => Self::inline(format!("{{{}}}", entries.join(", ")), around),
            false => Self::block(entries, around),
        }
    }

    /// A new list of items that were written for [`Surroundings::nested`].
    pub fn list(items: Vec<String>, around: Surroundings) -> Self {
        match around.is_flow || items.is_empty() {
            true => Self::inline(format!("[{}]", items.join(", ")), around),
            false => Self::block(items.iter().map(|item| format!("- {item}")).collect(), around),
        }
    }

    fn inline(text: String, around: Surroundings) -> Self {
        Self { text: text.into(), is_block: false, margin: around.column }
    }

    fn block(lines: Vec<String>, around: Surroundings) -> Self {
        let inside = around.nested();
        Self { text: lines.join(&inside.separator()).into(), is_block: true, margin: inside.column }
    }

    /// The same text, indented for another place, unless it would mean something else inside brackets.
    pub fn moved(&self, around: Surroundings) -> Option<Fragment<'static>> {
        let Self { ref text, is_block, margin: was } = *self;
        let is_delimited = text.starts_with(['"', '\'', '[', '{']);
        if around.is_flow
            && (is_block || !is_delimited && text.contains([',', '?', '[', ']', '{', '}', '\n']))
        {
            return None;
        }
        let margin = if is_block { around.nested().column } else { around.column };
        let (first, later) = text.split_at(text.find('\n').map_or(text.len(), |at| at + 1));
        let text = first.to_owned() + &indented(later, was, margin);
        Some(Fragment { text: text.into(), is_block, margin })
    }

    /// The colon after a key, and then this value.
    pub fn after_key(&self) -> String {
        match self.is_block {
            true => format!(":\n{}{}", " ".repeat(self.margin), self.text),
            false => format!(": {}", self.text),
        }
    }
}

/// Shifts lines as far as their field has moved.
pub(super) fn indented(lines: &str, was: usize, now: usize) -> String {
    let shifted = lines.split_inclusive('\n').map(|line| match line.trim_start_matches(' ') {
        "\n" => line.to_owned(),
        rest => " ".repeat((line.len() - rest.len() + now).saturating_sub(was)) + rest,
    });
    shifted.collect()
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

/// A scalar in the style of the one that it replaces: a `|` block, in quotes, or plain.
pub(super) fn scalar_like(written: &str, new: &Value) -> String {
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
