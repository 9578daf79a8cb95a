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
use super::constant::{Constant, variant};
use super::module::Module;
use super::paths::{self, VALIDATION};
use super::scope::{Scope, ident};
use crate::model::{Model, Unit};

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
            let (name, scale) = (ident(&paths::version_static(resource)), scale.tokens());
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
    let runtime = Scope::new(model, &paths::tables(unit, VALIDATION)).use_runtime();
    let (imports, statics) = (statics.imports(), statics.finish());
    let mut module = Module::private(
        VALIDATION,
        "Each version's schema and rules. Equal nodes are one `static`.",
    );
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
