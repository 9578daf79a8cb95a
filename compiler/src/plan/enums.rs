//! Finds enum values that seem to have been renamed or removed, and that no rule maps.
//!
//! Say that v1 allows `Idle` and `Low`, and v2 allows `Idle` and `IdleOrLow`. The field has one path and
//! type in both, so it stays in place, and the server serves `Low` in v2 without validating it.

use std::collections::BTreeMap;

use crdsmith_engine::path::{self, Step};
use serde_json::Value;

use super::likeness::words;
use super::suggestion::{Proposal, ProposedAction, Suggestion};
use super::value::plain_text;
use super::{KindPlan, LinkPlan, SchemaPath, Tree};
use crate::Diagnostics;
use crate::schema::Schema;

/// The Jaro-Winkler similarity from which one value passes for another's new spelling.
const ALIKE: f64 = 0.8;

/// Past this many pairs of values in one field, none is suggested.
const MOST_PAIRS: usize = 100_000;

/// A field whose older version allows values that its newer version does not.
struct EnumGap<'p, 'a> {
    link: &'p LinkPlan<'a>,
    /// The side of the link that has the older version.
    older: usize,
    /// The field in the older version, and in the newer one.
    paths: [SchemaPath<'a>; 2],
    schemas: [&'a Schema; 2],
}

impl<'a> KindPlan<'a> {
    /// Warns of each enum value that conversion hands to a newer version which does not allow it.
    pub fn warn_of_enum_values(&self, diagnostics: &mut Diagnostics) {
        for gap in self.enum_gaps() {
            let [older, newer] =
                gap.sides().map(|side| &self.versions[gap.link.versions[side]].name);
            let values =
                Vec::from_iter(only_in(gap.schemas).map(|it| format!("`{}`", plain_text(it))));
            let warning = gap.schemas[1].origin.warning(format!(
                "conversion gives {newer} values that the enum of `{}` does not allow: {} of {older}",
                path::text(&gap.paths[1]),
                values.join(", "),
            ));
            let suggestion = self.values_rule(&gap);
            diagnostics.push(warning.help(format!("map them with `values`:\n{suggestion}")));
        }
    }

    /// A guess at a rule for each field that [`warn_of_enum_values`](Self::warn_of_enum_values) names.
    pub fn suggested_values(&self) -> Vec<Suggestion> {
        self.enum_gaps().iter().map(|gap| self.values_rule(gap)).collect()
    }

    fn enum_gaps(&self) -> Vec<EnumGap<'_, 'a>> {
        let mut gaps = Vec::new();
        for link in self.links.iter().filter(|link| link.is_in_use) {
            // Versions are in the order of their priority, so the older has the higher index.
            let older = usize::from(link.versions[1] > link.versions[0]);
            let tree = self.translate(self.tree(link.versions[older]), link, older);
            let newer = &self.versions[link.versions[1 - older]].schema;
            let mut add = |paths, schemas| gaps.push(EnumGap { link, older, paths, schemas });
            find(&tree, newer, &mut Vec::new(), &mut add);
        }
        gaps
    }

    fn values_rule(&self, gap: &EnumGap<'_, 'a>) -> Suggestion {
        let versions = gap.sides().map(|side| self.versions[gap.link.versions[side]]);
        let paths = gap.paths.each_ref().map(|path| Some(path.as_slice()));
        let field =
            format!("`{}` of {} {}", path::text(&gap.paths[0]), self.crd.kind, versions[0].name);
        let pairs = likely_renames(gap.schemas);
        if pairs.is_empty() {
            let why = format!("{field} has enum values that are like none in {}", versions[1].name);
            return Suggestion::Open(why + "; map them with `values`", None);
        }
        let mut why = format!("enum values of {field} seem to be renamed");
        let is_named = |rule: &super::CheckedRule<'a>| {
            rule.moves() && rule.fields[gap.older].iter().any(|it| gap.is_at(&it.path))
        };
        let rule = Proposal::new(self.crd, versions, paths, ProposedAction::Values(pairs));
        // A field takes one rule.
        if gap.link.rules.iter().any(is_named) {
            why += &format!("; add `{}` to the rule that moves it", rule.action());
            return Suggestion::Open(why, None);
        }
        Suggestion::Guess(rule, why)
    }
}

impl<'a> EnumGap<'_, 'a> {
    /// The sides of the link: the older, and then the newer.
    fn sides(&self) -> [usize; 2] {
        [self.older, 1 - self.older]
    }

    /// Whether a path names the older field, or the list or map that it is each value of.
    fn is_at(&self, path: &[Step<'a>]) -> bool {
        self.paths[0].strip_prefix(path).is_some_and(|rest| rest.iter().all(|it| *it == Step::Each))
    }
}

/// `tree` is the older version after the rules, and `newer` is the schema at `position`.
fn find<'a>(
    tree: &Tree<'a>,
    newer: &'a Schema,
    position: &mut SchemaPath<'a>,
    add: &mut impl FnMut([SchemaPath<'a>; 2], [&'a Schema; 2]),
) {
    // Opening a tree takes far longer than looking through its schema.
    if tree.is_converted || !tree.is_opened() && !tree.schema.is_some_and(|it| has_gap(it, newer)) {
        return;
    }
    if let (Some(source), Some(older)) = (&tree.source, tree.schema)
        && only_in([older, newer]).next().is_some()
    {
        add([source.path.clone(), position.clone()], [older, newer]);
    }
    for (step, child) in tree.children().iter() {
        if let Some(inner) = step.key().map_or_else(|| newer.element(), |key| newer.child(key)) {
            position.push(*step);
            find(child, inner, position, add);
            position.pop();
        }
    }
}

fn has_gap(older: &Schema, newer: &Schema) -> bool {
    let fields = older.properties.iter().filter_map(|(key, it)| Some((it, newer.child(key)?)));
    let mut inner = fields.chain(older.element().zip(newer.element()));
    only_in([older, newer]).next().is_some() || inner.any(|(older, newer)| has_gap(older, newer))
}

/// The values of one scalar's enum that another's, of the same type, lacks.
fn only_in([own, other]: [&Schema; 2]) -> impl Iterator<Item = &Value> {
    let is_comparable = own.ty == other.ty && own.ty.is_scalar() && !other.allowed.is_empty();
    let values = own.allowed.iter().filter(move |value| is_comparable && !value.is_null());
    values.filter(|value| !other.allowed.contains(value))
}

/// Pairs values that only the older version has with values that only the newer one has.
fn likely_renames([older, newer]: [&Schema; 2]) -> BTreeMap<String, Value> {
    let [gone, new] = [[older, newer], [newer, older]].map(|pair| Vec::from_iter(only_in(pair)));
    let likeness = |old: &Value, new_value: &Value| {
        let [was, is] = [old, new_value].map(|value| words(&plain_text(value)));
        let is_default = [(older, old), (newer, new_value)]
            .iter()
            .all(|(schema, value)| schema.default.as_ref() == Some(value));
        let is_within =
            |a: &[String], b: &[String]| !a.is_empty() && a.iter().all(|it| b.contains(it));
        let is_only_choice = gone.len() == 1 && new.len() == 1;
        let is_likely =
            is_default || is_only_choice || is_within(&was, &is) || is_within(&is, &was);
        strsim::jaro_winkler(&was.concat(), &is.concat()).max(if is_likely { ALIKE } else { 0.0 })
    };
    if gone.len().saturating_mul(new.len()) > MOST_PAIRS {
        return BTreeMap::new();
    }
    let best = |old: &&Value| {
        let scored = new.iter().map(|value| (likeness(old, value), *value));
        let (score, value) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (score >= ALIKE).then(|| (plain_text(old), value.clone()))
    };
    gone.iter().filter_map(best).collect()
}
