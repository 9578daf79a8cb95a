//! Which functions a release's API server has for a rule: `baseOpts` in
//! `k8s.io/apiserver/pkg/cel/environment`.

use crdsmith_engine::Release;

use super::ty::CelType;

/// The functions that not every [`Release`] takes in a new CRD, by the first release that has them.
/// A name starts with a dot if it is called on a value.
const ADDITIONS: [(Release, &[&str]); 3] = [
    (Release::V1_33, &["isSemver", "semver", ".major", ".minor", ".patch"]),
    (
        Release::V1_34,
        &[".slice", ".flatten", ".sort", ".sortBy", ".distinct", ".reverse", "lists.range"],
    ),
    (Release::V1_37, &[".includes"]),
];

/// What a rule is checked against.
///
/// A server runs a stored rule with every function that it has. But it takes a new rule only if the
/// release before could run it too, so that a cluster can be rolled back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Environment {
    /// What this release runs, in a CRD that it already holds.
    Stored(Release),
    /// What this release accepts in a CRD that it is sent.
    New(Release),
}

impl Environment {
    /// Whether this overload is one that only earlier releases declare.
    pub(super) fn has_lost(self, name: &str, arguments: &[CelType<'_>]) -> bool {
        let (Self::Stored(release) | Self::New(release)) = self;
        release >= Release::V1_37
            && matches!((name, arguments), ("duration", [CelType::Named("int")]))
    }

    /// Says why not, if a rule may not call the function of this name.
    pub(super) fn admit(self, name: &str) -> Result<(), String> {
        let Some(&(since, _)) = ADDITIONS.iter().find(|(_, names)| names.contains(&name)) else {
            return Ok(());
        };
        let name = name.trim_start_matches('.');
        match self {
            Self::Stored(release) if release < since => {
                Err(format!("Kubernetes {release} has no function `{name}`, which came in {since}"))
            }
            Self::New(release) if release <= since => Err(format!(
                "Kubernetes {release} refuses `{name}` in a new rule; 1.{} is the first to take it",
                since.minor() + 1
            )),
            Self::Stored(_) | Self::New(_) => Ok(()),
        }
    }
}
