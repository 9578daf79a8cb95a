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
//! So before a mutator changes such an object, it has to look for what the server no longer will.

use serde_json::Value;

use super::{Endpoint, Kind};
use super::{kind::Originals, place::Place};
use crate::schema::Type;
use crate::validate::{Cause, Reason};
use crate::{ENVELOPE, Location};

impl Kind<'_> {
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
        search(&sent, &Place::root(self, to), &Location::Root, &mut found);
        Some(found)
    }
}

fn search(value: &Value, place: &Place<'_>, at: &Location<'_>, found: &mut Vec<(Value, Cause)>) {
    let Some(schema) = place.own.schema().filter(|_| place.may_differ()) else { return };
    match value {
        Value::Null => {}
        // One that another version allows may be carried by rights, as when a mutator has set it.
        _ if !place.allows(value) => {
            let expected = schema.ty.expected();
            let (shown, why) = (Type::of(value).keyword(), format!("must be of type {expected}"));
            let cause = Cause::new(Reason::TypeInvalid, &at.to_string(), &shown.into(), &why);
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
