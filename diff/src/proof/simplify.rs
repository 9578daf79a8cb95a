//! Makes of an expression one that has the same result for every object of a case.
//!
//! What the case knows is put in, and the engine runs each test that then reads nothing. Tests that mean the same also
//! get one spelling, so that one answer settles them all: `self.n > 1` and `self.n >= 2` are both `!(self.n <= 1)`.

use crdsmith_engine::cel::{Expr, Function, Loop, Macro, properties};
use crdsmith_engine::schema::Type;

use super::case::{Case, Claim, Outcome};
use super::loops;
use super::tree::{self, FAILS};
use crate::shift::KeyContents;

const NONE: Expr = Expr::Call(Function::OptionalNone, &[]);

impl<'a> Case<'a> {
    /// Drops the claims that are now sure to be right. Gives false if one is sure to be wrong.
    pub fn simplify_claims(&mut self) -> bool {
        for claim in std::mem::take(&mut self.claims) {
            let expr = self.test(claim.expr);
            match Outcome::ALL.iter().find(|it| it.expr() == expr) {
                Some(outcome) if claim.outcomes.contains(outcome) => {}
                Some(_) => return false,
                None => self.claims.push(Claim { expr, ..claim }),
            }
        }
        true
    }

    /// Simplifies an expression that stands where a boolean belongs.
    fn test(&self, expr: Expr<'a>) -> Expr<'a> {
        let expr = self.value(expr);
        if tree::is_test(expr) { expr } else { self.decided(expr) }
    }

    fn decided(&self, test: Expr<'a>) -> Expr<'a> {
        match test {
            Expr::Bool(_) | FAILS => test,
            _ if tree::is_constant(test) => {
                self.proof.spend(tree::size(test));
                self.proof.run(test).map_or(test, Expr::Bool)
            }
            _ => self.fact(test).map_or(test, Outcome::expr),
        }
    }

    fn value(&self, expr: Expr<'a>) -> Expr<'a> {
        let arena = self.proof.arena;
        self.proof.spend(1);
        match expr {
            _ if self.proof.is_spent() => return expr,
            Expr::And(parts) => return self.junction(parts, false),
            Expr::Or(parts) => return self.junction(parts, true),
            Expr::Call(Function::Not, [inner]) => {
                return match self.test(*inner) {
                    Expr::Bool(flag) => Expr::Bool(!flag),
                    FAILS => FAILS,
                    Expr::Call(Function::Not, [twice]) if tree::is_test(*twice) => *twice,
                    same if same == *inner => expr,
                    inner => tree::not(inner, arena),
                };
            }
            Expr::If(test, yes, no) => {
                return match self.test(*test) {
                    Expr::Bool(flag) => self.value(if flag { *yes } else { *no }),
                    FAILS => FAILS,
                    test => Expr::If(arena.keep(test), yes, no),
                };
            }
            _ => {}
        }
        let expr = tree::with_parts(expr, arena, |part, _| self.value(part));
        if passes_on_failure(expr) {
            return FAILS;
        }
        if let Some((_, value)) = self.values.iter().find(|(known, _)| *known == expr) {
            return *value;
        }
        match self.respelled(expr) {
            Some(other) => self.value(other),
            None if tree::is_test(expr) => self.decided(expr),
            None => expr,
        }
    }

    /// `||`, which one true part decides even if another fails, or `&&`, which a false one decides.
    fn junction(&self, parts: &'a [Expr<'a>], decisive: bool) -> Expr<'a> {
        let mut left = Vec::new();
        for part in parts {
            match self.test(*part) {
                Expr::Bool(flag) if flag == decisive => return Expr::Bool(decisive),
                Expr::Bool(_) => {}
                part => left.push(part),
            }
        }
        let join = if decisive { Expr::Or } else { Expr::And };
        match left[..] {
            [] => Expr::Bool(!decisive),
            [only] if tree::is_test(only) => only,
            _ if left.iter().all(|it| *it == FAILS) => FAILS,
            _ if left == parts => join(parts),
            _ => join(self.proof.arena.list(left)),
        }
    }

    /// A simpler or more usual way to write an expression whose parts are simplified.
    fn respelled(&self, expr: Expr<'a>) -> Option<Expr<'a>> {
        match expr {
            Expr::For(each) => self.respelled_loop(each),
            _ => (self.optional(expr).or_else(|| self.access(expr)))
                .or_else(|| self.comparison(expr)),
        }
    }

    fn access(&self, expr: Expr<'a>) -> Option<Expr<'a>> {
        let is_map = |it: &Expr<'a>| {
            self.stored(*it).is_some_and(|it| properties::map_values(it.new).is_some())
        };
        let (parent, name) = match expr {
            Expr::Field(parent, name) | Expr::Has(parent, name) => (parent, name),
            Expr::Index(map, Expr::Str(key)) if is_map(map) => return Some(Expr::Field(map, key)),
            Expr::Index(range, key @ Expr::Var(_)) if self.is_collection(*range) => {
                let mut elements = self.elements.iter().filter(|it| it.range == *range);
                return Some(elements.find(|it| it.key.name == *key)?.value.name);
            }
            Expr::Call(Function::In, [Expr::Str(key), map]) if is_map(map) => {
                return Some(Expr::Has(map, key));
            }
            _ => return None,
        };
        let is_has = matches!(expr, Expr::Has(..));
        // A property such as `namespace` may also be written `__namespace__`.
        let key = properties::unescape(name);
        let has_properties = self.stored(*parent).is_some() && !is_map(parent);
        if key != name && !key.contains("__") && has_properties {
            let spelled = if is_has { Expr::Has } else { Expr::Field };
            return Some(spelled(parent, self.proof.arena.text(&key)));
        }
        match (self.contents(Expr::Field(parent, name)), is_has) {
            (KeyContents::Never, true) => Some(Expr::Bool(false)),
            (KeyContents::Always(_) | KeyContents::Default(..), true) => Some(Expr::Bool(true)),
            (_, true) => None,
            (KeyContents::Never, false) => Some(FAILS),
            (KeyContents::Default(value, schema), false) => self.literal(&value, schema),
            (_, false) => {
                let presence = self.fact(Expr::Has(parent, name))?;
                (presence != Outcome::True && self.is_path(*parent)).then_some(FAILS)
            }
        }
    }

    fn optional(&self, expr: Expr<'a>) -> Option<Expr<'a>> {
        use Function::{Equal, HasValue, OptionalOf, Value};
        let arena = self.proof.arena;
        Some(match expr {
            Expr::OptionalIndex(parent, Expr::Str(name)) if self.is_path(*parent) => {
                let value = tree::call(OptionalOf, &[Expr::Field(parent, name)], arena);
                Expr::If(arena.keep(Expr::Has(parent, name)), arena.keep(value), &NONE)
            }
            Expr::Field(Expr::Call(OptionalOf, [inner]), name)
            | Expr::OptionalIndex(Expr::Call(OptionalOf, [inner]), &Expr::Str(name))
                if self.is_path(*inner) =>
            {
                Expr::OptionalIndex(inner, arena.keep(Expr::Str(name)))
            }
            Expr::Has(Expr::Call(OptionalOf, [inner]), name) => Expr::Has(inner, name),
            Expr::Field(&NONE, _) | Expr::OptionalIndex(&NONE, _) | Expr::FlatMap(&NONE, ..) => {
                NONE
            }
            Expr::OrValue(&NONE, other) | Expr::OrElse(&NONE, other) => *other,
            Expr::OrElse(first @ Expr::Call(OptionalOf, _), _) => *first,
            Expr::OrValue(Expr::Call(OptionalOf, [value]), _)
            | Expr::Call(Value, [Expr::Call(OptionalOf, [value])]) => *value,
            Expr::FlatMap(Expr::Call(OptionalOf, [value]), name, body)
                if self.is_readable(*value) =>
            {
                tree::substitute(*body, &[(Expr::Var(name), *value)], arena)
            }
            Expr::Call(HasValue, [Expr::Call(OptionalOf, [value])]) if self.is_readable(*value) => {
                Expr::Bool(true)
            }
            Expr::Call(HasValue, [NONE]) => Expr::Bool(false),
            Expr::Call(Equal, [Expr::Call(OptionalOf, [a]), Expr::Call(OptionalOf, [b])]) => {
                tree::call(Equal, &[*a, *b], arena)
            }
            Expr::Call(
                Equal,
                [Expr::Call(OptionalOf, [a]), NONE] | [NONE, Expr::Call(OptionalOf, [a])],
            ) if self.is_readable(*a) => Expr::Bool(false),
            _ => return None,
        })
    }

    fn comparison(&self, expr: Expr<'a>) -> Option<Expr<'a>> {
        use Function::*;
        let Expr::Call(function, &[left, right]) = expr else { return None };
        let arena = self.proof.arena;
        let at_most = |left, right| tree::call(LessOrEqual, &[left, right], arena);
        let is_scalar = |it| tree::is_test(it) || self.scalar_type(it).is_some();
        let is_integer = |it| match it {
            Expr::Int(_) => false,
            Expr::Call(Size | ToInt, _) => true,
            _ => self.scalar_type(it) == Some(Type::Integer),
        };
        Some(match (function, left, right) {
            (MatchesGlobally, ..) => tree::call(Matches, &[left, right], arena),
            (Greater, ..) => tree::not(at_most(left, right), arena),
            (Less, ..) => tree::not(at_most(right, left), arena),
            (GreaterOrEqual, ..) => at_most(right, left),
            (LessOrEqual, Expr::Int(least), _) if is_integer(right) => {
                tree::not(at_most(right, Expr::Int(least.checked_sub(1)?)), arena)
            }
            // Of two lists or maps, `!=` can be true where `==` fails.
            (NotEqual, ..) if is_scalar(left) || is_scalar(right) => {
                tree::not(tree::call(Equal, &[left, right], arena), arena)
            }
            (NotEqual, ..) if self.is_readable(left) && self.is_readable(right) => {
                Expr::Bool(self.fact(tree::call(Equal, &[left, right], arena))? != Outcome::True)
            }
            (Equal, ..) if left == right && self.scalar_type(left).is_some() => Expr::Bool(true),
            (Equal, value, text @ Expr::Str(_)) | (Equal, text @ Expr::Str(_), value) => {
                tree::call(In, &[value, Expr::List(arena.list([text]))], arena)
            }
            (Equal, value, number @ Expr::Int(_)) | (Equal, number @ Expr::Int(_), value)
                if is_integer(value) =>
            {
                Expr::And(arena.list([at_most(value, number), at_most(number, value)]))
            }
            (In, Expr::Str(_), _) if self.stored(right)?.item()?.new.ty == Type::String => {
                let is_it = tree::call(Equal, &[Expr::Var("item"), left], arena);
                tree::looping(right, &["item"], Macro::Exists(is_it), arena)
            }
            _ => return None,
        })
    }

    /// Leaves two loops to reason about: `all`, and the size of a `filter`.
    fn respelled_loop(&self, each: &Loop<'a>) -> Option<Expr<'a>> {
        let arena = self.proof.arena;
        Some(match each.body {
            _ if self.fact(loops::can_loop(each, arena)) == Some(Outcome::Fails) => FAILS,
            Macro::Exists(test) => {
                let none = Macro::All(tree::not(test, arena));
                tree::not(tree::looping(each.range, each.variables, none, arena), arena)
            }
            Macro::ExistsOne(test) => {
                tree::call(Function::Equal, &[loops::count(each, test, arena), Expr::Int(1)], arena)
            }
            Macro::TransformList(Some(test), _) => {
                match self.fact(loops::finds_none(each, test, arena))? {
                    Outcome::True => Expr::List(&[]),
                    Outcome::False => return None,
                    Outcome::Fails => FAILS,
                }
            }
            _ => return None,
        })
    }
}

/// Whether a part fails that the expression always evaluates.
fn passes_on_failure(expr: Expr<'_>) -> bool {
    match expr {
        Expr::Call(_, all) | Expr::List(all) => all.contains(&FAILS),
        _ => tree::parts(&expr).first().is_some_and(|(first, _)| *first == FAILS),
    }
}
