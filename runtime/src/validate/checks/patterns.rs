//! `pattern`.

use std::fmt::Display;

use super::super::super::{Value, pattern::Pattern};
use super::super::{Check, Node, Walk};

/// A pattern that a string must hold somewhere.
pub struct Matches(pub &'static Pattern);

impl Check for Matches {
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        let Value::String(text) = node.value else { return };
        let source = self.0.source();
        match self.0.regex() {
            Ok(regex) if regex.is_match(text) => {}
            Ok(_) => walk.should(node.path, node.value, format_args!("match '{source}'")),
            Err(error) => refuse(node, source, error, walk),
        }
    }
}

/// A pattern that the generator could not use, and why. It refuses every string.
pub struct UnusablePattern(pub &'static str, pub &'static str);

impl Check for UnusablePattern {
    #[inline]
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        if node.value.is_string() {
            refuse(node, self.0, &self.1, walk);
        }
    }
}

fn refuse(node: &Node<'_>, source: &str, problem: &dyn Display, walk: &mut Walk) {
    let what = format_args!("match '{source}, but pattern is invalid: {problem}'");
    walk.should(node.path, node.value, what);
}
