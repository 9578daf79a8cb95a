//! Paths through a schema, such as `spec.containers[*].image`.
//!
//! Settings name fields this way, conversion finds its values this way, and messages print it.
//!
//! ```
//! use crdsmith_engine::path::{self, Step};
//!
//! let steps = path::parse(r#"spec.ports[*]["app.protocol"]"#).unwrap();
//! assert_eq!(steps, [Step::Key("spec"), Step::Key("ports"), Step::Each, Step::Key("app.protocol")]);
//! assert_eq!(path::text(&steps[..3]), "spec.ports[*]");
//! ```

use serde_json::Value;

/// One step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step<'a> {
    /// `.key`, or `["key"]` for one with dots or brackets.
    Key(&'a str),
    /// `[*]`: every item of a list or value of a map.
    Each,
}

impl<'a> Step<'a> {
    /// The key, unless this is `[*]`.
    pub fn key(self) -> Option<&'a str> {
        match self {
            Self::Key(key) => Some(key),
            Self::Each => None,
        }
    }
}

/// Reads a path, unless it is empty or malformed.
pub fn parse(text: &str) -> Option<Vec<Step<'_>>> {
    let mut steps = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let quoted = [("[\"", "\"]"), ("['", "']")]
            .into_iter()
            .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close));
        let (step, after) =
            if let Some(after) = rest.strip_prefix("[*]").or(rest.strip_prefix("[]")) {
                (Step::Each, after)
            } else if let Some((key, after)) = quoted {
                (Step::Key(key), after)
            } else {
                let plain = rest.strip_prefix('.').or(steps.is_empty().then_some(rest))?;
                let (key, after) = plain.split_at(plain.find(['.', '[']).unwrap_or(plain.len()));
                (Step::Key((!key.is_empty()).then_some(key)?), after)
            };
        steps.push(step);
        rest = after;
    }
    (!steps.is_empty()).then_some(steps)
}

/// Writes a path as [`parse`] reads it.
pub fn text(path: &[Step<'_>]) -> String {
    let mut text = String::new();
    for step in path {
        match step {
            Step::Each => text += "[*]",
            Step::Key(key) if key.contains("\"]") => text += &format!("['{key}']"),
            Step::Key(key) if key.is_empty() || key.contains(['.', '[']) => {
                text += &format!("[\"{key}\"]");
            }
            Step::Key(key) if text.is_empty() => text += key,
            Step::Key(key) => text += &format!(".{key}"),
        }
    }
    text
}

/// Every value that `path` leads to. `[*]` passes over the keys of a map for which `skips` holds.
pub fn select<'v>(
    root: &'v mut Value,
    path: &[Step<'_>],
    skips: impl Fn(&str) -> bool,
) -> Vec<&'v mut Value> {
    let mut found = vec![root];
    for step in path {
        for value in std::mem::take(&mut found) {
            match (step, value) {
                (Step::Key(key), Value::Object(fields)) => found.extend(fields.get_mut(*key)),
                (Step::Each, Value::Array(items)) => found.extend(items),
                (Step::Each, Value::Object(entries)) => {
                    let entries = entries.iter_mut().filter(|(key, _)| !skips(key));
                    found.extend(entries.map(|(_, value)| value));
                }
                _ => {}
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_short_key_is_read_back_as_it_was_written() {
        let pieces = ["", "a", ".", "[", "]", "*", "\"", "'", "é"];
        for key in pieces.iter().flat_map(|a| pieces.map(|b| pieces.map(|c| [a, b, c].concat()))) {
            for key in &key {
                let path = [Step::Key(key), Step::Each, Step::Key(key)];
                assert_eq!(parse(&text(&path)).as_deref(), Some(&path[..]), "{key}");
            }
        }
    }

    #[test]
    fn malformed_paths_are_refused() {
        for text in ["", ".", "a..b", "a.", "a[0]", "a[\"b", "a[*]b"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn each_reaches_items_and_map_values() {
        let mut object = json!({ "a": [{ "x": { "n": 1 }, "y": { "n": 2 } }, { "z": {} }, 3] });
        let path = parse("a[*][*].n").unwrap();
        assert_eq!(select(&mut object, &path, |key| key == "y"), [&json!(1)]);
    }
}
