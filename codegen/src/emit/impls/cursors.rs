//! A struct's cursors, by which a partial object is written.

use proc_macro2::TokenStream;
use quote::quote;

use super::Subject;
use crate::emit::scope::ident;
use crate::emit::spelling;
use crate::model::{Body, Field, NameSet, Presence, Ty};
use crate::schema::ListType;

/// The methods that a cursor has of its own, or as every type does.
const OF_CURSORS: [&str; 9] =
    ["as_json", "get", "into", "is_set", "observe", "set", "set_condition", "try_into", "unset"];

/// Those that a partial object has besides.
const OF_ROOTS: [&str; 10] = [
    "clone",
    "clone_from",
    "clone_into",
    "eq",
    "ne",
    "serialize",
    "to_owned",
    "validate",
    "with_uid",
    "without_uid",
];

/// The runtime has `item` for lists with this many keys. One with more is set as a whole.
const MOST_KEYS: usize = 8;

pub(super) fn items(subject: &Subject<'_>) -> TokenStream {
    let mut taken = NameSet::default();
    let rows = subject.shape.fields().iter().map(|field| {
        let name = field.names.field.as_str();
        let is_reserved =
            OF_CURSORS.contains(&name) || subject.root.is_some() && OF_ROOTS.contains(&name);
        let method = ident(&taken.claim(format!("{name}{}", if is_reserved { "_" } else { "" })));
        let (key, mut part) = (field.key, part(subject, field, &field.ty, &field.list_types));
        if matches!(field.presence, Presence::RequiredOrNull | Presence::OptionalOrNull)
            && field.ty != Ty::Any
        {
            part = quote!(rt::partial::OrNull<#part>);
        }
        quote!(#key => #method: #part;)
    });
    let (ty, metadata) =
        (&subject.ty, subject.root.map(|_| quote!("metadata" => metadata: rt::ObjectMeta;)));
    quote!(rt::private::cursors! { #ty; #metadata #(#rows)* })
}

/// The type parameter of the cursor for a `ty` in `field`. `list_types` starts with that of `ty`.
fn part(
    subject: &Subject<'_>,
    field: &Field<'_>,
    ty: &Ty,
    list_types: &[&ListType],
) -> TokenStream {
    let Subject { model, id, scope, .. } = subject;
    let spell =
        |ty| spelling::spell(ty, &|| scope.item(&model.home(*id).inner, &field.names.ty), scope);
    let inner = |ty| part(subject, field, ty, list_types.get(1..).unwrap_or_default());
    let (marker, parameters) = match (ty, list_types.first()) {
        (Ty::Shape(id), _) if matches!(model.shape(*id).body, Body::Struct { .. }) => {
            return spell(ty);
        }
        (Ty::Metadata, _) => return spell(ty),
        (Ty::OrNull(value), _) => ("OrNull", part(subject, field, value, list_types)),
        (Ty::Map(value), _) => ("Map", inner(value)),
        (Ty::Object | Ty::Any, _) => ("FreeForm", spell(ty)),
        (Ty::List(item), Some(ListType::Set)) => ("Set", spell(item)),
        (Ty::List(item), Some(ListType::Map(keys))) if (1..=MOST_KEYS).contains(&keys.len()) => {
            let (item, keys) = (inner(item), keys.iter().map(|key| key_type(subject, item, key)));
            ("Keyed", quote!(#item, (#(#keys,)*)))
        }
        _ => ("Whole", spell(ty)),
    };
    let marker = ident(marker);
    quote!(rt::partial::#marker<#parameters>)
}

/// The type of a list's key. The fields of an item whose type was replaced are not known.
fn key_type(Subject { model, scope, .. }: &Subject<'_>, item: &Ty, key: &str) -> TokenStream {
    let field = item.shape().and_then(|id| Some((id, model.shape(id).field(key)?)));
    field.map_or(quote!(rt::Value), |(id, field)| spelling::value_type(model, id, field, scope))
}
