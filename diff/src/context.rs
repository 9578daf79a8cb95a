//! Clears a break that the rest of the older schema had already ruled out.
//!
//! `fields` compares each keyword with its namesake. But a new `maxLength: 36` refuses nothing where the format was
//! `uuid`, and a new pattern refuses nothing in a field that a rule of its object forbade.

use std::cell::LazyCell;

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::rule_tokens;
use crdsmith_compiler::schema::Schema;
use crdsmith_engine::cel::properties;
use crdsmith_engine::path::{self, Step};

use super::findings::DifferenceLog;
use super::proof::Demand;
use super::report::{Breaks, Category, Difference};
use super::shift::Shift;
use super::{logic, witness};

/// Looks again at the breaks between the schemas of two whole objects.
pub(super) fn clear(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    let (arena, prover) = (&Arena::default(), findings.prover());
    let release = findings.release;
    let root = LazyCell::new(|| Shift::compile([old, new], true, release, arena));
    for difference in findings.differences.iter_mut().filter(|it| it.breaks.anything()) {
        let Some(path) = difference.path.as_deref().and_then(path::parse) else { continue };
        let Some(depth) = first_constraint(old, &path, difference) else { continue };
        let proves = || {
            let (demand, start) = (demand(difference, *root, &path)?, root.at(&path[..depth])?);
            prover.was_met(demand, start, &path[depth..]).then_some(())
        };
        if proves().is_some() {
            // Stored objects hold the older default, but a request has relied on it.
            let lacks_default = difference.keyword == "required"
                && old.at(&path).is_some_and(|it| it.default.is_some());
            difference.breaks = Breaks::CLIENTS.only_if(lacks_default);
            difference.message += "; every existing object passes";
        }
    }
}

/// The depth of the outermost schema on a path that may have something to say of a difference there. Most
/// differences have none, which spares them a proof.
fn first_constraint(old: &Schema, path: &[Step<'_>], difference: &Difference) -> Option<usize> {
    let (own_depth, key) = path.iter().enumerate().rev().find_map(|(depth, step)| match step {
        Step::Key(key) => Some((depth, *key)),
        Step::Each => None,
    })?;
    let (name, is_rule) = (properties::escape(key), difference.keyword == logic::RULES);
    let names_it = |schema: &Schema| {
        let tokens = schema.rules.iter().flat_map(|it| rule_tokens(&it.rule));
        // `self == oldSelf` is about each field inside, without naming it.
        tokens.into_iter().any(|it| it == key || it == name || is_rule && it == "oldSelf")
    };
    let field = old.at(path);
    let says_more = |depth: usize| match difference.keyword {
        "required" => depth == own_depth && field.is_some_and(|it| it.default.is_some()),
        "default" => {
            depth == own_depth && old.at(&path[..depth]).is_some_and(|it| it.required.contains(key))
        }
        _ => {
            let has_more =
                |it: &Schema| !it.rules.is_empty() || it.pattern.is_some() || it.format.is_some();
            // `logic` has tried a rule at its own place.
            let is_tried = is_rule && depth == path.len();
            let is_list = depth > own_depth && depth < path.len();
            !is_tried
                && (is_list || depth == path.len())
                && old.at(&path[..depth]).is_some_and(has_more)
        }
    };
    (0..=path.len()).find(|&depth| {
        depth <= own_depth && old.at(&path[..depth]).is_some_and(names_it) || says_more(depth)
    })
}

/// What a difference asks of the field at `path`, if that is all that it does.
fn demand<'a>(difference: &Difference, root: Shift<'a>, path: &[Step<'_>]) -> Option<Demand<'a>> {
    Some(match (difference.keyword, difference.change) {
        ("required", Category::Required) => Demand::Present,
        // A default is put only where the field is missing.
        ("default", _) if difference.old.is_null() => Demand::Present,
        ("properties", Category::Removed) | ("type", Category::Retyped) => Demand::Absent,
        (logic::RULES, Category::Tightened) => {
            let text = difference.new.as_str()?.trim();
            let mut rules = root.at(path)?.new.rules.iter().filter(|it| it.text == text);
            // With one text twice, the rules differ in `optionalOldSelf`.
            Demand::Rule(rules.next().filter(|_| rules.next().is_none())?)
        }
        (keyword, Category::Tightened | Category::Changed) => {
            let mut checks = root.at(path)?.new.checks.iter();
            Demand::Check(*checks.find(|it| witness::keyword(it) == Some(keyword))?)
        }
        _ => return None,
    })
}
