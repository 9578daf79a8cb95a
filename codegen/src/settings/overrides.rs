//! The `[[override]]` tables.

use serde::Deserialize;
use toml::Spanned;

/// Changes to the Rust code for one kind, or for one field of it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Override {
    /// The kind, as `[group/]Kind[/version]`.
    pub kind: Spanned<String>,
    /// The field, such as `spec.containers[*].resources`. Without it, the root type.
    pub path: Option<Spanned<String>>,
    /// The name of the Rust field.
    pub field_name: Option<Spanned<String>>,
    /// The name of the Rust struct or enum.
    pub type_name: Option<Spanned<String>>,
    /// An existing Rust type to use in place of a generated one.
    pub replace: Option<Spanned<String>>,
    /// Traits to derive on the struct or enum, and on every one inside it.
    #[serde(default)]
    pub derives: Vec<Spanned<String>>,
    /// Attributes to put on the struct or enum.
    #[serde(default)]
    pub attributes: Vec<Spanned<String>>,
    /// Attributes to put on the field.
    #[serde(default)]
    pub field_attributes: Vec<Spanned<String>>,
}
