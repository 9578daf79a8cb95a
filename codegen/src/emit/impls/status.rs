//! What the structs in a status get: field constants, conditions and `observedGeneration`.

use proc_macro2::TokenStream;
use quote::quote;

use super::{cursors, subject::ImplTarget};
use crate::emit::docs::doc;
use crate::emit::scope::ident;
use crate::markdown::code;
use crate::model::{Field, NameSet, Presence};

pub(super) fn items(
    subject @ ImplTarget { model, id, shape, ty, .. }: &ImplTarget<'_>,
) -> TokenStream {
    let Some(roles) = model.status_roles.get(id) else { return quote!() };
    let constants = roles.is_patchable.then(|| field_constants(subject));
    let generation =
        roles.observes_generation.then(|| quote!(impl rt::client::ObservedGeneration for #ty {}));
    let list = roles.conditions.and_then(|key| shape.field(key));
    let conditions = list.map(|list| conditions(subject, list));
    let item = roles.is_condition.then(|| condition_item(subject));
    quote!(#constants #generation #conditions #item)
}

fn field_constants(subject @ ImplTarget { shape, ty, .. }: &ImplTarget<'_>) -> TokenStream {
    let mut taken = NameSet::default();
    let constants = shape.fields().iter().map(|field| {
        // Only names from the settings can differ in nothing but case.
        let name = ident(&taken.claim(field.names.field.trim_start_matches("r#").to_uppercase()));
        let (class, ty) = match field.presence.is_required() {
            true => (quote!(RequiredField), cursors::field_part(subject, field)),
            false => (quote!(OptionalField), cursors::value_part(subject, field)),
        };
        let (key, docs) = (field.key, doc(&format!("Names {} in a `StatusPatch`.", code(field.key))));
        quote!(#docs pub const #name: rt::client::#class<Self, #ty> = rt::private::status_field(#key);)
    });
    quote!(impl #ty { #(#constants)* })
}

fn conditions(subject: &ImplTarget<'_>, list: &Field<'_>) -> TokenStream {
    let (ty, key, field) = (&subject.ty, list.key, ident(&list.names.field));
    let item = subject.value_type(&Field { ty: list.ty.innermost().clone(), ..list.clone() });
    let (get, get_mut) = match list.presence {
        Presence::Required => (quote!(&self.#field), quote!(&mut self.#field)),
        _ => (
            quote!(self.#field.as_deref().unwrap_or_default()),
            quote!(self.#field.get_or_insert_default()),
        ),
    };
    quote! {
        impl rt::client::Conditions for #ty {
            const KEY: &'static str = #key;
            type Condition = #item;
            fn conditions(&self) -> &[Self::Condition] {
                #get
            }
            fn conditions_mut(&mut self) -> &mut Vec<Self::Condition> {
                #get_mut
            }
        }
    }
}

fn condition_item(ImplTarget { shape, ty, .. }: &ImplTarget<'_>) -> TokenStream {
    let keys = shape.fields().iter().map(|field| field.key);
    quote! {
        impl rt::client::ConditionItem for #ty {
            const FIELDS: &'static [&'static str] = &[#(#keys),*];
            #[inline]
            fn with_misfits(json: &rt::Value) -> Option<(Self, Vec<rt::Misfit>)> {
                rt::private::wire::with_misfits(json)
            }
        }
    }
}
