//! `slice`, `flatten`, `reverse`, `lists.range`, `distinct`, `sort` and `sortBy`: version 3 of
//! cel-go's `ext/lists.go`. Each makes a plain list, even from a set.

use std::cmp::Ordering;

use crate::cel::access::LIST_COST;
use crate::cel::value::Items;
use crate::cel::{Eval, Val};

/// The server reckons the cost of some calls by reading an argument as a list, even if it is not.
const NOT_A_LIST: &str =
    "interface conversion: *types.Err is not traits.Lister: missing method Add";

impl<'a> Eval<'a> {
    /// `list.slice(start, end)`.
    pub fn slice(&self, list: Val<'a>, start: Val<'a>, end: Val<'a>) -> Val<'a> {
        let (Some(items), Val::Int(from), Val::Int(to)) = (list.items(), start, end) else {
            return self.at_list_cost(self.mismatch("slice", &[list, start, end]));
        };
        let refuse = |why: &str| self.error(format_args!("cannot slice({from}, {to}), {why}"));
        self.at_list_cost(if from < 0 || to < 0 {
            refuse("negative indexes not supported")
        } else if from > to {
            refuse("start index must be less than or equal to end index")
        } else if to > items.len() as i64 {
            refuse(&format!("list is length {}", items.len()))
        } else {
            self.collect((from as usize..to as usize).map(|index| self.item(items, index)))
        })
    }

    /// `list.reverse()`.
    pub fn reverse(&self, list: Val<'a>) -> Val<'a> {
        self.at_list_cost(match list.items() {
            Some(items) => self.collect(self.each(items).rev()),
            None => self.mismatch("reverse", &[list]),
        })
    }

    /// `lists.range(count)`.
    pub fn numbers_below(&self, count: Val<'a>) -> Val<'a> {
        let Val::Int(count) = count else {
            return self.at_list_cost(self.mismatch("lists.range", &[count]));
        };
        // Charging comes first, since the count may be far more than memory can hold.
        let count = usize::try_from(count.max(0)).unwrap_or(usize::MAX);
        self.charge_list(1.0, count);
        self.collect((0..count).map(|number| Val::Int(number as i64)))
    }

    /// `list.flatten(depth)`.
    pub fn flatten(&self, list: Val<'a>, depth: Val<'a>) -> Val<'a> {
        let (Some(items), Val::Int(depth)) = (list.items(), depth) else {
            return self.at_list_cost(self.mismatch("flatten", &[list, depth]));
        };
        self.charge_list(depth as f64, items.len());
        if depth < 0 {
            return Val::Error("level must be non-negative");
        }
        let mut flat = Vec::new();
        self.flatten_into(&mut flat, items, depth);
        self.collect(flat.into_iter())
    }

    /// The server charges only for the outer list, so the inner ones count as effort.
    fn flatten_into(&self, flat: &mut Vec<Val<'a>>, items: Items<'a>, depth: i64) {
        for item in self.each(items).take_while(|_| self.exert(size_of::<Val<'_>>())) {
            match item.items() {
                Some(inner) if depth > 0 => self.flatten_into(flat, inner, depth - 1),
                _ => flat.push(item),
            }
        }
    }

    /// `list.distinct()`, which keeps the first of equal items.
    pub fn distinct(&self, list: Val<'a>) -> Val<'a> {
        let items = match self.charge_pairs("distinct", list) {
            Ok(items) => items,
            Err(result) => return result,
        };
        let mut kept = Vec::new();
        for item in self.each(items) {
            if !kept.iter().any(|other| matches!(self.equal(item, *other), Val::Bool(true))) {
                kept.push(item);
            }
        }
        self.collect(kept.into_iter())
    }

    /// `list.sort()`.
    pub fn sort(&self, list: Val<'a>) -> Val<'a> {
        self.sort_by_keys(list, list)
    }

    /// The items of `list` in the order of `keys`, which has one for each.
    ///
    /// Go sorts up to 12 items by insertion, as here. In a longer list it may leave those with
    /// equal keys in another order.
    pub(in crate::cel) fn sort_by_keys(&self, list: Val<'a>, keys: Val<'a>) -> Val<'a> {
        let keys = match (self.charge_pairs("sort", keys), list.items()) {
            (Ok(keys), Some(items)) => Vec::from_iter(self.each(keys).zip(self.each(items))),
            (Ok(_), None) => return list.refused(),
            (Err(result), _) => return result,
        };
        let (first, mut pairs) = (keys[0].0, keys);
        if self.order(first, first).is_err() && !matches!(first, Val::Double(_)) {
            return Val::Error("list elements must be comparable");
        }
        if pairs.iter().any(|(key, _)| key.type_name() != first.type_name()) {
            return Val::Error("list elements must have the same type");
        }
        // The cost has paid for every pair, and the standard sorts may panic at a NaN.
        for next in 1..pairs.len() {
            let key = pairs[next].0;
            let is_before =
                |(other, _): &&(_, _)| matches!(self.order(key, *other), Ok(Ordering::Less));
            let passed = pairs[..next].iter().rev().take_while(is_before).count();
            pairs[next - passed..=next].rotate_right(1);
        }
        self.collect(pairs.into_iter().map(|(_, item)| item))
    }

    /// Charges for comparing every item of a list with every other. Gives the items, or else the
    /// call's result if there is nothing to compare.
    fn charge_pairs(&self, function: &str, list: Val<'a>) -> Result<Items<'a>, Val<'a>> {
        let items = match (list, list.items()) {
            (_, Some(items)) => items,
            (Val::Error(_), _) => return Err(self.crash(NOT_A_LIST)),
            _ => return Err(self.mismatch(function, &[list])),
        };
        let is_text = matches!(self.each(items).next(), Some(Val::Str(_) | Val::Bytes(_)));
        self.charge_list(if is_text { 2.1 } else { 2.0 }, items.len().saturating_pow(2));
        match items.len() {
            _ if self.halted() => Err(Val::HALTED),
            0 => Err(list),
            _ => Ok(items),
        }
    }

    /// Charges for a call that makes a list, and for `size` steps that each cost `factor`.
    fn charge_list(&self, factor: f64, size: usize) {
        self.charge(((size as f64 * factor) as usize).saturating_add(1 + LIST_COST));
    }

    /// Charges by the size of a call's result, and passes that on.
    fn at_list_cost(&self, result: Val<'a>) -> Val<'a> {
        self.charge_list(1.0, self.weight(result));
        result
    }

    fn collect(&self, items: impl ExactSizeIterator<Item = Val<'a>>) -> Val<'a> {
        match self.exert(items.len().saturating_mul(size_of::<Val<'_>>())) {
            true => Val::List(self.arena.alloc_slice_fill_iter(items)),
            false => Val::HALTED,
        }
    }
}
