//! Checks patterns, and translates them with the engine's translator.

use crdsmith_engine::pattern;

/// A pattern in Go's syntax as `regex` must be given it, or else why it cannot be used.
pub(crate) fn translate(pattern: &str) -> Result<String, String> {
    let translation = pattern::translate(pattern).map_err(|error| error.to_string())?;
    let problem = match regex_syntax::parse(&translation) {
        Ok(_) => return Ok(translation),
        Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
        Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
        Err(error) => error.to_string(),
    };
    Err(format!("error parsing regexp: {problem}"))
}
