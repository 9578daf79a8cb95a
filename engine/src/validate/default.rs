//! Judges the `default` of a schema: `validate` in apiextensions-apiserver's `schema/defaulting`.

use serde_json::Value;

use super::merged::Merged;
use super::walk::Validator;
use super::{Cause, cause};
use crate::schema::Schema;
use crate::{Location, Release};

impl Schema<'_> {
    /// What the server would say to a CRD in which this node has `value` for its default.
    ///
    /// Unlike a value in an object, a default is taken as it is: nothing is pruned or filled in,
    /// and list types are not checked. Its rules must pass both as an update that changes nothing
    /// and as a create.
    pub fn validate_default(
        &self,
        value: &Value,
        at: &Location<'_>,
        release: Release,
    ) -> Vec<Cause> {
        let mut walk = Validator::new(release, false);
        walk.visit_root(self, Merged::of(value), at, None);
        walk.duplicates.clear();
        let mut causes = Vec::from_iter(walk.into_causes());
        #[cfg(feature = "cel")]
        for old in [Some(value), None] {
            if causes.is_empty() {
                crate::cel::check(self, Merged::of(value), old, at, release, &mut causes);
            }
        }
        cause::sort(&mut causes);
        causes
    }
}
