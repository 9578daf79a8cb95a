//! Tells which stored item each item of an edited list is.
//!
//! Only the list before and after the edit is known. "`b` became `c`" and "`b` was removed and `c` added"
//! look alike, and only the first should give `c` the unknown fields of `b`. So, as in conversion, an item
//! is the same item:
//!
//! 1. If it is unchanged.
//! 2. By the list's keys, or else by a `name` or `type` that no other item has.
//! 3. Without those, while none of its strings changes, and they tell it from the other items.
//!
//! If that leaves both an old item with unknown fields and a new item that may be it, there is no answer.

use std::collections::{HashMap, HashSet};

use crdsmith_engine::managed::Structure;

use super::order::read_from;
use super::{UnclearItem, is_skipped};
use crate::Value;

/// An item as it is stored, and as the type wrote it before the edit.
pub(super) struct Origin<'a> {
    pub stored: &'a Value,
    pub before: &'a Value,
}

/// The origin of each item of `after`. A new item has none.
pub(super) fn origins<'a>(
    stored: &'a [Value],
    before: &'a [Value],
    after: &[Value],
    list: Structure<'_>,
) -> Result<Vec<Option<Origin<'a>>>, UnclearItem> {
    let (stored, keys) = (read_from(stored, before)?, keys(before, after, list));
    let key = |item: &Value| {
        let values = keys.iter().map(|key| item.get(key).cloned().filter(|it| it != ""));
        Some(Value::from_iter(values))
            .filter(|all| all.as_array().is_some_and(|it| it.iter().any(|key| !key.is_null())))
    };
    let mut pairs = Pairs {
        before,
        after,
        origins: vec![None; after.len()],
        is_taken: vec![false; before.len()],
    };
    pairs.pair_by(|item| Some(item.clone()), Repeats::PairInOrder);
    pairs.pair_by(key, Repeats::PairInOrder);
    let text =
        |item: &Value| Some(strings(item)).filter(|all| key(item).is_none() && !all.is_null());
    pairs.pair_by(text, Repeats::PassOver);

    let has_unknown =
        |index: usize| stored[index].is_some_and(|it| has_unknown(it, &before[index], list.item()));
    let stayed = |(index, origin): (usize, &Option<usize>)| origin.is_none_or(|it| it == index);
    let is_in_place = before.len() == after.len() && pairs.origins.iter().enumerate().all(stayed);
    for index in (0..after.len()).filter(|_| is_in_place) {
        // An item that has only gained or lost strings is still that item.
        let keeps_strings = || {
            let (was, is) = (strings(&before[index]), strings(&after[index]));
            was.is_null() || is.is_null() || agree(&was, &is) && share_any(&was, &is)
        };
        if pairs.origins[index].is_none() && keeps_strings() {
            (pairs.origins[index], pairs.is_taken[index]) = (Some(index), true);
        }
    }

    let new = Vec::from_iter(
        after
            .iter()
            .zip(&pairs.origins)
            .filter_map(|(item, origin)| origin.is_none().then_some(item)),
    );
    let without_keys = |item: &Value| {
        let fields = item
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| !keys.contains(&name.as_str()));
        Value::from_iter(fields.map(|(name, value)| (name, value.clone())))
    };
    let new_contents = HashSet::<_>::from_iter(new.iter().map(|item| without_keys(item)));
    let has_new_without_key = new.iter().any(|item| key(item).is_none());
    // Other keys make another item, unless all else is the same: that may well be a new name.
    let may_be_new = |old: &Value| {
        has_new_without_key || key(old).is_none() || new_contents.contains(&without_keys(old))
    };
    let mut gone = (0..before.len()).filter(|index| !pairs.is_taken[*index]);
    if !new.is_empty() && gone.any(|index| has_unknown(index) && may_be_new(&before[index])) {
        return Err(UnclearItem::default());
    }
    let origin =
        |index: Option<usize>| Some(Origin { stored: stored[index?]?, before: &before[index?] });
    Ok(pairs.origins.into_iter().map(origin).collect())
}

/// The items that have been found to be the same so far.
struct Pairs<'a> {
    before: &'a [Value],
    after: &'a [Value],
    /// For each item after, its index before.
    origins: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

/// What to do about several items with one mark.
#[derive(PartialEq)]
enum Repeats {
    /// Pair the first with the first, unless one of them has gone: nothing says which.
    PairInOrder,
    PassOver,
}

impl Pairs<'_> {
    /// Pairs the remaining items that have the same mark.
    fn pair_by(&mut self, mark: impl Fn(&Value) -> Option<Value>, repeats: Repeats) {
        let mut marked = HashMap::<Value, [Vec<usize>; 2]>::new();
        for (side, items) in [self.before, self.after].into_iter().enumerate() {
            let is_left = |index: usize| match side {
                0 => !self.is_taken[index],
                _ => self.origins[index].is_none(),
            };
            for (index, item) in items.iter().enumerate().filter(|(index, _)| is_left(*index)) {
                mark(item)
                    .into_iter()
                    .for_each(|it| marked.entry(it).or_default()[side].push(index));
            }
        }
        for [before, after] in marked.into_values() {
            let is_clear = match repeats {
                Repeats::PairInOrder => before.len() <= after.len(),
                Repeats::PassOver => before.len() == 1 && after.len() == 1,
            };
            for (from, to) in before.into_iter().zip(after).filter(|_| is_clear) {
                (self.origins[to], self.is_taken[from]) = (Some(from), true);
            }
        }
    }
}

/// The fields that identify an item.
fn keys<'a>(before: &[Value], after: &[Value], list: Structure<'a>) -> Vec<&'a str> {
    let tells_apart = |key: &&str| {
        let is_unique = |items: &[Value]| {
            let mut seen = HashSet::new();
            items.iter().filter_map(|item| item[key].as_str()).all(|name| seen.insert(name))
        };
        let is_condition = |item: &Value| item.get("status").is_some();
        let has_it = before
            .iter()
            .any(|item| item[key].is_string() && (*key == "name" || is_condition(item)));
        has_it && is_unique(before) && is_unique(after)
    };
    match list.keys() {
        [] => Vec::from_iter(["name", "type"].into_iter().find(tells_apart)),
        declared => declared.to_vec(),
    }
}

/// A value with only its strings that are not empty, or null if it has none.
fn strings(value: &Value) -> Value {
    let parts: Vec<(String, Value)> = match value {
        Value::String(text) if !text.is_empty() => return value.clone(),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.clone(), strings(it))).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| (at.to_string(), strings(it))).collect()
        }
        _ => Vec::new(),
    };
    let parts = Vec::from_iter(parts.into_iter().filter(|(_, it)| !it.is_null()));
    if parts.is_empty() { Value::Null } else { Value::from_iter(parts) }
}

/// Whether no string that both have differs.
fn agree(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            a.iter().all(|(key, a)| b.get(key).is_none_or(|b| agree(a, b)))
        }
        _ => a == b,
    }
}

/// Whether both have a string in one place.
fn share_any(a: &Value, b: &Value) -> bool {
    a.as_object()
        .is_none_or(|a| a.iter().any(|(key, a)| b.get(key).is_some_and(|b| share_any(a, b))))
}

/// Whether the type has dropped a field that it does not know.
fn has_unknown(stored: &Value, before: &Value, structure: Structure<'_>) -> bool {
    match stored {
        Value::Object(fields) => fields.iter().any(|(key, value)| match before.get(key) {
            Some(read) => has_unknown(value, read, structure.field(key)),
            None => !value.is_null() && !is_skipped(key, value, structure),
        }),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .any(|(index, item)| has_unknown(item, &before[index], structure.item())),
        _ => false,
    }
}
