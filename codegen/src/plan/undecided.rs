//! Finds the fields that need a rule and have none, and suggests one for each.

use std::collections::BTreeMap;

use crdsmith_engine::convert;
use crdsmith_engine::path::{self, Step};

use super::action::likely_change;
use super::compare::{Field, Mismatches, type_words};
use super::guess::{self, likely_moves};
use super::rule::scope_of;
use super::{Action, KindPlan, Link, Path, Suggestion};
use crate::TypeChange;
use crate::arena::Arena;
use crate::schema::Version;

/// A field that cannot be converted until the settings say how.
pub(crate) struct UndecidedField<'a> {
    /// The version that has the field.
    pub version: &'a Version,
    /// The version that it has no settled place in.
    pub other: &'a Version,
    pub path: Path<'a>,
    /// Why it needs a rule, as the end of a sentence about it: "is an integer in v1".
    pub reason: String,
    /// Two fields that one rule settles have the same suggestion.
    pub suggestion: Suggestion,
}

impl<'a> UndecidedField<'a> {
    /// What makes the engine refuse an object that sets the field.
    pub(super) fn compile(&self, arena: &'a Arena) -> convert::Undecided<'a> {
        let message = format!(
            "{}. Add a rule such as this to crdsmith.toml, and generate again:\n{}",
            self.describe(),
            self.suggestion
        );
        convert::Undecided {
            path: arena.list(self.path.iter().copied()),
            message: arena.text(&message),
        }
    }

    /// One sentence that names the field and the reason.
    pub fn describe(&self) -> String {
        let path = path::text(&self.path);
        format!("`{path}` of {} needs a conversion rule: it {}", self.version.name, self.reason)
    }
}

pub(super) fn find<'a>(
    plan: &KindPlan<'a>,
    link: &Link<'a>,
    mismatches: Mismatches<'a>,
) -> Vec<UndecidedField<'a>> {
    let versions = link.versions.map(|index| plan.versions[index]);
    let suggest = |fields: [Option<&Field<'a>>; 2], change| {
        Suggestion::new(plan.crd, versions, fields.map(|field| Some(&*field?.source.path)), change)
    };
    let is_settled = |side: usize, field: &Field<'a>| {
        let rules = link.rules.iter().filter(|rule| !rule.moves());
        rules.flat_map(|rule| rule.fields[side].iter().map(move |named| (rule, named))).any(
            |(rule, named)| match rule.action {
                Action::Carry | Action::Drop => field.source.path.starts_with(&named.path),
                _ => field.source.path == named.path,
            },
        )
    };
    let mut undecided = Vec::new();
    let mut add = |side: usize, field: &Field<'a>, reason: String, suggestion: Suggestion| {
        let (version, other, path) =
            (versions[side], versions[1 - side], field.source.path.clone());
        undecided.push(UndecidedField { version, other, path, reason, suggestion });
    };

    for pair in mismatches.retyped.iter().map(|pair| pair.fields.each_ref()) {
        if !is_settled(0, pair[0]) && !is_settled(1, pair[1]) {
            let change = retyping(pair);
            let suggestion = suggest([Some(pair[0]), change.map(|_| pair[1])], change);
            for (side, other) in [(0, 1), (1, 0)] {
                let reason =
                    format!("is {} in {}", type_words(pair[other].schema.ty), versions[other].name);
                add(side, pair[side], reason, suggestion.clone());
            }
        }
    }

    // No rule moves a value between list items, so only fields of one scope can be the same.
    let mut scopes = BTreeMap::<_, [Vec<_>; 2]>::new();
    for (side, fields) in mismatches.unmatched.iter().enumerate() {
        for field in fields.iter().filter(|field| !is_settled(side, field)) {
            scopes.entry(scope_of(&field.position)).or_default()[side].push(field);
        }
    }
    for fields in scopes.values() {
        let doubtful = [0, 1].map(|side| {
            let has_rival = |a: &&Field<'_>| fields[1 - side].iter().any(|b| could_be_same(a, b));
            fields[side].iter().copied().filter(has_rival).collect::<Vec<_>>()
        });
        let moves = likely_moves(&doubtful);
        for (side, fields) in doubtful.iter().enumerate() {
            for field in fields {
                let moved = moves
                    .iter()
                    .find(|pair| pair[side].source.path.starts_with(&field.source.path));
                let other = &versions[1 - side].name;
                let reason = format!("is not in {other}, where it may have another name or place");
                let suggestion = match moved {
                    Some([from, to]) => {
                        let change = guess::change_between([from, to]);
                        suggest([Some(from), Some(to)], change)
                    }
                    None => suggest([0, 1].map(|at| (at == side).then_some(*field)), None),
                };
                add(side, field, reason, suggestion);
            }
        }
    }
    undecided
}

/// Fields pass between `status` and the rest of an object only under the same name.
pub(super) fn could_be_same(a: &Field<'_>, b: &Field<'_>) -> bool {
    let is_status = |field: &Field<'_>| field.position.first() == Some(&Step::Key("status"));
    is_status(a) == is_status(b) || a.source.path.last() == b.source.path.last()
}

/// The built-in change that a rule could make to a field whose type differs.
fn retyping(pair: [&Field<'_>; 2]) -> Option<TypeChange> {
    // A property that is a map's value in the other version has no counterpart to name.
    let [a, b] = pair.map(|field| {
        field.source.path.iter().rev().enumerate().filter(|(_, step)| **step == Step::Each)
    });
    likely_change(pair.map(|field| field.schema)).filter(|_| a.eq(b))
}
