//! The tables that conversion walks, and the functions that call them.

mod differences;
mod links;

use std::collections::BTreeSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::any_resource::type_pattern;
use super::scope::{Scope, feature_gate, ident};
use super::{Module, validation};
use crate::model::{Kind, Model, Unit};
use crate::plan::{KindPlan, Plan, USER_MODULE};
use crate::settings::Segment;

const MODULE: &str = "conversion";

fn module_path(unit: &Unit<'_>) -> Vec<String> {
    [unit.tables.as_slice(), &[MODULE.to_owned()]].concat()
}

fn table_name(kind: &Kind<'_>) -> String {
    format!("{}__{}", kind.group_module, kind.module).to_uppercase()
}

/// The module of a unit that has a kind with several versions.
pub(super) fn module(
    model: &Model<'_>,
    plan: &Plan<'_>,
    unit: &Unit<'_>,
    runtime_features: &mut BTreeSet<&'static str>,
) -> Option<Module> {
    let kinds: Vec<_> =
        unit.kinds.iter().filter_map(|kind| Some((kind, plan.of(kind.crd)?))).collect();
    if kinds.is_empty() {
        return None;
    }
    let scope = Scope::new(model, &module_path(unit));
    let mut module = Module::private(MODULE, "How the versions of each kind convert.");
    let import = scope.use_runtime();
    module.items = quote!(#import use self::rt::convert::*;);
    runtime_features.insert("convert");
    let mut links = kinds.iter().flat_map(|(_, plan)| &plan.links);
    if links.any(links::has_rules) {
        runtime_features.insert("convert-rules");
    }
    let mut versions = kinds.iter().flat_map(|(_, plan)| &plan.versions);
    if versions.any(|version| version.deprecation.is_some()) {
        module.attributes.extend(quote!(#[allow(deprecated)]));
    }
    for (kind, plan) in kinds {
        module.items.extend(table(unit, kind, plan, &scope));
        module.items.extend(try_from(kind, &scope));
    }
    Some(module)
}

fn table(unit: &Unit<'_>, kind: &Kind<'_>, plan: &KindPlan<'_>, scope: &Scope) -> TokenStream {
    let name = ident(&table_name(kind));
    let versions = kind.resources.iter().enumerate().map(|(index, resource)| {
        let table = validation::version_table(scope, unit, resource);
        let differences = differences::node(&plan.table(index));
        quote!(Version { table: &#table, differences: #differences })
    });
    let links = plan.links.iter().map(|link| links::link(plan, link, scope));
    quote! {
        pub static #name: Kind = Kind { versions: &[#(#versions),*], links: &[#(#links),*] };
    }
}

/// Rust needs an impl for each pair, but each is one call, compiled only where it is used.
fn try_from(kind: &Kind<'_>, scope: &Scope) -> TokenStream {
    let table = ident(&table_name(kind));
    let types: Vec<_> =
        kind.resources.iter().map(|r| scope.item(&r.module[..2], &r.name)).collect();
    let mut impls = TokenStream::new();
    for (index, target) in types.iter().enumerate() {
        let sources = types[..index].iter().chain(&types[index + 1..]);
        impls.extend(quote! {
            #(impl TryFrom<#sources> for #target {
                type Error = ConversionError;
                #[inline]
                fn try_from(object: #sources) -> Result<Self, ConversionError> {
                    #table.convert_typed(&object)
                }
            })*
        });
    }
    impls
}

/// `AnyResource::convert_value`.
pub(super) fn any_resource_method(model: &Model<'_>, scope: &Scope) -> TokenStream {
    let mut arms = TokenStream::new();
    for unit in &model.units {
        for kind in unit.kinds.iter().filter(|kind| kind.resources.len() > 1) {
            let gate = feature_gate(unit.feature.as_ref());
            let patterns = kind.resources.iter().map(type_pattern);
            let table = scope.item(&module_path(unit), &table_name(kind));
            arms.extend(quote!(#gate #(#patterns)|* => #table.convert(object, api_version),));
        }
    }
    let mut body = quote! {
        let is_generated = Self::table_of(&object).is_ok();
        rt::convert::unchanged(object, is_generated, api_version)
    };
    if !arms.is_empty() {
        body = quote!(match rt::private::resource::type_of(&object) { #arms _ => { #body } });
    }
    quote! {
        #[doc = " Converts JSON to another version of its kind, given as `group/version`."]
        #[doc = ""]
        #[doc = " The object may be partial, and unknown fields stay. What that version cannot hold"]
        #[doc = " travels in annotations, and is restored on the way back."]
        #[inline]
        pub fn convert_value(
            object: rt::Value,
            api_version: &str,
        ) -> Result<rt::Value, rt::convert::ConversionError> {
            #body
        }
    }
}

/// What conversion adds to the root of the output.
pub(super) fn root_items(model: &Model<'_>, plan: &Plan<'_>) -> TokenStream {
    let user_module = (!plan.user_functions().is_empty()).then(|| {
        let name = ident(USER_MODULE);
        let allow = model.settings.kind_features.then(|| quote!(#[allow(dead_code)]));
        quote!(#allow mod #name;)
    });
    quote! {
        pub use self::runtime::convert::{ConversionError, ConversionReview};
        #user_module
        #[doc = " Answers the API server's request to convert objects: the heart of a conversion webhook."]
        #[inline]
        pub fn convert_review(review: ConversionReview) -> ConversionReview {
            runtime::convert::review(review, AnyResource::convert_value)
        }
    }
}

fn index(index: usize) -> Literal {
    Literal::usize_unsuffixed(index)
}

fn steps(path: &[Segment]) -> TokenStream {
    let steps = path.iter().map(|segment| match segment {
        Segment::Key(key) => quote!(Key(#key)),
        Segment::Each => quote!(Each),
    });
    quote!(&[#(#steps),*])
}
