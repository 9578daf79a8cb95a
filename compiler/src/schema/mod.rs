//! Manifests to one checked form: `apiextensions.k8s.io/v1`, with each kind defined once.
//!
//! There are three steps. Reading keeps what was written, with the place of every node, and fails
//! only on what has no meaning. `repair` then mends what the server would refuse, of which `lint`
//! warns. `merge` joins the definitions of one kind.

mod copies;
mod default_growth;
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

use std::collections::BTreeMap;

use serde_json::Value;

pub(crate) use self::envelope::UnknownField;
pub(crate) use self::keywords::is_known as is_keyword;
pub(crate) use self::manifest::{OriginalForm, read};
pub use self::node::{Additional, Bound, ListType, Schema, Validation};
pub(crate) use self::repair::repair;
pub(crate) use self::resolve::Resolved;
pub use self::scale::Scale;
pub use self::version::{Version, age, priority};
use crate::load::{Need, Origin, Packed};
use crate::{Diagnostics, Severity, parallel};
pub use crdsmith_engine::schema::Type;

/// A checked CRD.
pub struct Crd {
    /// The API group.
    pub group: String,
    /// The kind.
    pub kind: String,
    /// The kind of a list of its objects.
    pub list_kind: String,
    /// The resource's name in URLs.
    pub plural: String,
    /// Its short names, for kubectl.
    pub short_names: Vec<String>,
    /// Whether its scope is `Namespaced`.
    pub namespaced: bool,
    /// From the highest priority to the lowest. Exactly one is the storage version.
    pub versions: Vec<Version>,
    /// The whole CRD in v1 form, without what a server adds to it.
    pub manifest: Value,
    /// What the manifest said besides, before any repair.
    pub written: OriginalForm,
    /// Where the CRD was written.
    pub origin: Origin,
}

impl Crd {
    /// Stands in for a CRD that is left out, so that the settings may still name it. It has only
    /// names, and one that is not known is empty.
    pub fn outline(crd: &Packed) -> Self {
        let Packed { names, origin, .. } = crd;
        let name = names.name.as_deref().and_then(|name| name.split_once('.'));
        let (plural, group) = name.unwrap_or_default();
        let versions =
            names.versions.iter().cloned().chain(names.versions.is_empty().then(String::new));
        Self {
            group: names.group.as_deref().unwrap_or(group).to_owned(),
            kind: names.kind.clone().unwrap_or_default(),
            list_kind: String::new(),
            plural: plural.to_owned(),
            short_names: Vec::new(),
            namespaced: false,
            versions: versions.map(|name| Version { name, ..Version::default() }).collect(),
            manifest: Value::Null,
            written: OriginalForm::default(),
            origin: origin.clone(),
        }
    }

    /// Whether a version is served or may hold objects, as far as this CRD shows.
    pub fn uses(&self, version: &Version) -> bool {
        version.served || version.storage || self.written.stored_versions.contains(&version.name)
    }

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

/// Reads, repairs and merges CRDs. The result is sorted by group and kind. A kind that is left out
/// has no problems, and may be only an [outline](Crd::outline).
pub fn check(crds: Vec<Packed>, diagnostics: &mut Diagnostics) -> Vec<Crd> {
    check_with(crds, diagnostics, |_, _| {})
}

/// As [`check`], but `review` first sees each CRD as it was written.
pub(crate) fn check_with(
    crds: Vec<Packed>,
    diagnostics: &mut Diagnostics,
    review: impl Fn(&Crd, &mut Diagnostics) + Sync,
) -> Vec<Crd> {
    let (mut by_kind, mut nameless) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for crd in crds {
        match crd.names.key() {
            Some(key) => by_kind.entry(key).or_default().push(crd),
            None => nameless.push(vec![crd]),
        }
    }
    // A kind at a time, so that its copies are dropped before the next kind's are unpacked.
    let checked = parallel::map(by_kind.into_values().chain(nameless).collect(), |definitions| {
        let need = definitions.iter().map(|crd| crd.need).max().unwrap_or(Need::Names);
        let outline = merge::outlines(definitions.iter().map(Crd::outline));
        let mut problems = Diagnostics::default();
        let crd = (need > Need::Names).then(|| check_kind(definitions, &mut problems, &review));
        match need {
            Need::Whole => (crd.flatten(), None, problems),
            Need::Fields | Need::Names => (None, crd.flatten().or(outline), Diagnostics::default()),
        }
    });
    let (mut crds, mut left_out) = (Vec::new(), Vec::new());
    for (chosen, other, problems) in checked {
        crds.extend(chosen);
        left_out.extend(other);
        diagnostics.extend(problems);
    }
    merge::check_plurals(&crds, diagnostics);
    crds.extend(left_out);
    crds.sort_by(|a, b| (&a.group, &a.kind).cmp(&(&b.group, &b.kind)));
    crds
}

fn check_kind(
    definitions: Vec<Packed>,
    diagnostics: &mut Diagnostics,
    review: impl Fn(&Crd, &mut Diagnostics),
) -> Option<Crd> {
    let (mut checked, mut broken) = (Vec::new(), Vec::new());
    for definition in definitions {
        let (origin, mut problems) = (definition.origin.clone(), Diagnostics::default());
        match definition.unpack(&mut problems).and_then(|it| read(it, &mut problems)) {
            Some(mut crd) => {
                review(&crd, &mut problems);
                repair(&mut crd);
                checked.push((crd, problems));
            }
            None => broken.push((origin, problems)),
        }
    }
    let sound = Vec::from_iter(checked.iter().map(|(crd, _)| crd));
    for (origin, problems) in broken {
        let way_around = copies::way_around(&origin, &sound);
        for mut problem in problems {
            if let Some(way) = way_around.as_ref().filter(|_| problem.severity == Severity::Error) {
                let own = problem.help.map(|help| help + "\n").unwrap_or_default();
                problem.help = Some(own + way);
            }
            diagnostics.push(problem);
        }
    }
    let mut crd = merge::merge(checked, diagnostics)?;
    repair::storage(&mut crd);
    Some(crd)
}
