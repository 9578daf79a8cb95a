//! Finds the keys of an object that may be pieces of a password, so that no report names them.
//!
//! With a field `token` of `format: password`, YAML reads `hunter2` as all or part of a key in each of
//! `{token:hunter2}`, `token: {hunter2}` and `{token: abc,hunter2}`.

use std::collections::HashSet;

use crdsmith_engine::Pointer;
use crdsmith_engine::schema::Schema;
use crdsmith_engine::validate::REDACTED;
use serde_json::Value;

/// What to do about such a key.
pub(crate) const HELP: &str = "this key may be part of a password, so it is not shown: \
    put a space after each `:`, and put the password in quotes";

/// The keys of one object that no report may name.
#[derive(Default)]
pub(crate) struct PasswordKeys(HashSet<String>);

impl PasswordKeys {
    /// Those of an object that is written for the schema `root`.
    pub fn of(object: &Value, root: &Schema<'_>) -> Self {
        Self::default().and(object, root)
    }

    /// Adds those of the same object in another version.
    pub fn and(mut self, object: &Value, root: &Schema<'_>) -> Self {
        if root.holds_password() {
            self.gather(object, Some(root));
        }
        self
    }

    fn gather(&mut self, value: &Value, schema: Option<&Schema<'_>>) {
        // The slip may also have put a map in the place of a list, or the reverse.
        let schema = schema.map(|schema| schema.items.unwrap_or(schema));
        for item in value.as_array().into_iter().flatten() {
            self.gather(item, schema);
        }
        for (key, value) in value.as_object().into_iter().flatten() {
            if schema.is_none_or(|it| it.property(key).is_none()) && is_piece(key, value, schema) {
                self.0.insert(key.clone());
            }
            self.gather(value, schema.and_then(|schema| schema.child(key)));
        }
    }

    /// A path with [`REDACTED`] in the place of its last key, if that is one of these.
    pub fn redact(&self, path: &Pointer) -> Option<String> {
        path.last_key().filter(|key| self.0.contains(*key))?;
        Some(path.split()?.0.key(REDACTED).to_string())
    }

    /// A path as a report may show it.
    pub fn shown(&self, path: &Pointer) -> String {
        self.redact(path).unwrap_or_else(|| path.to_string())
    }
}

/// Whether a key that `parent` does not declare may be a piece of a password.
fn is_piece(key: &str, value: &Value, parent: Option<&Schema<'_>>) -> bool {
    // The name before the mark may be misspelt or misplaced as well.
    if value.is_null() && key.contains([':', '=']) {
        return true;
    }
    let Some(parent) = parent else { return false };
    if is_passwords(parent) {
        return value.is_null() || parent.values().is_none();
    }
    // One more letter, as in `tokens: abc`, is an ordinary misspelling.
    let runs_on = |name: &str| key.strip_prefix(name).is_some_and(|rest| rest.len() > 1);
    let mut fields = parent.properties.iter();
    fields.any(|(name, field)| (value.is_null() || runs_on(name)) && is_passwords(field))
}

/// Whether a field is a password, or a list or a map of them.
fn is_passwords(field: &Schema<'_>) -> bool {
    field.properties.is_empty()
        && field.items.or(field.values()).map_or_else(|| field.holds_password(), is_passwords)
}
