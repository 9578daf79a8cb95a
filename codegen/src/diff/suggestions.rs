//! The undecided fields of a kind, and rules that settle them all.

use std::collections::{BTreeSet, HashSet};

use crdsmith_engine::path;

use super::{Report, UndecidedField};
use crate::arena::Arena;
use crate::plan::{KindPlan, Suggestion};
use crate::schema::Crd;
use crate::{Diagnostics, Settings};

pub(super) fn add(
    crd: &Crd,
    settings: &Settings,
    report: &mut Report,
    diagnostics: &mut Diagnostics,
) {
    if crd.versions.len() < 2 {
        return;
    }
    let arena = &Arena::default();
    let plan = KindPlan::new(crd, crd.versions.iter().collect(), settings, arena, diagnostics);
    report.undecided.extend(plan.undecided().map(|field| UndecidedField {
        group: crd.group.clone(),
        kind: crd.kind.clone(),
        version: field.version.name.clone(),
        path: path::text(&field.path),
        reason: field.reason.clone(),
    }));
    if diagnostics.has_errors() {
        return;
    }
    let mut draft = Draft { settings, arena, plan, suggestions: Vec::new(), tried: HashSet::new() };
    // A rule that moves a field can bring differences inside it to light, so go on until none does.
    while draft.settle_all() || draft.settle_one() {}
    report.rules.extend(draft.suggestions.iter().map(|suggestion| format!("\n{suggestion}\n")));
}

/// Suggestions that are valid together, and the plan that they give.
struct Draft<'a> {
    settings: &'a Settings,
    arena: &'a Arena,
    plan: KindPlan<'a>,
    suggestions: Vec<Suggestion>,
    /// No rule is taken twice, which is what ends the search.
    tried: HashSet<Suggestion>,
}

impl Draft<'_> {
    /// Takes the plan's own suggestion for every undecided field, if they are valid together.
    fn settle_all(&mut self) -> bool {
        let mut distinct = HashSet::new();
        let all = self.plan.undecided().map(|field| &field.suggestion);
        let fresh = all.filter(|it| !self.tried.contains(*it) && distinct.insert(*it));
        self.take(fresh.cloned().collect())
    }

    /// Settles one field: by its own suggestion, or else by carrying it or what holds it.
    fn settle_one(&mut self) -> bool {
        let crd = self.plan.crd;
        let choices = self.plan.undecided().flat_map(|field| {
            let carried = (1..=field.path.len()).rev().map(|depth| {
                Suggestion::new(
                    crd,
                    [field.version, field.other],
                    [Some(&field.path[..depth]), None],
                    None,
                )
            });
            [field.suggestion.clone()].into_iter().chain(carried)
        });
        let choices: Vec<_> = choices.collect();
        choices
            .into_iter()
            .any(|choice| self.tried.insert(choice.clone()) && self.take(vec![choice]))
    }

    /// Adds suggestions to the draft, unless that makes it invalid.
    fn take(&mut self, fresh: Vec<Suggestion>) -> bool {
        if fresh.is_empty() {
            return false;
        }
        // A field takes one rule, so one for the items of a list replaces the one that moved it.
        let named: BTreeSet<_> = fresh.iter().flat_map(Suggestion::fields).collect();
        let kept = self.suggestions.iter().filter(|it| !it.fields().any(|it| named.contains(&it)));
        let suggestions: Vec<_> = kept.chain(&fresh).cloned().collect();

        let (mut settings, mut faults) = (self.settings.clone(), Diagnostics::default());
        settings.conversion.rules.extend(suggestions.iter().map(Suggestion::to_rule));
        let versions = self.plan.versions.clone();
        let plan = KindPlan::new(self.plan.crd, versions, &settings, self.arena, &mut faults);
        if !faults.has_errors() {
            (self.plan, self.suggestions) = (plan, suggestions);
            self.tried.extend(fresh);
        }
        !faults.has_errors()
    }
}
