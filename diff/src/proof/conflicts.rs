//! Finds answers that cannot be right together, such as `self.n <= 1` being true and `self.n <= 2` false.

use crdsmith_engine::cel::{Expr, Function, properties};
use crdsmith_engine::schema::{Additional, ListType, Schema, Type};

use super::case::{Case, Outcome, is_plain};
use super::tree;
use crate::patterns::{self, Loss};

/// What a comparison with a constant says of a value.
struct Bound<'a> {
    value: Expr<'a>,
    limit: Expr<'a>,
    is_upper: bool,
    is_exclusive: bool,
}

impl<'a> Bound<'a> {
    fn of(test: Expr<'a>, outcome: Outcome) -> Option<Self> {
        let Expr::Call(Function::LessOrEqual, &[left, right]) = test else { return None };
        let is_exclusive = outcome == Outcome::False;
        let (value, limit, is_upper) = match tree::is_constant(right) {
            true => (left, right, !is_exclusive),
            false => (right, left, is_exclusive),
        };
        tree::is_constant(limit).then_some(Self { value, limit, is_upper, is_exclusive })
    }
}

impl<'a> Case<'a> {
    /// Whether the newest fact is impossible, alone or beside the others.
    pub fn conflicts_with(&self, test: Expr<'a>, outcome: Outcome) -> bool {
        let is_negative_size = matches!(
            test,
            Expr::Call(Function::LessOrEqual, [Expr::Call(Function::Size, _), Expr::Int(..0)])
        );
        let own = (test, outcome);
        is_negative_size && outcome == Outcome::True
            || self.facts.iter().any(|&other| {
                self.excludes(own, other)
                    || self.excludes(other, own)
                    || self.differs_in_keys(other, test)
            })
    }

    fn excludes(&self, first: (Expr<'a>, Outcome), second: (Expr<'a>, Outcome)) -> bool {
        use Function::{Equal, LessOrEqual, Matches};
        let (Expr::Call(function, &[a, b]), Expr::Call(other, &[c, d])) = (first.0, second.0)
        else {
            return false;
        };
        let (outcomes, is_mirrored) = ((first.1, second.1), (a, b) == (d, c));
        match (function, outcomes) {
            (Matches, (Outcome::True, Outcome::True | Outcome::False)) if other == LessOrEqual => {
                matches!(c, Expr::Call(Function::Size, [text]) if *text == a)
                    && is_never_that_long(b, d, second.1)
            }
            _ if function != other || first == second => false,
            (LessOrEqual, (Outcome::False, Outcome::False)) if is_mirrored => true,
            (LessOrEqual, (Outcome::Fails, other)) if is_mirrored => other != Outcome::Fails,
            (LessOrEqual, _) => self.leave_no_room(first, second).unwrap_or(false),
            (Matches, (Outcome::True, Outcome::False)) => match (b, d) {
                (Expr::Regex(passed), Expr::Regex(refused)) if a == c => {
                    patterns::loss(passed.source(), refused.source(), 0..=usize::MAX)
                        == Loss::Nothing
                }
                _ => false,
            },
            // Only the text can fail, since a pattern that does not compile is refused with its rule.
            (Matches, (Outcome::Fails, Outcome::True | Outcome::False)) => {
                a == c && matches!(b, Expr::Regex(_))
            }
            (Equal, (Outcome::True, Outcome::False | Outcome::Fails)) => {
                self.lie_within([a, b], [c, d])
                    || self.lie_within([a, b], [d, c]) && self.commute(c, d)
            }
            (Equal, (Outcome::False, Outcome::Fails)) => is_mirrored && self.commute(c, d),
            _ => false,
        }
    }

    fn leave_no_room(
        &self,
        first: (Expr<'a>, Outcome),
        second: (Expr<'a>, Outcome),
    ) -> Option<bool> {
        let (upper, lower) = (Bound::of(first.0, first.1)?, Bound::of(second.0, second.1)?);
        if upper.value != lower.value || second.1 == Outcome::Fails {
            return None;
        }
        let is_open = upper.is_exclusive || lower.is_exclusive;
        let order = if is_open { Function::LessOrEqual } else { Function::Less };
        let is_below =
            self.proof.run(tree::call(order, &[upper.limit, lower.limit], self.proof.arena))?;
        // A value that can be compared with one limit can be compared with another of that sort.
        Some(first.1 == Outcome::Fails || upper.is_upper && !lower.is_upper && is_below)
    }

    /// Whether two values are the same field of two objects, or those objects themselves.
    fn lie_within(&self, objects: [Expr<'a>; 2], values: [Expr<'a>; 2]) -> bool {
        match values {
            _ if values == objects => true,
            [Expr::Field(a, name), Expr::Field(b, other)] => {
                name == other
                    && self.have_named_keys([*a, *b])
                    && self.lie_within(objects, [*a, *b])
            }
            _ => false,
        }
    }

    /// Whether `equality` found two objects equal, though `test` and its twin say that only one has some field.
    fn differs_in_keys(&self, equality: (Expr<'a>, Outcome), test: Expr<'a>) -> bool {
        let (Expr::Call(Function::Equal, &[a, b]), Outcome::True) = equality else { return false };
        let presences = |wanted| {
            self.facts.iter().filter_map(move |&(fact, outcome)| match fact {
                Expr::Has(parent, name) if outcome == wanted => Some((fact, *parent, name)),
                _ => None,
            })
        };
        presences(Outcome::True).any(|(present, with, name)| {
            self.proof.spend(self.facts.len() / 16);
            presences(Outcome::False).any(|(absent, without, other)| {
                name == other
                    && [equality.0, present, absent].contains(&test)
                    && self.have_named_keys([with, without])
                    && (self.lie_within([a, b], [with, without])
                        || self.lie_within([a, b], [without, with]))
            })
        })
    }

    /// The one schema of two values.
    fn common_schema(&self, [a, b]: [Expr<'a>; 2]) -> Option<&'a Schema<'a>> {
        let [a, b] = [self.stored(a)?.new, self.stored(b)?.new];
        std::ptr::eq(a, b).then_some(a)
    }

    fn have_named_keys(&self, objects: [Expr<'a>; 2]) -> bool {
        self.common_schema(objects).is_some_and(has_named_keys)
    }

    /// Whether `a == b` and `b == a` agree.
    fn commute(&self, a: Expr<'a>, b: Expr<'a>) -> bool {
        self.scalar_type(a).and(self.scalar_type(b)).is_some()
            || self.common_schema([a, b]).is_some_and(|it| self.compares_plainly(it))
    }

    fn compares_plainly(&self, schema: &Schema<'_>) -> bool {
        self.proof.spend(1);
        let mut inner =
            schema.properties.iter().map(|it| it.1).chain(schema.items).chain(schema.values());
        let is_regular = match (schema.ty, schema.list_type) {
            (Type::Object, _) => has_named_keys(schema),
            (Type::Array, ListType::Atomic) => true,
            (Type::Array, ListType::Set) => schema.items.is_some_and(is_plain),
            (Type::Array, ListType::Map(keys)) => {
                keys.iter().all(|it| properties::escape(it) == *it)
            }
            (ty, _) => ty == Type::IntOrString || is_plain(schema),
        };
        is_regular
            && !schema.nullable
            && !schema.preserve_unknown
            && inner.all(|it| self.compares_plainly(it))
    }
}

/// Whether no match of a pattern has a length that is at most `limit`, or if that `outcome` is false, above it.
fn is_never_that_long(pattern: Expr<'_>, limit: Expr<'_>, outcome: Outcome) -> bool {
    const NO_TEXT: &str = r"[^\s\S]";
    let (Expr::Regex(pattern), Expr::Int(limit)) = (pattern, limit) else { return false };
    usize::try_from(limit).is_ok_and(|limit| {
        let lengths = if outcome == Outcome::True { 0..=limit } else { limit + 1..=usize::MAX };
        patterns::loss(pattern.source(), NO_TEXT, lengths) == Loss::Nothing
    })
}

/// Whether `==` looks at every key of such an object. The server passes over an unknown field, a null, and a key that
/// looks escaped, so objects that have those can be equal and yet have different fields.
fn has_named_keys(schema: &Schema<'_>) -> bool {
    schema.ty == Type::Object
        && !schema.preserve_unknown
        && !schema.is_resource()
        && schema.additional != Additional::Allowed
        && schema.properties.iter().all(|(key, it)| !it.nullable && !key.contains("__"))
}
