//! The macros that loop over a list or map.
//!
//! cel-go expands each into a fold over an accumulator, and charges for every operation in that
//! expansion (`parser/macro.go` and `ext/comprehensions.go`). The loops here are direct, and charge
//! the same amounts.

use super::access::{Entries, LIST_COST, key_text};
use super::interpret::Variables;
use super::value::Items;
use super::{Eval, Expr, Loop, Macro, Val};

/// One turn of a loop.
#[derive(Clone, Copy)]
struct Turn<'a> {
    /// What a single variable stands for: a list's item, or a map's key.
    each: Val<'a>,
    /// The first of two variables: the index or key.
    key: Val<'a>,
    /// The second of two variables.
    value: Val<'a>,
}

enum Range<'a> {
    List(Items<'a>),
    Map(Entries<'a>),
}

/// A loop that is under way.
struct Looping<'s, 'a> {
    eval: &'s Eval<'a>,
    range: Range<'a>,
    variables: &'a [&'a str],
    outer: &'s Variables<'s, 'a>,
}

impl<'a> Eval<'a> {
    // Inlined, this would give every expression its large frame.
    #[inline(never)]
    pub(super) fn looping(&self, source: &'a Loop<'a>, outer: &Variables<'_, 'a>) -> Val<'a> {
        let whole = self.expr(&source.range, outer);
        let range = match self.range(whole) {
            Ok(range) => range,
            Err(error) if matches!(source.body, Macro::SortBy(_)) => {
                return self.sort_by_keys(whole, error);
            }
            // The expansion of `exists_one` goes on to compare the error with 1.
            Err(error) if matches!(source.body, Macro::ExistsOne(_)) => {
                return self.at_unit_cost(error);
            }
            Err(error) => return error,
        };
        let looping = Looping { eval: self, range, variables: source.variables, outer };
        match &source.body {
            Macro::All(test) => looping.search(false, test),
            Macro::Exists(test) => looping.search(true, test),
            Macro::ExistsOne(test) => looping.exists_one(test),
            Macro::TransformList(test, make) => looping.list(test.as_ref(), make),
            Macro::TransformMap(test, make) => looping.map(test.as_ref(), make),
            Macro::TransformMapEntry(test, make) => looping.map_entries(test.as_ref(), make),
            Macro::SortBy(key) => {
                // The expansion binds the list to a name, which it reads to map and again to sort.
                self.charge(2);
                self.sort_by_keys(whole, looping.list(None, key))
            }
        }
    }

    fn range(&self, range: Val<'a>) -> Result<Range<'a>, Val<'a>> {
        if let Some(items) = range.items() {
            return Ok(Range::List(items));
        }
        if let Some(entries) = self.entries(range) {
            return Ok(Range::Map(entries));
        }
        let ty = match range {
            Val::Error(_) => return Err(range),
            Val::Null => "Null",
            Val::Bool(_) => "Bool",
            Val::Int(_) => "Int",
            Val::Double(_) => "Double",
            Val::Str(_) => "String",
            _ => range.type_name(),
        };
        Err(self.error(format_args!("got 'types.{ty}', expected iterable type")))
    }
}

impl<'a> Looping<'_, 'a> {
    /// The turns, which end early once a limit is passed.
    fn turns(&self) -> impl Iterator<Item = Turn<'a>> {
        (0..).map_while(|index| match &self.range {
            _ if !self.eval.exert(1) => None,
            Range::List(items) => (index < items.len()).then(|| {
                let value = self.eval.item(*items, index);
                Turn { each: value, key: Val::Int(index as i64), value }
            }),
            Range::Map(entries) => {
                entries.get(index).map(|&(key, value)| Turn { each: key, key, value })
            }
        })
    }

    /// Evaluates one of the macro's arguments with its variables bound.
    fn body(&self, body: &'a Expr<'a>, turn: Turn<'a>) -> Val<'a> {
        let outer = self.outer;
        match *self.variables {
            [first, second] => {
                let outer = &Variables::Macro { name: first, value: turn.key, outer };
                self.eval.expr(body, &Variables::Macro { name: second, value: turn.value, outer })
            }
            [name] => self.eval.expr(body, &Variables::Macro { name, value: turn.each, outer }),
            _ => Val::NO_OVERLOAD,
        }
    }

    /// `all` and `exists`, which are `&&` and `||` over the turns.
    fn search(&self, decisive: bool, test: &'a Expr<'a>) -> Val<'a> {
        // Each turn starts by asking whether the result is settled, and `exists` asks with a `!`.
        let asking = if decisive { 3 } else { 2 };
        let mut turns = self.turns();
        let result = self.eval.junction(decisive, &mut turns, |turn| {
            self.eval.charge(asking + 1);
            self.body(test, turn)
        });
        // So it is the turn after the decisive one that ends the loop.
        if turns.next().is_some() {
            self.eval.charge(asking);
        }
        self.eval.at_unit_cost(result)
    }

    /// Calls `step` for each turn that passes `test`, and gives the error that the server would:
    /// the last of `test`, or else the first of `step`.
    fn select(
        &self,
        test: Option<&'a Expr<'a>>,
        mut step: impl FnMut(Turn<'a>) -> Val<'a>,
    ) -> Option<Val<'a>> {
        let mut error = None;
        for turn in self.turns() {
            match test.map_or(Val::Bool(true), |test| self.body(test, turn)) {
                Val::Bool(true) => {
                    self.eval.charge(2);
                    error = error.or(Some(step(turn)).filter(|made| made.is_error()));
                }
                Val::Bool(false) => {}
                other => error = Some(other.refused()),
            }
        }
        self.eval.charge(1);
        error
    }

    fn exists_one(&self, test: &'a Expr<'a>) -> Val<'a> {
        let mut count = 0_usize;
        let error = self.select(Some(test), |_| {
            count += 1;
            Val::Null
        });
        self.eval.at_unit_cost(error.unwrap_or(Val::Bool(count == 1)))
    }

    fn list(&self, test: Option<&'a Expr<'a>>, make: &'a Expr<'a>) -> Val<'a> {
        let mut items = Vec::new();
        let error = self.select(test, |turn| {
            // The expansion appends a list of one item.
            self.eval.charge(LIST_COST);
            let item = self.body(make, turn);
            items.push(item);
            item
        });
        error.unwrap_or(Val::List(self.eval.keep_items(&items)))
    }

    fn map(&self, test: Option<&'a Expr<'a>>, make: &'a Expr<'a>) -> Val<'a> {
        let mut entries = Vec::new();
        let error = self.select(test, |turn| {
            let value = self.body(make, turn);
            self.eval.insert(&mut entries, self.eval.at_unit_cost(turn.key), value);
            value
        });
        error.unwrap_or(self.eval.keep_map(&entries))
    }

    fn map_entries(&self, test: Option<&'a Expr<'a>>, make: &'a Expr<'a>) -> Val<'a> {
        let mut entries = Vec::new();
        let error = self.select(test, |turn| {
            let made = self.body(make, turn);
            let Some(added) = self.eval.entries(made) else { return made.refused() };
            for (key, value) in added {
                if !self.eval.insert(&mut entries, key, value) {
                    let key = key_text(key);
                    return self
                        .eval
                        .error(format_args!("insert failed: key {key} already exists"));
                }
            }
            made
        });
        error.unwrap_or(self.eval.keep_map(&entries))
    }
}
