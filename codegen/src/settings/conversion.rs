//! The `[conversion]` table.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::located::{Located, text};

/// How objects are converted between the versions of their kind.
///
/// ```
/// use crdsmith::{Conversion, ConversionRule, Settings};
///
/// let rename = ConversionRule::new("Widget", ["v1beta1", "v1"]).from("spec.url").to("spec.link");
/// let conversion = Conversion::new().hub("Widget", "v1").rule(rename);
///
/// let toml = "[conversion]
///     hubs = { Widget = 'v1' }
///     rule = [{ kind = 'Widget', versions = ['v1beta1', 'v1'], from = 'spec.url', to = 'spec.link' }]";
/// assert_eq!(conversion, Settings::from_toml("crdsmith.toml", toml)?.conversion);
/// # Ok::<(), crdsmith::Diagnostics>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Conversion {
    /// What happens to a field that needs a rule and has none.
    pub undecided: Undecided,
    /// For a kind, the version that the others convert through. The default is its storage version.
    pub hubs: BTreeMap<Located<String>, Located<String>>,
    /// The Rust path of the module that holds the functions which rules name.
    /// The default is `conversions`, at the root of the output.
    pub module: Option<Located<String>>,
    /// The `[[conversion.rule]]` tables.
    #[serde(rename = "rule")]
    pub rules: Vec<ConversionRule>,
}

impl Conversion {
    /// No rules, with each kind's storage version as its hub.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what happens to a field that needs a rule and has none.
    #[must_use]
    pub fn undecided(mut self, undecided: Undecided) -> Self {
        self.undecided = undecided;
        self
    }

    /// Makes the other versions of `[group/]Kind` convert through `version`.
    #[must_use]
    pub fn hub(mut self, kind: impl Into<String>, version: impl Into<String>) -> Self {
        self.hubs.insert(text(kind), text(version));
        self
    }

    /// Sets the Rust path of the module that holds the functions which rules name.
    #[must_use]
    pub fn module(mut self, path: impl Into<String>) -> Self {
        self.module = Some(text(path));
        self
    }

    /// Adds a rule.
    #[must_use]
    pub fn rule(mut self, rule: ConversionRule) -> Self {
        self.rules.push(rule);
        self
    }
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
///
/// ```
/// use crdsmith::{ConversionRule, Settings};
///
/// let split = ConversionRule::new("Widget", ["v1beta1", "v1"])
///     .from("spec.address")
///     .to(["spec.host", "spec.port"])
///     .functions("split_address", "join_address");
///
/// let toml = "[[conversion.rule]]
///     kind = 'Widget'
///     versions = ['v1beta1', 'v1']
///     from = 'spec.address'
///     to = ['spec.host', 'spec.port']
///     functions = ['split_address', 'join_address']";
/// assert_eq!([split], *Settings::from_toml("crdsmith.toml", toml)?.conversion.rules);
/// # Ok::<(), crdsmith::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ConversionRule {
    /// The kind, as `[group/]Kind`.
    pub kind: Located<String>,
    /// The version that `from` is in, and the version that `to` is in.
    pub versions: [Located<String>; 2],
    /// The field in the first version. Functions may take several.
    pub from: Option<Located<FieldPaths>>,
    /// The field in the second version. Functions may return several.
    pub to: Option<Located<FieldPaths>>,
    /// Enum values of the first version, each with its value in the second.
    pub values: Option<Located<BTreeMap<String, Value>>>,
    /// A built-in change of type.
    pub change: Option<Located<TypeChange>>,
    /// The value for a field that only one of the versions has.
    pub supply: Option<Located<Value>>,
    /// Lets the field travel in annotations wherever a version cannot hold it.
    #[serde(default)]
    pub carry: bool,
    /// The siblings that a carried field describes. It is dropped once one of them is edited.
    pub tie: Option<Vec<Located<String>>>,
    /// The function from the first version to the second, and the function back.
    pub functions: Option<[Located<String>; 2]>,
}

impl ConversionRule {
    /// A rule between two versions of `[group/]Kind`, which names no field yet.
    pub fn new(kind: impl Into<String>, versions: [impl Into<String>; 2]) -> Self {
        Self {
            kind: text(kind),
            versions: versions.map(text),
            from: None,
            to: None,
            values: None,
            change: None,
            supply: None,
            carry: false,
            tie: None,
            functions: None,
        }
    }

    /// Names the field, or the fields, in the first version.
    #[must_use]
    pub fn from(mut self, paths: impl Into<FieldPaths>) -> Self {
        self.from = Some(paths.into().into());
        self
    }

    /// Names the field, or the fields, in the second version.
    #[must_use]
    pub fn to(mut self, paths: impl Into<FieldPaths>) -> Self {
        self.to = Some(paths.into().into());
        self
    }

    /// Pairs an enum value of the first version with its value in the second.
    #[must_use]
    pub fn value(mut self, from: impl Into<String>, to: impl Into<Value>) -> Self {
        let values = self.values.get_or_insert_with(|| BTreeMap::new().into());
        values.value.insert(from.into(), to.into());
        self
    }

    /// Applies a built-in change of type.
    #[must_use]
    pub fn change(mut self, change: TypeChange) -> Self {
        self.change = Some(change.into());
        self
    }

    /// Gives the value for a field that only one of the versions has.
    #[must_use]
    pub fn supply(mut self, value: impl Into<Value>) -> Self {
        self.supply = Some(value.into().into());
        self
    }

    /// Lets the field travel in annotations wherever a version cannot hold it.
    #[must_use]
    pub fn carry(mut self) -> Self {
        self.carry = true;
        self
    }

    /// Drops the carried field once one of these siblings is edited. None turns a default tie off.
    #[must_use]
    pub fn tie<'a>(mut self, siblings: impl IntoIterator<Item = &'a str>) -> Self {
        self.tie = Some(siblings.into_iter().map(text).collect());
        self
    }

    /// Names the function from the first version to the second, and the function back.
    #[must_use]
    pub fn functions(mut self, forward: impl Into<String>, back: impl Into<String>) -> Self {
        self.functions = Some([text(forward), text(back)]);
        self
    }
}

/// The fields on one side of a rule.
#[derive(Clone, Debug, PartialEq, Deserialize)]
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

impl From<&str> for FieldPaths {
    fn from(path: &str) -> Self {
        Self::One(path.to_owned())
    }
}

impl From<String> for FieldPaths {
    fn from(path: String) -> Self {
        Self::One(path)
    }
}

impl<T: Into<String>, const N: usize> From<[T; N]> for FieldPaths {
    fn from(paths: [T; N]) -> Self {
        Self::Many(paths.map(Into::into).into())
    }
}

/// A change of type that needs no function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TypeChange {
    /// Between strings, numbers and booleans.
    Scalar,
    /// Between a single value and a list.
    List,
}
