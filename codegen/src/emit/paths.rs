//! The names and modules of the constants that generated code refers to.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::Scope;
use crate::model::{Kind, Resource, Unit};

/// The module with the schemas and rules.
pub(super) const VALIDATION: &str = "validation";

/// The module with the tables of conversion.
pub(super) const CONVERSION: &str = "conversion";

/// The path to one of those modules.
pub(super) fn tables(unit: &Unit<'_>, module: &str) -> Vec<String> {
    [unit.tables.as_slice(), &[module.to_owned()]].concat()
}

/// The `static` that validates a resource. No module's name holds `__`, and nor does that of any
/// other static.
pub(super) fn version_static(resource: &Resource<'_>) -> String {
    resource.module.join("__").to_uppercase()
}

/// The path to [`version_static`].
pub(super) fn version_table(
    scope: &Scope,
    unit: &Unit<'_>,
    resource: &Resource<'_>,
) -> TokenStream {
    scope.item(&tables(unit, VALIDATION), &version_static(resource))
}

/// The `static` that converts a kind with several versions.
pub(super) fn kind_static(kind: &Kind<'_>) -> String {
    format!("{}__{}", kind.group_module, kind.module).to_uppercase()
}

/// The path to [`kind_static`].
pub(super) fn kind_table(scope: &Scope, unit: &Unit<'_>, kind: &Kind<'_>) -> TokenStream {
    scope.item(&tables(unit, CONVERSION), &kind_static(kind))
}

/// A root type as a `CustomObject`. That trait leads to its tables even from another crate.
pub(super) fn as_custom_object(scope: &Scope, resource: &Resource<'_>) -> TokenStream {
    let ty = scope.item(&resource.module[..2], &resource.name);
    quote!(<#ty as rt::CustomObject>)
}

/// The constant in a group's module that holds a CRD as JSON.
pub(super) fn crd_constant(kind: &Kind<'_>) -> String {
    format!("CRD_{}", kind.module.to_uppercase())
}

/// The file beside a group's `mod.rs` that holds a CRD as JSON.
pub(crate) fn crd_file(kind: &Kind<'_>) -> String {
    format!("{}.crd.json", kind.module)
}
