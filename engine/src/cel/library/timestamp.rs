//! Timestamps, from fields and from conversions.

use super::convert::EPOCH;
use crate::cel::{Eval, Instant, Val};
use crate::go::{self, rfc3339};

impl<'a> Eval<'a> {
    /// A string of format `date`.
    pub fn read_date(&self, text: &'a str) -> Val<'a> {
        match (text.len() == 10).then(|| parse(&format!("{text}T00:00:00Z"))).flatten() {
            Some(time) => Val::Timestamp(time),
            None => self.error(format_args!("Invalid date formatted string {text}")),
        }
    }

    /// A string of format `date-time`.
    pub fn read_date_time(&self, text: &'a str) -> Val<'a> {
        if let Some(time) = parse(self.scanned(text)) {
            return Val::Timestamp(time);
        }
        // The server reports how its last layout failed, which is the one without a zone.
        let mut rest = text.as_bytes();
        let time = rfc3339::civil(&mut rest);
        let rest = go::quote(&text[text.len() - rest.len()..]);
        let problem = if time.is_some() {
            format!(": extra text: {rest}")
        } else {
            format!(" as \"2006-01-02T15:04:05\": cannot parse {rest} as \"T\"")
        };
        let quoted = go::quote(text);
        self.error(format_args!(
            "Invalid date-time formatted string {text}: parsing time {quoted}{problem}"
        ))
    }

    /// `timestamp(value)`.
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

fn parse(text: &str) -> Option<Instant> {
    let (time, offset) = rfc3339::parse(text)?;
    let whole = time.with().subsec_nanosecond(0).build().ok()?;
    let seconds = whole.duration_since(EPOCH).as_secs() - offset as i64;
    Some(Instant { seconds, nanos: time.subsec_nanosecond(), offset })
}
