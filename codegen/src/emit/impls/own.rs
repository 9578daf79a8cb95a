//! The code for a kind that is the user's own type: an alias, trait impls and cursors.
//!
//! It names that type and nothing inside it, so that the user's crate compiles while the code is out of date.

use proc_macro2::TokenStream;
use quote::quote;

use super::{cursors, resource};
use crate::emit::docs::doc;
use crate::emit::scope::{Scope, checked_tokens, feature_gate, ident};
use crate::emit::{module::Module, paths, root::Root, subresources};
use crate::markdown::code;
use crate::model::{Model, OwnObject, OwnPart, OwnType, Resource, StatusHelpers, Style};

/// No name that is spelt from a CRD's text begins with an underscore.
const FIELDS_MODULE: &str = "_fields";

/// What the kind's own module holds.
pub(in crate::emit) fn declarations(
    root @ Root { resource, scope, .. }: &Root<'_>,
    own: &OwnType<'_>,
) -> TokenStream {
    let (name, path) = (ident(&resource.name), checked_tokens(own.path));
    let api_version = resource.crd.api_version(resource.version);
    let docs = doc(&format!(
        "{} in {}, which is your own type.",
        code(&resource.crd.kind),
        code(&api_version)
    ));
    let rest = TokenStream::from_iter([
        status_fields(resource),
        subresources::declared(root).unwrap_or_default(),
    ]);
    let import = (!rest.is_empty()).then(|| scope.use_runtime());
    quote! {
        #import
        #docs
        #[allow(private_interfaces)]
        pub type #name = #path;
        #rest
    }
}

/// A constant for each field of the status in which the type can have dropped nothing, since a
/// `StatusPatch` replaces a field whole.
fn status_fields(Resource { version, name, .. }: &Resource<'_>) -> TokenStream {
    let Some(status) = version.schema.properties.get("status").filter(|_| version.status) else {
        return quote!();
    };
    let keys = status.properties.iter().filter(|(_, field)| field.innermost().ty.is_scalar());
    let (keys, kind) = (Vec::from_iter(keys.map(|(key, _)| key.as_str())), ident(name));
    let constants = keys.iter().zip(Style::Field.assign(&keys, &[])).map(|(key, name)| {
        let name = ident(&format!("STATUS_{}", name.trim_start_matches("r#").to_uppercase()));
        let class = ident(if status.required.contains(*key) { "RequiredField" } else { "OptionalField" });
        let docs = doc(&format!("Names {} in a `StatusPatch`.", code(key)));
        quote! {
            #docs
            #[allow(private_interfaces)]
            pub const #name: rt::client::#class<rt::private::own::status!(#kind), rt::partial::Untyped> =
                rt::private::status_field(#key);
        }
    });
    constants.collect()
}

/// The impls for the user's type.
pub(super) fn items(
    root @ Root { model, resource, scope, .. }: &Root<'_>,
    own: &OwnType<'_>,
) -> TokenStream {
    let (ty, output) = (root.ty(), scope.item(&[], "AnyResource"));
    let (custom_object, scale) = (resource::custom_object(root), subresources::scale(root));
    let status =
        resource.version.status.then(|| quote!(rt::private::own::status_subresource! { #ty; }));
    let helper = |name: &str, has: fn(StatusHelpers) -> bool| {
        // Of several kinds with one status type, the first gives it the impl.
        let earlier = model.resources().take_while(|other| other.root != resource.root);
        let earlier = earlier.filter_map(|other| other.own.as_ref().filter(|it| has(it.helpers)));
        let (name, earlier) = (ident(name), earlier.map(|other| checked_tokens(other.path)));
        has(own.helpers).then(|| {
            quote! {
                impl rt::#name<#output> for rt::private::own::status!(#ty #(, #earlier)*) {
                    fn root() -> &'static rt::private::engine::schema::Schema<'static> {
                        <#ty as rt::CustomObject>::table().schema
                    }
                }
            }
        })
    };
    let (conditions, generation) = (
        helper("OwnConditions", |it| it.has_conditions),
        helper("OwnGeneration", |it| it.has_generation),
    );
    let (cursors, parts) = (cursor_rows(model, &ty, &own.fields, true, scope), parts_import());
    quote! {
        #parts
        rt::private::own::kind! { #ty, #output; }
        #custom_object #status #scale #conditions #generation #cursors
    }
}

/// The module with an empty enum for each object in the schemas, which has the cursors of its fields.
pub(in crate::emit) fn fields_module(model: &Model<'_>) -> Option<Module> {
    let scope = Scope::new(model, &[FIELDS_MODULE.to_owned()]);
    let object = |OwnObject { name, fields, helpers }: &OwnObject<'_>| {
        let name = ident(name);
        let cursors = cursor_rows(model, &quote!(#name), fields, false, &scope);
        let conditions =
            helpers.has_conditions.then(|| quote!(impl rt::partial::WithConditions for #name {}));
        let generation =
            helpers.has_generation.then(|| quote!(impl rt::partial::WithGeneration for #name {}));
        quote!(pub enum #name {} #cursors #conditions #generation)
    };
    let mut module =
        Module::private(FIELDS_MODULE, "The cursors of the objects within your own kinds.");
    module.attributes = quote!(#[allow(clippy::style, clippy::complexity, dead_code)]);
    module.items =
        TokenStream::from_iter([scope.use_runtime(), cursors::import(&scope), parts_import()]);
    module.items.extend(model.own_objects.iter().map(object));
    (!model.own_objects.is_empty()).then_some(module)
}

fn parts_import() -> TokenStream {
    quote! {
        #[allow(unused_imports)]
        use rt::partial::{Keyed, Map, Set, Unkeyed, Untyped};
    }
}

/// The name of each cursor method that own kinds have.
pub(super) fn methods(model: &Model<'_>) -> Vec<String> {
    let roots = model.resources().filter_map(|it| Some(methods_of(&it.own.as_ref()?.fields, true)));
    let inner = model.own_objects.iter().map(|object| methods_of(&object.fields, false));
    roots.chain(inner).flatten().collect()
}

fn methods_of(fields: &[(&str, OwnPart)], is_root: bool) -> Vec<String> {
    let names = Style::Field.assign(&Vec::from_iter(fields.iter().map(|(key, _)| *key)), &[]);
    cursors::methods_for(names.iter().map(String::as_str), is_root)
}

fn cursor_rows(
    model: &Model<'_>,
    ty: &TokenStream,
    fields: &[(&str, OwnPart)],
    is_root: bool,
    scope: &Scope,
) -> TokenStream {
    let rows = fields.iter().zip(methods_of(fields, is_root)).map(|((key, held), method)| {
        let (part, key) = (
            part(model, held, scope),
            (*key != cursors::usual_key(&method)).then_some(key).into_iter(),
        );
        let method = ident(&method);
        quote!(#method: #part #(as #key)*;)
    });
    quote!(rt::private::cursors! { #ty; #(#rows)* })
}

/// The type parameter of a cursor.
fn part(model: &Model<'_>, held: &OwnPart, scope: &Scope) -> TokenStream {
    let inner = |held| part(model, held, scope);
    let steps = match held {
        OwnPart::Plain => return quote!(Untyped),
        OwnPart::Metadata => return quote!(rt::ObjectMeta),
        OwnPart::Object(index) => {
            scope.item(&[FIELDS_MODULE.to_owned()], &model.own_objects[*index].name)
        }
        OwnPart::Set => quote!(Set<rt::Value>),
        OwnPart::Map(value) => {
            let value = inner(value);
            quote!(Map<#value>)
        }
        OwnPart::List(item, keys @ 1..=cursors::MOST_KEYS) => {
            let (item, keys) = (inner(item), std::iter::repeat_n(quote!(rt::Value), *keys));
            quote!(Keyed<#item, (#(#keys,)*)>)
        }
        OwnPart::List(item, _) => {
            let item = inner(item);
            quote!(Unkeyed<#item>)
        }
    };
    quote!(Untyped<#steps>)
}

/// The function at the root of the output that a test calls to find out whether the code is current.
pub(in crate::emit) fn staleness_check(model: &Model<'_>) -> Option<TokenStream> {
    let scope = Scope::new(model, &[]);
    let owned = model.kinds().flat_map(|kind| {
        kind.resources.iter().filter(|it| it.own.is_some()).map(move |it| (kind, it))
    });
    let types = Vec::from_iter(owned.map(|(kind, resource)| {
        let (gate, ty) = (
            feature_gate(resource.feature.as_ref()),
            scope.item(&resource.module[..2], &resource.name),
        );
        let crd = scope.item(&resource.module[..1], &paths::crd_constant(kind));
        quote!(#gate OwnType::of::<#ty>(#crd))
    }));
    (!types.is_empty()).then(|| {
        quote! {
            #[doc = " For a test: panics unless this code was generated from these CRDs of your own kinds, as"]
            #[doc = " your program prints them now."]
            #[track_caller]
            pub fn assert_generated_from(
                crds: impl IntoIterator<Item = runtime::private::resource::CustomResourceDefinition>,
            ) {
                use self::runtime::private::own::{OwnType, assert_generated_from};
                assert_generated_from(&Vec::from_iter(crds), &[#(#types),*]);
            }
        }
    })
}
