//! The module `kopium` of a version: each type under the name that kopium 0.24 gives it.
//!
//! kopium joins the kind and the keys on the way to a type, and leaves out `Spec`:
//!
//! | Position in `HTTPRoute` | Name |
//! |---|---|
//! | `spec` | `HttpRouteSpec` |
//! | `spec.rules[*].matches[*]` | `HttpRouteRulesMatches` |
//! | `status.parents[*]` | `HttpRouteStatusParents` |

use std::collections::HashSet;

use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::quote;

use super::module::Module;
use super::root::Root;
use super::scope::{feature_gate, ident};
use crate::model::{Body, KOPIUM, Model, ShapeId, is_identifier};

/// A type, by kopium's name and by ours.
pub(super) struct Alias {
    pub name: String,
    /// From the version's module.
    pub path: Vec<String>,
    gate: TokenStream,
}

/// The aliases of these kinds, which are those of one version, if the settings ask for them.
pub(super) fn aliases(roots: &[Root<'_>]) -> Option<Vec<Alias>> {
    roots.first().filter(|root| root.model.settings.kopium_names)?;
    let mut aliases = Vec::new();
    for Root { model, kind, resource, .. } in roots {
        let (name, gate) =
            (kind.crd.kind.to_upper_camel_case(), feature_gate(resource.feature.as_ref()));
        let mut walk = KopiumNames { model, kind: &name, gate: &gate, aliases: &mut aliases };
        walk.add(name.clone(), vec![kind.module.clone(), resource.name.clone()]);
        walk.add_fields(resource.root, &name, std::slice::from_ref(&kind.module));
    }
    // Of two types with one name, the outer one keeps it. The other gets an `X`, as from kopium.
    aliases.sort_by_key(|alias| alias.path.len());
    let mut taken = HashSet::new();
    for alias in &mut aliases {
        while !taken.insert(alias.name.clone()) {
            alias.name.push('X');
        }
    }
    aliases.sort_by(|a, b| a.name.cmp(&b.name));
    Some(aliases)
}

/// The module of those aliases.
pub(super) fn module(roots: &[Root<'_>]) -> Option<Module> {
    let aliases = aliases(roots)?;
    let export = |Alias { name, path, gate }: &Alias| {
        let rename = (path.last() != Some(name)).then(|| ident(name)).into_iter();
        let path = path.iter().map(|part| ident(part));
        quote!(#gate pub use super::#(#path)::* #(as #rename)*;)
    };
    let mut module = Module::public(KOPIUM, "Each type under the name that kopium gives it.");
    module.attributes = quote!(#[allow(deprecated)]);
    module.items = aliases.iter().map(export).collect();
    Some(Module { is_minor: true, ..module })
}

/// Gathers the aliases of one kind.
struct KopiumNames<'a> {
    model: &'a Model<'a>,
    /// kopium's name for the kind.
    kind: &'a str,
    gate: &'a TokenStream,
    aliases: &'a mut Vec<Alias>,
}

impl KopiumNames<'_> {
    /// kopium's own output does not compile where its name is no identifier.
    fn add(&mut self, name: String, path: Vec<String>) {
        if is_identifier(&name) {
            self.aliases.push(Alias { name, path, gate: self.gate.clone() });
        }
    }

    /// Adds the types within a struct. `prefix` begins their names, and `module` holds them.
    fn add_fields(&mut self, parent: ShapeId, prefix: &str, module: &[String]) {
        let (model, spec) = (self.model, format!("{}Spec", self.kind));
        for field in model.shape(parent).fields() {
            let Some(id) = field.ty.shape() else { continue };
            let mut full = format!("{prefix}{}", field.key.to_upper_camel_case());
            // kopium cases the name of a struct once more, which joins capitals that have met.
            if matches!(model.shape(id).body, Body::Struct { .. }) {
                full = full.to_upper_camel_case();
            }
            let is_spec = module.len() == 1 && full.ends_with("Spec");
            let name = if is_spec { full.clone() } else { full.replace(&spec, self.kind) };
            let below = |name: &String| [module, std::slice::from_ref(name)].concat();
            self.add(name, below(&field.names.ty));
            self.add_fields(id, &full, &below(&field.names.module));
        }
    }
}
