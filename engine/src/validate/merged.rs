//! An object with another's status.

use std::borrow::Cow;

use serde_json::Value;

use crate::schema::Schema;

pub(super) const STATUS: &str = "status";

/// The object that the server would store, where the status subresource splits it in two.
///
/// An update takes `status` from the stored object and the rest from the request, and a write to
/// `/status` does the reverse. Copying an object takes longer than judging it, so the two parts
/// stay where they are, and the walks ask this view for the root's entries.
#[derive(Clone, Copy)]
pub(crate) struct Merged<'v> {
    /// Holds everything else. The keywords and rules of the root itself see this value.
    pub rest: &'v Value,
    status: Option<&'v Value>,
}

impl<'v> Merged<'v> {
    /// A value as it is.
    pub fn of(value: &'v Value) -> Self {
        Self { rest: value, status: value.get(STATUS) }
    }

    /// `rest`, an object of the schema `root`, with this status in place of its own. It is changed
    /// only if a keyword or a rule of the root could tell the difference.
    pub fn new(root: &Schema<'_>, rest: &'v mut Cow<'_, Value>, status: Option<&'v Value>) -> Self {
        let is_seen_whole = !root.checks.is_empty();
        #[cfg(feature = "cel")]
        let is_seen_whole = is_seen_whole || !root.rules.is_empty();
        if is_seen_whole
            && rest.get(STATUS) != status
            && let Value::Object(entries) = rest.to_mut()
        {
            match status {
                Some(status) => entries.insert(STATUS.to_owned(), status.clone()),
                None => entries.remove(STATUS),
            };
        }
        Self { rest, status }
    }

    pub fn get(self, key: &str) -> Option<&'v Value> {
        if key == STATUS { self.status } else { self.rest.get(key) }
    }

    pub fn entries(self) -> impl Iterator<Item = (&'v str, &'v Value)> {
        let entries = self.rest.as_object().into_iter().flatten();
        let others = entries.map(|(key, value)| (key.as_str(), value)).filter(|it| it.0 != STATUS);
        others.chain(self.status.map(|status| (STATUS, status)))
    }
}
