//! The engine's plain values as constant expressions.

use std::fmt::Debug;

use crdsmith_engine::path::Step;
use crdsmith_engine::schema::{Float, Literal};
use proc_macro2::{Ident, Literal as Token, TokenStream};
use quote::{ToTokens, quote};

use super::scope::ident;

/// A value that can be written out with no need to name anything.
pub(super) trait Constant {
    fn tokens(&self) -> TokenStream;
}

/// The name of a variant that has no fields.
pub(super) fn variant(value: impl Debug) -> Ident {
    ident(&format!("{value:?}"))
}

/// `&[a, b]`.
pub(super) fn slice(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let items = items.into_iter();
    quote!(&[#(#items),*])
}

/// `Some(value)` or `None`.
pub(super) fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

/// `name: value` for a field of a struct, unless the struct's base has that value already.
pub(super) fn changed<T: PartialEq>(
    name: &str,
    value: T,
    base: T,
    tokens: impl FnOnce(T) -> TokenStream,
) -> Option<TokenStream> {
    (value != base).then(|| {
        let (name, value) = (ident(name), tokens(value));
        quote!(#name: #value)
    })
}

impl Constant for bool {
    fn tokens(&self) -> TokenStream {
        self.to_token_stream()
    }
}

impl Constant for &str {
    fn tokens(&self) -> TokenStream {
        self.to_token_stream()
    }
}

impl Constant for usize {
    fn tokens(&self) -> TokenStream {
        Token::usize_unsuffixed(*self).to_token_stream()
    }
}

impl Constant for i64 {
    fn tokens(&self) -> TokenStream {
        Token::i64_unsuffixed(*self).to_token_stream()
    }
}

impl Constant for Float {
    fn tokens(&self) -> TokenStream {
        let float = Token::f64_unsuffixed(self.0);
        quote!(Float(#float))
    }
}

impl<T: Constant> Constant for &[T] {
    fn tokens(&self) -> TokenStream {
        slice(self.iter().map(T::tokens))
    }
}

impl<T: Constant> Constant for [T; 2] {
    fn tokens(&self) -> TokenStream {
        let [first, second] = self.each_ref().map(T::tokens);
        quote!([#first, #second])
    }
}

impl<A: Constant, B: Constant> Constant for (A, B) {
    fn tokens(&self) -> TokenStream {
        let (first, second) = (self.0.tokens(), self.1.tokens());
        quote!((#first, #second))
    }
}

impl<T: Constant> Constant for Option<T> {
    fn tokens(&self) -> TokenStream {
        optional(self.as_ref().map(T::tokens))
    }
}

impl Constant for Step<'_> {
    fn tokens(&self) -> TokenStream {
        self.key().map_or_else(|| quote!(Each), |key| quote!(Key(#key)))
    }
}

impl Constant for Literal<'_> {
    fn tokens(&self) -> TokenStream {
        let (name, value) = match self {
            Self::Null => return quote!(Literal::Null),
            Self::Bool(flag) => ("Bool", flag.tokens()),
            Self::Integer(integer) => ("Integer", integer.tokens()),
            Self::Number(float) => ("Number", float.tokens()),
            Self::Text(text) => ("Text", text.tokens()),
            Self::List(items) => ("List", items.tokens()),
            Self::Object(entries) => ("Object", entries.tokens()),
        };
        let name = ident(name);
        quote!(Literal::#name(#value))
    }
}
