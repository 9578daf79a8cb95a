//! Tells which documents a message may quote, because they are known to hold no secret.
//!
//! A document is quoted only if its top-level `kind` is a safe one, and nothing in it hints at a
//! secret. This goes by the text, since the document may not parse. A wrong guess that a document is
//! unsafe costs only an excerpt.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::names::CRD_KIND;

/// Keys that lead to a secret, whatever the kind around them.
const SECRET_KEYS: [&str; 3] = ["stringData", "secretGenerator", "password"];

/// Whether each kind may have a password, by its name in lower case. A CRD and a Secret are always known.
#[derive(Clone, Default)]
pub struct KnownKinds(Arc<BTreeMap<String, bool>>);

impl KnownKinds {
    /// From the name of each kind, and whether it may have a password.
    pub(super) fn new<'a>(all: impl Iterator<Item = (&'a str, bool)>) -> Self {
        let mut kinds = BTreeMap::new();
        for (kind, has_password) in all {
            *kinds.entry(kind.to_lowercase()).or_default() |= has_password;
        }
        Self(Arc::new(kinds))
    }

    /// Whether objects of a kind may hold a secret, or `None` if the kind is not known.
    fn has_secrets(&self, kind: &str) -> Option<bool> {
        match kind.to_lowercase().as_str() {
            "secret" => Some(true),
            _ if kind == CRD_KIND => Some(false),
            kind => self.0.get(kind).copied(),
        }
    }
}

/// Whether a document may hold a secret. One of an unknown kind may, and so may a list of objects.
pub(super) fn may_be_in(text: &str, known: &KnownKinds) -> bool {
    let kinds = top_level_kinds(text);
    if kinds.is_empty() || kinds.iter().any(|kind| known.has_secrets(kind) != Some(false)) {
        return true;
    }
    // A CRD's schema only names such keys.
    let is_crd = kinds.iter().all(|kind| *kind == CRD_KIND);
    // An object of a safe kind may embed another. An alias or a comment may hide the kind of that.
    let is_unsafe =
        |kind: &str| kind.starts_with(['*', '#']) || known.has_secrets(kind) == Some(true);
    let mut pairs = words(text).zip(words(text).skip(1));
    pairs.any(|(key, value)| {
        (key.eq_ignore_ascii_case("kind") && is_unsafe(value))
            || (!is_crd && SECRET_KEYS.contains(&key))
    })
}

/// The word after each `kind` of the outermost map. It is empty if the key's line has none.
fn top_level_kinds(text: &str) -> Vec<&str> {
    let is_content = |line: &&str| {
        let line = line.strip_prefix("---").unwrap_or(line).trim_start();
        !line.is_empty() && !line.starts_with(['#', '%'])
    };
    let lines = text.split_inclusive('\n');
    let start: usize = lines.clone().take_while(|line| !is_content(line)).map(str::len).sum();
    let entries = match text[start..].trim_start_matches("---").trim_start().strip_prefix('{') {
        Some(inside) => flow_entries(inside),
        None => {
            let indent = |line: &str| line.len() - line.trim_start().len();
            let least = lines.clone().filter(is_content).map(indent).min();
            lines.filter(|line| Some(indent(line)) == least).collect()
        }
    };
    let values = entries.into_iter().filter_map(|entry| {
        let (key, value) = entry.split_once(':')?;
        (key.trim().trim_matches(['"', '\'']) == "kind").then_some(value)
    });
    values.map(|value| words(value).next().unwrap_or_default()).collect()
}

/// The `key: value` entries of a map in braces, given the text after its `{`.
fn flow_entries(text: &str) -> Vec<&str> {
    let (mut entries, mut start, mut depth) = (Vec::new(), 0, 0_isize);
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (at, mark) in text.char_indices() {
        match mark {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '{' | '[' => depth += 1,
            '}' | ']' => depth -= 1,
            ',' if depth == 0 => {
                entries.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    entries.push(&text[start..]);
    entries
}

/// The words of YAML or JSON, without punctuation, tags and anchors.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"':=,{}[]\\|>".contains(c));
    words.filter(|word| !word.is_empty() && !word.starts_with(['&', '!', '-']))
}
