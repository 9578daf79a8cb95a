//! The webhook's entries in `Cargo.toml`. They sit behind a feature, so that neither the server's
//! dependencies nor its choice of a Kubernetes version falls on users of the library.

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};

use super::{FEATURE, PROGRAM_FILE, program_name};
use crate::output::cargo::is_version_feature;
use crate::output::copy::RUNTIME;
use crate::output::manifest::{ALL_KINDS, VERSION_FEATURE, at, at_mut, one_a_line, strings};

/// Outside a workspace the program needs some version, and any will do: it reads plain JSON.
const ANY_VERSION: &str = "k8s-openapi/latest";

/// Adds the program and its feature to a fresh manifest that has its other features.
pub(in crate::output) fn extend_manifest(manifest: &mut DocumentMut, crate_name: &str) {
    let declared = |name| at(manifest.as_item(), &["features", name]).map(|_| name);
    let server = format!("{RUNTIME}/{FEATURE}");
    let version = declared(VERSION_FEATURE).unwrap_or(ANY_VERSION);
    let needs =
        one_a_line([Some(&*server), declared(ALL_KINDS), Some(version)].into_iter().flatten());
    manifest.entry("features").or_insert(toml_edit::table())[FEATURE] = value(needs);

    let program = Table::from_iter([
        ("name", value(program_name(crate_name))),
        ("path", value(PROGRAM_FILE)),
        ("required-features", value(Array::from_iter([FEATURE]))),
    ]);
    manifest["bin"] = ArrayOfTables::from_iter([program]).into();
}

/// Fits the program into an edited manifest that has been given the missing dependencies and
/// features of a fresh one, or takes it out if the fresh one has none.
pub(in crate::output) fn merge_manifest(
    manifest: &mut Item,
    fresh: &Item,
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

fn set_program(manifest: &mut Item, wanted: Option<&Table>) {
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

fn merge_feature(manifest: &mut Item, fresh: &Item) {
    let snapshot = manifest.clone();
    let present = strings(&snapshot, &["features", FEATURE]);
    let mut entries = present.clone();
    let wanted = strings(fresh, &["features", FEATURE]);
    entries.extend(wanted.into_iter().filter(|entry| !present.contains(entry)));

    // k8s-openapi refuses two versions, so one that the user has chosen takes the place of ours.
    let chosen = chosen_version(&snapshot).map(|version| format!("k8s-openapi/{version}"));
    if let Some(chosen) = chosen.as_ref().filter(|_| entries.contains(&ANY_VERSION)) {
        entries.retain(|entry| *entry != ANY_VERSION);
        if !entries.contains(&chosen.as_str()) {
            entries.push(chosen);
        }
    }
    if entries != present
        && let Some(feature) = at_mut(manifest, &["features", FEATURE])
    {
        *feature = value(one_a_line(entries));
    }
}

/// The version feature of k8s-openapi, other than `latest`, that a manifest names.
fn chosen_version(manifest: &Item) -> Option<&str> {
    let in_feature = strings(manifest, &["features", FEATURE]);
    let in_dependencies = ["dependencies", "dev-dependencies"]
        .map(|section| strings(manifest, &[section, "k8s-openapi", "features"]));
    (in_feature.into_iter().filter_map(|entry| entry.strip_prefix("k8s-openapi/")))
        .chain(in_dependencies.into_iter().flatten())
        .find(|feature| is_version_feature(feature) && *feature != "latest")
}
