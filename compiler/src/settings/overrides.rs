//! The `[[override]]` tables.

use serde::Deserialize;

use super::located::{Located, text};

/// Changes to the Rust code for one kind, or for one field of it.
///
/// ```
/// use crdsmith::{Override, Settings};
///
/// let mut settings = Settings::default();
/// settings.overrides.push(Override::new("Widget").path("spec.url").field_name("link"));
///
/// let toml = "override = [{ kind = 'Widget', path = 'spec.url', field-name = 'link' }]";
/// assert_eq!(settings, Settings::from_toml("crdsmith.toml", toml)?);
/// # Ok::<(), crdsmith::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Override {
    /// The kind, as `[group/]Kind[/version]`.
    pub kind: Located<String>,
    /// The field, such as `spec.containers[*].resources`. Without it, the root type.
    pub path: Option<Located<String>>,
    /// The name of the Rust field.
    pub field_name: Option<Located<String>>,
    /// The name of the Rust struct or enum.
    pub type_name: Option<Located<String>>,
    /// An existing Rust type to use in place of a generated one. Without a `path`, a type of your own
    /// crate that is the kind.
    pub replace: Option<Located<String>>,
    /// Traits to derive on the struct or enum, and on every one inside it.
    #[serde(default)]
    pub derives: Vec<Located<String>>,
    /// Attributes to put on the struct or enum.
    #[serde(default)]
    pub attributes: Vec<Located<String>>,
    /// Attributes to put on the field.
    #[serde(default)]
    pub field_attributes: Vec<Located<String>>,
    /// The keys of the struct's fields of which only one may be set, where its schema does not say so.
    #[serde(default)]
    pub union: Vec<Located<String>>,
}

impl Override {
    /// An override of the root type of `[group/]Kind[/version]`, which changes nothing yet.
    pub fn new(kind: impl Into<String>) -> Self {
        Self {
            kind: text(kind),
            path: None,
            field_name: None,
            type_name: None,
            replace: None,
            derives: Vec::new(),
            attributes: Vec::new(),
            field_attributes: Vec::new(),
            union: Vec::new(),
        }
    }

    /// Applies it to a field, such as `spec.containers[*].resources`.
    #[must_use]
    pub fn path(mut self, path: impl Into<String>) -> Self {
        self.path = Some(text(path));
        self
    }

    /// Names the Rust field.
    #[must_use]
    pub fn field_name(mut self, name: impl Into<String>) -> Self {
        self.field_name = Some(text(name));
        self
    }

    /// Names the Rust struct or enum.
    #[must_use]
    pub fn type_name(mut self, name: impl Into<String>) -> Self {
        self.type_name = Some(text(name));
        self
    }

    /// Uses an existing Rust type in place of a generated one.
    #[must_use]
    pub fn replace(mut self, rust_type: impl Into<String>) -> Self {
        self.replace = Some(text(rust_type));
        self
    }

    /// Derives a trait on the struct or enum, and on every one inside it.
    #[must_use]
    pub fn derive(mut self, path: impl Into<String>) -> Self {
        self.derives.push(text(path));
        self
    }

    /// Puts an attribute on the struct or enum.
    #[must_use]
    pub fn attribute(mut self, attribute: impl Into<String>) -> Self {
        self.attributes.push(text(attribute));
        self
    }

    /// Says that only one of the struct's fields with these keys may be set.
    #[must_use]
    pub fn union(mut self, keys: impl IntoIterator<Item: Into<String>>) -> Self {
        self.union = keys.into_iter().map(text).collect();
        self
    }

    /// Puts an attribute on the field.
    #[must_use]
    pub fn field_attribute(mut self, attribute: impl Into<String>) -> Self {
        self.field_attributes.push(text(attribute));
        self
    }
}
