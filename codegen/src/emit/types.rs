//! The types of a struct's fields: definitions, aliases and nested modules.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::{Scope, Std, checked_tokens, ident};
use super::{docs, enums, structs};
use crate::markdown::code;
use crate::model::{Body, Field, Model, Presence, Shape, ShapeId, Ty};

/// The scope of the module that holds the types of a struct's fields.
pub(super) fn inner_scope(model: &Model<'_>, id: ShapeId) -> Scope {
    let names = model.shape(id).fields().iter().map(|field| &field.names.ty);
    Scope::new(model, &model.home(id).inner).declaring(names)
}

/// The items that give each field of `parent` its type. `scope` is the parent's inner scope.
pub(super) fn inner_types(model: &Model<'_>, parent: ShapeId, scope: &Scope) -> TokenStream {
    let typed =
        model.shape(parent).fields().iter().filter_map(|field| Some((field, field.ty.shape()?)));
    let item = |(field, id)| match is_defined_at(model, id, field, scope) {
        true => definition(model, id, field, scope),
        false => alias(model, id, field, scope),
    };
    typed.map(item).collect()
}

fn is_defined_at(model: &Model<'_>, id: ShapeId, field: &Field<'_>, scope: &Scope) -> bool {
    let home = model.home(id);
    home.module == scope.path() && home.name == field.names.ty
}

fn definition(model: &Model<'_>, id: ShapeId, field: &Field<'_>, scope: &Scope) -> TokenStream {
    let shape = model.shape(id);
    let docs = docs::of_type(field);
    if let Body::Enum(values) = &shape.body {
        return enums::definition(model, id, values, docs, scope);
    }
    let mut items = structs::definition(model, id, docs, scope);
    if shape.has_inner_types() {
        let inner = inner_scope(model, id);
        let defines_any = shape.fields().iter().any(|field| {
            field.ty.shape().is_some_and(|id| is_defined_at(model, id, field, &inner))
        });
        let import = defines_any.then(|| {
            quote!(
                use super::rt;
            )
        });
        let repeats_name = scope.path().last() == Some(&field.names.module);
        let allow = repeats_name.then(|| quote!(#[allow(clippy::module_inception)]));
        let docs = docs::doc(&format!("The types inside {}.", code(field.key)));
        let (name, types) = (ident(&field.names.module), inner_types(model, id, &inner));
        items.extend(quote!(#docs #allow pub mod #name { #import #types }));
    }
    items
}

fn alias(model: &Model<'_>, id: ShapeId, field: &Field<'_>, scope: &Scope) -> TokenStream {
    let home = model.home(id);
    let (docs, name, target) =
        (docs::of_type(field), ident(&field.names.ty), scope.item(&home.module, &home.name));
    let module = home.inner.last().filter(|_| model.shape(id).has_inner_types()).map(|module| {
        // `self::` keeps a sibling module from being taken for a crate of the same name.
        let start = home.module.starts_with(scope.path()).then(|| quote!(self::));
        let target = scope.item(&home.module, module);
        let rename =
            (*module != field.names.module).then(|| ident(&field.names.module)).into_iter();
        quote!(pub use #start #target #(as #rename)*;)
    });
    quote!(#docs pub type #name = #target; #module)
}

/// The Rust type of a field of the struct `parent`, without its optionality.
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
    let value = value_type(model, parent, field, scope);
    match field.presence {
        Presence::Required => value,
        Presence::RequiredOrNull | Presence::Optional => {
            let option = scope.std(Std::Option);
            quote!(#option<#value>)
        }
        Presence::OptionalOrNull => quote!(rt::Nullable<#value>),
    }
}

fn spell(ty: &Ty, shape_name: &dyn Fn() -> TokenStream, scope: &Scope) -> TokenStream {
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

/// The derive list and the attributes from the settings.
pub(super) fn attributes(model: &Model<'_>, shape: &Shape<'_>, built_in: &[&str]) -> TokenStream {
    let last_segment = |path: &str| path.rsplit("::").next().unwrap_or(path).to_owned();
    let mut derives = built_in.to_vec();
    for derive in &shape.derives {
        // An enum has no variant that could honestly be the default.
        let is_skipped = last_segment(derive) == "Default" && matches!(shape.body, Body::Enum(_));
        if !is_skipped && !derives.iter().any(|known| last_segment(known) == last_segment(derive)) {
            derives.push(derive);
        }
    }
    let derives = derives.into_iter().map(checked_tokens);
    let global = model.settings.attributes.iter().map(|attribute| attribute.as_str());
    let attributes = global.chain(shape.attributes.iter().copied()).map(checked_tokens);
    quote!(#[derive(#(#derives),*)] #(#attributes)*)
}

/// The impls that hand a struct or enum to serde and, if the settings ask, to schemars.
pub(super) fn foreign_traits(model: &Model<'_>, id: ShapeId, scope: &Scope) -> TokenStream {
    let text = &model.home(id).name;
    let (name, result) = (ident(text), scope.std(Std::Result));
    let json_schema = model
        .shape(id)
        .json_schema
        .as_ref()
        .map(|_| super::json_schema::implementation(model, id, scope));
    quote! {
        impl rt::serde::Serialize for #name {
            fn serialize<S: rt::serde::Serializer>(&self, output: S) -> #result<S::Ok, S::Error> {
                rt::private::wire::serialize(self, output)
            }
        }
        impl<'de> rt::serde::Deserialize<'de> for #name {
            fn deserialize<D: rt::serde::Deserializer<'de>>(input: D) -> #result<Self, D::Error> {
                rt::private::wire::deserialize(input)
            }
        }
        #json_schema
    }
}
