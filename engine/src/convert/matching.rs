//! Says which item of a list is which, after someone has edited the list.
//!
//! Only the list before and after is known, and never the edit. "Host b became c" and "b was removed
//! and c added" look alike, and only one of them should keep b's credentials. So an item is the same
//! item by its keys, or else while none of its strings changes:
//!
//! | Before | After | ItemMatch |
//! |---|---|---|
//! | `a:80  b:80` | `b:81  a:80` | Each is found by its strings |
//! | `a:80  b:80` | `a:80` | `b` was removed |
//! | `a:80  b:80` | `a:80  c:80` | `b` is in doubt, since it may have become `c` |
//! | `a:80  a:81` | `a:81` | Items with the same strings are found only while they are unchanged |
//! | `a:80  a:81` | `a:80  a:82` | So `a:81` is in doubt |
//! | `:80` | `:443` | An item with no string is found only while it is unchanged, so it is in doubt |
//!
//! Conversion keeps the data of an item in doubt as unplaced data, and admission refuses the write.

use std::collections::{BTreeMap, HashSet};

/// Hashes of an item, by which it is known again.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    /// Of its keys, or else of its `name`, if it has either.
    pub key: Option<u64>,
    /// Of all its strings, at any depth, or of all of it if it has none.
    pub strings: u64,
    /// Of all of it.
    pub content: u64,
}

/// An item as it was.
pub(super) struct Before<'d, D> {
    pub traits: Traits,
    /// What is carried for it.
    pub data: Option<&'d D>,
    /// Whether an item that is not listed has its key.
    pub shares_key: bool,
    /// Whether an item that is not listed may have all its strings.
    pub shares_strings: bool,
}

/// What has become of an item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ItemMatch {
    /// It is at this index.
    Found(usize),
    /// It is one of several equal items in a list that was reordered, and by their order it is at this
    /// index. If that is wrong, the list still has the same items, with two in each other's place.
    AmongEquals(usize),
    Removed,
    /// It may have been removed, or may have become one of the new items.
    InDoubt,
}

/// The outcome for each item of `before`. The list also had `unlisted` items, which carried nothing.
pub(super) fn find<D: PartialEq>(
    before: &[Before<'_, D>],
    unlisted: usize,
    after: &[Traits],
) -> Vec<ItemMatch> {
    let outcomes = vec![ItemMatch::Removed; before.len()];
    let mut matcher = Matcher { before, after, outcomes, twins: Vec::new() };
    let all = AlikeItems { old: (0..before.len()).collect(), new: (0..after.len()).collect() };
    let mut has_own_key = vec![false; before.len()];
    for group in matcher.split(&all, |it| it.key) {
        if let [old] = *group.old {
            has_own_key[old] = before[old].traits.key.is_some() && !before[old].shares_key;
        }
        match (&*group.old, &*group.new) {
            (&[old], &[_]) if has_own_key[old] => matcher.pair(&group),
            _ => matcher.match_by_strings(&group),
        }
    }
    matcher.doubt_moved_twins();
    matcher.doubt_missing(&has_own_key, unlisted);
    matcher.outcomes
}

struct Matcher<'a, D> {
    before: &'a [Before<'a, D>],
    after: &'a [Traits],
    outcomes: Vec<ItemMatch>,
    /// The items that differ from another only in their data, and were paired by their order.
    twins: Vec<usize>,
}

/// Some items that are alike, as indices into `before` and into `after`.
#[derive(Default)]
struct AlikeItems {
    old: Vec<usize>,
    new: Vec<usize>,
}

impl<D: PartialEq> Matcher<'_, D> {
    fn split<K: Ord>(&self, group: &AlikeItems, by: fn(&Traits) -> K) -> Vec<AlikeItems> {
        let mut groups = BTreeMap::<K, AlikeItems>::new();
        for &old in &group.old {
            groups.entry(by(&self.before[old].traits)).or_default().old.push(old);
        }
        for &new in &group.new {
            groups.entry(by(&self.after[new])).or_default().new.push(new);
        }
        groups.into_values().collect()
    }

    /// Pairs the items of a group in their order.
    fn pair(&mut self, group: &AlikeItems) {
        for (&old, &new) in group.old.iter().zip(&group.new) {
            self.outcomes[old] = ItemMatch::Found(new);
        }
    }

    /// Whether the result is the same whichever item of the group is which.
    fn is_interchangeable(&self, group: &AlikeItems) -> bool {
        let data = group.old.first().and_then(|old| self.before[*old].data);
        group.old.iter().all(|old| self.before[*old].data == data)
            && (data.is_none() || group.new.len() <= group.old.len())
    }

    fn match_by_strings(&mut self, group: &AlikeItems) {
        for alike in self.split(group, |it| it.strings) {
            let is_whole = !alike.old.iter().any(|old| self.before[*old].shares_strings);
            if is_whole && self.is_interchangeable(&alike) {
                self.pair(&alike);
                continue;
            }
            for equal in self.split(&alike, |it| it.content) {
                if self.is_interchangeable(&equal) {
                    self.pair(&equal);
                } else if equal.old.len() == equal.new.len() {
                    self.pair(&equal);
                    self.twins.extend(equal.old);
                }
            }
        }
    }

    fn found(&self) -> impl Iterator<Item = usize> {
        self.outcomes.iter().filter_map(|outcome| match outcome {
            ItemMatch::Found(new) | ItemMatch::AmongEquals(new) => Some(*new),
            ItemMatch::Removed | ItemMatch::InDoubt => None,
        })
    }

    /// Once a list has been reordered, nothing says whether two equal items have passed each other.
    fn doubt_moved_twins(&mut self) {
        if self.found().is_sorted() {
            return;
        }
        for &old in &self.twins {
            if let ItemMatch::Found(new) = self.outcomes[old] {
                self.outcomes[old] = ItemMatch::AmongEquals(new);
            }
        }
    }

    /// An item that was not found is in doubt if there is a new one that it could have become.
    fn doubt_missing(&mut self, has_own_key: &[bool], unlisted: usize) {
        let found = HashSet::<_>::from_iter(self.found());
        let mut added = BTreeMap::<Option<u64>, usize>::new();
        for new in (0..self.after.len()).filter(|new| !found.contains(new)) {
            *added.entry(self.after[new].key).or_default() += 1;
        }
        let added_with = |key| added.get(&key).copied().unwrap_or(0);
        for (old, outcome) in self.outcomes.iter_mut().enumerate() {
            // An item with a key of its own has not become one with another key.
            let candidates = match has_own_key[old] {
                true => added_with(None) + added_with(self.before[old].traits.key),
                false => self.after.len() - found.len(),
            };
            if *outcome == ItemMatch::Removed && candidates > unlisted {
                *outcome = ItemMatch::InDoubt;
            }
        }
    }
}
