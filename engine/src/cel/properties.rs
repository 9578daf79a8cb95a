//! The properties of an object as rules see them, for the generator's checker and the interpreter.
//!
//! This mirrors `WithTypeAndObjectMeta` in apiextensions-apiserver's `schema/cel/model`, and
//! `Escape` and `Unescape` in `k8s.io/apiserver/pkg/cel`.

use std::borrow::Cow;

use serde_json::Value;

use crate::schema::{Schema, Type};
use crate::{Object, entry};

#[rustfmt::skip]
const RESERVED: [&str; 21] = [
    "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function",
    "if", "import", "let", "loop", "package", "namespace", "return", "var", "void", "while",
];
/// What a name cannot hold, and what stands for it. `__` is first, since the others bring more.
const ESCAPES: [(&str, &str); 4] =
    [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];

static TEXT: Schema = Schema { ty: Type::String, ..Schema::ANY };
static METADATA: Schema = Schema {
    ty: Type::Object,
    properties: &[("generateName", &TEXT), ("name", &TEXT)],
    ..Schema::ANY
};
/// What every resource shows its rules, whatever its schema says.
static RESOURCE: Schema = Schema {
    properties: &[("apiVersion", &TEXT), ("kind", &TEXT), ("metadata", &METADATA)],
    ..Schema::ANY
};

/// The schema of the values, if rules take an object of this schema for a map.
pub fn map_values<'a>(object: &Schema<'a>) -> Option<&'a Schema<'a>> {
    object.values().filter(|_| !object.is_root)
}

/// The schema of a property, by its key in the JSON. Rules cannot read one that has none.
pub fn property<'a>(object: &Schema<'a>, key: &str) -> Option<&'a Schema<'a>> {
    // A schema that declares all of the standard fields keeps what else it says of `metadata`.
    if object.is_resource()
        && let Some(standard) = RESOURCE.property(key)
        && !declares_all(object, &RESOURCE)
    {
        return Some(standard);
    }
    object.property(key)
}

/// The value that a name in a rule leads to, with its schema.
pub(super) fn find<'a>(
    object: &'a Object,
    schema: &Schema<'a>,
    name: &str,
) -> Option<(&'a Value, &'a Schema<'a>)> {
    if let Some(values) = map_values(schema) {
        return Some((entry(object, name)?, values));
    }
    let key = unescape(name);
    // A null property counts as absent, while a null in a map is a value.
    Some((entry(object, &key).filter(|value| !value.is_null())?, property(schema, &key)?))
}

/// The schema of the value under a key of a map or of any other object.
pub(super) fn child<'a>(object: &Schema<'a>, key: &str) -> Option<&'a Schema<'a>> {
    map_values(object).or_else(|| property(object, key))
}

fn declares_all(schema: &Schema<'_>, standard: &Schema<'_>) -> bool {
    (standard.properties.iter())
        .all(|(key, inner)| schema.property(key).is_some_and(|own| declares_all(own, inner)))
}

/// A key as rules spell it: `a-b` is `a__dash__b`, and `if` is `__if__`.
pub fn escape(key: &str) -> String {
    if RESERVED.contains(&key) {
        return format!("__{key}__");
    }
    ESCAPES.iter().fold(key.to_owned(), |key, (plain, escaped)| key.replace(plain, escaped))
}

/// The key that a name in a rule stands for.
#[inline]
pub fn unescape(name: &str) -> Cow<'_, str> {
    // Nearly every name is plain, and a search for one byte is the quickest way to tell.
    if name.bytes().any(|byte| byte == b'_') { unescape_each(name) } else { name.into() }
}

#[cold]
fn unescape_each(name: &str) -> Cow<'_, str> {
    let word = name.strip_prefix("__").and_then(|name| name.strip_suffix("__"));
    // Any word, and not just a reserved one: comparing objects looks each key up as if it were
    // a name, and the server then does not find a property called `__a__` either.
    let is_escape = ESCAPES.iter().any(|(_, escaped)| name.starts_with(escaped));
    if let Some(word) = word.filter(|word| !word.is_empty() && !word.contains('_') && !is_escape) {
        return word.into();
    }
    let (mut key, mut rest) = (String::new(), name);
    while let Some(first) = rest.chars().next() {
        let first = &rest[..first.len_utf8()];
        let escape = ESCAPES.into_iter().find(|(_, escaped)| rest.starts_with(escaped));
        let (plain, read) = escape.unwrap_or((first, first));
        key += plain;
        rest = &rest[read.len()..];
    }
    key.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unescaping_undoes_escaping() {
        for (key, name) in [
            ("a_b", "a_b"),
            ("a-b.c/d", "a__dash__b__dot__c__slash__d"),
            ("__a__", "__underscores__a__underscores__"),
            ("_-", "___dash__"),
            ("namespace", "__namespace__"),
        ] {
            assert_eq!((escape(key), unescape(name)), (name.to_owned(), key.into()));
        }
    }
}
