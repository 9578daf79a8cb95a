//! Limits on numbers.
//!
//! The server holds a limit as a float, and cuts it to an integer to meet a value that is written
//! as one. So `minimum: 0.5` accepts `0` but not `0.0`.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::ranges;
use crate::go;
use crate::schema::Float;
use crate::validate::Reason;
use crate::validate::walk::{Site, Validator};

/// The value, if it is a number, as it meets a limit. One that is itself out of range meets a float.
fn operand(limit: f64, subject: &str, site: &Site<'_>, walk: &mut Validator) -> Option<Number> {
    let Value::Number(number) = site.value else { return None };
    match Number::from_f64(limit).is_none_or(|limit| ranges::check(&limit, subject, site, walk)) {
        true => Some(number.clone()),
        false => Number::from_f64(go::to_float(number)),
    }
}

/// An operand as a cause may show it.
fn shown(number: &Number, site: &Site<'_>) -> Value {
    if site.holds_password() { site.shown().clone() } else { number.clone().into() }
}

/// Refuses a number whose order against the limit is one of `refused`.
pub(super) fn limit(
    Float(limit): Float,
    refused: &[Ordering],
    relation: &str,
    site: &Site<'_>,
    walk: &mut Validator,
) {
    let subject =
        if refused[0] == Ordering::Less { "Minimum boundary" } else { "Maximum boundary" };
    let Some(number) = &operand(limit, subject, site, walk) else { return };
    let (order, limit) = match number.as_i64() {
        Some(integer) => (Some(integer.cmp(&go::to_integer(limit))), go::to_integer(limit).into()),
        None => (go::to_float(number).partial_cmp(&limit), Value::from(limit)),
    };
    if order.is_some_and(|order| refused.contains(&order)) {
        walk.should(
            site.at,
            &shown(number, site),
            format_args!("be {relation} {}", go::value(&limit)),
        );
    }
}

pub(super) fn multiple_of(Float(factor): Float, site: &Site<'_>, walk: &mut Validator) {
    let Some(number) = &operand(factor, "MultipleOf", site, walk) else { return };
    let at = site.at;
    let (factor, is_multiple) = match number.as_i64() {
        Some(integer) => {
            let factor = go::to_integer(factor);
            (factor.into(), (factor > 0).then(|| integer % factor == 0))
        }
        None => {
            // The two ways to divide round differently.
            let float = go::to_float(number);
            let times = if factor < 1.0 { 1.0 / factor * float } else { float / factor };
            (Value::from(factor), (factor > 0.0).then(|| go::as_integer(times).is_some()))
        }
    };
    match is_multiple {
        Some(true) => {}
        Some(false) => walk.should(
            at,
            &shown(number, site),
            format_args!("be a multiple of {}", go::value(&factor)),
        ),
        None => {
            let text = go::value(&factor);
            walk.fail(
                Reason::Invalid,
                at,
                &factor,
                format_args!("factor MultipleOf declared for {at} must be positive: {text}"),
            );
        }
    }
}
