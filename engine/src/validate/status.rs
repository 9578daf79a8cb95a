//! The keywords that a write to `/status` must pass: `ValidateStatusUpdate` in
//! apiextensions-apiserver's `pkg/registry/customresource`.
//!
//! The server holds the status against its schema as if it were a whole document, and then puts
//! `status` before each field. So a message names a shorter path than its cause does:
//!
//! | Endpoint | Field | Message ends with |
//! |---|---|---|
//! | Main, with no subresource | `status.ip` | `status.ip in body must be of type ipv4: "x"` |
//! | `/status` | `status.ip` | `ip in body must be of type ipv4: "x"` |

use serde_json::Value;

use super::Cause;
use super::merged::STATUS;
use super::walk::{Site, Validator};
use crate::schema::Schema;
use crate::{Location, Pointer, Release};

/// Adds the causes of `status`, which replaces that of the stored object `old`. Embedded resources
/// are not checked here.
pub(super) fn check_keywords(
    root: &Schema<'_>,
    status: &Value,
    old: &Value,
    release: Release,
    causes: &mut Vec<Cause>,
) {
    let Some(schema) = root.property(STATUS) else { return };
    let mut walk = Validator::new(release, false);
    walk.visit(&Site::new(schema, status, &Location::Root), old.get(STATUS));
    walk.forgive_duplicates(root, old);

    let from_root = |path: &Pointer| Pointer::from_iter([STATUS]).join(&path.0);
    causes.extend(walk.causes.into_iter().map(|cause| {
        let field = match cause.field.as_str() {
            Cause::NO_FIELD => STATUS.to_owned(),
            field => format!("{STATUS}.{}", field.strip_prefix('.').unwrap_or(field)),
        };
        Cause { field, path: from_root(&cause.path), ..cause }
    }));
    // List types are checked from the object's root, so their paths are the usual ones.
    causes.extend(walk.duplicates.into_iter().map(|cause| {
        // An index or a map's key comes in brackets, with no dot before it.
        let property = cause.path.key_at(0).and_then(|key| schema.property(key));
        let dot = if property.is_some() { "." } else { "" };
        Cause {
            field: format!("{STATUS}{dot}{}", cause.field),
            path: from_root(&cause.path),
            ..cause
        }
    }));
}
