//! Judges objects as the API server does, by walking constant tables over JSON.

mod errors;
pub mod go;
mod schema;
mod version;

pub use self::errors::{Cause, Reason, ValidationErrors};
pub use self::schema::{Additional, ListType, Literal, Schema, Type};
pub use self::version::{Rules, Version};
