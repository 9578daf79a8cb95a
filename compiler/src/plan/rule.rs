//! Checks the paths of rules against the schemas of both versions.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crdsmith_engine::convert::{Group, Move};
use crdsmith_engine::path::{self, Step};

use super::expand::ExpandedRule;
use super::{KindPlan, RuleAction, SchemaPath, action, ties};
use crate::arena::Arena;
use crate::schema::{Resolved, Schema, Version};
use crate::{Diagnostic, Diagnostics, Located, Place};

/// A rule of the settings, with what it names. In each pair, the first is of the first version of
/// its link.
pub struct CheckedRule<'a> {
    /// Several only for functions and splits, and none on the far side of a supplied, carried or dropped field.
    pub fields: [Vec<RuleField<'a>>; 2],
    /// The user's function from each side, as the settings name it.
    pub functions: Option<[Located<String>; 2]>,
    /// Whether the functions take the whole object too.
    pub sees_object: bool,
    pub(super) is_lossy: bool,
    pub(super) action: RuleAction<'a>,
    /// The siblings that the field is tied to, if the rule says.
    pub(super) tie: Option<Vec<&'a str>>,
    pub(super) place: Place,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum FieldRole {
    /// What becomes of the field when an object leaves its version.
    Leaving,
    /// What it holds when an object arrives without it.
    Arriving,
}

/// A field that a rule names.
pub struct RuleField<'a> {
    /// Without a final `[*]`.
    pub path: SchemaPath<'a>,
    /// How many `[*]` followed: the rule changes each item, not the list.
    pub each: usize,
    /// The schema at the whole path, with those `[*]`.
    pub schema: &'a Schema,
}

impl<'a> RuleField<'a> {
    fn new(field: Resolved<'a>) -> Self {
        let each = field.trailing_each();
        Self { path: field.path[..field.path.len() - each].to_vec(), each, schema: field.schema }
    }

    /// The path of the list item or map value that the field is in; empty if there is none.
    fn scope(&self) -> &[Step<'a>] {
        scope_of(&self.path)
    }

    /// The keys that lead from the scope to the field.
    fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.path[self.scope().len()..].iter().filter_map(|step| step.key())
    }
}

/// A path as far as its last `[*]`.
pub(super) fn scope_of<'p, 'a>(path: &'p [Step<'a>]) -> &'p [Step<'a>] {
    &path[..path.iter().rposition(|step| *step == Step::Each).map_or(0, |last| last + 1)]
}

/// How many lists and maps a path leads into.
pub(super) fn nesting(path: &[Step<'_>]) -> usize {
    path.iter().filter(|step| **step == Step::Each).count()
}

impl<'a> CheckedRule<'a> {
    /// Whether the rule takes values from one version's fields and puts them in the other's.
    pub(super) fn moves(&self) -> bool {
        matches!(self.action, RuleAction::Move(_))
    }

    /// What the rule decides about its fields. Two rules may name one field in different roles.
    fn roles(&self) -> impl Iterator<Item = FieldRole> + use<> {
        let supplies = matches!(self.action, RuleAction::Supply(..));
        let leaving = (!supplies || self.tie.is_some()).then_some(FieldRole::Leaving);
        leaving.into_iter().chain(supplies.then_some(FieldRole::Arriving))
    }

    /// The scope of each side of a rule that moves.
    pub(super) fn scopes(&self) -> [&[Step<'a>]; 2] {
        self.fields.each_ref().map(|fields| fields.first().map_or(&[][..], RuleField::scope))
    }
}

/// The rules that move fields, in one group for each scope.
pub(super) fn groups<'a>(rules: &[CheckedRule<'a>], arena: &'a Arena) -> &'a [Group<'a>] {
    let moves = rules.iter().filter_map(|rule| {
        let RuleAction::Move(change) = rule.action else { return None };
        let fields = rule
            .fields
            .each_ref()
            .map(|all| arena.list(all.iter().map(|it| arena.list(it.keys()))));
        Some((
            rule.scopes(),
            Move { fields, each: rule.fields[0][0].each, change, is_lossy: rule.is_lossy },
        ))
    });
    arena.list(Vec::from_iter(moves).chunk_by(|a, b| a.0 == b.0).map(|group| Group {
        scopes: group[0].0.map(|scope| arena.list(scope.iter().copied())),
        moves: arena.list(group.iter().map(|(_, it)| *it)),
    }))
}

/// Checks the rules between two versions, and puts those of one scope together, innermost first.
pub(super) fn check_all<'a>(
    plan: &KindPlan<'a>,
    versions: [usize; 2],
    entries: &[ExpandedRule<'_>],
    diagnostics: &mut Diagnostics,
) -> Vec<CheckedRule<'a>> {
    let versions = versions.map(|index| plan.versions[index]);
    let mut rules = Vec::new();
    let mut named = BTreeSet::new();
    for entry in entries {
        let rule = match check(entry, plan, versions) {
            Ok(rule) => rule,
            Err(error) => {
                diagnostics.push(error);
                continue;
            }
        };
        for (version, fields) in versions.iter().zip(&rule.fields) {
            for field in fields {
                let mut add = |role| named.insert((&version.name, field.path.clone(), role));
                if rule.roles().all(&mut add) {
                    continue;
                }
                let message =
                    format!("`{}` of {} is named twice", path::text(&field.path), version.name);
                let help = "keep one rule for it; a rule can both move a field and change it";
                diagnostics.push(rule.place.clone().error(message).help(help));
            }
        }
        rules.push(rule);
    }
    rules.sort_by_cached_key(|rule| {
        (Reverse(nesting(rule.scopes()[0])), rule.scopes().map(<[_]>::to_vec))
    });
    rules
}

fn check<'a>(
    entry: &ExpandedRule<'_>,
    plan: &KindPlan<'a>,
    mut versions: [&'a Version; 2],
) -> Result<CheckedRule<'a>, Diagnostic> {
    let is_reversed = *entry.versions[0] != versions[0].name;
    if is_reversed {
        versions.reverse();
    }
    let place = entry.place.clone();
    let resolve = |paths: &Option<Located<Vec<String>>>, version| -> Result<Vec<_>, Diagnostic> {
        let Some(paths) = paths else { return Ok(Vec::new()) };
        let field = |text: &String| plan.crd.resolve(version, text, &paths.place());
        paths.iter().map(|text| field(text).map(RuleField::new)).collect()
    };
    let fields = [resolve(&entry.paths[0], versions[0])?, resolve(&entry.paths[1], versions[1])?];
    let action = action::check(entry, &fields, versions, plan)?;
    let tie = match (&entry.rule.tie, fields[0].as_slice(), fields[1].as_slice()) {
        (None, ..) => None,
        (Some(names), [field], []) => Some(ties::check_siblings(names, field, versions[0])?),
        (Some(names), [], [field]) => Some(ties::check_siblings(names, field, versions[1])?),
        (Some(_), ..) => {
            let error = place.error("`tie` is for a field that only one version has");
            return Err(error.help("name it in either `from` or `to`"));
        }
    };
    let (sees_object, is_lossy) = (entry.rule.whole_object, entry.rule.lossy);
    let functions = entry.rule.functions.clone();
    let mut rule = CheckedRule { fields, functions, sees_object, is_lossy, action, tie, place };
    if is_reversed {
        rule.fields.reverse();
        rule.functions.iter_mut().for_each(|functions| functions.reverse());
        rule.action.reverse();
    }
    if rule.moves() {
        check_nesting(&rule)?;
    }
    Ok(rule)
}

/// A value can move within its list item or map value, but not into or out of one.
fn check_nesting(rule: &CheckedRule<'_>) -> Result<(), Diagnostic> {
    let first = &rule.fields[0][0];
    let agrees = rule.fields.iter().all(|fields| {
        fields.iter().all(|field| {
            field.scope() == fields[0].scope()
                && (nesting(&field.path), field.each) == (nesting(&first.path), first.each)
                && (field.each == 0 || fields.len() == 1)
        })
    });
    if agrees { Ok(()) } else { Err(leaves_its_item(rule)) }
}

pub(super) fn leaves_its_item(rule: &CheckedRule<'_>) -> Diagnostic {
    let error =
        rule.place.clone().error("the paths are not within the same list item or map value");
    error.help(
        "if the list was renamed or moved, add a rule for the list too; \
         to move data into or out of its items, give the whole list to `functions`",
    )
}
