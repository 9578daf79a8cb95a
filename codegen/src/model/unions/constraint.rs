//! The keywords and rules of an object that depend only on which fields are set, and on one enum field.
//!
//! One that reads any other value is left out, since `a` and `b` may well be allowed together for some
//! values. So a union can be missed, which only costs its methods.

use std::collections::BTreeSet;

use crdsmith_engine::cel::{Expr, Function, Macro, OldSelf, Rule, properties::unescape};
use crdsmith_engine::schema::{Check, Literal, Schema, Type};
use crdsmith_engine::{Location, Release};
use serde_json::Value;

/// Up to this many fields, a constraint is run over every pattern.
const MOST_IN_FULL: usize = 8;

/// A constraint that reads more fields than this is left out, and so is a discriminator with more values.
const MOST_BITS: usize = 64;

/// Some of the discriminator's values, with a bit for each index.
pub(super) type Values = u64;

/// Those of one object.
pub(super) struct Constraints<'a> {
    pub all: Vec<Constraint<'a>>,
    /// The key of the enum field that they read.
    pub discriminator: Option<&'a str>,
    /// Each value that it can have, with `None` for absent. Without a discriminator there is only `None`.
    pub values: Vec<Option<&'a str>>,
}

/// The patterns that one keyword or rule accepts.
pub(super) struct Constraint<'a> {
    /// The optional fields whose presence it reads.
    pub keys: Vec<&'a str>,
    /// Each pattern, with a bit for each of `keys`, and the values with which it is accepted.
    accepted: Vec<(u64, Values)>,
}

impl Constraint<'_> {
    /// The values with which it accepts some object that has these fields.
    pub fn values_for(&self, keys: &[&str]) -> Values {
        let bits = self.keys.iter().enumerate().filter(|(_, key)| keys.contains(key));
        let wanted: u64 = bits.map(|(index, _)| 1 << index).sum();
        let fitting = self.accepted.iter().filter(|(pattern, _)| pattern & wanted == wanted);
        fitting.fold(0, |all, (_, values)| all | values)
    }
}

#[derive(Clone, Copy)]
enum Test<'a> {
    Keyword(Check<'a>),
    Rule(&'a Expr<'a>),
}

/// What a test reads of the object.
#[derive(Default)]
struct Reads {
    presence: BTreeSet<String>,
    /// How often it asks whether a field is present.
    questions: usize,
    values: BTreeSet<String>,
    counts_fields: bool,
}

impl<'a> Constraints<'a> {
    /// `optional` are the keys of the fields that may be absent once defaults are filled in.
    pub fn of(schema: &'a Schema<'a>, optional: &[&'a str]) -> Self {
        let mut tests = Vec::new();
        schema.checks.iter().for_each(|check| add_keyword(*check, &mut tests));
        let rules = schema.rules.iter().filter(|rule| rule.old_self == OldSelf::Unused);
        rules.filter_map(|rule| rule.check.ok()).for_each(|check| add_rule(check, &mut tests));
        let tests = Vec::from_iter(
            tests.into_iter().filter_map(|test| Some((test, Reads::of(test, schema)?))),
        );

        let readers =
            |key: &str| tests.iter().filter(|(_, reads)| reads.values.contains(key)).count();
        let enums = schema
            .properties
            .iter()
            .filter(|(key, it)| (1..MOST_BITS).contains(&texts(it).len()) && readers(key) > 0);
        let discriminator = enums.max_by_key(|(key, _)| readers(key));
        let mut values =
            Vec::from_iter(discriminator.into_iter().flat_map(|(_, it)| texts(it)).map(Some));
        let discriminator = discriminator.map(|(key, _)| *key);
        values.extend(discriminator.is_none_or(|key| optional.contains(&key)).then_some(None));

        let mut constraints = Self { all: Vec::new(), discriminator, values };
        for (test, reads) in tests {
            if reads.values.iter().all(|key| Some(&**key) == discriminator) {
                constraints.all.extend(constraints.run(test, &reads, schema, optional));
            }
        }
        constraints
    }

    fn run(
        &self,
        test: Test<'a>,
        reads: &Reads,
        schema: &'a Schema<'a>,
        optional: &[&str],
    ) -> Option<Constraint<'a>> {
        static ANY_TEXT: Schema = Schema { ty: Type::String, ..Schema::ANY };
        let is_read = |key: &&str| {
            reads.counts_fields || reads.presence.contains(*key) || Some(*key) == self.discriminator
        };
        let read = Vec::from_iter(schema.properties.iter().map(|(key, _)| *key).filter(is_read));
        let properties = &Vec::from_iter(read.iter().map(|key| (*key, &ANY_TEXT)));
        let others = read.into_iter().filter(|key| Some(*key) != self.discriminator);
        let (keys, always): (Vec<_>, Vec<_>) = others.partition(|key| optional.contains(key));
        let accepts = |pattern: u64, value: Option<&str>| {
            let set = keys.iter().enumerate().filter(|(index, _)| pattern >> index & 1 == 1);
            let fields = always.iter().chain(set.map(|(_, key)| key)).map(|key| (*key, ""));
            let object = Value::from_iter(fields.chain(self.discriminator.zip(value)));
            match test {
                Test::Keyword(check) => passes(check, &object),
                Test::Rule(check) => {
                    let rules = &[Rule::new("", check)];
                    let alone = Schema { ty: Type::Object, properties, rules, ..Schema::ANY };
                    alone.validate(object, &Location::Root, Release::default()).is_empty()
                }
            }
        };
        let values_of = |pattern: u64| {
            let values =
                self.values.iter().enumerate().filter(|(_, value)| accepts(pattern, **value));
            (pattern, values.map(|(index, _)| 1 << index).sum())
        };
        if keys.len() <= MOST_IN_FULL {
            let accepted = (0..1 << keys.len()).map(values_of).collect();
            return Some(Constraint { keys, accepted });
        }

        // Of many fields only a count is understood: it asks about each field once, and treats them
        // alike. "At most one" as a `oneOf` lists them twice.
        let most_questions = keys.len() * if matches!(test, Test::Keyword(_)) { 2 } else { 1 };
        if keys.len() > MOST_BITS || reads.questions > most_questions || !reads.values.is_empty() {
            return None;
        }
        let is_accepted = |pattern: u64| accepts(pattern, self.values[0]);
        let pairs = (0..keys.len()).flat_map(|a| (0..a).map(move |b| 1 << a | 1 << b));
        let mut several = pairs.chain((3..=keys.len()).map(|count| u64::MAX >> (64 - count)));
        let alone = (0..keys.len()).map(|index| 1 << index).chain([0]);
        (!several.any(is_accepted))
            .then(|| Constraint { accepted: alone.map(values_of).collect(), keys: keys.clone() })
    }
}

/// The strings of a schema's `enum`.
fn texts<'a>(schema: &Schema<'a>) -> Vec<&'a str> {
    let listed = schema
        .checks
        .iter()
        .flat_map(|check| if let Check::Enum(all) = check { *all } else { &[] });
    listed.filter_map(|it| if let Literal::Text(text) = it { Some(*text) } else { None }).collect()
}

/// The parts of `allOf` are tests of their own, so that each has few patterns.
fn add_keyword<'a>(check: Check<'a>, tests: &mut Vec<Test<'a>>) {
    match check {
        Check::AllOf(parts) => {
            parts.iter().flat_map(|it| it.checks).for_each(|it| add_keyword(*it, tests))
        }
        _ => tests.push(Test::Keyword(check)),
    }
}

/// The same for `&&`.
fn add_rule<'a>(check: &'a Expr<'a>, tests: &mut Vec<Test<'a>>) {
    match check {
        Expr::And(parts) => parts.iter().for_each(|part| add_rule(part, tests)),
        _ => tests.push(Test::Rule(check)),
    }
}

/// Whether a pattern passes a keyword that [`Reads`] has taken. What is inside a field counts as valid.
fn passes(check: Check<'_>, object: &Value) -> bool {
    let fits = |branch: &Schema<'_>| {
        let has_value = |(key, field): &(&str, &Schema<'_>)| {
            let listed = texts(field);
            listed.is_empty() || object[key].as_str().is_none_or(|value| listed.contains(&value))
        };
        branch.required.iter().all(|key| object.get(key).is_some())
            && branch.properties.iter().all(has_value)
            && branch.checks.iter().all(|check| passes(*check, object))
    };
    let count = object.as_object().map_or(0, |fields| fields.len() as i64);
    match check {
        Check::AllOf(branches) => branches.iter().all(|it| fits(it)),
        Check::AnyOf(branches) => branches.iter().any(|it| fits(it)),
        Check::OneOf(branches) => branches.iter().filter(|it| fits(it)).count() == 1,
        Check::Not(branch) => !fits(branch),
        Check::MaxProperties(most) => count <= most,
        _ => true,
    }
}

/// Whether every value of a field passes what a branch asks of it. Istio repeats a member's own unions there.
fn is_implied(asked: &Schema<'_>, own: &Schema<'_>) -> bool {
    let is_within = |asked, own: Option<&Schema<'_>>| own.is_some_and(|own| is_implied(asked, own));
    asked.format.is_none()
        && asked.checks.iter().all(|check| own.checks.contains(check))
        && asked.required.iter().all(|key| own.required.contains(key))
        && asked.properties.iter().all(|(key, inner)| is_within(inner, own.property(key)))
        && asked.items.is_none_or(|items| is_within(items, own.items))
}

impl Reads {
    /// `None` if the test reads more than presence and the values of fields.
    fn of(test: Test<'_>, object: &Schema<'_>) -> Option<Self> {
        let mut reads = Self::default();
        let is_understood = match test {
            Test::Keyword(check) => reads.keyword(check, object),
            Test::Rule(check) => reads.expression(check),
        };
        (is_understood && (reads.counts_fields || !reads.presence.is_empty())).then_some(reads)
    }

    fn ask(&mut self, key: &str) -> bool {
        self.presence.insert(key.to_owned());
        self.questions += 1;
        true
    }

    fn keyword(&mut self, check: Check<'_>, object: &Schema<'_>) -> bool {
        match check {
            Check::AllOf(all) | Check::AnyOf(all) | Check::OneOf(all) => {
                all.iter().all(|it| self.branch(it, object))
            }
            Check::Not(branch) => self.branch(branch, object),
            Check::MaxProperties(_) => {
                self.counts_fields = true;
                true
            }
            _ => false,
        }
    }

    fn branch(&mut self, branch: &Schema<'_>, object: &Schema<'_>) -> bool {
        for (key, field) in branch.properties {
            if matches!(field.checks, [Check::Enum(_)]) && !texts(field).is_empty() {
                self.values.insert((*key).to_owned());
            } else if !object.property(key).is_some_and(|own| is_implied(field, own)) {
                return false;
            }
        }
        branch.required.iter().all(|key| object.property(key).is_some() && self.ask(key))
            && branch.checks.iter().all(|check| self.keyword(*check, object))
    }

    fn expression(&mut self, expression: &Expr<'_>) -> bool {
        let mut all = |parts: &[&Expr<'_>]| parts.iter().all(|part| self.expression(part));
        match *expression {
            Expr::Has(Expr::This, name)
            | Expr::Call(
                Function::HasValue,
                &[Expr::OptionalIndex(Expr::This, &Expr::Str(name))],
            ) => self.ask(&unescape(name)),
            Expr::Field(Expr::This, name) => {
                self.values.insert(unescape(name).into_owned());
                true
            }
            Expr::Bool(_) | Expr::Int(_) | Expr::Str(_) | Expr::Var(_) => true,
            Expr::List(parts) | Expr::And(parts) | Expr::Or(parts) | Expr::Call(_, parts) => {
                all(&Vec::from_iter(parts))
            }
            Expr::If(condition, yes, no) => all(&[condition, yes, no]),
            Expr::For(looping) => match &looping.body {
                Macro::All(body)
                | Macro::Exists(body)
                | Macro::ExistsOne(body)
                | Macro::TransformList(None, body) => all(&[&looping.range, body]),
                Macro::TransformList(Some(test), body) => all(&[&looping.range, test, body]),
                _ => false,
            },
            _ => false,
        }
    }
}
