//! Keeps values of `format: password` out of causes.
//!
//! The server prints them like any other value. Our causes end up in logs and CI reports, so they
//! have the server's reason and field, and [`REDACTED`] in the place of the value.

use std::sync::LazyLock;

use serde_json::Value;

use crate::schema::{Check, Format, Schema};

/// What a message shows in the place of a password, or of a list or an object that may hold one.
pub const REDACTED: &str = "<redacted>";

/// [`REDACTED`] as a value for a cause to show.
pub(crate) fn redacted() -> &'static Value {
    static VALUE: LazyLock<Value> = LazyLock::new(|| REDACTED.into());
    &VALUE
}

impl Schema<'_> {
    /// Whether this node has `format: password`, itself or in a branch.
    #[cfg(feature = "cel")]
    pub(crate) fn is_password(&self) -> bool {
        matches!(self.format, Some((_, Format::Password))) || self.any_branch(Self::is_password)
    }

    /// Whether this node or any below it has `format: password`.
    pub fn holds_password(&self) -> bool {
        let properties = self.properties.iter().map(|(_, property)| *property);
        matches!(self.format, Some((_, Format::Password)))
            || self.any_branch(Self::holds_password)
            || properties.chain(self.values()).chain(self.items).any(Self::holds_password)
    }

    fn any_branch(&self, test: fn(&Self) -> bool) -> bool {
        self.checks.iter().any(|check| match check {
            Check::AllOf(branches) | Check::AnyOf(branches) | Check::OneOf(branches) => {
                branches.iter().any(|branch| test(branch))
            }
            _ => false,
        })
    }
}
