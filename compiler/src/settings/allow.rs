//! The `[[allow]]` tables.

use std::path::PathBuf;

use serde::Deserialize;

use super::located::{Located, text};

/// A finding of `lint`, `validate` or `diff` that is accepted.
///
/// ```
/// use crdsmith::{Allow, Settings};
///
/// let toml = "[[allow]]
///     kind = 'Shop'
///     path = 'spec.vendor.site'
///     reason = 'Admission supplies it.'";
/// let entry = Allow::new("Shop", "spec.vendor.site", "Admission supplies it.");
/// assert_eq!([entry], *Settings::from_toml("crdsmith.toml", toml)?.allow);
/// # Ok::<(), crdsmith::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Allow {
    /// The kind, as `[group/]Kind[/version]`, or `*` for any.
    pub kind: Located<String>,
    /// The field of an object, such as `spec.ports[*].name`. The empty path is the whole object or CRD.
    pub path: Located<String>,
    /// Why the finding is accepted.
    pub reason: Located<String>,
    /// Only for this command.
    pub command: Option<Gate>,
    /// Only for this sort of finding, such as `required`.
    pub finding: Option<String>,
    /// Only with this message, in which `*` stands for any text.
    pub message: Option<String>,
    /// Only in the object of this `name` or `namespace/name`.
    pub object: Option<String>,
    /// Only in this file or folder, which may have wildcards.
    pub file: Option<PathBuf>,
}

/// A command whose findings can be accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Gate {
    /// `crdsmith lint`.
    Lint,
    /// `crdsmith validate`.
    Validate,
    /// `crdsmith diff`.
    Diff,
}

impl Allow {
    /// Accepts every finding at one path of a kind.
    pub fn new(
        kind: impl Into<String>,
        path: impl Into<String>,
        reason: impl Into<String>,
    ) -> Self {
        let (kind, path, reason) = (text(kind), text(path), text(reason));
        let (command, finding, message, object, file) = Default::default();
        Self { kind, path, reason, command, finding, message, object, file }
    }
}

impl Gate {
    /// The command's name.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Lint => "lint",
            Self::Validate => "validate",
            Self::Diff => "diff",
        }
    }
}
