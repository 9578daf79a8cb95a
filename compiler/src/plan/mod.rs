//! A kind's versions and the conversion rules, to the engine's data for converting between them.
//!
//! First `expand` spells out the rules' shorthand.
//!
//! The versions of a kind form a tree. Two versions are linked where the settings have rules
//! between them, and whatever that leaves apart is linked to the hub (`links`). For each link:
//!
//! 1. `rule`, `action`, `keyed`, `text` and `supply` check each rule against both schemas.
//! 2. `tree` runs the engine's own moves on the first schema, to see where its fields end up.
//! 3. `compare` holds the result against the second schema. What still differs is carried, or else
//!    is `undecided` and gets a `suggestion`, for which `guess` looks for renames by `likeness`.
//! 4. `effects` reports the rules that turn out to do nothing.
//!
//! Then `ties` follows the carried fields that go stale with their siblings across all the links.
//! `identity` checks what identifies the items of each list that carries data.
//! `required` looks for fields that an object may arrive without, `enums` for values that it may
//! arrive with and should not, and `unseen` for fields that a controller will not see.
//! Last, `differences` maps where each version differs from all the others.
//! For `crdsmith diff`, `arrival` says what the plan makes of the objects of one version.

mod action;
mod arrival;
mod compare;
mod differences;
mod effects;
mod enums;
mod expand;
mod guess;
mod identity;
mod keyed;
mod likeness;
mod links;
mod reference;
mod required;
mod rule;
mod suggestion;
mod supply;
mod text;
mod ties;
mod tree;
mod trial;
mod undecided;
mod unseen;
mod value;
mod waypoint;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crdsmith_engine::convert::moves::Direction;
use crdsmith_engine::convert::{self, Group, OwnField, Supply, Tie};
use crdsmith_engine::path::{self, Step};
use crdsmith_engine::validate;

use self::action::RuleAction;
pub use self::arrival::FieldOutcome;
pub use self::compare::type_words;
use self::identity::ListKeys;
pub use self::links::check_selectors;
pub use self::rule::{CheckedRule, RuleField};
pub use self::suggestion::{Proposal, Suggestion};
use self::tree::{SourceField, Tree};
pub use self::trial::Spoiled;
use self::undecided::UnruledField;
use self::waypoint::Waypoint;
use crate::arena::Arena;
use crate::schema::{Crd, Version};
use crate::{Diagnostics, Release, Settings, Undecided};

/// A path from the root of an object.
pub type SchemaPath<'a> = Vec<Step<'a>>;

/// The conversions of one kind.
pub struct KindPlan<'a> {
    /// The CRD whose versions these are.
    pub crd: &'a Crd,
    /// The versions, from the highest priority to the lowest. Everything else refers to them by index.
    pub versions: Vec<&'a Version>,
    /// The pairs of versions that convert directly.
    pub links: Vec<LinkPlan<'a>>,
    /// The `keys` rules.
    keys: Vec<ListKeys<'a>>,
    /// The release that judges the values which rules write.
    release: Release,
    arena: &'a Arena,
}

/// Two versions that convert directly. In every pair below, the first is of the first version.
#[derive(Default)]
pub struct LinkPlan<'a> {
    /// The two versions, by their index in the plan.
    pub versions: [usize; 2],
    /// The settings' rules between them.
    pub rules: Vec<CheckedRule<'a>>,
    /// Whether each side leads to a version that is served or stored. Otherwise nothing is asked about it.
    is_in_use: bool,
    /// The rules that move fields, as the engine takes them.
    groups: &'a [Group<'a>],
    /// The rules that supply a value, as the engine takes them.
    supplies: [&'a [Supply<'a>]; 2],
    /// The rules that drop a field, as the engine takes them.
    drops: [&'a [OwnField<'a>]; 2],
    /// The ties that rules ask for, and the default ties.
    ties: [Vec<Tie<'a>>; 2],
    /// The outermost fields of each version that the other has no place for.
    lacking: [Vec<SchemaPath<'a>>; 2],
    /// The fields that need a rule and have none. Empty under `undecided = "carry"`.
    undecided: Vec<UnruledField<'a>>,
}

/// Each link twice: with its side 0, and then with its side 1.
fn both_sides<L: Copy>(links: impl IntoIterator<Item = L>) -> impl Iterator<Item = (L, usize)> {
    links.into_iter().flat_map(|link| [(link, 0), (link, 1)])
}

impl<'a> LinkPlan<'a> {
    /// Whether the other version has no place for a field of one side, or for what holds it.
    fn lacks(&self, side: usize, path: &[Step<'a>]) -> bool {
        self.lacking[side].iter().any(|outer| path.starts_with(outer))
    }

    /// The fields of one side that rules drop.
    fn dropped(&self, side: usize) -> impl Iterator<Item = &SchemaPath<'a>> {
        let rules = self.rules.iter().filter(|rule| matches!(rule.action, RuleAction::Drop));
        rules.flat_map(move |rule| &rule.fields[side]).map(|field| &field.path)
    }

    /// The scalars of one side that rules supply. A supplied object or list is only a start for
    /// what people put in it.
    fn supplied_scalars(&self, side: usize) -> impl Iterator<Item = &SchemaPath<'a>> {
        let rules = self.rules.iter().filter(|rule| matches!(rule.action, RuleAction::Supply(..)));
        let fields = rules.flat_map(move |rule| &rule.fields[side]);
        fields.filter(|field| field.schema.ty.is_scalar()).map(|field| &field.path)
    }
}

impl<'a> KindPlan<'a> {
    /// Plans the conversions between some versions of a CRD.
    pub fn new(
        crd: &'a Crd,
        versions: Vec<&'a Version>,
        settings: &Settings,
        arena: &'a Arena,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let release = settings.kubernetes;
        let mut plan = Self { crd, versions, links: Vec::new(), keys: Vec::new(), release, arena };
        for (versions, entries) in links::choose(&plan, settings, diagnostics) {
            let mut faults = Diagnostics::default();
            let rules = rule::check_all(&plan, versions, &entries, &mut faults);
            let mut link = LinkPlan { versions, rules, ..LinkPlan::default() };
            link.supplies = [0, 1].map(|side| supply::compile(&link, side, arena));
            supply::check_sources(&link, &mut faults);
            value::check_supplies(&link, &plan, &mut faults);
            if !faults.has_errors() {
                link.groups = rule::groups(&link.rules, arena);
                let translated = plan.translate(plan.tree(versions[0]), &link, 0);
                let mismatches = compare::mismatches(&translated, &plan.tree(versions[1]));
                link.lacking = mismatches
                    .unmatched
                    .each_ref()
                    .map(|fields| fields.iter().map(|field| field.source.path.clone()).collect());
                // Only now is it known which of the supplied fields both versions have.
                link.supplies = [0, 1].map(|side| supply::compile(&link, side, arena));
                effects::check(&plan, &link, &translated, &mismatches, &mut faults);
                if settings.conversion.undecided == Undecided::Error {
                    link.undecided = undecided::find(&plan, &link, mismatches);
                }
            }
            diagnostics.extend(faults);
            plan.links.push(link);
        }
        plan.set_aside_unused_links();
        plan.keys = identity::declared(&plan, settings, diagnostics);
        if !diagnostics.has_errors() {
            plan.check_keys_are_held(diagnostics);
            ties::add(&mut plan, diagnostics);
            for link in 0..plan.links.len() {
                plan.links[link].drops = [0, 1].map(|side| plan.drops(link, side));
            }
        }
        plan
    }

    /// The server still converts to a retired version while `managedFields` names it, and that must not
    /// fail. So what is undecided on the way there is carried. On the way from there it stays an error,
    /// which only an object that is in fact stored in that version can meet.
    fn set_aside_unused_links(&mut self) {
        for index in 0..self.links.len() {
            let link = &self.links[index];
            let is_used =
                [0, 1].map(|side| self.beyond_link(link, side).any(|it| self.crd.uses(it)));
            let older = usize::from(link.versions[1] > link.versions[0]);
            let retired = (!is_used[older]).then(|| &self.versions[link.versions[older]].name);
            let link = &mut self.links[index];
            link.is_in_use = is_used == [true; 2];
            link.undecided.retain(|field| retired.is_none_or(|name| field.version.name == *name));
        }
    }

    /// The version on one side of a link, and all that are reached through it.
    fn beyond_link(&self, link: &LinkPlan<'a>, side: usize) -> impl Iterator<Item = &'a Version> {
        let mut reached = vec![link.versions[1 - side], link.versions[side]];
        let mut next = 1;
        while let Some(&version) = reached.get(next) {
            let neighbours = self.sides_of(version).map(|(link, side)| link.versions[1 - side]);
            let new = Vec::from_iter(neighbours.filter(|it| !reached.contains(it)));
            reached.extend(new);
            next += 1;
        }
        reached.into_iter().skip(1).map(|index| self.versions[index])
    }

    fn drops(&self, link: usize, side: usize) -> &'a [OwnField<'a>] {
        let stop = LazyCell::new(|| Waypoint::first(self, link, side));
        self.arena.list(self.links[link].dropped(side).map(|path| stop.own_field(path, self.arena)))
    }

    /// The engine's data, given what validates each version.
    pub fn compile(&self, tables: &[&'a validate::Version<'a>]) -> convert::Kind<'a> {
        let arena = self.arena;
        let versions = tables.iter().enumerate().map(|(index, table)| convert::KindVersion {
            table,
            differences: differences::root(
                &self.tree(index),
                &self.others_as(index),
                &self.declared_keys(index),
                arena,
            ),
        });
        let links = self.links.iter().map(|link| convert::Link {
            versions: link.versions,
            undecided: link.versions.map(|index| {
                let own =
                    link.undecided.iter().filter(|it| it.version.name == self.versions[index].name);
                arena.list(own.map(|field| field.compile(arena)))
            }),
            groups: link.groups,
            supplies: link.supplies,
            drops: link.drops,
            ties: link.ties.each_ref().map(|ties| arena.list(ties.iter().copied())),
        });
        let storage = self.versions.iter().position(|version| version.storage).unwrap_or(0);
        convert::Kind { versions: arena.list(versions), storage, links: arena.list(links) }
    }

    /// Whether the settings have any rule for the kind.
    pub fn has_rules(&self) -> bool {
        !self.keys.is_empty() || self.links.iter().any(|link| !link.rules.is_empty())
    }

    /// The fields that need a rule and have none, between versions that are in use.
    pub fn undecided(&self) -> impl Iterator<Item = &UnruledField<'a>> {
        self.links.iter().filter(|link| link.is_in_use).flat_map(|link| &link.undecided)
    }

    /// The paths of other versions' fields for which `versions[index]` has no place, even by a rule,
    /// and that no rule drops or usually makes up for.
    pub fn lacks(&self, index: usize) -> BTreeSet<String> {
        let mut lacking = BTreeSet::new();
        let is_in_use = |tree: &Tree<'_>| {
            tree.source.as_ref().is_none_or(|it| self.crd.uses(self.versions[it.version]))
        };
        for other in self.others_as(index).into_iter().filter(is_in_use) {
            let mismatches = compare::mismatches(&other, &self.tree(index));
            let retyped = mismatches.retyped.iter().filter(|pair| !pair.widens);
            let fields = mismatches.unmatched[0].iter().chain(retyped.map(|pair| &pair.fields[0]));
            let fields = fields.filter(|field| !self.is_seldom_carried(&field.source));
            lacking.extend(fields.map(|field| path::text(&field.source.path)));
        }
        lacking
    }

    /// Whether a rule drops a field, or supplies it, so that it is carried only while it differs.
    fn is_seldom_carried(&self, field: &SourceField<'a>) -> bool {
        let is_supplied = |(link, side): (&LinkPlan<'a>, _)| {
            link.supplied_scalars(side).any(|path| field.path == *path)
        };
        self.is_dropped(field) || self.sides_of(field.version).any(is_supplied)
    }

    fn is_dropped(&self, field: &SourceField<'a>) -> bool {
        let mut dropped = self.sides_of(field.version).flat_map(|(link, side)| link.dropped(side));
        dropped.any(|path| field.path.starts_with(path))
    }

    /// Each link of a version, with the side that the version is on.
    fn sides_of(&self, version: usize) -> impl Iterator<Item = (&LinkPlan<'a>, usize)> {
        self.links.iter().filter_map(move |link| {
            Some((link, link.versions.iter().position(|end| *end == version)?))
        })
    }

    fn tree(&self, index: usize) -> Tree<'a> {
        Tree::root(index, &self.versions[index].schema, self.arena)
    }

    /// Takes a tree across a link, from one of its sides.
    fn translate(&self, tree: Tree<'a>, link: &LinkPlan<'a>, from: usize) -> Tree<'a> {
        let names = link.versions.map(|index| self.versions[index].name.as_str());
        tree.translate(link, Direction { from, names })
    }

    /// Every other version, with its fields where the rules put them in `versions[index]`.
    fn others_as(&self, index: usize) -> Vec<Tree<'a>> {
        self.beyond(index, index)
    }

    /// As `others_as`, for the versions that are not reached through `behind`.
    fn beyond(&self, index: usize, behind: usize) -> Vec<Tree<'a>> {
        let mut trees = Vec::new();
        for link in &self.links {
            for side in [0, 1] {
                let neighbour = link.versions[side];
                if link.versions[1 - side] == index && neighbour != behind {
                    let far = self.beyond(neighbour, index);
                    let all = [self.tree(neighbour)].into_iter().chain(far);
                    trees.extend(all.map(|tree| self.translate(tree, link, side)));
                }
            }
        }
        trees
    }
}
