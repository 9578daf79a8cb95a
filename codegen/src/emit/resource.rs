//! The module of one version of one kind: its root type, and the types below that.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::Scope;
use super::{docs, subresources, types};
use crate::markdown::code;
use crate::model::{Kind, Model, Resource, Unit};

/// A root type, as the emitters that add to it see it.
pub(crate) struct Root<'a> {
    pub model: &'a Model<'a>,
    pub unit: &'a Unit<'a>,
    pub kind: &'a Kind<'a>,
    pub resource: &'a Resource<'a>,
    /// The module that is being written, in which the runtime is `rt`.
    pub scope: Scope,
}

impl<'a> Root<'a> {
    pub fn new(
        model: &'a Model<'a>,
        unit: &'a Unit<'a>,
        kind: &'a Kind<'a>,
        resource: &'a Resource<'a>,
    ) -> Self {
        let scope = types::inner_scope(model, resource.root).declaring([&resource.name]);
        Self { model, unit, kind, resource, scope }
    }

    /// The path to the root type.
    pub fn ty(&self) -> TokenStream {
        self.scope.item(&self.resource.module, &self.resource.name)
    }
}

pub(super) fn items(root: &Root<'_>) -> TokenStream {
    let Root { model, resource, scope, .. } = root;
    let (import, declaration) = (scope.use_runtime(), declaration(root));
    let inner_types = types::inner_types(model, resource.root, scope);
    let declared = subresources::declared(root);
    quote!(#import #declaration #inner_types #declared)
}

fn declaration(Root { model, resource, scope, .. }: &Root<'_>) -> TokenStream {
    let Resource { crd, version, .. } = resource;
    let mut facts = resource.facts();
    if !version.served {
        facts.push("The CRD does not serve this version.".to_owned());
    }
    let fallback = format!("{} in {}.", code(&crd.kind), code(&crd.api_version(version)));
    let docs = docs::described(version.schema.description.as_deref(), &fallback, &facts);
    let deprecated = version.deprecation.as_ref().map(|warning| {
        // rustdoc reads a note as Markdown.
        let note = match crate::markdown::prose(warning).join(" ") {
            note if note.is_empty() => {
                format!("{} {} is deprecated", crd.api_version(version), crd.kind)
            }
            note => note,
        };
        quote!(#[deprecated(note = #note)])
    });
    let metadata = quote! {
        #[doc = " The name, labels and other standard metadata."]
        pub metadata: rt::ObjectMeta,
    };
    let declaration = types::structure(model, resource.root, metadata, scope);
    quote!(#docs #deprecated #declaration)
}
