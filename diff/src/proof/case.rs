//! What is supposed about an object in one case of a proof, and what that says of the values in it.

use crdsmith_engine::cel::{Expr, Function, OldSelf, properties};
use crdsmith_engine::schema::{Float, Schema, Type};
use serde_json::Value;

use super::Proof;
use super::loops::{Element, ForEach};
use super::tree::{self, FAILS};
use crate::shift::{KeyContents, Shift};

/// What a test gives. To CEL, anything but a boolean is a failure there.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    True,
    False,
    Fails,
}

impl Outcome {
    pub const ALL: [Self; 3] = [Self::True, Self::False, Self::Fails];

    pub fn expr<'a>(self) -> Expr<'a> {
        match self {
            Self::True => Expr::Bool(true),
            Self::False => Expr::Bool(false),
            Self::Fails => FAILS,
        }
    }

    /// For a claim that allows this outcome alone.
    pub fn only(self) -> &'static [Self] {
        match self {
            Self::True => &[Self::True],
            Self::False => &[Self::False],
            Self::Fails => &[Self::Fails],
        }
    }
}

/// That a test has one of some outcomes.
#[derive(Clone, Copy)]
pub(super) struct Claim<'a> {
    pub expr: Expr<'a>,
    pub outcomes: &'static [Outcome],
    /// Claims with a lower number are asked about first. The order affects only how soon a proof ends.
    pub turn: usize,
}

#[derive(Clone)]
pub(super) struct Case<'a> {
    pub proof: &'a Proof<'a>,
    /// The claims that the answers so far have not settled.
    pub claims: Vec<Claim<'a>>,
    /// The tests that have been answered.
    pub facts: Vec<(Expr<'a>, Outcome)>,
    /// The expressions whose value has been answered, each with that value.
    pub values: Vec<(Expr<'a>, Expr<'a>)>,
    /// The fields whose older rules and limits are among the claims.
    pub with_premises: Vec<Expr<'a>>,
    pub elements: Vec<Element<'a>>,
    pub for_each: Vec<ForEach<'a>>,
}

impl<'a> Case<'a> {
    pub fn new(proof: &'a Proof<'a>) -> Self {
        Self {
            proof,
            claims: Vec::new(),
            facts: Vec::new(),
            values: Vec::new(),
            with_premises: Vec::new(),
            elements: Vec::new(),
            for_each: Vec::new(),
        }
    }

    /// Roughly what a copy costs.
    pub fn size(&self) -> usize {
        1 + self.claims.len() + self.facts.len() + self.values.len()
    }

    pub fn fact(&self, test: Expr<'a>) -> Option<Outcome> {
        self.proof.spend(self.facts.len() / 16);
        self.facts.iter().find(|(known, _)| *known == test).map(|(_, outcome)| *outcome)
    }

    /// What the objects of this case hold at a path such as `self.a.b`.
    pub fn contents(&self, path: Expr<'a>) -> KeyContents<'a> {
        match path {
            Expr::This => KeyContents::Always(self.proof.shift),
            Expr::Old if self.proof.old_self == OldSelf::Required => {
                KeyContents::Always(self.proof.shift)
            }
            Expr::Var(_) => {
                let mut variables = self.elements.iter().flat_map(|it| [it.key, it.value]);
                let shift = variables.find(|it| it.name == path).and_then(|it| it.shift);
                shift.map_or(KeyContents::Unknown, KeyContents::Always)
            }
            Expr::Field(parent, name) => match field(self.contents(*parent), name) {
                KeyContents::Sometimes(shift)
                    if self.fact(Expr::Has(parent, name)) == Some(Outcome::True) =>
                {
                    KeyContents::Always(shift)
                }
                contents => contents,
            },
            _ => KeyContents::Unknown,
        }
    }

    /// The schemas of a value that the objects of this case have, and that has kept its type.
    pub fn stored(&self, path: Expr<'a>) -> Option<Shift<'a>> {
        match self.contents(path) {
            KeyContents::Always(shift) if shift.old.ty == shift.new.ty => Some(shift),
            _ => None,
        }
    }

    /// Whether an expression is a chain of fields in the object, and so never an optional.
    pub fn is_path(&self, expr: Expr<'a>) -> bool {
        match expr {
            Expr::Field(parent, _) => self.is_path(*parent),
            _ => self.stored(expr).is_some(),
        }
    }

    /// Whether a value is a list or a map of the object.
    pub fn is_collection(&self, value: Expr<'a>) -> bool {
        self.stored(value).is_some_and(|it| has_elements(it.old) && has_elements(it.new))
    }

    /// The type of a value that is sure to be a string, a number or a boolean, and so does not fail.
    pub fn scalar_type(&self, value: Expr<'a>) -> Option<Type> {
        match value {
            Expr::Str(_) | Expr::Regex(_) => Some(Type::String),
            Expr::Int(_) => Some(Type::Integer),
            Expr::Double(_) => Some(Type::Number),
            Expr::Bool(_) => Some(Type::Boolean),
            Expr::Call(Function::Size, [inner]) => {
                let is_text = self.scalar_type(*inner) == Some(Type::String);
                (is_text || self.is_collection(*inner)).then_some(Type::Integer)
            }
            _ => self
                .stored(value)
                .filter(|it| is_plain(it.old) && is_plain(it.new))
                .map(|it| it.new.ty),
        }
    }

    /// Whether an expression is sure to have a value.
    pub fn is_readable(&self, value: Expr<'a>) -> bool {
        match (value, self.contents(value)) {
            (_, KeyContents::Always(_) | KeyContents::Default(..)) => true,
            (Expr::Field(parent, name), _) if self.is_path(*parent) => {
                self.fact(Expr::Has(parent, name)) == Some(Outcome::True)
            }
            _ => self.scalar_type(value).is_some(),
        }
    }

    /// Whether a test is sure to give a boolean.
    pub fn cannot_fail(&self, test: Expr<'a>) -> bool {
        if let Some((value, _)) = tree::as_listed(test) {
            return self.is_readable(value);
        }
        match test {
            Expr::Has(parent, name) => self.stored(*parent).is_some_and(|it| {
                let child = it.new.child(&properties::unescape(name));
                it.new.ty == Type::Object && child.is_none_or(|it| !may_be_unreadable(it))
            }),
            Expr::Call(function, [left, right]) if tree::is_test(test) => {
                let ty = self.scalar_type(*left);
                function != Function::In && ty.is_some() && ty == self.scalar_type(*right)
            }
            _ => false,
        }
    }

    /// A JSON value of this schema as an expression, if it is a plain scalar.
    pub fn literal(&self, value: &Value, schema: &Schema<'_>) -> Option<Expr<'a>> {
        match schema.ty {
            _ if !is_plain(schema) => None,
            Type::Boolean => value.as_bool().map(Expr::Bool),
            Type::Integer => value.as_i64().map(Expr::Int),
            Type::Number => value.as_f64().map(|it| Expr::Double(Float(it))),
            _ => value.as_str().map(|it| Expr::Str(self.proof.arena.text(it))),
        }
    }
}

fn field<'a>(parent: KeyContents<'a>, name: &str) -> KeyContents<'a> {
    let key = properties::unescape(name);
    let contents = match parent {
        KeyContents::Always(shift) => shift.field(&key),
        KeyContents::Default(value, schema) => match (schema.property(&key), &value[&*key]) {
            (None, _) => KeyContents::Unknown,
            (Some(_), Value::Null) => KeyContents::Never,
            (Some(schema), value) => KeyContents::Default(value.clone(), schema),
        },
        _ => KeyContents::Unknown,
    };
    match contents {
        KeyContents::Always(Shift { new, .. })
        | KeyContents::Sometimes(Shift { new, .. })
        | KeyContents::Default(_, new)
            if may_be_unreadable(new) =>
        {
            KeyContents::Unknown
        }
        _ => contents,
    }
}

/// Whether rules see a list or a map.
pub(super) fn has_elements(schema: &Schema<'_>) -> bool {
    schema.ty == Type::Array || properties::map_values(schema).is_some()
}

/// Whether rules see a scalar as it is written. With some formats they see a date, a duration or bytes.
pub(super) fn is_plain(schema: &Schema<'_>) -> bool {
    match schema.ty {
        Type::String => {
            !matches!(schema.format, Some(("byte" | "date" | "date-time" | "duration", _)))
        }
        ty => matches!(ty, Type::Boolean | Type::Integer | Type::Number),
    }
}

/// Whether a value can pass its format and still fail in a rule, even in `has`. A time with a lower-case `t` does, and
/// so does base64 with a `+`.
pub(super) fn may_be_unreadable(schema: &Schema<'_>) -> bool {
    matches!(schema.format, Some(("byte" | "date-time", _)))
}
