//! Durations.

use crate::cel::{Eval, Val};
use crate::go::duration;

impl<'a> Eval<'a> {
    /// A string of format `duration`.
    pub fn read_duration(&self, text: &'a str) -> Val<'a> {
        match duration::nanoseconds(self.scanned(text)) {
            Some(nanos) => Val::Duration(nanos),
            None => self
                .error(format_args!("Invalid duration {text}: unable to parse {text} as duration")),
        }
    }

    /// `duration(value)`.
    pub fn duration(&self, value: Val<'a>) -> Val<'a> {
        self.at_unit_cost(match value {
            Val::Duration(_) => value,
            Val::Str(text) => match duration::go_nanoseconds(self.scanned(text)) {
                Some(nanos) => Val::Duration(nanos),
                None => self.unconvertible("google.protobuf.Duration"),
            },
            // The server declares this overload, and does not have it.
            Val::Int(_) => {
                Val::Error("type conversion error from 'int' to 'google.protobuf.Duration'")
            }
            _ => self.mismatch("duration", &[value]),
        })
    }

    /// `google.protobuf.Duration{seconds: …, nanos: …}`.
    pub fn duration_message(&self, seconds: Val<'a>, nanos: Val<'a>) -> Val<'a> {
        self.charge(40);
        match (seconds, nanos) {
            (Val::Int(seconds), Val::Int(nanos)) => {
                Val::Duration(seconds.saturating_mul(1_000_000_000).saturating_add(nanos))
            }
            _ => self.mismatch("google.protobuf.Duration", &[seconds, nanos]),
        }
    }
}
