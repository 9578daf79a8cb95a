//! What the libraries that add a type have in common.

use std::{any::Any, cmp::Ordering};

use crate::cel::{Eval, Library, LibraryType, Val};

impl<'a> Val<'a> {
    /// What a library keeps in one of its values. Each keeps a type of its own.
    pub(super) fn data<T: Any + Copy>(self) -> Option<T> {
        match self {
            Self::Library(value) => value.data.downcast_ref().copied(),
            _ => None,
        }
    }
}

impl<'a> Eval<'a> {
    pub(super) fn new_object<T: Any + Copy>(
        &self,
        ty: &'static LibraryType,
        canonical: &str,
        source: &'a str,
        data: T,
    ) -> Val<'a> {
        let (canonical, data) = (self.keep(canonical), &*self.arena.alloc(data));
        if self.halted() {
            return Val::HALTED;
        }
        Val::Library(self.arena.alloc(Library { ty, canonical, source, data }))
    }

    /// Charges for parsing a function's argument, and gives its text.
    pub(super) fn parsing(&self, function: &str, text: Val<'a>) -> Result<&'a str, Val<'a>> {
        self.charge_traversal(text);
        match text {
            _ if self.halted() => Err(Val::HALTED),
            Val::Str(text) => Ok(text),
            _ => Err(self.mismatch(function, &[text])),
        }
    }

    /// `left.compareTo(right)`.
    pub fn compare_to(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.comparing("compareTo", left, right, |order| Val::Int(order as i64))
    }

    /// `left.isLessThan(right)`.
    pub fn is_less_than(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.comparing("isLessThan", left, right, |order| Val::Bool(order.is_lt()))
    }

    /// `left.isGreaterThan(right)`.
    pub fn is_greater_than(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.comparing("isGreaterThan", left, right, |order| Val::Bool(order.is_gt()))
    }

    fn comparing(
        &self,
        function: &str,
        left: Val<'a>,
        right: Val<'a>,
        result: fn(Ordering) -> Val<'a>,
    ) -> Val<'a> {
        if let (Val::Library(a), Val::Library(b)) = (left, right)
            && let Some(order) = a.ty.order
            && a.ty.name == b.ty.name
            && self.exert(a.canonical.len() + b.canonical.len())
        {
            return self.at_unit_cost(result(order(a, b)));
        }
        self.mismatch(function, &[left, right])
    }
}
