//! The tables that validation and defaulting walk, and the methods that call them.

mod methods;
mod rule;
mod schema;
mod statics;

use std::collections::BTreeSet;

use crdsmith_engine::validate::{Scale, Version};
use proc_macro2::TokenStream;
use quote::quote;

pub(super) use self::methods::{any_resource_methods, root_methods};
use self::statics::{Hint, Statics};
use super::Module;
use super::constant::{Constant, variant};
use super::scope::{Scope, ident};
use crate::model::{Model, Resource, Unit};

const MODULE: &str = "validation";

/// The path to the `static` that validates a resource.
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
    runtime_features: &mut BTreeSet<&'static str>,
) -> Module {
    let mut statics = Statics::default();
    let mut versions = TokenStream::new();
    for kind in &unit.kinds {
        for resource in &kind.resources {
            let Version {
                api_version,
                kind: kind_name,
                release,
                served,
                namespaced,
                schema,
                has_status,
                has_embedded,
                scale,
            } = *resource.table;
            let (name, scale) = (ident(&table_name(resource)), scale.tokens());
            let release = variant(release);
            let schema =
                statics.schema(schema, Hint { key: &kind.module, parent: &resource.module[1] });
            versions.extend(quote! {
                pub static #name: validate::Version = validate::Version {
                    api_version: #api_version,
                    kind: #kind_name,
                    release: engine::Release::#release,
                    served: #served,
                    namespaced: #namespaced,
                    schema: &#schema,
                    has_status: #has_status,
                    has_embedded: #has_embedded,
                    scale: #scale,
                };
            });
        }
    }
    runtime_features.extend(&statics.features);
    let runtime = Scope::new(model, &module_path(unit)).use_runtime();
    let (imports, statics) = (statics.imports(), statics.finish());
    let mut module =
        Module::private(MODULE, "Each version's schema and rules. Equal nodes are one `static`.");
    // A limit or a default may well be 3.14. A rule that could not be compiled needs no `Expr`.
    module.attributes = quote!(#[allow(clippy::approx_constant, unused_imports)]);
    module.items = quote! {
        #runtime
        use self::rt::private::engine::{self, schema::*, validate};
        #imports
        #versions
        #statics
    };
    module
}

impl Constant for Scale<'_> {
    fn tokens(&self) -> TokenStream {
        let (replicas, selector) = (self.replicas.tokens(), self.selector.tokens());
        quote!(validate::Scale { replicas: #replicas, selector: #selector })
    }
}
