//! Takes the comments out of a document, and puts them back beside the same fields.
//!
//! A comment at the end of a line is about the first field on that line. Whole lines of
//! comments are about the next field. Those before the first field stay where they are.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::ops::Range;

use crdsmith_engine::Pointer;
use serde_json::Value;
use yaml_edit::YamlFile;

use super::Follow;
use crate::objects::DocumentLayout;

pub(super) struct Comments(Vec<Comment>);

struct Comment {
    /// Whole lines with their line breaks, or else the end of one with the space before it.
    text: String,
    /// The field, and the indentation of its line. Comments after the last field have none.
    about: Option<(Pointer, usize)>,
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
        let start_of = |field: Pointer, ends_line: bool| {
            let sort = |root| field.get(root).map(discriminant);
            let has_moved = sort(old) != sort(&layout.value);
            let moved = has_moved.then(|| follow(&field)).flatten();
            // Tools such as Flux find a value by the comment on its line.
            let moved = match field.get(old).filter(|it| ends_line && !it.is_object()) {
                Some(scalar) => moved.map(|it| inside(it, &layout.value, scalar)),
                None => moved,
            };
            layout.outline.nearest(&moved.unwrap_or(field).0).0.start()
        };

        let mut insertions = BTreeMap::<usize, String>::new();
        for Comment { text: comment, about } in self.0 {
            let ends_line = !comment.ends_with('\n');
            let (at, comment) = match about.map(|(field, was)| (start_of(field, ends_line), was)) {
                None if text.ends_with('\n') => (text.len(), comment),
                None => (text.len(), format!("\n{comment}")),
                Some((start, _)) if ends_line => (line_end(text, start), comment),
                Some((start, was)) => {
                    (line_start(text, start), indented(&comment, was, indentation(text, start)))
                }
            };
            *insertions.entry(at).or_default() += &comment;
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

/// Shifts lines as far as their field has moved.
fn indented(lines: &str, was: usize, now: usize) -> String {
    let shifted = lines.split_inclusive('\n').map(|line| match line.trim_start_matches(' ') {
        "\n" => line.to_owned(),
        rest => " ".repeat((line.len() - rest.len() + now).saturating_sub(was)) + rest,
    });
    shifted.collect()
}
