//! Reads an unquoted scalar as kubectl does: by YAML 1.1, and then as the JSON that it sends.

use serde_json::{Number, Value};

/// What an unquoted scalar stands for.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum PlainScalar {
    Null,
    Bool(bool),
    Number(Number),
    /// `.inf` or `.nan`, which JSON cannot hold.
    NotFinite,
    /// A string. That includes dates and times.
    Text,
}

impl PlainScalar {
    pub fn is_null(text: &str) -> bool {
        matches!(text, "" | "~" | "null" | "Null" | "NULL")
    }

    pub fn resolve(text: &str) -> Self {
        match text {
            _ if Self::is_null(text) => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
                Self::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False"
            | "FALSE" => Self::Bool(false),
            ".nan" | ".NaN" | ".NAN" => Self::NotFinite,
            _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => Self::Text,
            _ if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") => Self::NotFinite,
            _ => number(text).map_or(Self::Text, Self::Number),
        }
    }

    pub fn into_value(self, text: &str) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => value.into(),
            Self::Number(number) => number.into(),
            Self::NotFinite | Self::Text => text.into(),
        }
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn number(text: &str) -> Option<Number> {
    // Underscores may stand anywhere, except after a leading point, where they must join digits.
    let joins_digits = |(at, _): (usize, &str)| {
        [at - 1, at + 1].iter().all(|at| text.as_bytes().get(*at).is_some_and(u8::is_ascii_digit))
    };
    if text.starts_with('.') && !text.match_indices('_').all(joins_digits) {
        return None;
    }
    let text = text.replace('_', "");
    let magnitude = unsigned(&text);
    let (radix, digits) = match magnitude.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &magnitude[2..]),
        [b'0', b'o' | b'O', ..] => (8, &magnitude[2..]),
        [b'0', b'b' | b'B', ..] => (2, &magnitude[2..]),
        [b'0', ..] => (8, magnitude),
        _ => (10, magnitude),
    };
    if let (Ok(whole), false) = (u64::from_str_radix(digits, radix), digits.starts_with('+')) {
        let signed = i128::from(whole) * if text.starts_with('-') { -1 } else { 1 };
        // The server has no integers beyond 64 signed bits.
        return i64::try_from(signed).map(Number::from).ok().or(Number::from_f64(signed as f64));
    }
    // Rust's `inf` and `nan` are not finite, and so are text, as is a number out of range.
    let float: f64 = text.parse().ok()?;
    // JSON has one kind of number, and `1.0` is sent as `1`.
    let whole = (float.fract() == 0.0).then(|| float.to_string().parse::<i64>().ok()).flatten();
    whole.map(Number::from).or(Number::from_f64(float))
}
