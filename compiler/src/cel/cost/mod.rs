//! The most that a rule can cost, as the server estimates it when it is sent a CRD.
//!
//! This mirrors `coster` in cel-go's `checker/cost.go`. Each expression gets a cost, and if
//! possible a size: the most characters, items or keys that its value can have. Sizes come from
//! literals and from the schema (`declared`), which is reached by the `path` that an expression
//! spells. A size that is not known counts as 2^64.
//!
//! Take `self.all(name, name.contains('example.com'))`, on a list with `maxItems: 100` of strings
//! with `maxLength: 50`:
//!
//! | Part | Size | Cost |
//! |---|---|---|
//! | `name` | 200, as a character can take four bytes | 1 |
//! | `name.contains('example.com')` | | 1 + ⌈200 / 10⌉ × ⌈11 / 10⌉ = 41 (see `calls`) |
//! | One turn of the loop | | 41 + 3 for the macro's own work (see `macros`) |
//! | The rule | | 1 for `self` + 100 × 44 + 1 for the result = 4,402 |
//!
//! The estimate decides whether a CRD is accepted, so it keeps the server's oddities too.

mod calls;
mod declared;
mod macros;
mod path;
mod size;

use std::collections::BTreeSet;

use cel::common::ast::{EntryExpr, Expr, IdedEntryExpr, IdedExpr, LiteralValue, SelectExpr};

pub(crate) use self::declared::Declared;
use self::path::{CelPath, CelStep};
use self::size::{ElementSizes, Size};
use super::ty::CelType;
use super::typing::Typing;

const LIST: u64 = 10;
const MAP: u64 = 30;
const MESSAGE: u64 = 40;

/// The cost of an expression, and what would lower it.
pub struct Estimate {
    pub cost: u64,
    /// The values that it reads and that the schema does not bound, with the keyword that would.
    pub unbounded: BTreeSet<(String, &'static str)>,
}

/// `this` is the node that the rule is on.
pub(super) fn estimate<'a>(source: &IdedExpr, typing: &Typing<'a>, this: Declared<'a>) -> Estimate {
    let mut estimator =
        Estimator { typing, this, variables: Vec::new(), unbounded: BTreeSet::new() };
    let cost = estimator.expr(source).cost;
    Estimate { cost, unbounded: estimator.unbounded }
}

struct Estimator<'s, 'a> {
    typing: &'s Typing<'a>,
    this: Declared<'a>,
    /// Those of the macros around, from the outermost to the innermost.
    variables: Vec<(&'s str, Value<'s>)>,
    unbounded: BTreeSet<(String, &'static str)>,
}

/// What is known of an expression.
#[derive(Clone, Default)]
struct Value<'s> {
    cost: u64,
    /// The size, once it is known.
    size: Option<Size>,
    path: CelPath<'s>,
    /// The size to fall back on if the path leads to none.
    fallback: Option<Size>,
    entries: Option<ElementSizes>,
}

impl Value<'_> {
    fn costing(cost: u64) -> Self {
        Self { cost, ..Self::default() }
    }

    fn sized(cost: u64, size: Size) -> Self {
        Self { cost, size: Some(size), ..Self::default() }
    }
}

impl<'s> Estimator<'s, '_> {
    fn expr(&mut self, source: &'s IdedExpr) -> Value<'s> {
        let mut value = match &source.expr {
            Expr::Literal(literal) => Value::sized(0, Size::exactly(length(literal))),
            Expr::Ident(name) => self.name(name),
            Expr::Select(select) => self.select(select),
            Expr::List(list) => {
                let (cost, values) = self.all(&list.elements);
                let size = Size::exactly(list.elements.len());
                let entries = Some(ElementSizes { keys: Size::ONE, values });
                Value { entries, ..Value::sized(cost.saturating_add(LIST), size) }
            }
            Expr::Map(map) => {
                let pairs = || map.entries.iter().map(pair);
                let (key_cost, keys) = self.all(pairs().filter_map(|(key, _)| key));
                let (cost, values) = self.all(pairs().map(|(_, value)| value));
                let value = Value::sized(sum([MAP, key_cost, cost]), Size::exactly(pairs().len()));
                Value { entries: Some(ElementSizes { keys, values }), ..value }
            }
            Expr::Struct(message) => {
                let (cost, _) = self.all(message.entries.iter().map(|entry| pair(entry).1));
                Value::costing(cost.saturating_add(MESSAGE))
            }
            _ => match self.typing.written(source) {
                Some(call) if call.variables.is_empty() => self.call(&call),
                Some(written) => self.expanded(&written),
                None => Value::default(),
            },
        };
        if is_scalar(self.typing.of(source)) {
            value.fallback = Some(Size::ONE);
        }
        value
    }

    /// `computeSize`. The result is kept, since a path can change later.
    fn measure(&mut self, value: &mut Value<'s>) -> Size {
        value.size = value.size.or_else(|| self.size_at(&value.path)).or(value.fallback);
        value.size.unwrap_or(Size::UNKNOWN)
    }

    fn measured(&mut self, source: &'s IdedExpr) -> Value<'s> {
        let mut value = self.expr(source);
        self.measure(&mut value);
        value
    }

    /// `sizeEstimator.EstimateSize`, in apiextensions-apiserver's `schema/cel`.
    fn size_at(&mut self, path: &CelPath<'s>) -> Option<Size> {
        let declared = path.follow(self.this)?;
        if let Some(keyword) = declared.missing_bound() {
            self.unbounded.insert((path.to_string(), keyword));
        }
        Some(Size::at_most(declared.most()))
    }

    /// The cost of some expressions, and a size that covers each.
    fn all(&mut self, sources: impl IntoIterator<Item = &'s IdedExpr>) -> (u64, Size) {
        let (mut cost, mut sizes) = (0_u64, None);
        for source in sources {
            let mut value = self.expr(source);
            let size = self.measure(&mut value);
            cost = cost.saturating_add(value.cost);
            sizes = Some(sizes.map_or(size, |sizes| size.union(sizes)));
        }
        (cost, sizes.unwrap_or(Size::exactly(0)))
    }

    fn name(&self, name: &'s str) -> Value<'s> {
        match self.variables.iter().rfind(|(known, _)| *known == name) {
            Some((_, variable)) => Value { cost: 1, ..variable.clone() },
            None => {
                Value { path: CelPath::default().then(CelStep::Field(name)), ..Value::costing(1) }
            }
        }
    }

    fn select(&mut self, select: &'s SelectExpr) -> Value<'s> {
        if !self.typing.is_value(&select.operand) {
            // One name with dots in it, such as `net.IP`.
            return self.name("");
        }
        let parent = self.expr(&select.operand);
        if select.test {
            return Value::costing(parent.cost);
        }
        let own = matches!(self.typing.of(&select.operand), CelType::Map(..) | CelType::Object(_));
        let path = parent.path.then(CelStep::Field(&select.field));
        Value { path, ..Value::costing(parent.cost.saturating_add(own.into())) }
    }
}

fn sum(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

/// The key of a map's entry, and the value of that or of a message's field.
fn pair(entry: &IdedEntryExpr) -> (Option<&IdedExpr>, &IdedExpr) {
    match &entry.expr {
        EntryExpr::MapEntry(entry) => (Some(&entry.key), &entry.value),
        EntryExpr::StructField(field) => (None, &field.value),
    }
}

fn length(literal: &LiteralValue) -> usize {
    match literal {
        LiteralValue::String(text) => text.inner().chars().count(),
        LiteralValue::Bytes(bytes) => bytes.inner().len(),
        _ => 1,
    }
}

fn is_scalar(ty: &CelType<'_>) -> bool {
    match ty {
        CelType::Optional(inner) => is_scalar(inner),
        _ => matches!(
            ty,
            CelType::Named("bool" | "int" | "uint" | "double" | "duration" | "timestamp")
        ),
    }
}
