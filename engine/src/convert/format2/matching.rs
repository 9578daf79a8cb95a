//! Finds the items of a list without keys again, after someone has edited the list.
//!
//! Only the list before and after is known, and not what was done to it. Losing an item's data is
//! better than giving it to another, so an item is left unmatched wherever there is doubt.
//!
//! Take backends with a host and a weight, which someone has changed like this:
//!
//! ```text
//! before   a:1  b:1  c:1  d:1  e:1  f:1
//! after    a:1  b:5  c:1  x:1  d:2  e:1
//! ```
//!
//! 1. An item that is unchanged, or has a `name` that no other has, is found wherever it is: `a`,
//!    `c` and `e`.
//! 2. Those that kept their order cut both lists into gaps: `b` against `b`, `d` against `x d`, and
//!    `f` against nothing.
//! 3. In a gap of unchanged length, with no sign that items have shifted, each was edited in place,
//!    unless it is altogether different: `b`.
//! 4. In another gap an item needs better evidence: strings that only it has (`d`), or that it can
//!    be nowhere else if items were only removed or only added.
//! 5. An item with such strings, and little else changed, is found in any gap.
//! 6. Among look-alikes that all had the same data, it does not matter which is which.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::print::{Common, Print};

/// An item as it was.
pub(super) struct Before {
    /// Its index. Some items of a long list are not known.
    pub position: usize,
    pub print: Print,
    /// What was taken from it, or null.
    pub data: Value,
}

/// For each item of `before`, a list of `length` items, its index in `after`.
pub(super) fn find(
    before: &[Before],
    length: usize,
    common: &Common,
    after: &[Print],
) -> Vec<Option<usize>> {
    let mut matcher = Matcher {
        before,
        common,
        after,
        found: vec![None; before.len()],
        is_taken: vec![false; after.len()],
    };
    for Group { old, new } in matcher.groups(|print| std::slice::from_ref(&print.content)) {
        if old.len() == new.len() {
            old.into_iter().zip(new).for_each(|(old, new)| matcher.pair(old, new));
        }
    }
    if matcher.found.contains(&None) {
        for (old, new) in matcher.unique(|print| print.name.as_slice()) {
            matcher.pair(old, new);
        }
        let shared = SharedStrings::new(matcher.unique(|print| &print.strings), after.len());
        for gap in matcher.gaps(length) {
            matcher.match_gap(&gap, &shared);
        }
        matcher.match_moved(&shared);
        matcher.match_interchangeable();
    }
    matcher.found
}

/// `old` is an index into `before` throughout, and `new` one into `after`.
struct Matcher<'a> {
    before: &'a [Before],
    common: &'a Common,
    after: &'a [Print],
    found: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

/// The items that have some hash in common.
#[derive(Default)]
struct Group {
    old: Vec<usize>,
    new: Vec<usize>,
}

/// The unmatched items between two that were found.
struct Gap {
    /// The known ones, each with its index among all of the gap's.
    old: Vec<(usize, usize)>,
    old_length: usize,
    new: Vec<usize>,
}

/// For each new item, how many strings it has in common with an old item and no other.
struct SharedStrings(Vec<BTreeMap<usize, usize>>);

impl SharedStrings {
    fn new(pairs: Vec<(usize, usize)>, length: usize) -> Self {
        let mut counts = vec![BTreeMap::new(); length];
        for (old, new) in pairs {
            *counts[new].entry(old).or_default() += 1;
        }
        Self(counts)
    }

    fn between(&self, old: usize, new: usize) -> usize {
        self.0[new].get(&old).copied().unwrap_or(0)
    }

    fn of(&self, new: usize) -> impl Iterator<Item = (usize, usize)> {
        self.0[new].iter().map(|(old, count)| (*old, *count))
    }
}

impl Matcher<'_> {
    fn pair(&mut self, old: usize, new: usize) {
        if self.found[old].is_none() && !self.is_taken[new] {
            (self.found[old], self.is_taken[new]) = (Some(new), true);
        }
    }

    /// Groups all the items by each of the hashes that `hashes` picks from their prints. A group
    /// that would lack some unknown items is left out.
    fn groups(&self, hashes: fn(&Print) -> &[u64]) -> Vec<Group> {
        let mut groups = BTreeMap::<u64, Group>::new();
        for (old, item) in self.before.iter().enumerate() {
            hashes(&item.print).iter().for_each(|it| groups.entry(*it).or_default().old.push(old));
        }
        for (new, print) in self.after.iter().enumerate() {
            hashes(print).iter().for_each(|it| groups.entry(*it).or_default().new.push(new));
        }
        groups.retain(|hash, _| !self.common.contains(*hash));
        groups.into_values().collect()
    }

    /// A pair for each hash that exactly one item has in each list.
    fn unique(&self, hashes: fn(&Print) -> &[u64]) -> Vec<(usize, usize)> {
        let pair = |group: Group| match (&*group.old, &*group.new) {
            (&[old], &[new]) => Some((old, new)),
            _ => None,
        };
        self.groups(hashes).into_iter().filter_map(pair).collect()
    }

    fn gaps(&self, length: usize) -> Vec<Gap> {
        let pairs = self.found.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)));
        let ends = longest_in_order(pairs.collect()).into_iter();
        let (mut gaps, mut first_old, mut first_new, mut first_position) = (Vec::new(), 0, 0, 0);
        for (end_old, end_new) in ends.chain([(self.before.len(), self.after.len())]) {
            // An item that was found elsewhere has moved, and is no part of the gap.
            let (mut old, mut moved) = (Vec::new(), 0);
            for index in first_old..end_old {
                match self.found[index] {
                    Some(_) => moved += 1,
                    None => old.push((index, self.before[index].position - first_position - moved)),
                }
            }
            let end_position = self.before.get(end_old).map_or(length, |item| item.position);
            let new = (first_new..end_new).filter(|new| !self.is_taken[*new]).collect();
            gaps.push(Gap { old, old_length: end_position - first_position - moved, new });
            (first_old, first_new, first_position) =
                (end_old + 1, end_new + 1, end_position.saturating_add(1));
        }
        gaps
    }

    fn match_gap(&mut self, gap: &Gap, shared: &SharedStrings) {
        // An item looks more like another unmatched one than like the one that had its place.
        let has_shifted = |&(old, index): &(usize, usize)| {
            let (new, is_open) = (gap.new[index], |other: usize| self.found[other].is_none());
            shared.of(new).any(|(other, count)| is_open(other) && count > shared.between(old, new))
        };
        if gap.old_length == gap.new.len() && !gap.old.iter().any(has_shifted) {
            for &(old, index) in &gap.old {
                let new = gap.new[index];
                if is_edit(&self.before[old].print, &self.after[new], shared.between(old, new)) {
                    self.pair(old, new);
                }
            }
            return;
        }
        if gap.old.len() == gap.old_length {
            self.match_unchanged(&Vec::from_iter(gap.old.iter().map(|(old, _)| *old)), &gap.new);
        }
        for &new in &gap.new {
            let is_evident = |&(old, count): &(usize, usize)| {
                gap.old.binary_search_by_key(&old, |(old, _)| *old).is_ok()
                    && count > missing(&self.before[old].print.strings, &self.after[new])
            };
            if let [(old, _)] = *Vec::from_iter(shared.of(new).filter(is_evident)) {
                self.pair(old, new);
            }
        }
    }

    /// Matches items that have left their gap and been edited. A deleted item and an unrelated new
    /// one can share a string by chance, so most of the rest must agree too.
    fn match_moved(&mut self, shared: &SharedStrings) {
        for (new, print) in self.after.iter().enumerate() {
            let is_evident = |&(old, count): &(usize, usize)| {
                let old = &self.before[old].print;
                let changed = missing(old.leaves(), print).max(missing(print.leaves(), old));
                count > missing(&old.strings, print) && old.leaves().count() > 2 * changed
            };
            if let [(old, _)] = *Vec::from_iter(shared.of(new).filter(is_evident)) {
                self.pair(old, new);
            }
        }
    }

    /// Matches the items of a gap to which items were only added, or from which only removed.
    fn match_unchanged(&mut self, old: &[usize], new: &[usize]) {
        let old_contents = Vec::from_iter(old.iter().map(|it| self.before[*it].print.content));
        let new_contents = Vec::from_iter(new.iter().map(|it| self.after[*it].content));
        if let Some(first) = embed(old_contents.iter(), new_contents.iter().enumerate()) {
            // A copy cannot be told from its original, and most lists grow at the end.
            old.iter().zip(first).for_each(|(old, index)| self.pair(*old, new[index]));
        }
        let first = embed(new_contents.iter(), old_contents.iter().enumerate());
        let last = embed(new_contents.iter().rev(), old_contents.iter().enumerate().rev());
        if let Some((first, last)) = first.zip(last) {
            for ((new, first), last) in new.iter().zip(first).zip(last.into_iter().rev()) {
                if first == last {
                    self.pair(old[first], *new);
                }
            }
        }
    }

    fn match_interchangeable(&mut self) {
        let mut open = HashMap::<u64, Vec<usize>>::new();
        for (old, item) in
            self.before.iter().enumerate().filter(|(old, _)| self.found[*old].is_none())
        {
            open.entry(item.print.content).or_default().push(old);
        }
        open.retain(|_, olds| {
            olds.iter().all(|old| self.before[*old].data == self.before[olds[0]].data)
        });
        for new in 0..self.after.len() {
            if !self.is_taken[new]
                && let Some(old) = open.get_mut(&self.after[new].content).and_then(Vec::pop)
            {
                self.pair(old, new);
            }
        }
    }
}

/// Whether an item that has taken another's place is that item, edited. `distinctive` is the number
/// of strings that only these two have.
fn is_edit(old: &Print, new: &Print, distinctive: usize) -> bool {
    let (gone, come) = (missing(old.leaves(), new), missing(new.leaves(), old));
    let (changed, kept) = (gone.max(come), old.leaves().count() - gone);
    let is_renamed = old.name.is_some() && old.name != new.name;
    changed <= 1
        || !is_renamed && (missing(&old.strings, new) == 0 || distinctive > 0 || kept > changed)
}

/// How many of some leaves an item lacks.
fn missing<'a>(leaves: impl IntoIterator<Item = &'a u64>, print: &Print) -> usize {
    leaves.into_iter().filter(|leaf| !print.leaves().any(|own| own == *leaf)).count()
}

/// The index in `whole` of each of `part`, always taking the next that is equal, if all are there.
fn embed<'a>(
    part: impl Iterator<Item = &'a u64>,
    mut whole: impl Iterator<Item = (usize, &'a u64)>,
) -> Option<Vec<usize>> {
    part.map(|wanted| Some(whole.find(|(_, content)| *content == wanted)?.0)).collect()
}

/// The most pairs whose second halves rise as their first halves do, by patience sorting.
fn longest_in_order(pairs: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
    // `ends[n]` ends the run of `n + 1` pairs that leaves the most room for more.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, (_, new)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].1 < *new);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |index| previous[*index]);
    let mut run = Vec::from_iter(backwards.map(|index| pairs[index]));
    run.reverse();
    run
}
