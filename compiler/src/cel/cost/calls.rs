//! The cost of each operator and function, and the size of its result.
//!
//! This mirrors `functionCost` in cel-go's `checker/cost.go`, the estimators of its `ext/sets.go`
//! and `ext/lists.go`, and `EstimateCallCost` in `k8s.io/apiserver/pkg/cel/library`. Where `dyn`
//! arguments suit several overloads, the dearest counts.

use cel::common::ast::{Expr, IdedExpr, LiteralValue, operators};

use super::path::CelStep;
use super::size::{ElementSizes, Size, scale, traversal};
use super::{Estimator, LIST, Value, sum};
use crate::Release;
use crate::cel::ty::CelType;
use crate::cel::typing::WrittenCall;

/// An argument, or the value that a function is called on.
struct Argument<'s, 'a> {
    source: &'s IdedExpr,
    ty: &'s CelType<'a>,
    value: Value<'s>,
}

impl Argument<'_, '_> {
    fn size(&self) -> Size {
        self.value.size.unwrap_or(Size::UNKNOWN)
    }

    fn most(&self) -> u64 {
        self.size().max
    }

    fn is_dyn(&self) -> bool {
        matches!(self.ty, CelType::Dyn)
    }

    fn may_be_list(&self) -> bool {
        matches!(self.ty, CelType::Dyn | CelType::List(_))
    }

    /// The number that it is, if it is written as one.
    fn literal(&self) -> Option<i64> {
        match &self.source.expr {
            Expr::Literal(LiteralValue::Int(number)) => Some(**number),
            _ => None,
        }
    }

    /// `nodeAsIntValue`.
    fn count_or(&self, otherwise: u64) -> u64 {
        self.literal().map_or(otherwise, |number| number.try_into().unwrap_or(0))
    }
}

/// Whether a value of this type can be a string or bytes.
pub(super) fn may_be_text(ty: &CelType<'_>) -> bool {
    matches!(ty, CelType::Dyn | CelType::Named("string" | "bytes"))
}

impl<'s, 'a> Estimator<'s, 'a> {
    pub(super) fn call(
        &mut self,
        WrittenCall { name, arguments, .. }: &WrittenCall<'s>,
    ) -> Value<'s> {
        // The value that a function is called on is measured after its arguments.
        let late = usize::from(name.starts_with('.'));
        let mut measured = Vec::new();
        for &source in arguments[late..].iter().chain(&arguments[..late]) {
            let (ty, value) = (self.typing.of(source), self.measured(source));
            measured.push(Argument { source, ty, value });
        }
        measured.rotate_right(late);

        if let (operators::CONDITIONAL, [test, yes, no]) = (name.as_str(), &measured[..]) {
            let cost = test.value.cost.saturating_add(yes.value.cost.max(no.value.cost));
            let entries = ElementSizes::union(yes.value.entries, no.value.entries);
            return Value { entries, ..Value::sized(cost, yes.size().union(no.size())) };
        }
        let own = operator(name, &measured)
            .or_else(|| self.text_function(name, &measured))
            .or_else(|| self.list_function(name, &measured))
            .or_else(|| parser(name, &measured).map(Value::costing))
            .unwrap_or(Value::costing(1));
        Value { cost: sum(measured.iter().map(|it| it.value.cost).chain([own.cost])), ..own }
    }

    fn text_function(&mut self, name: &str, arguments: &[Argument<'s, 'a>]) -> Option<Value<'s>> {
        let (text, rest) = arguments.split_first()?;
        let (most, once) = (text.most(), traversal(text.most()));
        // A `dyn` also suits an overload that costs 1.
        let converted = once.max(text.is_dyn().into());
        let search = |pattern: &Argument<'_, '_>| {
            traversal(most.saturating_add(1)).saturating_mul(scale(pattern.most(), 0.25))
        };
        Some(match (name, rest) {
            ("bytes", _) if matches!(text.ty, CelType::Dyn | CelType::Named("string")) => {
                Value::sized(converted, Size { max: most.wrapping_mul(4), ..text.size() })
            }
            ("string", _) if matches!(text.ty, CelType::Dyn | CelType::Named("bytes")) => {
                Value::sized(converted, Size { min: text.size().min / 4, max: most })
            }
            ("strings.quote", _) => {
                let max = most.wrapping_mul(2).wrapping_add(2);
                Value::sized(once, Size { min: text.size().min.wrapping_add(2), max })
            }
            (".format", _) => Value::costing(once),
            (".startsWith" | ".endsWith", [part]) => Value::costing(traversal(part.most())),
            (".contains", [part]) => Value::costing(once.saturating_mul(traversal(part.most()))),
            (".matches", [pattern]) => Value::costing(search(pattern)),
            ("matches", [pattern]) if self.this.release >= Release::V1_37 => {
                Value::costing(search(pattern))
            }
            (".find" | ".findAll", [pattern, ..]) => {
                Value::sized(search(pattern), Size::at_most(most))
            }
            ("url" | ".lowerAscii" | ".upperAscii" | ".substring" | ".trim", _) => {
                Value::sized(once, text.size())
            }
            (".replace", [old, new, ..]) => {
                Value::sized(scale(most, 0.2), replaced(text.size(), old.size(), new.size()))
            }
            (".split", _) => {
                let limit = rest.get(1).and_then(Argument::literal).map(i64::cast_unsigned);
                Value::sized(scale(most, 0.2), Size::at_most(limit.unwrap_or(most)))
            }
            (".join", _) => {
                let item = if text.is_dyn() { 0 } else { self.most_in_item(text) };
                let separator = rest.first().map_or(0, Argument::most);
                let gaps = most.saturating_sub(1);
                let joined = sum([most.saturating_mul(item), gaps.saturating_mul(separator)]);
                Value::sized(traversal(joined), Size::at_most(joined))
            }
            _ => return None,
        })
    }

    fn list_function(&mut self, name: &str, arguments: &[Argument<'s, 'a>]) -> Option<Value<'s>> {
        let (list, rest) = arguments.split_first()?;
        let most = list.most();
        let items = if let CelType::List(items) = list.ty { &**items } else { &CelType::Dyn };
        Some(match (name, rest) {
            (
                ".isSorted" | ".sum" | ".min" | ".max" | ".indexOf" | ".lastIndexOf" | ".includes",
                _,
            ) => Value::costing(match (list.ty, items) {
                (_, CelType::Named("string" | "bytes")) => {
                    most.saturating_mul(1 + traversal(self.most_in_item(list)))
                }
                (CelType::List(_), _) => most,
                _ if name == ".includes" => most,
                _ => traversal(most),
            }),
            ("sets.contains" | "sets.intersects" | "sets.equivalent", [other]) => {
                let passes = if name == "sets.equivalent" { 2.0 } else { 1.0 };
                Value::costing(scale(most.saturating_mul(other.most()), passes).saturating_add(1))
            }
            (".slice", [start, end]) => {
                new_list(end.count_or(most).wrapping_sub(start.count_or(0)), 1.0)
            }
            ("lists.range", _) => new_list(list.count_or(u64::MAX), 1.0),
            (".reverse", _) => new_list(most, 1.0),
            (".flatten", _) => {
                new_list(most, rest.first().map_or(1, |depth| depth.count_or(u64::MAX)) as f64)
            }
            (".distinct", _) => compared_in_pairs(most, false),
            (".sort", _) => compared_in_pairs(most, may_be_text(items)),
            _ => return None,
        })
    }

    /// The size of a list's items. Here the server asks only the schema.
    fn most_in_item(&mut self, list: &Argument<'s, 'a>) -> u64 {
        self.size_at(&list.value.path.of_items()).unwrap_or(Size::UNKNOWN).max
    }
}

fn operator<'s>(name: &str, arguments: &[Argument<'s, '_>]) -> Option<Value<'s>> {
    use operators::*;
    let (a, b) = match (name, arguments) {
        (LOGICAL_AND | LOGICAL_OR, _) => return Some(Value::costing(0)),
        ("dyn", [Argument { value, .. }]) => {
            return Some(Value { size: value.size, entries: value.entries, ..Value::costing(1) });
        }
        (_, [a, b]) => (a, b),
        _ => return None,
    };
    let are_text = may_be_text(a.ty) && may_be_text(b.ty);
    // Two `dyn` values may be numbers too, for which the cost is 1.
    let least = u64::from(a.is_dyn() && b.is_dyn());
    let comparison = traversal(a.most().min(b.most()));
    Some(match name {
        EQUALS => Value::costing(match (a.ty, b.ty) {
            (CelType::Named(left), CelType::Named(right)) if left == right => match *left {
                "ip" | "cidr" | "quantity" | "semver" => 1,
                "format" => traversal(64),
                "url" => traversal(b.value.size.unwrap_or(Size::ONE).max),
                _ => comparison,
            },
            _ => comparison,
        }),
        NOT_EQUALS => Value::costing(comparison),
        LESS | LESS_EQUALS | GREATER | GREATER_EQUALS if are_text => {
            Value::costing(comparison.max(least))
        }
        IN if b.may_be_list() => Value::costing(b.most().max(b.is_dyn().into())),
        ADD if are_text || (a.may_be_list() && b.may_be_list()) => {
            let size = a.size().plus(b.size());
            let cost = if are_text { traversal(size.max).max(least) } else { 1 };
            let entries = ElementSizes::union(a.value.entries, b.value.entries);
            Value { entries, ..Value::sized(cost, size) }
        }
        INDEX if !matches!(a.ty, CelType::Optional(_)) => Value {
            size: a.value.entries.map(|entries| entries.values),
            path: a.value.path.then(CelStep::Element),
            ..Value::costing(1)
        },
        _ => return None,
    })
}

/// The functions that read an address, a quantity or the like from a string.
fn parser(name: &str, arguments: &[Argument<'_, '_>]) -> Option<u64> {
    /// The bytes of an IPv6 address.
    const ADDRESS: u64 = 16;
    let reading =
        |text: &Argument<'_, '_>| if may_be_text(text.ty) { traversal(text.most()) } else { 0 };
    Some(match (name, arguments) {
        ("ip" | "isIP" | "cidr" | "isCIDR", [text])
        | ("quantity" | "isQuantity" | "semver" | "isSemver", [text, ..]) => reading(text),
        ("ip.isCanonical", [text]) => scale(text.most(), 0.2),
        (".containsIP", [_, other]) => traversal(2 * ADDRESS) + reading(other),
        (".containsCIDR", [_, other]) => {
            traversal(2 * ADDRESS) + traversal(ADDRESS) + 1 + reading(other)
        }
        // As for a pattern of 128 characters.
        (".validate", [_, text]) => scale(reading(text), 32.0),
        _ => return None,
    })
}

/// The size of `text.replace(old, new)`.
fn replaced(text: Size, old: Size, new: Size) -> Size {
    let max = match old.min {
        0 => text.max.saturating_add(1).saturating_mul(new.max).saturating_add(text.max),
        shortest if new.max <= shortest => text.max,
        shortest => text.max.div_ceil(shortest).saturating_mul(new.max),
    };
    Size::at_most(max)
}

/// `estimateAllocatingListCall`.
fn new_list<'s>(size: u64, factor: f64) -> Value<'s> {
    Value::sized(sum([scale(size, factor), 1, LIST]), Size::at_most(size))
}

/// Sorting, and the removal of duplicates. The server takes the number of pairs for the size of
/// the result too.
pub(super) fn compared_in_pairs<'s>(items: u64, are_text: bool) -> Value<'s> {
    new_list(items.saturating_mul(items), if are_text { 2.1 } else { 2.0 })
}
