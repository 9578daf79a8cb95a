//! What the outcome of a loop says of the elements of its list or map.
//!
//! If `self.all(x, x.size > 1)` is false, some element has a smaller size. That element gets a name, and a claim of its
//! own. If the loop is true, its test is claimed of each element that has a name or will get one.

use crdsmith_compiler::arena::Arena;
use crdsmith_engine::cel::{Expr, Function, Loop, Macro, properties};
use crdsmith_engine::schema::{ListType, Schema, Type};

use super::case::{Case, Claim, Outcome, is_plain, may_be_unreadable};
use super::{premises, tree};
use crate::shift::{KeyContents, Shift};

/// How many elements get a name in one case. A rule such as "each item has a twin" would ask for ever more.
const MOST_ELEMENTS: usize = 8;

static KEY: Schema = Schema { ty: Type::String, ..Schema::ANY };
static INDEX: Schema = Schema { ty: Type::Integer, ..Schema::ANY };

/// Some element of a list or map. Two of them may be the same one.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub range: Expr<'a>,
    /// Its index or key, which is the first of a loop's two variables.
    pub key: Variable<'a>,
    /// The second of those.
    pub value: Variable<'a>,
    /// The only variable of a loop: a list's item, or a map's key.
    only: Variable<'a>,
}

/// A name that no rule can use, and the schemas of its value if they are known.
#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    pub name: Expr<'a>,
    pub shift: Option<Shift<'a>>,
}

/// A claim about every element of a loop's range.
#[derive(Clone, Copy)]
pub(super) struct ForEach<'a> {
    each: &'a Loop<'a>,
    claim: Claim<'a>,
}

/// A test that is true if a loop's range is a list or map, and otherwise fails.
pub(super) fn can_loop<'a>(each: &Loop<'a>, arena: &'a Arena) -> Expr<'a> {
    tree::looping(each.range, &["#"], Macro::All(Expr::Bool(true)), arena)
}

/// The number of elements of a loop's range that pass `test`.
pub(super) fn count<'a>(each: &Loop<'a>, test: Expr<'a>, arena: &'a Arena) -> Expr<'a> {
    let filter = Macro::TransformList(Some(test), Expr::Var(each.variables[0]));
    tree::call(Function::Size, &[tree::looping(each.range, each.variables, filter, arena)], arena)
}

/// A test that [`count`] is zero.
pub(super) fn finds_none<'a>(each: &Loop<'a>, test: Expr<'a>, arena: &'a Arena) -> Expr<'a> {
    tree::call(Function::LessOrEqual, &[count(each, test, arena), Expr::Int(0)], arena)
}

/// A test that a list of this type would take two items for duplicates.
pub(super) fn same_item<'a>(
    list_type: ListType<'_>,
    first: Expr<'a>,
    second: Expr<'a>,
    arena: &'a Arena,
) -> Option<Expr<'a>> {
    let equal = |both: [Expr<'a>; 2]| tree::call(Function::Equal, &both, arena);
    let same_key = |key: &&str| {
        let name = arena.text(&properties::escape(key));
        equal([first, second].map(|item| Expr::Field(arena.keep(item), name)))
    };
    match list_type {
        ListType::Atomic => None,
        ListType::Set => Some(equal([first, second])),
        ListType::Map(keys) => Some(Expr::And(arena.list(keys.iter().map(same_key)))),
    }
}

/// A test that at most so many elements of a loop's range pass its body.
#[derive(Clone, Copy)]
struct Count<'a> {
    each: &'a Loop<'a>,
    body: Expr<'a>,
    most: i64,
}

impl<'a> Count<'a> {
    fn of(test: Expr<'a>) -> Option<Self> {
        let Expr::Call(Function::LessOrEqual, &[size, Expr::Int(most)]) = test else { return None };
        let Expr::Call(Function::Size, [Expr::For(each)]) = size else { return None };
        let Macro::TransformList(Some(body), Expr::Var(made)) = each.body else { return None };
        (made == each.variables[0]).then_some(Self { each, body, most })
    }
}

impl<'a> Case<'a> {
    /// Adds what follows from the outcome of a test, if that is a loop.
    pub fn add_elements(&mut self, test: Expr<'a>, outcome: Outcome, turn: usize) {
        use Outcome::{Fails, False, True};
        let (each, body, of_every, of_some): (_, _, &[_], _) = match (test, Count::of(test)) {
            (Expr::For(each @ &Loop { body: Macro::All(body), .. }), _) => match outcome {
                True => (each, body, &[True], None),
                False => (each, body, &Outcome::ALL, Some(False)),
                Fails => (each, body, &[True, Fails], Some(Fails)),
            },
            (_, Some(Count { each, body, most: 0 })) => match outcome {
                True => (each, body, &[False], None),
                False => (each, body, &[True, False], Some(True)),
                Fails => (each, body, &Outcome::ALL, Some(Fails)),
            },
            (_, Some(count @ Count { most: 1.., .. })) if outcome != Fails => {
                return self.compare_counts(count, outcome, turn);
            }
            _ => return,
        };
        // Otherwise it may be the range that fails, and no element.
        let can_loop = self.fact(can_loop(each, self.proof.arena)) == Some(True);
        if !can_loop && !self.is_collection(each.range) {
            return;
        }
        if of_every.len() < Outcome::ALL.len() {
            let claim = Claim { expr: body, outcomes: of_every, turn };
            self.for_each.push(ForEach { each, claim });
            (0..self.elements.len()).for_each(|it| self.claim_of(it, ForEach { each, claim }));
        }
        if let Some(outcome) = of_some {
            self.add_element(&[(each, body, outcome)], turn);
        }
    }

    /// Adds what follows if more elements pass a test than a count allows, or if no more do.
    fn compare_counts(&mut self, own: Count<'a>, outcome: Outcome, turn: usize) {
        // If more pass one test than another, some element passes the one and not the other.
        for (fact, other_outcome) in self.facts.clone() {
            let Some(other) = Count::of(fact) else { continue };
            let (more, fewer) = match (outcome, other_outcome) {
                (Outcome::False, Outcome::True) => (own, other),
                (Outcome::True, Outcome::False) => (other, own),
                _ => continue,
            };
            if (1..=more.most).contains(&fewer.most) && more.each.range == fewer.each.range {
                let tests = [
                    (more.each, more.body, Outcome::True),
                    (fewer.each, fewer.body, Outcome::False),
                ];
                self.add_element(&tests, turn);
            }
        }
        if outcome == Outcome::False {
            self.add_twin(own.each, own.body, turn);
        }
    }

    /// Several items pass a test that is about another item. In a list without duplicates, one differs from that item.
    fn add_twin(&mut self, each: &'a Loop<'a>, body: Expr<'a>, turn: usize) {
        let (Some(list), &[variable]) = (self.stored(each.range), each.variables) else { return };
        let Some(items) = list.item() else { return };
        // The server tells duplicates by their JSON. To a rule, two spellings of one number or time are equal.
        let is_exact =
            |it: Shift<'_>| is_plain(it.old) && is_plain(it.new) && it.old.ty != Type::Number;
        let differs_plainly = match list.old.list_type {
            ListType::Map(keys) => keys
                .iter()
                .all(|key| matches!(items.field(key), KeyContents::Always(it) if is_exact(it))),
            _ => is_exact(items),
        };
        let named = self.elements.iter().filter(|it| it.range == each.range);
        let known = named.map(|it| it.value.name).find(|it| tree::contains(body, *it));
        let is_same =
            |known| same_item(list.old.list_type, known, Expr::Var(variable), self.proof.arena);
        if let Some(is_same) = known.filter(|_| differs_plainly).and_then(is_same) {
            self.add_element(&[(each, body, Outcome::True), (each, is_same, Outcome::False)], turn);
        }
    }

    /// Names an element for which the test of each of these loops, which have one range, has its outcome.
    fn add_element(&mut self, tests: &[(&'a Loop<'a>, Expr<'a>, Outcome)], turn: usize) {
        let (number, each, arena) = (self.elements.len(), tests[0].0, self.proof.arena);
        if number == MOST_ELEMENTS {
            return;
        }
        let whole = self.stored(each.range).filter(|_| self.is_collection(each.range));
        let fixed = |schema| Some(Shift { old: schema, new: schema });
        let variable = |role: &str, shift: Option<Shift<'a>>| Variable {
            name: Expr::Var(arena.text(&format!("#{role}{number}"))),
            shift: shift.filter(|it| !may_be_unreadable(it.new)),
        };
        let is_list = whole.map(|it| it.new.ty == Type::Array);
        let key = variable("key", is_list.and_then(|it| fixed(if it { &INDEX } else { &KEY })));
        let value = variable("value", whole.and_then(|it| it.item().or(it.value())));
        let only = is_list.map_or(variable("only", None), |it| if it { value } else { key });
        let element = Element { range: each.range, key, value, only };
        self.elements.push(element);
        for &(each, test, outcome) in tests {
            let expr = element.put_into(test, each, arena);
            self.claims.push(Claim { expr, outcomes: outcome.only(), turn });
        }
        self.for_each.clone().into_iter().for_each(|it| self.claim_of(number, it));
    }

    fn claim_of(&mut self, number: usize, ForEach { each, claim }: ForEach<'a>) {
        let element = self.elements[number];
        if element.range == each.range {
            let expr = element.put_into(claim.expr, each, self.proof.arena);
            // The new rule is about the first elements, so each claim about one comes before any about the next.
            let turn = claim.turn + number * (premises::OTHER + 1);
            self.claims.push(Claim { expr, turn, ..claim });
        }
    }
}

impl<'a> Element<'a> {
    fn put_into(self, test: Expr<'a>, each: &Loop<'a>, arena: &'a Arena) -> Expr<'a> {
        let own =
            if each.variables.len() == 1 { &[self.only][..] } else { &[self.key, self.value] };
        let names = each.variables.iter().zip(own).map(|(bound, own)| (Expr::Var(bound), own.name));
        tree::substitute(test, &Vec::from_iter(names), arena)
    }
}
