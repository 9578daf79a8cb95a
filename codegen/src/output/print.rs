//! Tokens to readable text.

use proc_macro2::TokenStream;

use crate::emit::DOC_LINE_BREAK;

pub(super) fn tokens(items: TokenStream) -> String {
    file(&syn::parse2(items).expect("the emitters write valid Rust"))
}

/// prettyplease writes items back to back, so this also puts a blank line between them.
/// It breaks doc comments into their lines as well.
pub(super) fn file(file: &syn::File) -> String {
    let dense = join_receivers(prettyplease::unparse(file));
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

/// Where a call of a CEL rule's `c` spans lines, prettyplease leaves the `c` on a line of its own.
/// This brings the method back up to it, and the arguments back by one level.
fn join_receivers(text: String) -> String {
    const LEVEL: usize = 4;
    if !text.contains(" c\n") {
        return text;
    }
    let mut joined = String::with_capacity(text.len());
    // The indent of each call that was brought up and has not ended.
    let mut calls = Vec::new();
    let mut follows_receiver = false;
    for line in text.split_inclusive('\n') {
        let code = line.trim_start_matches(' ');
        let indent = line.len() - code.len();
        calls.retain(|call| *call <= indent);
        if follows_receiver && code.starts_with('.') {
            joined.pop();
            joined += code;
            calls.push(indent);
        } else {
            joined += &line[indent.min(LEVEL * calls.len())..];
        }
        follows_receiver = line.ends_with(" c\n") && !code.starts_with("//");
    }
    joined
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
            &["///", "#[", "impl", "pub ", "pub(", "fn ", "async fn ", "static ", "const ", "mod "],
        )
}
