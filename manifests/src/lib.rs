//! Users' objects in files: reading them, validating them, and converting them to another version.
//!
//! This is what `crdsmith validate` and `crdsmith convert` run. Programs do not depend on this crate,
//! and it may change in any release.

pub mod convert;
pub mod objects;
pub mod validate;
