//! Turns text from a CRD into Markdown that shows as that text.
//!
//! Paragraphs, lists, code and links are kept. Nothing becomes a doctest, an HTML tag, a link to
//! a Rust item or a lint.

/// The width at which prose is wrapped.
const WIDTH: usize = 90;

/// `text` as a code span on one line.
pub(crate) fn code(text: &str) -> String {
    let text = visible(&text.replace(['\r', '\n', '\t'], " "));
    if text.trim().is_empty() {
        return format!("`\"{text}\"`");
    }
    let fence = "`".repeat(longest_backtick_run(&text) + 1);
    let padding = if text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A description as lines of Markdown.
pub(crate) fn prose(text: &str) -> Vec<String> {
    let text = visible(&text.replace("\r\n", "\n").replace('\r', "\n").replace('\t', "    "));
    let mut lines = text.lines().map(str::trim_end).peekable();
    let mut out: Vec<String> = Vec::new();
    // The indent that continues the current list item, if there is one.
    let mut item_indent = 0;
    while let Some(line) = lines.next() {
        let content = line.trim_start();
        let starts_block = out.last().is_none_or(String::is_empty);
        if content.is_empty() {
            end_block(&mut out);
            item_indent = 0;
        } else if let Some(fence) =
            ["```", "~~~"].into_iter().find(|fence| opens_fence(content, fence))
        {
            let block: Vec<_> =
                lines.by_ref().take_while(|line| !line.trim_start().starts_with(fence)).collect();
            fenced(&block, &mut out);
            item_indent = 0;
        } else if let Some((marker, rest)) = list_item(content) {
            if item_indent == 0 {
                end_block(&mut out);
            }
            item_indent = marker.len();
            wrap(rest, marker, item_indent, &mut out);
        } else if starts_block && !out.is_empty() && line.starts_with("    ") {
            let mut block = vec![line];
            block.extend(std::iter::from_fn(|| lines.next_if(|line| line.starts_with("  "))));
            fenced(&block, &mut out);
        } else {
            wrap(content, &" ".repeat(item_indent), item_indent, &mut out);
        }
    }
    out.pop_if(|line| line.is_empty());
    out
}

/// Leaves out characters that rustc or clippy refuse, or that could hide text from a reader.
fn visible(text: &str) -> String {
    let is_hidden = |c: char| {
        (c.is_control() && c != '\n')
            || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
    };
    text.replace(is_hidden, "")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn end_block(out: &mut Vec<String>) {
    if out.last().is_some_and(|line| !line.is_empty()) {
        out.push(String::new());
    }
}

/// Only a language may follow a fence; more is text that must not be dropped.
fn opens_fence(line: &str, fence: &str) -> bool {
    line.starts_with(fence)
        && line.trim_start_matches(['`', '~', ' ']).chars().all(|c| c.is_ascii_alphanumeric())
}

fn fenced(block: &[&str], out: &mut Vec<String>) {
    let indents = block
        .iter()
        .filter(|line| !line.is_empty())
        .map(|line| line.len() - line.trim_start_matches(' ').len());
    let Some(indent) = indents.min() else { return };
    let fence =
        "`".repeat(block.iter().map(|line| longest_backtick_run(line) + 1).fold(3, usize::max));
    end_block(out);
    out.push(format!("{fence}text"));
    out.extend(block.iter().map(|line| line.get(indent..).unwrap_or_default().to_owned()));
    out.extend([fence, String::new()]);
}

/// The marker to write, and the item's text.
fn list_item(line: &str) -> Option<(&str, &str)> {
    let (marker, rest) = line.split_once(' ')?;
    let is_number = marker.strip_suffix('.').is_some_and(|digits| {
        (1..=2).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
    });
    match marker {
        "-" | "*" => Some(("- ", rest)),
        _ if is_number => Some((&line[..=marker.len()], rest)),
        _ => None,
    }
}

fn wrap(text: &str, first_prefix: &str, indent: usize, out: &mut Vec<String>) {
    let mut line = first_prefix.to_owned();
    let mut is_empty = true;
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (word, after) = next_word(rest);
        rest = after.trim_start();
        if !is_empty && line.len() + word.len() >= WIDTH {
            out.push(std::mem::replace(&mut line, " ".repeat(indent)));
            is_empty = true;
        }
        if is_empty {
            push_first_word(&word, &mut line);
        } else {
            line.push(' ');
            line += &word;
        }
        is_empty = false;
    }
    out.push(line);
}

/// Escapes what would start a heading, list or quotation at the start of a line.
fn push_first_word(word: &str, line: &mut String) {
    let (digits, rest) =
        word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len()));
    let is_markup = if digits.is_empty() {
        rest.starts_with(['#', '>', '-', '+', '=', ':'])
    } else {
        rest == "." || rest == ")"
    };
    line.extend([digits, if is_markup { "\\" } else { "" }, rest]);
}

/// The next word, escaped, and the text after it. A code span is never split.
fn next_word(text: &str) -> (String, &str) {
    let mut word = String::new();
    let mut rest = text;
    while let Some(c) = rest.chars().next().filter(|c| !c.is_whitespace()) {
        let mut length = c.len_utf8();
        if let Some(span) = code_span(rest).filter(|_| !word.ends_with('`')) {
            length = span.len();
            word += span;
        } else if let Some(url) = url(rest) {
            length = url.len();
            word.extend(["<", url, ">"]);
        } else {
            let is_inside_word = word.ends_with(char::is_alphanumeric)
                && rest[length..].starts_with(char::is_alphanumeric);
            // A slash is escaped where rustdoc would otherwise see a bare URL.
            if matches!(c, '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' | '&')
                || (c == '_' && !is_inside_word)
                || (c == '/' && word.ends_with(":/"))
            {
                word.push('\\');
            }
            word.push(c);
        }
        rest = &rest[length..];
    }
    (word, rest)
}

fn code_span(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('`')?;
    let end = inner.find('`').filter(|end| *end > 0 && !inner[end + 1..].starts_with('`'))?;
    Some(&text[..end + 2])
}

fn url(text: &str) -> Option<&str> {
    let after = text.strip_prefix("https://").or(text.strip_prefix("http://"))?;
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#@!$&+,;=%".contains(c);
    let address = after[..after.find(|c| !is_part(c)).unwrap_or(after.len())]
        .trim_end_matches(['.', ',', ';', ':', '!', '?']);
    (!address.is_empty()).then(|| &text[..text.len() - after.len() + address.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_links_are_kept() {
        let lines =
            prose("Use <name> or [a], `x[0]` (see https://example.com/a_b).\n# not a heading");
        assert_eq!(
            lines,
            [r"Use \<name> or \[a\], `x[0]` (see <https://example.com/a_b>).", r"\# not a heading"]
        );
    }

    #[test]
    fn code_blocks_are_never_doctests() {
        for text in ["A:\n```rust\nb c", "A:\n\n~~~\nb c\n~~~", "A:\n\n\tb c"] {
            assert_eq!(prose(text), ["A:", "", "```text", "b c", "```"]);
        }
    }

    #[test]
    fn list_items_keep_their_continuations() {
        assert_eq!(
            prose("Kinds:\n  * one\nmore\n10. two\n      more"),
            ["Kinds:", "", "- one", "  more", "10. two", "    more"]
        );
    }

    #[test]
    fn code_spans_hold_any_text() {
        assert_eq!(code("a`b\n"), "``a`b ``");
        assert_eq!(code(""), "`\"\"`");
    }
}
