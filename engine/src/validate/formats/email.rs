//! Mail addresses, in the part of RFC 5322 that Go's `mail.ParseAddress` reads.
//!
//! Each function takes the text that is left, and returns what follows its piece.

use std::net::IpAddr;

/// One address: bare, in angle brackets after a name, or as the only member of a group.
pub fn email(text: &str) -> bool {
    let group = || comments(mailbox(phrase(text)?.strip_prefix(':')?)?)?.strip_prefix(';');
    match mailbox(text) {
        Some(rest) => comments(rest) == Some(""),
        // After a group, Go lets the last comment stay open.
        None => group().is_some_and(|rest| matches!(comments(rest), Some("") | None)),
    }
}

fn mailbox(text: &str) -> Option<&str> {
    if let Some(rest) = address(text) {
        return Some(rest);
    }
    let text = spaces(text);
    let rest = if text.starts_with('<') { text } else { phrase(text)? };
    address(rest.strip_prefix('<')?)?.strip_prefix('>')
}

fn address(text: &str) -> Option<&str> {
    let text = spaces(text);
    let rest = match text.strip_prefix('"') {
        Some(rest) if rest.starts_with('"') => return None,
        Some(rest) => quoted(rest)?,
        None => dotted_atom(text)?,
    };
    let domain = spaces(rest.strip_prefix('@')?);
    let Some(literal) = domain.strip_prefix('[') else { return dotted_atom(domain) };
    let (literal, rest) = literal.split_once(']')?;
    literal.parse::<IpAddr>().is_ok().then_some(rest)
}

/// One or more words, with any comments after each.
fn phrase(text: &str) -> Option<&str> {
    let mut rest = comments(word(spaces(text))?)?;
    while let Some(after) = word(rest) {
        rest = comments(after)?;
    }
    Some(rest)
}

fn word(text: &str) -> Option<&str> {
    if let Some(rest) = text.strip_prefix('"') {
        return quoted(rest);
    }
    let (atom, rest) = atom(text)?;
    // An encoded word must be in a character set that Go knows.
    match atom.to_ascii_lowercase().split('?').collect::<Vec<_>>()[..] {
        ["=", "" | "utf-8" | "iso-8859-1" | "us-ascii", ..] => Some(rest),
        ["=", _, "b" | "q", _, "="] => None,
        _ => Some(rest),
    }
}

fn atom(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c| !is_visible(c) || "()<>[]:;@\\,\"".contains(c)).unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

fn dotted_atom(text: &str) -> Option<&str> {
    let (atom, rest) = atom(text)?;
    atom.split('.').all(|part| !part.is_empty()).then_some(rest)
}

/// A quoted string, after its opening quote.
fn quoted(text: &str) -> Option<&str> {
    let mut chars = text.chars();
    loop {
        let c = match chars.next()? {
            '"' => return Some(chars.as_str()),
            '\\' => chars.next()?,
            c => c,
        };
        if !is_visible(c) && !matches!(c, ' ' | '\t') {
            return None;
        }
    }
}

/// Any spaces and comments, which may nest.
fn comments(text: &str) -> Option<&str> {
    let (mut chars, mut depth) = (text.chars(), 0_usize);
    loop {
        let rest = chars.as_str();
        match (chars.next(), depth) {
            (Some(' ' | '\t'), _) => {}
            (Some('('), _) => depth += 1,
            (_, 0) => return Some(rest),
            (None, _) => return None,
            (Some(')'), _) => depth -= 1,
            (Some('\\'), _) => drop(chars.next()),
            (Some(_), _) => {}
        }
    }
}

fn spaces(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

fn is_visible(c: char) -> bool {
    c.is_ascii_graphic() || !c.is_ascii()
}
