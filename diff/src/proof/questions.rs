//! Chooses what to ask about an object next, and adds each answer to a case.

use crdsmith_engine::cel::{Expr, Function, Macro};
use crdsmith_engine::schema::{Check, Schema, Type};
use serde_json::Value;

use super::case::{Case, Claim, Outcome};
use super::loops;
use super::tree::{self, FAILS};
use crate::shift::KeyContents;

/// One way to go on from a case.
pub(super) enum Answer<'a> {
    /// This field passed its older rules and limits.
    Premises(Expr<'a>),
    /// This expression has that value.
    Value(Expr<'a>, Expr<'a>),
    /// This test has that outcome.
    Fact(Expr<'a>, Outcome),
}

impl<'a> Case<'a> {
    /// Every answer to one question, and the turn of the claim that raised it. There is none once nothing is left to
    /// ask, and so nothing rules the case out.
    pub fn next_question(&self) -> Option<(Vec<Answer<'a>>, usize)> {
        let turn = self.claims.iter().map(|it| it.turn).min()?;
        // A short claim is the likeliest to be settled by the next answer.
        let due = self.claims.iter().filter(|it| it.turn == turn);
        let claim = due.min_by_key(|it| tree::size(it.expr))?;
        Some((self.question(claim.expr, true, &[])?, turn))
    }

    /// The innermost question in an expression, which lies within macros that bind `variables`.
    fn question(
        &self,
        expr: Expr<'a>,
        must_be_boolean: bool,
        variables: &[&'a str],
    ) -> Option<Vec<Answer<'a>>> {
        let is_logic = tree::is_logic(expr);
        let mut parts = tree::parts(&expr);
        // Only the test of a `? :` is simplified yet, and `loops` deals with the body of a loop over the object.
        match expr {
            Expr::If(..) if variables.is_empty() => parts.truncate(1),
            Expr::For(each) if !tree::is_constant(each.range) => parts.truncate(1),
            _ => {}
        }
        let inner = parts.iter().enumerate().find_map(|(index, (part, own))| {
            let is_condition = is_logic || index == 0 && matches!(expr, Expr::If(..));
            self.question(*part, is_condition, &[variables, own].concat())
        });
        let is_bound = variables.iter().any(|name| tree::contains(expr, Expr::Var(name)));
        if inner.is_some() || is_logic || is_bound || matches!(expr, FAILS | Expr::Bool(_)) {
            return inner;
        }
        let is_test = must_be_boolean || tree::is_test(expr);
        self.question_on_value(expr).or_else(|| self.outcomes(expr).filter(|_| is_test))
    }

    fn question_on_value(&self, expr: Expr<'a>) -> Option<Vec<Answer<'a>>> {
        let arena = self.proof.arena;
        match (expr, self.contents(expr)) {
            (_, KeyContents::Always(_)) if !self.with_premises.contains(&expr) => {
                Some(vec![Answer::Premises(expr)])
            }
            (_, KeyContents::Always(_)) => {
                let shift = self.stored(expr)?;
                let value = |it| Some(Answer::Value(expr, self.literal(it, shift.new)?));
                few_values(shift.old)?.iter().map(value).collect()
            }
            (_, KeyContents::Default(..)) => None,
            (Expr::Field(parent, name), _) if self.is_path(*parent) => {
                self.outcomes(Expr::Has(parent, name))
            }
            (Expr::Call(Function::NotEqual, both), _)
                if both.iter().all(|it| self.is_readable(*it)) =>
            {
                self.outcomes(Expr::Call(Function::Equal, both))
            }
            (Expr::For(each), _) if !tree::is_constant(each.range) => {
                let can_loop = loops::can_loop(each, arena);
                if !self.is_collection(each.range) && self.fact(can_loop).is_none() {
                    let outcomes = [Outcome::True, Outcome::Fails];
                    return Some(outcomes.map(|it| Answer::Fact(can_loop, it)).into());
                }
                let Macro::TransformList(Some(test), _) = each.body else { return None };
                self.outcomes(loops::finds_none(each, test, arena))
            }
            _ => None,
        }
    }

    /// What a test may give, unless that is known.
    fn outcomes(&self, test: Expr<'a>) -> Option<Vec<Answer<'a>>> {
        if self.fact(test).is_some() {
            return None;
        }
        let fact = |outcome| Answer::Fact(test, outcome);
        let (mut answers, failure) = match (test, tree::as_listed(test)) {
            (_, Some((value, texts))) if !tree::is_constant(value) => {
                let values = texts.iter().map(|it| Answer::Value(value, *it));
                (Vec::from_iter(values), Answer::Value(value, FAILS))
            }
            // Only one text is that short.
            (
                Expr::Call(
                    Function::LessOrEqual,
                    [Expr::Call(Function::Size, [text]), Expr::Int(0)],
                ),
                _,
            ) if self.scalar_type(*text) == Some(Type::String) => {
                (vec![Answer::Value(*text, Expr::Str(""))], fact(Outcome::Fails))
            }
            _ => (vec![fact(Outcome::True)], fact(Outcome::Fails)),
        };
        answers.insert(0, fact(Outcome::False));
        answers.extend((!self.cannot_fail(test)).then_some(failure));
        Some(answers)
    }

    /// Adds an answer to a question that a claim of this `turn` raised. Gives false if it cannot be right.
    pub fn accept(&mut self, answer: Answer<'a>, turn: usize) -> bool {
        match answer {
            Answer::Premises(field) => self.add_premises(field),
            Answer::Value(expr, value) => {
                self.values.push((expr, value));
                // With the value in them, earlier answers may turn out to be wrong.
                let facts = self.facts.iter().filter(|(test, _)| tree::contains(*test, expr));
                let again = facts.map(|&(expr, it)| Claim { expr, outcomes: it.only(), turn });
                self.claims.extend(again);
            }
            Answer::Fact(test, outcome) => {
                self.facts.push((test, outcome));
                if self.conflicts_with(test, outcome) {
                    return false;
                }
                self.add_elements(test, outcome, turn);
            }
        }
        true
    }
}

/// All the values of a schema, if it lists them.
fn few_values(schema: &Schema<'_>) -> Option<Vec<Value>> {
    let entries = schema.checks.iter().find_map(|check| match check {
        Check::Enum(entries) if !entries.is_empty() => {
            Some(entries.iter().map(|it| it.to_value()).collect())
        }
        _ => None,
    });
    match schema.ty {
        Type::Boolean => entries.or_else(|| Some(vec![false.into(), true.into()])),
        // A number is cut to an integer to be compared with an entry, so others pass too.
        Type::String | Type::Integer => entries,
        _ => None,
    }
}
