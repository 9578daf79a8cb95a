//! Finds answers that cannot be right together, such as `self.n <= 1` being true and `self.n <= 2` false.

use crdsmith_engine::cel::{Expr, Function, properties};
use crdsmith_engine::schema::{Additional, ListType, Schema, Type};

use super::case::{Case, Outcome, is_plain};
use super::tree;
use crate::findings::LARGEST_EXACT;

/// A fact about an operator or a function of two arguments.
#[derive(Clone, Copy, PartialEq)]
struct Relation<'a> {
    function: Function,
    left: Expr<'a>,
    right: Expr<'a>,
    outcome: Outcome,
}

impl<'a> Relation<'a> {
    fn of((test, outcome): (Expr<'a>, Outcome)) -> Option<Self> {
        let Expr::Call(function, &[left, right]) = test else { return None };
        Some(Self { function, left, right, outcome })
    }

    fn mirrors(self, other: Self) -> bool {
        (self.left, self.right) == (other.right, other.left)
    }

    /// What this says of a value, if it is `<=` with a constant on one side.
    fn bound(self) -> Option<Bound<'a>> {
        let is_exclusive = self.outcome == Outcome::False;
        let (value, limit, is_upper) = match tree::is_constant(self.right) {
            true => (self.left, self.right, !is_exclusive),
            false => (self.right, self.left, is_exclusive),
        };
        tree::is_constant(limit).then_some(Bound { value, limit, is_upper, is_exclusive })
    }
}

/// That a value is above or below a constant.
struct Bound<'a> {
    value: Expr<'a>,
    limit: Expr<'a>,
    is_upper: bool,
    is_exclusive: bool,
}

impl<'a> Case<'a> {
    /// Whether the newest fact is impossible, alone or beside the others.
    pub fn conflicts_with(&self, test: Expr<'a>, outcome: Outcome) -> bool {
        let is_negative_size = matches!(
            test,
            Expr::Call(Function::LessOrEqual, [Expr::Call(Function::Size, _), Expr::Int(..0)])
        );
        let own = Relation::of((test, outcome));
        let conflicts = |fact: &(Expr<'a>, Outcome)| {
            let both = own.zip(Relation::of(*fact)).filter(|(own, other)| own != other);
            both.is_some_and(|(own, other)| self.excludes(own, other) || self.excludes(other, own))
                || self.differs_in_keys(*fact, test)
        };
        (is_negative_size && outcome == Outcome::True) || self.facts.iter().any(conflicts)
    }

    /// Whether one fact rules out another. Each pair is asked about in both orders, so an arm needs only one.
    fn excludes(&self, known: Relation<'a>, other: Relation<'a>) -> bool {
        use Function::{Equal, LessOrEqual, Matches};
        use Outcome::{Fails, False, True};
        let (known_pair, is_mirrored) = ([known.left, known.right], known.mirrors(other));
        let within = |left, right| self.lie_within(known_pair, [left, right]);
        match ((known.function, known.outcome), (other.function, other.outcome)) {
            ((LessOrEqual, False), (LessOrEqual, False)) if is_mirrored => true,
            ((LessOrEqual, Fails), (LessOrEqual, True | False)) if is_mirrored => true,
            ((LessOrEqual, _), (LessOrEqual, True | False)) => {
                self.leave_no_room(known, other).unwrap_or(false)
            }
            ((Matches, True), (Matches, False)) => match (known.right, other.right) {
                (Expr::Regex(passed), Expr::Regex(refused)) if known.left == other.left => {
                    self.proof.keeps_matches(passed.source(), refused.source(), 0..=usize::MAX)
                }
                _ => false,
            },
            // Only the text can fail, since a pattern that does not compile is refused with its rule.
            ((Matches, Fails), (Matches, True | False)) => {
                known.left == other.left && matches!(known.right, Expr::Regex(_))
            }
            ((Matches, True), (LessOrEqual, True | False)) => self.has_no_such_length(known, other),
            ((Equal, True), (Equal, False | Fails)) => {
                within(other.left, other.right)
                    || (within(other.right, other.left) && self.commute(other.left, other.right))
            }
            ((Equal, False), (Equal, Fails)) => {
                is_mirrored && self.commute(other.left, other.right)
            }
            // Two values that are equal may still have no order, but two sizes have one.
            ((Equal, True), (LessOrEqual, outcome @ (False | Fails))) => {
                (outcome == False || matches!(other.left, Expr::Call(Function::Size, _)))
                    && (within(other.left, other.right) || within(other.right, other.left))
            }
            _ => false,
        }
    }

    /// Whether an upper bound lies below a lower one.
    fn leave_no_room(&self, first: Relation<'a>, second: Relation<'a>) -> Option<bool> {
        let (upper, lower) = (first.bound()?, second.bound()?);
        // A value that can be compared with one limit can be compared with another of that sort.
        let has_failed = first.outcome == Outcome::Fails;
        let are_opposed = upper.is_upper && !lower.is_upper;
        if upper.value != lower.value
            || !(has_failed || are_opposed)
            || is_rounded([upper.limit, lower.limit])
        {
            return None;
        }
        let is_open = upper.is_exclusive || lower.is_exclusive;
        let order = if is_open { Function::LessOrEqual } else { Function::Less };
        let is_below =
            self.proof.run(tree::call(order, &[upper.limit, lower.limit], self.proof.arena))?;
        Some(has_failed || is_below)
    }

    /// Whether no match of a text's pattern has a length that the fact about its `size` allows.
    fn has_no_such_length(&self, matched: Relation<'a>, size: Relation<'a>) -> bool {
        const NO_TEXT: &str = r"[^\s\S]";
        let (Expr::Regex(pattern), Expr::Int(limit)) = (matched.right, size.right) else {
            return false;
        };
        size.left == Expr::Call(Function::Size, &[matched.left])
            && usize::try_from(limit).is_ok_and(|limit| {
                let is_short = size.outcome == Outcome::True;
                let lengths = if is_short { 0..=limit } else { limit + 1..=usize::MAX };
                self.proof.keeps_matches(pattern.source(), NO_TEXT, lengths)
            })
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

/// Whether one of two limits is an integer so large that it is rounded to be compared with the other, a double.
fn is_rounded(limits: [Expr<'_>; 2]) -> bool {
    match limits {
        [Expr::Int(it), Expr::Double(_)] | [Expr::Double(_), Expr::Int(it)] => {
            (it as f64).abs() >= LARGEST_EXACT
        }
        _ => false,
    }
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
