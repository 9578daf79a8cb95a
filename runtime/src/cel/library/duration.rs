//! Durations.

use super::super::super::Duration;
use super::super::{Eval, TextFormat, Type, Val};

impl Type {
    /// A string of format `duration`.
    pub const DURATION: Self = Self::Formatted(TextFormat(read));
}

fn read<'a>(eval: &Eval<'a>, text: &'a str) -> Val<'a> {
    match Duration::nanoseconds(eval.scanned(text)) {
        Some(nanos) => Val::Duration(nanos),
        None => {
            eval.error(format_args!("Invalid duration {text}: unable to parse {text} as duration"))
        }
    }
}

impl<'a> Eval<'a> {
    /// `duration(value)`.
    #[inline]
    pub fn duration(&self, value: Val<'a>) -> Val<'a> {
        self.var(match value {
            Val::Duration(_) => value,
            Val::Str(text) => match Duration::go_nanoseconds(self.scanned(text)) {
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
    #[inline]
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
