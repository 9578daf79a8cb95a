//! The module of one version of one kind: its root type, and the types below that.

use proc_macro2::TokenStream;
use quote::quote;

use super::derives::ForeignDerives;
use super::root::Root;
use super::{docs, subresources, types};
use crate::Layout;
use crate::markdown::code;
use crate::model::{Model, Resource};

pub(super) fn items(root: &Root<'_>) -> TokenStream {
    let Root { model, resource, scope, .. } = root;
    if let Some(own) = &resource.own {
        return super::impls::own::declarations(root, own);
    }
    let (import, declaration) = (scope.use_runtime(), declaration(root));
    let inner_types = types::inner_types(model, resource.root, scope);
    let declared = subresources::declared(root);
    quote!(#import #declaration #inner_types #declared)
}

fn declaration(root @ Root { model, resource, scope, .. }: &Root<'_>) -> TokenStream {
    let Resource { crd, version, .. } = resource;
    let mut facts = resource.facts();
    if !version.served {
        facts.push("The CRD does not serve this version.".to_owned());
    }
    facts.extend(example(model, resource));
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
    let for_derives = ForeignDerives::of(model, resource.root).and_then(|it| it.on_metadata());
    let packed = root.packs().then(|| {
        docs::doc("Its `managed_fields` are `None` until you call [`Self::unpack_managed_fields`].")
    });
    let metadata = quote! {
        #[doc = " The name, labels and other standard metadata."]
        #packed
        #for_derives
        pub metadata: rt::ObjectMeta,
    };
    let declaration = types::structure(model, resource.root, metadata, scope);
    quote!(#docs #deprecated #declaration)
}

/// The lines of an example. Only a crate of its own knows the path by which a program imports it.
fn example(model: &Model<'_>, resource: &Resource<'_>) -> Vec<String> {
    if model.settings.layout != Layout::Crate {
        return Vec::new();
    }
    let (library, module) =
        (model.settings.crate_name().replace('-', "_"), resource.module[..2].join("::"));
    let kind = &resource.name;
    let api = if resource.crd.namespaced { "default_namespaced" } else { "all" };
    // The crate of a group cannot compile an import from the facade.
    let fence = if model.role == crate::model::Role::Group { "ignore" } else { "no_run" };
    let text = format!(
        "
# Example

```{fence}
use {library}::{module}::{kind};
use {library}::{{prelude::*, runtime::kube}};

async fn label(client: kube::Client) -> kube::Result<{kind}> {{
    let api = kube::Api::<{kind}>::{api}(client);
    let mut change = {kind}::partial(\"example\");
    change.metadata().labels().entry(\"team\").set(\"storage\");
    api.apply(&kube::api::PatchParams::apply(\"my-operator\"), &change).await
}}
```"
    );
    text.lines().map(str::to_owned).collect()
}
