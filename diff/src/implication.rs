//! Proves that an edited CEL rule asks no more than an older one did, by the shapes of the two.
//!
//! `proof` runs a rule, and so needs values that it can list. This needs none. First both rules lose what cannot
//! matter to an existing object. If `operator` had no value `Gte`, then
//!
//! ```text
//! self.all(x, x.operator == 'Gt' || x.operator == 'Gte' ? x.values.size() == 1 : true)
//! ```
//!
//! becomes the older rule again. What still differs may be a longer list after `in`, a further `||`, or one `&&` fewer.

use crdsmith_compiler::arena::Arena;
use crdsmith_engine::cel::{Expr, Function, Loop, Macro, properties};
use crdsmith_engine::schema::Type;

use super::proof::few_values;
use super::shift::{KeyContents, Shift};

/// How many pairs of expressions one proof may compare.
const MOST_STEPS: usize = 100_000;

/// Whether `rule` is true for each existing object of which all the `premises` are.
pub(super) fn follows<'a>(
    rule: &Expr<'a>,
    premises: &[Expr<'a>],
    shift: Shift<'a>,
    arena: &'a Arena,
) -> bool {
    let mut reducer = Reducer { shift, premises, scope: Vec::new(), arena };
    let (known, rule) = (Expr::And(reducer.all(premises)), reducer.expr(rule));
    implies(&known, &rule, &mut { MOST_STEPS })
}

/// Whether `new` is true wherever `old` is. An error is not true.
fn implies(old: &Expr<'_>, new: &Expr<'_>, steps: &mut usize) -> bool {
    let Some(left) = steps.checked_sub(1) else { return false };
    *steps = left;
    let mut implies = |old: &Expr<'_>, new: &Expr<'_>| implies(old, new, steps);
    match (*old, *new) {
        _ if old == new => true,
        (_, Expr::Bool(true)) | (Expr::Bool(false), _) => true,
        (_, Expr::And(all)) => all.iter().all(|it| implies(old, it)),
        (Expr::Or(any), _) => any.iter().all(|it| implies(it, new)),
        (Expr::And(all), _) if all.iter().any(|it| implies(it, new)) => true,
        (_, Expr::Or(any)) => any.iter().any(|it| implies(old, it)),
        (Expr::If(test, yes, no), Expr::If(new_test, new_yes, new_no)) => {
            test == new_test && implies(yes, new_yes) && implies(no, new_no)
        }
        (
            Expr::Call(Function::In, [value, Expr::List(few)]),
            Expr::Call(Function::In, [new_value, Expr::List(more)]),
        ) => value == new_value && are_strings(more) && few.iter().all(|it| more.contains(it)),
        (Expr::For(was), Expr::For(is))
            if was.range == is.range && was.variables == is.variables =>
        {
            match (&was.body, &is.body) {
                (Macro::All(was), Macro::All(is)) | (Macro::Exists(was), Macro::Exists(is)) => {
                    implies(was, is)
                }
                _ => false,
            }
        }
        _ => false,
    }
}

fn are_strings(items: &[Expr<'_>]) -> bool {
    items.iter().all(|it| matches!(it, Expr::Str(_)))
}

/// Makes of an expression one that has the same result for every existing object.
struct Reducer<'r, 'a> {
    shift: Shift<'a>,
    premises: &'r [Expr<'a>],
    /// The variables of the macros around, each with its schemas if those are known.
    scope: Vec<(&'a str, Option<Shift<'a>>)>,
    arena: &'a Arena,
}

impl<'a> Reducer<'_, 'a> {
    fn expr(&mut self, expr: &Expr<'a>) -> Expr<'a> {
        match *expr {
            Expr::Has(parent, name) => match self.field(parent, name) {
                Some(KeyContents::Always(_)) => Expr::Bool(true),
                Some(KeyContents::Never) => Expr::Bool(false),
                _ => *expr,
            },
            Expr::Call(Function::Equal, [value, Expr::Str(text)]) if self.is_never(value, text) => {
                Expr::Bool(false)
            }
            Expr::Call(Function::NotEqual, [value, Expr::Str(text)])
                if self.is_never(value, text) =>
            {
                Expr::Bool(true)
            }
            Expr::Call(Function::In, [value, Expr::List(items)]) if are_strings(items) => {
                let items = items
                    .iter()
                    .filter(|it| !matches!(it, Expr::Str(text) if self.is_never(value, text)));
                let items = Expr::List(self.arena.list(items.copied()));
                Expr::Call(Function::In, self.arena.list([*value, items]))
            }
            Expr::Call(function, arguments) => match (function, self.all(arguments)) {
                (Function::Not, [Expr::Bool(flag)]) => Expr::Bool(!flag),
                (_, arguments) => Expr::Call(function, arguments),
            },
            Expr::And(parts) => self.chain(parts, true),
            Expr::Or(parts) => self.chain(parts, false),
            Expr::If(test, yes, no) => match self.all(&[*test, *yes, *no]) {
                [Expr::Bool(true), chosen, _] | [Expr::Bool(false), _, chosen] => *chosen,
                parts => Expr::If(&parts[0], &parts[1], &parts[2]),
            },
            Expr::For(each) => {
                let (item, depth) =
                    (self.stored(&each.range).and_then(Shift::item), self.scope.len());
                self.scope.extend(
                    each.variables
                        .iter()
                        .map(|name| (*name, item.filter(|_| each.variables.len() == 1))),
                );
                let body = match &each.body {
                    Macro::All(test) => Macro::All(self.expr(test)),
                    Macro::Exists(test) => Macro::Exists(self.expr(test)),
                    Macro::ExistsOne(test) => Macro::ExistsOne(self.expr(test)),
                    other => *other,
                };
                self.scope.truncate(depth);
                Expr::For(self.arena.keep(Loop { body, ..*each }))
            }
            _ => *expr,
        }
    }

    fn all(&mut self, exprs: &[Expr<'a>]) -> &'a [Expr<'a>] {
        self.arena.list(exprs.iter().map(|it| self.expr(it)))
    }

    /// `&&`, in which true changes nothing, or `||`, in which false does not.
    fn chain(&mut self, parts: &[Expr<'a>], is_and: bool) -> Expr<'a> {
        let parts =
            Vec::from_iter(self.all(parts).iter().copied().filter(|it| *it != Expr::Bool(is_and)));
        match parts[..] {
            _ if parts.contains(&Expr::Bool(!is_and)) => Expr::Bool(!is_and),
            [] => Expr::Bool(is_and),
            [only] => only,
            _ if is_and => Expr::And(self.arena.list(parts)),
            _ => Expr::Or(self.arena.list(parts)),
        }
    }

    /// The schemas of a value that every existing object has.
    fn stored(&self, expr: &Expr<'a>) -> Option<Shift<'a>> {
        match *expr {
            Expr::This => Some(self.shift),
            Expr::Var(name) => self.scope.iter().rfind(|(known, _)| *known == name)?.1,
            Expr::Field(parent, name) => match self.field(parent, name)? {
                KeyContents::Always(shift) => Some(shift),
                _ => None,
            },
            _ => None,
        }
    }

    fn field(&self, parent: &Expr<'a>, name: &str) -> Option<KeyContents<'a>> {
        Some(self.stored(parent)?.field(&properties::unescape(name)))
    }

    /// Whether the older schema's enum, or an older rule's list, says that a value is a string other than `text`.
    fn is_never(&self, value: &Expr<'a>, text: &str) -> bool {
        let is_text = |it: &Shift<'_>| it.new.ty == Type::String && it.new.format.is_none();
        let listed =
            self.stored(value).filter(is_text).map(|it| few_values(it.old)).unwrap_or_default();
        let rules_out = |premise: &Expr<'a>| match premise {
            Expr::Call(Function::In, [subject, Expr::List(items)]) => {
                subject == value && are_strings(items) && !items.contains(&Expr::Str(text))
            }
            _ => false,
        };
        !listed.is_empty() && listed.iter().all(|it| it != text)
            || self.premises.iter().any(rules_out)
    }
}
