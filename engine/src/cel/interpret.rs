//! Evaluates an expression tree, and charges for its shape as the server does.
//!
//! Each operation charges for its own work. What is left for this file follows from how cel-go
//! plans a program before it runs one:
//!
//! - A run of fields and indexes, such as `self.a[0].b`, is one *attribute*. It costs 1 to start and
//!   1 for each step. Its indexes, and the branches of a `? :`, are read as part of an attribute,
//!   so they are not charged for starting one of their own.
//! - Lists, maps and conversions of constants are worked out in advance, and cost nothing.
//! - `x in [1, 2]` with a list of plain constants becomes a look-up in a set, and costs nothing.

use std::ptr;

use super::{Eval, Expr, Function, Val};
use crate::{same_text, schema::Float};

/// The variables that an expression can see.
pub(super) enum Variables<'s, 'a> {
    /// Those of the rule itself.
    Rule { this: &'s Val<'a>, old: &'s Val<'a> },
    /// One that a macro binds, in front of the others.
    Macro { name: &'a str, value: Val<'a>, outer: &'s Variables<'s, 'a> },
}

impl<'a> Variables<'_, 'a> {
    /// The value of `This`, `Old` or a `Var`.
    fn get(&self, variable: &Expr<'_>) -> &Val<'a> {
        match (self, variable) {
            (Self::Macro { name, value, .. }, Expr::Var(wanted)) if same_text(name, wanted) => {
                value
            }
            (Self::Macro { outer, .. }, _) => outer.get(variable),
            (Self::Rule { this, .. }, Expr::This) => this,
            (Self::Rule { old, .. }, Expr::Old) => old,
            (Self::Rule { .. }, _) => &Val::Error("no such attribute(s)"),
        }
    }
}

/// Whether a chain of fields and indexes pays for its start.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Charged,
    Free,
}

impl<'a> Eval<'a> {
    /// The value of an expression, which may be an error.
    // Most are constants or fields, which this spares the large frame of the general case.
    #[inline(always)]
    pub(super) fn expr(&self, expr: &'a Expr<'a>, scope: &Variables<'_, 'a>) -> Val<'a> {
        match *expr {
            Expr::Int(number) => Val::Int(number),
            Expr::Str(text) => Val::Str(text),
            Expr::Field(..) => self.chain(expr, Start::Charged, scope),
            _ => self.any_expr(expr, scope),
        }
    }

    /// The general case of [`Self::expr`].
    fn any_expr(&self, expr: &'a Expr<'a>, scope: &Variables<'_, 'a>) -> Val<'a> {
        match *expr {
            Expr::Null => Val::Null,
            Expr::Bool(flag) => Val::Bool(flag),
            Expr::Int(number) => Val::Int(number),
            Expr::Uint(number) => Val::Uint(number),
            Expr::Double(Float(number)) => Val::Double(number),
            Expr::Str(text) => Val::Str(text),
            Expr::Bytes(bytes) => Val::Bytes(bytes),
            Expr::ZeroDuration => Val::Duration(0),
            Expr::TypeName(name) => Val::Type(name),
            #[cfg(feature = "regex")]
            Expr::Regex(pattern) => Val::Str(pattern.source()),
            Expr::This
            | Expr::Old
            | Expr::Var(_)
            | Expr::Field(..)
            | Expr::Index(..)
            | Expr::OptionalIndex(..) => self.chain(expr, Start::Charged, scope),
            Expr::Has(parent, name) => self.has(self.chain(parent, Start::Charged, scope), name),
            Expr::And(terms) => self.junction(false, terms, |it| self.expr(it, scope)),
            Expr::Or(terms) => self.junction(true, terms, |it| self.expr(it, scope)),
            Expr::If(condition, yes, no) => match self.expr(condition, scope) {
                Val::Bool(holds) => self.chain(if holds { yes } else { no }, Start::Free, scope),
                other => other.refused(),
            },
            // A comparison is most of what rules do, so it goes the shortest way.
            Expr::Call(Function::Equal, [a, b]) => {
                self.eq(self.expr(a, scope), self.expr(b, scope))
            }
            Expr::Call(Function::NotEqual, [a, b]) => {
                self.ne(self.expr(a, scope), self.expr(b, scope))
            }
            Expr::Call(Function::Not, [a]) => self.not(self.expr(a, scope)),
            Expr::Call(function, _) if !function.is_conversion() => self.compound(expr, scope),
            Expr::List(_) | Expr::Map(_) | Expr::Call(..) if is_constant(expr) => {
                self.constant(expr, scope)
            }
            Expr::List(_) | Expr::Map(_) | Expr::Call(..) => self.compound(expr, scope),
            Expr::OrElse(optional, other) => match self.expr(optional, scope) {
                Val::Optional(None) => self.expr(other, scope),
                present => present,
            },
            Expr::OrValue(optional, other) => match self.expr(optional, scope) {
                Val::Optional(None) => self.expr(other, scope),
                Val::Optional(Some(value)) => *value,
                error => error,
            },
            Expr::FlatMap(optional, name, body) => self.flat_map(optional, name, body, scope),
            Expr::For(looping) => self.looping(looping, scope),
        }
    }

    /// Any expression, seen as a chain of fields and indexes that may be empty.
    fn chain(&self, expr: &'a Expr<'a>, start: Start, scope: &Variables<'_, 'a>) -> Val<'a> {
        match *expr {
            Expr::Field(parent, name) => self.field(self.chain(parent, start, scope), name),
            Expr::Index(parent, key) => {
                self.index(self.chain(parent, start, scope), self.chain(key, Start::Free, scope))
            }
            Expr::OptionalIndex(parent, key) => {
                let parent = self.chain(parent, start, scope);
                self.optional_index(parent, self.chain(key, Start::Free, scope))
            }
            Expr::This | Expr::Old | Expr::Var(_) => {
                self.charge(usize::from(start == Start::Charged));
                *scope.get(expr)
            }
            _ if start == Start::Charged => self.at_unit_cost(self.any_expr(expr, scope)),
            _ => self.any_expr(expr, scope),
        }
    }

    /// `&&` or `||`, which takes operands until one is `decisive`. An error among those before it
    /// is then forgotten, and otherwise the first is the result.
    pub(super) fn junction<T>(
        &self,
        decisive: bool,
        operands: impl IntoIterator<Item = T>,
        evaluate: impl Fn(T) -> Val<'a>,
    ) -> Val<'a> {
        let mut error = None;
        for operand in operands {
            match &evaluate(operand) {
                &Val::Bool(flag) if flag == decisive => return Val::Bool(decisive),
                Val::Bool(_) => {}
                other => error = error.or(Some(other.refused())),
            }
        }
        error.unwrap_or(Val::Bool(!decisive))
    }

    /// What the server works out when it compiles the rule. It is free, so a loop must not be able
    /// to make us work it out again and again: it is remembered for the rest of the evaluation.
    fn constant(&self, expr: &'a Expr<'a>, scope: &Variables<'_, 'a>) -> Val<'a> {
        let address = ptr::from_ref(expr).addr();
        if let Some(known) = self.constants.borrow().get(&address) {
            return *known;
        }
        let cost = self.cost.replace(0);
        let value = self.compound(expr, scope);
        self.cost.set(cost);
        self.constants.borrow_mut().insert(address, value);
        value
    }

    /// A list, a map or a call: what is made from all of its parts, from left to right.
    fn compound(&self, expr: &'a Expr<'a>, scope: &Variables<'_, 'a>) -> Val<'a> {
        let value = |expr| self.expr(expr, scope);
        match *expr {
            Expr::List(items) => self.list(&Vec::from_iter(items.iter().map(value))),
            Expr::Map(entries) => {
                let entries = entries.iter().map(|(key, entry)| (value(key), value(entry)));
                self.map(&Vec::from_iter(entries))
            }
            Expr::Call(Function::In, [wanted, Expr::List(items)])
                if items.iter().all(is_hashable) =>
            {
                self.is_listed(value(wanted), items.iter().map(value))
            }
            #[cfg(feature = "regex")]
            Expr::Call(function, [text, Expr::Regex(pattern), limit @ ..]) => {
                self.search_constant(function, value(text), pattern, limit.first().map(value))
            }
            // No function has more than four arguments, so they need no allocation.
            Expr::Call(function, []) => self.call(function, &[]),
            Expr::Call(function, [a]) => self.call(function, &[value(a)]),
            Expr::Call(function, [a, b]) => self.call(function, &[value(a), value(b)]),
            Expr::Call(function, [a, b, c]) => self.call(function, &[a, b, c].map(value)),
            Expr::Call(function, [a, b, c, d]) => self.call(function, &[a, b, c, d].map(value)),
            _ => Val::NO_OVERLOAD,
        }
    }

    /// The server's expansion of this macro evaluates the optional a second time for its value.
    fn flat_map(
        &self,
        optional: &'a Expr<'a>,
        name: &'a str,
        body: &'a Expr<'a>,
        outer: &Variables<'_, 'a>,
    ) -> Val<'a> {
        match self.has_value(self.expr(optional, outer)) {
            _ if self.halted() => Val::HALTED,
            Val::Bool(true) => {
                let value = self.value(self.expr(optional, outer));
                self.expr(body, &Variables::Macro { name, value, outer })
            }
            Val::Bool(false) => self.optional_none(),
            error => error,
        }
    }
}

/// Whether the server would work an expression out when it compiles the rule.
fn is_constant(expr: &Expr<'_>) -> bool {
    match *expr {
        Expr::Null | Expr::Bytes(_) | Expr::ZeroDuration | Expr::TypeName(_) => true,
        Expr::List(items) => items.iter().all(is_constant),
        Expr::Map(entries) => {
            entries.iter().all(|(key, value)| is_constant(key) && is_constant(value))
        }
        Expr::Call(function, arguments) => {
            function.is_conversion() && arguments.iter().all(is_constant)
        }
        _ => is_hashable(expr),
    }
}

/// Whether the server would turn a list of such items into a set when it compiles the rule.
fn is_hashable(item: &Expr<'_>) -> bool {
    matches!(item, Expr::Bool(_) | Expr::Int(_) | Expr::Uint(_) | Expr::Double(_) | Expr::Str(_))
}
