//! A short fingerprint of a list's item, by which it is known again after an edit.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::fmt;

use serde_json::Value;

use super::digits;
use crate::convert::canonical::canonical;
use crate::convert::identity::{bare, is_default};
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
/// tuned by its numbers. The text form is
/// `<content><name>.<strings>.<others>.<all strings>.<map keys>`.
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
    /// One hash of the map keys that have no string under them, such as `master` in
    /// `labels: {master: ""}`. Any other key is in the hash of a string, as a part of its path.
    map_keys: Option<u64>,
}

impl Print {
    pub fn of(item: &Value, retention: Retention<'_>) -> Self {
        let mut map_keys = Vec::new();
        find_map_keys(0, item, retention, &mut map_keys);
        let map_keys = (!map_keys.is_empty()).then(|| combined(map_keys));
        let item = bare(item, retention, false);
        let content = hash(&canonical(&item), LONG);
        let all_strings = combined(string_hashes(0, &item));
        let mut print = Self {
            content,
            name: None,
            strings: Vec::new(),
            others: Vec::new(),
            all_strings,
            map_keys,
        };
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
        let map_keys = part(LONG)?.pop();
        let content = u64::from_str_radix(content, 36).ok()?;
        Some(Self { content, name, strings, others, all_strings, map_keys })
    }

    /// What the item is known by, given the hash of its key.
    pub fn traits(&self, key: Option<u64>) -> Traits {
        // Without a string, its numbers are all that sets an item apart from a new one.
        let has_strings = self.all_strings != combined(Vec::new());
        let strings = if has_strings { self.all_strings } else { self.content };
        Traits { key, strings, content: self.content }
    }

    /// Traits that also differ between items whose map keys differ.
    pub fn with_map_keys(&self, traits: Traits) -> Traits {
        let keys = self.map_keys.unwrap_or(0);
        Traits { strings: traits.strings ^ keys, content: traits.content ^ keys, ..traits }
    }

    pub(super) fn has_map_keys(&self) -> bool {
        self.map_keys.is_some()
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
        let parts = [
            (name, LONG),
            (strings, LONG),
            (&self.others, SHORT),
            (all.as_slice(), LONG),
            (self.map_keys.as_slice(), LONG),
        ]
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

/// The most telling thing in a value, leaving aside defaults.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holds {
    Nothing,
    OtherValues,
    Strings,
}

/// Adds a hash for each key in a value that no schema names and that has no string under it.
fn find_map_keys(
    path: u64,
    value: &Value,
    retention: Retention<'_>,
    found: &mut Vec<u64>,
) -> Holds {
    let most = match value {
        Value::Null => None,
        Value::String(text) if !text.is_empty() => Some(Holds::Strings),
        Value::Array(items) => {
            let path = then(path, "*");
            items.iter().map(|item| find_map_keys(path, item, retention.item(), found)).max()
        }
        Value::Object(fields) => {
            let schema = retention.schema();
            let is_map = schema.is_some_and(|schema| schema.values().is_some());
            let each = fields.iter().map(|(key, value)| {
                let (path, inner) = (then(path, key), retention.field(key));
                if value.is_null() || !inner.is_stored() {
                    return Holds::Nothing;
                }
                let holds = match is_default(value, inner) {
                    true => Holds::Nothing,
                    false => find_map_keys(path, value, inner, found),
                };
                let is_named = schema.is_some_and(|schema| schema.property(key).is_some());
                // Where there is no schema, a client may add an empty object such as `resources: {}`.
                if is_named || holds == Holds::Strings || holds == Holds::Nothing && !is_map {
                    return holds;
                }
                found.push(leaf_hash(path, &Value::Null, LONG));
                Holds::OtherValues
            });
            each.max()
        }
        _ => Some(Holds::OtherValues),
    };
    most.unwrap_or(Holds::Nothing)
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
        let print = Print { map_keys: None, ..Print::of(&item, Retention::Whole) };
        assert_eq!(print.to_string(), "qgc6bz4r8msiiw.x3o9u3n.whk");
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
