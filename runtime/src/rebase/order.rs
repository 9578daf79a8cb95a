//! Tells which stored item each item of a Rust list was read from.
//!
//! A `Vec` keeps the stored order, but a set sorts its items, and the JSON does not say which the type has.
//! Nor need an item equal its source: the type may drop a field, invent one, or write `1.0` for `1`. So the
//! items stay in their places unless another order has more values in common with the stored list.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::UnclearItem;
use crate::Value;

/// The scalars of an item, each after the keys that lead to it.
type Scalars = HashSet<String>;

/// For each item of `read`, the item of `stored` that it came from.
pub(super) fn read_from<'a>(
    stored: &'a [Value],
    read: &[Value],
) -> Result<Vec<Option<&'a Value>>, UnclearItem> {
    let [sources, mut items] = [stored, read].map(|list| Vec::from_iter(list.iter().map(scalars)));
    // A value that no stored item has says nothing of the order.
    let anywhere = HashSet::<_>::from_iter(sources.iter().flatten());
    items.iter_mut().for_each(|item| item.retain(|it| anywhere.contains(it)));
    let shared = |item: usize, source: usize| items[item].intersection(&sources[source]).count();

    let in_place = || Ok(Vec::from_iter(stored.iter().map(Some)));
    let shared_in_place = (stored.len() == read.len())
        .then(|| (0..read.len()).map(|it| shared(it, it)).sum::<usize>());
    if shared_in_place == Some(items.iter().map(HashSet::len).sum()) {
        return in_place();
    }

    // The fullest items choose first, or `{a}` could take the source of `{a, b}`.
    let mut choosers = Vec::from_iter(0..read.len());
    choosers.sort_by_key(|item| Reverse(items[*item].len()));
    let (mut left, mut found, mut total) =
        (Vec::from_iter(0..stored.len()), vec![None; read.len()], 0);
    for item in choosers {
        let likeness = |at: &usize| {
            (shared(item, left[*at]), left[*at] == item, Reverse(sources[left[*at]].len()))
        };
        if let Some(source) = (0..left.len()).max_by_key(likeness).map(|at| left.remove(at)) {
            found[item] = Some(&stored[source]);
            total += shared(item, source);
        }
    }
    match shared_in_place {
        Some(shared) if shared >= total => in_place(),
        // A set drops a repeat. Any other item that the type has passed over has no place in the edited list.
        _ if left.iter().all(|source| read.contains(&stored[*source])) => Ok(found),
        _ => Err(UnclearItem::default()),
    }
}

fn scalars(item: &Value) -> Scalars {
    fn add(value: &Value, keys: &str, all: &mut Scalars) {
        match value {
            Value::Null => {}
            Value::Object(fields) => {
                fields.iter().for_each(|(key, it)| add(it, &format!("{keys}{key:?}"), all))
            }
            // A list within may be a set too.
            Value::Array(items) => items.iter().for_each(|it| add(it, keys, all)),
            Value::Number(number) => _ = all.insert(format!("{keys}={:?}", number.as_f64())),
            Value::Bool(_) | Value::String(_) => _ = all.insert(format!("{keys}={value}")),
        }
    }
    let mut all = Scalars::new();
    add(item, "", &mut all);
    all
}
