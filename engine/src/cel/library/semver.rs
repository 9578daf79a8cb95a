//! Semantic versions. The `semver` crate takes numbers that the server refuses, and words its
//! errors otherwise.

use std::cmp::Ordering;

use crate::cel::{Eval, Library, LibraryType, Val};
use crate::go::quote;

static SEMVER: LibraryType = LibraryType { name: "kubernetes.Semver", order: Some(order) };

/// The major, minor and patch numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Release([u64; 3]);

impl<'a> Eval<'a> {
    /// `semver(text, normalize)`.
    pub fn semver(&self, text: Val<'a>, normalize: Val<'a>) -> Val<'a> {
        let (Ok(result) | Err(result)) = self.version("semver", text, normalize);
        result
    }

    /// `isSemver(text, normalize)`.
    pub fn is_semver(&self, text: Val<'a>, normalize: Val<'a>) -> Val<'a> {
        match self.version("isSemver", text, normalize) {
            Ok(version) => Val::Bool(!version.is_error()),
            Err(error) => error,
        }
    }

    fn version(&self, name: &str, text: Val<'a>, normalize: Val<'a>) -> Result<Val<'a>, Val<'a>> {
        let source = self.parsing(name, text)?;
        let text = match normalize {
            Val::Bool(true) => normalized(source),
            Val::Bool(false) => Ok(source.to_owned()),
            _ => return Err(self.mismatch(name, &[text, normalize])),
        };
        Ok(match text.and_then(|text| Ok((parse(&text)?, text))) {
            Ok((release, text)) => {
                let without_build = text.split_once('+').map_or(&*text, |(version, _)| version);
                self.new_object(&SEMVER, without_build, source, release)
            }
            Err(why) => Val::Error(self.keep(&why)),
        })
    }

    /// `version.major()`.
    pub fn major(&self, version: Val<'a>) -> Val<'a> {
        self.release_number("major", version, 0)
    }

    /// `version.minor()`.
    pub fn minor(&self, version: Val<'a>) -> Val<'a> {
        self.release_number("minor", version, 1)
    }

    /// `version.patch()`.
    pub fn patch(&self, version: Val<'a>) -> Val<'a> {
        self.release_number("patch", version, 2)
    }

    fn release_number(&self, function: &str, version: Val<'a>, index: usize) -> Val<'a> {
        self.at_unit_cost(match version.data() {
            Some(Release(numbers)) => Val::Int(numbers[index] as i64),
            None => self.mismatch(function, &[version]),
        })
    }
}

/// Drops a `v` and leading zeros, and fills in missing numbers.
fn normalized(text: &str) -> Result<String, String> {
    let mut parts = Vec::new();
    for part in text.strip_prefix('v').unwrap_or(text).splitn(3, '.') {
        parts.push(match part.trim_start_matches('0') {
            _ if part.len() < 2 => part.to_owned(),
            rest if rest.starts_with(|c: char| c.is_ascii_digit()) => rest.to_owned(),
            rest => format!("0{rest}"),
        });
    }
    if parts.len() < 3 && parts.last().is_some_and(|last| last.contains(['+', '-'])) {
        return Err("short version cannot contain PreRelease/Build meta data".to_owned());
    }
    parts.resize(3, "0".to_owned());
    Ok(parts.join("."))
}

fn parse(text: &str) -> Result<Release, String> {
    let mut parts = text.splitn(3, '.');
    let (Some(major), Some(minor), Some(rest)) = (parts.next(), parts.next(), parts.next()) else {
        let why = match text {
            "" => "Version string empty",
            _ => "No Major.Minor.Patch elements found",
        };
        return Err(why.to_owned());
    };
    let (rest, build) = rest.split_once('+').map_or((rest, None), |(a, b)| (a, Some(b)));
    let (patch, pre) = rest.split_once('-').map_or((rest, None), |(a, b)| (a, Some(b)));
    let release = [
        number(major, "major number", "Major number")?,
        number(minor, "minor number", "Minor number")?,
        number(patch, "patch number", "Patch number")?,
    ];
    for word in pre.into_iter().flat_map(|pre| pre.split('.')) {
        identifier(word, "prerelease", "Prerelease")?;
        if is_numeric(word) {
            number(word, "prerelease", "Numeric PreRelease version")?;
        }
    }
    for word in build.into_iter().flat_map(|build| build.split('.')) {
        identifier(word, "build meta data", "Build meta data")?;
    }
    Ok(Release(release))
}

fn is_numeric(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

fn number(word: &str, name: &str, title: &str) -> Result<u64, String> {
    if !is_numeric(word) {
        return Err(format!("Invalid character(s) found in {name} {}", quote(word)));
    }
    if word.len() > 1 && word.starts_with('0') {
        return Err(format!("{title} must not contain leading zeroes {}", quote(word)));
    }
    let why = if word.is_empty() { "invalid syntax" } else { "value out of range" };
    word.parse().map_err(|_| format!("strconv.ParseUint: parsing {}: {why}", quote(word)))
}

fn identifier(word: &str, name: &str, title: &str) -> Result<(), String> {
    if word.is_empty() {
        Err(format!("{title} is empty"))
    } else if word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        Ok(())
    } else {
        Err(format!("Invalid character(s) found in {name} {}", quote(word)))
    }
}

fn order(a: &Library<'_>, b: &Library<'_>) -> Ordering {
    /// A release follows its prereleases, and in those a number precedes a word.
    fn precedence<'a>(version: &Library<'a>) -> impl Ord + use<'a> {
        let pre = version.canonical.split_once('-').map(|(_, pre)| pre);
        let word = |word| if is_numeric(word) { Ok((word.len(), word)) } else { Err(word) };
        let words: Vec<_> = pre.unwrap_or_default().split('.').map(word).collect();
        (version.data.downcast_ref::<Release>().copied(), pre.is_none(), words)
    }
    precedence(a).cmp(&precedence(b))
}
