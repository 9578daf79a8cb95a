//! What a struct gets for its unions: the view, and a constructor and a setter for each member.

use proc_macro2::TokenStream;
use quote::quote;

use super::parameters::{self, parameter, stem};
use super::subject::ImplTarget;
use crate::emit::docs::doc;
use crate::emit::scope::ident;
use crate::emit::types;
use crate::emit::union::{self, NamedUnion};
use crate::markdown::code;
use crate::model::{Body, Field, NameSet, Presence, Ty};

/// A constructor with one of these names would hide a function that every struct has.
const RESERVED: &[&str] = &[
    "builder",
    "clone",
    "default",
    "deserialize",
    "eq",
    "fmt",
    "from",
    "from_k8s",
    "into",
    "ne",
    "new",
    "serialize",
    "try_from",
    "try_into",
];

/// `names` are those of the struct's methods so far.
pub(super) fn items(target: &ImplTarget<'_>, names: &mut NameSet) -> Option<TokenStream> {
    let mut methods = TokenStream::new();
    for union in union::of(target.shape) {
        methods.extend(view(target, &union, names));
        for (field, _) in &union.members {
            let setter = ident(&names.claim(format!("with_{}", stem(field))));
            methods.extend(constructor(target, &union, field, &setter, names));
            let (key, ty, body) =
                (code(field.key), parameter(target, field), assignment(target, &union, field));
            let docs = doc(&match union.discriminator_for(field.key) {
                Some((name, value)) => format!(
                    "Sets {key}, clears the other members, and sets {} to {}.",
                    code(name),
                    code(value)
                ),
                None => format!("Sets {key}, and clears the other members."),
            });
            methods.extend(quote! {
                #docs
                #[inline]
                #[must_use]
                pub fn #setter(mut self, value: #ty) -> Self {
                    #body
                    self
                }
            });
        }
    }
    let ty = &target.ty;
    (!methods.is_empty()).then(|| quote!(impl #ty { #methods }))
}

/// The method that gives the view, and the private one that clears every member.
fn view(target: &ImplTarget<'_>, union: &NamedUnion<'_>, names: &mut NameSet) -> TokenStream {
    let view = target.scope.item(&target.model.home(target.id).inner, &union.view);
    let members = union.members.iter().map(|(field, variant)| {
        let (name, borrow) =
            (ident(&field.names.field), ident(if field.is_boxed { "as_deref" } else { "as_ref" }));
        quote!(self.#name.#borrow().map(Choice::#variant))
    });
    let fields = union.members.iter().map(|(field, _)| ident(&field.names.field));
    let (keys, listed) =
        (&union.union.members, Vec::from_iter(union.union.members.iter().map(|key| code(key))));
    let docs = doc(&format!(
        "The one of {} that is set. It is `None` if none is, or several are.",
        listed.join(", ")
    ));
    let (method, clear) = (ident(&names.claim(union.method.clone())), clear_method(union));
    let rename = (union.view != "Choice").then(|| quote!(as Choice));
    quote! {
        #docs
        #[inline]
        pub fn #method(&self) -> Option<#view<'_>> {
            use #view #rename;
            rt::private::building::only([#(#members),*])
        }
        #[inline]
        fn #clear(&mut self) {
            #(self.#fields = Default::default();)*
            rt::private::building::discard_misfits(&mut self.unknown_fields, &[#(#keys),*]);
        }
    }
}

/// No name that is spelt from a CRD's text begins with an underscore.
fn clear_method(union: &NamedUnion<'_>) -> proc_macro2::Ident {
    ident(&format!("_clear_{}", stem(union.members[0].0)))
}

/// The statements that make `value` the only member of `self`.
fn assignment(target: &ImplTarget<'_>, union: &NamedUnion<'_>, field: &Field<'_>) -> TokenStream {
    let held = |field: &Field<'_>, value: TokenStream| match field.presence {
        Presence::Required => value,
        Presence::RequiredOrNull | Presence::Optional => quote!(Some(#value)),
        Presence::OptionalOrNull => quote!(rt::Nullable::Value(#value)),
    };
    let discriminator = union.discriminator_for(field.key).and_then(|(key, value)| {
        let field = target.shape.field(key)?;
        let (name, value) =
            (ident(&field.names.field), held(field, variant(target, field, value)?));
        Some(quote!(self.#name = #value;))
    });
    let (clear, name, value) =
        (clear_method(union), ident(&field.names.field), held(field, quote!(value.into())));
    quote! {
        self.#clear();
        self.#name = #value;
        #discriminator
    }
}

/// The variant of an enum field for this value.
fn variant(target: &ImplTarget<'_>, field: &Field<'_>, value: &str) -> Option<TokenStream> {
    let Ty::Shape(id) = field.ty else { return None };
    let Body::Enum(values) = &target.model.shape(id).body else { return None };
    let variant = types::variants(values).nth(values.iter().position(|it| *it == value)?)?;
    let ty = target.value_type(field);
    Some(quote!(#ty::#variant))
}

/// It takes the member, and then any required field but the discriminator. As for `new`, there is none
/// if two arguments could be swapped.
fn constructor(
    target: &ImplTarget<'_>,
    union: &NamedUnion<'_>,
    member: &Field<'_>,
    setter: &proc_macro2::Ident,
    names: &mut NameSet,
) -> Option<TokenStream> {
    let discriminator = union.discriminator_for(member.key).map(|(key, _)| key);
    let required =
        Vec::from_iter(parameters::required(target).filter(|it| Some(it.key) != discriminator));
    if parameters::could_be_swapped(required.iter().map(|it| &it.ty).chain([&member.ty])) {
        return None;
    }
    let suffix = if RESERVED.contains(&member.names.field.as_str()) { "_" } else { "" };
    let (name, value) = (
        ident(&names.claim(format!("{}{suffix}", member.names.field))),
        ident(&member.names.field),
    );
    let fields = Vec::from_iter(required.iter().map(|field| ident(&field.names.field)));
    let (ty, types) =
        (parameter(target, member), required.iter().map(|field| parameter(target, field)));
    let blank = match fields.is_empty() {
        true => quote!(rt::private::wire::blank::<Self>()),
        false => quote!(Self { #(#fields: #fields.into(),)* ..rt::private::wire::blank() }),
    };
    let docs = doc(&format!("Makes one whose member is {}.", code(member.key)));
    Some(quote! {
        #docs
        #[inline]
        pub fn #name(#value: #ty #(, #fields: #types)*) -> Self {
            #blank.#setter(#value)
        }
    })
}
