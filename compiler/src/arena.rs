//! The memory of compiled CRDs.

use bumpalo::Bump;
use crdsmith_engine::pattern::{self, Pattern};
use crdsmith_engine::schema::{Float, Literal};
use elsa::FrozenMap;
use serde_json::Value;

/// Owns the engine's data for one run, as `static`s own it in generated code.
#[derive(Default)]
pub struct Arena {
    plain: Bump,
    /// By source. A pattern owns its compiled form, which a `Bump` would never free.
    patterns: FrozenMap<String, Box<Result<Pattern, String>>>,
}

impl Arena {
    /// Moves a value into the arena.
    pub fn keep<T: Copy>(&self, value: T) -> &T {
        self.plain.alloc(value)
    }

    /// Copies text into the arena.
    pub fn text(&self, text: &str) -> &str {
        self.plain.alloc_str(text)
    }

    /// Collects items into the arena.
    pub fn list<T: Copy>(&self, items: impl IntoIterator<Item = T>) -> &[T] {
        self.plain.alloc_slice_copy(&Vec::from_iter(items))
    }

    pub(crate) fn texts<'a>(
        &'a self,
        texts: impl IntoIterator<Item = &'a String>,
    ) -> &'a [&'a str] {
        self.list(texts.into_iter().map(String::as_str))
    }

    /// A JSON value as the server has it once it has stored the CRD, where `1.0` becomes `1`.
    pub fn literal(&self, value: &Value) -> Literal<'_> {
        match value {
            Value::Null => Literal::Null,
            Value::Bool(flag) => Literal::Bool(*flag),
            Value::Number(number) => {
                let float = number.as_f64().unwrap_or_default();
                let is_whole = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
                let integer = number.as_i64().or(is_whole.then_some(float as i64));
                integer.map_or(Literal::Number(Float(float)), Literal::Integer)
            }
            Value::String(text) => Literal::Text(self.text(text)),
            Value::Array(items) => {
                Literal::List(self.list(items.iter().map(|it| self.literal(it))))
            }
            Value::Object(entries) => {
                let entries = entries.iter().map(|(key, it)| (self.text(key), self.literal(it)));
                let mut entries = Vec::from_iter(entries);
                entries.sort_by_key(|(key, _)| *key);
                Literal::Object(self.list(entries))
            }
        }
    }

    /// A pattern in Go's syntax, or else why it cannot be used. Each is translated once, and is
    /// compiled only if it is run.
    pub fn pattern(&self, source: &str) -> Result<&Pattern, &str> {
        let known = self.patterns.get(source);
        let result = known.unwrap_or_else(|| {
            self.patterns.insert(source.to_owned(), Box::new(translate(source)))
        });
        result.as_ref().map_err(String::as_str)
    }
}

fn translate(source: &str) -> Result<Pattern, String> {
    let translation = pattern::translate(source).map_err(|error| error.to_string())?;
    let problem = match regex_syntax::parse(&translation) {
        Ok(_) => return Ok(Pattern::owned(source.to_owned(), translation)),
        Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
        Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
        Err(error) => error.to_string(),
    };
    Err(format!("error parsing regexp: {problem}"))
}
