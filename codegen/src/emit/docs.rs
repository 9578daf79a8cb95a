//! Doc comments.

use proc_macro2::TokenStream;
use quote::quote;

use crate::markdown::{code, prose};
use crate::model::Field;

/// Doc attributes for Markdown that we wrote ourselves.
pub(crate) fn doc(markdown: &str) -> TokenStream {
    lines(markdown.lines())
}

fn lines<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> TokenStream {
    let lines = lines.into_iter().map(|line| match line.as_ref() {
        "" => String::new(),
        line => format!(" {line}"),
    });
    quote!(#(#[doc = #lines])*)
}

/// A description from a CRD, or else `fallback`, followed by a paragraph for `facts`.
pub(crate) fn described(
    description: Option<&str>,
    fallback: &str,
    facts: &[String],
) -> TokenStream {
    let mut text = description.map(prose).unwrap_or_default();
    if text.is_empty() {
        text.push(fallback.to_owned());
    }
    if !facts.is_empty() {
        text.push(String::new());
        text.extend_from_slice(facts);
    }
    lines(text)
}

pub(super) fn of_field(field: &Field<'_>) -> TokenStream {
    described(field.description, &format!("The {} field.", code(field.key)), &field.facts)
}

/// For the struct or enum of a field. The field has the whole description, so this has its start.
pub(super) fn of_type(field: &Field<'_>) -> TokenStream {
    let is_element = !matches!(field.ty, crate::model::Ty::Shape(_));
    let description = field.type_description.map(|text| match is_element {
        true => text,
        false => text.split("\n\n").next().unwrap_or(text),
    });
    let fallback = format!(
        "{} {}.",
        if is_element { "An element of" } else { "The value of" },
        code(field.key)
    );
    described(description, &fallback, &[])
}
