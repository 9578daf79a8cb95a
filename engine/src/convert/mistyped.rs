//! Finds the values of a wrong type that a conversion has put out of sight.
//!
//! The server validates a write last, after it has converted it for each mutating webhook and back.
//! Say that v2 renames `seats` to `capacity`, and that a client quotes a number:
//!
//! | Step | Object |
//! |---|---|
//! | Sent in v1 | `{seats: "40"}` |
//! | In v2, for a mutator | `{}`, and `"40"` in an annotation, since no version can hold it |
//! | With the mutator's default | `{capacity: 100}` |
//! | Validated in v1 | `{seats: 100}`, which passes |
//!
//! The guard sees the object as it was sent, and refuses it with [`Kind::check_types`]. A restorer's
//! write passes the guard by. So a mutator also looks for what the server no longer will, with
//! [`Kind::mistyped`], though by then it cannot tell a value of another version's type from a carried one.

use std::borrow::Cow;

use serde_json::Value;

use super::admission::with_field_of;
use super::{Endpoint, Kind, KindVersion};
use super::{kind::Originals, place::ConversionSite};
use crate::retention::Retention;
use crate::schema::Type;
use crate::validate::{Cause, Reason, Refusal, Unknown};
use crate::{ENVELOPE, Location, type_of};

impl Kind<'_> {
    /// Checks that an object, as the client sent it, has no value of a wrong type that a trip through
    /// another version would hide. Any other is left for the server to refuse, or a mutator to mend.
    ///
    /// # Errors
    ///
    /// The causes that the server would give if no mutator had the object first.
    pub fn check_types(
        &self,
        object: &Value,
        old: Option<&Value>,
        endpoint: Endpoint,
    ) -> Result<(), Refusal> {
        let Some(table) = self.table(type_of(object).0) else { return Ok(()) };
        let count = |object: &Value| count_mistyped(object, Retention::Declared(table.schema));
        let sent = count(object);
        let hides_one = |other: &KindVersion<'_>| {
            // A conversion that fails here also fails for the server, which then refuses the write.
            let there = self.convert(object.clone(), other.table.api_version);
            there
                .and_then(|it| self.convert(it, table.api_version))
                .is_ok_and(|it| count(&it) < sent)
        };
        if sent == 0 || !self.versions.iter().any(hides_one) {
            return Ok(());
        }
        // The server has yet to fill in the metadata of an update.
        let object = Cow::Owned(with_field_of(object, old.unwrap_or(object), "metadata"));
        let verdict = match (old.map(Cow::Borrowed), endpoint) {
            (Some(old), Endpoint::Status) => table.validate_status(object, old, Unknown::Prune),
            (old, _) => table.validate(object, old, Unknown::Prune),
        };
        match verdict {
            // The server forgives the value, as it does one that is stored already.
            Err(refusal) if refusal.causes.iter().all(|it| it.reason != Reason::TypeInvalid) => {
                Ok(())
            }
            verdict => verdict,
        }
    }

    /// The causes for which a write in `api_version` would have been refused for its types, had it not
    /// been converted to the version of `object` and `old`. What `old` has too is not among them.
    pub fn mistyped(
        &self,
        object: &Value,
        old: Option<&Value>,
        api_version: &str,
        endpoint: Endpoint,
    ) -> Vec<Cause> {
        let mut found = self.mistyped_values(object, api_version, endpoint).unwrap_or_default();
        if let Some(old) = old.filter(|_| !found.is_empty()) {
            // By value, because an edit to a list changes the paths in it.
            let stored = self.mistyped_values(old, api_version, endpoint).unwrap_or_default();
            found.retain(|(value, _)| stored.iter().all(|(other, _)| other != value));
        }
        found.into_iter().map(|(_, cause)| cause).collect()
    }

    fn mistyped_values(
        &self,
        object: &Value,
        api_version: &str,
        endpoint: Endpoint,
    ) -> Option<Vec<(Value, Cause)>> {
        let (from, to) = (self.version_of(object).ok()?, self.index_of(api_version)?);
        let mut sent = object.clone();
        self.travel_unpacked(&mut sent, from, to, Originals::Any).ok()?;
        // The server drops, unread, what is not written at this endpoint.
        let has_status = self.versions[to].table.has_status;
        sent.as_object_mut()?.retain(|key, _| {
            let is_written = !has_status || (key == "status") == (endpoint == Endpoint::Status);
            is_written && !ENVELOPE.contains(&key.as_str())
        });
        let mut found = Vec::new();
        search(&sent, &ConversionSite::root(self, to), &Location::Root, &mut found);
        Some(found)
    }
}

fn count_mistyped(value: &Value, retention: Retention<'_>) -> usize {
    let Some(schema) = retention.schema() else { return 0 };
    match value {
        Value::Null => 0,
        _ if !schema.ty.admits(value) => 1,
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| count_mistyped(value, retention.field(key))).sum()
        }
        Value::Array(items) => items.iter().map(|it| count_mistyped(it, retention.item())).sum(),
        _ => 0,
    }
}

fn search(
    value: &Value,
    place: &ConversionSite<'_>,
    at: &Location<'_>,
    found: &mut Vec<(Value, Cause)>,
) {
    let Some(schema) = place.own.schema().filter(|_| place.may_differ()) else { return };
    match value {
        Value::Null => {}
        // One that another version allows may be carried by rights, as when a mutator has set it.
        _ if !place.allows(value) => {
            let expected = schema.ty.expected();
            let (shown, why) = (Type::of(value).keyword(), format!("must be of type {expected}"));
            let cause = Cause::new(Reason::TypeInvalid, at, &shown.into(), &why);
            found.push((value.clone(), cause));
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                search(value, &place.field(key), &Location::Property(at, key), found);
            }
        }
        Value::Array(items) => {
            let place = place.item();
            for (index, item) in items.iter().enumerate() {
                search(item, &place, &Location::Index(at, index), found);
            }
        }
        _ => {}
    }
}
