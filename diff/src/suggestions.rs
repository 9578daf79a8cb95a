//! The undecided fields of a kind, and the suggestions that would decide them.
//!
//! A plan suggests a rule for each field as things stand. A rule that moves a field can bring
//! differences inside it to light, so the plan is made again with its suggestions until it has no
//! more. Certain rules go first, since they must hold without any guess. Carrying goes last, since
//! it would hide a move. Enum values and keys are suggested for the final plan.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::plan::{KindPlan, Proposal, Suggestion};
use crdsmith_compiler::{Diagnostics, Settings};
use crdsmith_engine::path;

use super::report::{Report, UndecidedField};

/// `plan` was made from `settings`, without an error.
pub(super) fn add(plan: &KindPlan<'_>, settings: &Settings, report: &mut Report) {
    let crd = plan.crd;
    report.undecided.extend(plan.undecided().map(|field| UndecidedField {
        group: crd.group.clone(),
        kind: crd.kind.clone(),
        version: field.version.name.clone(),
        path: path::text(&field.path),
        reason: field.reason.clone(),
    }));
    let (taken, tried) = (Vec::new(), HashSet::new());
    let (pending, last) = (pending(plan), last(plan));
    let mut draft = RuleDraft { settings, plan, pending, last, taken, tried };
    while draft.take(|it| matches!(it, Suggestion::Certain(..))) {}
    let certain = draft.taken.len();
    while draft.take(|it| it.proposal().is_some_and(|rule| !rule.carries())) || draft.take(|_| true)
    {
    }

    // A guess that came later may have decided a field for which there was none at first.
    let named = draft.taken.iter().filter_map(Suggestion::proposal).flat_map(Proposal::fields);
    let named = BTreeSet::from_iter(named.map(|field| field.map(str::to_owned)));
    draft
        .taken
        .retain(|it| !matches!(it, Suggestion::Open(_, Some(field)) if named.contains(field)));

    // Each pair of versions is easier to review by itself.
    let link = |it: &Suggestion| Reverse(it.proposal().map(|rule| rule.versions().clone()));
    draft.taken[certain..].sort_by_cached_key(link);
    let mut all = Vec::<Suggestion>::new();
    for (index, suggestion) in draft.taken.into_iter().enumerate() {
        let suggestion = if index < certain { suggestion } else { suggestion.into_guess() };
        if !all.last_mut().is_some_and(|last| last.absorb(&suggestion)) {
            all.push(suggestion);
        }
    }
    all.append(&mut draft.last);
    report.rules.extend(all.iter().map(|suggestion| format!("\n{suggestion}\n")));
}

fn pending(plan: &KindPlan<'_>) -> Vec<Suggestion> {
    let mut distinct = HashSet::new();
    let all = plan.undecided().flat_map(|field| &field.suggestions);
    all.filter(|it| distinct.insert(*it)).cloned().collect()
}

fn last(plan: &KindPlan<'_>) -> Vec<Suggestion> {
    [plan.suggested_values(), plan.suggested_keys()].concat()
}

struct RuleDraft<'d, 'a> {
    settings: &'d Settings,
    plan: &'d KindPlan<'a>,
    /// Suggestions that are valid together.
    taken: Vec<Suggestion>,
    /// What a plan with those goes on to suggest.
    pending: Vec<Suggestion>,
    /// The enum values and keys that it suggests, on which nothing else builds.
    last: Vec<Suggestion>,
    /// No suggestion is tried twice, which is what ends the search.
    tried: HashSet<Suggestion>,
}

impl RuleDraft<'_, '_> {
    /// Takes the pending suggestions of one sort, and says whether there were any.
    fn take(&mut self, is_wanted: fn(&Suggestion) -> bool) -> bool {
        let wanted = self.pending.iter().filter(|it| is_wanted(it));
        let fresh = Vec::from_iter(wanted.filter(|&it| self.tried.insert(it.clone())).cloned());
        if !fresh.is_empty() {
            self.take_valid(&fresh);
        }
        !fresh.is_empty()
    }

    /// Few suggestions clash, so halving finds them with few plans.
    fn take_valid(&mut self, fresh: &[Suggestion]) {
        if self.take_all(fresh) {
            return;
        }
        if let [only] = fresh {
            let fields = only.proposal().into_iter().flat_map(Proposal::fields);
            let fields = fields.map(|[version, _, path]| format!("`{path}` of {version}"));
            let (kind, fields) = (&self.plan.crd.kind, Vec::from_iter(fields).join(" and "));
            let why = format!("the likely rule for {fields} in {kind} clashes with another rule");
            return self.taken.push(Suggestion::Open(why, None));
        }
        let (first, second) = fresh.split_at(fresh.len() / 2);
        self.take_valid(first);
        self.take_valid(second);
    }

    /// Adds suggestions to the draft, unless that makes it invalid.
    fn take_all(&mut self, fresh: &[Suggestion]) -> bool {
        fn fields(it: &Suggestion) -> impl Iterator<Item = [&str; 3]> {
            it.proposal().into_iter().flat_map(Proposal::fields)
        }
        // A field takes one rule, so one for the items of a list replaces the guess that moved it.
        let named: BTreeSet<_> = fresh.iter().flat_map(fields).collect();
        let stays = |it: &&Suggestion| {
            matches!(it, Suggestion::Certain(..)) || !fields(it).any(|it| named.contains(&it))
        };
        let all = Vec::from_iter(self.taken.iter().filter(stays).chain(fresh).cloned());

        let (mut settings, mut faults) = (self.settings.clone(), Diagnostics::default());
        let rules = all.iter().filter_map(Suggestion::proposal).map(Proposal::to_rule);
        settings.conversion.rules.extend(rules);
        let (arena, versions) = (Arena::default(), self.plan.versions.clone());
        let plan = KindPlan::new(self.plan.crd, versions, &settings, &arena, &mut faults);
        if !faults.has_errors() {
            (self.pending, self.last, self.taken) = (pending(&plan), last(&plan), all);
        }
        !faults.has_errors()
    }
}
