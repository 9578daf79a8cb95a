//! What a root type gets for its subresources: those of its CRD, and those of the settings.

use std::collections::BTreeSet;

use crdsmith_compiler::settings::{Exchange, Subresource};
use proc_macro2::TokenStream;
use quote::quote;

use super::docs::doc;
use super::root::Root;
use super::scope::{Scope, Std, checked_tokens, ident};
use crate::Located;
use crate::markdown::code;
use crate::model::{Model, Resource, Style, declared_subresources};

pub(super) fn features(model: &Model<'_>, features: &mut BTreeSet<&'static str>) {
    // Every kind can be applied.
    features.insert("client");
    for Resource { crd, version, .. } in model.resources() {
        let mut declared = declared_subresources(crd, version, model.settings).into_iter();
        features
            .extend(declared.any(|(_, entry)| entry.exchange == Exchange::Exec).then_some("exec"));
    }
}

/// The impls for the subresources that the CRD declares.
pub(super) fn built_in(root: &Root<'_>) -> TokenStream {
    let (status, scale) = (status(root), scale(root));
    quote!(#status #scale)
}

/// Brings each kind's own extension trait into scope.
pub(super) fn prelude_items(model: &Model<'_>) -> TokenStream {
    let scope = Scope::new(model, &["prelude".to_owned()]);
    let export = |resource: &Resource<'_>| {
        let gate = super::scope::feature_gate(resource.feature.as_ref());
        let path = scope.item(&resource.module, &trait_name(model, resource));
        quote!(#gate pub use #path as _;)
    };
    let has_any =
        |it: &&Resource<'_>| !declared_subresources(it.crd, it.version, model.settings).is_empty();
    model.resources().filter(has_any).map(export).collect()
}

fn status(root: &Root<'_>) -> Option<TokenStream> {
    let name = root.ty();
    root.resource.version.status.then(|| quote!(impl rt::client::StatusSubresource for #name {}))
}

pub(super) fn scale(root @ Root { resource, scope, .. }: &Root<'_>) -> Option<TokenStream> {
    let scale = resource.version.scale.as_ref()?;
    let (name, option) = (root.ty(), scope.std(Std::Option));
    let (spec, status) = (&scale.spec_replicas, &scale.status_replicas);
    let selector = scale.label_selector.as_ref().map(|keys| {
        quote!(const LABEL_SELECTOR_PATH: #option<&'static [&'static str]> = Some(&[#(#keys),*]);)
    });
    Some(quote! {
        impl rt::client::ScaleSubresource for #name {
            const SPEC_REPLICAS_PATH: &'static [&'static str] = &[#(#spec),*];
            const STATUS_REPLICAS_PATH: &'static [&'static str] = &[#(#status),*];
            #selector
        }
    })
}

fn trait_name(model: &Model<'_>, resource: &Resource<'_>) -> String {
    let fields = model.shape(resource.root).fields().iter();
    let taken: Vec<_> = fields.map(|it| it.names.ty.as_str()).chain([&*resource.name]).collect();
    Style::Type.assign(&["subresourceApi"], &taken).remove(0)
}

/// The trait for the subresources that the settings declare.
pub(super) fn declared(root @ Root { model, resource, .. }: &Root<'_>) -> Option<TokenStream> {
    let entries = declared_subresources(resource.crd, resource.version, model.settings);
    if entries.is_empty() {
        return None;
    }
    let (declarations, definitions): (Vec<_>, Vec<_>) =
        entries.iter().map(|(name, entry)| method(root, name, entry)).unzip();
    let (name, kind) = (ident(&trait_name(model, resource)), ident(&resource.name));
    let docs = doc(&format!("The other subresources of {}.", code(&resource.crd.kind)));
    Some(quote! {
        #docs
        #[allow(clippy::too_many_arguments, clippy::wrong_self_convention)]
        pub trait #name { #(#declarations)* }
        impl #name for rt::kube::Api<#kind> { #(#definitions)* }
    })
}

/// A method as the trait declares it, and as the impl defines it.
fn method(root: &Root<'_>, name: &str, entry: &Subresource) -> (TokenStream, TokenStream) {
    let is_exec = entry.exchange == Exchange::Exec;
    let (path, verb) = (entry.name.as_str(), entry.verb_or_default());
    let http_method = if is_exec { "GET" } else { verb.http_method() };
    let mut parameters = quote!(&self, name: &str);
    let mut call = quote!(rt::private::Exchange::new(self, #http_method, #path, name));

    if is_exec {
        parameters.extend(quote!(, command: &[&str], params: &rt::kube::api::AttachParams));
    } else if let Some(ty) =
        payload(root, entry, entry.request.as_ref()).filter(|_| verb.has_body())
    {
        let (ty, send) = match entry.exchange {
            Exchange::Text => (quote!(str), quote!(text_body)),
            _ => (ty, quote!(json_body)),
        };
        parameters.extend(quote!(, body: &#ty));
        call.extend(quote!(.#send(body)));
    }

    let keys: Vec<_> = entry.query.keys().map(String::as_str).collect();
    let names = Style::Field.assign(&keys, &["body", "command", "name", "params"]);
    for ((key, ty), name) in entry.query.iter().zip(names) {
        let (name, option) = (ident(&name), root.scope.std(Std::Option));
        let ty = checked_tokens(ty.parameter_type());
        parameters.extend(quote!(, #name: #option<#ty>));
        call.extend(quote!(.query(#key, #name)));
    }

    let (output, finish) = match payload(root, entry, entry.response.as_ref()) {
        _ if is_exec => (quote!(rt::kube::api::AttachedProcess), quote!(exec(command, params))),
        None => (quote!(()), quote!(send())),
        Some(ty) if entry.exchange == Exchange::Text => (ty, quote!(text())),
        Some(ty) => (ty, quote!(json())),
    };
    let docs = doc(&match is_exec {
        true => format!("Runs a command through the {} subresource.", code(path)),
        false => format!("Sends a {http_method} to the {} subresource.", code(path)),
    });
    let (name, output) = (ident(name), quote!(rt::kube::Result<#output>));
    (
        quote!(#docs fn #name(#parameters) -> impl std::future::Future<Output = #output> + std::marker::Send;),
        quote!(async fn #name(#parameters) -> #output { #call.#finish.await }),
    )
}

/// The Rust type of a request or response, unless the settings say that there is none.
fn payload(
    root: &Root<'_>,
    entry: &Subresource,
    given: Option<&Located<String>>,
) -> Option<TokenStream> {
    Some(match given.map(|ty| ty.as_str()) {
        Some("()") => return None,
        Some("Self") => checked_tokens(&root.resource.name),
        Some(ty) => checked_tokens(ty),
        None if entry.exchange == Exchange::Text => root.scope.std(Std::String),
        None => quote!(rt::Value),
    })
}
