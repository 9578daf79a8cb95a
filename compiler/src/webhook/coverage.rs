//! Checks that the webhook can convert whatever the API server may send it.

use std::collections::BTreeSet;

use crate::compiled::CompiledKind;
use crate::plan::KindPlan;
use crate::schema::{Crd, Version};
use crate::{Diagnostics, Place, Settings};

/// The most fields that one warning names.
const MOST_LISTED: usize = 5;

/// One object that fails to convert fails every list that holds it, so a known gap is an error.
pub fn check_coverage(
    kinds: &[CompiledKind<'_>],
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) {
    if settings.webhook.is_none() {
        return;
    }
    for kind in kinds {
        let is_generated = |name| kind.versions.iter().any(|it| it.name == name);
        for version in kind.crd.versions.iter().filter(|it| !is_generated(it.name.as_str())) {
            let error = version.origin.error("the webhook needs this version, which is left out");
            diagnostics
                .push(error.help("let `include` and `exclude` take or leave the whole kind"));
        }
    }
    if kinds.iter().all(|kind| kind.crd.versions.len() == 1) {
        let warning = Place::default()
            .warning("no kind has several versions, so the webhook has nothing to convert");
        diagnostics.push(warning.help(
            "it can be deleted from the cluster once `deploy/crds.yaml` and `deploy/admission.yaml` \
             have been applied; removing `[webhook]` or `--webhook` also removes those files, so \
             first make sure that no pruning apply would take the CRDs with them",
        ));
    }
    for kind in kinds.iter().filter_map(|kind| kind.plan.as_ref()) {
        for field in kind.undecided() {
            let help = format!(
                "a webhook has to convert every object; `crdsmith diff` lists what it suggests \
                 for all fields, and for this one:\n{}",
                field.advice()
            );
            diagnostics.push(field.version.origin.error(field.describe()).help(help));
        }
        check_storage(kind, diagnostics);
    }
}

/// What the storage version cannot hold lives in annotations, where no schema protects it.
fn check_storage(kind: &KindPlan<'_>, diagnostics: &mut Diagnostics) {
    let Some(storage) = kind.versions.iter().position(|version| version.storage) else { return };
    let lacking: Vec<BTreeSet<_>> =
        (0..kind.versions.len()).map(|index| kind.lacks(index)).collect();
    // A version that is on its way out is no place to store objects, however much it holds.
    let stays = |version: &Version| version.served && version.deprecation.is_none();
    let candidates = (0..lacking.len()).filter(|&it| it == storage || stays(kind.versions[it]));
    // Of equals, the first is the version of the highest priority.
    let richest = candidates.min_by_key(|&index| lacking[index].len()).unwrap_or(storage);
    if lacking[richest].len() == lacking[storage].len() {
        return;
    }
    let (Crd { kind: name, .. }, stored) = (kind.crd, kind.versions[storage]);
    let mut fields: Vec<_> = lacking[storage].iter().map(|path| format!("`{path}`")).collect();
    if fields.len() > MOST_LISTED {
        fields.splice(MOST_LISTED.., ["…".to_owned()]);
    }
    let warning = stored.origin.key("storage").warning(format!(
        "the storage version {} of {name} lacks these fields, so they are stored in annotations: {}",
        stored.name,
        fields.join(", ")
    ));
    let (richer, stored) = (&kind.versions[richest].name, &stored.name);
    let help = if richest > storage {
        format!(
            "if you are moving off {richer}, keep storing {stored}: mark {richer} `deprecated: true`, \
             and `crdsmith migrate --drop {richer}` removes what only it has once it is not served\n\
             if {richer} is to stay, add the fields to {stored}, or store {richer}"
        )
    } else {
        format!(
            "once {richer} is served and the webhook is deployed, make {richer} the storage version, and then run `crdsmith migrate`"
        )
    };
    diagnostics.push(warning.help(help));
}
