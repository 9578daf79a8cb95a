//! Finds the fields that need a rule and have none, and says which rule might decide each.

use std::collections::BTreeMap;

use crdsmith_engine::convert;
use crdsmith_engine::path::{self, Step};
use heck::ToSnakeCase;

use super::compare::{Mismatches, VersionField, same_throughout, type_words};
use super::guess::{self, Match, Way};
use super::rule::scope_of;
use super::suggestion::{Proposal, ProposedAction};
use super::{KindPlan, LinkPlan, RuleAction, SchemaPath, Suggestion};
use crate::TypeChange;
use crate::arena::Arena;
use crate::schema::{Crd, ListType, Schema, Version};

/// A field that cannot be converted until the settings say how.
pub struct UnruledField<'a> {
    /// The version that has the field.
    pub version: &'a Version,
    pub path: SchemaPath<'a>,
    /// Why it needs a rule, as the end of a sentence about it: "is an integer in v1".
    pub reason: String,
    /// One suggestion, or else one for each field inside it that seems to have moved. A suggested
    /// rule that decides two fields is listed for both.
    pub suggestions: Vec<Suggestion>,
}

impl<'a> UnruledField<'a> {
    /// The entry for the engine, which then refuses to convert an object that sets the field.
    pub(super) fn compile(&self, arena: &'a Arena) -> convert::Undecided<'a> {
        let help = format!("Add one to crdsmith.toml, and generate again:\n{}", self.advice());
        convert::Undecided {
            path: arena.list(self.path.iter().copied()),
            message: arena.text(&self.describe()),
            help: arena.text(&help),
        }
    }

    /// Its suggestions, as lines of `crdsmith.toml`.
    pub fn advice(&self) -> String {
        Vec::from_iter(self.suggestions.iter().map(Suggestion::to_string)).join("\n")
    }

    /// One sentence that names the field and the reason.
    pub fn describe(&self) -> String {
        let path = path::text(&self.path);
        format!("`{path}` of {} needs a conversion rule: it {}", self.version.name, self.reason)
    }
}

pub(super) fn find<'a>(
    plan: &KindPlan<'a>,
    link: &LinkPlan<'a>,
    mismatches: Mismatches<'a>,
) -> Vec<UnruledField<'a>> {
    let versions = link.versions.map(|index| plan.versions[index]);
    let adviser = Adviser { crd: plan.crd, versions };
    let is_decided = |side: usize, field: &VersionField<'a>| {
        let rules = link.rules.iter().filter(|rule| !rule.moves());
        rules.flat_map(|rule| rule.fields[side].iter().map(move |named| (rule, named))).any(
            |(rule, named)| match rule.action {
                RuleAction::Carry | RuleAction::Drop => field.source.path.starts_with(&named.path),
                _ => field.source.path == named.path,
            },
        )
    };
    let mut undecided = Vec::new();
    let mut add = |side: usize, field: &VersionField<'a>, reason: String, suggestions| {
        let (version, path) = (versions[side], field.source.path.clone());
        undecided.push(UnruledField { version, path, reason, suggestions });
    };

    for pair in mismatches.retyped.iter().map(|pair| pair.fields.each_ref()) {
        if !is_decided(0, pair[0]) && !is_decided(1, pair[1]) {
            let suggestion = adviser.retyped(pair);
            for (side, other) in [(0, 1), (1, 0)] {
                let reason =
                    format!("is {} in {}", type_words(pair[other].schema.ty), versions[other].name);
                add(side, pair[side], reason, vec![suggestion.clone()]);
            }
        }
    }

    // No rule moves a value between list items, so only fields of one scope can be the same.
    let mut scopes = BTreeMap::<_, [Vec<_>; 2]>::new();
    for (side, fields) in mismatches.unmatched.iter().enumerate() {
        for field in fields.iter().filter(|field| !is_decided(side, field)) {
            scopes.entry(scope_of(&field.position)).or_default()[side].push(field);
        }
    }
    for fields in scopes.values() {
        let doubtful = [0, 1].map(|side| {
            let has_rival =
                |a: &&VersionField<'_>| fields[1 - side].iter().any(|b| could_be_same(a, b));
            fields[side].iter().copied().filter(has_rival).collect::<Vec<_>>()
        });
        let moves = guess::likely_moves(&doubtful, link, versions.map(|it| &it.schema));
        for (side, fields) in doubtful.iter().enumerate() {
            for field in fields {
                let is_inside =
                    |it: &&Match<'_>| it.fields[side].source.path.starts_with(&field.source.path);
                let mut suggestions =
                    Vec::from_iter(moves.iter().filter(is_inside).map(|it| adviser.moved(it)));
                let other = &versions[1 - side].name;
                if suggestions.is_empty() {
                    let why = format!("no field of {other} was found to correspond");
                    suggestions.push(adviser.carried(side, field, why));
                }
                let reason = format!("is not in {other}, where it may have another name or place");
                add(side, field, reason, suggestions);
            }
        }
    }
    undecided
}

/// Fields pass between `status` and the rest of an object only under the same name.
pub(super) fn could_be_same(a: &VersionField<'_>, b: &VersionField<'_>) -> bool {
    let is_status = |field: &VersionField<'_>| field.position.first() == Some(&Step::Key("status"));
    is_status(a) == is_status(b) || a.source.path.last() == b.source.path.last()
}

/// Whether the field at a path, or the list or map whose items the path names, is required.
pub(super) fn is_required(root: &Schema, path: &[Step<'_>]) -> bool {
    let last = path.iter().enumerate().rev().find_map(|(depth, step)| Some((depth, step.key()?)));
    last.is_some_and(|(depth, key)| {
        root.at(&path[..depth]).is_some_and(|holder| holder.required.contains(key))
    })
}

/// Words the suggestions for one link.
struct Adviser<'a> {
    crd: &'a Crd,
    versions: [&'a Version; 2],
}

impl Adviser<'_> {
    fn rule(&self, fields: [&VersionField<'_>; 2], way: Way) -> Proposal {
        let keys = fields.map(|field| field.source.path.last().and_then(|step| step.key()));
        let is_group = |side: &usize| {
            keys[*side] == Some("apiVersion")
                && matches!(keys[1 - side], Some("group" | "apiGroup"))
        };
        let verb = match ((0..2).find(is_group), way) {
            // References most often name a kind of the same project, in its version of the time.
            (Some(side), _) => ProposedAction::Group(side, self.versions[side].name.clone()),
            (None, Way::Moved(change)) => ProposedAction::Move(change),
            (None, Way::Functions) => {
                let key = fields[0].source.path.iter().rev().find_map(|step| step.key());
                let name = format!("{} {}", self.crd.kind, key.unwrap_or_default());
                ProposedAction::Functions(deunicode::deunicode(&name).to_snake_case())
            }
        };
        Proposal::new(self.crd, self.versions, fields.map(|it| Some(&*it.source.path)), verb)
    }

    fn moved(&self, found: &Match<'_>) -> Suggestion {
        let sort = if found.is_certain { Suggestion::Certain } else { Suggestion::Guess };
        sort(self.rule(found.fields.each_ref(), found.way), found.evidence.clone())
    }

    /// The suggestion for a field that has a different type in each version.
    fn retyped(&self, pair: [&VersionField<'_>; 2]) -> Suggestion {
        let [was, is] = pair.map(|field| type_words(field.schema.ty));
        let facts = format!("{was} becomes {is}");
        // A property that is a map's value in the other version has no counterpart to name.
        let [a, b] = pair.map(|field| {
            field.source.path.iter().rev().enumerate().filter(|(_, step)| **step == Step::Each)
        });
        if !a.eq(b) {
            return self.carried(0, pair[0], facts);
        }
        let Some(change) = guess::change_between(pair) else {
            let why = format!("{facts}, which no built-in change does, so write the two functions");
            return Suggestion::Guess(self.rule(pair, Way::Functions), why);
        };
        let rule = self.rule(pair, Way::Moved(Some(change)));
        match keeps_values(change, pair.map(|field| field.schema)) {
            true => Suggestion::Certain(rule, format!("{facts} that holds the same values")),
            false => {
                Suggestion::Guess(rule, format!("{facts}; check that the meaning is the same"))
            }
        }
    }

    /// A carried field is absent in the other version. That will not do for one that an object
    /// needs, or for all that a controller reads or writes.
    fn carried(&self, side: usize, field: &VersionField<'_>, why: String) -> Suggestion {
        let (version, path) = (self.versions[side], field.source.path.as_slice());
        let (need, remedy) = match path {
            [Step::Key("spec" | "status")] => ("is too much to carry", "add rules for its fields"),
            _ if is_required(&version.schema, path) => (
                "is required",
                "name its counterpart in a rule, with `functions` if need be, or `supply` it",
            ),
            _ => {
                let paths = [0, 1].map(|at| (at == side).then_some(path));
                let rule = Proposal::new(self.crd, self.versions, paths, ProposedAction::Carry);
                return Suggestion::Guess(rule, why);
            }
        };
        let (kind, path) = (&self.crd.kind, path::text(path));
        let why = format!("`{path}` of {kind} {} {need}, and {why}; {remedy}", version.name);
        let other = self.versions[1 - side];
        Suggestion::Open(why, Some([version.name.clone(), other.name.clone(), path]))
    }
}

/// Whether a change only puts the same values in a wider type or another container. A string that
/// becomes a number, by contrast, may have had a unit.
fn keeps_values(change: TypeChange, [a, b]: [&Schema; 2]) -> bool {
    let same = |a: &Schema, b: &Schema| same_throughout(a, b) && a.allowed == b.allowed;
    [(a, b), (b, a)].into_iter().any(|(outer, other)| match (change, outer.items.as_deref()) {
        (TypeChange::Scalar, _) => outer.ty.includes(other.ty) && a.description == b.description,
        (TypeChange::List, Some(item)) => same(item, other),
        (TypeChange::KeyedList, Some(item)) => {
            let (ListType::Map(keys), Some(value)) = (&outer.list_type, other.values()) else {
                return false;
            };
            item.properties.len() == value.properties.len() + keys.len()
                && value.properties.iter().all(|(key, field)| {
                    !keys.contains(key)
                        && item.properties.get(key).is_some_and(|it| same(it, field))
                })
        }
        _ => false,
    })
}
