//! Compiles `x-kubernetes-validations` to the engine's expression trees.
//!
//! A rule is parsed (`parse`) and then checked against the schema of its node (`check`), which also
//! chooses among the overloads in `library`. This mirrors `Compile` in apiextensions-apiserver's
//! `pkg/apiserver/schema/cel`. For `lint`, `review` adds what only a new CRD is held to: the checks in
//! `strict`, and the estimate in `cost`.

mod check;
mod cost;
mod environment;
mod field_path;
mod library;
mod parse;
mod review;
mod strict;
pub(crate) mod tokens;
mod ty;
mod typing;

use std::collections::HashMap;

use cel::common::ast::IdedExpr;
use crdsmith_engine::cel::{OldSelf, Rule};
use crdsmith_engine::schema as engine;
use crdsmith_engine::validate::Reason;

use self::check::Checked;
pub(crate) use self::cost::{Declared, Estimate};
use self::environment::Environment;
pub(crate) use self::review::{Rejection, ReviewedExpression};
use self::ty::CelType;
use crate::arena::Arena;
use crate::schema::{Schema, Validation};
use crate::{Diagnostics, Release};

/// The reasons that a rule can choose.
const REASONS: [Reason; 4] =
    [Reason::Invalid, Reason::Forbidden, Reason::Required, Reason::Duplicate];

/// One of the two expressions of a rule.
#[derive(Clone, Copy)]
pub enum Expression<'a> {
    /// The text of `rule`, which must give a `bool`.
    Rule(&'a str),
    /// The text of `messageExpression`, which must give a `string`.
    Message(&'a str),
}

impl<'a> Expression<'a> {
    /// Its text, and the type that it must have.
    fn parts(self) -> (&'a str, CelType<'a>) {
        match self {
            Self::Rule(text) => (text, CelType::BOOL),
            Self::Message(text) => (text, CelType::STRING),
        }
    }
}

/// Compiles rules. One that it cannot compile is a warning, and fails wherever it applies.
pub struct RuleCompiler<'a> {
    arena: &'a Arena,
    release: Release,
    /// By text. Parsing is most of the work, and versions and kinds repeat their rules.
    parsed: HashMap<&'a str, Result<IdedExpr, String>>,
}

impl<'a> RuleCompiler<'a> {
    pub fn new(arena: &'a Arena, release: Release) -> Self {
        Self { arena, release, parsed: HashMap::new() }
    }

    /// The rules of the node `source`, whose compiled form is `schema`.
    pub fn rules(
        &mut self,
        source: &'a Schema,
        schema: &'a engine::Schema<'a>,
        diagnostics: &mut Diagnostics,
    ) -> &'a [Rule<'a>] {
        let mut rules = Vec::new();
        for rule in source.rules.iter().filter(|rule| !rule.rule.trim().is_empty()) {
            let compiled = self.rule(rule, schema, diagnostics);
            rules.push(compiled.unwrap_or_else(|why| self.uncompiled(rule, &why, diagnostics)));
        }
        let mut within_branches: Vec<_> = source.branches().collect();
        while let Some(branch) = within_branches.pop() {
            within_branches.extend(branch.children().chain(branch.branches()));
            let why = "the server allows no rule within allOf, anyOf, oneOf or not";
            rules.extend(branch.rules.iter().map(|rule| self.uncompiled(rule, why, diagnostics)));
        }
        self.arena.list(rules)
    }

    /// Checks an expression of `rule`, which is on a node whose compiled form is `schema`.
    fn check(
        &mut self,
        expression: Expression<'a>,
        rule: &Validation,
        schema: &'a engine::Schema<'a>,
        environment: Environment,
    ) -> Result<Checked<'a>, String> {
        let (text, result) = expression.parts();
        let this = CelType::of(schema).ok_or("rules cannot see a value that has no type")?;
        let old =
            if rule.has_optional_old() { CelType::optional(this.clone()) } else { this.clone() };
        let source = self.parsed.entry(text).or_insert_with(|| parse::parse(text, self.release));
        let source = source.as_ref().map_err(String::clone)?;
        check::check(source, [this, old], &result, environment, self.arena)
    }

    fn rule(
        &mut self,
        rule: &'a Validation,
        schema: &'a engine::Schema<'a>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Rule<'a>, String> {
        let (arena, stored) = (self.arena, Environment::Stored(self.release));
        let Checked { expr, uses_old, .. } =
            self.check(Expression::Rule(&rule.rule), rule, schema, stored)?;

        // A fault in the rest changes how a failure is worded, and never the verdict.
        let mut ignore = |key: &str, why: String| {
            let warning = rule.origin.key(key).warning(format!("this `{key}` is ignored: {why}"));
            diagnostics.push(warning.help("correct it, since the server refuses such a CRD"));
        };
        let message_expression = rule.message_expression.as_deref().and_then(|text| {
            let checked = self.check(Expression::Message(text), rule, schema, stored);
            let checked = checked.map_err(|why| ignore("messageExpression", why)).ok()?;
            Some((text.trim(), arena.keep(checked.expr)))
        });
        let field_path =
            field_path::parse(rule.field_path.as_deref().unwrap_or_default(), schema, arena);
        let field_path = field_path.map_err(|why| ignore("fieldPath", why)).unwrap_or_default();
        let reason = rule.reason.as_deref().and_then(|name| {
            let reason = REASONS.into_iter().find(|reason| reason.as_str() == name);
            reason
                .ok_or_else(|| ignore("reason", format!("a rule cannot have the reason `{name}`")))
                .ok()
        });
        Ok(Rule {
            message: rule.message.as_deref().map(str::trim).filter(|text| !text.is_empty()),
            message_expression,
            reason: reason.unwrap_or(Reason::Invalid),
            field_path,
            old_self: match (uses_old, rule.has_optional_old()) {
                (false, _) => OldSelf::Unused,
                (true, false) => OldSelf::Required,
                (true, true) => OldSelf::Optional,
            },
            ..Rule::new(rule.rule.trim(), arena.keep(expr))
        })
    }

    fn uncompiled(
        &self,
        rule: &'a Validation,
        why: &str,
        diagnostics: &mut Diagnostics,
    ) -> Rule<'a> {
        let warning =
            rule.origin.key("rule").warning(format!("this rule cannot be compiled: {why}"));
        diagnostics
            .push(warning.help("correct it; until then no object that it applies to is valid"));
        Rule::uncompiled(rule.rule.trim(), self.arena.text(why))
    }
}
