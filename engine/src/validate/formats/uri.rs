//! URLs as Go's `net/url` reads them. The `url` crate follows browsers, which take and rewrite
//! much more.

use super::address::parse_address;
use crate::go::quote;

/// What Go accepts as the target of a request: an absolute URI, an absolute path, or `*`.
pub fn uri(text: &str) -> bool {
    parse(text, true).is_ok()
}

/// The parts of a URL.
#[derive(Debug, Default)]
#[cfg_attr(not(feature = "cel"), expect(dead_code, reason = "only CEL rules read the parts"))]
pub struct Url<'a> {
    /// In lower case.
    pub scheme: String,
    /// What follows a scheme that no `/` follows.
    pub opaque: &'a str,
    /// What comes before an `@`.
    pub user: Option<&'a str>,
    /// With the port.
    pub host: String,
    /// As written.
    pub path: &'a str,
    /// What follows a `?`.
    pub query: Option<&'a str>,
    /// What follows a `#`.
    pub fragment: &'a str,
}

#[cfg(feature = "cel")]
impl<'a> Url<'a> {
    /// Reads text as Go's `url.Parse` does.
    ///
    /// # Errors
    ///
    /// With Go's words, if it is no URL.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        parse_reference(text)
    }
}

/// Checks that text could be the target of a request: an absolute URL or path, where `#` is plain.
#[cfg(feature = "cel")]
pub(crate) fn check_request(text: &str) -> Result<(), String> {
    parse(text, true).map(drop).map_err(|why| format!("parse {}: {why}", quote(text)))
}

/// Reads a URL whose `#` starts a fragment.
#[cfg(feature = "cel")]
pub(crate) fn parse_reference(text: &str) -> Result<Url<'_>, String> {
    let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
    let url = parse(rest, false).map_err(|why| format!("parse {}: {why}", quote(rest)))?;
    unescape(fragment).map_err(|why| format!("parse {}: {why}", quote(text)))?;
    Ok(Url { fragment, ..url })
}

fn parse(text: &str, is_request: bool) -> Result<Url<'_>, String> {
    let mut url = Url::default();
    match text {
        "" => return Err("empty url".to_owned()),
        "*" => return Ok(Url { path: text, ..url }),
        _ if text.contains(|c: char| c.is_ascii_control()) => {
            return Err("net/url: invalid control character in URL".to_owned());
        }
        _ if text.starts_with(':') => return Err("missing protocol scheme".to_owned()),
        _ => {}
    }
    let mut rest = text;
    if let Some((scheme, after)) = text.split_once(':')
        && scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.bytes().all(|byte| is_one_of(byte, "+-."))
    {
        (url.scheme, rest) = (scheme.to_ascii_lowercase(), after);
    }
    if let Some((before, query)) = rest.split_once('?') {
        (rest, url.query) = (before, Some(query));
    }
    if !rest.starts_with('/') {
        if url.scheme.is_empty() {
            return Err("invalid URI for request".to_owned());
        }
        return Ok(Url { opaque: rest, ..url });
    }
    if let Some(after) = rest.strip_prefix("//")
        && (!url.scheme.is_empty() || !is_request && !after.starts_with('/'))
    {
        let mut host;
        (host, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
        if let Some((user, after)) = host.rsplit_once('@') {
            (url.user, host) = (Some(user), after);
        }
        url.host = parse_host(host)?;
        let user = url.user.unwrap_or_default();
        if !user.bytes().all(|byte| is_one_of(byte, "-._:~!$&'()*+,;=%@")) {
            return Err("net/url: invalid userinfo".to_owned());
        }
        unescape(user)?;
    }
    unescape(rest)?;
    Ok(Url { path: rest, ..url })
}

fn parse_host(host: &str) -> Result<String, String> {
    let check_port = |port: &str| match port.strip_prefix(':') {
        Some(digits) if digits.bytes().all(|byte| byte.is_ascii_digit()) => Ok(()),
        None if port.is_empty() => Ok(()),
        _ => Err(format!("invalid port {} after host", quote(port))),
    };
    let Some((_, bracketed)) = host.rsplit_once('[') else {
        check_port(host.rfind(':').map_or("", |at| &host[at..]))?;
        return unescape_host(host, false);
    };
    let (inner, port) = bracketed.rsplit_once(']').ok_or("missing ']' in host")?;
    check_port(port)?;
    let (address, zone) = inner.split_at(inner.find("%25").unwrap_or(inner.len()));
    let name = unescape_host(address, false)? + &unescape_host(zone, true)?;
    match parse_address(&name) {
        Ok((address, _)) if address.is_ipv6() => Ok(format!("[{name}]{port}")),
        Ok(_) => Err("invalid IP-literal".to_owned()),
        Err(why) => Err(format!("invalid host: {why}")),
    }
}

/// A host may escape only what is not ASCII, and a zone only what a host could hold as it is.
fn unescape_host(text: &str, is_zone: bool) -> Result<String, String> {
    let is_plain = |byte| is_one_of(byte, "-_.~!$&'()*+,;=:[]<>\"");
    for (at, byte) in text.bytes().enumerate() {
        if byte == b'%' {
            let is_allowed = match escape_at(text, at)? {
                b'%' => true,
                byte if is_zone => byte == b' ' || is_plain(byte),
                byte => !byte.is_ascii(),
            };
            if !is_allowed {
                return Err(invalid_escape(text, at));
            }
        } else if byte.is_ascii() && !is_plain(byte) {
            return Err(format!("invalid character {} in host name", quote(&text[at..=at])));
        }
    }
    Ok(String::from_utf8_lossy(&unescape(text)?).into_owned())
}

/// Whether a byte is a letter, a digit or one of `others`.
pub(crate) fn is_one_of(byte: u8, others: &str) -> bool {
    byte.is_ascii_alphanumeric() || others.as_bytes().contains(&byte)
}

pub(crate) fn unescape(text: &str) -> Result<Vec<u8>, String> {
    let (mut bytes, mut at) = (Vec::new(), 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        bytes.push(if byte == b'%' { escape_at(text, at)? } else { byte });
        at += if byte == b'%' { 3 } else { 1 };
    }
    Ok(bytes)
}

fn escape_at(text: &str, at: usize) -> Result<u8, String> {
    let digits = text.get(at + 1..at + 3).filter(|digits| !digits.starts_with('+'));
    let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
    byte.ok_or_else(|| invalid_escape(text, at))
}

fn invalid_escape(text: &str, at: usize) -> String {
    format!("invalid URL escape {}", quote(&text[at..crate::ceil_char_boundary(text, at + 3)]))
}
