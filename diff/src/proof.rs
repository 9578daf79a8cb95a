//! Proves that a new CEL rule passes every object that the older schema let in.
//!
//! What is known of those objects is put into the rule, and the engine runs what is left. What is
//! not known becomes an error. That suits, since in CEL an error spreads unless the result is the
//! same for any value in its place: `true || error` is true. If `queue` is a new field, then
//!
//! ```text
//! self.type == 'Queue' ? has(self.queue) : !has(self.queue)
//! ```
//!
//! first becomes `error == 'Queue' ? false : true`, which proves nothing. But `type` was one of a
//! few values, so each of those is tried in turn, and each gives true. Likewise a field is tried as
//! present and as absent. A case that one of the older rules refused need not pass.

use std::cell::Cell;
use std::collections::BTreeMap;

use crdsmith_compiler::Release;
use crdsmith_compiler::arena::Arena;
use crdsmith_engine::Location;
use crdsmith_engine::cel::{Expr, Function, Loop, Macro, OldSelf, Rule, properties};
use crdsmith_engine::schema::{Check, Float, Schema, Type};
use serde_json::Value;

use super::implication;
use super::shift::{KeyContents, Shift};

/// Enough for a rule that counts which of a dozen fields are set.
const MOST_CASES: usize = 10_000;

const UNKNOWN: Expr = Expr::Call(Function::Divide, &[Expr::Int(1), Expr::Int(0)]);

/// Whether `rule`, which is on the newer side of `shift`, is sure to pass.
pub(super) fn holds<'a>(
    rule: &Rule<'a>,
    shift: Shift<'a>,
    release: Release,
    arena: &'a Arena,
) -> bool {
    let Ok(expr) = rule.check else { return false };
    // Through `dyn`, a rule can see the default of a field that it does not name.
    let older = shift.old.rules.iter().filter(|old| !old.text.contains("dyn")).filter(|old| {
        old.old_self == OldSelf::Unused || [old.old_self, rule.old_self] == [OldSelf::Required; 2]
    });
    let premises = older.filter_map(|old| old.check.ok()).flat_map(|expr| match expr {
        Expr::And(parts) => parts,
        _ => std::slice::from_ref(expr),
    });
    let prover = Prover {
        shift,
        has_old: rule.old_self == OldSelf::Required,
        premises: premises.copied().collect(),
        cases_left: MOST_CASES.into(),
        release,
        arena,
    };
    implication::follows(expr, &prover.premises, shift, arena)
        || prover.always(expr, true, &[], &Case::new())
}

/// Something about an object that has only a few answers, with the path that it is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    IsPresent(String),
    WhichValue(String),
}

/// The number of the answer to each question that has been asked so far.
type Case = BTreeMap<Question, usize>;

/// What an expression such as `self.a.b` or `self.?a` leads to.
#[derive(Clone)]
enum PathTarget<'a> {
    /// A value that was stored, with its path.
    Stored(String, Shift<'a>),
    /// A new field's default, or a part of it.
    Default(Value, &'a Schema<'a>),
    Absent,
    Unknown,
}

/// A macro's variable and its value. It has none where the engine will run the macro.
type Variable<'a> = (&'a str, Option<PathTarget<'a>>);

struct Prover<'a> {
    shift: Shift<'a>,
    /// Whether `oldSelf` is a plain value, and not an optional one.
    has_old: bool,
    /// What the older rules found true.
    premises: Vec<Expr<'a>>,
    cases_left: Cell<usize>,
    release: Release,
    arena: &'a Arena,
}

impl<'a> Prover<'a> {
    /// Whether `expr` gives `wanted` for every object of one case.
    fn always(&self, expr: &Expr<'a>, wanted: bool, scope: &[Variable<'a>], case: &Case) -> bool {
        let Some(left) = self.cases_left.get().checked_sub(1) else { return false };
        self.cases_left.set(left);
        let filler =
            |is_premise, scope| Filler { prover: self, is_premise, case, scope, next: None };
        let mut own = filler(false, scope.to_vec());
        if self.gives(own.expr(expr), wanted)
            || self.premises.iter().any(|it| self.gives(filler(true, Vec::new()).expr(it), false))
        {
            return true;
        }
        own.next.is_some_and(|(question, answers)| {
            (0..answers).all(|answer| {
                let mut case = case.clone();
                case.insert(question.clone(), answer);
                self.always(expr, wanted, scope, &case)
            })
        })
    }

    /// Runs an expression that reads nothing.
    fn gives(&self, expr: Expr<'a>, wanted: bool) -> bool {
        let operands = [expr, Expr::Bool(wanted)];
        let test = Expr::Call(Function::Equal, &operands);
        let schema = Schema { ty: Type::Boolean, rules: &[Rule::new("", &test)], ..Schema::ANY };
        schema.validate(true.into(), &Location::Root, self.release).is_empty()
    }
}

/// Puts what is known in one case into an expression.
struct Filler<'p, 'a> {
    prover: &'p Prover<'a>,
    /// Whether the expression is from an older rule. Those are only run: a proof about one would
    /// consult it again, without end.
    is_premise: bool,
    case: &'p Case,
    scope: Vec<Variable<'a>>,
    /// The first question that the case leaves open, and how many answers it has.
    next: Option<(Question, usize)>,
}

impl<'a> Filler<'_, 'a> {
    fn expr(&mut self, expr: &Expr<'a>) -> Expr<'a> {
        match *expr {
            _ if !self.is_premise && self.prover.premises.contains(expr) => Expr::Bool(true),
            Expr::Var(name) if self.variable(name).is_none() => *expr,
            Expr::This | Expr::Old | Expr::Var(_) | Expr::Field(..) | Expr::OptionalIndex(..) => {
                match (self.find(expr), is_optional(expr)) {
                    (PathTarget::Absent, true) => Expr::Call(Function::OptionalNone, &[]),
                    (found, true) => {
                        let value = self.value(found);
                        Expr::Call(Function::OptionalOf, self.prover.arena.list([value]))
                    }
                    (found, false) => self.value(found),
                }
            }
            Expr::Has(parent, name) => {
                let parent = self.find(parent);
                presence(&self.field(parent, name))
            }
            Expr::Call(Function::HasValue, [inner]) if is_optional(inner) => {
                presence(&self.find(inner))
            }
            Expr::Call(function, arguments) => Expr::Call(function, self.all(arguments)),
            Expr::List(items) => Expr::List(self.all(items)),
            Expr::And(parts) => Expr::And(self.all(parts)),
            Expr::Or(parts) => Expr::Or(self.all(parts)),
            Expr::If(test, yes, no) => Expr::If(self.kept(test), self.kept(yes), self.kept(no)),
            Expr::OrElse(first, other) => Expr::OrElse(self.kept(first), self.kept(other)),
            Expr::OrValue(first, other) => Expr::OrValue(self.kept(first), self.kept(other)),
            Expr::FlatMap(optional, name, body) => {
                let optional = self.kept(optional);
                self.scope.push((name, None));
                let body = self.kept(body);
                self.scope.pop();
                Expr::FlatMap(optional, name, body)
            }
            Expr::For(each) => match self.find(&each.range) {
                PathTarget::Stored(path, shift) if !self.is_premise => {
                    self.over_stored(each, &path, shift)
                }
                _ => self.over_known(each),
            },
            Expr::Map([]) => *expr,
            Expr::Index(..) | Expr::Map(_) => UNKNOWN,
            Expr::Null
            | Expr::Bool(_)
            | Expr::Int(_)
            | Expr::Uint(_)
            | Expr::Double(_)
            | Expr::Str(_)
            | Expr::Bytes(_)
            | Expr::ZeroDuration
            | Expr::TypeName(_)
            | Expr::Regex(_) => *expr,
        }
    }

    fn kept(&mut self, expr: &Expr<'a>) -> &'a Expr<'a> {
        self.prover.arena.keep(self.expr(expr))
    }

    fn all(&mut self, exprs: &[Expr<'a>]) -> &'a [Expr<'a>] {
        self.prover.arena.list(exprs.iter().map(|it| self.expr(it)))
    }

    /// A macro over a stored list or map has a result if its test is the same for any element.
    fn over_stored(&mut self, each: &Loop<'a>, path: &str, shift: Shift<'a>) -> Expr<'a> {
        let (test, wanted, result) = match &each.body {
            Macro::All(test) => (test, true, Expr::Bool(true)),
            Macro::Exists(test) | Macro::ExistsOne(test) => (test, false, Expr::Bool(false)),
            Macro::TransformList(Some(test), _) => (test, false, Expr::List(&[])),
            _ => return UNKNOWN,
        };
        // The test is run apart from any macro around it.
        let outer = self.scope.iter().map(|(name, found)| (*name, found.clone()));
        let own = each.variables.iter().map(|name| (*name, None));
        let scope =
            outer.chain(own).map(|(name, found)| (name, found.or(Some(PathTarget::Unknown))));
        let mut scope = Vec::from_iter(scope);
        let element = shift.item().or(shift.value().filter(|_| each.variables.len() == 2));
        let path = format!("{path}[{}]", scope.len());
        if let Some((element, (_, found))) = element.zip(scope.last_mut()) {
            *found = Some(PathTarget::Stored(path, element));
        }
        if self.prover.always(test, wanted, &scope, self.case) { result } else { UNKNOWN }
    }

    /// A macro over anything else, such as `[has(self.a), has(self.b)]`, is left to the engine.
    fn over_known(&mut self, each: &Loop<'a>) -> Expr<'a> {
        let (range, depth) = (self.expr(&each.range), self.scope.len());
        self.scope.extend(each.variables.iter().map(|name| (*name, None)));
        let body = match &each.body {
            Macro::All(test) => Some(Macro::All(self.expr(test))),
            Macro::Exists(test) => Some(Macro::Exists(self.expr(test))),
            Macro::ExistsOne(test) => Some(Macro::ExistsOne(self.expr(test))),
            Macro::TransformList(test, make) => {
                Some(Macro::TransformList(test.map(|it| self.expr(&it)), self.expr(make)))
            }
            _ => None,
        };
        self.scope.truncate(depth);
        body.map_or(UNKNOWN, |body| {
            Expr::For(self.prover.arena.keep(Loop { range, body, ..*each }))
        })
    }

    fn variable(&self, name: &str) -> Option<PathTarget<'a>> {
        self.scope.iter().rfind(|(known, _)| *known == name)?.1.clone()
    }

    fn find(&mut self, expr: &Expr<'a>) -> PathTarget<'a> {
        match *expr {
            Expr::This => PathTarget::Stored("self".to_owned(), self.prover.shift),
            Expr::Old if self.prover.has_old => {
                PathTarget::Stored("oldSelf".to_owned(), self.prover.shift)
            }
            Expr::Var(name) => self.variable(name).unwrap_or(PathTarget::Unknown),
            Expr::Field(parent, name) | Expr::OptionalIndex(parent, &Expr::Str(name)) => {
                match self.find(parent) {
                    PathTarget::Absent if is_optional(parent) => PathTarget::Absent,
                    parent => self.field(parent, name),
                }
            }
            _ => PathTarget::Unknown,
        }
    }

    fn field(&mut self, parent: PathTarget<'a>, name: &str) -> PathTarget<'a> {
        let key = properties::unescape(name);
        match parent {
            PathTarget::Stored(path, shift) => {
                let path = format!("{path}.{key:?}");
                match shift.field(&key) {
                    KeyContents::Never => PathTarget::Absent,
                    KeyContents::Default(value, schema) => PathTarget::Default(value, schema),
                    KeyContents::Always(shift) => PathTarget::Stored(path, shift),
                    KeyContents::Sometimes(shift) => {
                        match self.ask(Question::IsPresent(path.clone()), 2) {
                            Some(0) => PathTarget::Absent,
                            Some(_) => PathTarget::Stored(path, shift),
                            None => PathTarget::Unknown,
                        }
                    }
                    KeyContents::Unknown => PathTarget::Unknown,
                }
            }
            PathTarget::Default(value, schema) => match (schema.property(&key), &value[&*key]) {
                (None, _) => PathTarget::Unknown,
                (Some(_), Value::Null) => PathTarget::Absent,
                (Some(schema), value) => PathTarget::Default(value.clone(), schema),
            },
            PathTarget::Absent | PathTarget::Unknown => PathTarget::Unknown,
        }
    }

    fn value(&mut self, found: PathTarget<'a>) -> Expr<'a> {
        let (value, schema) = match found {
            PathTarget::Default(value, schema) => (value, schema),
            PathTarget::Stored(path, shift) => {
                let mut all = few_values(shift.old);
                let answer = (!all.is_empty()).then_some(Question::WhichValue(path));
                match answer.and_then(|question| self.ask(question, all.len())) {
                    Some(answer) => (all.swap_remove(answer), shift.new),
                    None => return UNKNOWN,
                }
            }
            PathTarget::Absent | PathTarget::Unknown => return UNKNOWN,
        };
        match (schema.ty, value) {
            (Type::Boolean, Value::Bool(flag)) => Expr::Bool(flag),
            (Type::Integer, value) => value.as_i64().map_or(UNKNOWN, Expr::Int),
            (Type::Number, value) => value.as_f64().map_or(UNKNOWN, |it| Expr::Double(Float(it))),
            // With a format, rules may see a date, a duration or bytes.
            (Type::String, Value::String(text)) if schema.format.is_none() => {
                Expr::Str(self.prover.arena.text(&text))
            }
            _ => UNKNOWN,
        }
    }

    fn ask(&mut self, question: Question, answers: usize) -> Option<usize> {
        let answer = self.case.get(&question).copied();
        if answer.is_none() {
            self.next.get_or_insert((question, answers));
        }
        answer
    }
}

/// All the values of a schema, if it lists them.
pub(super) fn few_values(schema: &Schema<'_>) -> Vec<Value> {
    let entries = schema.checks.iter().find_map(|check| match check {
        Check::Enum(entries) => Some(entries.iter().map(|it| it.to_value()).collect()),
        _ => None,
    });
    match schema.ty {
        Type::Boolean => entries.unwrap_or_else(|| vec![false.into(), true.into()]),
        // A number is cut to an integer to be compared with an entry, so others pass too.
        Type::String | Type::Integer => entries.unwrap_or_default(),
        _ => Vec::new(),
    }
}

fn is_optional(expr: &Expr<'_>) -> bool {
    match expr {
        Expr::OptionalIndex(..) => true,
        Expr::Field(parent, _) => is_optional(parent),
        _ => false,
    }
}

fn presence(found: &PathTarget<'_>) -> Expr<'static> {
    match found {
        PathTarget::Stored(..) | PathTarget::Default(..) => Expr::Bool(true),
        PathTarget::Absent => Expr::Bool(false),
        PathTarget::Unknown => UNKNOWN,
    }
}
