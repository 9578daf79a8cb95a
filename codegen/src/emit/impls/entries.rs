//! A method that finds or adds a controller's own entry in a list of a status.
//!
//! Gateway API's routes have `status.parents`, a list of `{parentRef, controllerName, conditions}`. Each
//! controller keeps an entry for each parent, and must leave the others alone.

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::Value;

use super::subject::ImplTarget;
use crate::emit::docs::doc;
use crate::emit::scope::ident;
use crate::emit::spelling;
use crate::markdown::code;
use crate::model::{Field, NameSet, Presence, ShapeId, Style, Ty};

/// `names` are those of the struct's methods so far.
pub(super) fn items(target: &ImplTarget<'_>, names: &mut NameSet) -> Option<TokenStream> {
    let lists = &target.model.status_roles.get(&target.id)?.entry_lists;
    let methods = lists.iter().filter_map(|(key, keys)| {
        let list = target.shape.field(key)?;
        let item = list.ty.shape()?;
        let keys =
            Vec::from_iter(keys.iter().filter_map(|key| target.model.shape(item).field(key)));
        Some(method(target, list, item, &keys, names))
    });
    let (ty, methods) = (&target.ty, TokenStream::from_iter(methods));
    (!methods.is_empty()).then(|| quote!(impl #ty { #methods }))
}

fn method(
    target: &ImplTarget<'_>,
    list: &Field<'_>,
    item: ShapeId,
    keys: &[&Field<'_>],
    names: &mut NameSet,
) -> TokenStream {
    let ImplTarget { model, scope, .. } = target;
    let (mut parameters, mut tests, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let entry =
        ident(if keys.iter().any(|key| key.names.field == "entry") { "_entry" } else { "entry" });
    for key in keys {
        let (name, ty) = (ident(&key.names.field), spelling::value_type(model, item, key, scope));
        parameters.push(if key.ty == Ty::String {
            quote!(#name: &str)
        } else {
            quote!(#name: &#ty)
        });
        values.push(quote!(#name: #name.to_owned()));
        // The server fills in defaults, so a stored reference can have more fields than the caller's.
        let fields = key.ty.shape().into_iter().flat_map(|id| model.shape(id).fields());
        let defaults =
            Value::from_iter(fields.filter_map(|it| Some((it.key, it.default.clone()?))))
                .to_string();
        tests.push(match defaults.as_str() {
            "{}" => quote!(#entry.#name == *#name),
            _ => quote!(rt::private::building::same_with_defaults(&#entry.#name, #name, #defaults)),
        });
    }
    let ty = target.value_type(&Field { ty: Ty::Shape(item), ..list.clone() });
    let field = ident(&list.names.field);
    let items = match list.presence {
        Presence::Required => quote!(&mut self.#field),
        _ => quote!(self.#field.get_or_insert_default()),
    };
    let name = ident(&names.claim(Style::Field.plain(&format!("{} entry", list.names.ty))));
    let listed = Vec::from_iter(keys.iter().map(|key| code(key.key))).join(" and ");
    let docs = doc(&format!(
        "The item of {} with this {listed}, which is added if there is none.",
        code(list.key)
    ));
    quote! {
        #docs
        #[inline]
        pub fn #name(&mut self, #(#parameters),*) -> &mut #ty {
            rt::private::building::entry(#items, |#entry| #(#tests)&&*, || #ty { #(#values,)* ..rt::private::wire::blank() })
        }
    }
}
