//! Tries each change of text on values that its source allows, and judges what comes out.
//!
//! Say that v1 allows `gold`, a rule adds the prefix `tier-`, and v2 allows only `class-gold`. The
//! server does not validate what conversion gives it, so `tier-gold` would be served and stored.

use crdsmith_engine::convert::Change;
use crdsmith_engine::path::{self, Step};
use serde_json::Value;

use super::{
    CheckedRule, KindPlan, LinkPlan, RuleAction, RuleField, SchemaPath, both_sides, required, value,
};
use crate::Diagnostics;

/// A valid value that a rule turns into an invalid one.
pub struct Spoiled<'a> {
    /// The rule's first field in the version that objects leave.
    pub field: SchemaPath<'a>,
    /// The value, and what is wrong with the result.
    pub message: String,
}

impl<'a> KindPlan<'a> {
    /// Warns of each change of text that is seen to give a value which its target refuses.
    pub fn warn_of_spoiled_text(&self, diagnostics: &mut Diagnostics) {
        let links = self.links.iter().filter(|link| link.is_in_use);
        for (link, from) in both_sides(links) {
            for rule in &link.rules {
                diagnostics.extend(self.spoiled(link, from, rule).map(|it| {
                    let help = "mend the rule, or make the two schemas allow the same values";
                    rule.place.clone().warning(it.message).help(help)
                }));
            }
        }
    }

    /// The first value that `rule` spoils on leaving the side `from`, if the rule changes text.
    pub(super) fn spoiled(
        &self,
        link: &LinkPlan<'a>,
        from: usize,
        rule: &CheckedRule<'a>,
    ) -> Option<Spoiled<'a>> {
        let RuleAction::Move(Some(change @ (Change::Affixes(_) | Change::Split(_)))) = &rule.action
        else {
            return None;
        };
        let [source, target] = [from, 1 - from].map(|side| self.versions[link.versions[side]]);
        let [sources, targets] = [from, 1 - from].map(|side| &rule.fields[side]);
        let samples = Vec::from_iter(sources.iter().map(|field| self.samples(field, rule)));
        let rounds = samples.iter().map(Vec::len).max().filter(|_| self.crd.uses(target))?;

        let message = (0..rounds).find_map(|round| {
            let given = samples.iter().map(|it| it.get(round).or(it.first()).cloned().map(Some));
            let given = Option::<Vec<_>>::from_iter(given)?;
            let made = change.apply(from, &given, targets.len(), 0, &Value::Null).ok()?;
            // Only an object that exists can lack a field.
            let set = targets.iter().zip(&made).filter(|(_, value)| value.is_some());
            let present = Vec::from_iter(set.map(|(field, _)| field).chain(sources));

            let problem = targets.iter().zip(&made).find_map(|(field, value)| match value {
                Some(value) => {
                    let error = value::check([value], field, &rule.place, self).err()?;
                    Some(error.message)
                }
                None => {
                    let (Step::Key(key), parent) = field.path.split_last()? else { return None };
                    let is_missed = field.each == 0
                        && link.must_bring(1 - from, target.schema.at(parent)?, parent, key)
                        && present.iter().any(|it| it.path.starts_with(parent));
                    is_missed
                        .then(|| format!("the required `{}` is unset", path::text(&field.path)))
                }
            })?;
            let given = Vec::from_iter(given.iter().flatten().map(|value| format!("`{value}`")));
            Some(format!(
                "{} of {} is not valid once a rule has converted it to {}: {problem}",
                given.join(" with "),
                source.name,
                target.name
            ))
        })?;
        Some(Spoiled { field: sources.first()?.path.clone(), message })
    }

    /// Values that a field allows: those of its enum, its default, and a plain one.
    fn samples(&self, field: &RuleField<'a>, rule: &CheckedRule<'a>) -> Vec<Value> {
        let schema = field.schema;
        let mut samples = Vec::from_iter(schema.allowed.iter().chain(&schema.default).cloned());
        let plain = required::example(schema);
        if value::check([&plain], field, &rule.place, self).is_ok() {
            samples.push(plain);
        }
        samples.retain(|value| !value.is_null());
        samples
    }
}
