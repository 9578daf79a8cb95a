//! Structs, enums, exports of shared definitions and the modules that nest them. Their impls are in [`impls`](super::impls).

use proc_macro2::TokenStream;
use quote::quote;

use super::derives::ForeignDerives;
use super::scope::{Scope, Std, checked_tokens, ident, use_root};
use super::{docs, spelling, union};
use crate::markdown::code;
use crate::model::{Body, Field, Model, Shape, ShapeId, Style, Ty, UNKNOWN_FIELDS, trait_of};

/// The variant for any other value. `Other` and `Unknown` are common as real values.
const CATCH_ALL: &str = "Unlisted";

/// The scope of the module that holds the types of a struct's fields.
pub(super) fn inner_scope(model: &Model<'_>, id: ShapeId) -> Scope {
    let names = model.shape(id).fields().iter().map(|field| &field.names.ty);
    Scope::new(model, &model.home(id).inner).declaring(names)
}

/// The items that give each field of `parent` its type. `scope` is the parent's inner scope.
pub(super) fn inner_types(model: &Model<'_>, parent: ShapeId, scope: &Scope) -> TokenStream {
    let typed =
        model.shape(parent).fields().iter().filter_map(|field| Some((field, field.ty.shape()?)));
    let item = |(field, id)| match model.home(id).shared.is_some() {
        true => export(model, id, field, scope),
        false => definition(model, id, docs::of_type(field), scope),
    };
    let foreign = ForeignDerives::of(model, parent);
    let aliases = typed.clone().filter_map(|(field, _)| {
        let (alias, name) = (ident(&foreign.as_ref()?.alias(field)?), ident(&field.names.ty));
        Some(quote!(#[doc(hidden)] pub type #alias = #name;))
    });
    typed.map(item).chain(aliases).chain([union::views(model, parent, scope)]).collect()
}

/// Whether a shape's definition names the runtime, as a struct does for its unknown fields.
pub(super) fn needs_runtime(model: &Model<'_>, id: ShapeId) -> bool {
    matches!(model.shape(id).body, Body::Struct { .. }) || ForeignDerives::of(model, id).is_some()
}

/// A struct with the module of its fields' types, or an enum.
pub(super) fn definition(
    model: &Model<'_>,
    id: ShapeId,
    docs: TokenStream,
    scope: &Scope,
) -> TokenStream {
    let (shape, home) = (model.shape(id), model.home(id));
    if let Body::Enum(values) = &shape.body {
        return enumeration(model, id, values, docs, scope);
    }
    let mut items = docs;
    items.extend(structure(model, id, quote!(), scope));
    if let (true, Some(module)) = (shape.has_inner_types(), home.inner.last()) {
        let mut inner = shape.fields().iter().filter_map(|field| field.ty.shape());
        let defines = inner.any(|id| model.home(id).shared.is_none() && needs_runtime(model, id));
        let import = match (defines, shape.unions.is_empty()) {
            (true, _) => quote! { use super::rt; },
            (false, false) => quote! { #[allow(unused_imports)] use super::rt; },
            (false, true) => quote! {},
        };
        let root = use_root(model.settings.layout);
        let repeats_name = scope.path().last() == Some(module);
        let allow = repeats_name.then(|| quote!(#[allow(clippy::module_inception)]));
        let docs = docs::doc(&format!("The types inside {}.", code(&home.name)));
        let (name, types) = (ident(module), inner_types(model, id, &inner_scope(model, id)));
        items.extend(quote!(#docs #allow pub mod #name { #root #import #types }));
    }
    items
}

/// Gives a shared definition the name of one position. Its module is private, so rustdoc shows it here.
fn export(model: &Model<'_>, id: ShapeId, field: &Field<'_>, scope: &Scope) -> TokenStream {
    let home = model.home(id);
    let export = |defined: &String, here: &String| {
        let (target, rename) =
            (scope.item(&home.module, defined), (defined != here).then(|| ident(here)).into_iter());
        quote!(pub use #target #(as #rename)*;)
    };
    let module = home.inner.last().filter(|_| model.shape(id).has_inner_types());
    let (ty, module) =
        (export(&home.name, &field.names.ty), module.map(|it| export(it, &field.names.module)));
    let docs =
        docs::of_export(field, home.shared.as_ref().and_then(|it| it.description.as_deref()));
    quote!(#docs #ty #module)
}

/// A struct without its docs. `leading` is for fields that the schema does not supply.
pub(super) fn structure(
    model: &Model<'_>,
    id: ShapeId,
    leading: TokenStream,
    scope: &Scope,
) -> TokenStream {
    let (shape, name) = (model.shape(id), ident(&model.home(id).name));
    let built_in: &[&str] = match has_default(shape) {
        true => &["Clone", "Default", "PartialEq"],
        false => &["Clone", "PartialEq"],
    };
    let (attributes, foreign) = (attributes(model, id, built_in), ForeignDerives::of(model, id));
    let fields = shape.fields().iter().map(|field| {
        let docs = docs::of_field(field, !leading.is_empty());
        let (name, ty) = (ident(&field.names.field), spelling::field_type(model, id, field, scope));
        let attributes = field.attributes.iter().map(|attribute| checked_tokens(attribute));
        let allow = is_deeply_nested(&field.ty).then(|| quote!(#[allow(clippy::type_complexity)]));
        let for_derives = foreign.as_ref().map(|it| it.on_field(field, scope));
        quote!(#docs #for_derives #(#attributes)* #allow pub #name: #ty,)
    });
    let (unknown, for_derives) =
        (ident(UNKNOWN_FIELDS), foreign.as_ref().map(ForeignDerives::on_catch_all));
    let unknown_docs = docs::doc(match shape.body {
        Body::Struct { open: true, .. } => "Any other fields. The server keeps them.",
        _ => {
            "Fields that this version of the CRD does not name. They are written back as they came."
        }
    });
    quote! {
        #attributes
        pub struct #name {
            #leading
            #(#fields)*
            #unknown_docs
            #for_derives
            pub #unknown: rt::UnknownFields,
        }
    }
}

/// Whether a struct gets `Default` without the settings asking for it.
pub(super) fn has_default(shape: &Shape<'_>) -> bool {
    !shape.fields().iter().any(|field| field.presence.is_required())
}

/// The attributes that the settings give a struct or enum.
fn given_attributes<'a>(model: &Model<'a>, id: ShapeId) -> impl Iterator<Item = &'a str> {
    let global = model.settings.attributes.iter().map(|attribute| attribute.as_str());
    global.chain(model.shape(id).attributes.iter().copied())
}

/// Whether `#[non_exhaustive]` is one of those.
pub(super) fn is_given_non_exhaustive(model: &Model<'_>, id: ShapeId) -> bool {
    given_attributes(model, id).any(|it| it.replace(' ', "").contains("#[non_exhaustive]"))
}

fn is_deeply_nested(ty: &Ty) -> bool {
    fn depth(ty: &Ty) -> usize {
        match ty {
            Ty::List(inner) | Ty::Map(inner) | Ty::OrNull(inner) => 1 + depth(inner),
            _ => 0,
        }
    }
    depth(ty) > 2
}

/// The names of an enum's variants, in the order of its values.
pub(super) fn variants(values: &[&str]) -> impl Iterator<Item = proc_macro2::Ident> {
    Style::Type.assign(values, &[CATCH_ALL]).into_iter().map(|name| ident(&name))
}

fn enumeration(
    model: &Model<'_>,
    id: ShapeId,
    values: &[&str],
    docs: TokenStream,
    scope: &Scope,
) -> TokenStream {
    let (name, variants) = (ident(&model.home(id).name), variants(values));
    let has_serde_attributes = ForeignDerives::of(model, id).is_some();
    let variant_docs = values.iter().map(|value| {
        let (docs, rename) =
            (docs::doc(&code(value)), has_serde_attributes.then_some(value).into_iter());
        quote!(#docs #(#[serde(rename = #rename)])*)
    });
    let skip = ForeignDerives::of(model, id).map(|it| it.on_catch_all());
    let attributes = attributes(model, id, &["Clone", "Debug", "PartialEq", "Eq", "Hash"]);
    let (catch_all, string) = (ident(CATCH_ALL), scope.std(Std::String));
    quote! {
        #docs
        #attributes
        pub enum #name {
            #(#variant_docs #variants,)*
            #[doc = " A value that this version of the CRD does not list."]
            #skip
            #catch_all(#string),
        }
    }
}

/// The derive list and the attributes from the settings.
fn attributes(model: &Model<'_>, id: ShapeId, built_in: &[&str]) -> TokenStream {
    let (shape, for_derives) =
        (model.shape(id), ForeignDerives::of(model, id).map(|it| it.on_type()));
    let mut derives = built_in.to_vec();
    // A struct has a `Debug` of its own, and an enum's is built in.
    for derive in shape.derives.iter().filter(|derive| trait_of(derive) != "Debug") {
        if !derives.iter().any(|known| trait_of(known) == trait_of(derive)) {
            derives.push(derive);
        }
    }
    let derives = derives.into_iter().map(checked_tokens);
    let attributes = given_attributes(model, id).map(checked_tokens);
    let can_grow = (model.settings.non_exhaustive && !is_given_non_exhaustive(model, id))
        .then(|| quote!(#[non_exhaustive]));
    quote!(#[derive(#(#derives),*)] #for_derives #(#attributes)* #can_grow)
}
