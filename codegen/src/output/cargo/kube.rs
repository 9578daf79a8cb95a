//! Finds the release of kube that an output has to be generated for.
//!
//! The types of two releases do not mix, so the first of these that uses kube decides:
//!
//! | Packages | If the setting `kube` differs |
//! |---|---|
//! | Those that depend on the output | An error |
//! | The other members of the workspace, or the package around the output | The setting holds |
//! | What an earlier run wrote | The setting holds |

use std::collections::BTreeSet;

use super::{Dependency, Manifest};
use crate::{Diagnostic, Kube, Located, Place};

/// The packages that a program may take kube's types from.
pub(in crate::output) const KUBE_PACKAGES: [&str; 5] =
    ["kube", "kube-client", "kube-core", "kube-derive", "kube-runtime"];

/// What one manifest says about the release.
pub(in crate::output) struct KubeUse {
    manifest: Place,
    /// Such as `kube 3.1`, or `k8s-openapi 0.27` for a package that does not name kube.
    spelling: String,
    /// The releases that it can be built with. There is none if it needs an unsupported one.
    allowed: BTreeSet<Kube>,
}

impl KubeUse {
    /// `root` is the manifest that `workspace = true` inherits from.
    pub fn of(package: &Manifest, root: &Manifest) -> Option<Self> {
        let in_section = |section| Self::among(&package.dependencies(section, root), package);
        in_section("dependencies").or_else(|| in_section("dev-dependencies"))
    }

    /// What `[workspace.dependencies]` says.
    pub fn shared(root: &Manifest) -> Option<Self> {
        Self::among(&root.shared_dependencies(), root)
    }

    fn among(dependencies: &[Dependency<'_>], manifest: &Manifest) -> Option<Self> {
        let by = |packages: &[&str], series: fn(Kube) -> String| {
            let named = dependencies.iter().filter(|it| packages.contains(&it.package));
            let named = Vec::from_iter(named.filter(|it| it.requirement.is_some()));
            let first = named.first()?;
            let is_allowed = |kube: &Kube| named.iter().any(|it| it.allows(&series(*kube)));
            Some(Self {
                manifest: Place::file(manifest.folder.join("Cargo.toml")),
                spelling: format!("{} {}", first.package, first.requirement?),
                allowed: Kube::ALL.iter().copied().filter(is_allowed).collect(),
            })
        };
        let kube = by(&KUBE_PACKAGES, |kube| kube.to_string());
        match (kube, by(&["k8s-openapi"], |kube| kube.k8s_openapi().to_owned())) {
            // A range of kube may be narrowed by k8s-openapi.
            (Some(kube), Some(types)) if !kube.allowed.is_disjoint(&types.allowed) => {
                Some(Self { allowed: &kube.allowed & &types.allowed, ..kube })
            }
            (kube, types) => kube.or(types),
        }
    }
}

/// The manifests around an output, by the rows of the table above.
#[derive(Default)]
pub(in crate::output) struct KubeUses {
    pub dependents: Vec<KubeUse>,
    pub neighbours: Vec<KubeUse>,
    pub generated: Vec<KubeUse>,
    /// The releases in the lock file, which settle a range that allows several.
    locked: BTreeSet<Kube>,
}

impl KubeUses {
    /// None yet, for the workspace with this root. A lock file that cannot be read is cargo's to report.
    pub fn locked_in(root: &Manifest) -> Self {
        let text = std::fs::read_to_string(root.folder.join("Cargo.lock")).unwrap_or_default();
        let lock: toml::Table = text.parse().unwrap_or_default();
        let packages = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
        let kubes =
            packages.filter(|it| it.get("name").and_then(|name| name.as_str()) == Some("kube"));
        let locked = kubes.filter_map(|it| it.get("version")?.as_str()?.parse().ok()).collect();
        Self { locked, ..Self::default() }
    }

    /// Whether any manifest of the user's is on a supported release.
    pub fn names_a_release(&self) -> bool {
        self.dependents.iter().chain(&self.neighbours).any(|it| !it.allowed.is_empty())
    }

    /// The release to generate for, unless nothing says which.
    pub fn choose(mut self, setting: Option<&Located<Kube>>) -> Result<Option<Kube>, Diagnostic> {
        let is_unsupported = |it: &&KubeUse| it.allowed.is_empty();
        let has_no_other_guide =
            setting.is_none() && !self.names_a_release() && self.generated.is_empty();
        let old_neighbour = self.neighbours.first().filter(|_| has_no_other_guide);
        if let Some(old) = self.dependents.iter().find(is_unsupported).or(old_neighbour) {
            let (oldest, newest) = (Kube::ALL[0], Kube::NEWEST);
            let message = format!(
                "this package uses {}, and crdsmith generates for kube {oldest} to {newest}",
                old.spelling
            );
            let help = format!(
                "move to kube {oldest} with k8s-openapi {}, or to a later release. If the package is not to use the code, pass `--kube`",
                oldest.k8s_openapi()
            );
            return Err(old.manifest.clone().error(message).help(help));
        }
        if let Some(setting) = setting {
            let kube: Kube = **setting;
            let Some(other) = self.dependents.iter().find(|it| !it.allowed.contains(&kube)) else {
                return Ok(Some(kube));
            };
            let message = format!(
                "this package uses {}, and the code is to be generated for kube {kube}",
                other.spelling
            );
            let help = format!(
                "remove `--kube` or the setting `kube` to follow the package, or first move the \
                 package to kube {kube} and k8s-openapi {}",
                kube.k8s_openapi()
            );
            return Err(other.manifest.clone().error(message).help(help));
        }
        if !self.dependents.is_empty() {
            let help = "both use the generated code, so move them to one release";
            return agreed(&self.dependents, &self.locked, help);
        }
        self.neighbours.retain(|it| !it.allowed.is_empty());
        let earlier = self.generated.iter().find_map(|it| it.allowed.last().copied());
        // An output that has been generated for one of several releases in use stays with it.
        if earlier.is_some_and(|kube| self.neighbours.iter().any(|it| it.allowed.contains(&kube))) {
            return Ok(earlier);
        }
        let help = "say which release to generate for, with `--kube` or the setting `kube`";
        Ok(agreed(&self.neighbours, &self.locked, help)?.or(earlier))
    }
}

/// The newest release that all of `uses` allow, or rather one that is `locked`.
fn agreed(
    uses: &[KubeUse],
    locked: &BTreeSet<Kube>,
    help: &str,
) -> Result<Option<Kube>, Diagnostic> {
    let Some(mut narrowest) = uses.first() else { return Ok(None) };
    let mut allowed = narrowest.allowed.clone();
    for next in uses {
        let both = &allowed & &next.allowed;
        if both.is_empty() {
            let other = narrowest.manifest.file.as_deref().unwrap_or_default();
            let message =
                format!("this uses {}, and {other} uses {}", next.spelling, narrowest.spelling);
            return Err(next.manifest.clone().error(message).help(help));
        }
        if both != allowed {
            (narrowest, allowed) = (next, both);
        }
    }
    Ok(allowed.intersection(locked).last().or(allowed.last()).copied())
}
