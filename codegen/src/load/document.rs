//! Splits a source into documents, which are parsed apart: so they parse in parallel, and an error
//! in one hides none in another.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::de::IgnoredAny;

use super::{files::Source, origin::Outline};
use crate::Place;

/// One YAML document or JSON value of a source.
pub(super) struct Document {
    pub source: Arc<Source>,
    range: Range<usize>,
    /// Only a run with problems needs positions, so only such a run works them out.
    outline: OnceLock<Outline>,
}

impl Document {
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self.text()))
    }

    /// The place of a byte offset in this document.
    pub fn place(&self, offset: usize) -> Place {
        // An error at the end of the text belongs to its last line, not to the next document.
        self.source.place(self.range.start + offset.min(self.text().trim_end().len()))
    }
}

/// The documents that are not empty, but no more than `most` of them.
pub(super) fn split(source: &Arc<Source>, most: usize) -> Vec<Document> {
    let ranges = json_values(&source.text, most);
    let ranges = ranges.unwrap_or_else(|| yaml_documents(&source.text, most));
    let document = |range| Document { source: Arc::clone(source), range, outline: OnceLock::new() };
    ranges.into_iter().map(document).collect()
}

/// JSON objects one after another, as `jq` prints them. They are no YAML, but kubectl takes them.
fn json_values(text: &str, most: usize) -> Option<Vec<Range<usize>>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut ranges, mut start) = (Vec::new(), 0);
    while let Some(value) = values.next().filter(|_| ranges.len() < most) {
        value.ok()?;
        ranges.push(start..values.byte_offset());
        start = values.byte_offset();
    }
    Some(ranges)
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
