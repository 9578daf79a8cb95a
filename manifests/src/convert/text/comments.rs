//! Takes the comments out of a document, and puts them back beside the same fields.
//!
//! A comment at the end of a line is about the first field on that line. Whole lines of
//! comments are about the next field. Those before the first field stay where they are.
//!
//! Tools such as Flux find a value by the comment on its line, and only if that is the whole comment.
//! So where several comments come to one line, that of the line's value stays, and the others go above.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::ops::Range;

use crdsmith_engine::Pointer;
use crdsmith_engine::convert::Handling;
use serde_json::Value;
use yaml_edit::YamlFile;

use super::Follow;
use super::fragment::indented;
use crate::objects::DocumentLayout;

pub(super) struct Comments(Vec<Comment>);

struct Comment {
    /// Whole lines with their line breaks, or else the end of one with the space before it.
    text: String,
    /// The field, and the indentation of its line. Comments after the last field have none.
    about: Option<(Pointer, usize)>,
}

/// How well a comment suits the end of the line that it comes to, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// Its field is gone, or is a list or map.
    NoScalar,
    /// Its value has become the line's key.
    Key,
    /// A rule has made the line's value of its value.
    ChangedValue,
    /// Its value is on the line.
    SameValue,
}

impl Comments {
    /// The text without its comments, unless the editor cannot parse it.
    pub fn lift(text: &str, layout: &DocumentLayout) -> Option<(String, Self)> {
        let mut fields = Vec::from_iter(layout.entries.iter().skip(1));
        fields.sort_by_key(|field| field.start);
        // Aliases repeat the offsets of their anchors, and an item has that of its first key.
        fields.dedup_by(|later, earlier| {
            let is_same = later.start == earlier.start;
            if is_same && later.pointer.split().is_some_and(|(parent, _)| parent == earlier.pointer)
            {
                std::mem::swap(later, earlier);
            }
            is_same
        });
        let first = fields.first()?.start;

        let (mut bare, mut copied, mut comments) = (String::new(), 0, Vec::new());
        for range in ranges(text)?.into_iter().filter(|range| range.start > first) {
            let next = fields.partition_point(|field| field.start < range.start);
            let line = line_start(text, range.start);
            // A line with no field of its own continues the one before it.
            let on_line = fields.partition_point(|field| field.start < line).min(next - 1);
            let field = fields.get(if line < range.start { on_line } else { next });
            let about = field.map(|it| (it.pointer.clone(), indentation(text, it.start)));
            bare += &text[copied..range.start];
            copied = range.end;
            comments.push(Comment { text: text[range].to_owned(), about });
        }
        Some((bare + &text[copied..], Self(comments)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `layout` is that of `text`, and `old` is the value that the comments were lifted from.
    pub fn put_back(
        self,
        text: &str,
        old: &Value,
        layout: &DocumentLayout,
        follow: Follow<'_>,
    ) -> String {
        let landing = |field: Pointer, ends_line: bool| {
            let sort = |root| field.get(root).map(discriminant);
            let has_moved = sort(old) != sort(&layout.value);
            let value = field.get(old).filter(|it| ends_line && !it.is_object());
            let (place, claim) = match (has_moved.then(|| follow(&field)).flatten(), value) {
                (Some((place, Handling::Converted)), Some(Value::String(name)))
                    if place.last_key() == Some(name) =>
                {
                    (place, Claim::Key)
                }
                (Some((place, handling)), Some(value)) => {
                    let is_same = handling <= Handling::Rewrapped;
                    let claim = if is_same { Claim::SameValue } else { Claim::ChangedValue };
                    (inside(place, &layout.value, value), claim)
                }
                (Some((place, _)), None) => (place, Claim::NoScalar),
                (None, _) => (field, Claim::SameValue),
            };
            let (spot, exists) = layout.outline.nearest(&place.0);
            let is_scalar = exists && value.is_some_and(|it| !it.is_array());
            (spot.start(), if is_scalar { claim } else { Claim::NoScalar })
        };

        let mut insertions = BTreeMap::<usize, String>::new();
        let mut line_ends = BTreeMap::<usize, Vec<(Claim, String)>>::new();
        for Comment { text: comment, about } in self.0 {
            let ends_line = !comment.ends_with('\n');
            let (at, comment) = match about.map(|(field, was)| (landing(field, ends_line), was)) {
                None if text.ends_with('\n') => (text.len(), comment),
                None => (text.len(), format!("\n{comment}")),
                Some(((start, claim), _)) if ends_line => {
                    line_ends.entry(line_start(text, start)).or_default().push((claim, comment));
                    continue;
                }
                Some(((start, _), was)) => {
                    (line_start(text, start), indented(&comment, was, indentation(text, start)))
                }
            };
            *insertions.entry(at).or_default() += &comment;
        }
        for (line, comments) in line_ends {
            let best = (0..comments.len()).max_by_key(|index| comments[*index].0);
            let indent = " ".repeat(indentation(text, line));
            for (index, (_, comment)) in comments.iter().enumerate() {
                if Some(index) == best {
                    insertions.entry(line_end(text, line)).or_default().insert_str(0, comment);
                } else {
                    insertions.entry(line).or_default().extend([
                        &indent,
                        comment.trim_start(),
                        "\n",
                    ]);
                }
            }
        }
        let (mut commented, mut copied) = (String::new(), 0);
        for (at, comment) in insertions {
            commented.extend([&text[copied..at], &comment]);
            copied = at;
        }
        commented + &text[copied..]
    }
}

/// Finds a scalar in the maps that a rule has made around it: in a field that has its value, or else
/// in the only one.
fn inside(pointer: Pointer, root: &Value, scalar: &Value) -> Pointer {
    let Some(Value::Object(fields)) = pointer.get(root) else { return pointer };
    let only = || fields.iter().next().filter(|_| fields.len() == 1);
    match fields.iter().rfind(|(_, field)| *field == scalar).or_else(only) {
        Some((key, _)) => inside(pointer.key(key), root, scalar),
        None => pointer,
    }
}

/// Each run of comment lines with the blank lines that follow it, and each end of a line.
fn ranges(text: &str) -> Option<Vec<Range<usize>>> {
    let mut ranges = Vec::<Range<usize>>::new();
    for comment in text.parse::<YamlFile>().ok()?.comments() {
        let hash = usize::from(comment.text_range().start());
        let (start, end) = (text[..hash].trim_end_matches([' ', '\t']).len(), line_end(text, hash));
        if line_start(text, start) < start {
            ranges.push(start..end);
            continue;
        }
        let next = text.len() - text[end..].trim_start().len();
        let end = if next == text.len() { next } else { line_start(text, next) };
        match ranges.last_mut() {
            Some(last) if last.end == start => last.end = end,
            _ => ranges.push(start..end),
        }
    }
    Some(ranges)
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}

fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |length| offset + length)
}

fn indentation(text: &str, offset: usize) -> usize {
    text[line_start(text, offset)..].bytes().take_while(|byte| *byte == b' ').count()
}
