//! The releases of kube that crdsmith generates for, and all that differs between them.
//!
//! `CONTRIBUTING.md` says how to add one.

use std::{fmt, str::FromStr};

use serde::de::{self, Deserialize, Deserializer, Visitor};

/// A major release of kube. Each goes with one release of k8s-openapi.
///
/// ```
/// use crdsmith::Kube;
///
/// assert_eq!("4".parse(), Ok(Kube::V4));
/// assert_eq!(Kube::V4.k8s_openapi(), "0.28");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kube {
    /// kube 3.
    V3 = 3,
    /// kube 4.
    V4 = 4,
    /// kube 5.
    V5 = 5,
}

impl Kube {
    /// Every release, from the oldest on.
    pub const ALL: &[Self] = &[Self::V3, Self::V4, Self::V5];

    /// The newest release, which `crdsmith-runtime` itself depends on.
    pub const NEWEST: Self = Self::V5;

    /// The release of k8s-openapi that it depends on.
    pub fn k8s_openapi(self) -> &'static str {
        match self {
            Self::V3 => "0.27",
            Self::V4 => "0.28",
            Self::V5 => "0.29",
        }
    }

    /// The folder within `runtime/` of the package that builds the runtime for an older release.
    #[doc(hidden)]
    pub fn runtime_folder(self) -> Option<String> {
        (self != Self::NEWEST).then(|| format!("kube{self}"))
    }

    /// The name of the package that builds the runtime for this release.
    #[doc(hidden)]
    pub fn runtime_package(self) -> String {
        format!("crdsmith-runtime{}", self.suffix())
    }

    /// What ends the name of a package for this release, such as `-kube3`. The newest has nothing.
    #[doc(hidden)]
    pub fn suffix(self) -> String {
        self.runtime_folder().map(|folder| format!("-{folder}")).unwrap_or_default()
    }
}

/// Prints the major version.
impl fmt::Display for Kube {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (*self as u8).fmt(f)
    }
}

/// Reads `3`, and also a version such as `3.1` or `3.1.0`.
impl FromStr for Kube {
    type Err = UnknownKube;

    fn from_str(text: &str) -> Result<Self, UnknownKube> {
        let is_version = text.split('.').all(|part| part.parse::<u16>().is_ok());
        let is_named =
            |kube: &Self| is_version && text.split('.').next() == Some(&kube.to_string());
        Self::ALL.iter().copied().find(is_named).ok_or_else(|| UnknownKube(text.to_owned()))
    }
}

/// Reads text as [`FromStr`] does, and a bare number too.
impl<'de> Deserialize<'de> for Kube {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct KubeVisitor;

        impl Visitor<'_> for KubeVisitor {
            type Value = Kube;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a release of kube, such as \"{}\"", Kube::NEWEST)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Kube, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Kube, E> {
                self.visit_str(&number.to_string())
            }
        }

        deserializer.deserialize_any(KubeVisitor)
    }
}

/// A text that names no [`Kube`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownKube(String);

impl fmt::Display for UnknownKube {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:?} is not one of the kube releases {} to {}",
            self.0,
            Kube::ALL[0],
            Kube::NEWEST
        )
    }
}

impl std::error::Error for UnknownKube {}
