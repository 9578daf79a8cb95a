//! What only a root type has: its CRD, validation, field selectors and kube's traits.

use proc_macro2::TokenStream;
use quote::quote;

use crate::emit::docs::doc;
use crate::emit::scope::{Std, ident};
use crate::emit::{paths, root::Root, spelling, subresources, validation};
use crate::markdown::code;
use crate::model::{Body, Field, NameSet, Resource, ShapeId, Style, Ty};

pub(super) fn items(root: &Root<'_>) -> TokenStream {
    let name = root.ty();
    let (definition, validation) = (definition(root), validation::root_methods(root));
    let (partial, custom_object) = (partial_methods(), custom_object(root));
    let (selectable, kube_traits) = (selectable_fields(root), kube_traits(root));
    let (spec_and_status, subresources) = (spec_and_status(root), subresources::built_in(root));
    let unpack = root.packs().then(unpack_method);
    quote! {
        impl #name {
            #selectable
            #definition
            #[doc = " Each place where the stored object did not fit this type. There is none, as a rule."]
            #[inline]
            pub fn misfits(&self) -> Vec<rt::Misfit> {
                rt::private::wire::misfits(self)
            }
            #unpack
            #validation
            #partial
        }
        #custom_object
        #kube_traits
        #spec_and_status
        #subresources
    }
}

fn unpack_method() -> TokenStream {
    quote! {
        #[doc = " Moves the packed `managedFields` into `metadata.managed_fields`, to read, change or remove them."]
        #[inline]
        pub fn unpack_managed_fields(&mut self) -> rt::serde_json::Result<()> {
            rt::private::wire::unpack_managed_fields(self)
        }
    }
}

/// What the runtime's `Partial` has for any kind, here without the need to name that.
fn partial_methods() -> TokenStream {
    quote! {
        #[doc = " Starts a partial object for server-side apply, about whichever object has this name."]
        #[inline]
        pub fn partial(name: &str) -> rt::Partial<Self> {
            rt::Partial::new(name)
        }
        #[doc = " What a field manager has applied to this object and still owns."]
        #[inline]
        pub fn extract(&self, manager: &str) -> Result<rt::Partial<Self>, rt::partial::ExtractError> {
            rt::Partial::extract(self, manager)
        }
        #[doc = " As [`Self::extract`], for what it has applied to `/status`."]
        #[inline]
        pub fn extract_status(&self, manager: &str) -> Result<rt::Partial<Self>, rt::partial::ExtractError> {
            rt::Partial::extract_status(self, manager)
        }
    }
}

pub(super) fn custom_object(
    root @ Root { unit, kind, resource, scope, .. }: &Root<'_>,
) -> TokenStream {
    let (name, table) = (root.ty(), paths::version_table(scope, unit, resource));
    let conversions = kind.conversion.map(|_| paths::kind_table(scope, unit, kind)).into_iter();
    quote! {
        impl rt::CustomObject for #name {
            #[inline]
            fn table() -> &'static rt::private::validate::Version<'static> {
                &#table
            }
            #(#[inline]
            fn conversions() -> Option<&'static rt::private::convert::ConversionTable> {
                Some(&#conversions)
            })*
        }
    }
}

/// A constant for each of `selectableFields`. One that the server would refuse gets none.
fn selectable_fields(root @ Root { resource, .. }: &Root<'_>) -> TokenStream {
    let entries = resource.crd.entry(resource.version)["selectableFields"].as_array();
    let paths = entries
        .into_iter()
        .flatten()
        .filter_map(|entry| entry["jsonPath"].as_str()?.strip_prefix('.'));
    let mut taken = NameSet::default();
    let constant = |path: &str| {
        let ty = selectable_type(root, path)?;
        let name =
            ident(&taken.claim(Style::Field.plain(path).trim_start_matches("r#").to_uppercase()));
        let docs = doc(&format!("Selects objects by {}.", code(path)));
        Some(
            quote!(#docs pub const #name: rt::SelectableField<Self, #ty> = rt::private::selectable_field(#path);),
        )
    };
    paths.filter_map(constant).collect()
}

fn selectable_type(
    Root { model, resource, scope, .. }: &Root<'_>,
    path: &str,
) -> Option<TokenStream> {
    let mut ty = &Ty::Shape(resource.root);
    let mut last = None::<(ShapeId, &Field<'_>)>;
    for key in path.split('.') {
        ty = match ty {
            Ty::Shape(id) => &last.insert((*id, model.shape(*id).field(key)?)).1.ty,
            Ty::Map(value) => value,
            _ => return None,
        };
        if let Ty::OrNull(value) = ty {
            ty = value;
        }
    }
    let (parent, field) = last?;
    match ty {
        Ty::Shape(id) if matches!(model.shape(*id).body, Body::Struct { .. }) => None,
        Ty::List(_) | Ty::Map(_) | Ty::Object | Ty::Any | Ty::Metadata => None,
        // Nothing says that a replaced type can be displayed.
        Ty::Foreign(_) => Some(quote!(String)),
        _ => Some(spelling::value_type(
            model,
            parent,
            &Field { ty: ty.clone(), ..field.clone() },
            scope,
        )),
    }
}

/// `crd()`, which users would otherwise need a trait in scope for.
///
/// It is inline, as is the trait's, so that k8s-openapi's very large CRD reader is compiled only
/// in programs that call it.
fn definition(Root { kind, resource, scope, .. }: &Root<'_>) -> TokenStream {
    let json = scope.item(&resource.module[..1], &paths::crd_constant(kind));
    quote! {
        #[doc = " The whole CRD, with every version, ready to install."]
        #[inline]
        pub fn crd() -> rt::private::resource::CustomResourceDefinition {
            rt::private::resource::definition(#json)
        }
    }
}

/// kube implements its `Resource` for every type that has k8s-openapi's `Resource` and `Metadata`.
fn kube_traits(root @ Root { resource, .. }: &Root<'_>) -> TokenStream {
    let Resource { crd, version, .. } = resource;
    let crdsmith_compiler::schema::Crd { group, kind, list_kind, plural, short_names, .. } = crd;
    let (name, api_version, crd_name, version) =
        (root.ty(), crd.api_version(version), crd.name(), &version.name);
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
            #[inline]
            fn api_resource() -> rt::kube::core::ApiResource {
                rt::kube::core::ApiResource::erase::<Self>(&())
            }
            fn shortnames() -> &'static [&'static str] {
                &[#(#short_names),*]
            }
        }
    }
}

fn spec_and_status(root @ Root { model, resource, scope, .. }: &Root<'_>) -> TokenStream {
    let (shape, name) = (model.shape(resource.root), root.ty());
    let spec = shape.field("spec").map(|field| {
        let (spec, ty) =
            (ident(&field.names.field), spelling::field_type(model, resource.root, field, scope));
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
            (ident(&field.names.field), spelling::value_type(model, resource.root, field, scope));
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
