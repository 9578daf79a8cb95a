//! `enum`.
//!
//! The server casts a value to each entry's type before it compares them. So `1.5` matches `1`,
//! and `97` matches `"a"`. Null matches nothing, even where it is listed.

use serde_json::Value;

use crate::go;
use crate::schema::{Float, Literal};
use crate::validate::Reason;
use crate::validate::walk::{Site, Validator};

pub(super) fn check(entries: &[Literal<'_>], site: &Site<'_>, walk: &mut Validator) {
    if entries.iter().any(|entry| is_match(entry, site.value)) {
        return;
    }
    let listed = entries.iter().map(|entry| match entry {
        Literal::Text(text) => go::quote(text),
        _ => go::quote(&go::json(&entry.to_value())),
    });
    walk.fail(
        Reason::NotSupported,
        site.at,
        site.shown(),
        format_args!("supported values: {}", Vec::from_iter(listed).join(", ")),
    );
}

fn is_match(entry: &Literal<'_>, value: &Value) -> bool {
    match (*entry, value) {
        (_, Value::Null) => false,
        (Literal::Text(entry), Value::String(text)) => text == entry,
        // Go casts an integer to the string of that code point.
        (Literal::Text(entry), _) => value.as_i64().is_some_and(|code| {
            let character = u32::try_from(code).ok().and_then(char::from_u32);
            entry.chars().eq([character.unwrap_or(char::REPLACEMENT_CHARACTER)])
        }),
        (Literal::Number(Float(float)), Value::Number(number)) => go::to_float(number) == float,
        (Literal::Integer(integer), Value::Number(number)) if !number.is_i64() => {
            go::to_integer(go::to_float(number)) == integer
        }
        _ => entry.to_value() == *value,
    }
}
