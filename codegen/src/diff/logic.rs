//! Compares the constraints that are logic: `allOf`, `anyOf`, `oneOf`, `not` and CEL rules.

use std::collections::{BTreeMap, HashSet};
use std::slice;

use serde_json::Value;

use super::findings::{Findings, Pair};
use super::{Breaks, Category};
use crate::Diagnostics;
use crate::arena::Arena;
use crate::compile::Compiler;
use crate::schema::{Schema, Type, Validation};

pub(super) fn branches(old: &Schema, new: &Schema, findings: &mut Findings) {
    // Branches are compared in their compiled form, which has only what can change a verdict.
    let (arena, mut warnings) = (Arena::default(), Diagnostics::default());
    let mut compiler = Compiler::new(&arena, findings.release, &mut warnings);
    for ((keyword, was), (_, is)) in junctors(old).into_iter().zip(junctors(new)) {
        let [was, is] = [was, is].map(|branches| -> HashSet<_> {
            branches.iter().map(|branch| compiler.branch(branch)).collect()
        });
        let is_tighter = match keyword {
            _ if was == is => continue,
            _ if was.is_empty() || is.is_empty() => Some(was.is_empty()),
            "allOf" | "anyOf" if is.is_superset(&was) => Some(keyword == "allOf"),
            "allOf" | "anyOf" if is.is_subset(&was) => Some(keyword == "anyOf"),
            _ => None,
        };
        let (change, breaks) = match is_tighter {
            Some(true) => (Category::Tightened, Breaks::BOTH),
            Some(false) => (Category::Loosened, Breaks::NOTHING),
            None => (Category::Changed, Breaks::BOTH),
        };
        let (lost, gained) = (was.difference(&is).count(), is.difference(&was).count());
        let message = format!("{keyword} loses {lost} and gains {gained} of its branches");
        findings.explain(change, breaks, Pair::new(keyword, was.len(), is.len()), message);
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

pub(super) fn rules(old: &Schema, new: &Schema, findings: &mut Findings) {
    const KEYWORD: &str = "x-kubernetes-validations";
    let [was, is] = [old, new].map(|schema| -> BTreeMap<_, _> {
        schema
            .rules
            .iter()
            .map(|rule| ((tokens(&rule.rule), rule.has_optional_old()), rule))
            .collect()
    });
    for (_, rule) in was.iter().filter(|(key, _)| !is.contains_key(key)) {
        let pair = Pair::new(KEYWORD, rule.rule.as_str(), Value::Null);
        findings.explain(Category::Loosened, Breaks::NOTHING, pair, describe(rule, "is gone"));
    }
    for (key @ (tokens, _), rule) in &is {
        if let Some(before) = was.get(key) {
            if wording(before) != wording(rule) {
                let pair = Pair::new(KEYWORD, before.rule.as_str(), rule.rule.as_str());
                let message = describe(rule, "reports its failure differently");
                findings.explain(Category::Changed, Breaks::NOTHING, pair, message);
            }
            continue;
        }
        // A transition rule judges updates, and no object as it stands.
        let is_transition = !rule.has_optional_old() && names_old_self(tokens);
        let breaks = Breaks { objects: !is_transition, clients: true };
        let pair = Pair::new(KEYWORD, Value::Null, rule.rule.as_str());
        findings.explain(Category::Tightened, breaks, pair, describe(rule, "is new"));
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

/// A rule's words, signs and strings, so that laying it out anew is no change.
fn tokens(rule: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    let mut rest = rule.trim();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' | '\'' => {
                let mut escaped = true;
                rest.find(|c| {
                    let closes = c == first && !escaped;
                    escaped = c == '\\' && !escaped;
                    closes
                })
                .map_or(rest.len(), |end| end + 1)
            }
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}
