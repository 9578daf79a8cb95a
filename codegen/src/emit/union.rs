//! The names that a union has in Rust, and the enum that is its view.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::docs::doc;
use super::scope::{Scope, ident};
use super::spelling;
use crate::markdown::code;
use crate::model::{Field, Model, NameSet, Shape, ShapeId, Style, Union};

/// A union of a struct, with its names.
pub(super) struct NamedUnion<'a> {
    pub union: &'a Union<'a>,
    /// The method that gives the view: `choice`, or `bike_or_van` in a struct with several unions.
    pub method: String,
    /// The view's enum.
    pub view: String,
    /// Each member, with its variant.
    pub members: Vec<(&'a Field<'a>, Ident)>,
}

/// The unions of a struct.
pub(super) fn of<'a>(shape: &'a Shape<'a>) -> Vec<NamedUnion<'a>> {
    let mut views = NameSet::default();
    let named = |union: &'a Union<'a>| {
        let text = match shape.unions.len() {
            1 => "choice".to_owned(),
            _ => format!("{} or {}", union.members[0], union.members[1]),
        };
        let mut view = Style::Type.plain(&text);
        while shape.fields().iter().any(|field| field.names.ty == view) {
            view += "View";
        }
        let fields = union.members.iter().filter_map(|key| shape.field(key));
        let variants = Style::Type.assign(&union.members, &[]).into_iter().map(|name| ident(&name));
        let view = views.claim(view);
        NamedUnion {
            union,
            method: Style::Field.plain(&text),
            view,
            members: fields.zip(variants).collect(),
        }
    };
    shape.unions.iter().map(named).collect()
}

/// The enums of a struct's unions. `scope` is the module of its inner types.
pub(super) fn views(model: &Model<'_>, id: ShapeId, scope: &Scope) -> TokenStream {
    let can_grow = model.settings.non_exhaustive.then(|| quote!(#[non_exhaustive]));
    let view = |NamedUnion { method, view, members, .. }: NamedUnion<'_>| {
        let variants = members.iter().map(|(field, variant)| {
            let (docs, ty) = (
                doc(&format!("{} is set.", code(field.key))),
                spelling::value_type(model, id, field, scope),
            );
            quote!(#docs #variant(&'a #ty),)
        });
        let (docs, name) =
            (doc(&format!("The one member that is set, as `{method}()` gives it.")), ident(&view));
        quote! {
            #docs
            #[derive(Clone, Copy, Debug, PartialEq)]
            #[allow(clippy::enum_variant_names, clippy::type_complexity)]
            #can_grow
            pub enum #name<'a> { #(#variants)* }
        }
    };
    of(model.shape(id)).into_iter().map(view).collect()
}

impl<'a> NamedUnion<'a> {
    /// The discriminator's key, and its value for the member with this key.
    pub fn discriminator_for(&self, member: &str) -> Option<(&'a str, &'a str)> {
        let (key, values) = self.union.discriminator.as_ref()?;
        Some((key, values[self.union.members.iter().position(|key| *key == member)?]))
    }
}
