//! Tells which documents a message must not quote, because they may hold a secret.
//!
//! This goes by a document's words and not by its structure, since the document may not parse, and
//! a password may sit under a misspelt or misplaced key. A wrong guess costs only an excerpt.

use std::sync::Arc;

#[cfg(feature = "cli")]
use super::{Packed, tape::Node};

/// Keys that lead to a secret, whatever the kind around them.
const SECRET_KEYS: [&str; 3] = ["stringData", "secretGenerator", "password"];

/// The kinds whose CRDs have a field of `format: password`.
#[derive(Clone, Default)]
pub(crate) struct PasswordKinds(Arc<[String]>);

#[cfg(feature = "cli")]
impl PasswordKinds {
    pub fn among<'a>(crds: impl IntoIterator<Item = &'a Packed>) -> Self {
        let has_password = |crd: &&Packed| {
            crd.content.as_ref().is_ok_and(|parsed| has_password_format(parsed.node.get()))
        };
        Self(
            crds.into_iter()
                .filter(has_password)
                .filter_map(|crd| crd.names.kind.clone())
                .collect(),
        )
    }
}

#[cfg(feature = "cli")]
fn has_password_format(node: Node<'_>) -> bool {
    node.text_at(&["format"]) == Some("password") || node.items().any(has_password_format)
}

/// Whether a document may be or hold a Secret, or an object of one of `kinds`.
pub(super) fn may_be_in(text: &str, kinds: &PasswordKinds) -> bool {
    let (mut has_kind, mut has_secret_key) = (false, false);
    let (mut has_schema, mut is_list, mut previous) = (false, false, "");
    for word in words(text) {
        if previous.eq_ignore_ascii_case("kind") {
            let kind = word.strip_suffix("List").unwrap_or(word);
            let is_it = |name: &str| name.eq_ignore_ascii_case(kind) || name == word;
            // An alias may stand for any kind.
            if is_it("Secret") || kinds.0.iter().any(|name| is_it(name)) || kind.starts_with('*') {
                return true;
            }
            (has_kind, is_list) = (true, is_list || word == "List");
        }
        has_secret_key |= SECRET_KEYS.contains(&word);
        has_schema |= word == "openAPIV3Schema";
        previous = word;
    }
    // A CRD's schema only names such keys. Text with no kind may be any part of a Secret.
    if has_schema { is_list && has_secret_key } else { has_secret_key || !has_kind }
}

/// The words of YAML or JSON, without punctuation, tags and anchors.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"':=,{}[]\\|>".contains(c));
    words.filter(|word| !word.is_empty() && !word.starts_with(['&', '!', '-']))
}
