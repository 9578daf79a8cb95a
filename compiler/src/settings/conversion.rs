//! The `[conversion]` table.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::ConversionRule;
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
    /// The `versions` of every rule that has none of its own.
    pub versions: Option<[Located<String>; 2]>,
    /// The rules that others `use`, by the name of their set.
    #[serde(rename = "set")]
    pub sets: BTreeMap<Located<String>, Vec<ConversionRule>>,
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

    /// Sets the versions of every rule that has none of its own.
    #[must_use]
    pub fn versions(mut self, versions: [impl Into<String>; 2]) -> Self {
        self.versions = Some(versions.map(text));
        self
    }

    /// Adds rules to a named set, for [`ConversionRule::use_set`]. They have no kind or versions.
    ///
    /// ```
    /// use crdsmith::{Conversion, ConversionRule};
    ///
    /// let rule = ConversionRule::default;
    /// let conversion = Conversion::new()
    ///     .set("link", [rule().rename("url", "href"), rule().from("title").drop()])
    ///     .rule(rule().kind("Widget").kind("Gadget").within("spec.home").use_set("link"));
    /// ```
    #[must_use]
    pub fn set(
        mut self,
        name: impl Into<String>,
        rules: impl IntoIterator<Item = ConversionRule>,
    ) -> Self {
        self.sets.entry(text(name)).or_default().extend(rules);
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
#[non_exhaustive]
pub enum Undecided {
    /// Converting an object that sets it is an error.
    #[default]
    Error,
    /// It travels in annotations wherever a version cannot hold it.
    Carry,
}
