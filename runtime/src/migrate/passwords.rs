//! Keeps values of `format: password` out of the reason for which the server refused an object.
//!
//! A rule's `messageExpression` may put any part of a password into a cause, in any form. So such a
//! cause is shown in the engine's words, which have none, or else as its field and reason alone.

use std::borrow::Cow;

use crdsmith_engine::schema::Schema;
use crdsmith_engine::validate::{Cause, REDACTED, Unknown, Version};
use kube::core::Status;

use super::Migration;
use super::definition::{list, text};
use crate::Value;

/// What is known of an object's passwords.
#[derive(Clone, Copy)]
pub(super) enum Passwords<'a> {
    /// Its schema has none.
    Absent,
    /// They are where this version's schema says.
    Declared(&'a Version<'a>),
    /// Its schema is not at hand, as for a dependent.
    Possible,
}

impl<'a> Passwords<'a> {
    /// For an object of the kind that is migrated.
    pub fn of(object: &Value, migration: &Migration<'a>) -> Self {
        let version = text(&object["apiVersion"]).rsplit('/').next().unwrap_or_default();
        match migration.table(version) {
            Some(table) if table.schema.holds_password() => Self::Declared(table),
            Some(_) => Self::Absent,
            None => Self::Possible,
        }
    }

    /// Why the server refused a write to `object`, in words that may be printed.
    pub fn reason(self, status: Status, object: &Value) -> String {
        let table = match self {
            Self::Absent => return status.message,
            Self::Declared(table) => Some(table),
            Self::Possible => None,
        };
        let details = status.details.as_ref().filter(|_| status.code == 422);
        let causes = details.map_or(&[][..], |details| &details.causes);
        if causes.is_empty() {
            return match table.is_some_and(|it| quotes(&status.message, object, it.schema)) {
                true => format!("the server answered {}: {REDACTED}", status.code),
                false => status.message,
            };
        }
        let ours = table.map(|table| engine_causes(object, table)).unwrap_or_default();
        let mut shown = Vec::from_iter(causes.iter().map(|cause| {
            let is_it = |it: &&Cause| it.field == cause.field && it.reason.as_str() == cause.reason;
            let same = Vec::from_iter(ours.iter().filter(is_it).map(Cause::to_string));
            let parts = [&*cause.field, &cause.reason, REDACTED].into_iter();
            match same.is_empty() {
                true => Vec::from_iter(parts.filter(|part| !part.is_empty())).join(": "),
                false => same.join(", "),
            }
        }));
        shown.dedup();
        format!("it is invalid: {}", shown.join(", "))
    }
}

/// What the engine finds in an update that changes nothing, which is what a migration sends.
fn engine_causes(object: &Value, table: &Version<'_>) -> Vec<Cause> {
    let object = Cow::Borrowed(object);
    let verdict = table.validate(object.clone(), Some(object), Unknown::Prune);
    verdict.err().map(|refusal| refusal.causes).unwrap_or_default()
}

/// Whether a message has one of the passwords in a value, as it is or with escapes.
fn quotes(message: &str, value: &Value, schema: &Schema<'_>) -> bool {
    match value {
        Value::Object(fields) => fields.iter().any(|(key, field)| {
            schema.child(key).is_some_and(|child| quotes(message, field, child))
        }),
        Value::Array(_) => {
            list(value).any(|item| quotes(message, item, schema.items.unwrap_or(schema)))
        }
        Value::Null => false,
        scalar => {
            let escaped = scalar.to_string();
            let forms = [text(scalar), escaped.trim_matches('"')];
            schema.holds_password() && forms.iter().any(|it| !it.is_empty() && message.contains(it))
        }
    }
}
