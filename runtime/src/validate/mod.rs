//! Judges objects as the API server does, by walking constant tables over JSON.
//!
//! The walk itself knows types, properties and items. Every other keyword is a [`Check`] that the
//! tables point to, so a crate compiles only those that its CRDs use.

pub mod checks;
mod errors;
pub mod formats;
pub mod go;
mod metadata;
pub(super) mod names;
mod path;
mod prepare;
pub(super) mod ratchet;
pub(super) mod rfc3339;
mod schema;
mod version;
mod walk;

pub use self::errors::{Cause, Reason, ValidationErrors};
pub use self::path::Path;
pub use self::schema::{Additional, Format, ListType, Literal, Schema, Type};
pub use self::version::{Rules, Unknown, Version, unknown_type};
pub use self::walk::{Check, Node, Walk};
