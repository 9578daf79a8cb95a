//! Tokens to readable text.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use crate::emit::DOC_LINE_BREAK;

pub(super) fn tokens(items: TokenStream) -> String {
    file(syn::parse2(items).expect("the emitters write valid Rust"))
}

/// prettyplease writes items back to back, so this also puts a blank line between them.
/// It breaks doc comments into their lines as well.
pub(super) fn file(file: syn::File) -> String {
    let dense = items(file);
    let mut spaced = String::with_capacity(dense.len() + dense.len() / 32);
    let mut previous = "";
    for line in dense.split_inclusive('\n') {
        let current = line.trim();
        if needs_gap(previous, current) {
            spaced.push('\n');
        }
        if current.starts_with("///") {
            let start = &line[..line.len() - line.trim_start().len() + "///".len()];
            for (index, part) in line.split(DOC_LINE_BREAK).enumerate() {
                if index > 0 {
                    spaced.extend(["\n", start]);
                }
                spaced += part;
            }
        } else {
            spaced += line;
        }
        previous = current;
    }
    spaced
}

/// prettyplease would run the rows of a macro's table together, so those are printed here.
fn items(mut file: syn::File) -> String {
    let mut text = String::new();
    for item in std::mem::take(&mut file.items) {
        match item {
            syn::Item::Macro(syn::ItemMacro { mac, .. }) if mac.path.segments[0].ident == "rt" => {
                text += &prettyplease::unparse(&file);
                (file.attrs, file.items) = Default::default();
                table(mac, &mut text);
            }
            item => file.items.push(item),
        }
    }
    text + &prettyplease::unparse(&file)
}

/// Prints a macro's call with a line for each row. A `;` ends one.
fn table(call: syn::Macro, text: &mut String) {
    let path = call.path.segments.iter().map(|segment| segment.ident.to_string());
    *text += &Vec::from_iter(path).join("::");
    *text += "! {\n";
    let mut row = Vec::new();
    for token in call.tokens {
        let ends_row = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ';');
        row.push(token);
        if ends_row {
            *text += "    ";
            line(row.drain(..), text);
            text.push('\n');
        }
    }
    *text += "}\n";
}

/// Prints tokens as rustfmt would print the paths, types and calls that rows are made of.
fn line(tokens: impl IntoIterator<Item = TokenTree>, text: &mut String) {
    let mut follows_word = false;
    for token in tokens {
        let is_word = matches!(token, TokenTree::Ident(_) | TokenTree::Literal(_));
        if is_word && (follows_word || text.ends_with('>')) {
            text.push(' ');
        }
        follows_word = is_word;
        match token {
            TokenTree::Group(group) => {
                let [open, close] = match group.delimiter() {
                    Delimiter::Parenthesis => ["(", ")"],
                    Delimiter::Bracket => ["[", "]"],
                    Delimiter::Brace => ["{ ", " }"],
                    Delimiter::None => ["", ""],
                };
                *text += open;
                line(group.stream(), text);
                text.truncate(text.trim_end().len());
                *text += close;
            }
            TokenTree::Punct(punct) => match (punct.as_char(), punct.spacing()) {
                (',', _) => *text += ", ",
                (':', Spacing::Alone) if !text.ends_with(':') => *text += ": ",
                ('=', Spacing::Joint) => *text += " =",
                ('>', _) if text.ends_with('=') => *text += "> ",
                (other, _) => text.push(other),
            },
            word => *text += &word.to_string(),
        }
    }
}

fn needs_gap(previous: &str, current: &str) -> bool {
    let starts_with_any =
        |line: &str, starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    if previous.starts_with("//!") || (previous.starts_with("#![") && previous.ends_with(']')) {
        return !starts_with_any(current, &["//!", "#!["]);
    }
    let ends_item = previous.ends_with(['}', ';']) && !previous.starts_with("//");
    if !ends_item {
        return false;
    }
    // One-line items of the same sort stay together.
    let same_sort = ["use ", "pub use ", "const ", "mod ", "pub mod ", "pub(crate) mod "]
        .iter()
        .any(|sort| previous.starts_with(sort) && current.starts_with(sort));
    !same_sort
        && starts_with_any(
            current,
            &[
                "///",
                "#[",
                "impl",
                "pub ",
                "pub(",
                "fn ",
                "async fn ",
                "static ",
                "const ",
                "mod ",
                "rt::private::",
            ],
        )
}
