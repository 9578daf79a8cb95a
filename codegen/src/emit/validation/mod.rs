//! The tables that validation and defaulting walk, and the methods that call them.

pub(super) mod formats;
mod keywords;
mod methods;
mod statics;

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote;

pub(super) use self::keywords::{literal, type_name};
pub(super) use self::methods::{any_resource_methods, root_methods};
use self::statics::Statics;
use super::Module;
use super::scope::{Scope, ident};
use crate::cel;
use crate::model::{Model, Resource, Unit};
use crate::schema::Scale;

const MODULE: &str = "validation";

/// The path to a resource's `static` of type `rt::validate::Version`. Its field `schema` is the
/// root of the resource's schema.
pub(crate) fn version_table(
    scope: &Scope,
    unit: &Unit<'_>,
    resource: &Resource<'_>,
) -> TokenStream {
    scope.item(&module_path(unit), &table_name(resource))
}

fn module_path(unit: &Unit<'_>) -> Vec<String> {
    [unit.tables.as_slice(), &[MODULE.to_owned()]].concat()
}

/// No module's name holds `__`, and nor does that of any other static.
fn table_name(resource: &Resource<'_>) -> String {
    resource.module.join("__").to_uppercase()
}

pub(super) fn module(
    model: &Model<'_>,
    unit: &Unit<'_>,
    rules: &cel::Emitted,
    runtime_features: &mut BTreeSet<&'static str>,
) -> Module {
    let scope = Scope::new(model, &module_path(unit));
    let mut statics = Statics::new(runtime_features);
    let mut versions = TokenStream::new();
    for kind in &unit.kinds {
        for resource in &kind.resources {
            let Resource { crd, version, .. } = resource;
            let name = ident(&table_name(resource));
            let (api_version, kind_name) = (crd.api_version(version), &crd.kind);
            let namespaced = crd.namespaced;
            let schema = statics.schema(&version.schema, &kind.module, &resource.module[1]);
            let scale = optional(version.scale.as_ref().map(|paths| scale(paths, &mut statics)));
            let rules = optional(rules.of(resource, &schema));
            versions.extend(quote! {
                pub static #name: Version = Version {
                    api_version: #api_version,
                    kind: #kind_name,
                    namespaced: #namespaced,
                    schema: &#schema,
                    scale: #scale,
                    rules: #rules,
                };
            });
        }
    }
    let (import, statics) = (scope.use_runtime(), statics.finish());
    let mut module =
        Module::private(MODULE, "Each version's schema. Equal nodes are one `static`.");
    // A limit or a default may well be 3.14.
    module.attributes = quote!(#[allow(clippy::approx_constant)]);
    module.items = quote! {
        #import
        use self::rt::validate::*;
        #versions
        #statics
    };
    module
}

fn scale(scale: &Scale, statics: &mut Statics<'_>) -> TokenStream {
    statics.require("check-scale");
    let path = |keys: &Vec<String>| format!(".{}", keys.join("."));
    let replicas = [&scale.spec_replicas, &scale.status_replicas].map(path);
    let selector = optional(scale.label_selector.as_ref().map(path).map(|path| quote!(#path)));
    quote!(&checks::Scale { replicas: [#(#replicas),*], selector: #selector })
}

fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}
