//! Finds the Kubernetes version that a workspace builds k8s-openapi for.
//!
//! k8s-openapi compiles only if exactly one of its version features is on. `cargo check -p` on a
//! generated crate sees no other member's features, so the crate has to turn one on itself. And
//! `cargo check --workspace` unites everyone's, so it has to be the one that the others use.

use std::fs;
use std::path::{Path, PathBuf};

use super::package::entries;
use super::{Dependency, Manifest, Workspace};
use crate::{Diagnostic, Place};

const PACKAGE: &str = "k8s-openapi";

/// What a crate uses where nothing else chooses.
const FALLBACK: &str = "latest";

/// The version feature to turn on.
#[derive(Debug)]
pub(in crate::output) struct Choice {
    /// Such as `v1_34` or `latest`.
    pub feature: String,
    /// Whether the user chose it. If not, a later choice of theirs may conflict with it.
    pub is_users: bool,
    /// Why the choice may not suit every member.
    pub warnings: Vec<Diagnostic>,
}

/// How much a mention of a version says about what the workspace is built with, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    /// In a dependency, or in a default feature.
    EveryBuild,
    /// In `[workspace.dependencies]`, where no member may use it yet, or in cargo's config.
    Shared,
    /// In a dev-dependency.
    Tests,
    /// In a feature that is off by default.
    OnRequest,
    /// Written by an earlier run. It keeps generated crates agreeing when nothing else speaks.
    Generated,
}

/// Whether a feature of k8s-openapi selects a Kubernetes version.
pub(in crate::output) fn is_version_feature(feature: &str) -> bool {
    let minor = feature.strip_prefix("v1_");
    ["earliest", FALLBACK].contains(&feature) || minor.is_some_and(|it| it.parse::<u16>().is_ok())
}

impl Choice {
    /// The choice of `workspace`. `series` is the k8s-openapi that the runtime needs, as `0.29`.
    /// `others` are manifests that count even if they are no members yet.
    pub fn of(workspace: &Workspace, others: &[&Manifest], series: &str) -> Self {
        let mut survey = Mentions { series, mentions: Vec::new(), other_series: None };
        let root = &workspace.root;
        for manifest in workspace.members.iter().chain(others.iter().copied()) {
            survey.package(manifest, root);
        }
        for dependency in survey.relevant(root.shared_dependencies(), root) {
            survey.note(Weight::Shared, &dependency.features, root);
        }
        if let Some(feature) = version_in_config(&root.folder) {
            survey.note(Weight::Shared, &[&feature], root);
        }
        survey.decide()
    }
}

struct Mentions<'a> {
    series: &'a str,
    /// Each version feature that was found, and the manifest that has it.
    mentions: Vec<(Weight, String, PathBuf)>,
    /// A manifest that needs a k8s-openapi whose types and features are not the runtime's.
    other_series: Option<PathBuf>,
}

impl Mentions<'_> {
    fn package(&mut self, manifest: &Manifest, root: &Manifest) {
        let is_generated = manifest.is_generated();
        let defaults = manifest.strings(&["features", "default"]);
        for (section, weight) in
            [("dependencies", Weight::EveryBuild), ("dev-dependencies", Weight::Tests)]
        {
            for dependency in self.relevant(manifest.dependencies(section, root), manifest) {
                // A crate that was generated outside a workspace has this without anyone's choosing.
                let is_ours =
                    is_generated && weight == Weight::Tests && dependency.features == [FALLBACK];
                let weight = if is_ours { Weight::Generated } else { weight };
                self.note(weight, &dependency.features, manifest);

                for (name, _) in entries(manifest.get(&["features"])) {
                    let weight = match name {
                        _ if is_generated => Weight::Generated,
                        _ if name == "default" || defaults.contains(&name) => weight,
                        _ => Weight::OnRequest,
                    };
                    let listed = manifest.strings(&["features", name]);
                    let features = listed.iter().filter_map(|entry| {
                        let (key, feature) = entry.split_once('/')?;
                        (key.trim_end_matches('?') == dependency.key).then_some(feature)
                    });
                    self.note(weight, &Vec::from_iter(features), manifest);
                }
            }
        }
    }

    /// The entries that are the runtime's k8s-openapi.
    fn relevant<'a>(&mut self, all: Vec<Dependency<'a>>, owner: &Manifest) -> Vec<Dependency<'a>> {
        let named = all.into_iter().filter(|dependency| dependency.package == PACKAGE);
        let (same, other): (Vec<_>, Vec<_>) = named.partition(|it| it.allows(self.series));
        // What crdsmith wrote follows the others when it is generated again.
        if !other.is_empty() && !owner.is_generated() {
            self.other_series.get_or_insert(owner.folder.join("Cargo.toml"));
        }
        same
    }

    fn note(&mut self, weight: Weight, features: &[&str], manifest: &Manifest) {
        for feature in features.iter().filter(|feature| is_version_feature(feature)) {
            self.mentions.push((weight, (*feature).to_owned(), manifest.folder.join("Cargo.toml")));
        }
    }

    fn decide(mut self) -> Choice {
        let series = self.series;
        let mut warnings = Vec::from_iter(self.other_series.map(|path| {
            Place::file(path)
                .warning(format!(
                    "generated code needs k8s-openapi {series}, and this does not allow it"
                ))
                .help(format!("move to k8s-openapi {series}: the types of two releases do not mix"))
        }));
        // `latest` sorts before `v1_33`, but among our own it is only what was left unchosen.
        self.mentions.sort_by_key(|(weight, feature, _)| (*weight, feature == FALLBACK));
        let Some((weight, feature, _)) = self.mentions.first() else {
            return Choice { feature: FALLBACK.to_owned(), is_users: false, warnings };
        };
        // `latest` and `earliest` are other names for a numbered version, so only two of one sort
        // are sure to conflict.
        let is_numbered = |feature: &str| feature.starts_with("v1_");
        let rival = self.mentions.iter().find(|(other_weight, other, _)| {
            *other_weight == Weight::EveryBuild
                && other != feature
                && is_numbered(other) == is_numbered(feature)
        });
        warnings.extend(rival.map(|(_, other, path)| {
            let message = format!(
                "this builds k8s-openapi with `{other}`, and generated crates follow another member's `{feature}`"
            );
            let help = "use one version throughout, or depend on them with `default-features = false`";
            Place::file(path).warning(message).help(help)
        }));
        Choice { feature: feature.clone(), is_users: *weight != Weight::Generated, warnings }
    }
}

/// The feature for `K8S_OPENAPI_ENABLED_VERSION`, if the workspace's cargo config sets it.
fn version_in_config(root: &Path) -> Option<String> {
    let text = fs::read_to_string(root.join(".cargo/config.toml")).ok()?;
    let config: toml::Table = text.parse().ok()?;
    let variable = config.get("env")?.get("K8S_OPENAPI_ENABLED_VERSION")?;
    let version = variable.get("value").unwrap_or(variable).as_str()?;
    Some(format!("v{}", version.replace('.', "_")))
}
