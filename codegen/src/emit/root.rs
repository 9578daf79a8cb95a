//! One version of one kind, with all that its emitters need to know.

use proc_macro2::TokenStream;

use super::{scope::Scope, types};
use crate::ManagedFields;
use crate::model::{Kind, Model, Resource, Unit};

/// A root type, as the emitters that add to it see it.
pub(crate) struct Root<'a> {
    pub model: &'a Model<'a>,
    pub unit: &'a Unit<'a>,
    pub kind: &'a Kind<'a>,
    pub resource: &'a Resource<'a>,
    /// The module that is being written, in which the runtime is `rt`.
    pub scope: Scope,
}

impl<'a> Root<'a> {
    pub fn new(
        model: &'a Model<'a>,
        unit: &'a Unit<'a>,
        kind: &'a Kind<'a>,
        resource: &'a Resource<'a>,
    ) -> Self {
        let scope = types::inner_scope(model, resource.root).declaring([&resource.name]);
        Self { model, unit, kind, resource, scope }
    }

    /// Whether the root type keeps its `managedFields` as text.
    pub fn packs(&self) -> bool {
        self.model.settings.managed_fields == ManagedFields::Packed
    }

    /// The path to the root type.
    pub fn ty(&self) -> TokenStream {
        self.scope.item(&self.resource.module, &self.resource.name)
    }
}
