//! Manifests to one checked form: `apiextensions.k8s.io/v1`, with each kind defined once.
//!
//! There are three steps. Reading keeps what was written, with the place of every node, and fails
//! only on what has no meaning. `repair` then mends what the server would refuse, of which `lint`
//! warns. `merge` joins the definitions of one kind.

mod envelope;
mod keywords;
mod legacy;
mod manifest;
mod merge;
mod node;
mod repair;
mod resolve;
mod scale;
mod version;

use serde_json::Value;

pub(crate) use self::envelope::UnknownField;
pub(crate) use self::keywords::is_known as is_keyword;
pub(crate) use self::manifest::{Written, read};
pub(crate) use self::node::{Additional, Bound, ListType, Schema, Validation};
pub(crate) use self::repair::repair;
pub(crate) use self::resolve::Resolved;
pub(crate) use self::scale::Scale;
pub(crate) use self::version::{Version, age, priority};
use crate::load::{Manifest, Origin};
use crate::{Diagnostics, parallel};
pub(crate) use crdsmith_engine::schema::Type;

/// A checked CRD.
pub(crate) struct Crd {
    pub group: String,
    pub kind: String,
    pub list_kind: String,
    pub plural: String,
    pub short_names: Vec<String>,
    pub namespaced: bool,
    /// From the highest priority to the lowest. Exactly one is the storage version.
    pub versions: Vec<Version>,
    /// The whole CRD in v1 form, without what a server adds to it.
    pub manifest: Value,
    pub written: Written,
    pub origin: Origin,
}

impl Crd {
    /// The CRD's `metadata.name`.
    pub fn name(&self) -> String {
        format!("{}.{}", self.plural, self.group)
    }

    /// A version's entry in `spec.versions`.
    pub fn entry(&self, version: &Version) -> &Value {
        merge::entry(&self.manifest, &version.name)
    }

    /// The source of a version's schema.
    pub fn schema_json(&self, version: &Version) -> &Value {
        &self.entry(version)["schema"]["openAPIV3Schema"]
    }

    /// The `apiVersion` of objects of one of its versions.
    pub fn api_version(&self, version: &Version) -> String {
        format!("{}/{}", self.group, version.name)
    }
}

/// Reads, repairs and merges manifests. The result is sorted by group and kind.
pub(crate) fn check(manifests: Vec<Manifest>, diagnostics: &mut Diagnostics) -> Vec<Crd> {
    check_with(manifests, diagnostics, |_, _| {})
}

/// As [`check`], but `review` first sees each CRD as it was written.
pub(crate) fn check_with(
    manifests: Vec<Manifest>,
    diagnostics: &mut Diagnostics,
    review: impl Fn(&Crd, &mut Diagnostics) + Sync,
) -> Vec<Crd> {
    let checked = parallel::map(manifests, |manifest| {
        let mut diagnostics = Diagnostics::default();
        let mut crd = read(manifest, &mut diagnostics);
        if let Some(crd) = &mut crd {
            review(crd, &mut diagnostics);
            repair(crd);
        }
        (crd, diagnostics)
    });
    let mut crds = Vec::new();
    for (crd, found) in checked {
        crds.extend(crd);
        diagnostics.extend(found);
    }
    let mut crds = merge::merge(crds, diagnostics);
    crds.iter_mut().for_each(repair::storage);
    crds
}
