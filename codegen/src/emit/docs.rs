//! Doc comments.

use proc_macro2::TokenStream;
use quote::quote;

use crate::markdown::{code, prose};
use crate::model::{Field, Presence, SharedName};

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
        text.extend((!facts[0].is_empty()).then(String::new));
        text.extend_from_slice(facts);
    }
    lines(text)
}

pub(super) fn of_field(field: &Field<'_>, is_top_level: bool) -> TokenStream {
    let key = code(field.key);
    let fallback = match (field.key, field.presence) {
        ("spec", _) if is_top_level => "What the object's owner asks for.".to_owned(),
        ("status", _) if is_top_level => "What the object's controller last observed.".to_owned(),
        (_, Presence::Required) => format!("Required, as {key}."),
        (_, Presence::RequiredOrNull) => format!("Required, as {key}. `None` is written as null."),
        (_, Presence::Optional) => format!("Optional, as {key}."),
        (_, Presence::OptionalOrNull) => format!("Optional, as {key}, and may be null."),
    };
    let mut docs = described(field.description, &fallback, &field.facts);
    // rustdoc's search already passes over case and underscores.
    let letters = |text: &str| text.trim_start_matches("r#").replace('_', "").to_lowercase();
    if letters(field.key) != letters(&field.names.field) {
        docs.extend(search_alias(field.key, &field.names.field));
    }
    docs
}

/// Lets rustdoc's search find an item by a JSON key, if the key is one that rustdoc takes.
fn search_alias(key: &str, name: &str) -> Option<TokenStream> {
    let is_plain = |c: char| c.is_ascii_graphic() && c != '"' && c != '\'';
    let is_allowed = !key.is_empty() && key != name && key.chars().all(is_plain);
    is_allowed.then(|| quote!(#[doc(alias = #key)]))
}

/// For the struct or enum of a field.
pub(super) fn of_type(field: &Field<'_>) -> TokenStream {
    let is_element = !matches!(field.ty, crate::model::Ty::Shape(_));
    let description = field.type_summary();
    let fallback = format!(
        "{} {}.",
        if is_element { "An element of" } else { "The value of" },
        code(field.key)
    );
    let mut docs = described(description, &fallback, &[]);
    docs.extend(search_alias(field.key, &field.names.ty));
    docs
}

/// For a definition that several positions have.
pub(super) fn of_shared(
    SharedName { name, summary, description, quotation }: &SharedName,
) -> TokenStream {
    let mut paragraphs = Vec::from_iter(description.as_deref().map(prose));
    paragraphs.push(vec![summary.clone()]);
    if let Some((key, text)) = quotation {
        paragraphs.push([vec![format!("Of {}, the CRD says:", code(key))], prose(text)].concat());
    }
    paragraphs.push(vec![
        format!("Several fields share this definition, which the compiler calls `{name}`. A link may lead"),
        "to another field's path: import it by the path of the field that you use.".to_owned(),
    ]);
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    lines(paragraphs.join(&String::new()))
}

/// For the export of a shared definition at a field's position. rustdoc puts these docs above the
/// definition's own, which begin with `shared_description`.
pub(super) fn of_export(field: &Field<'_>, shared_description: Option<&str>) -> TokenStream {
    let own = field.type_summary().filter(|text| Some(*text) != shared_description);
    let text = own.map(prose).filter(|text| !text.is_empty());
    let mut docs =
        text.map(|text| lines(text.into_iter().chain([String::new()]))).unwrap_or_default();
    docs.extend(search_alias(field.key, &field.names.ty));
    docs
}
