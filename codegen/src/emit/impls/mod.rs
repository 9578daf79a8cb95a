//! The impls of the types in one file. They have a private module of their own, so that the file
//! itself reads as its types.
//!
//! What is the same for every type but for a list of names is a call of one of the runtime's macros,
//! with a row for each name.

mod building;
mod cursors;
mod entries;
mod json_schema;
pub(super) mod own;
mod parameters;
mod resource;
mod status;
mod subject;
mod unions;
mod wire;

use proc_macro2::TokenStream;
use quote::quote;

pub(super) use self::cursors::module as cursors_module;
pub(super) use self::subject::ImplTarget;
use super::{module::Module, root::Root, scope::Scope};
use crate::model::{Body, Model};

/// No name that is spelt from a CRD's text begins with an underscore.
const MODULE: &str = "_impls";

/// The module of impls for the file of the module `file`, unless that defines nothing.
pub(super) fn module(
    model: &Model<'_>,
    file: &[String],
    root: Option<&Root<'_>>,
) -> Option<Module> {
    let path = [file, &[MODULE.to_owned()]].concat();
    let scope = &Scope::new(model, &path);
    let root = root.map(|root| Root { scope: Scope::new(model, &path), ..*root });
    let shapes = Some(model.defined_in(file)).filter(|shapes| !shapes.is_empty())?;
    let mut module = Module::private(MODULE, "The impls of the types in the parent module.");
    // A CRD chooses the names of the methods, the number of their parameters and their types.
    module.attributes = quote!(#[allow(clippy::style, clippy::complexity)]);
    if root.as_ref().is_some_and(|root| root.resource.own.is_some()) {
        // In a program the user's type may be private.
        module.attributes.extend(quote!(#[allow(private_bounds, private_interfaces)]));
    }
    module.items = TokenStream::from_iter([scope.use_runtime(), cursors::import(scope)]);
    for &id in shapes {
        let (shape, home) = (model.shape(id), model.home(id));
        let root = root.as_ref().filter(|root| root.resource.root == id);
        let subject =
            &ImplTarget { model, id, shape, ty: scope.item(&home.module, &home.name), root, scope };
        module.items.extend(items(subject));
    }
    Some(Module { is_minor: true, ..module })
}

/// All the impls of one struct or enum.
pub(super) fn items(subject @ ImplTarget { shape, root, .. }: &ImplTarget<'_>) -> TokenStream {
    if let Some((root, own)) = root.and_then(|root| Some((root, root.resource.own.as_ref()?))) {
        return own::items(root, own);
    }
    let mut items = match &shape.body {
        Body::Enum(values) => wire::enumeration(subject, values),
        Body::Struct { .. } => TokenStream::from_iter([
            root.map(resource::items).unwrap_or_default(),
            wire::structure(subject),
            building::items(subject),
            cursors::items(subject),
            status::items(subject),
        ]),
    };
    items.extend(shape.json_schema.as_ref().map(|_| json_schema::implementation(subject)));
    items
}
