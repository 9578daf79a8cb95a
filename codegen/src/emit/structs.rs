//! Structs, with their constructors and their side of the runtime's reader and writer.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::{Scope, Std, checked_tokens, ident};
use super::{docs, types};
use crate::model::{Body, Field, Model, Presence, Shape, ShapeId, Ty, UNKNOWN_FIELDS};

/// A struct that is not the root of a resource.
pub(super) fn definition(
    model: &Model<'_>,
    id: ShapeId,
    docs: TokenStream,
    scope: &Scope,
) -> TokenStream {
    let (shape, name) = (model.shape(id), ident(&model.home(id).name));
    let declaration = declaration(model, id, quote!(), scope);
    let required: Vec<_> =
        shape.fields().iter().filter(|field| field.presence.is_required()).collect();
    let (constructor, blank) = if required.is_empty() {
        let constructor = quote! {
            #[doc = " Makes one with no field set."]
            pub fn new() -> Self {
                Self::default()
            }
        };
        (constructor, quote!(Self::default()))
    } else {
        let parameters = required.iter().map(|field| parameter(model, id, field, scope));
        let (allow, values) = (parameter_lints(&required, 0), initialisers(shape, &[]));
        let constructor = quote! {
            #[doc = " Makes one from the required fields."]
            #allow
            pub fn new(#(#parameters),*) -> Self {
                Self { #values }
            }
        };
        let blanks = required.iter().map(|field| blank_argument(field, scope));
        (constructor, quote!(Self::new(#(#blanks),*)))
    };
    let status_impls = super::status::impls(model, id, scope);
    let wire = wire_impl(model, id, &Wiring { blank, ..Wiring::default() }, scope);
    let foreign_traits = types::foreign_traits(model, id, scope);
    let allow = constructor_lints(&model.home(id).name);
    quote! {
        #docs
        #declaration
        #allow
        impl #name { #constructor }
        #status_impls
        #wire
        #foreign_traits
    }
}

/// Allows what clippy would say of `New::new`.
pub(super) fn constructor_lints(type_name: &str) -> Option<TokenStream> {
    let is_self_named = type_name.replace('_', "").eq_ignore_ascii_case("new");
    is_self_named.then(|| quote!(#[allow(clippy::self_named_constructors)]))
}

/// The struct itself. `leading` is for fields that the schema does not supply.
pub(super) fn declaration(
    model: &Model<'_>,
    id: ShapeId,
    leading: TokenStream,
    scope: &Scope,
) -> TokenStream {
    let (shape, name) = (model.shape(id), ident(&model.home(id).name));
    let built_in: &[&str] = match shape.fields().iter().any(|field| field.presence.is_required()) {
        true => &["Clone", "Debug", "PartialEq"],
        false => &["Clone", "Debug", "Default", "PartialEq"],
    };
    let attributes = types::attributes(model, shape, built_in);
    let fields = shape.fields().iter().map(|field| {
        let (docs, name, ty) = (
            docs::of_field(field),
            ident(&field.names.field),
            types::field_type(model, id, field, scope),
        );
        let attributes = field.attributes.iter().map(|attribute| checked_tokens(attribute));
        let allow = is_deeply_nested(&field.ty).then(|| quote!(#[allow(clippy::type_complexity)]));
        quote!(#docs #(#attributes)* #allow pub #name: #ty,)
    });
    let unknown = ident(UNKNOWN_FIELDS);
    let unknown_docs = docs::doc(match is_open(shape) {
        true => "Any other fields. The server keeps them.",
        false => {
            "Fields that this version of the CRD does not name. They are written back as they came."
        }
    });
    quote! {
        #attributes
        pub struct #name {
            #leading
            #(#fields)*
            #unknown_docs
            pub #unknown: rt::Object,
        }
    }
}

fn is_open(shape: &Shape<'_>) -> bool {
    matches!(shape.body, Body::Struct { open: true, .. })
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

fn takes_into(field: &Field<'_>) -> bool {
    field.ty == Ty::String && field.presence == Presence::Required
}

/// A constructor's parameter for a required field.
pub(super) fn parameter(
    model: &Model<'_>,
    id: ShapeId,
    field: &Field<'_>,
    scope: &Scope,
) -> TokenStream {
    let (name, ty) = (ident(&field.names.field), types::field_type(model, id, field, scope));
    let into = scope.std(Std::Into);
    if takes_into(field) { quote!(#name: impl #into<#ty>) } else { quote!(#name: #ty) }
}

/// Allows what clippy would say of a constructor's parameters, which are the CRD's choice.
pub(super) fn parameter_lints(fields: &[&Field<'_>], others: usize) -> TokenStream {
    let lints = [
        (fields.len() + others > 7, quote!(too_many_arguments)),
        (
            fields.iter().any(|field| ["foo", "baz", "quux"].contains(&field.names.field.as_str())),
            quote!(disallowed_names),
        ),
        (fields.iter().any(|field| is_deeply_nested(&field.ty)), quote!(type_complexity)),
    ];
    lints
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, lint)| quote!(#[allow(clippy::#lint)]))
        .collect()
}

/// The fields of a constructor's struct literal. `given` names optional fields that are parameters.
pub(super) fn initialisers(shape: &Shape<'_>, given: &[&str]) -> TokenStream {
    let fields = shape.fields().iter().map(|field| {
        let name = ident(&field.names.field);
        match (field.presence, given.contains(&field.key)) {
            _ if takes_into(field) => quote!(#name: #name.into()),
            (Presence::Required | Presence::RequiredOrNull, _) => quote!(#name),
            (Presence::Optional, true) => quote!(#name: Some(#name)),
            (Presence::Optional, false) => quote!(#name: None),
            (Presence::OptionalOrNull, true) => quote!(#name: rt::Nullable::Value(#name)),
            (Presence::OptionalOrNull, false) => quote!(#name: rt::Nullable::Absent),
        }
    });
    let unknown = ident(UNKNOWN_FIELDS);
    quote!(#(#fields,)* #unknown: rt::Object::new(),)
}

/// A placeholder for a field, which the reader overwrites.
pub(super) fn blank_argument(field: &Field<'_>, scope: &Scope) -> TokenStream {
    if takes_into(field) {
        let string = scope.std(Std::String);
        quote!(#string::new())
    } else if is_foreign(field) {
        quote!(std::default::Default::default())
    } else {
        quote!(rt::private::wire::blank())
    }
}

fn is_foreign(field: &Field<'_>) -> bool {
    matches!(field.ty.innermost(), Ty::Foreign(_))
}

/// What the `Struct` impl of a root type has beyond the fields of its shape.
#[derive(Default)]
pub(super) struct Wiring {
    pub blank: TokenStream,
    /// Calls to chain on the `Layout`.
    pub layout: TokenStream,
    pub has_metadata: bool,
}

pub(super) fn wire_impl(
    model: &Model<'_>,
    id: ShapeId,
    wiring: &Wiring,
    scope: &Scope,
) -> TokenStream {
    let (shape, name) = (model.shape(id), ident(&model.home(id).name));
    let Wiring { blank, layout, has_metadata } = wiring;
    let required: Vec<_> = shape
        .fields()
        .iter()
        .filter(|field| field.presence.is_required())
        .map(|field| field.key)
        .collect();
    let open = is_open(shape).then(|| quote!(.open()));
    let layout = (!required.is_empty() || open.is_some() || !layout.is_empty()).then(|| {
        quote! {
            fn layout(&self) -> rt::private::wire::Layout {
                rt::private::wire::Layout::required(&[#(#required),*]) #open #layout
            }
        }
    });

    let (mut arms, mut foreign_arms, mut writes) = (Vec::new(), Vec::new(), Vec::new());
    if *has_metadata {
        arms.push(quote!("metadata" => &mut self.metadata,));
        writes.push(quote!(out.field("metadata", &self.metadata);));
    }
    for field in shape.fields() {
        let (key, name) = (field.key, ident(&field.names.field));
        let arms = if is_foreign(field) { &mut foreign_arms } else { &mut arms };
        arms.push(quote!(#key => &mut self.#name,));
        writes.push(match (is_foreign(field), field.presence) {
            (false, Presence::RequiredOrNull) => quote!(out.field_or_null(#key, &self.#name);),
            (false, _) => quote!(out.field(#key, &self.#name);),
            (true, Presence::Optional) => {
                quote!(rt::private::wire::write_foreign(out, #key, self.#name.as_ref());)
            }
            (true, Presence::OptionalOrNull) => {
                quote!(rt::private::wire::write_foreign(out, #key, rt::private::wire::if_present(&self.#name));)
            }
            (true, _) => quote!(rt::private::wire::write_foreign(out, #key, Some(&self.#name));),
        });
    }
    let out = if writes.is_empty() { quote!(_) } else { quote!(out) };
    let field_mut = lookup(quote!(field_mut), quote!(Wire), &arms, scope);
    let foreign_field_mut = (!foreign_arms.is_empty())
        .then(|| lookup(quote!(foreign_field_mut), quote!(Foreign), &foreign_arms, scope));
    let unknown = ident(UNKNOWN_FIELDS);
    quote! {
        #[doc(hidden)]
        impl rt::private::wire::Struct for #name {
            fn blank() -> Self {
                #blank
            }
            #layout
            #field_mut
            #foreign_field_mut
            fn write(&self, #out: &mut rt::private::wire::Writer<'_>) {
                #(#writes)*
            }
            fn unknown_fields(&self) -> &rt::Object {
                &self.#unknown
            }
            fn unknown_fields_mut(&mut self) -> &mut rt::Object {
                &mut self.#unknown
            }
        }
    }
}

/// A method that finds a field by its key, as a trait object.
fn lookup(
    method: TokenStream,
    object: TokenStream,
    arms: &[TokenStream],
    scope: &Scope,
) -> TokenStream {
    let option = scope.std(Std::Option);
    let (key, body) = match arms {
        [] => (quote!(_), quote!(None)),
        _ => (quote!(key), quote!(Some(match key { #(#arms)* _ => return None }))),
    };
    quote! {
        fn #method(&mut self, #key: &str) -> #option<&mut dyn rt::private::wire::#object> {
            #body
        }
    }
}
