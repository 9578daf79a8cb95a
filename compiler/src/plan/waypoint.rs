//! Follows the fields of one version through all the versions beyond one of its links.

use crdsmith_engine::convert::OwnField;
use crdsmith_engine::convert::undo::is_undo;
use crdsmith_engine::path::Step;

use super::{KindPlan, SchemaPath, SourceField, Tree};
use crate::arena::Arena;
use crate::schema::Schema;

/// One version on the way, and those after it.
pub(super) struct Waypoint<'a> {
    /// The index of the link that leads here.
    pub link: usize,
    /// The side of that link which this version is on.
    pub side: usize,
    pub next: Vec<Self>,
    /// The version that the fields are followed from.
    start: usize,
    /// The starting version's fields, where the rules have put them in this version.
    tree: Tree<'a>,
    schema: &'a Schema,
}

/// A place that a version has for a field.
pub(super) struct FieldSlot<'a> {
    pub position: SchemaPath<'a>,
    /// `None` for a place among unknown fields that are preserved.
    pub schema: Option<&'a Schema>,
}

impl<'a> Waypoint<'a> {
    /// The first version on the way from the side `from` of a link.
    pub fn first(plan: &KindPlan<'a>, link: usize, from: usize) -> Self {
        let start = plan.links[link].versions[from];
        Self::after(plan, start, plan.tree(start), link, from)
    }

    fn after(plan: &KindPlan<'a>, start: usize, tree: Tree<'a>, link: usize, from: usize) -> Self {
        let tree = plan.translate(tree, &plan.links[link], from);
        let version = plan.links[link].versions[1 - from];
        let onward = plan.links.iter().enumerate().filter(|(index, _)| *index != link);
        let next = onward.filter_map(|(index, onward)| {
            let from = onward.versions.iter().position(|it| *it == version)?;
            Some(Self::after(plan, start, tree.clone(), index, from))
        });
        let (next, schema) = (next.collect(), &plan.versions[version].schema);
        Self { link, side: 1 - from, next, start, tree, schema }
    }

    /// Where a field of the starting version is by now, unless a function has taken it.
    pub fn position(&self, path: &[Step<'a>]) -> Option<SchemaPath<'a>> {
        self.tree.locate(&SourceField { version: self.start, path: path.to_vec() })
    }

    /// The place that this version has for a field of the starting version.
    pub fn held(&self, path: &[Step<'a>]) -> Option<FieldSlot<'a>> {
        let (position, mut schema) = (self.position(path)?, Some(self.schema));
        for step in &position {
            if step.key().is_some_and(is_undo) {
                return None;
            }
            let Some(parent) = schema else { continue };
            schema = step.key().map_or_else(|| parent.element(), |key| parent.child(key));
            if schema.is_none() && !parent.keeps_unknown() {
                return None;
            }
        }
        Some(FieldSlot { position, schema })
    }

    /// A field of the starting version that this one lacks, as the engine takes it.
    pub fn own_field(&self, path: &[Step<'a>], arena: &'a Arena) -> OwnField<'a> {
        let stays = |end: &usize| path[end - 1] == Step::Each || self.held(&path[..*end]).is_some();
        let (holder, keys) = path.split_at((1..path.len()).rfind(stays).unwrap_or(0));
        OwnField {
            holder: arena.list(holder.iter().copied()),
            keys: arena.list(keys.iter().filter_map(|step| step.key())),
        }
    }
}
