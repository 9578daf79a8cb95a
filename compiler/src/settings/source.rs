//! The `[[source]]` tables.

use std::fmt;

use serde::Deserialize;

use super::Located;
use crate::Diagnostic;
use crate::sources::SourceUrl;

/// Another project's CRDs, which `crdsmith update` fetches. It can only be read from a config file,
/// because its files and the lock are kept beside that file.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    name: Located<String>,
    git: Option<Located<SourceUrl>>,
    tag: Option<Located<String>>,
    branch: Option<Located<String>>,
    rev: Option<Located<String>>,
    #[serde(default)]
    paths: Vec<Located<String>>,
    url: Option<Located<SourceUrl>>,
}

/// Where a source's CRDs are.
#[derive(Clone, Copy)]
pub enum Upstream<'a> {
    /// In files of a repository.
    Git {
        /// The repository.
        url: &'a SourceUrl,
        /// The commit.
        reference: Reference<'a>,
        /// Files, folders and patterns, from the root of the repository.
        paths: &'a [Located<String>],
    },
    /// In one manifest.
    Url(&'a SourceUrl),
}

/// What names a commit.
#[derive(Clone, Copy)]
pub enum Reference<'a> {
    /// A tag.
    Tag(&'a str),
    /// A branch.
    Branch(&'a str),
    /// The commit's whole hash.
    Rev(&'a str),
}

impl fmt::Display for Reference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tag(name) => write!(f, "tag {name}"),
            Self::Branch(name) => write!(f, "branch {name}"),
            Self::Rev(hash) => write!(f, "commit {hash}"),
        }
    }
}

impl Source {
    /// The source's name, which is also that of its folder.
    pub fn name(&self) -> &Located<String> {
        &self.name
    }

    /// What the table says, unless a part of it is missing or could be taken for a command's option.
    #[doc(hidden)]
    pub fn upstream(&self) -> Result<Upstream<'_>, Diagnostic> {
        let error = |message: &str, help: &str| {
            self.name.place().error(format!("the source `{}` {message}", self.name)).help(help)
        };
        if !is_source_name(&self.name) {
            return Err(error(
                "needs another name",
                "use lower-case letters, digits, `-`, `_` and `.`, and begin with a letter or a digit",
            ));
        }
        for url in self.git.iter().chain(&self.url) {
            if let Some(defect) = url.defect() {
                return Err(url
                    .place()
                    .unquoted()
                    .error(format!("this URL cannot be used: {defect}")));
            }
        }
        let references = Vec::from_iter([&self.tag, &self.branch, &self.rev].into_iter().flatten());
        match (&self.git, &self.url) {
            (None, Some(url)) if references.is_empty() && self.paths.is_empty() => {
                match url.scheme() {
                    Some("http" | "https") => Ok(Upstream::Url(url)),
                    _ => Err(url
                        .place()
                        .error("`url` must begin with `https://` or `http://`")
                        .help("name a file on this machine in `inputs`")),
                }
            }
            (None, Some(_)) => Err(error(
                "has a `url`, and so no use for `tag`, `branch`, `rev` or `paths`",
                "for a repository, write `git` in place of `url`",
            )),
            (Some(url), None) => {
                let [name] = references[..] else {
                    return Err(error(
                        "needs exactly one of `tag`, `branch` and `rev`",
                        "for a release, write `tag = \"v1.2.0\"`",
                    ));
                };
                if self.paths.is_empty() {
                    return Err(error(
                        "needs `paths`",
                        "name the folder of the CRDs, as in `paths = [\"config/crd\"]`",
                    ));
                }
                check_repository(url)?;
                self.paths.iter().try_for_each(check_path)?;
                Ok(Upstream::Git { url, reference: self.reference(name)?, paths: &self.paths })
            }
            _ => Err(error(
                "needs exactly one of `git` and `url`",
                "`git` is a repository, and `url` is a manifest",
            )),
        }
    }

    /// `name` is the value of whichever of `tag`, `branch` and `rev` is set.
    fn reference<'a>(&self, name: &'a Located<String>) -> Result<Reference<'a>, Diagnostic> {
        if self.rev.is_some() {
            let is_hash = name.len() == 40 && name.bytes().all(|it| it.is_ascii_hexdigit());
            let error = || name.place().error("`rev` must be the whole hash of a commit");
            return is_hash
                .then_some(Reference::Rev(name))
                .ok_or_else(|| error().help("for a name, write `tag` or `branch`"));
        }
        // In a refspec these would name other commits, or a place to write to.
        let is_special = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
        if name.is_empty()
            || name.starts_with('-')
            || name.contains(is_special)
            || name.contains("..")
        {
            return Err(name
                .place()
                .error(format!("{name:?} cannot be the name of a tag or a branch")));
        }
        Ok(if self.tag.is_some() { Reference::Tag(name) } else { Reference::Branch(name) })
    }
}

/// Whether a name gives a folder of its own on every system.
pub(crate) fn is_source_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.len() <= 100
        && name.starts_with(is_plain)
        && !name.ends_with('.')
        && name.chars().all(|c| is_plain(c) || "-_.".contains(c))
}

/// git runs a program `git-remote-<name>` for `<name>::…`, and for a scheme that it does not know.
fn check_repository(url: &Located<SourceUrl>) -> Result<(), Diagnostic> {
    let is_known = match url.scheme() {
        Some(scheme) => ["file", "git", "http", "https", "ssh"].contains(&scheme),
        None => {
            url.with_credentials().split_once(':').is_none_or(|(_, rest)| !rest.starts_with(':'))
        }
    };
    let error = || url.place().error("this is not the address of a git repository");
    is_known.then_some(()).ok_or_else(|| {
        error().help(
            "write an `https`, `http`, `ssh`, `git` or `file` URL, `user@host:path`, or a folder",
        )
    })
}

fn check_path(path: &Located<String>) -> Result<(), Diagnostic> {
    if path.is_empty() || path.starts_with('/') || path.split('/').any(|name| name == "..") {
        let error = path.place().error(format!("{path:?} is not a path inside the repository"));
        return Err(
            error.help("count from its root, as in \"config/crd\"; the whole of it is \".\"")
        );
    }
    Ok(())
}
