//! The keywords and rules of an object that depend only on which fields are set, and on one enum field.
//!
//! One that reads any other value is left out, since `a` and `b` may well be allowed together for some
//! values. That can hide a union, and cannot invent one.

use std::collections::BTreeSet;

use crdsmith_engine::cel::{Expr, Function, Macro, OldSelf, Rule, properties::unescape};
use crdsmith_engine::schema::{Check, Literal, Schema, Type};
use crdsmith_engine::{Location, Release};
use serde_json::Value;

/// Up to this many fields, a constraint is run over every pattern.
const MOST_IN_FULL: usize = 8;

/// A constraint that reads more fields than this is left out.
const MOST_FIELDS: usize = 64;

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
    keys: Vec<&'a str>,
    /// For each value of the discriminator, the accepted patterns. Each has a bit for each of `keys`.
    accepted: Vec<Vec<u64>>,
}

impl Constraint<'_> {
    pub fn reads(&self, key: &str) -> bool {
        self.keys.contains(&key)
    }

    /// Whether it accepts some object that has these fields, and the discriminator's value at this index.
    pub fn allows(&self, keys: &[&str], value: usize) -> bool {
        let bits = self.keys.iter().enumerate().filter(|(_, key)| keys.contains(key));
        let wanted: u64 = bits.map(|(index, _)| 1 << index).sum();
        self.accepted[value].iter().any(|pattern| pattern & wanted == wanted)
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
        let tests =
            Vec::from_iter(tests.into_iter().filter_map(|test| Some((test, Reads::of(test)?))));

        let readers =
            |key: &str| tests.iter().filter(|(_, reads)| reads.values.contains(key)).count();
        let enums =
            schema.properties.iter().filter(|(key, it)| readers(key) > 0 && !texts(it).is_empty());
        let discriminator = enums.max_by_key(|(key, _)| readers(key));
        let mut values =
            Vec::from_iter(discriminator.into_iter().flat_map(|(_, it)| texts(it)).map(Some));
        let discriminator = discriminator.map(|(key, _)| *key);
        values.extend(discriminator.is_none_or(|key| optional.contains(&key)).then_some(None));

        let mut constraints = Self { all: Vec::new(), discriminator, values };
        for (test, reads) in tests {
            let is_read = |key: &&str| reads.counts_fields || reads.presence.contains(*key);
            let keys = optional.iter().copied().filter(|key| Some(*key) != discriminator);
            let keys = Vec::from_iter(keys.filter(is_read));
            if reads.values.iter().all(|key| Some(&**key) == discriminator)
                && keys.len() <= MOST_FIELDS
            {
                constraints.add(test, keys, schema, optional);
            }
        }
        constraints
    }

    fn add(
        &mut self,
        test: Test<'a>,
        keys: Vec<&'a str>,
        schema: &'a Schema<'a>,
        optional: &[&str],
    ) {
        static ANY_TEXT: Schema = Schema { ty: Type::String, ..Schema::ANY };
        let names = || schema.properties.iter().map(|(key, _)| *key);
        let properties = &Vec::from_iter(names().map(|key| (key, &ANY_TEXT)));
        let accepts = |pattern: u64, value: Option<&str>| {
            let set = keys.iter().enumerate().filter(|(index, _)| pattern >> index & 1 == 1);
            let present =
                names().filter(|key| !optional.contains(key)).chain(set.map(|(_, key)| *key));
            let fields = present.map(|key| (key, "")).chain(self.discriminator.zip(value));
            let object = Value::from_iter(fields);
            match test {
                Test::Keyword(check) => passes(check, &object),
                Test::Rule(check) => {
                    let rules = &[Rule::new("", check)];
                    let alone = Schema { ty: Type::Object, properties, rules, ..Schema::ANY };
                    alone.validate(object, &Location::Root, Release::default()).is_empty()
                }
            }
        };
        let patterns = patterns(keys.len());
        let accepted = |value: &Option<&str>| {
            patterns.iter().copied().filter(|it| accepts(*it, *value)).collect()
        };
        let accepted = self.values.iter().map(accepted).collect();
        self.all.push(Constraint { keys, accepted });
    }
}

/// Every pattern of a few fields. Of many, those with at most two fields, and that with all.
fn patterns(count: usize) -> Vec<u64> {
    if count <= MOST_IN_FULL {
        return (0..1 << count).collect();
    }
    let pairs = (0..count).flat_map(|a| (0..=a).map(move |b| 1 << a | 1 << b));
    pairs.chain([0, u64::MAX >> (64 - count)]).collect()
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

impl Reads {
    /// `None` if the test reads more than presence and the values of fields.
    fn of(test: Test<'_>) -> Option<Self> {
        let mut reads = Self::default();
        let is_understood = match test {
            Test::Keyword(check) => reads.keyword(check),
            Test::Rule(check) => reads.expression(check),
        };
        (is_understood && (reads.counts_fields || !reads.presence.is_empty())).then_some(reads)
    }

    fn keyword(&mut self, check: Check<'_>) -> bool {
        match check {
            Check::AllOf(all) | Check::AnyOf(all) | Check::OneOf(all) => {
                all.iter().all(|it| self.branch(it))
            }
            Check::Not(branch) => self.branch(branch),
            Check::MaxProperties(_) => {
                self.counts_fields = true;
                true
            }
            _ => false,
        }
    }

    fn branch(&mut self, branch: &Schema<'_>) -> bool {
        self.presence.extend(branch.required.iter().map(|key| (*key).to_owned()));
        for (key, field) in branch.properties {
            // Istio repeats a member's own unions in its branch. They say nothing of this object.
            let is_combinator = |it: &Check<'_>| matches!(it, Check::AllOf(_) | Check::OneOf(_));
            if matches!(field.checks, [Check::Enum(_)]) && !texts(field).is_empty() {
                self.values.insert((*key).to_owned());
            } else if !field.checks.iter().all(is_combinator)
                || !field.required.is_empty()
                || field.items.is_some()
            {
                return false;
            }
        }
        branch.checks.iter().all(|check| self.keyword(*check))
    }

    fn expression(&mut self, expression: &Expr<'_>) -> bool {
        let mut all = |parts: &[&Expr<'_>]| parts.iter().all(|part| self.expression(part));
        match *expression {
            Expr::Has(Expr::This, name) => {
                self.presence.insert(unescape(name).into_owned());
                true
            }
            Expr::Call(Function::HasValue, [Expr::OptionalIndex(Expr::This, Expr::Str(name))]) => {
                self.presence.insert(unescape(name).into_owned());
                true
            }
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
