//! URLs as Go reads them. The `url` crate follows browsers, which take and rewrite much more.

use super::super::super::validate::go::quote;
use super::super::{Eval, LibraryType, Val};
use super::network::parse_address;

static URL: LibraryType = LibraryType { name: "kubernetes.URL", order: None };

/// Marks a value as a URL. Its parts are read again from its source when they are asked for.
#[derive(Clone, Copy)]
struct IsUrl;

#[derive(Default)]
struct Url<'a> {
    scheme: String,
    /// What follows a scheme that no `/` follows.
    opaque: &'a str,
    user: Option<&'a str>,
    host: String,
    /// As written.
    path: &'a str,
    query: Option<&'a str>,
    fragment: &'a str,
}

impl<'a> Eval<'a> {
    /// `isURL(text)`.
    pub fn is_url(&self, text: Val<'a>) -> Val<'a> {
        self.var(match text {
            Val::Str(text) if self.exert(text.len()) => Val::Bool(check_request(text).is_ok()),
            _ => self.mismatch("isURL", &[text]),
        })
    }

    /// `url(text)`.
    pub fn url(&self, text: Val<'a>) -> Val<'a> {
        let text = match self.parsing("url", text) {
            Ok(text) => text,
            Err(error) => return error,
        };
        match check_request(text).and_then(|()| parse_reference(text)) {
            Ok(url) => {
                let Url { scheme, opaque, user, host, query, fragment, .. } = &url;
                let path = escaped_path(url.path);
                let parts = format!("{:?}", (scheme, opaque, user, host, path, query, fragment));
                self.new_object(&URL, &parts, text, IsUrl)
            }
            Err(why) => {
                self.error(format_args!("URL parse error during conversion from string: {why}"))
            }
        }
    }

    /// `url.getScheme()`.
    pub fn scheme(&self, url: Val<'a>) -> Val<'a> {
        self.of_url("getScheme", url, &|url| self.new_text(&url.scheme))
    }

    /// `url.getHost()`, with the port.
    pub fn host(&self, url: Val<'a>) -> Val<'a> {
        self.of_url("getHost", url, &|url| self.new_text(&url.host))
    }

    /// `url.getHostname()`.
    pub fn hostname(&self, url: Val<'a>) -> Val<'a> {
        self.of_url("getHostname", url, &|url| {
            let (name, _) = split_port(&url.host);
            let bare = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
            self.new_text(bare.unwrap_or(name))
        })
    }

    /// `url.getPort()`.
    pub fn port(&self, url: Val<'a>) -> Val<'a> {
        self.of_url("getPort", url, &|url| self.new_text(split_port(&url.host).1))
    }

    /// `url.getEscapedPath()`.
    pub fn escaped_path(&self, url: Val<'a>) -> Val<'a> {
        self.of_url("getEscapedPath", url, &|url| self.new_text(&escaped_path(url.path)))
    }

    /// `url.getQuery()`, which leaves out what is malformed.
    pub fn query(&self, url: Val<'a>) -> Val<'a> {
        self.of_url("getQuery", url, &|url| {
            let text = |raw: &str| {
                Some(String::from_utf8_lossy(&unescape(&raw.replace('+', " ")).ok()?).into_owned())
            };
            let mut values = std::collections::BTreeMap::<_, Vec<_>>::new();
            for pair in url.query.unwrap_or_default().split('&') {
                let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
                if let (Some(key), Some(value)) = (text(key), text(value))
                    && !(pair.is_empty() || pair.contains(';'))
                {
                    values.entry(key).or_default().push(self.new_text(&value));
                }
            }
            let mut entries = Vec::new();
            for (key, values) in &values {
                entries.push((self.new_text(key), Val::List(self.keep_items(values))));
            }
            self.keep_map(&entries)
        })
    }

    fn of_url(&self, function: &str, url: Val<'a>, get: &dyn Fn(Url<'a>) -> Val<'a>) -> Val<'a> {
        if let (Val::Library(value), Some(IsUrl)) = (url, url.data())
            && self.exert(value.source.len())
            && let Ok(url) = parse_reference(value.source)
        {
            return self.var(get(url));
        }
        self.mismatch(function, &[url])
    }
}

/// Checks that text could be the target of a request: an absolute URL or path, where `#` is plain.
pub(super) fn check_request(text: &str) -> Result<(), String> {
    parse(text, true).map(drop).map_err(|why| format!("parse {}: {why}", quote(text)))
}

fn parse_reference(text: &str) -> Result<Url<'_>, String> {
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

fn split_port(host: &str) -> (&str, &str) {
    let split = host.rsplit_once(':');
    split.filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or((host, ""))
}

/// The path as written if that is well escaped, and otherwise escaped afresh.
fn escaped_path(path: &str) -> String {
    if path.bytes().all(|byte| is_one_of(byte, "-_.~$&+,/:;=@!'()*[]%")) {
        return path.to_owned();
    }
    let mut escaped = String::new();
    for byte in unescape(path).unwrap_or_default() {
        if is_one_of(byte, "-_.~$&+,/:;=@") {
            escaped.push(byte.into());
        } else {
            escaped += &format!("%{byte:02X}");
        }
    }
    escaped
}

/// Whether a byte is a letter, a digit or one of `others`.
fn is_one_of(byte: u8, others: &str) -> bool {
    byte.is_ascii_alphanumeric() || others.as_bytes().contains(&byte)
}

fn unescape(text: &str) -> Result<Vec<u8>, String> {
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
    format!("invalid URL escape {}", quote(&text[at..text.ceil_char_boundary(at + 3)]))
}
