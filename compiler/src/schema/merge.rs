//! Joins the definitions of one kind, whatever order they were read in.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Crd, copies, priority};
use crate::Diagnostics;

/// Each definition comes with its warnings, which are reported only if something is taken from it.
/// Definitions that disagree are an error, and then the first is returned as it is.
pub(super) fn merge(
    mut definitions: Vec<(Crd, Diagnostics)>,
    diagnostics: &mut Diagnostics,
) -> Option<Crd> {
    let all = Vec::from_iter(definitions.iter().map(|(crd, _)| crd));
    if let Some(disagreement) = copies::first_disagreement(&all) {
        diagnostics.push(copies::conflict(&all, disagreement));
        return Some(definitions.swap_remove(0).0);
    }
    if definitions.len() > 1 {
        // The first supplies the labels, annotations and order of versions.
        definitions.sort_by_cached_key(|(crd, _)| copies::preference(crd));
    }
    let mut definitions = definitions.into_iter();
    let (mut merged, warnings) = definitions.next()?;
    diagnostics.extend(warnings);
    let others = definitions.as_slice();
    diagnostics.extend(others.iter().find_map(|(other, _)| copies::other_webhook(&merged, other)));
    for (other, warnings) in definitions {
        let before = merged.versions.len();
        absorb(&mut merged, other, diagnostics);
        if merged.versions.len() > before {
            diagnostics.extend(warnings);
        }
    }
    merged.versions.sort_by_cached_key(|version| priority(&version.name));
    Some(merged)
}

/// One outline with the versions of all.
pub(super) fn outlines(outlines: impl Iterator<Item = Crd>) -> Option<Crd> {
    let mut merged = outlines.reduce(|mut merged, other| {
        merged.versions.extend(other.versions);
        merged
    })?;
    merged.versions.sort_by_cached_key(|version| priority(&version.name));
    merged.versions.dedup_by(|a, b| a.name == b.name);
    Some(merged)
}

/// A version's entry in a manifest, or null.
pub(super) fn entry<'a>(manifest: &'a Value, name: &str) -> &'a Value {
    let mut entries = manifest["spec"]["versions"].as_array().into_iter().flatten();
    entries.find(|entry| entry["name"] == name).unwrap_or(&Value::Null)
}

/// Adds the versions that `base` lacks.
fn absorb(base: &mut Crd, other: Crd, diagnostics: &mut Diagnostics) {
    for version in other.versions {
        if base.entry(&version).is_null()
            && let Value::Array(entries) = &mut base.manifest["spec"]["versions"]
        {
            entries.push(entry(&other.manifest, &version.name).clone());
            if let Some(first) = base.versions.iter().find(|it| it.storage && version.storage) {
                let message = format!(
                    "this version is joined with `{}` at {}, which has `storage: true` too, so that of the higher priority is stored",
                    first.name, first.origin
                );
                let help = "if one file is of an older release, leave it out with `--exclude-path <PATH>`; otherwise mark only one version";
                diagnostics.push(version.origin.warning(message).help(help));
            }
            base.versions.push(version);
        }
    }
}

pub(super) fn check_plurals(crds: &[Crd], diagnostics: &mut Diagnostics) {
    let mut by_name = BTreeMap::new();
    for crd in crds {
        if let Some(first) = by_name.insert(crd.name(), crd) {
            let message = format!(
                "the plural `{}` is also that of {} at {}",
                crd.plural, first.kind, first.origin
            );
            let error = crd.origin.key("spec").key("names").key("plural").error(message);
            diagnostics.push(error.help("give each kind of a group its own plural"));
        }
    }
}
