//! A short fingerprint of a list's item, by which it is known again after an edit.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::fmt;

use serde_json::Value;

use super::digits;
use crate::convert::canonical::canonical;
use crate::convert::identity::bare;
use crate::convert::matching::Traits;
use crate::fingerprint;
use crate::retention::Retention;

/// For hashes that are looked up among all the items, where thousands must seldom collide.
const LONG: usize = 7;
/// For the hashes of other values than strings.
const SHORT: usize = 3;
/// The outermost leaves say enough, and the limit bounds what a large item costs.
const MOST_LEAVES: usize = 16;

/// Hashes of an item, and of each leaf in it: a field, at any depth, that is not an object.
///
/// Strings are kept apart from other values, since an item is usually named by its strings and
/// tuned by its numbers. The text form is `<content><name>.<strings>.<others>.<all strings>`.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::convert) struct Print {
    pub content: u64,
    /// The string under the item's own key `name`. It is among `strings` too.
    name: Option<u64>,
    strings: Vec<u64>,
    /// Only release 0.2 reads these. Its pods serve beside later ones during an upgrade.
    others: Vec<u64>,
    /// One hash of every string, with those in lists and past the last leaf. It is written only if
    /// it does not follow from `strings`.
    all_strings: u64,
}

impl Print {
    pub fn of(item: &Value, retention: Retention<'_>) -> Self {
        let item = bare(item, retention, false);
        let content = hash(&canonical(&item), LONG);
        let all_strings = combined(string_hashes(0, &item));
        let mut print =
            Self { content, name: None, strings: Vec::new(), others: Vec::new(), all_strings };
        let mut queue = VecDeque::from([(0, &item)]);
        while let Some((path, value)) = queue.pop_front()
            && print.strings.len() + print.others.len() < MOST_LEAVES
        {
            let leaf = |digits| leaf_hash(path, value, digits);
            match value {
                Value::Null => {}
                Value::Object(fields) => {
                    let sorted = BTreeMap::from_iter(fields).into_iter();
                    queue.extend(sorted.map(|(key, value)| (then(path, key), value)));
                }
                Value::String(_) if path == then(0, "name") => {
                    print.name = Some(leaf(LONG));
                    print.strings.insert(0, leaf(LONG));
                }
                Value::String(_) => print.strings.push(leaf(LONG)),
                _ => print.others.push(leaf(SHORT)),
            }
        }
        print
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (content, rest) = text.split_at_checked(LONG)?;
        let mut parts = rest.split('.');
        let mut part = |digits| leaves(parts.next().unwrap_or_default(), digits);
        let (name, strings, others) = (part(LONG)?.pop(), part(LONG)?, part(SHORT)?);
        let strings = Vec::from_iter(name.into_iter().chain(strings));
        let all_strings = part(LONG)?.pop().unwrap_or_else(|| combined(strings.clone()));
        let content = u64::from_str_radix(content, 36).ok()?;
        Some(Self { content, name, strings, others, all_strings })
    }

    /// What the item is known by, given the hash of its key.
    pub fn traits(&self, key: Option<u64>) -> Traits {
        Traits { key, strings: self.all_strings, content: self.content }
    }

    /// The hash of the item's field `key`, if that is `name` or is among the `known` ones. A print
    /// does not say which of its other strings is which.
    pub(super) fn key(&self, key: &str, known: &HashSet<u64>) -> Option<u64> {
        if key == "name" {
            self.name
        } else {
            self.strings.iter().copied().find(|it| known.contains(it))
        }
    }

    /// The hash that a print has for an item's own field.
    pub(super) fn field_hash(key: &str, value: &Value) -> u64 {
        leaf_hash(then(0, key), value, LONG)
    }

    /// Whether each of its strings is also one of an item whose print was left out.
    pub(super) fn has_only(&self, common: &Common) -> bool {
        self.strings.iter().all(|hash| common.contains(*hash))
    }

    /// The hashes by which the item is looked up among all the others.
    fn long_hashes(&self) -> impl Iterator<Item = u64> {
        self.strings.iter().copied().chain([self.content])
    }
}

impl fmt::Display for Print {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, strings) = self.strings.split_at(self.name.iter().len());
        let all = Some(self.all_strings).filter(|all| *all != combined(self.strings.clone()));
        let parts = [(name, LONG), (strings, LONG), (&self.others, SHORT), (all.as_slice(), LONG)]
            .map(|(leaves, count)| String::from_iter(leaves.iter().map(|it| digits(*it, count))));
        write!(f, "{}{}", digits(self.content, LONG), parts.join(".").trim_end_matches('.'))
    }
}

/// The hashes that a list's written prints have in common with those that were left out.
///
/// Without these, an item's name would seem to be its own when an unknown item has it too. That
/// item would then get its data once it was deleted.
pub(super) struct Common(BTreeSet<u64>);

impl Common {
    pub fn of(prints: &[Print], is_written: &[bool]) -> Self {
        let hashes = |wanted: bool| {
            let prints = prints.iter().zip(is_written).filter(move |(_, it)| **it == wanted);
            prints.flat_map(|(print, _)| print.long_hashes())
        };
        let written = HashSet::<_>::from_iter(hashes(true));
        Self(hashes(false).filter(|hash| written.contains(hash)).collect())
    }

    pub fn parse(text: &str) -> Self {
        Self(text.as_bytes().chunks(LONG).filter_map(parse_hash).collect())
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|hash| digits(*hash, LONG)).collect()
    }

    pub fn contains(&self, hash: u64) -> bool {
        self.0.contains(&hash)
    }
}

/// A hash for each string in a value. Those of one item of an inner list make one hash together.
///
/// An empty string counts as none, since a Go client may leave it out.
fn string_hashes(path: u64, value: &Value) -> Vec<u64> {
    match value {
        Value::String(text) if !text.is_empty() => vec![leaf_hash(path, value, LONG)],
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| string_hashes(then(path, key), value)).collect()
        }
        Value::Array(items) => {
            let each = items.iter().map(|item| string_hashes(then(path, "*"), item));
            each.filter(|hashes| !hashes.is_empty()).map(combined).collect()
        }
        _ => Vec::new(),
    }
}

/// One hash of several, whatever their order.
fn combined(mut hashes: Vec<u64>) -> u64 {
    hashes.sort_unstable();
    hash(&String::from_iter(hashes.into_iter().map(|it| digits(it, LONG))), LONG)
}

fn leaf_hash(path: u64, value: &Value, digits: usize) -> u64 {
    hash(&format!("{path}{}", canonical(value)), digits)
}

/// The hash of a path that goes one key further.
fn then(path: u64, key: &str) -> u64 {
    fingerprint(format!("{path}.{key}").as_bytes())
}

fn hash(text: &str, digits: usize) -> u64 {
    fingerprint(text.as_bytes()) % 36_u64.pow(digits as u32)
}

fn leaves(text: &str, digits: usize) -> Option<Vec<u64>> {
    text.as_bytes().chunks(digits).take(MOST_LEAVES).map(parse_hash).collect()
}

fn parse_hash(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 36).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Prints are in users' clusters, and no item in `format-2.json` has a name or a nested leaf.
    #[test]
    fn a_print_is_written_as_it_was_stored() {
        let item = json!({"a": "b", "d": {"e": 1}, "name": "c"});
        assert_eq!(Print::of(&item, Retention::Whole).to_string(), "qgc6bz4r8msiiw.x3o9u3n.whk");
    }

    #[test]
    fn a_print_is_read_as_it_was_written() {
        let wide = Value::from_iter((0..40).map(|index| (index.to_string(), index)));
        let items = json!([{}, [1], {"a": ["b"], "c": ""}, {"name": "a"}, {"a": 1}, {"a": "b", "name": "c", "d": {"e": 1}}, wide]);
        for item in items.as_array().unwrap() {
            let print = Print::of(item, Retention::Whole);
            assert_eq!(Print::parse(&print.to_string()), Some(print), "{item}");
        }
    }
}
