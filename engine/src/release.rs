//! The releases of Kubernetes whose API servers the engine can stand in for.

use std::fmt;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer, Visitor};

/// A minor release of Kubernetes. Later ones compare as greater.
///
/// Releases differ in the formats that they enforce, the functions that rules may call, and the
/// words of their causes.
///
/// ```
/// use crdsmith_engine::Release;
///
/// let release: Release = "1.35".parse()?;
/// assert!(release > Release::default());
/// assert_eq!("v1.35.2".parse(), Ok(release));
/// assert_eq!(release.to_string(), "1.35");
/// # Ok::<(), crdsmith_engine::UnknownRelease>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Release {
    /// 1.33.
    V1_33 = 33,
    /// 1.34, the newest that the tests run.
    #[default]
    V1_34,
    /// 1.35.
    V1_35,
    /// 1.36.
    V1_36,
    /// 1.37.
    V1_37,
}

impl Release {
    /// Every release, from the oldest to the newest.
    pub const ALL: [Self; 5] = [Self::V1_33, Self::V1_34, Self::V1_35, Self::V1_36, Self::V1_37];

    /// The number after the dot.
    pub const fn minor(self) -> u8 {
        self as u8
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor())
    }
}

/// Reads `1.34`, and also what a server calls itself, such as `v1.34.3` or `v1.34.1-eks-1a2b`.
impl FromStr for Release {
    type Err = UnknownRelease;

    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        let is_patch = |rest: &str| {
            rest.strip_prefix('.').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
        };
        let is_named = |release: &Self| {
            let rest = text.strip_prefix('v').unwrap_or(text).strip_prefix(&release.to_string());
            rest.is_some_and(|rest| rest.is_empty() || is_patch(rest))
        };
        Self::ALL.into_iter().find(is_named).ok_or_else(|| UnknownRelease(text.to_owned()))
    }
}

/// Reads text as [`FromStr`] does, and a bare `1.34` too, which TOML and YAML take for a number.
impl<'de> Deserialize<'de> for Release {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ReleaseVisitor;

        impl Visitor<'_> for ReleaseVisitor {
            type Value = Release;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a release of Kubernetes, such as \"{}\"", Release::default())
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Release, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Release, E> {
                self.visit_str(&number.to_string())
            }
        }

        deserializer.deserialize_any(ReleaseVisitor)
    }
}

/// A text that names no [`Release`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownRelease(String);

impl fmt::Display for UnknownRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [oldest, .., newest] = Release::ALL;
        write!(f, "{:?} is not one of the Kubernetes releases {oldest} to {newest}", self.0)
    }
}

impl std::error::Error for UnknownRelease {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_release_numbers_are_read() {
        for release in Release::ALL {
            assert_eq!(release.to_string().parse(), Ok(release));
        }
        assert_eq!("v1.33.4-gke.1".parse(), Ok(Release::V1_33));
        for text in ["", "1", "1.3", "1.32", "1.38", "1.340", "1.34.", "1.34x", "2.34", "latest"] {
            assert!(text.parse::<Release>().is_err(), "{text}");
        }
    }
}
