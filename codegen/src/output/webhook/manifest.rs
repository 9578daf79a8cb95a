//! The webhook's entries in `Cargo.toml`. They sit behind a feature, so that neither the server's
//! dependencies nor its choice of a Kubernetes version falls on users of the library.

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};

use super::{FEATURE, PROGRAM_FILE, program_name};
use crate::Settings;
use crate::output::manifest::{one_a_line, strings};

/// The program needs some version, and any will do: it reads objects as plain JSON.
const KUBERNETES_VERSION: &str = "k8s-openapi/latest";

/// Adds the program and its feature to a fresh manifest.
pub(in crate::output) fn extend_manifest(manifest: &mut DocumentMut, settings: &Settings) {
    let mut needs = vec![format!("crdsmith-runtime/{FEATURE}")];
    needs.extend(settings.kind_features.then(|| "all-kinds".to_owned()));
    needs.push(KUBERNETES_VERSION.to_owned());
    manifest.entry("features").or_insert(toml_edit::table())[FEATURE] = value(one_a_line(needs));

    let program = Table::from_iter([
        ("name", value(program_name(settings))),
        ("path", value(PROGRAM_FILE)),
        ("required-features", value(Array::from_iter([FEATURE]))),
    ]);
    manifest["bin"] = ArrayOfTables::from_iter([program]).into();
}

/// Fits the program into an edited manifest that has been given the missing dependencies and
/// features of a fresh one, or takes it out if the fresh one has none.
pub(in crate::output) fn merge_manifest(
    manifest: &mut DocumentMut,
    fresh: &DocumentMut,
    was_generated: impl Fn(&str) -> bool,
) {
    let program = fresh.get("bin").and_then(Item::as_array_of_tables).and_then(|all| all.get(0));
    if program.is_some() || was_generated(PROGRAM_FILE) {
        set_program(manifest, program);
    }
    if program.is_some() {
        merge_feature(manifest, fresh);
    }
}

fn set_program(manifest: &mut DocumentMut, wanted: Option<&Table>) {
    let is_ours = |table: &Table| table.get("path").and_then(Item::as_str) == Some(PROGRAM_FILE);
    let listed = manifest.get("bin").cloned().and_then(|all| all.into_array_of_tables().ok());
    let mut programs = listed.unwrap_or_default();
    let is_listed = programs.iter().any(is_ours);
    match wanted {
        Some(wanted) if !is_listed => {
            programs.push(wanted.iter().map(|(key, item)| (key, item.clone())).collect());
        }
        None if is_listed => programs.retain(|program| !is_ours(program)),
        _ => return,
    }
    manifest["bin"] = programs.into();
}

fn merge_feature(manifest: &mut DocumentMut, fresh: &DocumentMut) {
    let snapshot = manifest.clone();
    let present = strings_at(&snapshot, &["features", FEATURE]);
    let mut entries = present.clone();
    let wanted = strings_at(fresh, &["features", FEATURE]);
    entries.extend(wanted.into_iter().filter(|entry| !present.contains(entry)));

    // Cargo refuses `dep:` for a dependency that is always there, as the user's or the library's is.
    entries.retain(|entry| {
        let Some(name) = entry.strip_prefix("dep:") else { return true };
        if is_optional(fresh, name) == Some(false)
            && is_optional(manifest, name) == Some(true)
            && let Some(dependency) = manifest["dependencies"][name].as_table_like_mut()
        {
            dependency.remove("optional");
        }
        is_optional(manifest, name) != Some(false)
    });

    // k8s-openapi refuses two versions, so one that the user has chosen takes the place of ours.
    let chosen = chosen_version(&snapshot).map(|version| format!("k8s-openapi/{version}"));
    if let Some(chosen) = &chosen {
        entries.retain(|entry| *entry != KUBERNETES_VERSION);
        if !entries.contains(&chosen.as_str()) {
            entries.push(chosen);
        }
    }
    if entries != present
        && let Some(features) = manifest["features"].as_table_like_mut()
    {
        features.insert(FEATURE, value(one_a_line(entries)));
    }
}

/// The version feature of k8s-openapi, other than `latest`, that a manifest names.
fn chosen_version(manifest: &DocumentMut) -> Option<&str> {
    let in_feature = strings_at(manifest, &["features", FEATURE]);
    let in_dependencies = ["dependencies", "dev-dependencies"]
        .map(|section| strings_at(manifest, &[section, "k8s-openapi", "features"]));
    (in_feature.into_iter().filter_map(|entry| entry.strip_prefix("k8s-openapi/")))
        .chain(in_dependencies.into_iter().flatten())
        .find(|feature| feature.starts_with("v1_") || *feature == "earliest")
}

/// Returns nothing if there is no such dependency.
fn is_optional(manifest: &DocumentMut, name: &str) -> Option<bool> {
    let dependency = manifest.get("dependencies")?.get(name)?;
    Some(dependency.get("optional").and_then(Item::as_bool) == Some(true))
}

fn strings_at<'a>(manifest: &'a DocumentMut, keys: &[&str]) -> Vec<&'a str> {
    let list = keys.iter().try_fold(manifest.as_item(), |item, key| item.get(key));
    list.map(strings).unwrap_or_default()
}
