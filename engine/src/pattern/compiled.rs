//! Patterns that the generator has translated.

use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

/// Go allows `\pL{1,1000}`, which is well beyond the default limit of `regex`.
const SIZE_LIMIT: usize = 256 << 20;

/// A constant pattern, which is compiled on first use. Each needs a `static` of its own.
pub struct Pattern {
    source: &'static str,
    translation: &'static str,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl Pattern {
    /// A pattern that Go and `regex` read alike.
    pub const fn new(source: &'static str) -> Self {
        Self::translated(source, source)
    }

    /// A pattern in Go's syntax, with its translation for `regex`.
    pub const fn translated(source: &'static str, translation: &'static str) -> Self {
        Self { source, translation, compiled: OnceLock::new() }
    }

    /// The pattern as the CRD has it.
    pub fn source(&self) -> &'static str {
        self.source
    }

    /// The compiled pattern. This fails only if that would take more than 256 MiB.
    pub fn regex(&self) -> Result<&Regex, &regex::Error> {
        self.compiled.get_or_init(|| compile(self.translation)).as_ref()
    }
}

/// Compiles a pattern that has been translated.
pub fn compile(translation: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(translation).size_limit(SIZE_LIMIT).build()
}
