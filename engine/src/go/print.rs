//! Writes values as Go's `fmt` and `encoding/json` do.

use std::fmt::Write;

use serde_json::Value;

use super::to_float;
use crate::Object;

/// The entries in order of key, even where serde_json's `preserve_order` is on.
fn sorted(entries: &Object) -> Vec<(&String, &Value)> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries
}

/// Go's `%T` for decoded JSON.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "<nil>",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_i64() => "int64",
        Value::Number(_) => "float64",
        Value::String(_) => "string",
        Value::Array(_) => "[]interface {}",
        Value::Object(_) => "map[string]interface {}",
    }
}

/// Go's `%v` for decoded JSON.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(plain)).join(" ")),
        Value::Object(entries) => {
            let entries = sorted(entries).into_iter();
            let words = entries.map(|(key, value)| format!("{key}:{}", plain(value)));
            format!("map[{}]", Vec::from_iter(words).join(" "))
        }
        _ => self::value(value),
    }
}

/// A value as it appears after `Invalid value:`, in apimachinery's `field.Error.ErrorBody`.
pub fn value(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Number(number) if !number.is_i64() => float(to_float(number)),
        _ => json(value),
    }
}

/// Go's `%#v` for decoded JSON, which is how 1.33 shows a list or an object.
pub fn syntax(value: &Value) -> String {
    let parts: Vec<_> = match value {
        Value::Null => return "interface {}(nil)".to_owned(),
        Value::Array(items) => items.iter().map(syntax).collect(),
        Value::Object(entries) => {
            let entries = sorted(entries).into_iter();
            entries.map(|(key, value)| format!("{}:{}", quote(key), syntax(value))).collect()
        }
        _ => return self::value(value),
    };
    format!("{}{{{}}}", type_name(value), parts.join(", "))
}

/// Go's `%q`.
pub fn quote(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        let code = c as u32;
        let _ = match c {
            '"' | '\\' => write!(out, "\\{c}"),
            '\x07'..='\r' => write!(out, "\\{}", b"abtnvfr"[code as usize - 7] as char),
            '\0'..='\x1f' | '\x7f' => write!(out, "\\x{code:02x}"),
            _ if is_printable(c) => out.write_char(c),
            '\0'..='\u{ffff}' => write!(out, "\\u{code:04x}"),
            _ => write!(out, "\\U{code:08x}"),
        };
    }
    out + "\""
}

/// False for spaces other than the plain one, and for control, format and private characters.
pub fn is_printable(c: char) -> bool {
    !matches!(c, '\0'..='\x1f' | '\x7f'..='\u{a0}' | '\u{ad}' | '\u{1680}' | '\u{2000}'..='\u{200f}'
        | '\u{2028}'..='\u{202f}' | '\u{205f}'..='\u{206f}' | '\u{3000}' | '\u{e000}'..='\u{f8ff}'
        | '\u{feff}' | '\u{fff0}'..='\u{fffb}' | '\u{fffe}' | '\u{ffff}' | '\u{e01f0}'..)
}

/// Go's `%v` for a finite float: the shortest digits, with an exponent outside 0.0001 to 999999.
pub fn float(float: f64) -> String {
    let size = float.abs();
    if size == 0.0 || (1e-4..1e6).contains(&size) {
        return format!("{float}");
    }
    let mut text = with_exponent(float);
    if matches!(text.as_bytes()[text.len() - 2], b'+' | b'-') {
        text.insert(text.len() - 1, '0');
    }
    text
}

fn with_exponent(float: f64) -> String {
    let mut text = format!("{float:e}");
    // Where two last digits are equally near, Go takes the even one, as a fixed precision does.
    for precision in [15, 16] {
        let even = format!("{float:.precision$e}");
        if even.len() == text.len() && even.parse() == Ok(float) {
            text = even;
        }
    }
    if float.abs() >= 1.0 { text.replace('e', "e+") } else { text }
}

/// Go's `json.Marshal`: keys in order, whole floats without a fraction, and HTML escaped.
pub fn json(value: &Value) -> String {
    let mut out = String::new();
    let _ = write_json(value, &mut out);
    out
}

fn write_json(value: &Value, out: &mut String) -> std::fmt::Result {
    match value {
        Value::Number(number) if !number.is_i64() => match to_float(number) {
            float if float == 0.0 || (1e-6..1e21).contains(&float.abs()) => write!(out, "{float}"),
            float => out.write_str(&with_exponent(float)),
        },
        Value::String(text) => write_json_string(text, out),
        Value::Array(items) => {
            let mut separator = "";
            out.push('[');
            for item in items {
                *out += separator;
                write_json(item, out)?;
                separator = ",";
            }
            out.write_char(']')
        }
        Value::Object(entries) => write_json_object(entries, out),
        _ => write!(out, "{value}"),
    }
}

fn write_json_object(entries: &Object, out: &mut String) -> std::fmt::Result {
    let mut separator = "";
    out.push('{');
    for (key, value) in sorted(entries) {
        *out += separator;
        write_json_string(key, out)?;
        out.push(':');
        write_json(value, out)?;
        separator = ",";
    }
    out.write_char('}')
}

fn write_json_string(text: &str, out: &mut String) -> std::fmt::Result {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => write!(out, "\\{c}")?,
            '\x08'..='\n' | '\x0c' | '\r' => {
                write!(out, "\\{}", b"btn fr"[c as usize - 8] as char)?
            }
            '\0'..='\x1f' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                write!(out, "\\u{:04x}", c as u32)?
            }
            _ => out.push(c),
        }
    }
    out.write_char('"')
}
