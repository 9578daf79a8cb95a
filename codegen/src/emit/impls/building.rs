//! What a struct gets for writing and reading it by hand: `new`, `builder`, setters and getters.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::parameters::{could_be_swapped, parameter, required, stem};
use super::{entries, subject::ImplTarget, unions};
use crate::emit::docs::doc;
use crate::emit::scope::ident;
use crate::markdown::code;
use crate::model::{Field, NameSet, Presence, Ty};

pub(super) fn items(subject: &ImplTarget<'_>) -> TokenStream {
    let mut names = NameSet::default();
    let (ty, new, builder) = (&subject.ty, new(subject), builder(subject));
    let (setters, getters) = (setters(subject, &mut names), getters(subject, &mut names));
    let methods =
        (new.is_some() || !getters.is_empty()).then(|| quote!(impl #ty { #new #getters }));
    let (unions, entries) =
        (unions::items(subject, &mut names), entries::items(subject, &mut names));
    quote!(#methods #builder #setters #unions #entries)
}

/// `new(required fields…)`, or for a root type `new(name, spec, other required fields…)`.
/// There is none if two arguments could be swapped and the call would still compile.
fn new(subject: &ImplTarget<'_>) -> Option<TokenStream> {
    let spec = subject.root.and_then(|_| subject.shape.field("spec"));
    let others = required(subject).filter(|field| spec.is_none() || field.key != "spec");
    let fields = Vec::from_iter(spec.into_iter().chain(others));
    let types = fields.iter().map(|field| &field.ty).chain(subject.root.map(|_| &Ty::String));
    if could_be_swapped(types) {
        return None;
    }
    let (mut parameters, mut values) = (Vec::new(), Vec::new());
    if subject.root.is_some() {
        // No field can be called `metadata`, so that name is free where `name` is not.
        let is_taken = fields.iter().any(|field| field.names.field == "name");
        let name = ident(if is_taken { "metadata" } else { "name" });
        parameters.push(quote!(#name: &str));
        values.push(quote!(metadata: rt::private::resource::named(#name)));
    }
    for field in &fields {
        let name = ident(&field.names.field);
        let takes_into = field.ty == Ty::String && field.presence == Presence::Required;
        let ty = match field.presence.is_required() {
            _ if takes_into => quote!(impl Into<String>),
            true => subject.field_type(field),
            false => subject.value_type(field),
        };
        parameters.push(quote!(#name: #ty));
        values.push(match field.presence {
            _ if takes_into => quote!(#name: #name.into()),
            Presence::Required | Presence::RequiredOrNull => quote!(#name),
            Presence::Optional => quote!(#name: Some(#name)),
            Presence::OptionalOrNull => quote!(#name: rt::Nullable::Value(#name)),
        });
    }
    let (docs, body) = match (subject.root, fields.is_empty()) {
        (None, true) => ("Makes one with no field set.", quote!(Self::default())),
        (None, false) => (
            "Makes one from the required fields.",
            quote!(Self { #(#values,)* ..rt::private::wire::blank() }),
        ),
        (Some(_), _) => (
            "Makes an object with this name.",
            quote!(Self { #(#values,)* ..rt::private::wire::blank() }),
        ),
    };
    let docs = doc(docs);
    Some(quote!(#docs #[inline] pub fn new(#(#parameters),*) -> Self { #body }))
}

fn builder(subject: &ImplTarget<'_>) -> Option<TokenStream> {
    // A root type that requires only its spec has nothing to mix up.
    if required(subject)
        .all(|field| subject.root.is_some() && field.key == "spec" && field.ty != Ty::String)
    {
        return None;
    }
    let mut taken = NameSet::default();
    let methods = Vec::from_iter(required(subject).map(|field| match field.names.field.as_str() {
        // The builder has these names for itself.
        name @ ("build" | "All") => ident(&taken.claim(format!("{name}_"))),
        name => ident(&taken.claim(name.to_owned())),
    }));
    let rows = required(subject).zip(&methods).map(|(field, method)| {
        let (name, ty) = (ident(&field.names.field), parameter(subject, field));
        quote!(#method => #name: #ty;)
    });
    let (ty, tree, named) = (&subject.ty, tree(&methods), subject.root.map(|_| quote!(, name)));
    Some(quote!(rt::private::builder! { #ty, #tree #named; #(#rows)* }))
}

/// The names as a balanced tree of pairs.
fn tree(names: &[Ident]) -> TokenStream {
    if let [name] = names {
        return quote!(#name);
    }
    let (first, second) = names.split_at(names.len() / 2);
    let (first, second) = (tree(first), tree(second));
    quote!((#first, #second))
}

fn setters(subject: &ImplTarget<'_>, names: &mut NameSet) -> Option<TokenStream> {
    let optional = subject.shape.fields().iter().filter(|field| !field.presence.is_required());
    let is_member =
        |field: &Field<'_>| subject.shape.unions.iter().any(|it| it.members.contains(&field.key));
    let rows = Vec::from_iter(optional.filter(|field| !is_member(field)).map(|field| {
        let method = ident(&names.claim(format!("with_{}", stem(field))));
        let variant = ident(if field.presence == Presence::Optional { "Some" } else { "Value" });
        let (name, ty) = (ident(&field.names.field), parameter(subject, field));
        quote!(#method => #name: #variant(#ty);)
    }));
    let ty = &subject.ty;
    (!rows.is_empty()).then(|| quote!(rt::private::setters! { #ty; #(#rows)* }))
}

/// The suffix keeps a getter from hiding a trait's method, such as `status` or `conditions`.
fn getters(subject: &ImplTarget<'_>, names: &mut NameSet) -> TokenStream {
    let getter = |field: &Field<'_>| {
        let (mut ty, mut body) = or_default(subject, field, field.default.as_ref()?)?;
        let mut docs = format!("{}, or else the server's default for it.", code(field.key));
        if field.presence == Presence::OptionalOrNull {
            let name = ident(&field.names.field);
            (ty, body) = (quote!(Option<#ty>), quote!((!self.#name.is_null()).then(|| { #body })));
            docs += " A null gets no default.";
        }
        let (docs, method) =
            (doc(&docs), ident(&names.claim(format!("{}_or_default", stem(field)))));
        Some(quote!(#docs #[inline] pub fn #method(&self) -> #ty { #body }))
    };
    subject.shape.fields().iter().filter_map(getter).collect()
}

/// A getter's type and body. There is none for a replaced type, which may not take the default.
fn or_default(
    subject: &ImplTarget<'_>,
    field: &Field<'_>,
    default: &Value,
) -> Option<(TokenStream, TokenStream)> {
    let (name, ty) = (ident(&field.names.field), subject.value_type(field));
    let copied = match field.presence {
        Presence::OptionalOrNull => quote!(self.#name.into_option()),
        _ => quote!(self.#name),
    };
    Some(match (&field.ty, default) {
        (ty, _) if matches!(ty.innermost(), Ty::Foreign(_)) => return None,
        (Ty::Bool, _) => default.as_bool().map(|value| (ty, quote!(#copied.unwrap_or(#value))))?,
        (Ty::Integer, _) => {
            let value =
                default.as_i64().or(default.as_f64().and_then(crdsmith_engine::go::as_integer))?;
            let value = Literal::i64_unsuffixed(value);
            (ty, quote!(#copied.unwrap_or(#value)))
        }
        (Ty::String, _) => {
            let value = default.as_str()?;
            (quote!(&str), quote!(self.#name.as_deref().unwrap_or(#value)))
        }
        _ => {
            let (json, borrow) =
                (default.to_string(), ident(if field.is_boxed { "as_deref" } else { "as_ref" }));
            let body = quote! {
                static DEFAULT: std::sync::OnceLock<#ty> = std::sync::OnceLock::new();
                rt::private::building::or_default(self.#name.#borrow(), &DEFAULT, #json)
            };
            (quote!(&#ty), body)
        }
    })
}
