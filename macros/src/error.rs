//! An error at a place in the macro's arguments.

use proc_macro::{Group, Span, TokenStream, TokenTree};
use quote::quote;

pub(crate) struct Error {
    span: Span,
    message: String,
}

impl Error {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    pub fn into_tokens(self) -> TokenStream {
        let message = self.message;
        respan(quote!(::core::compile_error! { #message }).into(), self.span)
    }
}

fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let place = |mut token| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), respan(group.stream(), span)).into();
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(place).collect()
}
