//! The model to tokens, with one file for each kind of output. This stage cannot fail.

mod any_resource;
#[cfg(feature = "cli")]
pub(crate) mod api;
mod arms;
mod constant;
mod conversion;
mod derives;
mod docs;
mod groups;
mod impls;
mod kopium;
mod module;
mod paths;
mod resource;
mod root;
mod scope;
mod shared;
mod spelling;
mod subresources;
mod types;
mod union;
mod validation;

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote;

pub(crate) use self::docs::DOC_LINE_BREAK;
pub(crate) use self::groups::kind_module;
pub(crate) use self::module::Module;
pub(crate) use self::paths::crd_file;
pub(crate) use self::root::Root;
use self::scope::feature_gate;
pub(crate) use self::scope::{ROOT, ident, use_root};
pub(crate) use self::shared::kind_module as shared_kind_module;
use crate::model::{Model, Role, Unit, group_package};
use crate::{Layout, ManagedFields};

/// All the generated Rust.
pub(crate) struct Code {
    /// The root of the output, without the runtime.
    pub root: Module,
    /// The features of `crdsmith-runtime` that the code needs.
    pub runtime_features: BTreeSet<&'static str>,
}

pub(crate) fn emit(model: &Model<'_>) -> Code {
    let docs = match model.role {
        Role::Group => "The Kubernetes custom resources of one API group.",
        _ => "Typed Kubernetes custom resources, at `<group>::<version>::<Kind>`.",
    };
    let mut root = Module::public("", docs);
    let mut runtime_features = BTreeSet::new();
    let has_json_schema = model.shapes().iter().any(|shape| shape.json_schema.is_some());
    runtime_features.extend(has_json_schema.then_some("schemars"));
    let converts = model.kinds().any(|kind| kind.conversion.is_some());
    runtime_features.extend(converts.then_some("conversion"));
    let packs = model.settings.managed_fields == ManagedFields::Packed;
    runtime_features.extend(packs.then_some("packed"));
    subresources::features(model, &mut runtime_features);
    if model.role == Role::Facade {
        root.items = group_exports(model);
    } else {
        root.children = groups::modules(model);
        root.children.extend(root_alias(model));
        root.children.extend(shared::module(model));
        root.children.push(impls::cursors_module(model));
        root.children.extend(impls::own::fields_module(model));
        root.children.extend(tables(model, &mut runtime_features));
        root.items = conversion::user_module(model);
    }
    if model.role != Role::Group {
        add_what_spans_groups(model, &mut root);
    }
    root.items.extend(runtime_check(&runtime_features));
    Code { root, runtime_features }
}

/// Gives each group's module the path that it would have without `split`.
fn group_exports(facade: &Model<'_>) -> TokenStream {
    let export = |unit: &Unit<'_>| {
        let package = group_package(facade.settings.crate_name(), unit.feature.as_ref()?);
        let (library, module) =
            (ident(&package.replace('-', "_")), ident(&unit.kinds.first()?.group_module));
        let gate = feature_gate(unit.feature.as_ref());
        Some(quote!(#gate #[doc(inline)] pub use ::#library::#module;))
    };
    facade.units.iter().filter_map(export).collect()
}

/// Adds `AnyResource`, `CONVERSIONS` and the prelude.
fn add_what_spans_groups(model: &Model<'_>, root: &mut Module) {
    root.children.push(any_resource::module(model));
    let own_traits = subresources::prelude_items(model);
    let shares_prelude = model.settings.layout == Layout::Inline && own_traits.is_empty();
    root.children.extend((!shares_prelude).then(|| prelude(own_traits)));
    let any_resource = ident(any_resource::MODULE);
    root.items.extend(quote! {
        pub use self::#any_resource::AnyResource;
        pub use self::runtime::ValidationErrors;
    });
    if shares_prelude {
        // Two outputs in one module then offer the same `prelude`, and it is not ambiguous.
        root.items.extend(quote! { pub use self::runtime::prelude; });
    }
    root.items.extend(conversion::root_items(model));
    root.items.extend(impls::own::staleness_check(model));
}

/// Has the runtime refuse to compile the code unless it is of our release and has these features.
fn runtime_check(features: &BTreeSet<&'static str>) -> TokenStream {
    let release = env!("CARGO_PKG_VERSION");
    quote!(self::runtime::private::require! { release = #release, features = [#(#features),*] })
}

/// The module by which nested modules reach the root, where that is not `crate`.
fn root_alias(model: &Model<'_>) -> Option<Module> {
    let mut module =
        Module::private(scope::ROOT, "The root of the generated code, for its nested modules.");
    module.items = quote! { pub(super) use super::*; };
    (model.settings.layout != Layout::Crate).then_some(Module { is_minor: true, ..module })
}

fn prelude(own_traits: TokenStream) -> Module {
    let mut module =
        Module::public("prelude", "The extension traits. Import them with `prelude::*`.");
    // Inlined, the traits that are exported as `_` would share one page of that name.
    module.items = quote!(
        #[doc(no_inline)]
        pub use super::runtime::prelude::*;
    );
    module.items.extend(own_traits);
    Module { is_minor: true, ..module }
}

/// The modules at `unit.tables`.
fn unit_tables(
    model: &Model<'_>,
    unit: &Unit<'_>,
    runtime_features: &mut BTreeSet<&'static str>,
) -> Vec<Module> {
    let mut modules = vec![validation::module(model, unit, runtime_features)];
    modules.extend(conversion::module(model, unit));
    modules
}

fn tables(model: &Model<'_>, runtime_features: &mut BTreeSet<&'static str>) -> Option<Module> {
    const DOCS: &str = "The constant tables that the runtime walks.";
    let mut tables = Module::private(&model.units.first()?.tables[0], DOCS);
    for unit in &model.units {
        let children = unit_tables(model, unit, runtime_features);
        match unit.tables.get(1) {
            None => tables.children = children,
            Some(name) => {
                let mut module = Module::private(name, DOCS);
                module.attributes = feature_gate(unit.feature.as_ref());
                module.children = children;
                tables.children.push(module);
            }
        }
    }
    (!tables.children.is_empty()).then_some(Module { is_minor: true, ..tables })
}
