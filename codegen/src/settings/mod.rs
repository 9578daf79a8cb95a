//! The one settings type, which is also the format of `crdsmith.toml`.

mod conversion;
mod file;
mod overrides;
mod path;
mod subresource;
mod webhook;

use std::{collections::BTreeMap, path::PathBuf};

use serde::Deserialize;
use toml::Spanned;

pub use self::conversion::{Conversion, ConversionRule, FieldPaths, TypeChange, Undecided};
pub use self::file::SettingsText;
pub use self::overrides::Override;
pub(crate) use self::path::{Segment, parse_path, path_text, selectors, selects};
pub use self::subresource::{Exchange, QueryType, Subresource, Verb};
pub use self::webhook::Webhook;
use crate::Input;

/// What to generate, and how.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Settings {
    /// The files and folders to read.
    pub inputs: Vec<Input>,
    /// The folder to write to.
    pub out: Option<PathBuf>,
    /// The crate's name. The default is `crds`; the command line uses the name of `out`.
    pub name: Option<String>,
    /// Whether to write a crate or a module.
    pub layout: Layout,
    /// Where generated code finds the runtime.
    pub runtime: Runtime,
    /// Gives each kind a cargo feature.
    pub kind_features: bool,
    /// Generates only these kinds or versions.
    pub include: Vec<Spanned<String>>,
    /// Leaves out these kinds or versions.
    pub exclude: Vec<Spanned<String>>,
    /// Module names for API groups.
    pub groups: BTreeMap<Spanned<String>, Spanned<String>>,
    /// Traits to derive on every generated struct and enum.
    pub derives: Vec<Spanned<String>>,
    /// Attributes to put on every generated struct and enum.
    pub attributes: Vec<Spanned<String>>,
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
    /// The text that these settings were read from, for error messages.
    #[serde(skip)]
    sources: file::Sources,
}

/// The form of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

/// Where generated code finds the runtime.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runtime {
    /// In a copy of the parts that it needs.
    #[default]
    Copy,
    /// In the `crdsmith-runtime` crate of this version.
    Crate,
    /// In the `crdsmith-runtime` crate at this path, counted from the manifest that names it.
    Path(String),
    /// In the `crdsmith-runtime` crate of this git repository.
    Git(String),
}

impl Settings {
    /// The crate's name.
    pub(crate) fn crate_name(&self) -> &str {
        self.name.as_deref().unwrap_or("crds")
    }

    /// Whether the output holds a copy of the runtime.
    pub(crate) fn copies_runtime(&self) -> bool {
        self.runtime == Runtime::Copy && self.layout != Layout::Inline
    }
}
