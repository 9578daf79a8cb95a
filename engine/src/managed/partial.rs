//! Validates what one manager applies, for all that does not depend on the rest of the object.
//!
//! An atomic value reaches the server as it is, so it is judged in full. A granular list or object
//! is merged with what others own. It can only grow by that, so an upper limit is judged, but not
//! what it requires, a lower limit, a combinator or a rule.

use std::borrow::Cow;

use serde_json::Value;

use super::Structure;
use crate::retention::Retention;
use crate::schema::{Check, Schema};
use crate::validate::apply::{self, BodyCheck};
use crate::validate::{Cause, Refusal, Unknown, Version};
use crate::{ENVELOPE, Location};

impl Version<'_> {
    /// Judges a partial object.
    ///
    /// # Errors
    ///
    /// If the server would refuse to apply it to any object that does not have those values already.
    pub fn validate_partial(&self, part: &Value) -> Result<(), Refusal> {
        let (body, part) =
            (BodyCheck::of(self.schema, part, self.release), &apply::as_merged(part.clone()));
        let envelope = ENVELOPE.iter().map(|key| (*key, part[key].clone())).collect();
        let whole = self.validate(Cow::Owned(envelope), None, Unknown::Prune).err();
        let mut causes = whole.map(|refusal| refusal.causes).unwrap_or_default();
        causes.retain(|cause| cause.path.key_at(0).is_some_and(|key| ENVELOPE.contains(&key)));
        self.check_part(part, Retention::Declared(self.schema), &Location::Root, &mut causes);
        let name = part["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        Refusal::of(name, body.followed_by(causes))
    }

    fn check_part(
        &self,
        value: &Value,
        place: Retention<'_>,
        at: &Location<'_>,
        causes: &mut Vec<Cause>,
    ) {
        let Some(schema) = place.schema() else { return };
        let structure = Structure(schema);
        if structure.is_atomic(value) && !schema.is_root {
            return causes.extend(schema.validate_applied(value.clone(), at, self.release));
        }
        let is_limit =
            |check: &&Check<'_>| matches!(check, Check::MaxItems(_) | Check::MaxProperties(_));
        let checks = &Vec::from_iter(schema.checks.iter().filter(is_limit).copied());
        let surface = Schema { ty: schema.ty, preserve_unknown: true, checks, ..Schema::ANY };
        causes.extend(surface.validate_applied(value.clone(), at, self.release));
        for (key, field) in value.as_object().into_iter().flatten() {
            self.check_part(field, place.field(key), &Location::Property(at, key), causes);
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            let at = &Location::Index(at, index);
            self.check_part(item, place.item(), at, causes);
        }
    }
}
