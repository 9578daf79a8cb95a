//! Format 1 of the annotations: one for each leaf of carried data, with its whole path.
//!
//! Release 0.1 wrote these to users' clusters, so every release reads them.
//! `docs/reference/annotations.md` has the details.

mod leaf;
mod read;
mod steps;

pub(super) use self::read::Stored;
