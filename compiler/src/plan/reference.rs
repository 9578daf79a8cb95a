//! The ties that the fields of an object reference have by default.
//!
//! | A carried | Goes stale with | Because |
//! |---|---|---|
//! | `uid`, `resourceVersion`, `fieldPath` | `name`, `namespace`, `kind`, the group | It describes one object |
//! | `namespace` | `name`, `kind`, the group | Whoever names a new object without seeing a namespace means the usual one |
//! | `kind` | `name`, the group | Likewise |
//! | The group, or `apiVersion` | `kind` | Another object of the same kind is in the same group. If `kind` is carried too, they go together |
//!
//! A new version in `apiVersion` names the same object, so only its group counts.

use crdsmith_engine::path::Step;

use crate::schema::{Schema, Type};

/// The fields that describe the object which a reference names.
const DETAILS: [&str; 3] = ["uid", "resourceVersion", "fieldPath"];

/// The fields that say which object that is.
const ADDRESS: [&str; 6] = ["name", "namespace", "kind", "apiVersion", "apiGroup", "group"];

/// The siblings that `key` is tied to in the object at `path`, if that looks like a reference.
/// `is_carried` tells whether the other version lacks a sibling.
pub(super) fn default_siblings(
    path: &[Step<'_>],
    parent: &Schema,
    key: &str,
    is_carried: impl Fn(&'static str) -> bool,
) -> Vec<&'static str> {
    let has = |key: &str| parent.properties.get(key).is_some_and(|field| field.ty == Type::String);
    if !has("name") || !has(key) {
        return Vec::new();
    }
    let is_usual = |key: &String| DETAILS.iter().chain(&ADDRESS).any(|usual| usual == key);
    let is_pure = parent.properties.keys().all(is_usual);
    let may_go = |key: &str| is_pure && !parent.required.contains(key);
    let siblings: &[&str] = match key {
        // A `uid` among the other fields of `spec` or `status` is the object's own.
        _ if DETAILS.contains(&key) && (is_pure || path.len() > 1) => &ADDRESS,
        _ if !may_go(key) => &[],
        "namespace" => &ADDRESS,
        "kind" => &["name", "apiVersion", "apiGroup", "group"],
        "apiVersion" | "apiGroup" | "group" => {
            if has("kind") && !(is_carried("kind") && may_go("kind")) {
                &["kind", "apiVersion", "apiGroup", "group"]
            } else {
                &["name", "kind", "apiVersion", "apiGroup", "group"]
            }
        }
        _ => &[],
    };
    siblings.iter().copied().filter(|sibling| *sibling != key && has(sibling)).collect()
}
