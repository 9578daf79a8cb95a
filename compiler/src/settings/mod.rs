//! The one settings type, which is also the format of `crdsmith.toml`.
//!
//! A file and a front end's own arguments each become [`Options`], a tree of unchecked keys and
//! values. The trees are laid over one another, and the result is deserialized into [`Settings`].
//! Values that a later stage may reject are [`Located`], so that its error can point at them.

mod allow;
mod conversion;
mod deserialize;
mod file;
mod kube;
mod located;
mod options;
mod overrides;
mod rule;
mod source;
mod subresource;
mod webhook;

use std::{collections::BTreeMap, path::PathBuf};

use serde::Deserialize;

pub use self::allow::{Allow, Gate};
pub use self::conversion::{Conversion, Undecided};
pub use self::kube::{Kube, UnknownKube};
pub use self::located::Located;
pub use self::options::{OptionValue, Options};
pub use self::overrides::Override;
pub use self::rule::{ConversionRule, FieldPaths, TypeChange};
pub(crate) use self::source::is_source_name;
pub use self::source::{Reference, Source, Upstream};
pub use self::subresource::{Exchange, QueryType, Subresource, Verb};
pub use self::webhook::{Restorers, Webhook};
use crate::{Input, Release};

/// What to generate, and how.
///
/// Read it from a file with [`Settings::from_file`], or start from the default and fill it in.
/// [`Override`], [`Conversion`], [`Subresource`] and [`Webhook`] each have a constructor.
///
/// ```
/// use crdsmith::{Layout, Override, Settings};
///
/// let mut settings = Settings::default();
/// settings.inputs.push("crds".into());
/// settings.layout = Layout::Module;
/// settings.exclude.push("v1alpha1".into());
/// settings.groups.insert("infra.example.com".into(), "infra".into());
/// settings.overrides.push(Override::new("Widget").derive("Eq"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Settings {
    /// The files and folders to read.
    pub inputs: Vec<Input>,
    /// The files and folders to leave out of those. In a name, `*`, `?` and `[…]` are wildcards, and
    /// `**` stands for any folders.
    pub exclude_paths: Vec<PathBuf>,
    /// Other projects' CRDs, which `crdsmith update` fetches and locks.
    #[serde(rename = "source")]
    pub sources: Vec<Source>,
    /// The folder to write to.
    pub out: Option<PathBuf>,
    /// The crate's name. The default is `crds`; the command line uses the name of `out`.
    pub name: Option<String>,
    /// Whether to write a crate or a module.
    pub layout: Layout,
    /// Where generated code finds the runtime.
    pub runtime: Runtime,
    /// The release of kube to generate for. The default is the one that the package or workspace
    /// around the output uses, and else the newest.
    pub kube: Option<Located<Kube>>,
    /// The release of Kubernetes whose API server validation follows.
    pub kubernetes: Release,
    /// Makes an error of each warning about the CRDs or the settings.
    pub deny_warnings: bool,
    /// Gives each kind a cargo feature.
    pub kind_features: bool,
    /// Divides the output into several crates, behind one that re-exports them.
    pub split: Option<Split>,
    /// How root types hold the `managedFields` that they read.
    pub managed_fields: ManagedFields,
    /// Adds a module `kopium` to each version, with every type under the name that kopium gives it.
    pub kopium_names: bool,
    /// Keeps a CRD's additions from breaking the users of a published crate: every struct and enum
    /// is `#[non_exhaustive]`, and no two fields share one.
    pub non_exhaustive: bool,
    /// Generates only these kinds or versions.
    pub include: Vec<Located<String>>,
    /// Leaves out these kinds or versions.
    pub exclude: Vec<Located<String>>,
    /// Module names for API groups.
    pub groups: BTreeMap<Located<String>, Located<String>>,
    /// Traits to derive on every generated struct and enum.
    pub derives: Vec<Located<String>>,
    /// Attributes to put on every generated struct and enum.
    pub attributes: Vec<Located<String>>,
    /// Attributes to put on the field `unknown_fields` of each struct that has a derive of another crate.
    pub unknown_fields_attributes: Option<Vec<Located<String>>>,
    /// The same for the variant `Unlisted` of each such enum.
    pub unlisted_attributes: Option<Vec<Located<String>>>,
    /// Changes to single kinds and fields.
    #[serde(rename = "override")]
    pub overrides: Vec<Override>,
    /// How objects are converted between versions.
    pub conversion: Conversion,
    /// Subresources beyond status and scale.
    #[serde(rename = "subresource")]
    pub subresources: Vec<Subresource>,
    /// Adds a conversion webhook to the crate.
    pub webhook: Option<Webhook>,
    /// The findings of `lint`, `validate` and `diff` that are accepted.
    pub allow: Vec<Allow>,
    /// The file that these were read from. An output folder remembers it, so that no other config
    /// takes that folder over.
    #[serde(skip)]
    pub config: Option<PathBuf>,
}

/// The form of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Layout {
    /// A crate, with a manifest and a README.
    #[default]
    Crate,
    /// A folder with a `mod.rs`, for an existing crate.
    Module,
    /// One stream of items, for `include!` or a macro. It always uses `crdsmith-runtime`.
    #[serde(skip)]
    Inline,
}

/// How the output is divided into crates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Split {
    /// A crate for each API group.
    Groups,
}

/// How root types hold the `managedFields` that they read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ManagedFields {
    /// In `metadata.managed_fields`, as k8s-openapi's types do.
    #[default]
    Parsed,
    /// As JSON text, which is smaller and quicker to read. `metadata.managed_fields` is `None`.
    Packed,
}

/// Where generated code finds the runtime.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Runtime {
    /// In a copy of it, which the crates of a workspace share.
    #[default]
    Copy,
    /// In the `crdsmith-runtime` crate of this release, which must be published in a registry.
    Crate,
    /// In the `crdsmith-runtime` crate at this path, counted from the manifest that names it.
    Path(String),
    /// In the `crdsmith-runtime` crate of this git repository.
    Git(String),
}

impl Runtime {
    /// The key and value that locate the crate in a Cargo.toml, if the settings give its location.
    #[doc(hidden)]
    pub fn dependency_source(&self) -> Option<(&'static str, String)> {
        match self {
            Self::Path(path) => Some(("path", path.clone())),
            Self::Git(url) => Some(("git", url.clone())),
            Self::Copy | Self::Crate => None,
        }
    }
}

impl Settings {
    /// Reads these in place of the config's inputs and sources.
    #[doc(hidden)]
    pub fn replace_inputs(&mut self, inputs: Vec<Input>) {
        self.inputs = inputs;
        // Sources that came with no config are a mistake, which must still be reported.
        self.sources.retain(|_| self.config.is_none());
    }

    /// Each piece of Rust in the settings that can name an item: derives, attributes, types and functions.
    #[doc(hidden)]
    pub fn rust(&self) -> impl Iterator<Item = &Located<String>> {
        let catch_alls = [&self.unknown_fields_attributes, &self.unlisted_attributes];
        let overridden = self.overrides.iter().flat_map(|it| {
            [&it.derives, &it.attributes, &it.field_attributes, it.replace.as_slice()]
        });
        let payloads =
            self.subresources.iter().flat_map(|it| [it.request.as_slice(), it.response.as_slice()]);
        let rules = self.conversion.rules.iter().chain(self.conversion.sets.values().flatten());
        [&self.derives, &self.attributes, self.conversion.module.as_slice()]
            .into_iter()
            .chain(catch_alls.into_iter().filter_map(Option::as_deref))
            .chain(overridden)
            .chain(payloads)
            .chain(rules.filter_map(|rule| Some(&rule.functions.as_ref()?[..])))
            .flatten()
    }

    /// The crate's name.
    #[doc(hidden)]
    pub fn crate_name(&self) -> &str {
        self.name.as_deref().unwrap_or("crds")
    }
}
