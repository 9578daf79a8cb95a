//! Optionals.

use crate::cel::{Eval, Instant, Val};

impl<'a> Eval<'a> {
    /// `optional.none()`.
    pub fn optional_none(&self) -> Val<'a> {
        self.at_unit_cost(Val::Optional(None))
    }

    /// `optional.of(value)`.
    pub fn optional_of(&self, value: Val<'a>) -> Val<'a> {
        self.at_unit_cost(self.some(value))
    }

    /// `optional.ofNonZeroValue(value)`. The server takes no list or map of the object for zero.
    pub fn optional_of_non_zero(&self, value: Val<'a>) -> Val<'a> {
        match value {
            Val::Null | Val::Bool(false) | Val::Int(0) | Val::Uint(0) | Val::Double(0.0) => {}
            Val::Str("") | Val::Bytes([]) | Val::List([]) | Val::Map([]) | Val::Duration(0) => {}
            Val::Timestamp(time) if (time.seconds, time.nanos) == (Instant::RANGE.start, 0) => {}
            _ => return self.optional_of(value),
        }
        self.optional_none()
    }

    /// `optional.hasValue()`.
    pub fn has_value(&self, optional: Val<'a>) -> Val<'a> {
        self.at_unit_cost(match optional {
            Val::Optional(value) => Val::Bool(value.is_some()),
            _ => self.mismatch("hasValue", &[optional]),
        })
    }

    /// `optional.value()`.
    pub fn value(&self, optional: Val<'a>) -> Val<'a> {
        self.at_unit_cost(match optional {
            Val::Optional(Some(value)) => *value,
            Val::Optional(None) => Val::Error("optional.none() dereference"),
            _ => self.mismatch("value", &[optional]),
        })
    }

    /// `list.first()`.
    pub fn first(&self, list: Val<'a>) -> Val<'a> {
        self.end("first", list, 0)
    }

    /// `list.last()`.
    pub fn last(&self, list: Val<'a>) -> Val<'a> {
        self.end("last", list, self.weight(list).saturating_sub(1))
    }

    fn end(&self, function: &str, list: Val<'a>, index: usize) -> Val<'a> {
        match list.items() {
            Some(items) if index < items.len() => self.optional_of(self.item(items, index)),
            Some(_) => self.optional_none(),
            None => self.mismatch(function, &[list]),
        }
    }

    /// `optional.unwrap(list)` and `list.unwrapOpt()`.
    pub fn unwrap_all(&self, list: Val<'a>) -> Val<'a> {
        self.at_unit_cost(self.present_items(list))
    }

    /// The values of a list of optionals. This also makes `[?a, b]`, with `b` wrapped.
    pub fn present_items(&self, list: Val<'a>) -> Val<'a> {
        let Some(items) = list.items() else { return list.refused() };
        let mut values = Vec::new();
        for item in self.each(items) {
            match item {
                Val::Optional(Some(value)) => values.push(*value),
                Val::Optional(None) => {}
                other => return other.refused(),
            }
        }
        self.exert(items.len());
        Val::List(self.keep_items(&values))
    }

    /// Makes `{?a: b, c: d}` from a map of optionals, with `d` wrapped.
    pub fn present_entries(&self, map: Val<'a>) -> Val<'a> {
        let Val::Map(entries) = map else { return map.refused() };
        let mut present = Vec::new();
        for &(key, value) in entries {
            match value {
                Val::Optional(Some(value)) => present.push((key, *value)),
                Val::Optional(None) => {}
                other => return other.refused(),
            }
        }
        self.keep_map(&present)
    }
}
