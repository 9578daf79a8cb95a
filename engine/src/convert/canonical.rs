//! One spelling for each JSON value. Annotations and their hashes depend on it, so it never changes.

use std::fmt::Write;

use serde_json::Value;

/// JSON with sorted keys and no spaces, whatever version and features serde_json has.
pub(super) fn canonical(value: &Value) -> String {
    let mut text = String::new();
    write(value, &mut text);
    text
}

pub(super) fn write(value: &Value, out: &mut String) {
    match value {
        Value::Array(items) => write_list(items, out),
        Value::Object(fields) => {
            let sorted = std::collections::BTreeMap::from_iter(fields);
            out.push('{');
            for (index, (key, value)) in sorted.into_iter().enumerate() {
                *out += if index == 0 { "" } else { "," };
                write_text(key, out);
                out.push(':');
                write(value, out);
            }
            out.push('}');
        }
        Value::String(text) => write_text(text, out),
        // Writing to a string cannot fail.
        _ => drop(match value.as_f64() {
            Some(float) if value.is_f64() => write!(out, "{float:?}"),
            _ => write!(out, "{value}"),
        }),
    }
}

pub(super) fn write_list(items: &[Value], out: &mut String) {
    out.push('[');
    for (index, item) in items.iter().enumerate() {
        *out += if index == 0 { "" } else { "," };
        write(item, out);
    }
    out.push(']');
}

fn write_text(text: &str, out: &mut String) {
    out.push('"');
    for letter in text.chars() {
        match letter {
            '"' => *out += "\\\"",
            '\\' => *out += "\\\\",
            '\n' => *out += "\\n",
            ..' ' => *out += &format!("\\u{:04x}", u32::from(letter)),
            _ => out.push(letter),
        }
    }
    out.push('"');
}
