//! Reads, converts and writes values as Go does, which shows in the server's verdicts and messages.

pub mod duration;
mod print;
pub mod quantity;
pub(crate) mod rfc3339;

pub use self::print::{float, is_printable, json, plain, quote, syntax, type_name, value};

/// Any number as a float.
pub(crate) fn to_float(number: &serde_json::Number) -> f64 {
    number.as_f64().unwrap_or(f64::NAN)
}

/// Go's `int64(float)` on amd64, where whatever is out of range becomes the least integer.
pub(crate) fn to_integer(float: f64) -> i64 {
    if float < i64::MAX as f64 { float as i64 } else { i64::MIN }
}

/// The integer that the server takes a float for, if it takes it for one.
///
/// The test is approximate, as `swag.IsFloat64AJSONInteger` is: `1000000000000.5` passes, and
/// `1e17` does not.
pub fn as_integer(float: f64) -> Option<i64> {
    const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;
    let whole = float.trunc();
    let near = float == whole || (whole > 0.0 && (float - whole) / (float + whole) < 1e-9);
    (near && float.abs() <= LARGEST_EXACT).then_some(whole as i64)
}

/// The number of characters in a text, as `utf8.RuneCountInString` gives it.
pub(crate) fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}
