//! `matches`, `find` and `findAll` with a constant pattern.

use super::super::super::pattern::{Pattern, Regex};
use super::super::{Eval, Val};

/// A pattern that is ready for use, or the error that it gave.
pub(super) struct Compiled<'p, 'a> {
    pub source: Val<'a>,
    pub regex: Result<&'p Regex, Val<'a>>,
}

impl<'a> Eval<'a> {
    /// `text.matches(pattern)`.
    #[inline]
    pub fn matches(&self, text: Val<'a>, pattern: &'static Pattern) -> Val<'a> {
        self.matching(text, &self.compiled(pattern), true)
    }

    /// `matches(text, pattern)`, for which the server charges a flat cost.
    #[inline]
    pub fn matches_globally(&self, text: Val<'a>, pattern: &'static Pattern) -> Val<'a> {
        self.matching(text, &self.compiled(pattern), false)
    }

    /// `text.find(pattern)`.
    #[inline]
    pub fn find(&self, text: Val<'a>, pattern: &'static Pattern) -> Val<'a> {
        self.finding(text, &self.compiled(pattern))
    }

    /// `text.findAll(pattern, limit)`. A negative limit is none.
    #[inline]
    pub fn find_all(&self, text: Val<'a>, pattern: &'static Pattern, limit: Val<'a>) -> Val<'a> {
        self.finding_all(text, &self.compiled(pattern), limit)
    }

    fn compiled(&self, pattern: &'static Pattern) -> Compiled<'static, 'a> {
        let regex = match pattern.regex() {
            Ok(regex) => Ok(regex),
            Err(error) => Err(self.error(format_args!("error parsing regexp: {error}"))),
        };
        Compiled { source: Val::Str(pattern.source()), regex }
    }

    /// Charges for a search, and gives what it needs if it may go ahead.
    fn prepare<'p>(
        &self,
        text: Val<'a>,
        pattern: &Compiled<'p, 'a>,
        by_size: bool,
    ) -> Result<(&'a str, &'p Regex), Val<'a>> {
        let cost = Self::traversal(1 + self.weight(text))
            .saturating_mul(self.weight(pattern.source).div_ceil(4));
        self.charge(if by_size { cost } else { 1 });
        match text {
            _ if !self.exert(cost) => Err(Val::HALTED),
            Val::Str(text) => Ok((text, pattern.regex?)),
            _ => Err(text.refused()),
        }
    }

    pub(super) fn matching(
        &self,
        text: Val<'a>,
        pattern: &Compiled<'_, 'a>,
        by_size: bool,
    ) -> Val<'a> {
        match self.prepare(text, pattern, by_size) {
            Ok((text, regex)) => Val::Bool(regex.is_match(text)),
            Err(error) => error,
        }
    }

    #[inline]
    pub(super) fn finding(&self, text: Val<'a>, pattern: &Compiled<'_, 'a>) -> Val<'a> {
        match self.prepare(text, pattern, true) {
            Ok((text, regex)) => Val::Str(regex.find(text).map_or("", |found| found.as_str())),
            Err(error) => error,
        }
    }

    #[inline]
    pub(super) fn finding_all(
        &self,
        text: Val<'a>,
        pattern: &Compiled<'_, 'a>,
        limit: Val<'a>,
    ) -> Val<'a> {
        match (self.prepare(text, pattern, true), limit) {
            (Ok((text, regex)), Val::Int(limit)) => {
                let mut all = Vec::new();
                for found in regex.find_iter(text) {
                    if all.len() as i64 == limit {
                        break;
                    }
                    all.push(Val::Str(found.as_str()));
                }
                Val::List(self.keep_items(&all))
            }
            (Err(error), _) => error,
            _ => limit.refused(),
        }
    }
}
