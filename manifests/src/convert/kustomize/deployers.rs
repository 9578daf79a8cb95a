//! Refuses the patches that Flux and Argo CD would apply to a converted kind.
//!
//! Their objects hold kustomize patches for what a repository or a chart builds. That build cannot be
//! followed from here, so such a patch cannot be tried, and a person has to convert it.

use crdsmith_compiler::{Diagnostic, arena::Arena, load::KnownKinds};
use crdsmith_engine::Pointer;
use serde_json::Value;

use super::decisions::BY_HAND;
use super::select::{group_and_version, matches};
use crate::convert::kinds::{TargetKind, TargetKinds};
use crate::objects::{ManifestObject, ValueDocument};

/// The group and the kind of each object that holds patches.
const DEPLOYERS: [(&str, &str); 4] = [
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("argoproj.io", "Application"),
    ("argoproj.io", "ApplicationSet"),
];

/// The keys of lists of steps. `ignore` has the targets and paths of Flux's drift detection.
const STEPS: [&str; 4] = ["patches", "patchesJson6902", "patchesStrategicMerge", "ignore"];

/// What lies under these keys is a chart's to interpret.
const CHART_VALUES: [&str; 2] = ["values", "valuesObject"];

/// An error for each step of an object that may act otherwise after the conversion.
pub(in crate::convert) fn refusals(
    object: &ManifestObject<'_>,
    kinds: &TargetKinds<'_>,
) -> Vec<Diagnostic> {
    if !DEPLOYERS.contains(&(object.group(), object.kind)) {
        return Vec::new();
    }
    let (value, mut steps) = (object.to_value(&mut Vec::new()), Vec::new());
    find_steps(&value["spec"], &Pointer::default().key("spec"), &mut steps);
    let (fields, patterns) = (object.fields(), Arena::default());
    let refuse = |(pointer, step): (Pointer, &Value)| {
        let kind = kinds.all().find(|kind| touches(step, kind, &patterns))?.target.kind;
        // A patch may set a password and never name its kind.
        let place = fields.key_place(&pointer).unquoted();
        let message = format!(
            "`{pointer}` of this {} may apply to a {kind}, and cannot be converted",
            object.kind
        );
        let help = format!("{BY_HAND}\nif it is for another kind, name that kind in its target");
        Some(place.error(message).help(help))
    };
    steps.into_iter().filter_map(refuse).collect()
}

fn find_steps<'v>(value: &'v Value, at: &Pointer, steps: &mut Vec<(Pointer, &'v Value)>) {
    let items = |list: &'v Value| list.as_array().into_iter().flatten().enumerate();
    items(value).for_each(|(index, item)| find_steps(item, &at.index(index), steps));
    for (key, field) in value.as_object().into_iter().flatten() {
        if STEPS.contains(&key.as_str()) {
            steps.extend(items(field).map(|(index, step)| (at.key(key).index(index), step)));
        } else if !CHART_VALUES.contains(&key.as_str()) {
            find_steps(field, &at.key(key), steps);
        }
    }
}

/// Whether a step may apply to a kind in a version that it is leaving, and depends on that version.
fn touches(step: &Value, kind: &TargetKind<'_>, patterns: &Arena) -> bool {
    let new = kind.target;
    let versions = kind.conversion.versions.iter().map(|version| version.table);
    let mut old = versions.filter(|version| version.api_version != new.api_version);
    let (target, patches) = (&step["target"], patches(step));
    if !target.is_object() {
        return match patches {
            Some(patches) => old.any(|old| {
                patches
                    .iter()
                    .any(|it| it["kind"] == old.kind && it["apiVersion"] == old.api_version)
            }),
            None => step["patch"].as_str().is_some_and(|text| text.contains(new.kind)),
        };
    }
    let selects = |key, text| matches(patterns, target[key].as_str().unwrap_or_default(), text);
    let is_unaffected = selects("version", new.name())
        && patches.is_some_and(|patches| patches.iter().all(changes_only_metadata));
    selects("group", group_and_version(new.api_version).0)
        && selects("kind", new.kind)
        && old.any(|old| selects("version", old.name()))
        && !is_unaffected
}

/// Each merge patch or list of JSON operations of a step, if they can be read.
fn patches(step: &Value) -> Option<Vec<Value>> {
    match &step["patch"] {
        Value::String(text) => {
            let documents = ValueDocument::all("", text, &KnownKinds::default()).ok()?;
            Some(documents.into_iter().map(|document| document.value).collect())
        }
        // An entry of `patchesStrategicMerge` is the patch itself.
        Value::Null => step.get("kind").map(|_| vec![step.clone()]),
        operations => Some(vec![operations.clone()]),
    }
}

/// Metadata is the same in every version.
fn changes_only_metadata(patch: &Value) -> bool {
    let is_metadata = |path: &Value| path.as_str().is_none_or(|it| it.starts_with("/metadata/"));
    match patch {
        Value::Array(operations) => {
            operations.iter().all(|it| is_metadata(&it["path"]) && is_metadata(&it["from"]))
        }
        Value::Object(fields) => {
            fields.keys().all(|key| ["apiVersion", "kind", "metadata", "$patch"].contains(&&**key))
        }
        _ => false,
    }
}
