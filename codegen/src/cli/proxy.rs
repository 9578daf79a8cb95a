//! Chooses the proxy that kubectl would. This mirrors Go's `golang.org/x/net/http/httpproxy`.

use std::{fmt, net::IpAddr};

use http::Uri;
use ipnet::IpNet;

use crate::{Diagnostic, Place};

const IN_KUBECONFIG: &str = "the kubeconfig's `proxy-url`";

/// A proxy, which is shown without its user and password.
pub(super) struct Proxy {
    pub url: Uri,
    /// What names it.
    source: &'static str,
}

impl Proxy {
    /// The proxy for a server, given the kubeconfig's `proxy-url` and the environment.
    pub fn choose(
        server: &Uri,
        stated: Option<&str>,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, Diagnostic> {
        if let Some(url) = stated.filter(|url| !url.is_empty()) {
            return Self::parse(url, IN_KUBECONFIG).map(Some);
        }
        let first_set = |names: [&'static str; 2]| {
            let value = |name| environment(name).filter(|value| !value.is_empty());
            names.into_iter().find_map(|name| Some((value(name)?, name)))
        };
        let (names, usual_port) = match server.scheme_str() {
            Some("http") => (["HTTP_PROXY", "http_proxy"], 80),
            _ => (["HTTPS_PROXY", "https_proxy"], 443),
        };
        let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
        let port = server.port_u16().unwrap_or(usual_port);
        let (exempt, _) = first_set(["NO_PROXY", "no_proxy"]).unwrap_or_default();
        let is_direct = host == "localhost"
            || address(&host).is_some_and(|address| address.is_loopback())
            || exempt.to_lowercase().split(',').any(|entry| exempts(entry.trim(), &host, port));
        let proxy = first_set(names).filter(|_| !is_direct);
        proxy.map(|(url, name)| Self::parse(&url, name)).transpose()
    }

    fn parse(url: &str, source: &'static str) -> Result<Self, Diagnostic> {
        let scheme = if url.contains("://") { "" } else { "http://" };
        let problem = match format!("{scheme}{}", url.trim()).parse::<Uri>() {
            Ok(url) => match url.scheme_str().unwrap_or_default() {
                "http" | "https" | "socks5" | "socks5h" => return Ok(Self { url, source }),
                other => format!("its protocol `{other}` is not supported"),
            },
            Err(_) => "it is not a URL".to_owned(),
        };
        let error = Place::default().error(format!("cannot use the proxy in {source}: {problem}"));
        Err(error.help("write it as `http://host:port`, or with `https` or `socks5`"))
    }

    /// What to do when a request through it fails.
    pub fn help(&self) -> &'static str {
        match self.source {
            IN_KUBECONFIG => "check that the proxy is running and can reach the cluster",
            _ => "check that the proxy can reach the cluster, or add the cluster to NO_PROXY",
        }
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = host_and_port(&self.url);
        let scheme = self.url.scheme_str().unwrap_or_default();
        write!(f, "the proxy {scheme}://{host} (from {})", self.source)
    }
}

/// Where a URL leads, without its user and password.
pub(super) fn host_and_port(url: &Uri) -> &str {
    url.authority().and_then(|it| it.as_str().rsplit('@').next()).unwrap_or_default()
}

fn address(text: &str) -> Option<IpAddr> {
    text.parse().ok().map(|address: IpAddr| address.to_canonical())
}

/// Whether one entry of `NO_PROXY` matches a server. One that has no meaning matches nothing.
fn exempts(entry: &str, host: &str, port: u16) -> bool {
    if let Ok(range) = entry.parse::<IpNet>() {
        return address(host).is_some_and(|address| range.contains(&address));
    }
    let name = match entry.rsplit_once(':').filter(|_| address(entry).is_none()) {
        Some((name, stated)) if stated.is_empty() || stated.parse() == Ok(port) => name,
        Some(_) => return false,
        None => entry,
    };
    let name = name.trim_matches(['[', ']']);
    if entry == "*" || address(host).is_some() {
        return entry == "*" || address(name) == address(host);
    }
    // `.example.com` and `*.example.com` are the names below it, and `example.com` is itself too.
    match name.strip_prefix("*.").or(name.strip_prefix('.')) {
        Some(parent) => host.ends_with(&format!(".{parent}")),
        None => !name.is_empty() && (host == name || host.ends_with(&format!(".{name}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::Proxy;

    fn chosen(server: &str, stated: Option<&str>, variables: &[(&str, &str)]) -> Option<String> {
        let environment =
            |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        let proxy = Proxy::choose(&server.parse().unwrap(), stated, environment).unwrap();
        proxy.map(|proxy| proxy.to_string())
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (server, no_proxy, is_direct) in [
            ("localhost:6443", "", true),
            ("127.0.0.2", "", true),
            ("[::1]:6443", "", true),
            ("api.corp.test", "", false),
            ("api.corp.test", "other.test,", false),
            ("api.corp.test", ",, other.test , CORP.test,", true),
            ("api.corp.test", "a,*", true),
            ("api.corp.test", "*.corp.test", true),
            ("api.corp.test", ".corp.test", true),
            ("corp.test", ".corp.test", false),
            ("mycorp.test", "corp.test", false),
            ("api.corp.test", "corp.test:443", true),
            ("api.corp.test:6443", "corp.test:443", false),
            ("api.corp.test", "api.*,<local>,a b,:,1/x", false),
            ("192.0.2.7", "192.0.2.0/24", true),
            ("192.0.2.7", "192.0.2.*,2.7,198.51.100.0/24", false),
            ("192.0.2.7:6443", "192.0.2.7:6443", true),
            ("[2001:db8::1]", "2001:db8::1", true),
            ("[2001:db8::1]:6443", "[2001:db8::1]:6443", true),
        ] {
            let variables = [("https_proxy", "proxy.test:3128"), ("no_proxy", no_proxy)];
            let proxy = chosen(&format!("https://{server}"), None, &variables);
            assert_eq!(proxy.is_none(), is_direct, "{server} with {no_proxy}");
        }
    }

    #[test]
    fn the_kubeconfig_comes_first_and_then_the_variable_for_the_scheme() {
        let variables = [("HTTPS_PROXY", "me:secret@a.test:1"), ("http_proxy", "socks5://b.test")];
        let shown = |server, stated| chosen(server, stated, &variables).unwrap();
        assert_eq!(shown("https://k.test", None), "the proxy http://a.test:1 (from HTTPS_PROXY)");
        assert_eq!(shown("http://k.test", Some("")), "the proxy socks5://b.test (from http_proxy)");
        let stated = chosen("https://localhost", Some("http://c.test"), &[("NO_PROXY", "*")]);
        assert_eq!(stated.unwrap(), "the proxy http://c.test (from the kubeconfig's `proxy-url`)");
    }
}
