//! A short fingerprint of a list's item, by which it is known again after an edit.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::fmt;

use serde_json::Value;

use super::digits;
use crate::convert::canonical::canonical;
use crate::convert::identity::bare;
use crate::fingerprint;
use crate::retention::Retention;

/// For hashes that are looked up among all the items, where thousands must seldom collide.
const LONG: usize = 7;
/// For hashes that are only compared between two items.
const SHORT: usize = 3;
/// The outermost leaves say enough, and the limit bounds what a large item costs.
const MOST_LEAVES: usize = 16;

/// Hashes of an item, and of each leaf in it: a field, at any depth, that is not an object.
///
/// Strings are kept apart from other values, since an item is usually named by its strings and
/// tuned by its numbers. The text form is `<content><name>.<strings>.<others>`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Print {
    pub content: u64,
    /// The string under the item's own key `name`. It is among `strings` too.
    pub name: Option<u64>,
    pub strings: Vec<u64>,
    pub others: Vec<u64>,
}

impl Print {
    pub fn of(item: &Value, retention: Retention<'_>) -> Self {
        let item = bare(item, retention, false);
        let content = hash(&canonical(&item), LONG);
        let mut print = Self { content, name: None, strings: Vec::new(), others: Vec::new() };
        let mut queue = VecDeque::from([(0, &item)]);
        while let Some((path, value)) = queue.pop_front()
            && print.strings.len() + print.others.len() < MOST_LEAVES
        {
            let leaf = |digits| hash(&format!("{path}{}", canonical(value)), digits);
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
        Some(Self { content: u64::from_str_radix(content, 36).ok()?, name, strings, others })
    }

    /// The hashes by which the item is looked up among all the others.
    fn long_hashes(&self) -> impl Iterator<Item = u64> {
        self.strings.iter().copied().chain([self.content])
    }

    /// All the leaves.
    pub fn leaves(&self) -> impl Iterator<Item = &u64> {
        self.strings.iter().chain(&self.others)
    }
}

impl fmt::Display for Print {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, strings) = self.strings.split_at(self.name.iter().len());
        let parts = [(name, LONG), (strings, LONG), (&self.others, SHORT)]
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
        let items =
            json!([{}, [1], {"name": "a"}, {"a": 1}, {"a": "b", "name": "c", "d": {"e": 1}}, wide]);
        for item in items.as_array().unwrap() {
            let print = Print::of(item, Retention::Whole);
            assert_eq!(Print::parse(&print.to_string()), Some(print), "{item}");
        }
    }
}
