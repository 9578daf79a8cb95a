//! Changes to text: a prefix or a suffix, and splitting or joining at a separator.
//!
//! Each gives nothing for a value that does not have the form that it expects. The value is then carried.

use serde_json::Value;

use super::change::cast;
use crate::schema::Type;

/// What one version puts around a value that both versions hold, as `Gi` in `"20Gi"`.
#[derive(Clone, Copy, Debug)]
pub struct Affixes<'a> {
    /// The text before the value.
    pub prefix: &'a str,
    /// The text after the value.
    pub suffix: &'a str,
    /// The type of the field.
    pub ty: Type,
}

impl Affixes<'_> {
    /// The value with `other`'s affixes in place of these.
    pub(super) fn replace(&self, value: &Value, other: &Self) -> Option<Value> {
        let text = text_of(value)?;
        let bare = text.strip_prefix(self.prefix)?.strip_suffix(self.suffix)?;
        typed(&[other.prefix, bare, other.suffix].concat(), other.ty)
    }
}

/// One version has a string, and the other has the parts between its separators.
#[derive(Clone, Copy, Debug)]
pub struct Split<'a> {
    /// The side that has the string.
    pub joined: usize,
    /// The text between two parts.
    pub separator: &'a str,
    /// Where the other side keeps the parts.
    pub parts: Parts<'a>,
}

/// Where a version keeps the parts of a [`Split`].
#[derive(Clone, Copy, Debug)]
pub enum Parts<'a> {
    /// In a list whose items have this type.
    List(Type),
    /// In fields.
    Fields {
        /// The type of each field. The last field takes all that is left, unless there is a `rest`.
        types: &'a [Type],
        /// The string has one more part, which no field holds. This stands for it when joining.
        rest: Option<&'a str>,
    },
}

impl Split<'_> {
    /// Splits or joins. Several fields are one list here, with null for each that is not set.
    pub(super) fn apply(&self, from: usize, value: &Value) -> Option<Value> {
        if from == self.joined { self.split(value.as_str()?) } else { self.join(value) }
    }

    fn split(&self, text: &str) -> Option<Value> {
        let (types, rest) = match self.parts {
            Parts::List(_) if text.is_empty() => return Some(Value::Array(Vec::new())),
            Parts::List(ty) => return text.split(self.separator).map(|it| typed(it, ty)).collect(),
            Parts::Fields { types, rest } => (types, rest),
        };
        let count = types.len() + usize::from(rest.is_some());
        let parts = Vec::from_iter(text.splitn(count, self.separator));
        // The `apiVersion` of the core group is `v1`: the last part, with nothing before it.
        if let ([ty], true) = (types, rest == Some(text)) {
            return typed("", *ty);
        }
        // Any other string without its last part would pass for a group.
        if rest.is_some() && parts.len() < count {
            return None;
        }
        let field = |(index, ty): (usize, &Type)| match parts.get(index) {
            None | Some(&"") => Some(Value::Null),
            Some(part) => typed(part, *ty),
        };
        let mut fields = Option::<Vec<_>>::from_iter(types.iter().enumerate().map(field))?;
        if types.len() == 1 { fields.pop().filter(|it| !it.is_null()) } else { Some(fields.into()) }
    }

    fn join(&self, value: &Value) -> Option<Value> {
        let (mut values, rest) = match self.parts {
            Parts::Fields { types: [_], rest: Some(rest) } if value == "" => {
                return Some(rest.into());
            }
            Parts::Fields { types: [_], rest } => (std::slice::from_ref(value), rest),
            Parts::Fields { rest, .. } => (value.as_array()?.as_slice(), rest),
            Parts::List(_) => (value.as_array()?.as_slice(), None),
        };
        // A host without a port is `host`, and not `host:`.
        while let (None, [before @ .., Value::Null]) = (rest, values) {
            values = before;
        }
        let part =
            |value: &Value| if value.is_null() { Some(String::new()) } else { text_of(value) };
        let parts = values.iter().map(part).chain(rest.map(|rest| Some(rest.to_owned())));
        let parts = Option::<Vec<_>>::from_iter(parts)?;
        let text = parts.join(self.separator);
        // `["a,b", "c"]` would read as three parts. Only the last field may hold a separator.
        let most = match self.parts {
            Parts::List(_) => usize::MAX,
            Parts::Fields { types, rest } => types.len() + usize::from(rest.is_some()),
        };
        (parts.is_empty() || text.splitn(most, self.separator).eq(&parts)).then(|| text.into())
    }
}

fn text_of(value: &Value) -> Option<String> {
    match cast(value, Type::String).as_ref().unwrap_or(value) {
        Value::String(text) => Some(text.clone()),
        _ => None,
    }
}

fn typed(text: &str, ty: Type) -> Option<Value> {
    match ty {
        Type::String => Some(text.into()),
        Type::IntOrString => cast(&text.into(), Type::Integer).or_else(|| Some(text.into())),
        _ => cast(&text.into(), ty),
    }
}
