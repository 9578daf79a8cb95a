//! A struct's cursors, by which a partial object is written.

use std::collections::BTreeSet;

use crdsmith_compiler::schema::ListType;
use heck::ToLowerCamelCase;
use proc_macro2::TokenStream;
use quote::quote;

use super::subject::ImplTarget;
use crate::emit::scope::{Scope, ident};
use crate::emit::{module::Module, spelling, union};
use crate::model::{Body, Field, Model, NameSet, Presence, Shape, Ty};

/// The methods that a cursor has of its own, or as every type does.
const OF_CURSORS: [&str; 10] = [
    "as_json",
    "edit",
    "get",
    "into",
    "is_set",
    "observe",
    "set",
    "set_condition",
    "try_into",
    "unset",
];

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
pub(super) const MOST_KEYS: usize = 8;

/// No name that is spelt from a CRD's text begins with an underscore.
const MODULE: &str = "_cursors";

/// The module at the root of the output with a method for each name that any field has.
pub(crate) fn module(model: &Model<'_>) -> Module {
    let roots = BTreeSet::from_iter(model.resources().map(|resource| resource.root.0));
    let shapes = model.shapes().iter().enumerate();
    let names = shapes.flat_map(|(index, shape)| methods(shape, roots.contains(&index)));
    let rows =
        BTreeSet::from_iter(names.chain(super::own::methods(model)).chain(["metadata".to_owned()]))
            .into_iter()
            .map(|name| {
                let (key, method) = (usual_key(&name), ident(&name));
                quote!(#key => #method;)
            });
    let mut module = Module::private(MODULE, "The methods of the cursors of partial objects.");
    // A CRD chooses their names, and a kind that is turned off leaves some unused.
    module.attributes = quote!(#[allow(clippy::style, unused)]);
    let import = Scope::new(model, &[MODULE.to_owned()]).use_runtime();
    module.items = quote!(#import rt::private::cursor_methods! { #(#rows)* });
    module
}

/// Brings that module into the scope of the macro that [`items`] calls.
pub(super) fn import(scope: &Scope) -> TokenStream {
    let path = scope.item(&[], MODULE);
    quote!(#[allow(unused_imports)] use #path;)
}

/// The name of each field's method.
fn methods(shape: &Shape<'_>, is_root: bool) -> Vec<String> {
    methods_for(shape.fields().iter().map(|field| field.names.field.as_str()), is_root)
}

/// The same for fields with these Rust names.
pub(super) fn methods_for<'a>(names: impl Iterator<Item = &'a str>, is_root: bool) -> Vec<String> {
    let mut taken = NameSet::default();
    let method = |name: &str| {
        let is_reserved = OF_CURSORS.contains(&name) || is_root && OF_ROOTS.contains(&name);
        taken.claim(format!("{name}{}", if is_reserved { "_" } else { "" }))
    };
    names.map(method).collect()
}

pub(super) fn usual_key(method: &str) -> String {
    method.trim_start_matches("r#").to_lower_camel_case()
}

pub(super) fn items(subject @ ImplTarget { shape, ty, root, .. }: &ImplTarget<'_>) -> TokenStream {
    let unions = union::of(shape);
    let rows = shape.fields().iter().zip(methods(shape, root.is_some())).map(|(field, method)| {
        let part = field_part(subject, field);
        let (key, method) =
            ((field.key != usual_key(&method)).then_some(field.key).into_iter(), ident(&method));
        let union = unions.iter().find(|it| it.union.members.contains(&field.key)).map(|it| {
            let others = it.union.members.iter().filter(|key| **key != field.key);
            let named =
                it.discriminator_for(field.key).map(|(key, value)| quote!(, #key => #value));
            quote!(, [#(#others),*] #named)
        });
        quote!(#method: #part #(as #key)* #union;)
    });
    let metadata = root.map(|_| quote!(metadata: rt::ObjectMeta;));
    quote!(rt::private::cursors! { #ty; #metadata #(#rows)* })
}

/// The type parameter of a field's cursor.
pub(super) fn field_part(subject: &ImplTarget<'_>, field: &Field<'_>) -> TokenStream {
    let part = value_part(subject, field);
    let may_be_null = matches!(field.presence, Presence::RequiredOrNull | Presence::OptionalOrNull);
    if may_be_null && field.ty != Ty::Any { quote!(rt::partial::OrNull<#part>) } else { part }
}

/// The same, leaving aside that the field may be null.
pub(super) fn value_part(subject: &ImplTarget<'_>, field: &Field<'_>) -> TokenStream {
    part(subject, field, &field.ty, &field.list_types)
}

/// The type parameter of the cursor for a `ty` in `field`. `list_types` starts with that of `ty`.
fn part(
    subject: &ImplTarget<'_>,
    field: &Field<'_>,
    ty: &Ty,
    list_types: &[&ListType],
) -> TokenStream {
    let ImplTarget { model, id, scope, .. } = subject;
    let spell =
        |ty| spelling::spell(ty, &|| scope.item(&model.home(*id).inner, &field.names.ty), scope);
    let inner = |ty| part(subject, field, ty, list_types.get(1..).unwrap_or_default());
    let (marker, parameters) = match (ty, list_types.first()) {
        (Ty::Shape(id), _) if matches!(model.shape(*id).body, Body::Struct { .. }) => {
            return spell(ty);
        }
        (Ty::Metadata, _) => return spell(ty),
        (Ty::Integer, _) => return quote!(rt::partial::Integer),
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
fn key_type(ImplTarget { model, scope, .. }: &ImplTarget<'_>, item: &Ty, key: &str) -> TokenStream {
    let field = item.shape().and_then(|id| Some((id, model.shape(id).field(key)?)));
    field.map_or(quote!(rt::Value), |(id, field)| spelling::value_type(model, id, field, scope))
}
