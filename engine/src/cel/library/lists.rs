//! `isSorted`, `sum`, `min`, `max` and `includes`.

use std::cmp::Ordering;

use crate::cel::{Eval, Val};

impl<'a> Eval<'a> {
    /// `list.isSorted()`.
    pub fn is_sorted(&self, list: Val<'a>) -> Val<'a> {
        self.charge_scan(list);
        let Some(items) = list.items() else { return self.mismatch("isSorted", &[list]) };
        for (index, item) in self.each(items).enumerate() {
            if let Val::Error(_) | Val::Null = item {
                return item.refused();
            }
            let previous = self.item(items, index.saturating_sub(1));
            if let Ok(Ordering::Greater) = self.order(previous, item) {
                return Val::Bool(false);
            }
        }
        Val::Bool(true)
    }

    /// `list.sum()`, where `zero` is the sum of no items of the list's type.
    pub fn sum(&self, list: Val<'a>, zero: Val<'a>) -> Val<'a> {
        self.charge_scan(list);
        let Some(items) = list.items() else { return self.mismatch("sum", &[list]) };
        let mut total = zero;
        for (index, item) in self.each(items).enumerate() {
            total =
                match item {
                    Val::Int(_) | Val::Uint(_) | Val::Double(_) | Val::Duration(_) => {
                        if index == 0 { item } else { self.plus(total, item) }
                    }
                    error @ Val::Error(_) => return error,
                    _ if index == 0 => return self.mismatch("sum", &[list]),
                    _ => return Val::NO_OVERLOAD,
                };
        }
        total
    }

    /// `list.min()`.
    pub fn min(&self, list: Val<'a>) -> Val<'a> {
        self.extreme("min", list, Ordering::Less)
    }

    /// `list.max()`.
    pub fn max(&self, list: Val<'a>) -> Val<'a> {
        self.extreme("max", list, Ordering::Greater)
    }

    /// `target.includes(wanted)`: whether a list has such an item, or any other value is equal.
    pub fn includes(&self, target: Val<'a>, wanted: Val<'a>) -> Val<'a> {
        self.charge_scan(target);
        let is_wanted = |value| matches!(self.equal(value, wanted), Val::Bool(true));
        match target.items() {
            _ if target.is_error() || wanted.is_error() => {
                self.mismatch("includes", &[target, wanted])
            }
            Some(items) => Val::Bool(self.each(items).any(is_wanted)),
            None => Val::Bool(is_wanted(target)),
        }
    }

    fn extreme(&self, function: &str, list: Val<'a>, better: Ordering) -> Val<'a> {
        self.charge_scan(list);
        let Some(items) = list.items() else { return self.mismatch(function, &[list]) };
        if items.len() == 0 {
            return self.error(format_args!("{function} called on empty list"));
        }
        let mut best = self.item(items, 0);
        for item in self.each(items) {
            if let Val::Error(_) | Val::Null = item {
                return item.refused();
            }
            if matches!(self.order(item, best), Ok(order) if order == better) {
                best = item;
            }
        }
        best
    }
}
