//! Resource quantities: `Quantity` in `k8s.io/apiserver/pkg/cel/library`.

use std::cmp::Ordering;

use crate::cel::{Eval, Library, LibraryType, Val};
use crate::go::quantity::{Amount, parse};

const TOO_PRECISE: &str = "quantities of more than 38 significant digits are not supported";

static QUANTITY: LibraryType = LibraryType { name: "kubernetes.Quantity", order: Some(order) };

impl<'a> Eval<'a> {
    /// `quantity(text)`.
    pub fn quantity(&self, text: Val<'a>) -> Val<'a> {
        match self.parsing("quantity", text).map(parse) {
            Ok(Ok(amount)) => self.new_quantity(amount),
            Ok(Err(why)) => Val::Error(why),
            Err(error) => error,
        }
    }

    fn new_quantity(&self, amount: Option<Amount>) -> Val<'a> {
        let Some(amount) = amount else { return Val::Error(TOO_PRECISE) };
        self.new_object(&QUANTITY, &amount.to_string(), "", amount)
    }

    /// `isQuantity(text)`.
    pub fn is_quantity(&self, text: Val<'a>) -> Val<'a> {
        match self.parsing("isQuantity", text) {
            Ok(text) => Val::Bool(parse(text).is_ok()),
            Err(error) => error,
        }
    }

    /// `sign(quantity)`.
    pub fn sign(&self, quantity: Val<'a>) -> Val<'a> {
        self.of_amount("sign", quantity, |amount| Val::Int(amount.sign()))
    }

    /// `quantity.isInteger()`.
    pub fn is_integer(&self, quantity: Val<'a>) -> Val<'a> {
        self.of_amount("isInteger", quantity, |amount| Val::Bool(amount.integer().is_some()))
    }

    /// `quantity.asInteger()`.
    pub fn as_integer(&self, quantity: Val<'a>) -> Val<'a> {
        self.of_amount("asInteger", quantity, |amount| {
            amount.integer().map_or(Val::Error("cannot convert value to integer"), Val::Int)
        })
    }

    /// `quantity.asApproximateFloat()`.
    pub fn as_approximate_float(&self, quantity: Val<'a>) -> Val<'a> {
        self.of_amount("asApproximateFloat", quantity, |amount| Val::Double(amount.approximate()))
    }

    fn of_amount(&self, function: &str, quantity: Val<'a>, get: fn(Amount) -> Val<'a>) -> Val<'a> {
        self.at_unit_cost(quantity.data().map_or_else(|| self.mismatch(function, &[quantity]), get))
    }

    /// `quantity.add(other)`, for a quantity or an integer.
    pub fn quantity_add(&self, quantity: Val<'a>, other: Val<'a>) -> Val<'a> {
        self.combine("add", quantity, other, Some)
    }

    /// `quantity.sub(other)`, for a quantity or an integer.
    pub fn quantity_sub(&self, quantity: Val<'a>, other: Val<'a>) -> Val<'a> {
        self.combine("sub", quantity, other, Amount::negated)
    }

    fn combine(
        &self,
        function: &str,
        left: Val<'a>,
        right: Val<'a>,
        signed: fn(Amount) -> Option<Amount>,
    ) -> Val<'a> {
        let other = match right {
            Val::Int(number) => Some(Amount::from(number)),
            _ => right.data(),
        };
        self.at_unit_cost(match (left.data::<Amount>(), other) {
            (Some(amount), Some(other)) => {
                self.new_quantity(signed(other).and_then(|other| amount.plus(other)))
            }
            _ => self.mismatch(function, &[left, right]),
        })
    }
}

fn order(a: &Library<'_>, b: &Library<'_>) -> Ordering {
    match (a.data.downcast_ref::<Amount>(), b.data.downcast_ref::<Amount>()) {
        (Some(a), Some(b)) => a.compare(*b),
        _ => Ordering::Equal,
    }
}
