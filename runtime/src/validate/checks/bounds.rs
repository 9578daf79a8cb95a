//! Limits on numbers.
//!
//! The server holds a limit as a float, and cuts it to an integer to meet a value that is written
//! as one. So `minimum: 0.5` accepts `0` but not `0.0`.

use std::cmp::Ordering;

use super::super::super::{Value, wire};
use super::super::{Check, Node, Reason, Walk, go};

/// `minimum` or `maximum`.
pub enum Bound {
    /// `minimum`.
    AtLeast(f64),
    /// `minimum` with `exclusiveMinimum`.
    Above(f64),
    /// `maximum`.
    AtMost(f64),
    /// `maximum` with `exclusiveMaximum`.
    Below(f64),
}

impl Check for Bound {
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        let Value::Number(number) = node.value else { return };
        let (Self::AtLeast(limit) | Self::Above(limit) | Self::AtMost(limit) | Self::Below(limit)) =
            *self;
        let (order, limit) = match number.as_i64() {
            Some(integer) => {
                (Some(integer.cmp(&go::to_integer(limit))), go::to_integer(limit).into())
            }
            None => (go::to_float(number).partial_cmp(&limit), Value::from(limit)),
        };
        let relation = match (self, order) {
            (Self::AtLeast(_), Some(Ordering::Less)) => "greater than or equal to",
            (Self::Above(_), Some(Ordering::Less | Ordering::Equal)) => "greater than",
            (Self::AtMost(_), Some(Ordering::Greater)) => "less than or equal to",
            (Self::Below(_), Some(Ordering::Greater | Ordering::Equal)) => "less than",
            _ => return,
        };
        walk.should(node.path, node.value, format_args!("be {relation} {}", go::value(&limit)));
    }
}

/// `multipleOf`.
pub struct MultipleOf(pub f64);

impl Check for MultipleOf {
    #[inline]
    fn check(&self, &Node { value, path, .. }: &Node<'_>, walk: &mut Walk) {
        let Value::Number(number) = value else { return };
        let (factor, is_multiple) = match number.as_i64() {
            Some(integer) => {
                let factor = go::to_integer(self.0);
                (factor.into(), (factor > 0).then(|| integer % factor == 0))
            }
            None => {
                // The two ways to divide round differently.
                let (float, factor) = (go::to_float(number), self.0);
                let times = if factor < 1.0 { 1.0 / factor * float } else { float / factor };
                (Value::from(factor), (factor > 0.0).then(|| wire::as_integer(times).is_some()))
            }
        };
        match is_multiple {
            Some(true) => {}
            Some(false) => {
                walk.should(path, value, format_args!("be a multiple of {}", go::value(&factor)));
            }
            None => {
                let text = go::value(&factor);
                let why =
                    format_args!("factor MultipleOf declared for {path} must be positive: {text}");
                walk.fail(Reason::Invalid, path, &factor, why);
            }
        }
    }
}
