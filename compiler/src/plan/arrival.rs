//! What conversion makes of the objects of one version, as a schema that `diff` can hold against
//! the version that they arrive in.

use std::collections::BTreeMap;

use crdsmith_engine::ENVELOPE;
use crdsmith_engine::convert::Change;
use crdsmith_engine::convert::undo::is_undo;
use crdsmith_engine::path::Step;

use super::compare::{self, conflict, same_throughout};
use super::{KindPlan, RuleAction, SchemaPath, Spoiled, Tree, both_sides, required};
use crate::schema::{Additional, Schema, Type, Version};

/// One version's objects, once converted to another.
pub struct Arrival<'a> {
    /// The first version's schema, with each field where the rules put it and none that is carried.
    /// A function or a change of type is trusted to give what its target asks for.
    pub schema: Schema,
    /// The first version's fields that do not simply stay in place.
    pub outcomes: BTreeMap<SchemaPath<'a>, FieldOutcome<'a>>,
    /// The changes of text that are seen to give an invalid value.
    pub spoiled: Vec<Spoiled<'a>>,
}

/// What becomes of a field's values.
pub enum FieldOutcome<'a> {
    /// The values go to this path unchanged.
    Moved(SchemaPath<'a>),
    /// The values are changed, and go to this path.
    Converted(SchemaPath<'a>),
    /// The values travel in annotations.
    Carried,
    /// A rule discards the values.
    Dropped,
    /// The other version has no place for them, and no rule says what to do.
    Undecided,
}

impl<'a> KindPlan<'a> {
    /// Follows one of the plan's versions to another, through any that lie between.
    pub fn arrival(&self, from: &Version, to: &Version) -> Option<Arrival<'a>> {
        let index = |wanted: &Version| self.versions.iter().position(|it| it.name == wanted.name);
        let ends @ [from, to] = [index(from)?, index(to)?];
        let is_wanted = |tree: &Tree<'_>| tree.source.as_ref().is_some_and(|it| it.version == from);
        let tree = self.others_as(to).into_iter().find(is_wanted)?;

        let mut walk =
            ArrivalWalk { plan: self, ends, position: Vec::new(), outcomes: BTreeMap::new() };
        let [lacking, _] = compare::mismatches(&tree, &self.tree(to)).unmatched;
        for field in lacking {
            let outcome = walk.outcome_without_place(&field.source.path, &field.position);
            walk.outcomes.insert(field.source.path, outcome);
        }
        let schema = walk.schema(&tree, &self.versions[to].schema);
        let spoiled = walk.direct_link().into_iter().flat_map(|(link, side)| {
            link.rules.iter().filter_map(move |rule| self.spoiled(link, side, rule))
        });
        Some(Arrival { schema, spoiled: spoiled.collect(), outcomes: walk.outcomes })
    }
}

struct ArrivalWalk<'p, 'a> {
    plan: &'p KindPlan<'a>,
    /// The version that objects leave, and the one that they arrive in.
    ends: [usize; 2],
    position: SchemaPath<'a>,
    outcomes: BTreeMap<SchemaPath<'a>, FieldOutcome<'a>>,
}

impl<'a> ArrivalWalk<'_, 'a> {
    fn schema(&mut self, tree: &Tree<'a>, target: &'a Schema) -> Schema {
        let mut schema = match (tree.schema, &tree.source) {
            _ if tree.is_converted => return self.converted(tree, target),
            (Some(own), Some(source)) if conflict(own, target) => {
                let outcome = self.outcome_without_place(&source.path, &self.position);
                if matches!(outcome, FieldOutcome::Undecided) || target.ty.includes(own.ty) {
                    return own.clone();
                }
                self.outcomes.insert(source.path.clone(), outcome);
                return target.clone();
            }
            (Some(own), _) if !tree.is_opened() && same_throughout(own, target) => {
                return own.clone();
            }
            (Some(own), _) => own.clone(),
            // An object or a list that a rule makes has not been through any logic.
            (None, _) => {
                let mut made = target.clone();
                (made.rules, made.not) = (Vec::new(), None);
                [made.all_of, made.any_of, made.one_of] = Default::default();
                made
            }
        };
        let is_root = self.position.is_empty();
        schema.properties.retain(|key, _| is_root && ENVELOPE.contains(&key.as_str()));
        schema.required.retain(|key| is_root && ENVELOPE.contains(&key.as_str()));
        if schema.values().is_some() {
            schema.additional = Additional::Unset;
        }
        for (&step, child) in tree.children().iter() {
            if !child.is_emptied && !step.key().is_some_and(is_undo) {
                self.add_child(&mut schema, [tree, child], step, target);
            }
        }
        let supplies =
            self.plan.links.iter().flat_map(|link| link.versions.iter().zip(link.supplies));
        let supplies =
            supplies.filter(|(version, _)| **version != self.ends[0]).flat_map(|it| it.1);
        let supplied = supplies.filter(|it| it.parent == self.position).map(|it| it.key.to_owned());
        schema.required.extend(supplied.filter(|key| target.required.contains(key)));
        schema
    }

    fn add_child(
        &mut self,
        schema: &mut Schema,
        [parent, child]: [&Tree<'a>; 2],
        step: Step<'a>,
        target: &'a Schema,
    ) {
        let place = match step {
            Step::Key(key) => target.child(key),
            Step::Each => target.items.as_deref().or(target.values()),
        };
        let Some(place) = place.or(child.schema.filter(|_| target.keeps_unknown())) else { return };
        self.position.push(step);
        let has_stayed = child.source.is_some()
            && child.source == parent.source.as_ref().map(|source| source.child(step));
        if child.is_converted || !has_stayed && step != Step::Each {
            let outcome = if child.is_converted || child.source.is_none() {
                FieldOutcome::Converted
            } else {
                FieldOutcome::Moved
            };
            // What a change makes inside a list has the same inputs as the list.
            for path in child.made_from().into_iter().filter(|it| it.last() != Some(&Step::Each)) {
                self.outcomes.entry(path).or_insert_with(|| outcome(self.position.clone()));
            }
        }
        let arrived = self.schema(child, place);
        self.position.pop();

        match step {
            Step::Each if schema.ty == Type::Array => schema.items = Some(arrived.into()),
            Step::Each => schema.additional = Additional::Schema(arrived.into()),
            Step::Key(key) => {
                let is_required = match target.required.contains(key) {
                    true => {
                        required::is_certain(&self.plan.versions[self.ends[0]].schema, parent, key)
                    }
                    false => {
                        has_stayed && parent.schema.is_some_and(|it| it.required.contains(key))
                    }
                };
                schema.required.extend(is_required.then(|| key.to_owned()));
                schema.properties.insert(key.to_owned(), arrived);
            }
        }
    }

    /// The target's own schema, except that a table of `values` may miss some of an `enum`.
    fn converted(&self, tree: &Tree<'a>, target: &Schema) -> Schema {
        let mut schema = target.clone();
        let table = self.direct_link().and_then(|(link, side)| {
            let path = &tree.source.as_ref()?.path;
            link.rules.iter().find_map(|rule| match (&rule.action, rule.fields[side].as_slice()) {
                (RuleAction::Move(Some(Change::Values(tables))), [field])
                    if path.starts_with(&field.path)
                        && path.len() == field.path.len() + field.each =>
                {
                    Some(tables[side])
                }
                _ => None,
            })
        });
        if let Some((table, own)) = table.zip(tree.schema) {
            let mapped = own.allowed.iter().map(|value| {
                let entry = table.iter().find(|(old, _)| old.to_value() == *value);
                entry.map_or_else(|| value.clone(), |(_, new)| new.to_value())
            });
            schema.allowed = mapped.collect();
        }
        schema
    }

    /// The link between the two versions if they have one, and the side that objects leave.
    fn direct_link(&self) -> Option<(&super::LinkPlan<'a>, usize)> {
        let mut sides = both_sides(&self.plan.links);
        sides.find(|(link, side)| [link.versions[*side], link.versions[1 - side]] == self.ends)
    }

    /// `path` is the field's own, and `position` is where the rules have put it.
    fn outcome_without_place(&self, path: &[Step<'a>], position: &[Step<'a>]) -> FieldOutcome<'a> {
        let [from, to] = self.ends;
        let direct = self.direct_link();
        let mut sides = both_sides(&self.plan.links).filter(|(link, side)| match direct {
            Some((direct, from)) => link.versions == direct.versions && *side == from,
            None => link.versions[*side] != to,
        });
        let outcome = sides.find_map(|(link, side)| {
            // On the way, a field is most likely known by the name that it ends up with.
            let version = link.versions[side];
            let own = if version == from { path } else { position };
            let is_undecided = link.undecided.iter().any(|it| {
                it.version.name == self.plan.versions[version].name && own.starts_with(&it.path)
            });
            let is_dropped = link.dropped(side).any(|dropped| own.starts_with(dropped));
            is_dropped
                .then_some(FieldOutcome::Dropped)
                .or(is_undecided.then_some(FieldOutcome::Undecided))
        });
        outcome.unwrap_or(FieldOutcome::Carried)
    }
}
