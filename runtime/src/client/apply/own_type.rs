//! Keeps an apply of the user's own type from removing fields that the type lacks.
//!
//! The body has been through that type. So the server would remove such a field if the manager owns it, or
//! if it is inside an atomic value that the body replaces. Each is put back from the stored object.

use crdsmith_engine::managed::{FieldSet, MemberPath};
use kube::{Error, Result};
use serde_json::json;

use super::{entries, requests::Apply};
use crate::Value;
use crate::partial::ExtractError;
use crate::rebase::{Intent, rebase};

impl Apply<'_> {
    /// The body, with the fields of `live` that the type lacks and that applying it would remove.
    pub(super) fn body_over(&self, live: &Value) -> Result<Value> {
        let (root, mut body) = (self.tables.root(), self.body.clone());
        let Some(as_typed) = self.tables.as_typed else { return Ok(body) };
        let own = entries(live)?.into_iter().find(|entry| self.applier.has(entry));
        let owned = own.map(|entry| self.tables.known_fields(&entry, live)).unwrap_or_default();
        let touched = owned.union(&FieldSet::of(&body, root));
        let part = |object: &Value| match touched.extract(object, root, &FieldSet::default) {
            Ok(extract) => Ok(extract.value),
            Err(item) => Err(ExtractError::AmbiguousItem { item: item.0.to_string() }),
        };
        let (stored, typed) = (part(live)?, part(&as_typed(live).map_err(Error::SerdeError)?)?);
        let intent = if self.origin.is_some() { Intent::ApplyExtract } else { Intent::Apply };

        // To unset the last known field of an object is not to give up the unknown ones.
        for path in &self.emptied {
            let at =
                |object| MemberPath::get(path, object, root).filter(|(value, _)| value.is_object());
            if let (None, Some((stored, inner)), Some((typed, _))) =
                (path.get(&body, root), at(&stored), at(&typed))
            {
                let rest = rebase(stored, typed, json!({}), inner, intent)?;
                if rest != json!({}) {
                    path.set(&mut body, root, rest);
                }
            }
        }
        let mut body = rebase(&stored, &typed, body, root, intent)?;
        // An empty status stays unset, so that applying it gives up every field.
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|key, value| key != "status" || *value != json!({}));
        }
        Ok(body)
    }
}
