//! Takes a share across one link. Nothing is supplied, since nobody wrote a supplied field.

use std::convert::Infallible;

use serde_json::Value;

use super::share::{Claim, Content, Item, Share};
use crate::convert::kind::Hop;
use crate::convert::moves::{self, Fields, Values};
use crate::convert::{Change, KeyedList};

/// `view` is the whole object in the version that is left, if a function is to see it.
pub(super) fn cross(share: &mut Share, hop: Hop<'_>, view: &Value) {
    let (from, to) = (hop.direction.from, hop.direction.to());
    for group in hop.link.groups {
        let scopes = share.select(group.scopes[from]).into_iter();
        for scope in scopes.filter(|scope| matches!(scope.content, Content::Fields(_))) {
            let Ok(()) = moves::apply(scope, group.moves, hop.direction, |_, rule, mut given| {
                let Some(change) = &rule.change else { return Ok::<_, Infallible>(given) };
                let changer = ShareChanger { change, from, view };
                Ok(match (given.as_mut_slice(), rule.fields[to].len()) {
                    ([only], 1) => vec![only.take().and_then(|it| changer.inside(it, rule.each))],
                    (_, count) => changer.by_value(&given, count),
                })
            });
        }
    }
}

struct ShareChanger<'a> {
    change: &'a Change<'a>,
    from: usize,
    view: &'a Value,
}

impl ShareChanger<'_> {
    /// Changes what lies `depth` lists or maps deep.
    fn inside(&self, share: Share, depth: usize) -> Option<Share> {
        let cannot_run = matches!(self.change, Change::Functions([it, _]) if it.body.is_none());
        let Share { claim, content } = share;
        let content = match (content, self.change) {
            // What seemed to be all its items are only those that could be worked out.
            _ if cannot_run && claim == Claim::Whole => Content::Unknown,
            (Content::Fields(entries), _) if depth > 0 => {
                let change = |(key, entry)| Some((key, self.inside(entry, depth - 1)?));
                Content::Fields(entries.into_iter().filter_map(change).collect())
            }
            (Content::Items(items), _) if depth > 0 => {
                let change =
                    |it: Item| Some(Item { share: self.inside(it.share, depth - 1)?, ..it });
                Content::Items(items.into_iter().filter_map(change).collect())
            }
            (content, _) if depth > 0 => content,
            (Content::Items(items), Change::List(list)) if *list == self.from => {
                return items.into_iter().find(|item| item.index == Some(0)).map(|item| item.share);
            }
            (content, Change::List(list)) if *list != self.from => {
                let only = Item { index: Some(0), share: Share { claim, content } };
                return Some(Share { claim: Claim::Nothing, content: Content::Items(vec![only]) });
            }
            (Content::Items(items), Change::KeyedList(keyed)) if keyed.list == self.from => {
                let Some(entries) = entries(items, keyed) else { return Some(Share::OPAQUE) };
                entries
            }
            (Content::Fields(entries), Change::KeyedList(keyed)) if keyed.list != self.from => {
                Content::Items(entries.into_iter().map(|entry| item(entry, keyed)).collect())
            }
            (content, _) => {
                return self.by_value(&vec![Some(Share { claim, content })], 1).pop()?;
            }
        };
        Some(Share { claim, content })
    }

    /// Runs the change on the owned values, and takes what comes of them as owned. Where it cannot
    /// run or gives nothing, to own any of its input is to own all of its output.
    fn by_value(&self, given: &Values<Share>, count: usize) -> Values<Share> {
        if given.iter().all(Option::is_none) {
            return vec![None; count];
        }
        let is_owned = given.iter().flatten().any(Share::has_claim);
        let claim = if is_owned { Claim::Whole } else { Claim::Nothing };
        let values =
            given.iter().map(|it| it.as_ref().map_or(Some(None), |it| it.value().map(Some)));
        let changed = Option::<Vec<_>>::from_iter(values)
            .and_then(|values| self.change.apply(self.from, &values, count, 0, self.view).ok())
            .filter(|changed| changed.iter().any(Option::is_some));
        match changed {
            Some(changed) => {
                changed.iter().map(|it| Some(Share::of(it.as_ref()?, claim))).collect()
            }
            None => vec![Some(Share { claim, content: Content::Unknown }); count],
        }
    }
}

/// The entries of the map that a list becomes, unless the key of an item is not known.
fn entries(items: Vec<Item>, keyed: &KeyedList<'_>) -> Option<Content> {
    let mut entries = std::collections::BTreeMap::new();
    for Item { mut share, .. } in items {
        let key = share.take(keyed.key)?.value()?.as_str()?.to_owned();
        let entry = match keyed.value {
            Some(field) => share.take(field),
            None => Some(share),
        };
        entries.extend(entry.map(|entry| (key, entry)));
    }
    Some(Content::Fields(entries))
}

/// The item that an entry of a map becomes. Whoever owns the entry owns the item and its key.
fn item((key, entry): (String, Share), keyed: &KeyedList<'_>) -> Item {
    let claim = entry.claim;
    let mut share = match keyed.value {
        Some(field) => {
            Share { claim, content: Content::Fields([(field.to_owned(), entry)].into()) }
        }
        None => entry,
    };
    share.put(keyed.key, Share::of(&key.into(), claim));
    Item { index: None, share }
}
