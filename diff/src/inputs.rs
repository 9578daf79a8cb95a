//! Sorts the inputs into an older and a newer side.

use std::{collections::BTreeSet, slice};

use crdsmith_compiler::load::Packed;
use crdsmith_compiler::schema::{self, Crd};
use crdsmith_compiler::{
    Diagnostics, Input, Place, Settings, Severity, lint, plan, select, webhook::Deployment,
};

/// What the inputs are compared with.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Baseline {
    /// Two inputs that define the same kind are an older and a newer revision.
    /// Any other inputs are taken as for [`Baseline::Versions`].
    #[default]
    Inferred,
    /// Each version of a kind is compared with the version before it.
    Versions,
    /// Each kind and version is compared with its namesake in these older inputs.
    Revision(Vec<Input>),
}

/// The CRDs to compare, with only their chosen versions.
pub(super) struct Sides {
    /// The older revision, or `None` when the versions of one revision are compared.
    pub old: Option<Vec<Crd>>,
    pub new: Vec<Crd>,
    /// For the older and the newer side, the names of the CRDs that `[webhook]` is for.
    pub with_our_webhook: [BTreeSet<String>; 2],
}

impl Sides {
    pub fn read(
        settings: &Settings,
        baseline: &Baseline,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Diagnostics> {
        let (old, new) = manifests(settings, baseline, diagnostics);
        let mut past_problems = Diagnostics::default();
        let old = old.map(|old| schema::check(old, &mut past_problems));
        // The older revision can no longer be improved, so warnings about it help nobody.
        diagnostics.extend(past_problems.into_iter().filter(|it| it.severity == Severity::Error));
        let mut crds = lint::definitions(new, settings, diagnostics);
        let deployment = Deployment::check(settings, diagnostics);
        diagnostics.stop_on_error()?;
        plan::check_selectors(&crds, settings, diagnostics);

        // A selector need only match on one side: what it names may be new, or gone.
        let (new_count, has_old) = (crds.len(), old.is_some());
        crds.extend(old.into_iter().flatten());
        let converts = |crd: &Crd| deployment.as_ref().is_some_and(|it| it.converts(crd));
        let [served_new, served_old] = [&crds[..new_count], &crds[new_count..]]
            .map(|crds| crds.iter().filter(|crd| converts(crd)).map(Crd::name).collect());
        keep_chosen_versions(&mut crds, settings, diagnostics);
        diagnostics.stop_on_error()?;
        let old = crds.split_off(new_count);
        let chosen =
            |crds: Vec<Crd>| crds.into_iter().filter(|it| !it.versions.is_empty()).collect();
        Ok(Self {
            old: has_old.then(|| chosen(old)),
            new: chosen(crds),
            with_our_webhook: [served_old, served_new],
        })
    }
}

fn manifests(
    settings: &Settings,
    baseline: &Baseline,
    diagnostics: &mut Diagnostics,
) -> (Option<Vec<Packed>>, Vec<Packed>) {
    let older = if let Baseline::Revision(older) = baseline { older.as_slice() } else { &[] };
    if older.iter().chain(&settings.inputs).filter(|input| **input == Input::Stdin).count() > 1 {
        let error = Place::default().error("standard input can be read only once");
        diagnostics.push(error.help("put one of the revisions in a file"));
        return (None, Vec::new());
    }
    let mut read = |inputs: &[Input]| select::load(inputs, settings, diagnostics).crds;
    match (baseline, settings.inputs.as_slice()) {
        (Baseline::Revision(old), new) => (Some(read(old)), read(new)),
        (Baseline::Inferred, [first, second]) => {
            let [mut first, second] = [first, second].map(|input| read(slice::from_ref(input)));
            if !kinds(&first).is_disjoint(&kinds(&second)) {
                return (Some(first), second);
            }
            first.extend(second);
            (None, first)
        }
        (_, inputs) => (None, read(inputs)),
    }
}

fn kinds(crds: &[Packed]) -> BTreeSet<(String, String)> {
    crds.iter().filter_map(|crd| crd.names.key()).collect()
}

fn keep_chosen_versions(crds: &mut [Crd], settings: &Settings, diagnostics: &mut Diagnostics) {
    let mut chosen = BTreeSet::new();
    for (crd, versions) in select::select(crds, settings, diagnostics) {
        chosen.extend(versions.iter().map(|version| (crd.name(), version.name.clone())));
    }
    for crd in crds {
        let name = crd.name();
        crd.versions.retain(|version| chosen.contains(&(name.clone(), version.name.clone())));
    }
}
