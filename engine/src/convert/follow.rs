//! Moves carried data from a stored object to the same places in the object that replaces it.
//!
//! An annotation has only hashes of some of a list's items. Admission has the whole list as it was,
//! and so can tell more exactly which item is which.

use std::collections::BTreeMap;

use serde_json::Value;

use super::canonical::canonical;
use super::carried::Carried;
use super::format2::Print;
use super::identity::{identifying_keys, key};
use super::matching::{self, Before, Outcome};
use super::place::Place;
use crate::fingerprint;

/// Finds the places in `after` for what was taken out of `before`. Both are under the key `name`.
pub(super) fn follow(
    carried: Carried,
    [before, after]: [&Value; 2],
    name: &str,
    place: &Place<'_>,
) -> Carried {
    if let (Value::Array(before), Value::Array(after)) = (before, after) {
        return follow_items(carried.items, [before, after], name, place);
    }
    let fields = carried.fields.into_iter().filter_map(|(key, inner)| {
        let inner = follow(inner, [&before[&key], after.get(&key)?], &key, &place.field(&key));
        Some((key, inner))
    });
    Carried { taken: carried.taken, fields: fields.collect(), ..Carried::default() }
}

fn follow_items(
    carried: BTreeMap<usize, Carried>,
    [before, after]: [&[Value]; 2],
    name: &str,
    list: &Place<'_>,
) -> Carried {
    let (place, names) = (list.item(), identifying_keys(name, list));
    let traits = |item: &Value| {
        let key = Some(key(item, &names, place.own)).filter(|key| !key.is_null());
        Print::of(item, place.own).traits(key.map(|key| fingerprint(canonical(&key).as_bytes())))
    };
    let listed = before.iter().enumerate().map(|(index, item)| Before {
        traits: traits(item),
        data: carried.get(&index),
        shares_key: false,
        shares_strings: false,
    });
    let outcomes =
        matching::find(&Vec::from_iter(listed), 0, &Vec::from_iter(after.iter().map(traits)));
    let mut followed = Carried::default();
    for (old, inner) in carried {
        match outcomes[old] {
            Outcome::AmongEquals(_) | Outcome::InDoubt if inner.holds_values() => {
                followed.is_in_doubt = true;
            }
            Outcome::Found(new) | Outcome::AmongEquals(new) => {
                followed.items.insert(new, follow(inner, [&before[old], &after[new]], "", &place));
            }
            Outcome::Removed | Outcome::InDoubt => {}
        }
    }
    followed
}
