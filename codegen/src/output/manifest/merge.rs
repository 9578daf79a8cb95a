//! Brings a manifest that the user has edited up to date, and keeps their edits.
//!
//! It is compared with the fresh manifest that an unedited one would be replaced by. What the code
//! needs and it lacks is added. Only these parts are also changed or removed, because the crate cannot build unless
//! they follow the settings and the workspace: the source and release of the runtime, the release of kube, the way of
//! choosing a Kubernetes version, the list of kinds, the crates of the groups, and the webhook's program. The list of sources is kept up to date too.

use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike, TomlError, Value, value};

use super::{ALL_KINDS, SOURCES, VERSION_FEATURE, groups};
use super::{at, at_mut, remove, remove_strings, set_sources, strings};
use crate::output::copy::{self, RUNTIME};
use crate::output::{cargo, webhook};

/// The new text of an edited manifest. `was_generated` tells whether the last run wrote a file.
pub(in crate::output) fn merge(
    edited: &str,
    fresh: &str,
    was_generated: impl Fn(&str) -> bool,
) -> Result<String, TomlError> {
    let (mut document, fresh): (DocumentMut, DocumentMut) = (edited.parse()?, fresh.parse()?);
    let before = document.to_string();
    let (manifest, wanted) = (document.as_item_mut(), fresh.as_item());
    let is_member = |manifest| at(manifest, &["features", VERSION_FEATURE]).is_some();
    match (is_member(manifest), is_member(wanted)) {
        (false, true) => join_workspace(manifest),
        (true, false) => leave_workspace(manifest, wanted),
        _ => {}
    }
    groups::follow(manifest, wanted, &was_generated);
    add_dependencies(manifest, wanted);
    add_features(manifest, wanted);
    follow_runtime(manifest, wanted);
    follow_kube(manifest, wanted);
    follow_sources(manifest, wanted);
    webhook::merge_manifest(manifest, wanted, was_generated);
    // toml_edit rewrites line endings, so an unchanged manifest is returned as it came.
    let after = document.to_string();
    Ok(match after == before {
        true => edited.to_owned(),
        false if edited.contains("\r\n") => after.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => after,
    })
}

/// Removes our own choice of `latest`. A version that the user has put in its place stays.
fn join_workspace(manifest: &mut Item) {
    // In a member cargo ignores this line, with a warning.
    if at(manifest, &["package", "resolver"]).and_then(Item::as_str) == Some("1") {
        remove(manifest, &["package"], "resolver");
    }
    if strings(manifest, &["dev-dependencies", "k8s-openapi", "features"]) == ["latest"] {
        remove(manifest, &["dev-dependencies"], "k8s-openapi");
        remove_if_empty(manifest, "dev-dependencies");
    }
    remove_strings(manifest, &["features", webhook::FEATURE], |it| it == "k8s-openapi/latest");
}

/// Goes back to choosing a version as a crate that is built alone does.
fn leave_workspace(manifest: &mut Item, wanted: &Item) {
    remove(manifest, &["features"], VERSION_FEATURE);
    for feature in ["default", webhook::FEATURE] {
        remove_strings(manifest, &["features", feature], |entry| entry == VERSION_FEATURE);
    }
    add_if_missing(manifest, wanted, "package", "resolver");
    add_if_missing(manifest, wanted, "dev-dependencies", "k8s-openapi");
}

/// The fresh manifest's other dependencies are only for the user's code, so they may stay deleted.
fn add_dependencies(manifest: &mut Item, wanted: &Item) {
    for name in [RUNTIME, "k8s-openapi"] {
        add_if_missing(manifest, wanted, "dependencies", name);
    }
    let path = ["dependencies", RUNTIME, "features"];
    let (present, mut missing) = (strings(manifest, &path), strings(wanted, &path));
    missing.retain(|feature| !present.contains(feature));
    if !missing.is_empty()
        && let Some(entry) = runtime_entry(manifest)
        && let Some(list) = entry.entry("features").or_insert(value(Array::new())).as_array_mut()
    {
        list.extend(missing);
        tidy_runtime_entry(manifest);
    }
}

fn add_features(manifest: &mut Item, wanted: &Item) {
    let defaults = strings(wanted, &["features", "default"]);
    for name in keys(wanted, "features") {
        let path = ["features", name];
        if add_if_missing(manifest, wanted, "features", name) {
            // Only a new feature is made a default: the user may have taken an old one out.
            if defaults.contains(&name)
                && !strings(manifest, &["features", "default"]).contains(&name)
                && let Some(Item::Value(Value::Array(list))) =
                    at_mut(manifest, &["features", "default"])
            {
                list.push(name);
            }
        } else if [ALL_KINDS, VERSION_FEATURE].contains(&name)
            && strings(manifest, &path) != strings(wanted, &path)
            && let Some((present, entry)) = at_mut(manifest, &path).zip(at(wanted, &path))
        {
            *present = entry.clone();
        }
    }
}

/// Points the dependency on the runtime at this release, in the place that the settings name.
fn follow_runtime(manifest: &mut Item, wanted: &Item) {
    let text =
        |item: &Item, key| at(item, &["dependencies", RUNTIME, key])?.as_str().map(String::from);
    let is_copy = text(manifest, "package").is_some_and(|package| copy::is_copy(&package));
    let is_inherited = at(manifest, &["dependencies", RUNTIME, "workspace"]).is_some();
    // With `runtime = "crate"`, a source that the user has added stands in for the registry.
    let names_source = text(wanted, "path").or(text(wanted, "git")).is_some();
    let mut changes = Vec::from_iter((!is_inherited).then_some("version"));
    changes.extend((!is_inherited).then_some("package"));
    if !is_inherited && (names_source || is_copy) {
        changes.extend(["path", "git"]);
        if text(manifest, "git") != text(wanted, "git") {
            changes.extend(["branch", "rev", "tag"]);
        }
    }
    changes.retain(|key| text(manifest, key) != text(wanted, key));
    if !changes.is_empty()
        && let Some(entry) = runtime_entry(manifest)
    {
        for key in changes {
            match text(wanted, key) {
                Some(text) => entry.insert(key, value(text)),
                None => entry.remove(key),
            };
        }
        tidy_runtime_entry(manifest);
    }
}

/// Names the sources' versions. A list that a formatter has only laid out in another way stays.
fn follow_sources(manifest: &mut Item, wanted: &Item) {
    let values =
        |item| at(item, &SOURCES)?.as_array()?.to_string().trim().parse::<toml::Value>().ok();
    if values(manifest) != values(wanted) {
        set_sources(manifest, at(wanted, &SOURCES).and_then(Item::as_array).cloned());
    }
}

/// Moves kube and k8s-openapi to the output's release. A later version of that release stays.
fn follow_kube(manifest: &mut Item, wanted: &Item) {
    let version = |entry: &Item| entry.get("version").unwrap_or(entry).as_str().map(str::to_owned);
    let kube_packages = cargo::KUBE_PACKAGES.map(|name| (name, "kube"));
    for (name, like) in kube_packages.into_iter().chain([("k8s-openapi", "k8s-openapi")]) {
        let Some(series) = at(wanted, &["dependencies", like]).and_then(version) else { continue };
        for section in ["dependencies", "dev-dependencies"] {
            if let Some(entry) = at_mut(manifest, &[section, name])
                && version(entry).is_some_and(|present| !cargo::allows(&present, &series))
            {
                copy::set_version(entry, &series);
            }
        }
    }
}

/// The dependency on the runtime as a table. One that is only a version is made into one.
fn runtime_entry(manifest: &mut Item) -> Option<&mut dyn TableLike> {
    let entry = at_mut(manifest, &["dependencies", RUNTIME])?;
    if let Item::Value(version @ Value::String(_)) = entry {
        let decor = version.decor().clone();
        *version = InlineTable::from_iter([("version", version.as_str()?)]).into();
        *version.decor_mut() = decor;
    }
    entry.as_table_like_mut()
}

/// Spaces that entry evenly again after keys have come or gone.
fn tidy_runtime_entry(manifest: &mut Item) {
    if let Some(Item::Value(Value::InlineTable(entry))) =
        at_mut(manifest, &["dependencies", RUNTIME])
    {
        entry.fmt();
    }
}

/// Copies an entry from `wanted`, with its comment. Returns whether it was missing.
pub(super) fn add_if_missing(
    manifest: &mut Item,
    wanted: &Item,
    section: &str,
    name: &str,
) -> bool {
    let source = wanted.get(section).and_then(Item::as_table).and_then(|it| it.get_key_value(name));
    let (Some((key, entry)), None) = (source, at(manifest, &[section, name])) else { return false };
    match manifest[section].or_insert(toml_edit::table()) {
        Item::Table(table) if !table.is_dotted() => table.insert_formatted(key, entry.clone()),
        // No comment can stand within an inline table.
        other => other.as_table_like_mut().and_then(|table| table.insert(name, entry.clone())),
    };
    true
}

fn remove_if_empty(manifest: &mut Item, section: &str) {
    if keys(manifest, section).is_empty() {
        remove(manifest, &[], section);
    }
}

pub(super) fn keys<'a>(manifest: &'a Item, section: &str) -> Vec<&'a str> {
    let table = manifest.get(section).and_then(Item::as_table_like);
    table.into_iter().flat_map(|table| table.iter().map(|(key, _)| key)).collect()
}
