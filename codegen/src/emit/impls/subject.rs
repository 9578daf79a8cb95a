//! The type whose impls are being written.

use proc_macro2::TokenStream;

use crate::emit::{root::Root, scope::Scope, spelling};
use crate::model::{Field, Model, Shape, ShapeId};

/// A struct or enum, as the emitters of its impls see it.
pub(in crate::emit) struct ImplTarget<'a> {
    pub model: &'a Model<'a>,
    pub id: ShapeId,
    pub shape: &'a Shape<'a>,
    /// The path to it.
    pub ty: TokenStream,
    /// What there is to know besides, if it is a root type.
    pub root: Option<&'a Root<'a>>,
    pub scope: &'a Scope,
}

impl ImplTarget<'_> {
    pub fn value_type(&self, field: &Field<'_>) -> TokenStream {
        spelling::value_type(self.model, self.id, field, self.scope)
    }

    pub fn field_type(&self, field: &Field<'_>) -> TokenStream {
        spelling::field_type(self.model, self.id, field, self.scope)
    }
}
