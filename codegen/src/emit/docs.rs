//! Doc comments.

use proc_macro2::TokenStream;
use quote::quote;

use crate::markdown::{code, prose};
use crate::model::Field;

/// Where the printer starts a new line of a doc comment. Text from a CRD never holds it, as
/// Markdown leaves control characters out and string literals escape them.
pub(crate) const DOC_LINE_BREAK: &str = "\u{1f}";

/// Doc attributes for Markdown that we wrote ourselves.
pub(crate) fn doc(markdown: &str) -> TokenStream {
    lines(markdown.lines())
}

/// One attribute for all the lines is much quicker to parse and print than one for each.
fn lines<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> TokenStream {
    let mut text = String::new();
    for line in lines {
        let line = line.as_ref();
        text.extend([if line.is_empty() { "" } else { " " }, line, DOC_LINE_BREAK]);
    }
    let text = text.strip_suffix(DOC_LINE_BREAK).into_iter();
    quote!(#(#[doc = #text])*)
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
