//! Puts a schema's constraints and default into words.

use crdsmith_compiler::schema::{Bound, ListType, Schema};
use serde_json::Value;

use crate::markdown::code;

use super::Ty;

/// Longer defaults and rules are left to the CRD.
const LONGEST_QUOTE: usize = 300;

/// Markdown sentences about a field of type `ty`.
pub(super) fn facts(schema: &Schema, ty: &Ty) -> Vec<String> {
    let mut facts = Vec::new();
    if let Some(default) = &schema.default {
        facts.push(format!(
            "The server defaults it to {}.",
            quote(&default.to_string(), "a value in the CRD")
        ));
    }
    let (mut schema, mut subject) = (schema, "It");
    loop {
        let clauses = clauses(schema, ty.innermost());
        if !clauses.is_empty() {
            facts.push(format!("{subject} must {}.", clauses.join(", and ")));
        }
        facts.extend(schema.rules.iter().map(|rule| {
            format!("{subject} must pass the rule {}.", quote(&rule.rule, "in the CRD"))
        }));
        (schema, subject) = match (schema.items.as_deref(), schema.values()) {
            (Some(items), _) => {
                (items, if subject == "It" { "Each item" } else { "Each inner item" })
            }
            (None, Some(values)) => {
                (values, if subject == "It" { "Each value" } else { "Each inner value" })
            }
            (None, None) => return facts,
        };
    }
}

fn quote(text: &str, otherwise: &str) -> String {
    if text.len() > LONGEST_QUOTE { otherwise.to_owned() } else { code(text) }
}

fn clauses(schema: &Schema, innermost: &Ty) -> Vec<String> {
    let mut clauses = Vec::new();
    let bound = |bound: Option<Bound>, inclusive, exclusive| {
        bound.map(|bound| {
            format!("{} {}", if bound.exclusive { exclusive } else { inclusive }, bound.value)
        })
    };
    let bounds =
        [bound(schema.minimum, "at least", "above"), bound(schema.maximum, "at most", "below")];
    if bounds.iter().any(Option::is_some) {
        clauses.push(format!("be {}", Vec::from_iter(bounds.into_iter().flatten()).join(" and ")));
    }
    clauses.extend(schema.multiple_of.map(|step| format!("be a multiple of {step}")));
    clauses.extend(count(schema.min_length, schema.max_length, "character", "characters"));
    clauses.extend(count(schema.min_items, schema.max_items, "item", "items"));
    clauses.extend(count(schema.min_properties, schema.max_properties, "entry", "entries"));
    // The type itself says these.
    if *innermost != Ty::Quantity {
        clauses.extend(
            schema
                .pattern
                .as_ref()
                .map(|pattern| format!("match {}", quote(pattern, "the pattern in the CRD"))),
        );
    }
    if !schema.allowed.is_empty() && !matches!(innermost, Ty::Shape(_)) {
        clauses.push(format!(
            "be one of {}",
            quote(&Value::from(schema.allowed.clone()).to_string(), "the values in the CRD")
        ));
    }
    if *innermost == Ty::String {
        clauses.extend(
            schema.format.as_ref().map(|format| format!("have the format {}", code(format))),
        );
    }
    match &schema.list_type {
        ListType::Atomic => {}
        ListType::Set => clauses.push("have no duplicates".to_owned()),
        ListType::Map(keys) => clauses.push(format!(
            "have no two items with the same {}",
            Vec::from_iter(keys.iter().map(|key| code(key))).join(" and ")
        )),
    }
    clauses.extend(choice(&schema.one_of, "exactly"));
    clauses.extend(choice(&schema.any_of, "at least"));
    clauses
}

fn count(least: Option<i64>, most: Option<i64>, one: &str, many: &str) -> Option<String> {
    let (range, last) = match (least.filter(|least| *least > 0), most) {
        (Some(least), Some(most)) if least == most => (format!("exactly {most}"), most),
        (Some(least), Some(most)) => (format!("{least} to {most}"), most),
        (Some(least), None) => (format!("at least {least}"), least),
        (None, Some(most)) => (format!("at most {most}"), most),
        (None, None) => return None,
    };
    Some(format!("have {range} {}", if last == 1 { one } else { many }))
}

/// The usual way to say that fields are alternatives: each branch requires one.
fn choice(branches: &[Schema], how_many: &str) -> Option<String> {
    let key = |branch: &Schema| {
        branch
            .required
            .first()
            .filter(|_| branch.required.len() == 1 && branch.properties.is_empty())
            .map(|key| code(key))
    };
    let keys: Vec<_> = branches.iter().map(key).collect::<Option<_>>()?;
    (!keys.is_empty()).then(|| format!("set {how_many} one of {}", keys.join(", ")))
}
