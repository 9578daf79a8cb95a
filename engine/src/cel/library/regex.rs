//! `matches`, `find` and `findAll`.

use std::borrow::Cow;

use regex::{Regex, RegexBuilder};

use crate::cel::{Eval, Function, Val};
use crate::pattern::{Pattern, translate};

/// A pattern may come from the object, so it gets less room than one that a CRD states.
const SIZE_LIMIT: usize = 10 << 20;
/// The effort that compiling counts as.
const EFFORT: usize = 4096;
/// The effort that each byte of the pattern adds.
const EFFORT_PER_BYTE: usize = 256;

/// A pattern that is ready for use, or the error that it gave.
struct Compiled<'a> {
    source: Val<'a>,
    regex: Result<Cow<'a, Regex>, Val<'a>>,
}

impl<'a> Eval<'a> {
    /// `text.matches(pattern)`, with a pattern that is known only now.
    pub fn matches(&self, text: Val<'a>, pattern: Val<'a>) -> Val<'a> {
        self.search(Function::Matches, text, self.compile(pattern, ""), None)
    }

    /// `matches(text, pattern)`, likewise.
    pub fn matches_globally(&self, text: Val<'a>, pattern: Val<'a>) -> Val<'a> {
        self.search(Function::MatchesGlobally, text, self.compile(pattern, ""), None)
    }

    /// `text.find(pattern)`, likewise.
    pub fn find(&self, text: Val<'a>, pattern: Val<'a>) -> Val<'a> {
        self.search(Function::Find, text, self.compile(pattern, "Illegal regex: "), None)
    }

    /// `text.findAll(pattern, limit)`, likewise.
    pub fn find_all(&self, text: Val<'a>, pattern: Val<'a>, limit: Val<'a>) -> Val<'a> {
        self.search(Function::FindAll, text, self.compile(pattern, "Illegal regex: "), Some(limit))
    }

    /// Any of those, with a pattern that the rule states.
    pub fn search_constant(
        &self,
        function: Function,
        text: Val<'a>,
        pattern: &'a Pattern,
        limit: Option<Val<'a>>,
    ) -> Val<'a> {
        let failed = |error| self.error(format_args!("error parsing regexp: {error}"));
        let regex = pattern.regex().map(Cow::Borrowed).map_err(failed);
        self.search(function, text, Compiled { source: Val::Str(pattern.source()), regex }, limit)
    }

    fn search(
        &self,
        function: Function,
        text: Val<'a>,
        pattern: Compiled<'a>,
        limit: Option<Val<'a>>,
    ) -> Val<'a> {
        let cost = Self::traversal(1 + self.weight(text))
            .saturating_mul(self.weight(pattern.source).div_ceil(4));
        // The server's table of costs lacks the global form, which so gets the flat cost of any call.
        let is_overlooked =
            function == Function::MatchesGlobally && self.release < crate::Release::V1_37;
        self.charge(if is_overlooked { 1 } else { cost });
        let (text, regex) = match (text, pattern.regex) {
            _ if !self.exert(cost) => return Val::HALTED,
            (Val::Str(text), Ok(regex)) => (text, regex),
            (Val::Str(_), Err(error)) => return error,
            _ => return text.refused(),
        };
        match (function, limit) {
            (Function::Find, _) => Val::Str(regex.find(text).map_or("", |found| found.as_str())),
            (Function::FindAll, Some(Val::Int(limit))) => {
                let found =
                    regex.find_iter(text).take(usize::try_from(limit).unwrap_or(usize::MAX));
                Val::List(self.keep_items(&Vec::from_iter(found.map(|it| Val::Str(it.as_str())))))
            }
            (_, Some(limit)) => limit.refused(),
            _ => Val::Bool(regex.is_match(text)),
        }
    }

    /// `prefix` starts the message if the pattern is refused.
    fn compile(&self, source: Val<'a>, prefix: &str) -> Compiled<'a> {
        let failed = |error: &dyn std::fmt::Display| {
            self.error(format_args!("{prefix}error parsing regexp: {error}"))
        };
        let regex = match source {
            Val::Str(text) if self.exert(EFFORT + EFFORT_PER_BYTE * text.len()) => translate(text)
                .map_err(|error| failed(&error))
                .and_then(|translation| self.build(&translation).map_err(|error| failed(&error))),
            _ => Err(source.refused()),
        };
        Compiled { source, regex: regex.map(Cow::Owned) }
    }

    /// Counted repeats make a short pattern large, so effort grows with the room that it takes.
    fn build(&self, translation: &str) -> Result<Regex, regex::Error> {
        let mut room = 64 << 10;
        loop {
            match RegexBuilder::new(translation).size_limit(room).build() {
                Err(regex::Error::CompiledTooBig(_))
                    if room < SIZE_LIMIT && self.exert(room * 4) =>
                {
                    room = SIZE_LIMIT.min(room * 4);
                }
                built => return built,
            }
        }
    }
}
