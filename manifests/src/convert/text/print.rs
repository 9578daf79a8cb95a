//! Prints a value with its keys in the order that a person wrote them.

use std::collections::HashMap;

use crdsmith_engine::{Pointer, Segment};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::objects::DocumentLayout;

/// The order of the keys in the old document.
pub(super) struct KeyOrder<'a> {
    by_pointer: HashMap<&'a Pointer, usize>,
    /// For keys that have moved, the first place of each name.
    by_name: HashMap<&'a str, usize>,
}

impl<'a> KeyOrder<'a> {
    pub fn of(layout: &'a DocumentLayout) -> Self {
        let ranked = || layout.entries.iter().map(|entry| &entry.pointer).enumerate().rev();
        let name = |(rank, pointer): (usize, &'a Pointer)| match pointer.0.last()? {
            Segment::Key(key) => Some((key.as_str(), rank)),
            Segment::Index(_) => None,
        };
        Self {
            by_pointer: ranked().map(|(rank, pointer)| (pointer, rank)).collect(),
            by_name: ranked().filter_map(name).collect(),
        }
    }

    /// The fields of the map at `at`: those that it had, then those that moved in, then new ones.
    pub fn sorted<'v>(
        &self,
        at: &Pointer,
        fields: &'v Map<String, Value>,
    ) -> Vec<(&'v String, &'v Value)> {
        let mut fields = Vec::from_iter(fields);
        fields.sort_by_cached_key(|(key, _)| {
            let ranks = [self.by_pointer.get(&at.key(key)), self.by_name.get(key.as_str())];
            ranks.map(|rank| rank.copied().unwrap_or(usize::MAX))
        });
        fields
    }
}

struct Ordered<'a> {
    value: &'a Value,
    at: Pointer,
    order: &'a KeyOrder<'a>,
}

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { value, at, order } = self;
        match value {
            Value::Object(fields) => serializer.collect_map(
                (order.sorted(at, fields).into_iter())
                    .map(|(key, value)| (key, Ordered { value, at: at.key(key), order })),
            ),
            Value::Array(items) => {
                serializer.collect_seq(items.iter().enumerate().map(|(index, value)| Ordered {
                    value,
                    at: at.index(index),
                    order,
                }))
            }
            scalar => scalar.serialize(serializer),
        }
    }
}

/// JSON with the indentation of `old`, and the same space around it.
pub(super) fn json(old: &str, value: &Value, order: &KeyOrder<'_>) -> String {
    let (ordered, mut bytes) = (Ordered { value, at: Pointer::default(), order }, Vec::new());
    let written = match old.trim().lines().nth(1) {
        None => serde_json::to_writer(&mut bytes, &ordered),
        Some(line) => {
            let indent = &line.as_bytes()[..line.len() - line.trim_start().len()];
            let format = serde_json::ser::PrettyFormatter::with_indent(indent);
            ordered.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, format))
        }
    };
    written.expect("any value can be written as JSON");
    let (before, after) =
        (&old[..old.len() - old.trim_start().len()], &old[old.trim_end().len()..]);
    [before, &String::from_utf8_lossy(&bytes), after].concat()
}

/// Block YAML, under the heading of `old`.
pub(super) fn yaml(old: &str, value: &Value, order: &KeyOrder<'_>) -> String {
    let ordered = Ordered { value, at: Pointer::default(), order };
    heading(old) + &serde_saphyr::to_string(&ordered).expect("any JSON can be written as YAML")
}

/// JSON under the heading of `old`, with what only JSON allows in a string spelt out.
pub(super) fn yaml_as_json(old: &str, value: &Value, order: &KeyOrder<'_>) -> String {
    heading(old) + &escaped(&json("{\n  }\n", value, order))
}

/// Escapes the characters that YAML 1.1 refuses, or takes for line breaks, in JSON's strings.
pub(super) fn escaped(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                text += &format!("\\u{:04x}", u32::from(character));
            }
            _ => text.push(character),
        }
    }
    text
}

/// The lines before a document's content: its `---`, comments and directives.
fn heading(text: &str) -> String {
    let is_blank = |line: &str| line.trim().is_empty() || line.trim_start().starts_with(['#', '%']);
    let mut heading = String::new();
    for line in text.split_inclusive('\n') {
        match line.strip_prefix("---") {
            Some(rest) if !is_blank(rest) => return heading + "---\n",
            None if !is_blank(line) => break,
            _ => heading += line,
        }
    }
    heading
}
