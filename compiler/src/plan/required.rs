//! Finds the fields that one version requires and that an object from another may arrive without.
//!
//! The server does not validate what conversion gives it. Such an object is served and stored, and
//! then fails a typed client, or its next update.
//!
//! It is not enough to ask whether both versions require a field, since rules move fields between
//! objects. Take `spec.class` to `spec.classRef.name`, which is required. If `spec.class` is
//! optional, nothing is amiss while it is the only field to move into `classRef`: there is no
//! `classRef` without it. So the test is that whatever makes the object exist makes the field exist.

use crdsmith_engine::ENVELOPE;
use crdsmith_engine::convert::undo::is_undo;
use crdsmith_engine::path::{self, Step};
use serde_json::{Value, json};

use super::compare::conflict;
use super::suggestion::{Proposal, ProposedAction};
use super::{KindPlan, LinkPlan, SchemaPath, Tree, both_sides};
use crate::Diagnostics;
use crate::schema::{Bound, Schema, Type};

impl KindPlan<'_> {
    /// Warns of each required field that an object may arrive without, with a rule to supply it.
    pub fn warn_of_required(&self, diagnostics: &mut Diagnostics) {
        let links = self.links.iter().filter(|link| link.is_in_use);
        for (link, to) in both_sides(links) {
            let versions = link.versions.map(|index| self.versions[index]);
            let (source, target) = (versions[1 - to], versions[to]);
            if !self.crd.uses(target) {
                continue;
            }
            let tree = self.translate(self.tree(link.versions[1 - to]), link, 1 - to);
            let mut search = RequiredSearch { link, to, source: &source.schema, found: Vec::new() };
            search.object(&tree, &target.schema, &mut Vec::new());
            for (path, schema) in search.found {
                let paths = [0, 1].map(|side| (side == to).then_some(path.as_slice()));
                let rule = Proposal::new(
                    self.crd,
                    versions,
                    paths,
                    ProposedAction::Supply(example(schema)),
                );
                let warning = schema.origin.warning(format!(
                    "{} requires `{}`, and an object from {} may not have it",
                    target.name,
                    path::text(&path),
                    source.name
                ));
                diagnostics
                    .push(warning.help(format!("add this rule, with a value that suits:\n{rule}")));
            }
        }
    }
}

impl LinkPlan<'_> {
    /// Whether an object that arrives at the side `to` has to bring the field `key` of the `parent`
    /// at `path`: the field is required, and neither a default nor a rule supplies it.
    pub(super) fn must_bring(
        &self,
        to: usize,
        parent: &Schema,
        path: &[Step<'_>],
        key: &str,
    ) -> bool {
        parent.required.contains(key)
            && parent.child(key).is_some_and(|field| field.default.is_none())
            && !self.supplies[to].iter().any(|it| it.key == key && it.parent == path)
    }
}

struct RequiredSearch<'p, 'a> {
    link: &'p LinkPlan<'a>,
    /// The side of the link that objects arrive at.
    to: usize,
    /// The root schema of the version that objects leave.
    source: &'a Schema,
    found: Vec<(SchemaPath<'a>, &'a Schema)>,
}

impl<'a> RequiredSearch<'_, 'a> {
    /// `tree` is what arrives at `path`, where the target has `schema`.
    fn object(&mut self, tree: &Tree<'a>, schema: &'a Schema, path: &mut SchemaPath<'a>) {
        let is_retyped = |tree: &Tree<'_>, schema| {
            !tree.is_converted && tree.schema.is_some_and(|own| conflict(own, schema))
        };
        if tree.is_converted || is_retyped(tree, schema) || schema.ty.is_scalar() {
            return;
        }
        let children = tree.children();
        let is_resource = path.is_empty() || schema.embedded_resource;
        for (key, field) in &schema.properties {
            if is_resource && ENVELOPE.contains(&key.as_str()) {
                continue;
            }
            let child = children.get(&Step::Key(key)).or(children.get(&Step::Each));
            let is_missed = self.link.must_bring(self.to, schema, path, key)
                // It needs a change of type, and there would be no room to supply it.
                && !child.is_some_and(|child| is_retyped(child, field))
                && !is_certain(self.source, tree, key);
            path.push(Step::Key(key));
            if is_missed {
                self.found.push((path.clone(), field));
            }
            if let Some(child) = child {
                self.object(child, field, path);
            }
            path.pop();
        }
        if let Some((child, element)) = children.get(&Step::Each).zip(schema.element()) {
            path.push(Step::Each);
            self.object(child, element, path);
            path.pop();
        }
    }
}

/// Whether every valid object of the version with this root arrives with `key` in `parent`.
pub(super) fn is_certain<'a>(root: &Schema, parent: &Tree<'a>, key: &'a str) -> bool {
    let children = parent.children();
    let Some(field) = children.get(&Step::Key(key)).map(causes) else { return false };
    causes(parent).iter().all(|given| field.iter().any(|cause| implies(root, given, cause)))
}

/// The fields of the source version of which any one makes this field exist.
fn causes<'a>(tree: &Tree<'a>) -> Vec<SchemaPath<'a>> {
    let mut all = tree.made_from();
    if tree.is_opened() {
        for (step, child) in tree.children().iter() {
            if step.key().is_some_and(|key| !is_undo(key)) {
                let mut inner = causes(child);
                inner.retain(|cause| !all.iter().any(|known| cause.starts_with(known)));
                all.extend(inner);
            }
        }
    }
    all
}

/// Whether an object that has the field `given` must also have `other`.
fn implies(root: &Schema, given: &[Step<'_>], other: &[Step<'_>]) -> bool {
    let shared = given.iter().zip(other).take_while(|(a, b)| a == b).count();
    (shared..other.len()).all(|depth| {
        other[depth].key().zip(root.at(&other[..depth])).is_some_and(|(key, parent)| {
            parent.required.contains(key)
                || parent.child(key).is_some_and(|it| it.default.is_some())
        })
    })
}

/// A plain value for a rule to start from. A pattern or a CEL rule may still refuse it.
pub(super) fn example(schema: &Schema) -> Value {
    /// A schema that asks for more than this is not met, so that a message stays short.
    const LONGEST: i64 = 64;
    if let Some(value) = schema.allowed.iter().find(|value| !value.is_null()) {
        return value.clone();
    }
    let least = |limit: Option<i64>| limit.unwrap_or(0).clamp(0, LONGEST) as usize;
    match (schema.ty, schema.format.as_deref()) {
        (Type::String, Some("date-time")) => json!("1970-01-01T00:00:00Z"),
        (Type::String, Some("date")) => json!("1970-01-01"),
        (Type::String, Some("duration")) => json!("0s"),
        (Type::String, _) => {
            let mut text = format!("{:x<1$}", "unknown", least(schema.min_length));
            text.truncate(least(schema.max_length.or(Some(LONGEST))));
            text.into()
        }
        (Type::Integer | Type::Number | Type::IntOrString, _) => {
            let inside = |bound: Bound, step: i64| {
                (bound.value as i64).saturating_add(step * i64::from(bound.exclusive))
            };
            let least = schema.minimum.map_or(0, |bound| inside(bound, 1).max(0));
            schema.maximum.map_or(least, |bound| inside(bound, -1).min(least)).into()
        }
        (Type::Boolean, _) => false.into(),
        (Type::Array, _) => {
            let needed = schema.items.iter().filter(|_| least(schema.min_items) > 0);
            needed.map(|item| example(item)).collect()
        }
        (Type::Object | Type::Any, _) => {
            let fields = schema.properties.iter().filter(|(key, _)| schema.required.contains(*key));
            let fields = fields.filter(|(_, field)| field.default.is_none());
            fields.map(|(key, field)| (key, example(field))).collect()
        }
    }
}
