//! `enum`.
//!
//! The server casts a value to each entry's type before it compares them. So `1.5` matches `1`,
//! and `97` matches `"a"`. Null matches nothing, even where it is listed.

use super::super::super::Value;
use super::super::{Check, Literal, Node, Reason, Walk, go};

/// An `enum` of strings.
pub struct TextEnum(pub &'static [&'static str]);

impl Check for TextEnum {
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        for entry in self.0 {
            if is_text(node.value, entry) {
                return;
            }
        }
        let mut listed = String::new();
        for entry in self.0 {
            list(entry, &mut listed);
        }
        refuse(node, &listed, walk);
    }
}

/// An `enum` of any values.
pub struct Enum(pub &'static [Literal]);

impl Check for Enum {
    #[inline]
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        let is_match = |entry: &Literal| match (entry, node.value) {
            (_, Value::Null) => false,
            (Literal::Text(text), value) => is_text(value, text),
            (Literal::Float(float), Value::Number(number)) => go::to_float(number) == *float,
            (Literal::Integer(integer), Value::Number(number)) if !number.is_i64() => {
                go::to_integer(go::to_float(number)) == *integer
            }
            (entry, value) => entry.to_value() == *value,
        };
        if self.0.iter().any(is_match) {
            return;
        }
        let mut listed = String::new();
        for entry in self.0 {
            match entry {
                Literal::Text(text) => list(text, &mut listed),
                _ => list(&go::json(&entry.to_value()), &mut listed),
            }
        }
        refuse(node, &listed, walk);
    }
}

fn is_text(value: &Value, entry: &str) -> bool {
    match (value, value.as_i64()) {
        (Value::String(text), _) => text == entry,
        (_, Some(code)) => {
            let is_code = (0..=char::MAX as i64).contains(&code);
            let c = if is_code { char::from_u32(code as u32) } else { None };
            c.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]) == entry
        }
        _ => false,
    }
}

fn list(entry: &str, listed: &mut String) {
    *listed += if listed.is_empty() { "" } else { ", " };
    *listed += &go::quote(entry);
}

fn refuse(node: &Node<'_>, listed: &str, walk: &mut Walk) {
    walk.fail(
        Reason::NotSupported,
        node.path,
        node.value,
        format_args!("supported values: {listed}"),
    );
}
