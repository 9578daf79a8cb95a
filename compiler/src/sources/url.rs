//! URLs that may hold credentials, and how they are shown without those.

use std::fmt;

use serde::Deserialize;

/// The keys of a query that choose a file or its version. Any other may be a token.
const PLAIN_QUERY_KEYS: [&str; 7] = ["at", "inline", "path", "ref", "rev", "tag", "version"];

/// The address of a repository or a manifest. `Display` and `Debug` leave its credentials out.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct SourceUrl(String);

impl SourceUrl {
    /// The URL that this text is, if it begins with `http://` or `https://`.
    pub fn of_manifest(text: &str) -> Option<Self> {
        let url = Self(text.to_owned());
        matches!(url.scheme(), Some("http" | "https")).then_some(url)
    }

    /// The whole URL, for fetching and nothing else.
    pub fn with_credentials(&self) -> &str {
        &self.0
    }

    /// What comes before `://`. A path and `host:path` have none.
    pub fn scheme(&self) -> Option<&str> {
        Some(self.0.split_once("://")?.0)
    }

    /// Why no program may be given this URL, if it is so.
    pub fn defect(&self) -> Option<&'static str> {
        let rest = self.0.split_once("://").map(|(_, rest)| rest);
        let host = rest.map(|rest| &rest[user_end(rest)..]);
        if self.0.is_empty()
            || self.0.starts_with('-')
            || host.is_some_and(|it| it.starts_with('-'))
        {
            Some("it is empty or begins with `-`")
        } else if self.0.contains(char::is_control) || rest.is_some_and(|it| it.contains(' ')) {
            Some("it has a space or a control character")
        } else if rest.is_some_and(|rest| rest[..user_end(rest)].contains(['/', '?', '#'])) {
            Some("its password has `/`, `?` or `#`, which must be written `%2F`, `%3F` or `%23`")
        } else if !matches!(self.scheme(), Some("http" | "https"))
            && has_password(rest.unwrap_or(&self.0))
        {
            Some("only an `https://` or `http://` URL can have a password")
        } else {
            None
        }
    }
}

impl fmt::Display for SourceUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&stripped(&self.0))
    }
}

impl fmt::Debug for SourceUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}

/// Any text, such as a message of git's, without the credentials of the URLs in it.
pub fn without_credentials(text: &str) -> String {
    let word = |word: &str| {
        let url = word.trim_end_matches(|c: char| c.is_whitespace() || "'\"`,:)]}".contains(c));
        stripped(url) + &word[url.len()..]
    };
    text.split_inclusive(char::is_whitespace).map(word).collect()
}

/// Whether a line of a config may be quoted in a message. A URL may lack its scheme by mistake.
pub(crate) fn is_safe_to_quote(line: &str) -> bool {
    let is_address = line.contains("://")
        || ["git", "url"].iter().any(|key| {
            line.split_inclusive('=').any(|it| it.trim_end_matches(['=', ' ']).ends_with(key))
        });
    !is_address || !line.contains(['@', '?'])
}

fn stripped(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let (user, rest) = rest.split_at(user_end(rest));
    // Over HTTP a user's name alone is often a token. For ssh it is a part of the address.
    let user = if scheme.ends_with("ssh") && !user.contains(':') { user } else { "" };
    let rest = rest.split('#').next().unwrap_or_default();
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let is_plain =
        |pair: &&str| pair.split_once('=').is_some_and(|(key, _)| PLAIN_QUERY_KEYS.contains(&key));
    let query = Vec::from_iter(query.split(['&', ';']).filter(is_plain)).join("&");
    format!("{scheme}://{user}{place}{}{query}", if query.is_empty() { "" } else { "?" })
}

/// Whether an address without its scheme begins with `user:password@`.
fn has_password(address: &str) -> bool {
    address
        .split('/')
        .next()
        .and_then(|it| it.rsplit_once('@'))
        .is_some_and(|(user, _)| user.contains(':'))
}

/// The length of `user:password@` at the start of what follows `://`.
fn user_end(rest: &str) -> usize {
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit(['@', ']']).next().unwrap_or_default();
    // What is no port is the start of a password, which someone has pasted in with its `/`.
    let is_cut = host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    (if is_cut { rest } else { authority }).rfind('@').map_or(0, |at| at + 1)
}

#[cfg(test)]
mod tests {
    use super::without_credentials;

    #[test]
    fn credentials_go_and_the_rest_stays() {
        for (text, shown) in [
            ("https://ada:secret@host:8/a", "https://host:8/a"),
            ("https://secret@host/a@v1/b", "https://host/a@v1/b"),
            ("https://ada:se/c@ret@host/a", "https://host/a"),
            ("http://[::1]:8/a@v1", "http://[::1]:8/a@v1"),
            ("https://host/a?token=secret&ref=v1#secret", "https://host/a?ref=v1"),
            ("https://host/a?secret", "https://host/a"),
            ("ssh://git@host/a", "ssh://git@host/a"),
            ("ssh://git:secret@host/a", "ssh://host/a"),
            ("git@host:a/b", "git@host:a/b"),
            ("no 'https://secret@host/?k=secret': 404\n", "no 'https://host/': 404\n"),
            ("http://ada:se,cret@host/?ref=v1;key=secret", "http://host/?ref=v1"),
        ] {
            assert_eq!(without_credentials(text), shown);
        }
    }
}
