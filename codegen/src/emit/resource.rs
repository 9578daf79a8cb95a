//! The module of one version of one kind: its root type, and the types below that.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::{Scope, Std, ident};
use super::structs::{self, Wiring};
use super::{docs, groups, types};
use crate::markdown::code;
use crate::model::{Kind, Model, Resource, Unit};

/// A root type, as the emitters that add to it see it.
pub(crate) struct Root<'a> {
    pub model: &'a Model<'a>,
    pub unit: &'a Unit<'a>,
    pub kind: &'a Kind<'a>,
    pub resource: &'a Resource<'a>,
    /// The kind's module, in which the runtime is `rt`.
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
}

pub(super) fn items(root: &Root<'_>) -> TokenStream {
    let Root { model, resource, scope, .. } = root;
    let name = ident(&resource.name);
    let import = scope.use_runtime();
    let declaration = declaration(root);
    let constructor = constructor(root);
    let allow = structs::constructor_lints(&resource.name);
    let definition = definition(root);
    let validation = super::validation::root_methods(root);
    let kube_traits = kube_traits(root);
    let spec_and_status = spec_and_status(root);
    let subresources = super::subresources::items(root);
    let wire = structs::wire_impl(model, resource.root, &wiring(root), scope);
    let foreign_traits = types::foreign_traits(model, resource.root, scope);
    let inner_types = types::inner_types(model, resource.root, scope);
    quote! {
        #import
        #declaration
        #allow
        impl #name {
            #constructor
            #definition
            #validation
        }
        #kube_traits
        #spec_and_status
        #subresources
        #wire
        #foreign_traits
        #inner_types
    }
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
    let declaration = structs::declaration(model, resource.root, metadata, scope);
    quote!(#docs #deprecated #declaration)
}

/// `new(name, spec, other required fields…)`.
fn constructor(Root { model, resource, scope, .. }: &Root<'_>) -> TokenStream {
    let shape = model.shape(resource.root);
    let others =
        shape.fields().iter().filter(|field| field.presence.is_required() && field.key != "spec");
    let fields: Vec<_> = shape.field("spec").into_iter().chain(others).collect();
    let parameters = fields.iter().map(|field| {
        if field.presence.is_required() {
            return structs::parameter(model, resource.root, field, scope);
        }
        let (name, ty) =
            (ident(&field.names.field), types::value_type(model, resource.root, field, scope));
        quote!(#name: #ty)
    });
    // No field can be called `metadata`, so that name is free where `name` is not.
    let name = ident(if fields.iter().any(|field| field.names.field == "name") {
        "metadata"
    } else {
        "name"
    });
    let (allow, values) =
        (structs::parameter_lints(&fields, 1), structs::initialisers(shape, &["spec"]));
    quote! {
        #[doc = " Makes an object with this name."]
        #allow
        pub fn new(#name: &str, #(#parameters),*) -> Self {
            Self { metadata: rt::private::resource::named(#name), #values }
        }
    }
}

/// `crd()`, which users would otherwise need a trait in scope for.
///
/// It is inline, as is the trait's, so that k8s-openapi's very large CRD reader is compiled only
/// in programs that call it.
fn definition(Root { kind, resource, scope, .. }: &Root<'_>) -> TokenStream {
    let json = scope.item(&resource.module[..1], &groups::crd_constant(kind));
    quote! {
        #[doc = " The whole CRD, with every version, ready to install."]
        #[inline]
        pub fn crd() -> rt::private::resource::CustomResourceDefinition {
            rt::private::resource::definition(#json)
        }
    }
}

fn wiring(Root { model, resource, scope, .. }: &Root<'_>) -> Wiring {
    let Resource { crd, version, .. } = resource;
    let blanks = model.shape(resource.root).fields().iter().map(|field| {
        let (name, blank) = (ident(&field.names.field), structs::blank_argument(field, scope));
        quote!(#name: #blank)
    });
    let unknown = ident(crate::model::UNKNOWN_FIELDS);
    let (api_version, kind) = (crd.api_version(version), &crd.kind);
    let has_nullable_status =
        version.schema.properties.get("status").is_some_and(|status| status.nullable);
    let nullable_status = has_nullable_status.then(|| quote!(.with_nullable_status()));
    Wiring {
        blank: quote!(Self { metadata: rt::private::wire::blank(), #(#blanks,)* #unknown: rt::Object::new() }),
        layout: quote!(.of_type(&[#api_version, #kind]) #nullable_status),
        has_metadata: true,
    }
}

/// kube implements its `Resource` for every type that has k8s-openapi's `Resource` and `Metadata`.
fn kube_traits(Root { resource, .. }: &Root<'_>) -> TokenStream {
    let Resource { crd, version, .. } = resource;
    let crate::schema::Crd { group, kind, list_kind, plural, short_names, .. } = crd;
    let (name, api_version, crd_name, version) =
        (ident(&resource.name), crd.api_version(version), crd.name(), &version.name);
    let scope =
        ident(if crd.namespaced { "NamespaceResourceScope" } else { "ClusterResourceScope" });
    quote! {
        impl rt::k8s_openapi::Resource for #name {
            const API_VERSION: &'static str = #api_version;
            const GROUP: &'static str = #group;
            const KIND: &'static str = #kind;
            const VERSION: &'static str = #version;
            const URL_PATH_SEGMENT: &'static str = #plural;
            type Scope = rt::k8s_openapi::#scope;
        }
        impl rt::k8s_openapi::ListableResource for #name {
            const LIST_KIND: &'static str = #list_kind;
        }
        impl rt::k8s_openapi::Metadata for #name {
            type Ty = rt::ObjectMeta;
            fn metadata(&self) -> &rt::ObjectMeta {
                &self.metadata
            }
            fn metadata_mut(&mut self) -> &mut rt::ObjectMeta {
                &mut self.metadata
            }
        }
        impl rt::kube::CustomResourceExt for #name {
            #[inline]
            fn crd() -> rt::private::resource::CustomResourceDefinition {
                Self::crd()
            }
            fn crd_name() -> &'static str {
                #crd_name
            }
            fn api_resource() -> rt::kube::core::ApiResource {
                rt::kube::core::ApiResource::erase::<Self>(&())
            }
            fn shortnames() -> &'static [&'static str] {
                &[#(#short_names),*]
            }
        }
    }
}

fn spec_and_status(Root { model, resource, scope, .. }: &Root<'_>) -> TokenStream {
    let (shape, name) = (model.shape(resource.root), ident(&resource.name));
    let spec = shape.field("spec").map(|field| {
        let (spec, ty) =
            (ident(&field.names.field), types::field_type(model, resource.root, field, scope));
        quote! {
            impl rt::kube::core::object::HasSpec for #name {
                type Spec = #ty;
                fn spec(&self) -> &Self::Spec {
                    &self.#spec
                }
                fn spec_mut(&mut self) -> &mut Self::Spec {
                    &mut self.#spec
                }
            }
        }
    });
    let status = shape.field("status").map(|field| {
        let (status, ty) =
            (ident(&field.names.field), types::value_type(model, resource.root, field, scope));
        let option = scope.std(Std::Option);
        quote! {
            impl rt::kube::core::object::HasStatus for #name {
                type Status = #ty;
                fn status(&self) -> #option<&Self::Status> {
                    self.#status.as_ref()
                }
                fn status_mut(&mut self) -> &mut #option<Self::Status> {
                    &mut self.#status
                }
            }
        }
    });
    quote!(#spec #status)
}
