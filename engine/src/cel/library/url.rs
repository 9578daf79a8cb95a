//! The URL library.

use crate::cel::{Eval, LibraryType, Val};
use crate::validate::formats::uri::{Url, check_request, is_one_of, parse_reference, unescape};

static URL: LibraryType = LibraryType { name: "kubernetes.URL", order: None };

/// Marks a value as a URL. Its parts are read again from its source when they are asked for.
#[derive(Clone, Copy)]
struct IsUrl;

impl<'a> Eval<'a> {
    /// `isURL(text)`.
    pub fn is_url(&self, text: Val<'a>) -> Val<'a> {
        self.at_unit_cost(match text {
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
            let entries = values
                .iter()
                .map(|(key, values)| (self.new_text(key), Val::List(self.keep_items(values))));
            self.keep_map(&Vec::from_iter(entries))
        })
    }

    fn of_url(&self, function: &str, url: Val<'a>, get: &dyn Fn(Url<'a>) -> Val<'a>) -> Val<'a> {
        if let (Val::Library(value), Some(IsUrl)) = (url, url.data())
            && self.exert(value.source.len())
            && let Ok(url) = parse_reference(value.source)
        {
            return self.at_unit_cost(get(url));
        }
        self.mismatch(function, &[url])
    }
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
