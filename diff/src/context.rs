//! Clears a break that the rest of the older schema had already ruled out.
//!
//! `fields` compares each keyword with its namesake. But a new `maxLength: 36` refuses nothing where the format was
//! `uuid`, and a new pattern refuses nothing in a field that a rule of its object forbade.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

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
    let mut mentions = Mentions::default();
    for difference in findings.differences.iter_mut().filter(|it| it.breaks.anything()) {
        let Some(path) = difference.path.as_deref().and_then(path::parse) else { continue };
        let Some(depth) = first_constraint(old, &path, difference, &mut mentions) else { continue };
        let Some(demand) = demand(difference, *root, &path) else { continue };
        if root.at(&path[..depth]).is_some_and(|it| prover.was_met(demand, it, &path[depth..])) {
            // Stored objects hold the older default, but a request has relied on it.
            let lacks_default = difference.keyword == "required"
                && old.at(&path).is_some_and(|it| it.default.is_some());
            difference.breaks = Breaks::CLIENTS.only_if(lacks_default);
            difference.message += "; every existing object passes";
        }
    }
}

/// For each schema, by its address, the words in its rules.
#[derive(Default)]
struct Mentions<'s>(HashMap<*const Schema, HashSet<&'s str>>);

impl<'s> Mentions<'s> {
    fn has(&mut self, schema: &'s Schema, word: &str) -> bool {
        let words = || schema.rules.iter().flat_map(|it| rule_tokens(&it.rule)).collect();
        self.0.entry(schema).or_insert_with(words).contains(word)
    }
}

/// The depth of the outermost schema on a path that may have something to say of a difference there. Most
/// differences have none, which spares them a proof.
fn first_constraint<'s>(
    old: &'s Schema,
    path: &[Step<'_>],
    difference: &Difference,
    mentions: &mut Mentions<'s>,
) -> Option<usize> {
    // For `spec.ports[*]`, the object is `spec`, and the key is `ports`.
    let object_depth = path.iter().rposition(|step| step.key().is_some())?;
    let (object, key) = (old.at(&path[..object_depth])?, path[object_depth].key()?);
    let is_rule = difference.keyword == logic::RULES;

    // `self == oldSelf` is about each field inside, without naming it.
    let name = properties::escape(key);
    let words = Vec::from_iter([key, &name].into_iter().chain(is_rule.then_some("oldSelf")));
    let around = (0..=object_depth).find(|depth| {
        old.at(&path[..*depth]).is_some_and(|it| words.iter().any(|word| mentions.has(it, word)))
    });

    let is_constrained =
        |it: &Schema| !it.rules.is_empty() || it.pattern.is_some() || it.format.is_some();
    around.or_else(|| match difference.keyword {
        "required" => old.at(path)?.default.is_some().then_some(object_depth),
        "default" => object.required.contains(key).then_some(object_depth),
        // `logic` has tried a rule at its own place.
        _ => (object_depth + 1..=path.len() - usize::from(is_rule))
            .find(|depth| old.at(&path[..*depth]).is_some_and(is_constrained)),
    })
}

/// What a difference asks of the field at `path`, if that is all that it does.
fn demand<'a>(difference: &Difference, root: Shift<'a>, path: &[Step<'_>]) -> Option<Demand<'a>> {
    Some(match (difference.keyword, difference.change) {
        ("required", Category::Required) => Demand::Present,
        // A default is put only where the field is missing.
        ("default", _) if difference.old.is_null() => Demand::Present,
        ("properties", Category::Removed) | ("type", Category::Retyped) => {
            // No other difference speaks of these, and to be absent is no help against either.
            let (Step::Key(key), object) = path.split_last()? else { return None };
            let object = root.at(object)?.new;
            let has_default = object.property(key).is_some_and(|it| it.default.is_some());
            (!has_default && !object.required.contains(key)).then_some(Demand::Absent)?
        }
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
