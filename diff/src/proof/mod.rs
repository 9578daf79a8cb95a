//! Proves that a new CEL rule, or a keyword written as one, passes every object that the older schema let in.
//!
//! The proof looks for an object that is the other way round: the older rules are true of it, and the new rule is false
//! or fails. Each of those is a *claim*. If `queue` is a new field, the claim that
//!
//! ```text
//! self.type == 'Queue' ? has(self.queue) : !has(self.queue)
//! ```
//!
//! is not true first becomes one about `self.type == 'Queue' ? false : true`. That leaves a question: which value has
//! `type`? Each answer starts a *case* of its own. A case is closed once a claim comes out wrong, or two answers cannot
//! both be right. The rule is proved if every case closes.
//!
//! What the proof does not understand, such as `self.name.find('a+') == 'a'`, it takes as true, as false and as
//! failing in turn. So it can leave a harmless rule unproved, but it cannot prove a harmful one.
//!
//! The objects are those that the older schema accepts as the server stores them. So `1.0` is `1`, and a value that
//! only ratcheting has kept is left out.

mod case;
mod conflicts;
mod cost;
mod demands;
mod loops;
mod premises;
mod questions;
mod simplify;
#[cfg(test)]
mod tests;
mod tree;

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use crdsmith_compiler::Release;
use crdsmith_compiler::arena::Arena;
use crdsmith_engine::Location;
use crdsmith_engine::cel::{Expr, Function, Macro, OldSelf, Rule};
use crdsmith_engine::path::Step;
use crdsmith_engine::schema::{Schema, Type};

use self::case::{Case, Claim, Outcome};
pub(super) use self::demands::Demand;
use self::questions::Answer;
use super::patterns::{self, Loss};
use super::shift::Shift;

/// How many parts of expressions one proof may look at. That is enough for a rule that counts which of a dozen
/// fields are set.
const MOST_STEPS: usize = 1_000_000;
/// Once the proofs of a comparison have taken this many steps, each further one has only [`FEW_STEPS`].
const MOST_STEPS_IN_ALL: usize = 10 * MOST_STEPS;
const FEW_STEPS: usize = 10_000;

/// Makes the proofs of one comparison.
pub(super) struct Prover {
    pub release: Release,
    /// The steps that those proofs have taken.
    pub steps: Rc<Cell<usize>>,
}

impl Prover {
    /// Whether each field at `path` within the objects of `shift` is sure to meet a demand of the newer schema.
    pub fn was_met<'a>(&self, demand: Demand<'a>, shift: Shift<'a>, path: &[Step<'_>]) -> bool {
        let arena = &Arena::default();
        let (shift, old_self) = match demand {
            Demand::Rule(rule) => {
                if shift.at(path).is_none_or(|it| cost::may_pass_limit(rule, it.old)) {
                    return false;
                }
                (shift, rule.old_self)
            }
            // The rest are about what is stored, whatever the newer schema then adds to that.
            _ => (shift.as_stored(), OldSelf::Unused),
        };
        let goal = match (demand, path) {
            // No rule runs on a null, so it does not matter here whether the place is nullable.
            (Demand::Rule(rule), []) => demands::rule_on(Expr::This, rule, arena),
            _ => demands::as_rule(demand, (Expr::This, shift.old), path, arena),
        };
        goal.is_some_and(|goal| self.shows(goal, shift, old_self, arena))
    }

    /// Whether the older rules of a list kept its items apart by the newer list's keys, or as a whole if that is a set.
    pub fn was_unique(&self, shift: Shift<'_>) -> bool {
        let arena = &Arena::default();
        let (this, other) = (Expr::Var("this"), Expr::Var("other"));
        loops::same_item(shift.new.list_type, this, other, arena).is_some_and(|is_same| {
            let once = tree::looping(Expr::This, &["other"], Macro::ExistsOne(is_same), arena);
            let goal = tree::looping(Expr::This, &["this"], Macro::All(once), arena);
            self.shows(goal, shift.as_stored(), OldSelf::Unused, arena)
        })
    }

    fn shows<'a>(
        &self,
        goal: Expr<'a>,
        shift: Shift<'a>,
        old_self: OldSelf,
        arena: &'a Arena,
    ) -> bool {
        let most_steps = if self.steps.get() < MOST_STEPS_IN_ALL { MOST_STEPS } else { FEW_STEPS };
        let proof =
            Proof { shift, old_self, release: self.release, arena, steps: 0.into(), most_steps };
        let is_proved = proof.shows(goal);
        self.steps.set(self.steps.get() + proof.steps.get());
        is_proved
    }
}

/// What all the cases of one proof have in common.
struct Proof<'a> {
    /// The schemas of `self`.
    shift: Shift<'a>,
    /// How the new rule uses `oldSelf`.
    old_self: OldSelf,
    release: Release,
    arena: &'a Arena,
    steps: Cell<usize>,
    most_steps: usize,
}

impl<'a> Proof<'a> {
    fn shows(&self, goal: Expr<'a>) -> bool {
        let mut first = Case::new(self);
        let refusal = &[Outcome::False, Outcome::Fails];
        first.claims.push(Claim { expr: goal, outcomes: refusal, turn: 0 });
        // Each case that is still open, with the answers that are yet to be tried in it.
        let mut open = vec![(first, vec![Answer::Premises(Expr::This)], 0)];
        while let Some((case, answers, turn)) = open.last_mut() {
            let Some(answer) = answers.pop() else {
                open.pop();
                continue;
            };
            self.spend(case.size());
            let mut case = case.clone();
            if !case.accept(answer, *turn) || !case.simplify_claims() {
                continue;
            }
            match case.next_question() {
                Some((answers, turn)) if !self.is_spent() => open.push((case, answers, turn)),
                _ => return false,
            }
        }
        true
    }

    fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps);
    }

    fn is_spent(&self) -> bool {
        self.steps.get() > self.most_steps
    }

    /// Whether every text that `old` matches, and whose length is in `lengths`, matches `new` too.
    fn keeps_matches(&self, old: &str, new: &str, lengths: RangeInclusive<usize>) -> bool {
        /// Roughly how many steps take as long as a pair of the automata's states.
        const STEPS_A_PAIR: usize = 20;
        !self.is_spent() && {
            let (loss, pairs) = patterns::loss_and_effort(old, new, lengths);
            self.spend(pairs * STEPS_A_PAIR);
            loss == Loss::Nothing
        }
    }

    /// Runs an expression that reads nothing. There is no result if it fails.
    fn run(&self, expr: Expr<'a>) -> Option<bool> {
        [true, false].into_iter().find(|wanted| {
            let operands = [expr, Expr::Bool(*wanted)];
            let test = Expr::Call(Function::Equal, &operands);
            let rules = &[Rule::new("", &test)];
            let schema = Schema { ty: Type::Boolean, rules, ..Schema::ANY };
            schema.validate(true.into(), &Location::Root, self.release).is_empty()
        })
    }
}
