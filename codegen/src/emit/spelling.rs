//! The Rust type of a field, as it is spelt in some module.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::{Scope, Std, checked_tokens};
use crate::model::{Field, Model, Presence, ShapeId, Ty};

/// The Rust type of a field of the struct `parent`, without its optionality or its `Box`.
pub(crate) fn value_type(
    model: &Model<'_>,
    parent: ShapeId,
    field: &Field<'_>,
    scope: &Scope,
) -> TokenStream {
    spell(&field.ty, &|| scope.item(&model.home(parent).inner, &field.names.ty), scope)
}

/// The Rust type of a field of the struct `parent`.
pub(crate) fn field_type(
    model: &Model<'_>,
    parent: ShapeId,
    field: &Field<'_>,
    scope: &Scope,
) -> TokenStream {
    let mut value = value_type(model, parent, field, scope);
    if field.is_boxed {
        let boxed = scope.std(Std::Box);
        value = quote!(#boxed<#value>);
    }
    match field.presence {
        Presence::Required => value,
        Presence::RequiredOrNull | Presence::Optional => {
            let option = scope.std(Std::Option);
            quote!(#option<#value>)
        }
        Presence::OptionalOrNull => quote!(rt::Nullable<#value>),
    }
}

/// `shape_name` spells the struct or enum inside.
pub(crate) fn spell(ty: &Ty, shape_name: &dyn Fn() -> TokenStream, scope: &Scope) -> TokenStream {
    let around = |outer, inner| {
        let (outer, inner) = (scope.std(outer), spell(inner, shape_name, scope));
        quote!(#outer<#inner>)
    };
    match ty {
        Ty::Bool => quote!(bool),
        Ty::Integer => quote!(i64),
        Ty::Number => quote!(rt::Number),
        Ty::String => scope.std(Std::String),
        Ty::Timestamp => quote!(rt::Timestamp),
        Ty::Date => quote!(rt::Date),
        Ty::Duration => quote!(rt::Duration),
        Ty::Bytes => quote!(rt::Bytes),
        Ty::IntOrString => quote!(rt::IntOrString),
        Ty::Quantity => quote!(rt::Quantity),
        Ty::Metadata => quote!(rt::ObjectMeta),
        Ty::Object => quote!(rt::Object),
        Ty::Any => quote!(rt::Value),
        Ty::List(item) => around(Std::Vec, item),
        Ty::OrNull(value) => around(Std::Option, value),
        Ty::Map(value) => {
            let (key, value) = (scope.std(Std::String), spell(value, shape_name, scope));
            quote!(std::collections::BTreeMap<#key, #value>)
        }
        Ty::Shape(_) => shape_name(),
        Ty::Foreign(path) => checked_tokens(path),
    }
}
