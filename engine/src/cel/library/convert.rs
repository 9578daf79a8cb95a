//! Conversions between the scalar types, `type` and `dyn`.

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};

use crate::cel::{Eval, Instant, Val};
use crate::go;

pub(super) const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
/// The calendar repeats after this many seconds, which are 400 years.
pub(super) const CYCLE: i64 = 146_097 * 86_400;

impl<'a> Eval<'a> {
    /// `dyn(value)`.
    pub fn dynamic(&self, value: Val<'a>) -> Val<'a> {
        self.at_unit_cost(value)
    }

    /// `type(value)`.
    pub fn type_of(&self, value: Val<'a>) -> Val<'a> {
        self.at_unit_cost(if value.is_error() { value } else { Val::Type(value.type_name()) })
    }

    /// `int(value)`.
    pub fn int(&self, value: Val<'a>) -> Val<'a> {
        self.at_unit_cost(match value {
            Val::Int(number) | Val::Duration(number) => Val::Int(number),
            Val::Uint(number) if number <= i64::MAX as u64 => Val::Int(number as i64),
            Val::Double(number) if number.abs() < i64::MAX as f64 => Val::Int(number as i64),
            Val::Uint(_) | Val::Double(_) => Val::Error("integer overflow"),
            Val::Timestamp(time) => Val::Int(time.seconds),
            Val::Str(text) => match self.scanned(text).parse() {
                Ok(number) => Val::Int(number),
                Err(_) => self.unconvertible("int"),
            },
            _ => self.mismatch("int", &[value]),
        })
    }

    /// `uint(value)`.
    pub fn uint(&self, value: Val<'a>) -> Val<'a> {
        self.at_unit_cost(match value {
            Val::Uint(_) => value,
            Val::Int(number @ 0..) => Val::Uint(number as u64),
            Val::Double(number) if (0.0..u64::MAX as f64).contains(&number) => {
                Val::Uint(number as u64)
            }
            Val::Int(_) | Val::Double(_) => Val::Error("unsigned integer overflow"),
            Val::Str(text) => match self.scanned(text).parse() {
                Ok(number) if !text.starts_with('+') => Val::Uint(number),
                _ => self.unconvertible("uint"),
            },
            _ => self.mismatch("uint", &[value]),
        })
    }

    /// `double(value)`.
    pub fn double(&self, value: Val<'a>) -> Val<'a> {
        self.at_unit_cost(match value {
            Val::Double(_) => value,
            Val::Int(number) => Val::Double(number as f64),
            Val::Uint(number) => Val::Double(number as f64),
            Val::Str(text) => match parse_double(self.scanned(text)) {
                Some(number) => Val::Double(number),
                None => self.unconvertible("double"),
            },
            _ => self.mismatch("double", &[value]),
        })
    }

    /// `bool(value)`.
    pub fn bool(&self, value: Val<'a>) -> Val<'a> {
        self.at_unit_cost(match value {
            Val::Bool(_) => value,
            Val::Str("1" | "t" | "T" | "true" | "True" | "TRUE") => Val::Bool(true),
            Val::Str("0" | "f" | "F" | "false" | "False" | "FALSE") => Val::Bool(false),
            Val::Str(_) => self.unconvertible("bool"),
            _ => self.mismatch("bool", &[value]),
        })
    }

    /// `bytes(value)`.
    pub fn bytes(&self, value: Val<'a>) -> Val<'a> {
        match value {
            Val::Bytes(_) => self.at_unit_cost(value),
            Val::Str(text) => {
                self.charge_traversal(value);
                Val::Bytes(text.as_bytes())
            }
            _ => self.mismatch("bytes", &[value]),
        }
    }

    /// `string(value)`.
    pub fn string(&self, value: Val<'a>) -> Val<'a> {
        self.charge(if let Val::Bytes(bytes) = value { Self::traversal(bytes.len()) } else { 1 });
        self.spelt(value)
    }

    pub(super) fn spelt(&self, value: Val<'a>) -> Val<'a> {
        self.new_text(&match value {
            Val::Str(_) => return value,
            Val::Bytes(bytes) => {
                let invalid = Val::Error("invalid UTF-8 in bytes, cannot convert to string");
                return str::from_utf8(bytes).map_or(invalid, Val::Str);
            }
            Val::Library(address) if address.ty.name.starts_with("net.") => {
                return Val::Str(address.canonical);
            }
            Val::Bool(flag) => format!("{flag}"),
            Val::Int(number) => format!("{number}"),
            Val::Uint(number) => format!("{number}"),
            Val::Double(f64::INFINITY) => "+Inf".to_owned(),
            Val::Double(f64::NEG_INFINITY) => "-Inf".to_owned(),
            Val::Double(number) if number.is_nan() => "NaN".to_owned(),
            Val::Double(number) => go::float(number),
            Val::Duration(nanos) => {
                format!(
                    "{}s",
                    (nanos / 1_000_000_000) as f64 + (nanos % 1_000_000_000) as f64 / 1e9
                )
            }
            Val::Timestamp(time) => rfc3339(time),
            _ => return self.mismatch("string", &[value]),
        })
    }

    /// Text that is about to be parsed at a flat cost, or none once a limit has been passed.
    pub(super) fn scanned(&self, text: &'a str) -> &'a str {
        if self.exert(text.len()) { text } else { "" }
    }

    pub(super) fn unconvertible(&self, to: &str) -> Val<'a> {
        self.error(format_args!("type conversion error from 'string' to '{to}'"))
    }
}

/// The year and the rest of the date and time. An offset can lead past jiff's last year.
pub(super) fn local(seconds: i64) -> (i64, DateTime) {
    let time = EPOCH.saturating_add(SignedDuration::from_secs(seconds.rem_euclid(CYCLE)));
    (time.year() as i64 + seconds.div_euclid(CYCLE) * 400, time)
}

fn rfc3339(Instant { seconds, nanos, offset }: Instant) -> String {
    let (year, time) = local(seconds + offset as i64);
    let (month, day, clock) = (time.month(), time.day(), time.time());
    let mut text = format!("{year:04}-{month:02}-{day:02}T{clock}");
    if nanos != 0 {
        text += format!(".{nanos:09}").trim_end_matches('0');
    }
    let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60);
    match offset {
        0 => text + "Z",
        _ => format!("{text}{sign}{:02}:{:02}", minutes / 60, minutes % 60),
    }
}

/// Go also takes `_` between digits and hexadecimal floats, and refuses an overflow.
fn parse_double(text: &str) -> Option<f64> {
    let text = text.to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    if text == "nan" || unsigned == "inf" || unsigned == "infinity" {
        return text.parse().ok();
    }
    let radix = if unsigned.starts_with("0x") { 16 } else { 10 };
    for (at, _) in unsigned.match_indices('_') {
        let is_digit = |c: char| c.is_digit(radix);
        if !(unsigned[..at].ends_with(is_digit) || &unsigned[..at] == "0x")
            || !unsigned[at + 1..].starts_with(is_digit)
        {
            return None;
        }
    }
    let plain = unsigned.replace('_', "");
    let size = match plain.strip_prefix("0x") {
        Some(hexadecimal) => parse_hexadecimal(hexadecimal)?,
        None if plain.starts_with(['+', '-']) => return None,
        None => plain.parse().ok()?,
    };
    size.is_finite().then_some(sign * size)
}

fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()? as f64 - 4.0 * fraction.len() as f64;
    let half = (exponent / 2.0).floor();
    (!digits.contains('+')).then(|| mantissa as f64 * half.exp2() * (exponent - half).exp2())
}
