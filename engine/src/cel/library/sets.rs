//! `sets.contains`, `sets.equivalent` and `sets.intersects`.

use crate::cel::{Eval, Val};

impl<'a> Eval<'a> {
    /// `sets.contains(list, sublist)`.
    pub fn sets_contains(&self, list: Val<'a>, sublist: Val<'a>) -> Val<'a> {
        match self.charge_sets("sets.contains", list, sublist, 1) {
            Some(error) => error,
            None => self.covers(list, sublist),
        }
    }

    /// `sets.equivalent(a, b)`.
    pub fn sets_equivalent(&self, a: Val<'a>, b: Val<'a>) -> Val<'a> {
        match self.charge_sets("sets.equivalent", a, b, 2) {
            Some(error) => error,
            None => match self.covers(a, b) {
                Val::Bool(true) => self.covers(b, a),
                other => other,
            },
        }
    }

    /// `sets.intersects(a, b)`.
    pub fn sets_intersects(&self, a: Val<'a>, b: Val<'a>) -> Val<'a> {
        if let Some(error) = self.charge_sets("sets.intersects", a, b, 1) {
            return error;
        }
        let Some(items) = a.items() else { return Val::NO_OVERLOAD };
        Val::Bool(self.each(items).any(|item| matches!(self.is_among(item, b), Val::Bool(true))))
    }

    /// Charges for comparing each pair of items, and gives the error that stops the call, if any.
    fn charge_sets(&self, name: &str, a: Val<'a>, b: Val<'a>, passes: usize) -> Option<Val<'a>> {
        self.charge(1);
        let (Some(left), Some(right)) = (a.items(), b.items()) else {
            return Some(self.mismatch(name, &[a, b]));
        };
        self.charge(left.len().saturating_mul(right.len()).saturating_mul(passes));
        if self.exert(left.len()) { None } else { Some(Val::HALTED) }
    }

    fn covers(&self, list: Val<'a>, sublist: Val<'a>) -> Val<'a> {
        let Some(items) = sublist.items() else { return Val::NO_OVERLOAD };
        let mut results = self.each(items).map(|item| self.is_among(item, list));
        results.find(|result| !matches!(result, Val::Bool(true))).unwrap_or(Val::Bool(true))
    }
}
