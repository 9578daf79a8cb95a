//! `matches`, `find` and `findAll` with a pattern that is known only when the rule runs.

use regex::RegexBuilder;

use super::super::super::pattern::translate;
use super::super::{Eval, Val};
use super::regex::Compiled;

/// The pattern may come from the object, so it gets less room than one that a CRD states.
const SIZE_LIMIT: usize = 10 << 20;
/// The effort that compiling counts as, and that each byte of the pattern adds.
const EFFORT: (usize, usize) = (4096, 256);

impl<'a> Eval<'a> {
    /// `text.matches(pattern)`.
    pub fn matches_dynamic(&self, text: Val<'a>, pattern: Val<'a>) -> Val<'a> {
        self.compiling(pattern, "", &|pattern| self.matching(text, pattern, true))
    }

    /// `matches(text, pattern)`.
    pub fn matches_globally_dynamic(&self, text: Val<'a>, pattern: Val<'a>) -> Val<'a> {
        self.compiling(pattern, "", &|pattern| self.matching(text, pattern, false))
    }

    /// `text.find(pattern)`.
    pub fn find_dynamic(&self, text: Val<'a>, pattern: Val<'a>) -> Val<'a> {
        self.compiling(pattern, "Illegal regex: ", &|pattern| self.finding(text, pattern))
    }

    /// `text.findAll(pattern, limit)`. A negative limit is none.
    pub fn find_all_dynamic(&self, text: Val<'a>, pattern: Val<'a>, limit: Val<'a>) -> Val<'a> {
        self.compiling(pattern, "Illegal regex: ", &|pattern| {
            self.finding_all(text, pattern, limit)
        })
    }

    fn compiling(
        &self,
        source: Val<'a>,
        prefix: &str,
        search: &dyn Fn(&Compiled<'_, 'a>) -> Val<'a>,
    ) -> Val<'a> {
        let failed = |error: &dyn std::fmt::Display| {
            self.error(format_args!("{prefix}error parsing regexp: {error}"))
        };
        let regex = match source {
            Val::Str(text) if self.exert(EFFORT.0 + EFFORT.1 * text.len()) => {
                translate(text).map_err(|error| failed(&error)).and_then(|translation| {
                    // Counted repeats make a short pattern large, so effort grows with the room.
                    let mut room = 64 << 10;
                    loop {
                        match RegexBuilder::new(&translation).size_limit(room).build() {
                            Err(regex::Error::CompiledTooBig(_))
                                if room < SIZE_LIMIT && self.exert(room * 4) =>
                            {
                                room = SIZE_LIMIT.min(room * 4);
                            }
                            built => break built.map_err(|error| failed(&error)),
                        }
                    }
                })
            }
            _ => Err(source.refused()),
        };
        search(&Compiled { source, regex: regex.as_ref().map_err(|error| *error) })
    }
}
