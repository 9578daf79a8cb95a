//! `validate` and its relatives, on root types and on `AnyResource`.
//!
//! They are `#[inline]`, so that a program compiles only those that it calls.

use proc_macro2::TokenStream;
use quote::quote;

use crate::emit::arms::{dispatch, for_each, type_pattern};
use crate::emit::paths::{as_custom_object, version_table};
use crate::emit::root::Root;
use crate::emit::scope::{Scope, Std, ident};
use crate::model::Model;

pub(crate) fn root_methods(Root { unit, resource, scope, .. }: &Root<'_>) -> TokenStream {
    let table = version_table(scope, unit, resource);
    let defaults = quote!(rt::private::validate::apply_defaults(&#table, self););
    let objects = [quote!(self), quote!(old)];
    methods(scope, &quote!(&#table), objects, resource.table.has_status, &defaults)
}

pub(crate) fn any_resource_methods(model: &Model<'_>, scope: &Scope) -> TokenStream {
    let by_variant = for_each(model, |resource| {
        let (variant, object) = (ident(&resource.variant), as_custom_object(scope, resource));
        quote!(Self::#variant(_) => #object::table(),)
    });
    let by_type = for_each(model, |resource| {
        let (pattern, object) = (type_pattern(resource), as_custom_object(scope, resource));
        quote!(#pattern => Ok(#object::table()),)
    });
    let defaults = dispatch(
        model,
        quote!(ref mut object),
        quote!(rt::private::validate::apply_defaults(table, &mut **object)),
    );
    let defaults = quote!(let table = self.table(); #defaults);
    let objects = [quote!(self.json_form()), quote!(old.json_form())];
    let typed = methods(scope, &quote!(self.table()), objects, true, &defaults);
    quote! {
        #typed
        #[doc = " Judges JSON as the API server would: a new object, or one that replaces `old`."]
        #[doc = ""]
        #[doc = " This also sees what no typed value can hold, such as a missing field or a wrong type."]
        #[inline]
        pub fn validate_value(
            object: &rt::Value,
            old: Option<&rt::Value>,
        ) -> Result<(), rt::ValidationErrors> {
            use rt::private::validate::{Unknown, Write, json};
            json(Self::table_of(object)?, object, old.map_or(Write::Create, Write::Update), Unknown::Prune)
        }
        #[doc = " As [`Self::validate_value`], but also refuses each field that the server would prune."]
        #[inline]
        pub fn validate_value_strict(
            object: &rt::Value,
            old: Option<&rt::Value>,
        ) -> Result<(), rt::ValidationErrors> {
            use rt::private::validate::{Unknown, Write, json};
            json(Self::table_of(object)?, object, old.map_or(Write::Create, Write::Update), Unknown::Refuse)
        }
        #[doc = " Judges JSON as the API server would at `/status` of the stored object `old`."]
        #[inline]
        pub fn validate_status_value(
            object: &rt::Value,
            old: &rt::Value,
        ) -> Result<(), rt::ValidationErrors> {
            use rt::private::validate::{Unknown, Write, json};
            json(Self::table_of(object)?, object, Write::Status(old), Unknown::Prune)
        }
        #[doc = " As [`Self::validate_status_value`], but also refuses each field that the server would prune."]
        #[inline]
        pub fn validate_status_value_strict(
            object: &rt::Value,
            old: &rt::Value,
        ) -> Result<(), rt::ValidationErrors> {
            use rt::private::validate::{Unknown, Write, json};
            json(Self::table_of(object)?, object, Write::Status(old), Unknown::Refuse)
        }
        #[inline]
        fn table(&self) -> &'static rt::private::validate::Version<'static> {
            match *self { #by_variant }
        }
        #[inline]
        fn table_of(object: &rt::Value) -> Result<&'static rt::private::validate::Version<'static>, rt::ValidationErrors> {
            match rt::private::resource::type_of(object) {
                #by_type
                _ => Err(rt::private::validate::unknown_type(object)),
            }
        }
    }
}

/// `new` and `old` spell the two objects as `&dyn JsonForm`.
fn methods(
    scope: &Scope,
    table: &TokenStream,
    [new, old]: [TokenStream; 2],
    has_status: bool,
    defaults: &TokenStream,
) -> TokenStream {
    let result = scope.std(Std::Result);
    let judge = |write, unknown| {
        quote! {
            use rt::private::validate::{Unknown, Write, typed};
            typed(#table, #new, Write::#write, Unknown::#unknown)
        }
    };
    let create = judge(quote!(Create), quote!(Prune));
    let strict = judge(quote!(Create), quote!(Refuse));
    let update = judge(quote!(Update(#old)), quote!(Prune));
    let status = has_status.then(|| {
        let body = judge(quote!(Status(#old)), quote!(Prune));
        quote! {
            #[doc = " Says what the API server would say to this at `/status` of the stored object `old`."]
            #[doc = ""]
            #[doc = " With the status subresource, no other write takes the status that it is sent."]
            #[inline]
            pub fn validate_status(&self, old: &Self) -> #result<(), rt::ValidationErrors> {
                #body
            }
        }
    });
    quote! {
        #[doc = " Says what the API server would say to this as a new object."]
        #[inline]
        pub fn validate(&self) -> #result<(), rt::ValidationErrors> {
            #create
        }
        #[doc = " As [`Self::validate`], but also refuses each field that the server would prune."]
        #[inline]
        pub fn validate_strict(&self) -> #result<(), rt::ValidationErrors> {
            #strict
        }
        #[doc = " Says what the API server would say to this as a replacement for `old`."]
        #[inline]
        pub fn validate_update(&self, old: &Self) -> #result<(), rt::ValidationErrors> {
            #update
        }
        #status
        #[doc = " Fills in the schema's defaults as the API server would. Unknown fields stay."]
        #[inline]
        pub fn apply_defaults(&mut self) {
            #defaults
        }
    }
}
