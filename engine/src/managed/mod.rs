//! Field ownership under server-side apply.
//!
//! Each entry of `metadata.managedFields` lists what one manager owns, as a tree of members:
//!
//! ```json
//! {"f:spec": {"f:selector": {}, "f:ports": {"k:{\"port\":80}": {".": {}, "f:port": {}}}}}
//! ```
//!
//! `f:` is a field, `k:` an item of a list by its keys, and `v:` a member of a set. A leaf is the
//! whole value where that is atomic, but only `{}` where it is granular, so reading the tree takes
//! the schema. This mirrors `fieldpath` and `typed` in sigs.k8s.io/structured-merge-diff.

mod empty;
mod extract;
mod field_set;
mod member_path;
mod owners;
mod partial;
mod stale;
mod structure;

pub use self::extract::{AmbiguousItem, Extract};
pub use self::field_set::FieldSet;
pub use self::member_path::MemberPath;
pub use self::owners::{Held, Owners};
pub use self::structure::Structure;
