//! The manifests of a split output: those of the groups, and the facade's entries for them.
//!
//! The user edits only the facade's manifest. A group's is made from that on each run, and so has the
//! same version, licence and runtime, and each dependency that is not optional.

use std::path::Path;

use toml_edit::{Array, DocumentMut, InlineTable, Item, Value, value};

use super::merge::{add_if_missing, keys, merge};
use super::{VERSION_FEATURE, at, at_mut, remove, remove_strings, strings};
use crate::output::copy::RUNTIME;
use crate::output::group_crates::{FOLDER, GroupCrate};
use crate::output::{File, MARKER, Ownership, Package, embedded, paths, site::Site};

/// The keys of `[package]` that a group's crate shares with the facade.
const SHARED_KEYS: [&str; 10] = [
    "version",
    "edition",
    "rust-version",
    "resolver",
    "license",
    "license-file",
    "authors",
    "repository",
    "homepage",
    "publish",
];

/// Makes each group's crate an optional dependency of a fresh facade.
pub(super) fn add_to_facade(manifest: &mut DocumentMut, package: &Package, site: &Site) {
    let fresh_version = manifest["package"]["version"].as_str().unwrap_or_default();
    // The groups of one run only work together, since the facade calls their hidden items.
    let version = format!("={}", version_on_disk(site).unwrap_or(fresh_version));
    for group in &package.group_crates {
        let mut entry =
            InlineTable::from_iter([("path", group.folder()), ("version", version.clone())]);
        entry.insert("optional", true.into());
        entry.insert("default-features", false.into());
        manifest["dependencies"][&group.package] = value(entry);
        manifest["features"][&group.feature] =
            value(Array::from_iter([format!("dep:{}", group.package)]));
    }
}

/// The version that the user has given the facade, which its workspace may hold.
fn version_on_disk(site: &Site) -> Option<&str> {
    let own = site.host.as_ref()?.get(&["package", "version"])?;
    let root = site.workspace.as_ref().map(|(workspace, _)| &workspace.root).or(site.host.as_ref());
    own.as_str().or_else(|| root?.get(&["workspace", "package", "version"])?.as_str())
}

/// Gives an edited facade the groups of a fresh one, and removes those that are no longer generated.
pub(super) fn follow(manifest: &mut Item, wanted: &Item, was_generated: &dyn Fn(&str) -> bool) {
    let groups_of = |manifest: &Item| {
        let folder = |name: &str| at(manifest, &["dependencies", name, "path"])?.as_str();
        let names = keys(manifest, "dependencies").into_iter();
        let groups = names.filter_map(|name| {
            Some((
                name.to_owned(),
                folder(name)?.strip_prefix(FOLDER)?.strip_prefix('/')?.to_owned(),
            ))
        });
        Vec::from_iter(groups)
    };
    let current = groups_of(wanted);
    for stale @ (name, feature) in &groups_of(manifest) {
        if !current.contains(stale) && was_generated(&format!("{FOLDER}/{feature}/Cargo.toml")) {
            remove(manifest, &["dependencies"], name);
            // A renamed facade keeps its features, with the user's uses of them.
            if let Some(fresh) = at(wanted, &["features", feature]) {
                manifest["features"][feature] = fresh.clone();
                continue;
            }
            remove(manifest, &["features"], feature);
            for list in Vec::from_iter(keys(manifest, "features").into_iter().map(str::to_owned)) {
                remove_strings(manifest, &["features", &list], |entry| entry == feature);
            }
        }
    }
    for (name, _) in &current {
        add_if_missing(manifest, wanted, "dependencies", name);
        let path = ["dependencies", name, "version"];
        if let Some((present, fresh)) = at_mut(manifest, &path).zip(at(wanted, &path))
            && present.as_str() != fresh.as_str()
        {
            *present = fresh.clone();
        }
    }
}

/// The manifest of each group's crate. `fresh` is the facade's, as it is until the user edits it.
pub(in crate::output) fn files(package: &Package, site: &Site, fresh: &str) -> Vec<File> {
    if package.group_crates.is_empty() {
        return Vec::new();
    }
    let edited = site.host.as_ref().and_then(|host| merge(&host.text, fresh, |_| false).ok());
    let facade: DocumentMut =
        edited.as_deref().unwrap_or(fresh).parse().expect("it was printed as TOML");
    let file = |group: &GroupCrate| File {
        path: format!("{}/Cargo.toml", group.folder()),
        text: manifest(group, facade.as_item(), package, &site.out).to_string(),
        ownership: Ownership::Generated,
    };
    package.group_crates.iter().map(file).collect()
}

fn manifest(group: &GroupCrate, facade: &Item, package: &Package, out: &Path) -> DocumentMut {
    let values = [("marker", MARKER), ("name", &group.package), ("facade", &package.name)];
    let mut manifest: DocumentMut =
        embedded::template("group-manifest.toml", &values).parse().expect("the template is TOML");
    manifest["package"]["description"] =
        value(format!("The Kubernetes custom resources of {}", group.group));
    let copy_of = |section: &str, key: &str| {
        let mut entry = at(facade, &[section, key])?.clone().into_value().ok()?;
        entry.decor_mut().clear();
        let path = match &mut entry {
            Value::InlineTable(table) => table.get_mut("path"),
            text if key == "license-file" => Some(text),
            _ => None,
        };
        if let Some(path) = path
            && let Some(relative) = path.as_str().map(Path::new).filter(|it| it.is_relative())
        {
            *path = paths::relative(&out.join(relative), &out.join(group.folder())).into();
        }
        if let Value::InlineTable(table) = &mut entry {
            table.set_dotted(false);
            table.fmt();
        }
        Some(entry)
    };
    let mut inherit = |section: &str, key: &str| {
        if let Some(entry) = copy_of(section, key) {
            manifest[section].or_insert(toml_edit::table())[key] = value(entry);
        }
    };
    SHARED_KEYS.iter().for_each(|key| inherit("package", key));
    for name in keys(facade, "dependencies") {
        let is_group = package.group_crates.iter().any(|it| it.package == name);
        // Only the facade has the feature that turns an optional one on.
        let optional = at(facade, &["dependencies", name, "optional"]).and_then(Item::as_bool);
        if !is_group && optional != Some(true) {
            inherit("dependencies", name);
        }
    }
    // Cargo builds the crate by itself to publish it, and k8s-openapi then needs a version.
    inherit("dev-dependencies", "k8s-openapi");
    inherit("features", VERSION_FEATURE);
    if !strings(facade, &["features", VERSION_FEATURE]).is_empty()
        && strings(facade, &["features", "default"]).contains(&VERSION_FEATURE)
    {
        manifest["features"]["default"] = value(Array::from_iter([VERSION_FEATURE]));
    }
    if let Some(features) = at_mut(manifest.as_item_mut(), &["dependencies", RUNTIME, "features"]) {
        *features = value(Array::from_iter(group.runtime_features.iter().copied()));
    }
    if let Some(Item::Value(Value::InlineTable(runtime))) =
        at_mut(manifest.as_item_mut(), &["dependencies", RUNTIME])
    {
        runtime.fmt();
    }
    manifest
}
