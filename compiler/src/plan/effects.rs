//! Reports the rules that have no effect, or not the one they state, beside the link's others.

use crdsmith_engine::path::{self, Step};

use super::compare::Mismatches;
use super::rule::leaves_its_item;
use super::{CheckedRule, KindPlan, LinkPlan, RuleAction, SchemaPath, Tree, required};
use crate::{Diagnostic, Diagnostics};

/// `translated` is the link's first version after its rules, and `mismatches` are from that.
pub(super) fn check<'a>(
    plan: &KindPlan<'a>,
    link: &LinkPlan<'a>,
    translated: &Tree<'a>,
    mismatches: &Mismatches<'a>,
    diagnostics: &mut Diagnostics,
) {
    for rule in &link.rules {
        if rule.moves() {
            let [from, to] = rule.scopes();
            let source = translated.find(to).and_then(|tree| tree.source);
            if source.is_none_or(|source| source.path != from) {
                diagnostics.push(leaves_its_item(rule));
            }
            continue;
        }
        for (side, fields) in rule.fields.iter().enumerate() {
            let Some(field) = fields.first() else { continue };
            let retyped = mismatches.retyped.iter().map(|pair| &pair.fields[side].source.path);
            let is_retyped = retyped.clone().any(|outer| field.path.starts_with(outer));
            let fault = match rule.action {
                RuleAction::Carry if rule.tie.is_none() => {
                    check_carry(rule, &field.path, link.lacking[side].iter().chain(retyped))
                }
                _ if link.lacks(side, &field.path) => None,
                RuleAction::Supply(..) if rule.tie.is_none() && !is_retyped => {
                    check_shared_supply(plan, link, side, rule)
                }
                _ => Some(has_a_place(rule, &field.path)),
            };
            diagnostics.extend(fault);
        }
    }
}

fn check_carry<'p, 'a: 'p>(
    rule: &CheckedRule<'a>,
    path: &[Step<'a>],
    mut differing: impl Iterator<Item = &'p SchemaPath<'a>> + Clone,
) -> Option<Diagnostic> {
    if differing.clone().any(|inner| inner.starts_with(path)) {
        return None;
    }
    let Some(outer) = differing.find(|outer| path.starts_with(outer)) else {
        return Some(has_a_place(rule, path));
    };
    let message = format!("the other version has no place for what holds `{}`", path::text(path));
    Some(rule.place.clone().error(message).help(format!("carry `{}` instead", path::text(outer))))
}

/// A field that both versions have is supplied in vain if it never arrives unset.
fn check_shared_supply<'a>(
    plan: &KindPlan<'a>,
    link: &LinkPlan<'a>,
    side: usize,
    rule: &CheckedRule<'a>,
) -> Option<Diagnostic> {
    let (other, path) = (link.versions[1 - side], &rule.fields[side][0].path);
    let (key, above) = path.split_last()?;
    let parent = plan.translate(plan.tree(other), link, 1 - side).find(above)?;
    // A change may give no value, whatever it is given.
    let is_changed = parent.find(&[*key])?.is_converted;
    if is_changed || !required::is_certain(&plan.versions[other].schema, &parent, key.key()?) {
        return None;
    }
    let (name, path) = (&plan.versions[other].name, path::text(path));
    let error = rule.place.clone().error(format!("an object from {name} always has `{path}`"));
    Some(error.help("remove this rule: the field is required there, or has a default"))
}

fn has_a_place(rule: &CheckedRule<'_>, path: &[Step<'_>]) -> Diagnostic {
    let message = format!("the other version has a place for `{}`", path::text(path));
    rule.place.clone().error(message).help("remove this rule")
}
