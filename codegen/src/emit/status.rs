//! What the structs in a status get: field constants, conditions and `observedGeneration`.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::{Scope, Std, ident};
use super::{docs::doc, types};
use crate::markdown::code;
use crate::model::{Field, Model, NameSet, Presence, ShapeId, Ty};

/// The impls that go beside a struct's definition.
pub(super) fn impls(model: &Model<'_>, id: ShapeId, scope: &Scope) -> TokenStream {
    let Some(roles) = model.status_roles.get(&id) else { return quote!() };
    let name = ident(&model.home(id).name);
    let constants = roles.is_patchable.then(|| field_constants(model, id, scope));
    let generation =
        roles.observes_generation.then(|| quote!(impl rt::client::ObservedGeneration for #name {}));
    let list = roles.conditions.and_then(|key| model.shape(id).field(key));
    let conditions = list.map(|list| conditions(model, id, list, scope));
    let item = roles.is_condition.then(|| condition_item(model, id));
    quote!(#constants #generation #conditions #item)
}

fn field_constants(model: &Model<'_>, id: ShapeId, scope: &Scope) -> TokenStream {
    let mut taken = NameSet::default();
    let constants = model.shape(id).fields().iter().map(|field| {
        // Only names from the settings can differ in nothing but case.
let name = taken.claim(field.names.field.trim_start_matches("r#").to_uppercase());
let (class, ty) = match field.presence.is_required() {
            true => (quote!(RequiredField), types::field_type(model, id, field, scope)),
            false => (quote!(OptionalField), types::value_type(model, id, field, scope)),
        };
        let (name, key) = (ident(&name), field.key);
        let docs = doc(&format!("Names {} in a `StatusPatch`.", code(key)));
        let allow = matches!(&field.ty, Ty::List(inner) | Ty::Map(inner) if **inner != *inner.innermost())
            .then(|| quote!(#[allow(clippy::type_complexity)]));
        quote!(#docs #allow pub const #name: rt::client::#class<Self, #ty> = rt::private::status_field(#key);)
    });
    let name = ident(&model.home(id).name);
    quote!(impl #name { #(#constants)* })
}

fn conditions(model: &Model<'_>, id: ShapeId, list: &Field<'_>, scope: &Scope) -> TokenStream {
    let (name, field, vec) =
        (ident(&model.home(id).name), ident(&list.names.field), scope.std(Std::Vec));
    let item = Field { ty: list.ty.innermost().clone(), ..list.clone() };
    let item = types::value_type(model, id, &item, scope);
    let get = match list.presence {
        Presence::Required => quote!(&self.#field),
        Presence::Optional | Presence::RequiredOrNull => {
            quote!(self.#field.as_deref().unwrap_or_default())
        }
        Presence::OptionalOrNull => quote!(self.#field.as_ref().map_or(&[], #vec::as_slice)),
    };
    let get_mut = match list.presence {
        Presence::Required => quote!(&mut self.#field),
        _ => quote!(self.#field.get_or_insert_default()),
    };
    quote! {
        impl rt::client::Conditions for #name {
            type Condition = #item;
            fn conditions(&self) -> &[Self::Condition] {
                #get
            }
            fn conditions_mut(&mut self) -> &mut #vec<Self::Condition> {
                #get_mut
            }
        }
    }
}

fn condition_item(model: &Model<'_>, id: ShapeId) -> TokenStream {
    let name = ident(&model.home(id).name);
    let keys = model.shape(id).fields().iter().map(|field| field.key);
    quote! {
        impl rt::client::ConditionItem for #name {
            const FIELDS: &'static [&'static str] = &[#(#keys),*];
            fn placeholder() -> Self {
                rt::private::wire::blank()
            }
        }
    }
}
