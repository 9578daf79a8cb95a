//! The accessors of timestamps and durations.

use jiff::civil::DateTime;

use super::convert::local;
use crate::cel::{Eval, Instant, Val};

type Part = fn(i64, DateTime) -> i64;

impl<'a> Eval<'a> {
    /// `time.getFullYear()`.
    pub fn full_year(&self, time: Val<'a>) -> Val<'a> {
        self.part("getFullYear", time, None, |year, _| year)
    }

    /// `time.getMonth()`, counted from 0.
    pub fn month(&self, time: Val<'a>) -> Val<'a> {
        self.part("getMonth", time, None, |_, time| time.month() as i64 - 1)
    }

    /// `time.getDayOfYear()`, counted from 0.
    pub fn day_of_year(&self, time: Val<'a>) -> Val<'a> {
        self.part("getDayOfYear", time, None, |_, time| time.day_of_year() as i64 - 1)
    }

    /// `time.getDayOfMonth()`, counted from 0.
    pub fn day_of_month(&self, time: Val<'a>) -> Val<'a> {
        self.part("getDayOfMonth", time, None, |_, time| time.day() as i64 - 1)
    }

    /// `time.getDate()`, counted from 1.
    pub fn date(&self, time: Val<'a>) -> Val<'a> {
        self.part("getDate", time, None, |_, time| time.day() as i64)
    }

    /// `time.getDayOfWeek()`, counted from 0 on Sunday.
    pub fn day_of_week(&self, time: Val<'a>) -> Val<'a> {
        self.part("getDayOfWeek", time, None, |_, time| {
            time.weekday().to_sunday_zero_offset() as i64
        })
    }

    /// `time.getHours()`.
    pub fn hours(&self, time: Val<'a>) -> Val<'a> {
        self.part("getHours", time, Some(3_600_000_000_000), |_, time| time.hour() as i64)
    }

    /// `time.getMinutes()`.
    pub fn minutes(&self, time: Val<'a>) -> Val<'a> {
        self.part("getMinutes", time, Some(60_000_000_000), |_, time| time.minute() as i64)
    }

    /// `time.getSeconds()`.
    pub fn seconds(&self, time: Val<'a>) -> Val<'a> {
        self.part("getSeconds", time, Some(1_000_000_000), |_, time| time.second() as i64)
    }

    /// `time.getMilliseconds()`.
    pub fn milliseconds(&self, time: Val<'a>) -> Val<'a> {
        match time {
            Val::Timestamp(time) => self.at_unit_cost(Val::Int(time.nanos as i64 / 1_000_000)),
            _ => self.part("getMilliseconds", time, Some(1_000_000), |_, _| 0),
        }
    }

    /// A part of a timestamp in UTC, or a whole duration in a `unit` of nanoseconds.
    fn part(&self, function: &str, time: Val<'a>, unit: Option<i64>, part: Part) -> Val<'a> {
        self.at_unit_cost(match (time, unit) {
            (Val::Timestamp(Instant { seconds, .. }), _) => {
                let (year, time) = local(seconds);
                Val::Int(part(year, time))
            }
            (Val::Duration(nanos), Some(unit)) => Val::Int(nanos / unit),
            _ => self.mismatch(function, &[time]),
        })
    }
}
