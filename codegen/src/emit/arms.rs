//! Match arms over every generated kind and version.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::{feature_gate, ident};
use crate::model::{Model, Resource};

/// Tokens for each resource, such as a match arm, behind that resource's feature.
pub(super) fn for_each(
    model: &Model<'_>,
    tokens: impl Fn(&Resource<'_>) -> TokenStream,
) -> TokenStream {
    let gated = |resource: &Resource<'_>| {
        let (gate, tokens) = (feature_gate(resource.feature.as_ref()), tokens(resource));
        quote!(#gate #tokens)
    };
    model.resources().map(gated).collect()
}

/// The pattern that matches a resource in the result of `rt::private::resource::type_of`.
pub(super) fn type_pattern(resource: &Resource<'_>) -> TokenStream {
    let (api_version, kind) = (resource.crd.api_version(resource.version), &resource.crd.kind);
    quote!((#api_version, #kind))
}

/// Evaluates `body` with the value in `self` bound by `binding`, such as `ref object`.
pub(super) fn dispatch(model: &Model<'_>, binding: TokenStream, body: TokenStream) -> TokenStream {
    let arms = for_each(model, |resource| {
        let variant = ident(&resource.variant);
        quote!(Self::#variant(#binding) => #body,)
    });
    // Matching the value itself is exhaustive even when features leave no variant.
    quote!(match *self { #arms })
}
