//! What only generated code calls. None of it is stable: generated code and its runtime must be
//! of one release, which [`require`] checks.

pub use crate::__crdsmith_require as require;
#[cfg(feature = "client")]
pub use crate::client::{exchange::Exchange, status_patch::status_field};
pub use crate::compatibility::features;
#[cfg(feature = "schemars")]
pub use crate::json_schema::assemble_schema;

/// The types of the tables, which are constants in generated code.
pub use crdsmith_engine as engine;

/// What `TryFrom`, `convert_value` and `convert_review` call.
pub mod convert {
    pub use crdsmith_engine::convert::Kind;

    pub use crate::conversion::{review, typed};
}

/// What `validate` and its relatives call.
pub mod validate {
    pub use crate::validate::*;
}

/// What root types and `AnyResource` have in common.
pub mod resource {
    pub use crate::resource::*;
}

/// How generated types are read and written.
pub mod wire {
    pub use crate::wire::*;
}
