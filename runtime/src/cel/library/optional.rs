//! Optionals.

use super::super::{Eval, Instant, Val};

type Later<'b, 'a> = &'b dyn Fn() -> Val<'a>;

impl<'a> Eval<'a> {
    /// `optional.none()`.
    #[inline]
    pub fn optional_none(&self) -> Val<'a> {
        self.var(Val::Optional(None))
    }

    /// `optional.of(value)`.
    #[inline]
    pub fn optional_of(&self, value: Val<'a>) -> Val<'a> {
        self.var(self.some(value))
    }

    /// `optional.ofNonZeroValue(value)`. The server takes no list or map of the object for zero.
    #[inline]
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
    #[inline]
    pub fn has_value(&self, optional: Val<'a>) -> Val<'a> {
        self.var(match optional {
            Val::Optional(value) => Val::Bool(value.is_some()),
            _ => self.mismatch("hasValue", &[optional]),
        })
    }

    /// `optional.value()`.
    #[inline]
    pub fn value(&self, optional: Val<'a>) -> Val<'a> {
        self.var(match optional {
            Val::Optional(Some(value)) => *value,
            Val::Optional(None) => Val::Error("optional.none() dereference"),
            _ => self.mismatch("value", &[optional]),
        })
    }

    /// `optional.or(other)`.
    #[inline]
    pub fn or_else(&self, optional: Val<'a>, other: Later<'_, 'a>) -> Val<'a> {
        if let Val::Optional(None) = optional { other() } else { optional }
    }

    /// `optional.orValue(literal)`.
    #[inline]
    pub fn or_value(&self, optional: Val<'a>, other: Val<'a>) -> Val<'a> {
        match optional {
            Val::Optional(Some(value)) => *value,
            Val::Optional(None) => other,
            _ => optional,
        }
    }

    /// `optional.orValue(other)`.
    #[inline]
    pub fn or_else_value(&self, optional: Val<'a>, other: Later<'_, 'a>) -> Val<'a> {
        if let Val::Optional(None) = optional { other() } else { self.or_value(optional, optional) }
    }

    /// `optional.optMap(…)`. The server evaluates the optional a second time for its value.
    #[inline]
    pub fn opt_map(&self, optional: Later<'_, 'a>, make: &dyn Fn(Val<'a>) -> Val<'a>) -> Val<'a> {
        self.opt_flat_map(optional, &|value| self.optional_of(make(value)))
    }

    /// `optional.optFlatMap(…)`.
    #[inline]
    pub fn opt_flat_map(
        &self,
        optional: Later<'_, 'a>,
        make: &dyn Fn(Val<'a>) -> Val<'a>,
    ) -> Val<'a> {
        match self.has_value(optional()) {
            _ if self.halted() => Val::HALTED,
            Val::Bool(true) => make(self.value(optional())),
            Val::Bool(false) => self.optional_none(),
            error => error,
        }
    }

    /// `list.first()`.
    #[inline]
    pub fn first(&self, list: Val<'a>) -> Val<'a> {
        self.end("first", list, 0)
    }

    /// `list.last()`.
    #[inline]
    pub fn last(&self, list: Val<'a>) -> Val<'a> {
        self.end("last", list, self.weight(list).saturating_sub(1))
    }

    #[inline]
    fn end(&self, function: &str, list: Val<'a>, index: usize) -> Val<'a> {
        match list.items() {
            Some(items) if index < items.len() => self.optional_of(self.item(items, index)),
            Some(_) => self.optional_none(),
            None => self.mismatch(function, &[list]),
        }
    }

    /// `optional.unwrap(list)` and `list.unwrapOpt()`.
    #[inline]
    pub fn unwrap_all(&self, list: Val<'a>) -> Val<'a> {
        self.var(self.present_items(list))
    }

    /// The values of a list of optionals. This also makes `[?a, b]`, with `b` wrapped.
    #[inline]
    pub fn present_items(&self, list: Val<'a>) -> Val<'a> {
        let Some(items) = list.items() else { return list.refused() };
        let mut values = Vec::new();
        for index in 0..items.len() {
            match self.item(items, index) {
                Val::Optional(Some(value)) => values.push(*value),
                Val::Optional(None) => {}
                other => return other.refused(),
            }
        }
        self.exert(items.len());
        Val::List(self.keep_items(&values))
    }

    /// Makes `{?a: b, c: d}` from a map of optionals, with `d` wrapped.
    #[inline]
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

    /// Wraps an entry that is always there, in a list or map that has optional ones.
    #[inline]
    pub fn present(&self, value: Val<'a>) -> Val<'a> {
        self.some(value)
    }
}
