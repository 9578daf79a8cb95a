//! Patterns that the generator has translated.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

/// Go allows `\pL{1,1000}`, which is well beyond the default limit of `regex`.
const SIZE_LIMIT: usize = 256 << 20;

/// A pattern that a CRD states. It is compiled on first use, so each needs a `static` of its own.
#[derive(Debug)]
pub struct Pattern {
    source: Cow<'static, str>,
    translation: Cow<'static, str>,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl Pattern {
    /// A pattern that Go and `regex` read alike.
    pub const fn new(source: &'static str) -> Self {
        Self::translated(source, source)
    }

    /// A pattern in Go's syntax, with its translation for `regex`.
    pub const fn translated(source: &'static str, translation: &'static str) -> Self {
        Self {
            source: Cow::Borrowed(source),
            translation: Cow::Borrowed(translation),
            compiled: OnceLock::new(),
        }
    }

    /// As [`Pattern::translated`], for one that is not a constant.
    pub fn owned(source: String, translation: String) -> Self {
        Self { source: source.into(), translation: translation.into(), compiled: OnceLock::new() }
    }

    /// The pattern as the CRD has it.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The pattern as `regex` is given it.
    pub fn translation(&self) -> &str {
        &self.translation
    }

    /// The compiled pattern.
    ///
    /// # Errors
    ///
    /// If that would take more than 256 MiB.
    pub fn regex(&self) -> Result<&Regex, &regex::Error> {
        self.compiled.get_or_init(|| compile(&self.translation)).as_ref()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.source.hash(state);
    }
}

/// Compiles a pattern that has been translated.
pub fn compile(translation: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(translation).size_limit(SIZE_LIMIT).build()
}
