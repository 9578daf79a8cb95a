//! Fields that no version has, which a rule leaves in an object so that it can be undone exactly.
//!
//! The key `x-crdsmith/v1/aside/name` says: on arriving in v1, put this back as `name`. Such keys
//! end up in annotations in users' clusters, so their spelling must never change.

const PREFIX: &str = "x-crdsmith/";

/// What an undo field holds.
#[derive(Clone, Copy, Debug)]
pub enum Undo {
    /// The values before a change that cannot be reversed.
    Original,
    /// A field whose name a rule gave to another.
    Aside,
    /// An empty object, or another value, where a rule had to make an object.
    Wrapper,
    /// That a supplied field was absent.
    Unset,
    /// That a supplied field already had the supplied value.
    Set,
    /// The siblings of a tied field that were set, with their values.
    Tie,
    /// The siblings of a tied field that were not.
    TieUnset,
}

impl Undo {
    /// The key of such a field, which is used up on arriving in `version`.
    pub fn key(self, version: &str, field: &str) -> String {
        let sort = match self {
            Self::Original => "original",
            Self::Aside => "aside",
            Self::Wrapper => "wrapper",
            Self::Unset => "unset",
            Self::Set => "set",
            Self::Tie => "tie",
            Self::TieUnset => "tie-unset",
        };
        format!("{PREFIX}{version}/{sort}/{field}")
    }
}

/// Whether a key is that of an undo field.
pub fn is_undo(key: &str) -> bool {
    key.starts_with(PREFIX)
}

/// The version that an undo field is meant for.
pub(super) fn version_of(key: &str) -> Option<&str> {
    key.strip_prefix(PREFIX)?.split('/').next()
}
