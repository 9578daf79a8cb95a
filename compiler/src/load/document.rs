//! Splits a source into documents, which are parsed apart: so they parse in parallel, and an error
//! in one hides none in another.

use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use serde::de::IgnoredAny;

use super::limits::Budget;
use super::secrets::{self, KnownKinds};
use super::tape::{FaultAt, Tape};
use super::{json, outline::Outline, source::SourceText};
use crate::diagnostic::Place;

/// Where a document is in its source.
#[derive(Clone)]
pub struct Span {
    /// The document's bytes in its source.
    pub range: Range<usize>,
    /// Whether it is known to be valid JSON.
    pub is_json: bool,
}

/// One YAML document or JSON value of a source.
pub struct Document {
    /// The file or stream that the document is in.
    pub source: Arc<SourceText>,
    /// Where the document is in that source.
    pub span: Span,
    /// Built on first use, since only a run that reports a problem needs positions.
    outline: OnceLock<Outline>,
    /// The tape that CRDs hold, if any. Building the outline from it saves parsing a second copy.
    shared_tape: OnceLock<Weak<Tape>>,
    /// The kinds that are known, which decide whether a message may quote this document.
    pub known_kinds: KnownKinds,
    is_confidential: OnceLock<bool>,
}

impl Document {
    /// The document at one span of a source.
    pub fn new(source: &Arc<SourceText>, span: Span) -> Self {
        Self {
            source: Arc::clone(source),
            span,
            outline: OnceLock::new(),
            shared_tape: OnceLock::new(),
            known_kinds: KnownKinds::default(),
            is_confidential: OnceLock::new(),
        }
    }

    /// Parses the text, and charges its keys and values to the budget.
    pub fn parse(&self, budget: &Budget) -> Result<Tape, FaultAt> {
        if self.span.is_json {
            json::parse(self.text(), budget)
        } else {
            Tape::parse(self.text(), budget)
        }
    }

    /// Makes this document's tape one that several CRDs can hold.
    pub fn share(&self, tape: Tape) -> Arc<Tape> {
        let tape = Arc::new(tape);
        self.shared_tape.get_or_init(|| Arc::downgrade(&tape));
        tape
    }

    /// The document's own text.
    pub fn text(&self) -> &str {
        &self.source.text[self.span.range.clone()]
    }

    pub(crate) fn outline(&self) -> &Outline {
        let of = |tape: &Tape| tape.root().map(Outline::of).unwrap_or_default();
        self.outline.get_or_init(|| match self.shared_tape.get().and_then(Weak::upgrade) {
            Some(tape) => of(&tape),
            None => of(&self.parse(&Budget::default()).unwrap_or_default()),
        })
    }

    /// Whether it may hold a secret, so that no message may quote it.
    pub fn is_confidential(&self) -> bool {
        *self.is_confidential.get_or_init(|| secrets::may_be_in(self.text(), &self.known_kinds))
    }

    /// The place of a byte offset in this document, with its line if a message may quote that.
    pub fn place(&self, offset: usize) -> Place {
        let mut place = self.place_with_line(offset);
        place.source_line.take_if(|_| self.is_confidential());
        place
    }

    /// As [`Self::place`], but always with the line. The caller must check that it is safe to show.
    pub fn place_with_line(&self, offset: usize) -> Place {
        // An error at the end of the text belongs to its last line, not to the next document.
        let text = self.text();
        let is_inside = text.get(offset..).is_some_and(|rest| !rest.trim_start().is_empty());
        let offset = if is_inside { offset } else { offset.min(text.trim_end().len()) };
        self.source.place(self.span.range.start + offset, &self.span.range)
    }
}

/// The documents that are not empty, but no more than `most` of them.
pub(super) fn split(source: &Arc<SourceText>, most: usize) -> Vec<Document> {
    spans(&source.text, most).into_iter().map(|span| Document::new(source, span)).collect()
}

/// The spans of the documents that are not empty, but no more than `most` of them.
pub fn spans(text: &str, most: usize) -> Vec<Span> {
    let mut spans = json_values(text, most);
    let mut start = spans.last().map_or(0, |last| last.range.end);
    if spans.len() == 1 && !text[start..].trim().is_empty() {
        // YAML may start with what looks like JSON.
        (spans, start) = (Vec::new(), 0);
    }
    if spans.len() < most {
        let ranges = yaml_documents(&text[start..], most - spans.len());
        let ranges = ranges.into_iter().map(|range| start + range.start..start + range.end);
        spans.extend(ranges.map(|range| Span { range, is_json: false }));
    }
    spans
}

/// JSON values one after another, as `jq` prints them. They are no YAML, but kubectl takes them.
fn json_values(text: &str, most: usize) -> Vec<Span> {
    let (mut spans, mut start) = (Vec::new(), 0);
    while spans.len() < most && text[start..].trim_start().starts_with(['{', '[']) {
        let rest = &text[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let (length, is_json) = match values.next() {
            Some(Err(error)) => match broken_length(rest, &error) {
                length if !spans.is_empty() || is_among_json_lines(rest, length) => (length, false),
                _ => break,
            },
            _ => (values.byte_offset(), true),
        };
        spans.push(Span { range: start..start + length, is_json });
        start += length;
    }
    spans
}

/// How far a broken JSON value goes: up to a line, at its fault or later, that starts another.
fn broken_length(text: &str, error: &serde_json::Error) -> usize {
    let blank = text.len() - text.trim_start().len();
    let ends = text.match_indices('\n').map(|(at, _)| at).skip(error.line().saturating_sub(2));
    let mut ends = ends.filter(|at| *at > blank && !error.is_eof());
    ends.find(|at| text[at + 1..].starts_with('{')).unwrap_or(text.len())
}

/// Whether text that starts with a broken value of this length is JSON lines, and not YAML.
fn is_among_json_lines(text: &str, length: usize) -> bool {
    let next = text[length..].trim_start().lines().next().unwrap_or_default();
    !text[..length].trim().contains('\n') && serde_json::from_str::<IgnoredAny>(next).is_ok()
}

fn yaml_documents(text: &str, most: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let (mut start, mut end, mut has_content) = (0, 0, false);
    for whole_line in text.split_inclusive('\n') {
        // Files joined with `cat` have byte-order marks in the middle.
        let line = whole_line.strip_prefix('\u{feff}').unwrap_or(whole_line);
        let after_marker = (line.strip_prefix("---").or_else(|| line.strip_prefix("...")))
            .filter(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        if after_marker.is_some() || (!has_content && line.len() < whole_line.len()) {
            ranges.extend(has_content.then_some(start..end));
            let skipped = if line.starts_with("...") { after_marker.unwrap_or(line) } else { line };
            (start, has_content) = (end + whole_line.len() - skipped.len(), false);
            if ranges.len() == most {
                return ranges;
            }
        }
        if !has_content {
            let content = after_marker.unwrap_or(line).trim_start();
            has_content = !content.is_empty() && !content.starts_with(['#', '%']);
        }
        end += whole_line.len();
    }
    ranges.extend(has_content.then_some(start..end));
    ranges
}
