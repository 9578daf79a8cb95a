//! Moves carried data from a stored object to the same places in the object that replaces it.
//!
//! An annotation has only hashes of some of a list's items. Admission has the whole list as it was,
//! and so can tell more exactly which item is which.

use std::collections::BTreeMap;

use serde_json::Value;

use super::canonical::canonical;
use super::carried::{Carried, Doubt};
use super::format2::Print;
use super::identity::{KeyFault, identifying_keys, key};
use super::matching::{self, Before, ItemMatch};
use super::place::ConversionSite;
use crate::fingerprint;

/// Who made an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Editor {
    /// A client that gives an item another key has made a new item.
    Client,
    /// A mutator that does so may only be correcting the key, and the client never learns of it.
    Mutator,
}

/// Finds the places in `after` for what was taken out of `before`. Both are under the key `name`.
pub(super) fn follow(
    carried: Carried,
    [before, after]: [&Value; 2],
    name: &str,
    place: &ConversionSite<'_>,
    editor: Editor,
) -> Carried {
    if let (Value::Array(before), Value::Array(after)) = (before, after) {
        return follow_items(carried.items, [before, after], name, place, editor);
    }
    let is_renamed = editor == Editor::Mutator && may_rename_key(&carried, [before, after], place);
    let doubt = is_renamed.then(|| Doubt { fault: KeyFault::NoKeys, data: Vec::new() });
    let fields = carried.fields.into_iter().filter_map(|(key, inner)| {
        let inner =
            follow(inner, [&before[&key], after.get(&key)?], &key, &place.field(&key), editor);
        Some((key, inner))
    });
    Carried { taken: carried.taken, fields: fields.collect(), doubt, ..Carried::default() }
}

/// Whether a map has lost a key under which values were carried, and has gained another.
fn may_rename_key(
    carried: &Carried,
    [before, after]: [&Value; 2],
    place: &ConversionSite<'_>,
) -> bool {
    let is_in_map = |key: &str| place.own.schema().is_none_or(|it| it.property(key).is_none());
    let is_only_in = |key: &str, other: &Value| is_in_map(key) && other.get(key).is_none();
    carried.fields.iter().any(|(key, inner)| is_only_in(key, after) && inner.holds_values())
        && after.as_object().is_some_and(|fields| fields.keys().any(|key| is_only_in(key, before)))
}

fn follow_items(
    carried: BTreeMap<usize, Carried>,
    [before, after]: [&[Value]; 2],
    name: &str,
    list: &ConversionSite<'_>,
    editor: Editor,
) -> Carried {
    let (place, names) = (list.item(), identifying_keys(name, list));
    let traits = |item: &Value| {
        let key = Some(key(item, &names, place.own)).filter(|key| !key.is_null());
        let print = Print::of(item, place.own);
        print.with_map_keys(print.traits(key.map(|key| fingerprint(canonical(&key).as_bytes()))))
    };
    let listed = before.iter().enumerate().map(|(index, item)| Before {
        traits: traits(item),
        data: carried.get(&index),
        shares_key: false,
        shares_strings: false,
    });
    let outcomes =
        matching::find(&Vec::from_iter(listed), 0, &Vec::from_iter(after.iter().map(traits)));
    let found =
        outcomes.iter().filter(|it| matches!(it, ItemMatch::Found(_) | ItemMatch::AmongEquals(_)));
    let may_be_renamed = editor == Editor::Mutator && found.count() < after.len();
    let (mut followed, mut is_in_doubt) = (Carried::default(), false);
    for (old, inner) in carried {
        match outcomes[old] {
            ItemMatch::AmongEquals(_) | ItemMatch::InDoubt if inner.holds_values() => {
                is_in_doubt = true
            }
            ItemMatch::Found(new) | ItemMatch::AmongEquals(new) => {
                let inner = follow(inner, [&before[old], &after[new]], "", &place, editor);
                followed.items.insert(new, inner);
            }
            ItemMatch::Removed => is_in_doubt |= may_be_renamed && inner.holds_values(),
            ItemMatch::InDoubt => {}
        }
    }
    // Admission refuses the write, so no data has to be kept.
    followed.doubt = is_in_doubt
        .then(|| Doubt { fault: KeyFault::of(&[after, before], name, list), data: Vec::new() });
    followed
}
