//! The steps by which format 1 picks an item of a list: its keys, or else a hash of its content.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde_json::Value;

use super::leaf::hash;
use crate::convert::canonical::canonical;
use crate::convert::identity::{are_plausible_keys, bare, key};
use crate::retention::Retention;

/// The indices of the items that have each identity.
type Groups = BTreeMap<String, Vec<usize>>;

fn content(item: &Value, retention: Retention<'_>) -> Value {
    hash(&canonical(&bare(item, retention, false))).into()
}

fn group(identities: &[Value]) -> Groups {
    let mut groups = Groups::new();
    for (index, identity) in identities.iter().enumerate() {
        groups.entry(canonical(identity)).or_default().push(index);
    }
    groups
}

fn identities(items: &[Value], names: Option<&[&str]>, retention: Retention<'_>) -> Vec<Value> {
    let identity =
        |item| names.map_or_else(|| content(item, retention), |names| key(item, names, retention));
    items.iter().map(identity).collect()
}

/// The names of the keys by which a step picks its item, unless it goes by content.
fn key_names(step: &Value) -> Option<Vec<&str>> {
    let mut names = Vec::from_iter(step["key"].as_object()?.keys().map(String::as_str));
    names.sort_unstable();
    Some(names)
}

/// The item that each step picks, if it is still there and no other could be meant.
pub(super) fn find_items(
    items: &[Value],
    steps: &[&Value],
    retention: Retention<'_>,
) -> Vec<Option<usize>> {
    // One conversion picks the items of a list by one set of keys, and by content.
    const MOST_WAYS: usize = 4;
    let mut ways = Vec::<(Option<Vec<&str>>, Groups)>::new();
    let mut found = Vec::new();
    for step in steps {
        let names = key_names(step);
        let identity = canonical(&step[if names.is_some() { "key" } else { "content" }]);
        let way = ways.iter().position(|(known, _)| *known == names).unwrap_or(ways.len());
        if way == ways.len() && way < MOST_WAYS && names.as_deref().is_none_or(are_plausible_keys) {
            let groups = group(&identities(items, names.as_deref(), retention));
            ways.push((names, groups));
        }
        let indices = ways.get(way).and_then(|(_, groups)| groups.get(&identity));
        let indices = indices.map_or(&[][..], Vec::as_slice);
        let number = |name: &str, absent| step[name].as_u64().map_or(absent, |n| n as usize);
        let (count, nth) = (number("of", 1), indices.get(number("nth", 0)).copied());
        let index = number("index", usize::MAX);
        found.push(match indices.len().cmp(&count) {
            // Once one of several equal items has gone, nothing says whose data went with it.
            Ordering::Less => None,
            Ordering::Equal => nth,
            // Another item has come to look the same, and only its position tells it apart.
            Ordering::Greater if count == 1 => indices.binary_search(&index).ok().map(|_| index),
            Ordering::Greater => nth.filter(|nth| *nth == index),
        });
    }
    found
}
