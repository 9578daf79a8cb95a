//! URIs. The `url` crate follows the browsers' standard, which accepts other text than Go does.

use std::net::Ipv6Addr;

/// What Go accepts as the target of a request: an absolute URI, an absolute path, or `*`.
pub fn uri(text: &str) -> bool {
    if text.bytes().any(|byte| byte.is_ascii_control()) {
        return false;
    }
    let (target, _query) = text.split_once('?').unwrap_or((text, ""));
    let Some((_, rest)) = target.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) else {
        return text == "*" || (target.starts_with('/') && is_escaped(target, |_| true, |_| true));
    };
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
        None if rest.starts_with('/') => ("", rest),
        None => return true,
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    is_escaped(user, |byte| is_plain(byte) || byte == b'@', |_| true)
        && is_host(host)
        && is_escaped(path, |_| true, |_| true)
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

/// A host with an optional port.
fn is_host(text: &str) -> bool {
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    let Some((_, bracketed)) = text.rsplit_once('[') else {
        return text.rsplit_once(':').is_none_or(|(_, port)| is_port(port))
            && is_escaped(text, is_in_host, |byte| !byte.is_ascii() || byte == b'%');
    };
    let Some((literal, port)) = bracketed.rsplit_once(']') else { return false };
    let is_zone = |zone: &str| {
        !zone.is_empty()
            && is_escaped(zone, is_in_host, |byte| {
                byte.is_ascii() && (is_in_host(byte) || b" %".contains(&byte))
            })
    };
    let address = match literal.split_once("%25") {
        Some((address, zone)) if is_zone(zone) => address,
        _ => literal,
    };
    address.parse::<Ipv6Addr>().is_ok()
        && (port.is_empty() || port.strip_prefix(':').is_some_and(is_port))
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:".contains(&byte)
}

fn is_in_host(byte: u8) -> bool {
    is_plain(byte) || !byte.is_ascii() || b"[]<>\"".contains(&byte)
}

/// Whether every byte is one that may stand bare, or a `%XX` of one that may be escaped.
fn is_escaped(text: &str, may_be_bare: fn(u8) -> bool, may_be_escaped: fn(u8) -> bool) -> bool {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut rest = text.as_bytes();
    loop {
        rest = match *rest {
            [] => return true,
            [b'%', high, low, ref after @ ..] => match (digit(high), digit(low)) {
                (Some(high), Some(low)) if may_be_escaped((high * 16 + low) as u8) => after,
                _ => return false,
            },
            [byte, ref after @ ..] if byte != b'%' && may_be_bare(byte) => after,
            _ => return false,
        };
    }
}
