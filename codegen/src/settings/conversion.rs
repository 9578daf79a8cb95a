//! The `[conversion]` table.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

/// How objects are converted between the versions of their kind.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Conversion {
    /// What happens to a field that needs a rule and has none.
    pub undecided: Undecided,
    /// For a kind, the version that the others convert through. The default is its storage version.
    pub hubs: BTreeMap<Spanned<String>, Spanned<String>>,
    /// The Rust path of the module that holds the functions which rules name.
    /// The default is `conversions`, at the root of the output.
    pub module: Option<Spanned<String>>,
    /// The `[[conversion.rule]]` tables.
    #[serde(rename = "rule")]
    pub rules: Vec<ConversionRule>,
}

/// What happens to a field that changed its type, or that may have been renamed or moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Undecided {
    /// Converting an object that sets it is an error.
    #[default]
    Error,
    /// It travels in annotations wherever a version cannot hold it.
    Carry,
}

/// How fields of one version relate to those of another. A rule works in both directions.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ConversionRule {
    /// The kind, as `[group/]Kind`.
    pub kind: Spanned<String>,
    /// The version that `from` is in, and the version that `to` is in.
    pub versions: [Spanned<String>; 2],
    /// The field in the first version. Functions may take several.
    pub from: Option<Spanned<FieldPaths>>,
    /// The field in the second version. Functions may return several.
    pub to: Option<Spanned<FieldPaths>>,
    /// Enum values of the first version, each with its value in the second.
    pub values: Option<Spanned<BTreeMap<String, Value>>>,
    /// A built-in change of type.
    pub change: Option<Spanned<TypeChange>>,
    /// The value for a field that only one of the versions has.
    pub supply: Option<Spanned<Value>>,
    /// Lets the field travel in annotations wherever a version cannot hold it.
    #[serde(default)]
    pub carry: bool,
    /// The function from the first version to the second, and the function back.
    pub functions: Option<[Spanned<String>; 2]>,
}

/// The fields on one side of a rule.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a path such as \"spec.size\", or a list of paths")]
pub enum FieldPaths {
    /// One path, such as `spec.nodes[*].host`.
    One(String),
    /// Several paths.
    Many(Vec<String>),
}

impl FieldPaths {
    pub(crate) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Many(paths) => paths,
        }
    }
}

/// A change of type that needs no function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TypeChange {
    /// Between strings, numbers and booleans.
    Scalar,
    /// Between a single value and a list.
    List,
}
