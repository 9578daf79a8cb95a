//! Splits text into YAML documents and parses them as kubectl does.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use serde_saphyr::{Budget, DuplicateKeyPolicy, Options};

use super::{files::Source, origin::Outline};
use crate::{Diagnostic, Place};

/// The deepest nesting of maps and lists.
const MAX_DEPTH: usize = 128;
/// The most keys and values in one document, with aliases expanded.
const MAX_NODES: usize = 2_000_000;

/// One YAML document of a source.
pub(super) struct Document {
    pub source: Arc<Source>,
    range: Range<usize>,
    lines_before: usize,
    /// Only a run with problems needs line numbers, so only such a run works them out.
    outline: OnceLock<Outline>,
}

/// Documents are parsed apart, so that they parse in parallel and one's error hides no other's.
pub(super) fn split(source: &Arc<Source>) -> Vec<Document> {
    let mut documents = Vec::new();
    let (mut start, mut lines_before, mut end) = (0, 0, 0);
    let mut has_content = false;
    let mut finish = |range, lines_before| {
        documents.push(Document {
            source: Arc::clone(source),
            range,
            lines_before,
            outline: OnceLock::new(),
        });
    };
    for (number, whole_line) in source.text.split_inclusive('\n').enumerate() {
        // Files joined with `cat` have byte-order marks in the middle.
        let line = whole_line.trim_start_matches('\u{feff}');
        let rest = line
            .strip_prefix("---")
            .filter(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        if rest.is_some() || (!has_content && line.len() < whole_line.len()) {
            if has_content {
                finish(start..end, lines_before);
            }
            (start, lines_before, has_content) =
                (end + whole_line.len() - line.len(), number, false);
        }
        if !has_content {
            let content = rest.unwrap_or(line).trim_start();
            has_content = !content.is_empty() && !content.starts_with(['#', '%']);
        }
        end += whole_line.len();
    }
    if has_content {
        finish(start..end, lines_before);
    }
    documents
}

impl Document {
    fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    pub fn parse(&self) -> Result<Value, Diagnostic> {
        let parsed = serde_saphyr::from_str_with_options(self.text(), options());
        let mut value: Value = parsed.map_err(|error| self.explain(&error))?;
        // Another crate in the build can make serde_json keep the input's order.
        value.sort_all_objects();
        Ok(value)
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            serde_saphyr::from_str_with_options(self.text(), options()).unwrap_or_default()
        })
    }

    /// The place of a line and column that are counted from 1 within this document.
    pub fn place(&self, line: usize, column: usize) -> Place {
        let mut place = Place::file(&self.source.name);
        place.line = Some(self.lines_before + line);
        place.column = Some(column);
        place.source_line = self.text().lines().nth(line.saturating_sub(1)).map(str::to_owned);
        place
    }

    fn explain(&self, error: &serde_saphyr::Error) -> Diagnostic {
        let place = match error.location() {
            Some(location) => self.place(location.line() as usize, location.column() as usize),
            None => Place::file(&self.source.name),
        };
        place.error(format!("invalid YAML: {error}")).help("correct the YAML at this line")
    }
}

fn options() -> Options {
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.max_nodes = MAX_NODES;
    budget.max_events = 2 * MAX_NODES;
    budget.enforce_alias_anchor_ratio = false;
    let mut options = Options::default();
    options.budget = Some(budget);
    options.legacy_octal_numbers = true;
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.with_snippet = false;
    options
}
