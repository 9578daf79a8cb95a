//! What only generated code calls. None of it is stable: generated code and its runtime must be
//! of one release, which [`require`] checks.

pub use crate::compatibility::features;
#[cfg(feature = "schemars")]
pub use crate::json_schema::assemble_schema;
pub use crate::selector::selectable_field;
pub use crate::{
    __crdsmith_builder as builder, __crdsmith_cursor_methods as cursor_methods,
    __crdsmith_cursors as cursors, __crdsmith_require as require, __crdsmith_setters as setters,
    __crdsmith_wire_enum as wire_enum, __crdsmith_wire_struct as wire_struct,
};
#[cfg(feature = "client")]
pub use crate::{client::exchange::Exchange, partial::status_patch::status_field};

/// The types of the tables, which are constants in generated code.
pub use crdsmith_engine as engine;

/// What builders, setters and the getters of defaults call.
pub mod building {
    pub use crate::building::*;
}

/// What `TryFrom` and `CONVERSIONS` are made of.
pub mod convert {
    #[cfg(feature = "conversion")]
    pub use crate::conversion::typed;
    pub use crate::conversion::{ConversionTable, ConvertedCrd};
}

/// Root types as JSON.
pub mod json_form {
    pub use crate::json_form::*;
}

/// What makes a type of the user's a kind.
pub mod own {
    pub use crate::own::*;
    pub use crate::signposts::has_an_override_with_replace_in_crdsmith_toml as OwnRoot;
    pub use crate::{
        __crdsmith_own_kind as kind, __crdsmith_own_status as status,
        __crdsmith_own_status_subresource as status_subresource,
    };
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
