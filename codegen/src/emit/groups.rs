//! The modules of groups and versions.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::paths::{crd_constant, crd_file};
use super::scope::{feature_gate, ident};
use super::{impls, kopium, module::Module, resource, root::Root};
use crate::Layout;
use crate::markdown::code;
use crate::model::{Kind, Model};

pub(super) fn modules(model: &Model<'_>) -> Vec<Module> {
    let mut groups = BTreeMap::<_, (Module, BTreeMap<_, Vec<_>>)>::new();
    for unit in &model.units {
        for kind in &unit.kinds {
            let (group, versions) = groups.entry(&kind.group_module).or_insert_with(|| {
                let docs = format!("The API group {}.", code(&kind.crd.group));
                (Module::public(&kind.group_module, &docs), BTreeMap::new())
            });
            embed_crd(model, kind, feature_gate(unit.feature.as_ref()), group);
            for resource in &kind.resources {
                versions
                    .entry(&resource.module[1])
                    .or_default()
                    .push(Root::new(model, unit, kind, resource));
            }
        }
    }
    let finish = |(mut group, versions): (Module, BTreeMap<&String, Vec<_>>)| {
        group.children = versions.into_iter().map(|(name, roots)| version(name, &roots)).collect();
        group
    };
    groups.into_values().map(finish).collect()
}

fn embed_crd(model: &Model<'_>, kind: &Kind<'_>, gate: TokenStream, group: &mut Module) {
    let name = ident(&crd_constant(kind));
    let value = if model.settings.layout == Layout::Inline {
        // This is several times faster than `Display`, which goes through a formatter.
        let json = serde_json::to_string(&kind.manifest).expect("a `Value` is always JSON");
        quote!(#json)
    } else {
        let file = crd_file(kind);
        quote!(include_str!(#file))
    };
    // An own kind has no `crd()` of ours, so the root of the output reads this itself.
    let visibility = kind.resources.iter().any(|it| it.own.is_some()).then(|| quote!(pub(super)));
    group.items.extend(quote!(#gate #visibility const #name: &str = #value;));
}

/// The module of a root type.
pub(crate) fn kind_module(root: &Root<'_>) -> Module {
    let docs = format!("{} and the types inside it.", code(&root.resource.crd.kind));
    let children = Vec::from_iter(impls::module(root.model, &root.resource.module, Some(root)));
    Module { items: resource::items(root), children, ..Module::public(&root.kind.module, &docs) }
}

fn version(name: &str, roots: &[Root<'_>]) -> Module {
    let api_version =
        roots.first().map(|root| root.resource.crd.api_version(root.resource.version));
    let mut version =
        Module::public(name, &format!("The kinds in {}.", code(&api_version.unwrap_or_default())));
    let exports = exports(roots);
    for (root, exported) in roots.iter().zip(exports) {
        let resource = root.resource;
        let mut module = match root.model.settings.layout == Layout::Inline {
            true => kind_module(root),
            false => Module::apart(&root.kind.module),
        };
        module.attributes = feature_gate(resource.feature.as_ref());
        if resource.version.deprecation.is_some() {
            module.attributes.extend(quote!(#[allow(deprecated)]));
        }
        let (attributes, path) = (&module.attributes, ident(&module.name));
        let names = match exported.iter().map(|name| ident(name)).collect::<Vec<_>>().as_slice() {
            [name] => quote!(#name),
            names => quote!({#(#names),*}),
        };
        version.items.extend(quote!(#attributes pub use self::#path::#names;));
        if module.name == name {
            module.attributes.extend(quote!(#[allow(clippy::module_inception)]));
        }
        version.children.push(module);
    }
    version.children.extend(kopium::module(roots));
    Module { is_minor: true, ..version }
}

/// For each kind: its root type, and its spec and status unless another kind has their name.
pub(super) fn exports<'a>(roots: &[Root<'a>]) -> Vec<Vec<&'a String>> {
    let mut taken: std::collections::BTreeSet<_> =
        roots.iter().map(|root| &root.resource.name).collect();
    let names = |root: &Root<'a>| {
        let shape = root.model.shape(root.resource.root);
        let fields = ["spec", "status"].into_iter().filter_map(|key| shape.field(key));
        let inner = fields
            .map(|field| &field.names.ty)
            .filter(|name| !name.is_empty() && taken.insert(name));
        [&root.resource.name].into_iter().chain(inner).collect()
    };
    roots.iter().map(names).collect()
}
