//! `&&`, `||`, `!` and `? :`.
//!
//! `a && b` is compiled to `c.and().of(c.term(a) && c.term(b))`. Rust's own operator skips what
//! need not run, while [`Eval::term`] sets an error aside in case a later operand decides.

use super::{Eval, Val};

/// The innermost `&&` or `||` that is under way.
#[derive(Clone, Copy)]
pub(super) struct Pending<'a> {
    /// The value of an operand that settles the result.
    pub decisive: bool,
    pub error: Option<&'a str>,
}

/// A chain of `&&` or `||` whose operands are being evaluated.
pub struct Junction<'e, 'a> {
    eval: &'e Eval<'a>,
    outer: Pending<'a>,
}

impl<'a> Junction<'_, 'a> {
    /// Ends the chain, given what Rust made of its terms.
    pub fn of(self, result: bool) -> Val<'a> {
        match self.eval.pending.replace(self.outer) {
            Pending { decisive, error: Some(error) } if result != decisive => Val::Error(error),
            _ => Val::Bool(result),
        }
    }
}

impl<'a> Eval<'a> {
    /// Starts a chain of `&&`.
    #[inline]
    pub fn and(&self) -> Junction<'_, 'a> {
        self.junction(false)
    }

    /// Starts a chain of `||`.
    #[inline]
    pub fn or(&self) -> Junction<'_, 'a> {
        self.junction(true)
    }

    pub(super) fn junction(&self, decisive: bool) -> Junction<'_, 'a> {
        Junction { eval: self, outer: self.pending.replace(Pending { decisive, error: None }) }
    }

    /// An operand of the current chain. One that is an error lets the chain go on.
    pub fn term(&self, operand: Val<'a>) -> bool {
        if let Val::Bool(flag) = operand {
            return flag;
        }
        let pending = self.pending.get();
        if let (None, Val::Error(error)) = (pending.error, operand.refused()) {
            self.pending.set(Pending { error: Some(error), ..pending });
        }
        !pending.decisive
    }

    /// `!operand`.
    #[inline]
    pub fn not(&self, operand: Val<'a>) -> Val<'a> {
        self.charge(1);
        match operand {
            Val::Bool(flag) => Val::Bool(!flag),
            _ => operand.refused(),
        }
    }

    /// The result of `? :` when its condition is not a boolean.
    #[inline]
    pub fn undecided(&self, condition: Val<'a>) -> Val<'a> {
        condition.refused()
    }
}
