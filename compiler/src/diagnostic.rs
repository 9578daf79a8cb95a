//! Errors and warnings, gathered so that one run reports them all.

use std::{fmt, path::Path};

/// Whether a problem stops generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Nothing is written.
    Error,
    /// The meaning was clear, and generation went on.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// Where a problem is, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Place {
    /// The file, or the name of another source such as `<stdin>`.
    pub file: Option<String>,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The column in characters, counted from 1.
    pub column: Option<usize>,
    /// The text of that line.
    pub source_line: Option<String>,
    /// The CRD's kind.
    pub kind: Option<String>,
    /// The CRD's version.
    pub version: Option<String>,
    /// The path within the CRD.
    pub path: Option<String>,
}

impl Place {
    /// The same place, without the text of its line.
    #[doc(hidden)]
    #[must_use]
    pub fn unquoted(self) -> Self {
        Self { source_line: None, ..self }
    }

    /// A whole file.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self { file: Some(path.as_ref().display().to_string()), ..Self::default() }
    }

    /// The kind, version and path as one phrase, if any is known.
    pub fn subject(&self) -> Option<String> {
        let at = if self.kind.is_some() || self.version.is_some() { "at " } else { "" };
        let path = self.path.as_ref().map(|path| format!("{at}{path}"));
        let words: Vec<_> =
            [&self.kind, &self.version, &path].into_iter().flatten().map(String::as_str).collect();
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// An error here.
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self, Severity::Error, message.into())
    }

    /// A warning here.
    pub fn warning(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self, Severity::Warning, message.into())
    }
}

/// One problem.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Where it is.
    pub place: Box<Place>,
    /// Whether it stops generation.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Whether the cause is a Helm template that has not been rendered.
    pub(crate) is_about_template: bool,
}

impl Diagnostic {
    /// The same problem, reported at another place.
    #[doc(hidden)]
    #[must_use]
    pub fn moved_to(self, place: Place) -> Self {
        Self { place: place.into(), ..self }
    }

    fn new(place: Place, severity: Severity, message: String) -> Self {
        Self { place: Box::new(place), severity, message, help: None, is_about_template: false }
    }

    /// Adds what to do about the problem.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Adds the closest of `known` to a misspelt word as help, or else lists them.
    #[must_use]
    #[doc(hidden)]
    pub fn suggest<S: AsRef<str>>(self, word: &str, known: impl IntoIterator<Item = S>) -> Self {
        const MOST_LISTED: usize = 12;
        let mut known: Vec<_> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
        known.sort();
        known.dedup();
        let likeness =
            |name: &String| strsim::jaro_winkler(&word.to_lowercase(), &name.to_lowercase());
        let closest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        match closest {
            Some(name) if likeness(name) > 0.8 => self.help(format!("did you mean `{name}`?")),
            Some(_) => {
                let more = if known.len() > MOST_LISTED { ", …" } else { "" };
                known.truncate(MOST_LISTED);
                self.help(format!("use one of `{}`{more}", known.join("`, `")))
            }
            None => self.help("remove it"),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.place.file, self.place.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        f.write_str(&self.message)?;
        if let Some(subject) = self.place.subject() {
            write!(f, "\n  in {subject}")?;
        }
        if let Some(help) = &self.help {
            write!(f, "\n  help: {help}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// Text that cannot steer a terminal: control characters other than line breaks are spelt out.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if steers(character) {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}

/// As [`printable`] for JSON text, which still reads as the same value.
pub fn printable_json(json: &str) -> String {
    let mut printable = String::with_capacity(json.len());
    for character in json.chars() {
        match steers(character) {
            true => printable += &format!("\\u{:04x}", u32::from(character)),
            false => printable.push(character),
        }
    }
    printable
}

/// Whether it is a control character other than a line break, or one that reorders or splits a line.
fn steers(character: char) -> bool {
    let is_mark = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}');
    let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (character.is_control() || is_mark || reorders) && character != '\n'
}

/// As [`printable`], and line breaks are spelt out too.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// The problems of one run.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Records a problem.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// Every problem.
    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.0.iter()
    }

    /// Whether any problem is an error.
    pub fn has_errors(&self) -> bool {
        self.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Makes an error of each warning.
    #[doc(hidden)]
    pub fn deny_warnings(&mut self) {
        self.0.iter_mut().for_each(|diagnostic| diagnostic.severity = Severity::Error);
    }

    /// Splits the errors from the warnings, and keeps the order of each.
    #[doc(hidden)]
    pub fn into_errors_and_warnings(self) -> (Self, Self) {
        let (errors, warnings) = self.into_iter().partition(|it| it.severity == Severity::Error);
        (Self(errors), Self(warnings))
    }

    /// Puts the problems in order of place, each once.
    #[doc(hidden)]
    pub fn sort(&mut self) {
        self.0.sort();
        self.0.dedup();
    }

    /// Ends a stage: puts the problems in order of place, and returns them if one is an error.
    #[doc(hidden)]
    pub fn stop_on_error(&mut self) -> Result<(), Self> {
        self.sort();
        if self.has_errors() { Err(std::mem::take(self)) } else { Ok(()) }
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        self.0.extend(diagnostics);
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(Vec::from_iter(diagnostics))
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            write!(f, "{separator}{}: {diagnostic}", diagnostic.severity)?;
        }
        Ok(())
    }
}

/// The same text as `Display`, since `unwrap` and `?` in `main` print this form.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}
