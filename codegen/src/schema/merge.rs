//! Joins the definitions of one kind, whatever order they were read in.

use std::{cmp::Reverse, collections::BTreeMap};

use serde_json::Value;

use super::{Crd, priority};
use crate::Diagnostics;

pub(super) fn merge(crds: Vec<Crd>, diagnostics: &mut Diagnostics) -> Vec<Crd> {
    let mut by_kind = BTreeMap::<_, Vec<Crd>>::new();
    for crd in crds {
        by_kind.entry((crd.group.clone(), crd.kind.clone())).or_default().push(crd);
    }
    let mut merged = Vec::new();
    for mut definitions in by_kind.into_values() {
        if definitions.len() > 1 {
            // The fullest definition supplies the labels, annotations and order of versions.
            definitions
                .sort_by_cached_key(|crd| (Reverse(crd.versions.len()), crd.manifest.to_string()));
        }
        merged
            .extend(definitions.into_iter().reduce(|base, other| absorb(base, other, diagnostics)));
    }
    for crd in &mut merged {
        crd.versions.sort_by_cached_key(|version| priority(&version.name));
    }
    check_plurals(&merged, diagnostics);
    merged
}

/// A version's entry in a manifest, or null.
pub(super) fn entry<'a>(manifest: &'a Value, name: &str) -> &'a Value {
    let mut entries = manifest["spec"]["versions"].as_array().into_iter().flatten();
    entries.find(|entry| entry["name"] == name).unwrap_or(&Value::Null)
}

fn absorb(mut base: Crd, other: Crd, diagnostics: &mut Diagnostics) -> Crd {
    const HELP: &str = "give only one of the two, or make them the same";
    for key in ["names", "scope"] {
        if base.manifest["spec"][key] != other.manifest["spec"][key] {
            let message =
                format!("`spec.{key}` differs from the definition of this kind at {}", base.origin);
            diagnostics.push(other.origin.key("spec").key(key).error(message).help(HELP));
        }
    }
    for version in other.versions {
        let new = entry(&other.manifest, &version.name);
        if let Some(first) = base.versions.iter().find(|first| first.name == version.name) {
            let old = entry(&base.manifest, &version.name);
            if let Some(path) = first_difference(old, new) {
                let message = format!(
                    "version `{}` has a different definition at {}; they first differ at `{}`",
                    version.name,
                    first.origin,
                    path.trim_start_matches('.')
                );
                diagnostics.push(version.origin.error(message).help(HELP));
            }
        } else if let Value::Array(entries) = &mut base.manifest["spec"]["versions"] {
            entries.push(new.clone());
            if let Some(first) = base.versions.iter().find(|it| it.storage && version.storage) {
                let message = format!(
                    "`{}` at {} is marked `storage: true` too, so that of the higher priority is taken",
                    first.name, first.origin
                );
                diagnostics.push(version.origin.warning(message).help("mark exactly one"));
            }
            base.versions.push(version);
        }
    }
    base
}

fn first_difference(left: &Value, right: &Value) -> Option<String> {
    match (left, right) {
        _ if left == right => None,
        (Value::Object(a), Value::Object(b)) => (a.keys().chain(b.keys()))
            .find_map(|key| Some(format!(".{key}{}", first_difference(&left[key], &right[key])?))),
        // The server holds bounds as floats, and writes `1.0` back as `1`.
        (Value::Number(a), Value::Number(b))
            if a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64() =>
        {
            None
        }
        _ => Some(String::new()),
    }
}

fn check_plurals(crds: &[Crd], diagnostics: &mut Diagnostics) {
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
