//! Reads timestamps as Go's layouts do, which are stricter than jiff's parser in most places.

use k8s_openapi::jiff::civil::DateTime;

use super::super::super::validate::go;
use super::super::{Eval, Instant, TextFormat, Type, Val};
use super::convert::EPOCH;

impl Type {
    /// A string of format `date`.
    pub const DATE: Self = Self::Formatted(TextFormat(read_date));
    /// A string of format `date-time`.
    pub const DATE_TIME: Self = Self::Formatted(TextFormat(read_date_time));
}

fn read_date<'a>(eval: &Eval<'a>, text: &'a str) -> Val<'a> {
    match (text.len() == 10).then(|| parse(&format!("{text}T00:00:00Z"))).flatten() {
        Some(time) => Val::Timestamp(time),
        None => eval.error(format_args!("Invalid date formatted string {text}")),
    }
}

fn read_date_time<'a>(eval: &Eval<'a>, text: &'a str) -> Val<'a> {
    if let Some(time) = parse(eval.scanned(text)) {
        return Val::Timestamp(time);
    }
    // The server reports how its last layout failed, which is the one without a zone.
    let mut rest = text;
    let problem = match civil(&mut rest) {
        Some(_) => format!(": extra text: {}", go::quote(rest)),
        None => format!(" as \"2006-01-02T15:04:05\": cannot parse {} as \"T\"", go::quote(rest)),
    };
    let quoted = go::quote(text);
    eval.error(format_args!(
        "Invalid date-time formatted string {text}: parsing time {quoted}{problem}"
    ))
}

impl<'a> Eval<'a> {
    /// `timestamp(value)`.
    #[inline]
    pub fn timestamp(&self, value: Val<'a>) -> Val<'a> {
        self.charge(1);
        within_range(match value {
            Val::Timestamp(_) => return value,
            Val::Int(seconds) => Instant { seconds, nanos: 0, offset: 0 },
            Val::Str(text) => match parse(self.scanned(text)) {
                Some(time) => time,
                None => return self.unconvertible("google.protobuf.Timestamp"),
            },
            _ => return self.mismatch("timestamp", &[value]),
        })
    }

    /// `google.protobuf.Timestamp{seconds: …, nanos: …}`.
    #[inline]
    pub fn timestamp_message(&self, seconds: Val<'a>, nanos: Val<'a>) -> Val<'a> {
        self.charge(40);
        let (Val::Int(seconds), Val::Int(nanos)) = (seconds, nanos) else {
            return self.mismatch("google.protobuf.Timestamp", &[seconds, nanos]);
        };
        within_range(Instant {
            seconds: seconds.saturating_add(nanos.div_euclid(1_000_000_000)),
            nanos: nanos.rem_euclid(1_000_000_000) as i32,
            offset: 0,
        })
    }
}

fn within_range(time: Instant) -> Val<'static> {
    if Instant::RANGE.contains(&time.seconds) {
        Val::Timestamp(time)
    } else {
        Val::Error("timestamp overflow")
    }
}

fn parse(mut rest: &str) -> Option<Instant> {
    let time = civil(&mut rest)?;
    let offset = if rest == "Z" {
        0
    } else {
        let sign = if rest.starts_with('-') { -1 } else { 1 };
        rest = rest.strip_prefix(['+', '-'])?;
        let (hours, minutes) = (number(&mut rest, "", 2, 2)?, number(&mut rest, ":", 2, 2)?);
        if !rest.is_empty() || hours > 24 || minutes > 60 {
            return None;
        }
        sign * (hours * 3600 + minutes * 60)
    };
    let whole = time.with().subsec_nanosecond(0).build().ok()?;
    let seconds = whole.duration_since(EPOCH).as_secs() - offset as i64;
    Some(Instant { seconds, nanos: time.subsec_nanosecond(), offset })
}

/// Takes a date and time without a zone from the start of the text.
fn civil(rest: &mut &str) -> Option<DateTime> {
    let year = number(rest, "", 4, 4)? as i16;
    let (month, day) = (number(rest, "-", 2, 2)? as i8, number(rest, "-", 2, 2)? as i8);
    let hour = number(rest, "T", 1, 2)? as i8;
    let (minute, second) = (number(rest, ":", 2, 2)? as i8, number(rest, ":", 2, 2)? as i8);
    let mut nanos = 0;
    if let Some(mut fraction) = rest.strip_prefix(['.', ',']) {
        let before = fraction.len();
        nanos = number(&mut fraction, "", 1, 9)?;
        nanos *= 10_i32.pow((9 + fraction.len() - before) as u32);
        *rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    DateTime::new(year, month, day, hour, minute, second, nanos).ok()
}

fn number(rest: &mut &str, prefix: &str, fewest: usize, most: usize) -> Option<i32> {
    let text = rest.strip_prefix(prefix)?;
    let (mut length, mut number) = (0, 0);
    while length < most
        && let Some(digit @ b'0'..=b'9') = text.as_bytes().get(length)
    {
        number = number * 10 + (digit - b'0') as i32;
        length += 1;
    }
    *rest = &text[length..];
    (length >= fewest).then_some(number)
}
