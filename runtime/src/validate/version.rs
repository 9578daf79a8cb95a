//! The server's checks of a whole object, in its order.

use super::super::Value;
use super::{Cause, Schema};

/// The CEL rules of one version.
pub trait Rules: Sync {
    /// Adds a cause for each rule that fails. Both objects have been pruned and defaulted.
    ///
    /// As on the server, this is not called once a cause has the reason `Required`, `NotSupported`,
    /// `TooLong`, `TooMany` or `TypeInvalid`. The caller adds the cause that says so.
    fn check(&self, object: &Value, old: Option<&Value>, causes: &mut Vec<Cause>);
}

/// All that the server checks of one version of one kind.
pub struct Version {
    /// The root of the schema.
    pub schema: &'static Schema,
    /// The version's `x-kubernetes-validations`, if it has any.
    pub rules: Option<&'static dyn Rules>,
}
