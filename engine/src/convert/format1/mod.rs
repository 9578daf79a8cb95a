//! Format 1 of the annotations: one for each leaf of carried data, with its whole path.
//!
//! These are in users' clusters, so they are read for good. They are still written for CRDs that
//! may be answered by a pod which knows no other format. `docs/annotations.md` has the details.

mod leaf;
mod read;
mod steps;
mod write;

pub(super) use self::read::Stored;
pub(super) use self::write::write;

/// How the key of every annotation in this format begins.
pub(super) const PREFIX: &str = "v1.carried.crdsmith/";
