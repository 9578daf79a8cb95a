//! The cost of macros: `costComprehension` and `costBind` in cel-go's `checker/cost.go`.
//!
//! The server expands a macro to a loop with an accumulator, and charges for that too. In each
//! turn, `all` works out `@not_strictly_false(result)` for 2, and `result && test` for 1 and the
//! test. The constants here are those of each expansion.

use cel::common::ast::IdedExpr;

use super::calls::{compared_in_pairs, may_be_text};
use super::path::CelStep;
use super::size::{ElementSizes, Size};
use super::{Estimator, LIST, MAP, Value, is_scalar, sum};
use crate::cel::ty::CelType;
use crate::cel::typing::WrittenCall;

impl<'s> Estimator<'s, '_> {
    pub(super) fn expanded(&mut self, written: &WrittenCall<'s>) -> Value<'s> {
        let WrittenCall { name, variables, arguments } = written;
        let outer = self.variables.len();
        let value = match (name.as_str(), &arguments[..]) {
            (".optMap" | ".optFlatMap", [optional, body]) => {
                self.mapping_optional(name == ".optMap", optional, variables[0], body)
            }
            (".sortBy", [list, key]) => {
                // It binds the list to a variable, maps that to its keys, and sorts by those.
                let mut items = self.expr(list);
                let (cost, most) = (items.cost, self.measure(&mut items).max);
                let items = Value { cost: 1, ..items };
                let keys = self.looping(".map", items, self.typing.of(list), variables, &[key]);
                let sorted = compared_in_pairs(most, may_be_text(self.typing.of(key)));
                Value { cost: sum([LIST, cost, 1, keys.cost, sorted.cost]), ..sorted }
            }
            (_, [range, bodies @ ..]) => {
                let value = self.expr(range);
                self.looping(name, value, self.typing.of(range), variables, bodies)
            }
            _ => Value::default(),
        };
        self.variables.truncate(outer);
        value
    }

    fn looping(
        &mut self,
        name: &str,
        mut range: Value<'s>,
        ty: &CelType<'_>,
        variables: &[&'s str],
        bodies: &[&'s IdedExpr],
    ) -> Value<'s> {
        self.bind(variables, &range, matches!(ty, CelType::List(_)));
        let mut bodies = Vec::from_iter(bodies.iter().map(|body| self.measured(body)));
        if name == ".filter" {
            let mut item = self.name(variables[0]);
            self.measure(&mut item);
            bodies.push(item);
        }
        let own = sum(bodies.iter().map(|body| body.cost));
        let size = self.measure(&mut range);
        let total = |before_and_after: u64, each_turn: u64| {
            let turns = size.max.saturating_mul(own.saturating_add(each_turn));
            sum([range.cost, before_and_after, turns])
        };
        match name {
            ".all" => Value::costing(total(1, 3)),
            ".exists" => Value::costing(total(1, 4)),
            ".exists_one" | ".existsOne" => Value::costing(total(2, 2)),
            ".transformMap" => Value::sized(total(MAP + 1, 3), size),
            ".transformMapEntry" => Value::sized(total(MAP + 1, 2), size),
            _ => {
                let item = bodies.last().and_then(|item| item.size).unwrap_or(Size::UNKNOWN);
                let entries =
                    Some(ElementSizes { keys: Size::ONE, values: Size::at_most(item.max) });
                Value { entries, ..Value::sized(total(LIST + 1, LIST + 2), size) }
            }
        }
    }

    /// `pushIterSingle`, or `pushIterKey` and `pushIterValue`.
    fn bind(&mut self, variables: &[&'s str], range: &Value<'s>, is_list: bool) {
        let steps = match (variables.len(), is_list) {
            (1, true) => [CelStep::Element; 2],
            (_, true) => [CelStep::Index, CelStep::Element],
            (_, false) => [CelStep::Key, CelStep::Element],
        };
        for (name, step) in variables.iter().zip(steps) {
            let size = |it: ElementSizes| {
                if matches!(step, CelStep::Element) { it.values } else { it.keys }
            };
            let (path, fallback) = (range.path.then(step), range.entries.map(size));
            self.variables.push((name, Value { path, fallback, ..Value::default() }));
        }
    }

    /// `optional.hasValue() ? bind(variable, optional.value(), body) : optional.none()`, with
    /// `optional.of` around the binding if the macro `wraps` its result.
    fn mapping_optional(
        &mut self,
        wraps: bool,
        optional: &'s IdedExpr,
        variable: &'s str,
        body: &'s IdedExpr,
    ) -> Value<'s> {
        let test = self.expr(optional).cost.saturating_add(1);
        self.variables.push((variable, Value::default()));
        let result = self.measured(body);
        let cost = sum([test, LIST, test, result.cost, wraps.into()]);
        let size = match is_scalar(self.typing.of(body)) {
            true if wraps => Size::ONE,
            true => result.size.unwrap_or(Size::UNKNOWN).union(Size::ONE),
            false => Size::UNKNOWN,
        };
        Value::sized(cost, size)
    }
}
