//! The generated crate's `Cargo.toml`, and the dependencies that a module needs of its package.

mod groups;
mod merge;

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, Value, value};

pub(super) use self::groups::files as group_files;
pub(super) use self::merge::merge;
use super::copy::{self, RELEASE, RUNTIME};
use super::site::Site;
use super::{File, Ownership, Package, embedded, paths, provenance, webhook};
use crate::Layout;

/// How the template begins. It tells our manifest from a stranger's where the record is lost.
pub(super) const HEADING: &str = "# Written by crdsmith";

/// The feature by which a member of a workspace turns on the workspace's Kubernetes version.
/// It is a default feature, and not part of a dependency, so that other programs can decline it.
pub(super) const VERSION_FEATURE: &str = "kubernetes-version";

/// The feature that lists the features of the kinds.
pub(super) const ALL_KINDS: &str = "all-kinds";

/// The features of the runtime that only a user's own code needs. The crate passes them on, so that
/// its dependents need not name the runtime, whose package and path vary.
const PASSED_ON: [(&str, &str); 2] = [
    ("admission", "Your own mutating and validating webhooks: `runtime::admission`."),
    ("testing", "A real API server for tests: `runtime::testing`. Turn it on as a dev-dependency."),
];

/// What generated code needs under `[dependencies]`.
pub(super) fn dependencies(package: &Package, site: &Site) -> Table {
    let kube = site.kube;
    let mut source = Vec::new();
    if let Some(copy) = &site.copy {
        source.push(("package", copy.package()));
        source.push(("path", paths::relative(&copy.folder, site.manifest_folder(package))));
    } else {
        let folder = kube.runtime_folder();
        source.extend(folder.as_ref().map(|_| ("package", kube.runtime_package())));
        source.extend(package.runtime.dependency_source().map(|(key, place)| match &folder {
            Some(folder) if key == "path" && !std::path::Path::new(&place).ends_with(folder) => {
                (key, format!("{}/{folder}", place.trim_end_matches('/')))
            }
            _ => (key, place),
        }));
    }
    let mut runtime = InlineTable::from_iter(source);
    // Generated code calls the runtime's internals, which may change in any release.
    runtime.insert("version", format!("={RELEASE}").into());
    runtime.insert("default-features", false.into());
    let mut features = Array::from_iter(package.runtime_features.clone());
    features.extend(site.passes_version_to_copy(package).then_some(VERSION_FEATURE));
    runtime.insert("features", features.into());
    let mut table = Table::from_iter([(RUNTIME, runtime)]);
    // Generated code reaches these through the runtime. They are here for the user's own code, and
    // for the types that settings put in place of ours, which are most often k8s-openapi's.
    let for_users: &[&str] = match package.layout == Layout::Crate {
        true => &["k8s-openapi", "kube", "serde", "serde_json"],
        false => &["k8s-openapi"],
    };
    table.extend(for_users.iter().map(|name| (*name, copy::declaration(name, kube))));
    table
}

/// The manifest as it is until the user edits it.
pub(super) fn file(package: &Package, site: &Site) -> File {
    let values = [
        ("name", package.name.as_str()),
        ("rust-version", env!("CARGO_PKG_RUST_VERSION")),
        ("k8s-openapi", site.kube.k8s_openapi()),
        ("dependencies", &dependencies(package, site).to_string()),
    ];
    let mut manifest: DocumentMut =
        embedded::template("manifest.toml", &values).parse().expect("the template is TOML");
    let (mut defaults, mut features) = (Array::new(), Table::new());
    features["default"] = value(Array::new());

    // The template chooses a Kubernetes version in the way that works outside a workspace.
    if let Some((_, choice)) = &site.workspace {
        // Cargo would also choose the dependencies of the whole workspace by our `rust-version`.
        for key in ["resolver", "rust-version"] {
            remove(manifest.as_item_mut(), &["package"], key);
        }
        manifest.remove("dev-dependencies");
        let source = match site.copy {
            Some(_) => format!("{RUNTIME}/{VERSION_FEATURE}"),
            None => format!("k8s-openapi/{}", choice.feature),
        };
        defaults.push(VERSION_FEATURE);
        features[VERSION_FEATURE] = value(Array::from_iter([source]));
        if let Some(mut key) = features.key_mut(VERSION_FEATURE) {
            key.leaf_decor_mut().set_prefix(
                "# Builds k8s-openapi for the workspace's Kubernetes version. Regenerating keeps it in step.\n",
            );
        }
    }
    if !package.kind_features.is_empty() {
        defaults.push(ALL_KINDS);
        features[ALL_KINDS] = value(one_a_line(&package.kind_features));
        features.extend(package.kind_features.iter().map(|feature| (feature, Array::new())));
    }
    for (name, purpose) in PASSED_ON {
        features[name] = value(Array::from_iter([format!("{RUNTIME}/{name}")]));
        if let Some(mut key) = features.key_mut(name) {
            key.leaf_decor_mut().set_prefix(format!("# {purpose}\n"));
        }
    }
    if defaults.is_empty() {
        features.remove("default");
    } else {
        features["default"] = value(defaults);
    }
    manifest["features"] = features.into();
    groups::add_to_facade(&mut manifest, package, site);
    set_sources(manifest.as_item_mut(), provenance::metadata(&package.pins));
    if package.has_webhook {
        webhook::extend_manifest(&mut manifest, &package.name);
    }
    File {
        path: "Cargo.toml".to_owned(),
        text: manifest.to_string(),
        ownership: Ownership::Manifest,
    }
}

/// Where the manifest names the sources of the CRDs.
const SOURCES: [&str; 4] = ["package", "metadata", "crdsmith", "sources"];

/// Sets or removes the list of sources.
fn set_sources(manifest: &mut Item, sources: Option<Array>) {
    let [tables @ .., key] = SOURCES;
    let Some(sources) = sources else { return drop(remove(manifest, &tables, key)) };
    let table = tables.iter().try_fold(manifest, |parent, key| {
        let mut table = Table::new();
        table.set_implicit(true);
        // Nothing can be added to a `metadata` that the user has made a string.
        Some(parent.as_table_like_mut()?.entry(key).or_insert(table.into()))
    });
    // Unlike an insertion, this keeps a comment above the key.
    if let Some(table) = table.and_then(Item::as_table_like_mut) {
        *table.entry(key).or_insert(Item::None) = value(sources);
    }
}

/// A list that is printed with one entry on each line.
pub(super) fn one_a_line(entries: impl IntoIterator<Item = impl Into<Value>>) -> Array {
    let mut list = Array::from_iter(entries);
    list.iter_mut().for_each(|entry| entry.decor_mut().set_prefix("\n    "));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
    list
}

/// The item under a chain of keys.
pub(super) fn at<'a>(item: &'a Item, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(item, |item, key| item.get(key))
}

/// The same, to change. Unlike `Item::get_mut`, this never makes a table that is missing.
pub(super) fn at_mut<'a>(item: &'a mut Item, keys: &[&str]) -> Option<&'a mut Item> {
    keys.iter().try_fold(item, |item, key| item.as_table_like_mut()?.get_mut(key))
}

/// The strings of the list under a chain of keys.
pub(super) fn strings<'a>(item: &'a Item, keys: &[&str]) -> Vec<&'a str> {
    let list = at(item, keys).and_then(Item::as_array);
    list.into_iter().flatten().filter_map(Value::as_str).collect()
}

/// Removes the strings that `is_unwanted` picks from the list under a chain of keys.
fn remove_strings(item: &mut Item, keys: &[&str], is_unwanted: impl Fn(&str) -> bool) {
    let Some(list) = at_mut(item, keys).and_then(Item::as_array_mut) else { return };
    let first_decor = list.get(0).map(|entry| entry.decor().clone());
    list.retain(|entry| !entry.as_str().is_some_and(&is_unwanted));
    // The first entry is spaced differently from the rest.
    if let Some((entry, decor)) = list.get_mut(0).zip(first_decor) {
        *entry.decor_mut() = decor;
    }
}

/// Removes the entry `key` from the table under a chain of keys.
fn remove(item: &mut Item, keys: &[&str], key: &str) -> Option<Item> {
    at_mut(item, keys)?.as_table_like_mut()?.remove(key)
}
