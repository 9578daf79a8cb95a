//! The totals of a pass through the objects, and the lines that report them.

use std::collections::{BTreeMap, BTreeSet};

use super::Refusal;
use super::definition::Definition;
use super::loss::{self, LostValue};
use super::mend::{KeptReason, Mend};

/// The most names in one line.
const MOST_LISTED: usize = 20;

#[derive(Clone, Copy)]
pub(super) enum Tense {
    Future,
    Conditional,
    Past,
}

/// The sums of one pass through the objects.
#[derive(Default)]
pub(super) struct PassTotals {
    pub objects: usize,
    pub written: usize,
    /// The refused objects of the migrated kind, and after them the refused dependents.
    pub refused: Vec<Refusal>,
    refused_dependents: usize,
    /// How many dependents get other references, by kind.
    pub dependents: BTreeMap<String, usize>,
    /// The dependents that name an owner which is gone.
    ownerless: BTreeSet<String>,
    /// The kinds that could not be searched for dependents, by the reason.
    pub unseen: BTreeMap<String, Vec<String>>,
    /// How many last-applied annotations move.
    last_applied: usize,
    /// By version, the fields that it lacks and that no webhook takes out.
    pub misfits: BTreeMap<String, BTreeSet<String>>,
    /// How many entries move, by manager.
    moved: BTreeMap<String, usize>,
    /// How many objects lose annotations.
    losing_annotations: usize,
    /// How many values are discarded, by field.
    discarded: BTreeMap<String, usize>,
    /// In how many objects a field loses its owners.
    disowned: BTreeMap<String, usize>,
    pub named: BTreeSet<String>,
    pub guarded: usize,
    pub unplaced: BTreeSet<String>,
    pub unreadable: BTreeSet<String>,
}

impl PassTotals {
    pub fn add(&mut self, mend: Mend, is_stored_anew: bool, lost_in_storing: &[LostValue]) {
        let bump = |counts: &mut BTreeMap<_, usize>, name| *counts.entry(name).or_default() += 1;
        self.written += usize::from(is_stored_anew || mend.changes_anything());
        self.losing_annotations += usize::from(mend.annotations.is_some());
        for (path, _) in lost_in_storing.iter().chain(&mend.discarded) {
            bump(&mut self.discarded, loss::field(path));
        }
        mend.moved.into_iter().for_each(|manager| bump(&mut self.moved, manager));
        mend.disowned.into_iter().for_each(|field| bump(&mut self.disowned, field));
        self.named.extend(mend.named);
        self.last_applied += usize::from(mend.last_applied.is_some());
        for (version, field) in mend.misfits {
            self.misfits.entry(version).or_default().insert(field);
        }
        match mend.kept {
            None => {}
            Some(KeptReason::Guarded) => self.guarded += 1,
            Some(KeptReason::Unplaced(fields)) => self.unplaced.extend(fields),
            Some(KeptReason::Unreadable(reason)) => drop(self.unreadable.insert(reason)),
        }
    }

    pub fn add_dependent(&mut self, kind: &str, name: String, is_ownerless: bool) {
        *self.dependents.entry(kind.to_owned()).or_default() += 1;
        self.ownerless.extend(is_ownerless.then_some(name));
    }

    pub fn refuse_dependent(&mut self, refusal: Refusal) {
        self.refused.push(refusal);
        self.refused_dependents += 1;
    }

    pub fn discards(&self) -> bool {
        !self.discarded.is_empty() || !self.ownerless.is_empty()
    }

    pub fn describe(&self, name: &str, crd: &Definition, tense: Tense) -> String {
        let (storage, objects) = (crd.storage(), |n| count(n, "object", "objects"));
        let mut lines = Vec::new();
        let mut say = |applies: bool, verb: &str, past: &str, rest: String| {
            let verb = if matches!(tense, Tense::Past) { past } else { verb };
            lines.extend(applies.then(|| format!("\n  {verb} {rest}")));
        };
        let former = Vec::from_iter(crd.formerly_stored()).join(", ");
        let rewritten = format!("{} in {storage}", objects(self.written));
        say(!former.is_empty() && self.written > 0, "store", "stored", rewritten);
        let entries =
            count(self.moved.values().sum(), "managedFields entry", "managedFields entries");
        let moved = format!("{entries} to {storage}: {}", counted(&self.moved));
        say(!self.moved.is_empty(), "move", "moved", moved);
        let records =
            format!("the last-applied annotation of {} to {storage}", objects(self.last_applied));
        say(self.last_applied > 0, "convert", "converted", records);
        let dependents = count(self.dependents.values().sum(), "dependent", "dependents");
        let references = format!(
            "the ownerReferences of {dependents} at {storage}: {}",
            counted(&self.dependents)
        );
        say(!self.dependents.is_empty(), "point", "pointed", references);
        let ownerless = listed(self.ownerless.iter().cloned());
        let collected =
            format!("the garbage collector delete those whose owner is gone: {ownerless}");
        say(!self.ownerless.is_empty(), "let", "let", collected);
        say(
            self.losing_annotations > 0,
            "remove",
            "removed",
            format!("carried data from {}", objects(self.losing_annotations)),
        );
        let discarded = format!("the values of {}", counted(&self.discarded));
        say(!self.discarded.is_empty(), "discard", "discarded", discarded);
        let disowned = format!("the owners of what {storage} lacks: {}", counted(&self.disowned));
        say(!self.disowned.is_empty(), "forget", "forgot", disowned);
        let is_clear = self.refused.len() == self.refused_dependents;
        say(!self.refused.is_empty(), "refuse", "refused", objects(self.refused.len()));
        say(
            !former.is_empty() && is_clear,
            "take",
            "took",
            format!("{former} out of storedVersions"),
        );
        say(!former.is_empty() && !is_clear, "keep", "kept", format!("{former} in storedVersions"));

        let subject = format!("{name} ({}, storage version {storage})", objects(self.objects));
        match tense {
            _ if lines.is_empty() => format!("Nothing to change in {subject}."),
            Tense::Future => format!("Plan for {subject}:{}", lines.concat()),
            Tense::Conditional => format!("A real run on {subject} would:{}", lines.concat()),
            Tense::Past => format!("Result for {subject}:{}", lines.concat()),
        }
    }
}

pub(super) fn count(number: usize, one: &str, several: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { several })
}

pub(super) fn quoted(names: &[String]) -> String {
    listed(names.iter().map(|name| format!("`{name}`")))
}

fn counted(counts: &BTreeMap<String, usize>) -> String {
    listed(counts.iter().map(|(name, number)| format!("`{name}` ({number})")))
}

fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
    let more = more.map(|more| format!("and {more} more"));
    Vec::from_iter(names.take(MOST_LISTED).chain(more)).join(", ")
}
