//! `AnyResource`: one enum over every kind and version.

use quote::quote;

use super::arms::{dispatch, for_each, type_pattern};
use super::scope::{Scope, Std, feature_gate, ident};
use super::{docs::doc, module::Module};
use crate::markdown::code;
use crate::model::{Model, Resource};

pub(super) const MODULE: &str = "any_resource";

pub(super) fn module(model: &Model<'_>) -> Module {
    let mut module = Module::private(MODULE, "One enum over every kind and version.");
    if model.resources().any(|resource| resource.version.deprecation.is_some()) {
        module.attributes.extend(quote!(#[allow(deprecated)]));
    }
    if model.units.iter().any(|unit| unit.feature.is_some()) {
        module
            .attributes
            .extend(quote!(#[allow(unreachable_code, unused, clippy::match_single_binding)]));
    }
    let scope = Scope::new(model, &[MODULE.to_owned()]);
    let ty = |resource: &Resource<'_>| scope.item(&resource.module[..2], &resource.name);
    let boxed = scope.std(Std::Box);
    let variants = for_each(model, |resource| {
        let docs = doc(&format!(
            "{} in {}.",
            code(&resource.crd.kind),
            code(&resource.crd.api_version(resource.version))
        ));
        let (variant, ty) = (ident(&resource.variant), ty(resource));
        quote!(#docs #variant(#boxed<#ty>),)
    });
    let conversions = for_each(model, |resource| {
        let (variant, ty) = (ident(&resource.variant), ty(resource));
        quote! {
            impl From<#ty> for AnyResource {
                fn from(object: #ty) -> Self {
                    Self::#variant(#boxed::new(object))
                }
            }
        }
    });
    let readers = for_each(model, |resource| {
        let (pattern, variant) = (type_pattern(resource), ident(&resource.variant));
        quote!(#pattern => rt::private::resource::read(object, Self::#variant),)
    });
    let has_own = model.resources().any(|resource| resource.own.is_some());
    // The user's own type need not have a field `metadata`, nor `PartialEq`.
    let (get, get_mut, equality) = match has_own {
        true => (
            quote!(rt::kube::Resource::meta(&**object)),
            quote!(rt::kube::Resource::meta_mut(&mut **object)),
            None,
        ),
        false => (quote!(&object.metadata), quote!(&mut object.metadata), Some(quote!(PartialEq))),
    };
    let equality_of_json = has_own.then(|| {
        quote! {
            impl PartialEq for AnyResource {
                fn eq(&self, other: &Self) -> bool {
                    rt::private::own::is_same(self.json_form(), other.json_form())
                }
            }
        }
    });
    if has_own {
        module.attributes.extend(quote!(#[allow(private_interfaces)]));
    }
    let metadata = dispatch(model, quote!(ref object), get);
    let metadata_mut = dispatch(model, quote!(ref mut object), get_mut);
    let json_form = dispatch(model, quote!(ref object), quote!(&**object));
    // Every version of a kind gives the same CRD.
    let crds = model.kinds().filter_map(|kind| Some((kind, kind.resources.first()?))).map(
        |(kind, resource)| {
            let (gate, ty) = (feature_gate(resource.feature.as_ref()), ty(resource));
            // kube-derive's own `crd()` has only one version.
            let json = scope.item(&resource.module[..1], &super::paths::crd_constant(kind));
            match resource.own {
                Some(_) => quote!(#gate rt::private::resource::definition(#json)),
                None => quote!(#gate #ty::crd()),
            }
        },
    );
    let validation = super::validation::any_resource_methods(model, &scope);
    let conversion = super::conversion::any_resource_method(model, &scope);
    let import = scope.use_runtime();
    module.items = quote! {
        #import
        #[doc = " An object of any generated kind and version, told apart by `apiVersion` and `kind`."]
        #[derive(Clone, Debug, #equality)]
        #[non_exhaustive]
        pub enum AnyResource { #variants }
        impl AnyResource {
            #[doc = " The CRD of each kind, ready to install."]
            #[inline]
            pub fn crds() -> Vec<rt::private::resource::CustomResourceDefinition> {
                Vec::from([#(#crds),*])
            }
            #[doc = " The object's metadata."]
            #[inline]
            pub fn metadata(&self) -> &rt::ObjectMeta {
                #metadata
            }
            #[doc = " The object's metadata, to change in place."]
            #[inline]
            pub fn metadata_mut(&mut self) -> &mut rt::ObjectMeta {
                #metadata_mut
            }
            #[doc = " Each place where the stored object did not fit its type. There is none, as a rule."]
            #[inline]
            pub fn misfits(&self) -> Vec<rt::Misfit> {
                rt::private::json_form::misfits(self.json_form())
            }
            #validation
            #conversion
            #[inline]
            fn json_form(&self) -> &dyn rt::private::json_form::JsonForm {
                #json_form
            }
        }
        impl rt::serde::Serialize for AnyResource {
            fn serialize<S: rt::serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                rt::private::json_form::serialize(self.json_form(), output)
            }
        }
        impl<'de> rt::serde::Deserialize<'de> for AnyResource {
            fn deserialize<D: rt::serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let object = &rt::private::resource::read_any(input)?;
                match rt::private::resource::type_of(object) {
                    #readers
                    _ => Err(rt::serde::de::Error::custom(rt::private::resource::unknown_type(object))),
                }
            }
        }
        #equality_of_json
        #conversions
    };
    module
}
