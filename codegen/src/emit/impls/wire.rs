//! What lets the runtime read, write and print a struct or enum.

use proc_macro2::TokenStream;
use quote::quote;

use super::subject::ImplTarget;
use crate::emit::scope::ident;
use crate::emit::{derives::ForeignDerives, paths, types};
use crate::model::{Body, Model, Presence, ShapeId, Ty};

pub(super) fn structure(
    ImplTarget { model, id, shape, ty, root, scope }: &ImplTarget<'_>,
) -> TokenStream {
    let required = shape.fields().iter().filter(|it| it.presence.is_required()).map(|it| it.key);
    let open = matches!(shape.body, Body::Struct { open: true, .. }).then(|| quote!(.open()));
    let table = root.map(|root| paths::version_table(scope, root.unit, root.resource)).into_iter();
    let packed = root.filter(|root| root.packs()).map(|_| quote!(.packed()));
    let layout = quote! {
        rt::private::wire::Layout::required(&[#(#required),*]) #open #(.root(&#table))* #packed
    };
    let metadata = root.map(|_| quote!("metadata" => metadata: plain;));
    let rows = shape.fields().iter().map(|field| {
        let how = match (matches!(field.ty.innermost(), Ty::Foreign(_)), field.presence) {
            (false, Presence::RequiredOrNull) => "or_null",
            (false, Presence::Optional) => "optional",
            (false, _) => "plain",
            (true, Presence::Required | Presence::RequiredOrNull) => "foreign_required",
            (true, Presence::Optional) => "foreign_optional",
            (true, Presence::OptionalOrNull) => "foreign_nullable",
        };
        let (key, name, how) = (field.key, ident(&field.names.field), ident(how));
        quote!(#key => #name: #how;)
    });
    let (name, derived) = (&model.home(*id).name, derived(model, *id));
    quote!(rt::private::wire_struct! { #ty, #name, #layout #derived; #metadata #(#rows)* })
}

pub(super) fn enumeration(
    ImplTarget { model, id, ty, .. }: &ImplTarget<'_>,
    values: &[&str],
) -> TokenStream {
    let (variants, derived) = (types::variants(values), derived(model, *id));
    quote!(rt::private::wire_enum! { #ty #derived; #(#values => #variants;)* })
}

/// The end of a macro's first row, for a type that derives `Deserialize`.
fn derived(model: &Model<'_>, id: ShapeId) -> Option<TokenStream> {
    ForeignDerives::of(model, id).map(|_| quote!(, derives_deserialize))
}
