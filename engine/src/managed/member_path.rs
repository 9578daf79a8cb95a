//! A place in an object, by the names that a field set has for each step to it.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use serde_json::Value;

use super::Structure;
use crate::{Object, go};

/// The members from an object's root to one place, such as `f:spec`, `f:ports`, `k:{"port":80}`.
///
/// It prints as the server prints the field of a conflict, less the leading dot:
/// `spec.ports[port=80]`. See `PathElement.String` in structured-merge-diff's `fieldpath`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemberPath(Vec<String>);

impl MemberPath {
    /// The path to a member of the value at this path.
    #[must_use]
    pub fn join(&self, name: &str) -> Self {
        self.names().chain([name]).collect()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The path as a refusal's cause has it, with `[]` for whichever index an item has.
    pub fn without_items(&self) -> String {
        let mut text = String::new();
        for name in self.names() {
            match name.strip_prefix("f:") {
                Some(key) => text.extend([if text.is_empty() { "" } else { "." }, key]),
                None => text.push_str("[]"),
            }
        }
        text
    }

    /// The paths of all the lists and objects in an object, by how they print.
    pub fn of_containers(object: &Value, root: Structure<'_>) -> BTreeMap<String, Self> {
        let (mut found, mut pending) = (BTreeMap::new(), vec![(Self::default(), object, root)]);
        while let Some((path, value, structure)) = pending.pop() {
            let parts = structure.parts(value).into_iter();
            let inner = parts.filter(|(_, part, _)| part.is_array() || part.is_object());
            pending.extend(inner.map(|(name, part, inner)| (path.join(&name), part, inner)));
            found.insert(path.to_string(), path);
        }
        found
    }

    /// Whether this path is `outer`, or leads through it.
    pub fn starts_with(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    /// The value at this path in an object, and its structure.
    pub fn get<'v, 's>(
        &self,
        object: &'v Value,
        root: Structure<'s>,
    ) -> Option<(&'v Value, Structure<'s>)> {
        self.names().try_fold((object, root), |(value, structure), name| {
            match name.strip_prefix("f:") {
                Some(key) => Some((value.get(key)?, structure.field(key))),
                None => Some((&value[position(name, value, structure)?], structure.item())),
            }
        })
    }

    /// Puts a value at this path in an object, and makes the objects and items on the way to it.
    pub fn set(&self, object: &mut Value, root: Structure<'_>, new: Value) {
        let (mut value, mut structure) = (object, root);
        for name in self.names() {
            if let Some(key) = name.strip_prefix("f:") {
                if !value.is_object() {
                    *value = Object::new().into();
                }
                (value, structure) = (&mut value[key], structure.field(key));
                continue;
            }
            let found = position(name, value, structure);
            let mut items = if let Value::Array(items) = value.take() { items } else { Vec::new() };
            let index = found.unwrap_or(items.len());
            items.extend(found.is_none().then(|| named_value(name)));
            *value = items.into();
            (value, structure) = (&mut value[index], structure.item());
        }
        *value = new;
    }
}

/// The keys of an item, or the member of a set, that a member's name holds.
fn named_value(name: &str) -> Value {
    name.get(2..).and_then(crate::json::parse).unwrap_or_default()
}

fn position(name: &str, list: &Value, structure: Structure<'_>) -> Option<usize> {
    let named = named_value(name);
    list.as_array()?.iter().position(|item| structure.is_same_member(item, &named))
}

impl<'a> FromIterator<&'a str> for MemberPath {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        Self(names.into_iter().map(str::to_owned).collect())
    }
}

impl fmt::Display for MemberPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = |value: &Value| value.as_str().map_or_else(|| value.to_string(), go::quote);
        for (depth, name) in self.names().enumerate() {
            if let Some(key) = name.strip_prefix("f:") {
                write!(f, "{}{key}", if depth == 0 { "" } else { "." })?;
                continue;
            }
            f.write_char('[')?;
            match named_value(name) {
                Value::Object(keys) if name.starts_with("k:") => {
                    let keys = keys.iter().map(|(key, value)| format!("{key}={}", scalar(value)));
                    f.write_str(&Vec::from_iter(keys).join(","))?;
                }
                member => write!(f, "={}", scalar(&member))?,
            }
            f.write_char(']')?;
        }
        Ok(())
    }
}
