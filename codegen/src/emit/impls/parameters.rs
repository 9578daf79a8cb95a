//! How generated methods name and take a struct's fields.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::subject::ImplTarget;
use crate::model::{Field, Presence, Ty};

pub(super) fn required<'a>(
    subject: &ImplTarget<'a>,
) -> impl Iterator<Item = &'a Field<'a>> + use<'a> {
    subject.shape.fields().iter().filter(|field| field.presence.is_required())
}

/// A field's name as part of a longer one.
pub(super) fn stem<'a>(field: &'a Field<'_>) -> &'a str {
    field.names.field.trim_start_matches("r#").trim_end_matches('_')
}

/// Takes anything that converts, for the types that people write as literals of another. For the
/// rest that would only spoil inference, as of `Default::default()` and `collect()`.
pub(super) fn parameter(subject: &ImplTarget<'_>, field: &Field<'_>) -> TokenStream {
    match (field.presence, &field.ty) {
        (Presence::RequiredOrNull, _) => subject.field_type(field),
        (_, Ty::String | Ty::IntOrString | Ty::Quantity | Ty::Number) => {
            let ty = subject.value_type(field);
            quote!(impl Into<#ty>)
        }
        _ => subject.value_type(field),
    }
}

/// Whether two arguments of these types could be swapped, and the call would still compile.
pub(super) fn could_be_swapped<'t>(mut types: impl Iterator<Item = &'t Ty>) -> bool {
    let mut seen = HashSet::new();
    !types.all(|ty| seen.insert(ty))
}
