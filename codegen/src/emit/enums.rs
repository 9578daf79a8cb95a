//! String enums.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::{Scope, Std, ident};
use super::{docs::doc, types};
use crate::markdown::code;
use crate::model::{Model, ShapeId, Style};

/// The variant for any other value. `Other` and `Unknown` are common as real values.
const CATCH_ALL: &str = "Unlisted";

pub(super) fn definition(
    model: &Model<'_>,
    id: ShapeId,
    values: &[&str],
    docs: TokenStream,
    scope: &Scope,
) -> TokenStream {
    let name = ident(&model.home(id).name);
    let variants: Vec<_> =
        Style::Type.assign(values, &[CATCH_ALL]).iter().map(|name| ident(name)).collect();
    let variant_docs = values.iter().map(|value| doc(&code(value)));
    let attributes =
        types::attributes(model, model.shape(id), &["Clone", "Debug", "PartialEq", "Eq", "Hash"]);
    let foreign_traits = types::foreign_traits(model, id, scope);
    let catch_all = ident(CATCH_ALL);
    let [from, result, string] = [Std::From, Std::Result, Std::String].map(|name| scope.std(name));
    quote! {
        #docs
        #attributes
        pub enum #name {
            #(#variant_docs #variants,)*
            #[doc = " A value that this version of the CRD does not list."]
            #catch_all(#string),
        }
        impl #name {
            #[doc = " The value as the API spells it."]
            pub fn as_str(&self) -> &str {
                match self {
                    #(Self::#variants => #values,)*
                    Self::#catch_all(text) => text,
                }
            }
        }
        impl #from<&str> for #name {
            fn from(text: &str) -> Self {
                match text {
                    #(#values => Self::#variants,)*
                    _ => Self::#catch_all(text.to_owned()),
                }
            }
        }
        impl std::str::FromStr for #name {
            type Err = std::convert::Infallible;
            fn from_str(text: &str) -> #result<Self, std::convert::Infallible> {
                Ok(text.into())
            }
        }
        impl std::fmt::Display for #name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
        #[doc(hidden)]
        impl rt::private::wire::Wire for #name {
            fn blank() -> Self {
                Self::#catch_all(#string::new())
            }
            fn view(&self) -> rt::private::wire::View<'_> {
                rt::private::wire::View::Text(self.as_str())
            }
            fn slot(&mut self) -> rt::private::wire::Slot<'_> {
                rt::private::wire::Slot::Enum(self)
            }
        }
        #foreign_traits
    }
}
