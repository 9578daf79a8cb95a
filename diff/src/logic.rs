//! Compares the constraints that are logic: `allOf`, `anyOf`, `oneOf`, `not` and CEL rules.
//!
//! A change counts as breaking unless `branches` or `proof` shows that it cannot be.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::slice;

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::compile::Compiler;
pub use crdsmith_compiler::schema::{Schema, Type, Validation};
use crdsmith_compiler::{Diagnostics, rule_tokens};
use crdsmith_engine::cel::OldSelf;
use serde_json::Value;

use super::findings::{DifferenceLog, KeywordValues};
use super::proof::Demand;
use super::report::{Breaks, Category};
use super::shift::Shift;
use super::{branches, defaults};

/// The keyword of CEL rules.
pub(super) const RULES: &str = "x-kubernetes-validations";

pub(super) fn compare(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    if [old, new].iter().all(|it| it.rules.is_empty() && it.branches().next().is_none()) {
        return;
    }
    let (arena, release, is_root) = (&Arena::default(), findings.release, findings.is_at_root());
    // Compiling takes in all the rules below, so it waits until there is something to prove.
    let shift = LazyCell::new(|| Shift::compile([old, new], is_root, release, arena));
    let gains_defaults = defaults::gains_any(old, new);
    let still_pass = |junctor: &str| branches::still_pass(junctor, *shift, gains_defaults, arena);
    compare_branches([old, new], gains_defaults, still_pass, findings);

    let prover = findings.prover();
    let holds = |rule: &Validation| {
        let mut compiled = shift.new.rules.iter().filter(|it| {
            let is_optional = it.old_self == OldSelf::Optional;
            it.text == rule.rule.trim()
                && (it.old_self == OldSelf::Unused || is_optional == rule.has_optional_old())
        });
        compiled.next().is_some_and(|rule| prover.was_met(Demand::Rule(rule), *shift, &[]))
    };
    compare_rules([old, new], gains_defaults, holds, findings);
}

/// Whether an older list's rules already refused what the newer list's type takes for duplicates.
pub(super) fn was_unique(old: &Schema, new: &Schema, findings: &DifferenceLog) -> bool {
    let arena = &Arena::default();
    !old.rules.is_empty()
        && findings.prover().was_unique(Shift::compile([old, new], false, findings.release, arena))
}

fn compare_branches(
    [old, new]: [&Schema; 2],
    gains_defaults: bool,
    still_pass: impl Fn(&str) -> bool,
    findings: &mut DifferenceLog,
) {
    // Branches are compared in their compiled form, which has only what can change a verdict.
    let (arena, mut warnings) = (Arena::default(), Diagnostics::default());
    let mut compiler = Compiler::new(&arena, findings.release, &mut warnings);
    for ((keyword, was), (_, is)) in junctors(old).into_iter().zip(junctors(new)) {
        // A branch that is there twice matters to `oneOf`.
        #[expect(clippy::mutable_key_type, reason = "a pattern is hashed by its source alone")]
        let mut counts = HashMap::<_, [usize; 2]>::new();
        for (side, branches) in [was, is].into_iter().enumerate() {
            branches
                .iter()
                .for_each(|it| counts.entry(compiler.branch(it)).or_default()[side] += 1);
        }
        let [lost, gained] = [0, 1].map(|side| {
            counts.values().map(|it| it[side].saturating_sub(it[1 - side])).sum::<usize>()
        });
        let pair = KeywordValues::new(keyword, was.len(), is.len());
        let is_swayed = || gains_defaults && !is.is_empty() && !still_pass(keyword);
        let change = match (keyword, lost, gained) {
            (_, 0, 0) if is_swayed() => {
                let message = format!("the default of a new field changes what {keyword} finds");
                findings.explain(Category::Default, Breaks::BOTH, pair, message);
                continue;
            }
            (_, 0, 0) => continue,
            _ if is.is_empty() => Category::Loosened,
            _ if was.is_empty() => Category::Tightened,
            ("allOf", 0, _) | ("anyOf", _, 0) => Category::Tightened,
            ("allOf", _, 0) | ("anyOf", 0, _) if !is_swayed() => Category::Loosened,
            _ => Category::Changed,
        };
        let mut message = format!("{keyword} loses {lost} and gains {gained} of its branches");
        let is_safe = change == Category::Loosened || still_pass(keyword);
        if is_safe && change != Category::Loosened {
            message += "; every existing object passes";
        }
        findings.explain(change, Breaks::BOTH.only_if(!is_safe), pair, message);
    }
}

fn junctors(schema: &Schema) -> [(&'static str, &[Schema]); 4] {
    // Generators spell an int-or-string's two types out as branches, which add nothing.
    let only_types = |branches: &[Schema]| {
        schema.ty == Type::IntOrString && branches.iter().all(|branch| branch.ty != Type::Any)
    };
    [
        ("allOf", &schema.all_of),
        ("anyOf", if only_types(&schema.any_of) { &[] } else { &schema.any_of }),
        ("oneOf", &schema.one_of),
        ("not", schema.not.as_deref().map(slice::from_ref).unwrap_or_default()),
    ]
}

fn compare_rules(
    sides: [&Schema; 2],
    gains_defaults: bool,
    holds: impl Fn(&Validation) -> bool,
    findings: &mut DifferenceLog,
) {
    let [was, is] = sides.map(|schema| -> BTreeMap<_, _> {
        schema
            .rules
            .iter()
            .map(|rule| ((rule_tokens(&rule.rule), rule.has_optional_old()), rule))
            .collect()
    });
    for (_, rule) in was.iter().filter(|(key, _)| !is.contains_key(key)) {
        let pair = KeywordValues::new(RULES, rule.rule.as_str(), Value::Null);
        findings.explain(Category::Loosened, Breaks::NOTHING, pair, describe(rule, "is gone"));
    }
    for (key @ (tokens, _), rule) in &is {
        let before = was.get(key);
        let pair = KeywordValues::new(RULES, before.map(|it| it.rule.as_str()), rule.rule.as_str());
        // A transition rule judges updates, and no object as it stands.
        let is_transition = !rule.has_optional_old() && names_old_self(tokens);
        let breaks = Breaks { objects: !is_transition, clients: true };
        let (change, breaks, what) = match before {
            None if holds(rule) => {
                (Category::Tightened, Breaks::NOTHING, "is new; every existing object passes")
            }
            None => (Category::Tightened, breaks, "is new"),
            // An older rule cannot name a new field, and can compare an object only with another
            // of its own place, which has the same defaults. `dyn` lifts both limits.
            Some(_) if gains_defaults && tokens.contains(&"dyn") => {
                (Category::Default, breaks, "may see the default of a new field")
            }
            Some(before) if wording(before) != wording(rule) => {
                (Category::Changed, Breaks::NOTHING, "reports its failure differently")
            }
            Some(_) => continue,
        };
        findings.explain(change, breaks, pair, describe(rule, what));
    }
}

fn describe(rule: &Validation, what: &str) -> String {
    format!("rule `{}` {what}", Vec::from_iter(rule.rule.split_whitespace()).join(" "))
}

fn wording(rule: &Validation) -> [&Option<String>; 4] {
    [&rule.message, &rule.message_expression, &rule.reason, &rule.field_path]
}

fn names_old_self(tokens: &[&str]) -> bool {
    let previous = [""].iter().chain(tokens);
    tokens.iter().zip(previous).any(|(token, previous)| *token == "oldSelf" && *previous != ".")
}
