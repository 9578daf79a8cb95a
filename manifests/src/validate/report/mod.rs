//! Writes outcomes for programs to read, as they come.

mod json;
mod junit;
mod sarif;

use std::io::{self, Write};

use crdsmith_compiler::Diagnostics;
use serde::Serialize;
use serde_json::ser::Formatter;

pub use self::{json::Json, junit::Junit, sarif::Sarif};
use super::{ObjectOutcome, VerdictCounts};

/// Writes a report in one format. It gets each outcome in order, and then is finished.
pub trait ReportWriter {
    /// Adds one object's outcome.
    fn outcome(&mut self, outcome: &ObjectOutcome) -> io::Result<()>;

    /// `problems` are what is wrong with the inputs, as opposed to the objects in them.
    fn finish(&mut self, problems: &Diagnostics, summary: &VerdictCounts) -> io::Result<()>;
}

/// A JSON array within a document, written an item to a line.
struct Array<W> {
    out: W,
    /// All that comes before the first item, until that is written.
    opening: Option<String>,
}

impl<W: Write> Array<W> {
    /// `before` is the document up to the array.
    fn new(out: W, before: &str) -> Self {
        Self { out, opening: Some(format!("{before}[")) }
    }

    fn push(&mut self, item: &impl Serialize) -> io::Result<()> {
        writeln!(self.out, "{}", self.opening.take().as_deref().unwrap_or(","))?;
        self.write(item)
    }

    /// Ends the array, and starts another as the next entry of the object around it.
    fn follow_with(&mut self, key: &str) {
        let unwritten = self.opening.take().unwrap_or_default();
        self.opening = Some(format!("{unwritten}\n],\n\"{key}\":["));
    }

    /// Ends the array, and the object around it with more entries.
    fn close(&mut self, entries: &[(&str, serde_json::Value)], after: &str) -> io::Result<()> {
        write!(self.out, "{}\n]", self.opening.take().unwrap_or_default())?;
        for (key, value) in entries {
            write!(self.out, ",\n\"{key}\":")?;
            self.write(value)?;
        }
        writeln!(self.out, "}}{after}")?;
        self.out.flush()
    }

    fn write(&mut self, value: &impl Serialize) -> io::Result<()> {
        Ok(value.serialize(&mut serde_json::Serializer::with_formatter(&mut self.out, Inert))?)
    }
}

/// JSON lets DEL and the C1 controls stand unescaped, but a terminal may obey them.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((at, control)) = text.char_indices().find(|(_, c)| c.is_control()) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(control))?;
            text = &text[at + control.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}
