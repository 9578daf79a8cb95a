//! Applies rules to an object, pairing its values with the old object's as the server does.
//!
//! This mirrors `Validator.validate` and `validateExpressions` in apiextensions-apiserver's
//! `pkg/apiserver/schema/cel`.

use std::cell::OnceCell;

use bumpalo::Bump;
use serde_json::Value;

use super::eval::COST_LIMIT;
use super::interpret::Variables;
use super::{Eval, Expr, OldSelf, Rule, Val};
use crate::schema::{Schema, Type};
use crate::validate::ratchet::{OldItems, is_unchanged};
use crate::validate::{Cause, Merged, REDACTED, Reason, Sort, Subject, passwords};
use crate::{Location, Release, entry, go};

/// What all the rules on one object may cost together.
const BUDGET: u64 = 10 * COST_LIMIT;
/// The longest result of a `messageExpression` that the server shows, in bytes.
const LONGEST_MESSAGE: usize = 5 * 1024;

const OUT_OF_BUDGET: &str =
    "failed due to running out of cost budget, no further validation rules will be run";
const TOO_COSTLY: &str = "no further validation rules will be run due to call cost exceeds limit";

const SKIPPED: &str = "some validation rules were not checked because the object was invalid; \
    correct the existing errors to complete validation";

/// Adds a cause for each rule that fails, given the causes so far. Both objects have been pruned
/// and defaulted.
pub(crate) fn check(
    schema: &Schema<'_>,
    object: Merged<'_>,
    old: Option<&Value>,
    at: &Location<'_>,
    release: Release,
    causes: &mut Vec<Cause>,
) {
    if !leads_to_rules(schema) {
        return;
    }
    if causes.iter().any(|cause| cause.reason.blocks_rules()) {
        let skipped =
            Cause::worded(release, Reason::Invalid, Subject::default(), &Value::Null, SKIPPED);
        return causes.push(skipped.of_sort(Sort::RulesSkipped));
    }
    let (arena, budget) = (Bump::new(), Some(BUDGET));
    let mut walk = RuleRunner { causes, object, release, arena, budget, effort: 0 };
    walk.enter(schema, at, object.rest, old, None);
}

fn leads_to_rules(schema: &Schema<'_>) -> bool {
    schema.has_rules_below || !schema.rules.is_empty()
}

/// A value and its old self.
struct Pair<'a> {
    new: &'a Value,
    old: &'a Value,
    schema: &'a Schema<'a>,
    /// Many rules inside the value may ask, and comparing takes as long as it is large.
    unchanged: OnceCell<bool>,
}

impl Pair<'_> {
    fn is_unchanged(&self) -> bool {
        *self.unchanged.get_or_init(|| is_unchanged(self.schema, self.new, self.old))
    }
}

/// A value that rules apply to.
struct RuleTarget<'a> {
    schema: &'a Schema<'a>,
    at: &'a Location<'a>,
    value: &'a Value,
    old: Option<&'a Value>,
    /// The value itself if it has an old self, or else the nearest one around it that has.
    nearest: Option<&'a Pair<'a>>,
}

/// What came of running an expression.
enum RuleOutcome {
    True,
    Text(String),
    Other,
    Error(String),
    TooCostly,
    OutOfBudget,
}

struct RuleRunner<'c> {
    causes: &'c mut Vec<Cause>,
    object: Merged<'c>,
    release: Release,
    arena: Bump,
    /// None once a limit has ended the walk.
    budget: Option<u64>,
    effort: usize,
}

impl RuleRunner<'_> {
    /// Applies the rules on a value and on those inside it. `outer` is the nearest pair around it.
    fn enter(
        &mut self,
        schema: &Schema<'_>,
        at: &Location<'_>,
        value: &Value,
        old: Option<&Value>,
        outer: Option<&Pair<'_>>,
    ) {
        if value.is_null() || self.budget.is_none() {
            return;
        }
        // On the server an object never equals its old self, as no schema describes its metadata.
        let unchanged = if schema.is_root { OnceCell::from(false) } else { OnceCell::new() };
        let pair = old.map(|old| Pair { new: value, old, schema, unchanged });
        let nearest = pair.as_ref().or(outer);
        let site = RuleTarget { schema, at, value, old: old.filter(|old| !old.is_null()), nearest };
        if self.budget == Some(0) && !schema.rules.is_empty() {
            self.stop(&site);
        }
        for rule in schema.rules {
            if self.budget.is_some() {
                self.apply(rule, &site);
            }
        }
        if schema.has_rules_below {
            self.enter_children(&site);
        }
    }

    fn enter_children(&mut self, &RuleTarget { schema, at, value, old, nearest }: &RuleTarget<'_>) {
        let old_entry = |key: &str| old?.get(key);
        for &(key, property) in schema.properties.iter().filter(|(_, it)| leads_to_rules(it)) {
            let own = || entry(value.as_object()?, key);
            if let Some(value) = if schema.is_root { self.object.get(key) } else { own() } {
                self.enter(property, &Location::Property(at, key), value, old_entry(key), nearest);
            }
        }
        match (value, schema.values(), schema.items) {
            (Value::Object(entries), Some(values), _) if leads_to_rules(values) => {
                for (key, value) in entries {
                    self.enter(values, &Location::Key(at, key), value, old_entry(key), nearest);
                }
            }
            (Value::Array(items), _, Some(item_schema)) => {
                let old_items = OldItems::of(schema, old);
                for (index, item) in items.iter().enumerate() {
                    let old = old_items.as_ref().and_then(|old_items| old_items.pair(item));
                    self.enter(item_schema, &Location::Index(at, index), item, old, nearest);
                }
            }
            _ => {}
        }
    }

    fn apply(&mut self, rule: &Rule<'_>, site: &RuleTarget<'_>) {
        let label = rule.message.unwrap_or(rule.text);
        let detail = match (rule.check, rule.old_self, site.old) {
            (_, OldSelf::Required, None) => return,
            (Err(why), ..) => {
                return self.report(site, Sort::NotCompiled, &format!("rule compile error: {why}"));
            }
            (Ok(check), old_self, _) => match self.run(check, site, old_self) {
                RuleOutcome::True => return,
                RuleOutcome::Text(_) | RuleOutcome::Other => return self.fail(rule, site),
                RuleOutcome::OutOfBudget => return self.stop(site),
                RuleOutcome::TooCostly => format!(
                    "'operation cancelled: actual cost limit exceeded': {TOO_COSTLY} for rule: {label}"
                ),
                RuleOutcome::Error(error) if error.starts_with("no such overload") => format!(
                    "'{error}': call arguments did not match a supported operator, function or \
                     macro signature for rule: {label}"
                ),
                RuleOutcome::Error(error) => format!("{error} evaluating rule: {label}"),
            },
        };
        self.report(
            site,
            if self.budget.is_some() { Sort::RuleError } else { Sort::Other },
            &detail,
        );
    }

    /// Reports a rule that is false, unless the update leaves its value as it was.
    fn fail(&mut self, rule: &Rule<'_>, site: &RuleTarget<'_>) {
        let mut reason = rule.reason;
        let mut detail =
            rule.message.map_or_else(|| format!("failed rule: {}", rule.text), str::to_owned);
        if let Some((text, program)) = rule.message_expression {
            // Here the server passes `oldSelf` as it is, even with `optionalOldSelf`.
            match self.run(program, site, OldSelf::Required) {
                RuleOutcome::Text(message) => detail = message,
                RuleOutcome::OutOfBudget => {
                    reason = Reason::Invalid;
                    detail = format!("messageExpression evaluation {OUT_OF_BUDGET}");
                }
                RuleOutcome::TooCostly => {
                    reason = Reason::Invalid;
                    detail = format!("{TOO_COSTLY} for messageExpression: {}", go::quote(text));
                }
                RuleOutcome::True | RuleOutcome::Other | RuleOutcome::Error(_) => {}
            }
        }
        if matches!((rule.old_self, site.nearest), (OldSelf::Unused, Some(pair)) if pair.is_unchanged())
        {
            return;
        }
        let field = rule.subject(site.at);
        let detail = if reason == Reason::Duplicate { "" } else { &detail };
        self.causes.push(match site.schema.ty {
            ty if self.release < Release::V1_35 => {
                Cause::new(reason, field, &ty.keyword().into(), detail)
            }
            Type::Object | Type::Array => Cause::showing(reason, field, None, detail),
            _ if site.schema.is_password() => {
                Cause::new(reason, field, passwords::redacted(), detail)
            }
            _ => Cause::new(reason, field, site.value, detail),
        });
    }

    fn stop(&mut self, site: &RuleTarget<'_>) {
        self.budget = None;
        self.report(site, Sort::Other, &format!("validation {OUT_OF_BUDGET}"));
    }

    /// Reports a rule that gave no answer. The server then shows the value's type in its place.
    fn report(&mut self, site: &RuleTarget<'_>, sort: Sort, detail: &str) {
        let (field, ty) = (Subject::bracketed(site.at), site.schema.ty.keyword().into());
        self.causes.push(Cause::new(Reason::Invalid, field, &ty, detail).of_sort(sort));
    }

    /// Runs an expression and takes its cost from the budget.
    fn run(&mut self, program: &Expr<'_>, site: &RuleTarget<'_>, old_self: OldSelf) -> RuleOutcome {
        self.arena.reset();
        let eval = Eval::new(&self.arena, self.release, self.effort);
        let old = match (old_self, site.old) {
            (OldSelf::Optional, Some(old)) => eval.some(eval.read(old, site.schema)),
            (OldSelf::Optional, None) => Val::Optional(None),
            (OldSelf::Required, Some(old)) => eval.read(old, site.schema),
            _ => Val::Error("no such attribute(s): oldSelf"),
        };
        let result = eval.expr(
            program,
            &Variables::Rule { this: &eval.read(site.value, site.schema), old: &old },
        );
        self.effort = eval.effort.get();
        self.budget = self.budget.unwrap_or(0).checked_sub(eval.cost.get());
        match eval.crashed.get().map_or(result, Val::Error) {
            _ if self.budget.is_none() => RuleOutcome::OutOfBudget,
            _ if eval.halted() => {
                self.budget = None;
                RuleOutcome::TooCostly
            }
            Val::Bool(true) => RuleOutcome::True,
            // Text that was made from a password may hold any part of it, in any form. Without the
            // text of its `messageExpression`, a rule has its `message`.
            Val::Error(_) if eval.has_read_password.get() => {
                RuleOutcome::Error(REDACTED.to_owned())
            }
            _ if eval.has_read_password.get() => RuleOutcome::Other,
            Val::Error(error) => RuleOutcome::Error(error.to_owned()),
            Val::Str(text) => match text.trim() {
                text if text.is_empty() || text.len() > LONGEST_MESSAGE => RuleOutcome::Other,
                text if text.contains('\n') => RuleOutcome::Other,
                text => RuleOutcome::Text(text.to_owned()),
            },
            _ => RuleOutcome::Other,
        }
    }
}
