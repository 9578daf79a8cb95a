//! `Debug` for generated structs, without the absent fields that would be most of it.

use std::fmt::{self, Debug, Display};

use super::write::Sink;
use super::{Struct, View, Writer};

/// Formats a struct. `names` has a word for each of `values`, in the order of [`Struct::write`].
///
/// # Errors
///
/// If the formatter fails.
pub fn debug(
    f: &mut fmt::Formatter<'_>,
    fields: &dyn Struct,
    name: &str,
    names: &str,
    values: &[&dyn Debug],
) -> fmt::Result {
    let mut presence = Presence(Vec::new());
    fields.write(&mut Writer::with_absent(&mut presence));
    let mut out = f.debug_struct(name);
    for ((name, value), is_present) in names.split_whitespace().zip(values).zip(presence.0) {
        if is_present {
            out.field(name.trim_start_matches("r#"), value);
        }
    }
    if !fields.unknown_fields().is_empty() {
        out.field("unknown_fields", fields.unknown_fields());
    }
    out.finish()
}

/// Whether each field has a value.
struct Presence(Vec<bool>);

impl Sink for Presence {
    fn entry(&mut self, _: &str, value: &View<'_>) {
        self.0.push(!matches!(value, View::Absent));
    }

    fn fail(&mut self, _: &dyn Display) {
        self.0.push(true);
    }
}
