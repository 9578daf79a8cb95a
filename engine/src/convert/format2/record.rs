//! The record: carried data as JSON that mirrors the object, and that outlives edits to it.
//!
//! ```json
//! {".spec": {
//!   "=title": "taken from spec",
//!   ".animals": {"keys": ["name"], "items": [[["Bo"], {"=age": 4}]]},
//!   ".stops": {"items": [["<print>", {"=inn": "A"}], "<print>", 900]}}}
//! ```
//!
//! A field that was taken has `=` before its key, and one that stays and lost something inside has
//! `.`. An item is known by the values of its list's keys. Without keys it is known by its
//! [`Print`], and so are the items that lost nothing, which help to find it. A number stands for
//! that many items whose prints were left out, and the list then says what they have in [`Common`]
//! with the others.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::print::{Common, Print};
use crate::Object;
use crate::convert::canonical::canonical;
use crate::convert::carried::{Carried, Doubt};
use crate::convert::identity::{self, KeyFault, distinct_keys, held_keys, identifying_keys};
use crate::convert::matching::{self, Before, ItemMatch};
use crate::convert::place::ConversionSite;
use crate::convert::undo::is_bookkeeping;

pub(super) const TAKEN: char = '=';
pub(super) const HELD: char = '.';

/// In a longer list, one carried field must not cost a print of every item.
const MOST_PRINTED_IN_FULL: usize = 64;

pub(super) fn write(carried: Carried, value: &Value, place: &ConversionSite<'_>) -> Value {
    if let Value::Array(items) = value {
        return write_list(carried.items, items, place);
    }
    let mut node = Object::new();
    for (key, taken) in carried.taken {
        node.insert(format!("{TAKEN}{key}"), taken);
    }
    for (key, inner) in carried.fields {
        node.insert(format!("{HELD}{key}"), write(inner, &value[&key], &place.field(&key)));
    }
    node.into()
}

fn write_list(
    carried: BTreeMap<usize, Carried>,
    items: &[Value],
    list: &ConversionSite<'_>,
) -> Value {
    let (place, names) = (list.item(), held_keys(list));
    let node = |(index, inner)| (index, write(inner, &items[index], &place));
    let nodes = BTreeMap::from_iter(carried.into_iter().map(node));
    let keys = names.and_then(|names| distinct_keys(items, names, place.own));
    let Some((names, keys)) = names.zip(keys) else {
        let prints = items.iter().map(|item| Print::of(item, place.own));
        return printed_list(nodes, prints.collect());
    };
    let entry = |(index, node): (usize, _)| Value::Array(vec![in_order(&keys[index], names), node]);
    Value::from_iter([
        ("keys", names.into()),
        ("items", Value::from_iter(nodes.into_iter().map(entry))),
    ])
}

/// The values of an item's keys, without their names.
fn in_order(key: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| key[name].clone()).collect()
}

/// The node for a list without keys.
fn printed_list(mut nodes: BTreeMap<usize, Value>, prints: Vec<Print>) -> Value {
    // A look-alike could be taken for an item with data, and a neighbour shows where that item is.
    let with_data = HashSet::<_>::from_iter(nodes.keys().map(|&index| prints[index].content));
    let is_needed = |index: usize| {
        prints.len() <= MOST_PRINTED_IN_FULL
            || with_data.contains(&prints[index].content)
            || nodes.range(index.saturating_sub(1)..=index + 1).next().is_some()
    };
    let needed = Vec::from_iter((0..prints.len()).map(is_needed));
    let mut entries = Vec::<Value>::new();
    for (index, print) in prints.iter().enumerate() {
        let entry = match nodes.remove(&index) {
            Some(node) => Value::Array(vec![print.to_string().into(), node]),
            None if needed[index] => print.to_string().into(),
            None => {
                let left_out = entries.pop_if(|last| last.is_u64()).and_then(|last| last.as_u64());
                (left_out.unwrap_or(0) + 1).into()
            }
        };
        entries.push(entry);
    }
    let mut node = Value::from_iter([("items", entries)]);
    let common = Common::of(&prints, &needed).text();
    if !common.is_empty() {
        node["common"] = common.into();
    }
    node
}

/// The data of a node whose place is still there in `value`. What is malformed is passed over.
/// `name` is the key that `value` is under.
pub(super) fn locate(
    node: Value,
    value: &Value,
    name: &str,
    place: &ConversionSite<'_>,
) -> Carried {
    let mut carried = Carried::default();
    let Value::Object(mut node) = node else { return carried };
    if let Value::Array(items) = value {
        let Some(Value::Array(entries)) = node.remove("items") else { return carried };
        let (keys, list, place) = (identifying_keys(name, place), place, place.item());
        let outcomes = match node.get("keys").and_then(Value::as_array) {
            Some(names) => by_keys(entries, names, items, &place),
            None => {
                let common = node.get("common").and_then(Value::as_str).unwrap_or_default();
                by_prints(entries, &Common::parse(common), &keys, items, &place)
            }
        };
        let mut data = Vec::new();
        for (outcome, node) in outcomes {
            match outcome {
                ItemMatch::Found(index) | ItemMatch::AmongEquals(index) => {
                    carried.items.insert(index, locate(node, &items[index], "", &place));
                }
                ItemMatch::InDoubt if holds_values(&node) => data.push(node),
                ItemMatch::InDoubt | ItemMatch::Removed => {}
            }
        }
        if !data.is_empty() {
            carried.doubt = Some(Doubt { fault: KeyFault::of(&[items], name, list), data });
        }
        return carried;
    }
    for (key, inner) in node {
        if let Some(key) = key.strip_prefix(TAKEN) {
            carried.taken.insert(key.to_owned(), inner);
        } else if let Some((key, value)) =
            key.strip_prefix(HELD).and_then(|key| Some((key, value.get(key)?)))
        {
            carried.fields.insert(key.to_owned(), locate(inner, value, key, &place.field(key)));
        }
    }
    carried
}

/// As [`Carried::holds_values`], for a node or any part of one.
fn holds_values(node: &Value) -> bool {
    match node {
        Value::Object(fields) => fields.iter().any(|(key, inner)| {
            key.strip_prefix(TAKEN).map_or_else(|| holds_values(inner), |key| !is_bookkeeping(key))
        }),
        Value::Array(parts) => parts.iter().any(holds_values),
        _ => false,
    }
}

/// The two halves of an entry for an item with data.
fn halves(entry: Value) -> Option<[Value; 2]> {
    let Value::Array(halves) = entry else { return None };
    halves.try_into().ok()
}

/// Each node, with what has become of the item that had its keys.
fn by_keys(
    entries: Vec<Value>,
    names: &[Value],
    items: &[Value],
    place: &ConversionSite<'_>,
) -> Vec<(ItemMatch, Value)> {
    let names = Vec::from_iter(names.iter().filter_map(Value::as_str));
    if !identity::are_plausible_keys(&names) {
        return Vec::new();
    }
    let mut outcomes = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        let key = canonical(&in_order(&identity::key(item, &names, place.own), &names));
        outcomes
            .entry(key)
            .and_modify(|it| *it = ItemMatch::InDoubt)
            .or_insert(ItemMatch::Found(index));
    }
    let found = |[key, node]: [Value; 2]| Some((*outcomes.get(&canonical(&key))?, node));
    entries.into_iter().filter_map(halves).filter_map(found).collect()
}

/// Each node, with what has become of the item that had its print. `keys` identify an item, if the
/// list has any: they may have been declared since the record was written.
fn by_prints(
    entries: Vec<Value>,
    common: &Common,
    keys: &[&str],
    items: &[Value],
    place: &ConversionSite<'_>,
) -> Vec<(ItemMatch, Value)> {
    let (mut printed, mut unlisted) = (Vec::new(), 0_usize);
    for entry in entries {
        let left_out = entry.as_u64().map_or(0, |count| count.try_into().unwrap_or(usize::MAX));
        unlisted = unlisted.saturating_add(left_out);
        let halves = if entry.is_string() { Some([entry, Value::Null]) } else { halves(entry) };
        if let Some([print, node]) = halves
            && let Some(print) = print.as_str().and_then(Print::parse)
        {
            printed.push((print, node));
        }
    }
    // A print can show one key that is a string. Any other keys leave an item to its strings.
    let key = if let [key] = keys { Some(*key) } else { None };
    let known = key.map(|key| items.iter().map(|it| Print::field_hash(key, &it[key])).collect());
    let traits = |print: &Print| {
        print.traits(key.zip(known.as_ref()).and_then(|(key, known)| print.key(key, known)))
    };
    // A record with no hash of map keys may be from a release that wrote none.
    let knows_map_keys = printed.iter().any(|(print, _)| print.has_map_keys());
    let refined = |print: &Print, traits| match knows_map_keys {
        true => print.with_map_keys(traits),
        false => traits,
    };
    let prints = Vec::from_iter(items.iter().map(|item| Print::of(item, place.own)));
    let after = Vec::from_iter(prints.iter().map(|print| refined(print, traits(print))));

    // A print from release 0.2 has no hash of the strings in inner lists. An equal item has.
    let unchanged = HashMap::<_, _>::from_iter(prints.iter().map(|it| (it.content, traits(it))));
    let before = Vec::from_iter(printed.iter().map(|(print, node)| {
        let traits = traits(print);
        Before {
            traits: refined(print, unchanged.get(&traits.content).copied().unwrap_or(traits)),
            data: Some(node).filter(|node| !node.is_null()),
            shares_key: traits.key.is_some_and(|key| common.contains(key)),
            shares_strings: unlisted > 0 && print.has_only(common),
        }
    }));
    let outcomes = matching::find(&before, unlisted, &after).into_iter();
    let nodes = printed.into_iter().map(|(_, node)| node);
    outcomes.zip(nodes).filter(|(_, node)| !node.is_null()).collect()
}
