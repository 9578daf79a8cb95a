//! What the server asks of rules beyond that they compile: the end of
//! `ValidateCustomResourceDefinitionOpenAPISchema`, and `CELSchemaContext`.

use crdsmith_engine::schema as engine;
use crdsmith_engine::{Release, validate};

use super::findings::{LintFindings, listed};
use super::node::INT_OR_STRING;
use crate::cel::{Declared, Estimate, Expression, Rejection, ReviewedExpression, RuleCompiler};
use crate::load::Origin;
use crate::schema::{Additional, ListType, Schema, Type, Validation};

/// For a rule in all its runs on one object, and for one run of a `messageExpression`.
const EXPRESSION_LIMIT: u64 = 10_000_000;
/// For all of those in one version.
const SCHEMA_LIMIT: u64 = 100_000_000;
/// No request gives a cost this high by itself; a value whose size counts as 2^64 does.
const ENDLESS: u64 = u64::MAX / 100;

pub(super) fn check<'a>(
    source: &'a Schema,
    table: &validate::Version<'a>,
    compiler: &mut RuleCompiler<'a>,
    findings: &mut LintFindings,
) {
    // Compiling takes every root for an object.
    if let (Type::Any, Some(rule)) = (source.ty, source.rules.first()) {
        let message = "rules cannot see a value that has no type";
        findings.refuse(&rule.origin.key("rule"), message, "give the root `type: object`");
    }
    let mut walk = RuleWalk { compiler, release: table.release, findings, costs: Vec::new() };
    walk.visit(source, table.schema, RuleContext { runs: Ok(1), unpaired: None, declared: None });

    let mut costs = walk.costs;
    let total: u64 = costs.iter().map(|(cost, _)| cost).sum();
    if total > SCHEMA_LIMIT {
        costs.sort_by_key(|(cost, _)| u64::MAX - cost);
        let dearest = costs.iter().map(|(cost, at)| format!("{at} ({})", grouped(*cost)));
        findings.refuse(
            &source.origin,
            over_limit("all the rules of this version", total, SCHEMA_LIMIT),
            format!("lower the bounds on what the dearest read: {}", listed(dearest)),
        );
    }
}

/// What the nodes around one mean for its rules.
#[derive(Clone, Copy)]
struct RuleContext<'a> {
    /// How many values of this node an object can have, or else the list or map that has no bound.
    runs: Result<u64, &'a Schema>,
    /// The outermost list whose items cannot be paired with their old selves.
    unpaired: Option<&'a Schema>,
    /// Below a node with rules, the server reuses what it declared for those.
    declared: Option<Declared<'a>>,
}

struct RuleWalk<'w, 'a> {
    compiler: &'w mut RuleCompiler<'a>,
    release: Release,
    findings: &'w mut LintFindings,
    /// Of each expression that is within its own limit.
    costs: Vec<(u64, &'a Origin)>,
}

impl<'a> RuleWalk<'_, 'a> {
    fn visit(
        &mut self,
        source: &'a Schema,
        schema: &'a engine::Schema<'a>,
        mut position: RuleContext<'a>,
    ) {
        for rule in &source.rules {
            let declared = *position.declared.get_or_insert(Declared::new(schema, self.release));
            if wording(rule, self.findings) {
                self.rule(rule, schema, declared, position);
            }
        }
        let most = match (source.ty, &source.additional) {
            (Type::Array, _) => source.max_items,
            (Type::Object, Additional::Allowed(_) | Additional::Schema(_)) => source.max_properties,
            _ => Some(1),
        };
        position.runs = position
            .runs
            .and_then(|runs| Ok(runs.saturating_mul(most.ok_or(source)?.try_into().unwrap_or(0))));
        for ((key, inner), (_, property)) in source.properties.iter().zip(schema.properties) {
            let declared = position.declared.and_then(|it| it.property(key));
            self.visit(inner, property, RuleContext { declared, ..position });
        }
        let has_rules = |it: &engine::Schema<'_>| it.has_rules_below || !it.rules.is_empty();
        if source.ty == Type::IntOrString
            && position.declared.is_some()
            && schema.items.or(schema.values()).is_some_and(has_rules)
        {
            let message = "the rules inside this list or map have no type, as it is marked an integer or string";
            self.findings.refuse(&source.origin.key(INT_OR_STRING), message, "remove this keyword");
        }
        position.declared = position.declared.and_then(Declared::element);
        if let (Some(inner), Some(values)) = (source.values(), schema.values()) {
            self.visit(inner, values, position);
        }
        if let (Some(inner), Some(items)) = (&source.items, schema.items) {
            if !matches!(source.list_type, ListType::Map(_)) {
                position.unpaired.get_or_insert(source);
            }
            self.visit(inner, items, position);
        }
    }

    fn rule(
        &mut self,
        rule: &'a Validation,
        schema: &'a engine::Schema<'a>,
        declared: Declared<'a>,
        position: RuleContext<'a>,
    ) {
        let mut review =
            |key, expression| match self.compiler.review(expression, rule, schema, declared) {
                Ok(review) => Some(review),
                Err(Rejection::Uncompiled) => None,
                Err(Rejection::Refused { why, help }) => {
                    let message = format!("the API server refuses this `{key}`: {why}");
                    self.findings.refuse(&rule.origin.key(key), message, help);
                    None
                }
            };
        let check = review("rule", Expression::Rule(&rule.rule));
        let message = (rule.message_expression.as_deref())
            .and_then(|text| review("messageExpression", Expression::Message(text)));
        if let Some(message) = message {
            self.charge(rule, "messageExpression", &message.estimate, 1, None);
        }
        let Some(ReviewedExpression { uses_old, estimate }) = check else { return };
        let runs = position.runs.unwrap_or_else(|_| declared.most_in_a_request());
        self.charge(rule, "rule", &estimate, runs, position.runs.err());

        match (uses_old, position.unpaired) {
            (true, Some(list)) => self.findings.refuse(
                &rule.origin.key("rule"),
                format!("there is no `oldSelf` here, as the items of the list at {} have no keys", list.origin),
                "give that list `x-kubernetes-list-type: map` and keys, or put the rule on the list",
            ),
            (false, _) if rule.optional_old_self.is_some() => self.findings.refuse(
                &rule.origin.key("optionalOldSelf"),
                "the API server refuses `optionalOldSelf` for a rule that does not use `oldSelf`",
                "remove it",
            ),
            _ => {}
        }
    }

    /// `around` is the list or map that leaves the number of `runs` to the size of a request.
    fn charge(
        &mut self,
        rule: &'a Validation,
        key: &str,
        estimate: &Estimate,
        runs: u64,
        around: Option<&Schema>,
    ) {
        let cost = estimate.cost.saturating_mul(runs);
        if cost <= EXPRESSION_LIMIT {
            return self.costs.push((cost, &rule.origin));
        }
        let mut message = over_limit(&format!("this `{key}`"), cost, EXPRESSION_LIMIT);
        if runs > 1 && estimate.cost < ENDLESS {
            message += &format!(
                "; it costs {} and can run {} times",
                grouped(estimate.cost),
                grouped(runs)
            );
        }
        let around = around.map(|schema| match schema.ty {
            Type::Array => format!("`maxItems` to the list at {}", schema.origin),
            _ => format!("`maxProperties` to the map at {}", schema.origin),
        });
        let within =
            estimate.unbounded.iter().map(|(path, keyword)| format!("`{keyword}` to `{path}`"));
        let additions = listed(around.into_iter().chain(within));
        let help = match (estimate.cost >= ENDLESS, additions.is_empty()) {
            (true, true) => UNKNOWN_SIZE.to_owned(),
            (true, false) => format!("{UNKNOWN_SIZE}; or else add {additions}"),
            (false, true) => "lower `maxItems`, `maxProperties` or `maxLength` on what it reads or is in, or simplify it".to_owned(),
            (false, false) => format!("add {additions}"),
        };
        self.findings.refuse(&rule.origin.key(key), message, help);
    }
}

const UNKNOWN_SIZE: &str = "the server knows no size for results such as those of `string(…)` and \
    `orValue(…)`, so do not join, search or loop over them; use `has(…)`, or `'%d'.format([n])`";

/// Checks a rule's own fields. Returns whether it has an expression.
fn wording(rule: &Validation, findings: &mut LintFindings) -> bool {
    rule.unknown.iter().for_each(|field| findings.unknown_field(field));
    let has_breaks = |text: &str| text.trim().contains(['\n', '\r']);
    let (key, message, help) = match rule.message.as_deref() {
        _ if rule.rule.trim().is_empty() => {
            ("rule", "this rule is empty", "write one, or remove the entry")
        }
        Some(text) if text.trim().is_empty() => {
            ("message", "this message is blank", "write one, or remove it")
        }
        Some(text) if has_breaks(text) => (
            "message",
            "the API server refuses a message with a line break",
            "write it on one line, or fold it with `>-`",
        ),
        None if has_breaks(&rule.rule) => {
            ("message", "the API server needs a `message` for a rule with a line break", "add one")
        }
        _ => return true,
    };
    findings.refuse(&rule.origin.key(key), message, help);
    key != "rule"
}

fn over_limit(what: &str, cost: u64, limit: u64) -> String {
    let cost = if cost >= ENDLESS { "beyond counting".to_owned() } else { grouped(cost) };
    format!("the estimated cost of {what} is {cost}, and the API server allows {}", grouped(limit))
}

/// `1,234,567`.
fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
