//! The tables that conversion walks, and the functions that call them.

mod tables;

use proc_macro2::TokenStream;
use quote::quote;

use super::arms::type_pattern;
use super::module::Module;
use super::paths::{self, CONVERSION, kind_static};
use super::scope::{Scope, feature_gate, ident};
use crate::model::{Kind, Model, USER_MODULE, Unit};

/// The module of a unit that has a kind with several versions.
pub(super) fn module(model: &Model<'_>, unit: &Unit<'_>) -> Option<Module> {
    let scope = Scope::new(model, &paths::tables(unit, CONVERSION));
    let (mut items, mut is_deprecated) = (TokenStream::new(), false);
    for kind in &unit.kinds {
        let Some(conversion) = &kind.conversion else { continue };
        let versions = kind.resources.iter().map(|it| paths::version_table(&scope, unit, it));
        let (name, value) =
            (ident(&kind_static(kind)), tables::kind(conversion, versions, model, &scope));
        items.extend(quote!(pub static #name: Kind = #value;));
        items.extend(try_from(kind, &scope));
        is_deprecated |= kind.resources.iter().any(|it| it.version.deprecation.is_some());
    }
    if items.is_empty() {
        return None;
    }
    let mut module = Module::private(CONVERSION, "How the versions of each kind convert.");
    let (runtime, deprecated) = (scope.use_runtime(), is_deprecated.then(|| quote!(, deprecated)));
    // Which of the engine's types the tables use depends on the rules.
    module.attributes = quote!(#[allow(clippy::approx_constant, unused_imports #deprecated)]);
    module.items = quote! {
        #runtime
        use self::rt::private::engine::convert::*;
        use self::rt::private::engine::path::Step::{Each, Key};
        use self::rt::private::engine::schema::{Float, Literal, Type};
        #items
    };
    Some(module)
}

/// Rust needs an impl for each pair, but each is one call, compiled only where it is used.
fn try_from(kind: &Kind<'_>, scope: &Scope) -> TokenStream {
    let table = ident(&kind_static(kind));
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
                    rt::private::convert::typed(&#table, object)
                }
            })*
        });
    }
    impls
}

/// `AnyResource::convert_value`, and the lookup behind `CONVERSIONS`.
pub(super) fn any_resource_method(model: &Model<'_>, scope: &Scope) -> TokenStream {
    let mut arms = TokenStream::new();
    for kind in model.kinds() {
        let [first, _, ..] = &kind.resources[..] else { continue };
        let (gate, object) =
            (feature_gate(first.feature.as_ref()), paths::as_custom_object(scope, first));
        let patterns = kind.resources.iter().map(type_pattern);
        arms.extend(quote!(#gate #(#patterns)|* => Ok(#object::conversions()),));
    }
    let conversions = scope.item(&[], "CONVERSIONS");
    let unknown = quote!(Err(rt::convert::ConversionError::unknown_type(object)));
    let mut body = quote!(if Self::table_of(object).is_ok() { Ok(None) } else { #unknown });
    if !arms.is_empty() {
        body = quote! {
            match rt::private::resource::type_of(object) {
                #arms
                _ if Self::table_of(object).is_ok() => Ok(None),
                _ => #unknown,
            }
        };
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
            #conversions.convert_value(object, api_version, rt::convert::Format::Two)
        }
        #[inline]
        pub(super) fn conversions_of(
            object: &rt::Value,
        ) -> Result<Option<&'static rt::private::convert::ConversionTable>, rt::convert::ConversionError> {
            #body
        }
    }
}

/// The namespace and name of the Service that a kind's `crd()` names for conversion.
fn converting_service<'m>(model: &'m Model<'_>, kind: &'m Kind<'_>) -> Option<(&'m str, &'m str)> {
    if let Some((namespace, name)) = &model.webhook_service {
        return Some((namespace, name));
    }
    let named = &kind.crd.manifest["spec"]["conversion"]["webhook"]["clientConfig"]["service"];
    named["namespace"].as_str().zip(named["name"].as_str())
}

/// Declares the module of the user's conversion functions, if a rule looks for one there.
pub(super) fn user_module(model: &Model<'_>) -> TokenStream {
    if model.user_functions.is_empty() {
        return TokenStream::new();
    }
    let name = ident(USER_MODULE);
    let allow = model.settings.kind_features.then(|| quote!(#[allow(dead_code)]));
    quote!(#allow mod #name;)
}

/// What conversion adds to the root of the output.
pub(super) fn root_items(model: &Model<'_>) -> TokenStream {
    let mut resources = Vec::new();
    for unit in &model.units {
        for kind in unit.kinds.iter().filter(|kind| kind.conversion.is_some()) {
            let (gate, group, plural) =
                (feature_gate(unit.feature.as_ref()), &kind.crd.group, &kind.crd.plural);
            let service = match converting_service(model, kind) {
                Some((namespace, name)) => quote!(Some((#namespace, #name))),
                None => quote!(None),
            };
            resources.push(
                quote!(#gate ConvertedCrd { group: #group, plural: #plural, service: #service }),
            );
        }
    }
    let body = match (resources.is_empty(), &model.webhook_service) {
        (true, None) => quote! {
            use self::runtime::convert::Conversions;
            Conversions::new(AnyResource::conversions_of)
        },
        (_, service) => {
            let new = ident(if service.is_some() { "with_manifests" } else { "with_crds" });
            quote! {
                use self::runtime::{convert::Conversions, private::convert::ConvertedCrd};
                const CRDS: &[ConvertedCrd] = &[#(#resources),*];
                Conversions::#new(AnyResource::conversions_of, CRDS)
            }
        }
    };
    quote! {
        pub use self::runtime::convert::{ConversionError, ConversionReview};
        #[doc = " The conversions of every kind, for a webhook to serve and to guard."]
        pub const CONVERSIONS: runtime::convert::Conversions = { #body };
        #[doc = " Answers the API server's request to convert objects."]
        #[inline]
        pub fn convert_review(review: ConversionReview) -> ConversionReview {
            CONVERSIONS.convert_review(review, runtime::convert::Format::Two)
        }
    }
}
