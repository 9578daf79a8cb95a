//! The generated crate's `Cargo.toml`.

use std::collections::BTreeSet;

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, TomlError, Value, value};

use super::{File, Ownership, embedded, runtime, webhook};
use crate::model::Model;
use crate::{Runtime, Settings};

/// How the template begins. It tells our manifest from a stranger's where the record is lost.
pub(super) const HEADING: &str = "# Written by crdsmith";

pub(super) fn dependencies(settings: &Settings, features: &BTreeSet<&'static str>) -> Table {
    let mut runtime = InlineTable::from_iter(match &settings.runtime {
        Runtime::Copy if settings.copies_runtime() => vec![
            ("package", format!("{}-crdsmith-runtime", settings.crate_name())),
            ("path", runtime::FOLDER.to_owned()),
        ],
        Runtime::Copy | Runtime::Crate => vec![],
        Runtime::Path(path) => vec![("path", path.clone())],
        Runtime::Git(url) => vec![("git", url.clone())],
    });
    // Cargo packages a crate only if each of its dependencies has a version.
    runtime.insert("version", concat!("=", env!("CARGO_PKG_VERSION")).into());
    runtime.insert("default-features", false.into());
    runtime.insert("features", Array::from_iter(features.iter().copied()).into());
    let mut table = Table::from_iter([("crdsmith-runtime", runtime)]);
    let all = ["k8s-openapi", "kube", "serde", "serde_json"];
    for name in if settings.layout == crate::Layout::Crate { &all[..] } else { &all[..1] } {
        table[name] = runtime::manifest("runtime")["dependencies"][name].clone();
    }
    table
}

pub(super) fn file(model: &Model<'_>, dependencies: Table) -> File {
    let k8s_openapi = dependencies["k8s-openapi"].as_str().unwrap_or_default();
    let values = [
        ("name", model.settings.crate_name()),
        ("rust-version", env!("CARGO_PKG_RUST_VERSION")),
        ("k8s-openapi", k8s_openapi),
        ("dependencies", &dependencies.to_string()),
    ];
    let mut manifest: DocumentMut =
        embedded::template("manifest.toml", &values).parse().expect("the template is TOML");
    let features: Vec<_> = model.units.iter().filter_map(|unit| unit.feature.as_deref()).collect();
    if !features.is_empty() {
        let all = one_a_line(features.iter().copied());
        let mut table =
            Table::from_iter([("default", Array::from_iter(["all-kinds"])), ("all-kinds", all)]);
        table.extend(features.into_iter().map(|feature| (feature, Array::new())));
        manifest["features"] = table.into();
    }
    if model.settings.webhook.is_some() {
        webhook::extend_manifest(&mut manifest, model.settings);
    }
    File {
        path: "Cargo.toml".to_owned(),
        text: manifest.to_string(),
        ownership: Ownership::Manifest,
    }
}

pub(super) fn one_a_line(entries: impl IntoIterator<Item = impl Into<Value>>) -> Array {
    let mut list = Array::from_iter(entries);
    list.iter_mut().for_each(|entry| entry.decor_mut().set_prefix("\n    "));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
    list
}

/// Adds to an edited manifest what the code now needs and it lacks. Nothing else changes, except
/// `all-kinds`, which has to list the kinds that exist, and the entries for the webhook.
/// `was_generated` tells whether the last run wrote a file.
pub(super) fn merge(
    edited: &str,
    fresh: &str,
    was_generated: impl Fn(&str) -> bool,
) -> Result<String, TomlError> {
    let (mut manifest, fresh): (DocumentMut, DocumentMut) = (edited.parse()?, fresh.parse()?);
    let before = manifest.to_string();
    for section in ["dependencies", "features"] {
        let Some(wanted) = fresh.get(section).and_then(Item::as_table) else { continue };
        let Some(present) =
            manifest.entry(section).or_insert(toml_edit::table()).as_table_like_mut()
        else {
            continue;
        };
        for (name, entry) in wanted {
            match present.get_mut(name) {
                None => drop(present.insert(name, entry.clone())),
                Some(existing) if section == "dependencies" => add_features(existing, entry),
                Some(existing) if name == "all-kinds" && strings(existing) != strings(entry) => {
                    *existing = entry.clone()
                }
                Some(_) => {}
            }
        }
    }
    webhook::merge_manifest(&mut manifest, &fresh, was_generated);
    // toml_edit rewrites line endings, so an unchanged manifest is returned as it came.
    let after = manifest.to_string();
    Ok(if after == before { edited.to_owned() } else { after })
}

pub(super) fn strings(list: &Item) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn add_features(dependency: &mut Item, wanted: &Item) {
    let present = dependency.get("features").map(strings).unwrap_or_default();
    let mut missing = wanted.get("features").map(strings).unwrap_or_default();
    missing.retain(|feature| !present.contains(feature));
    if missing.is_empty() {
        return;
    }
    if let Item::Value(version @ Value::String(_)) = dependency {
        let decor = version.decor().clone();
        *version =
            InlineTable::from_iter([("version", version.as_str().unwrap_or_default())]).into();
        *version.decor_mut() = decor;
    }
    let table: Option<&mut dyn TableLike> = dependency.as_table_like_mut();
    if let Some(features) = table
        .and_then(|table| table.entry("features").or_insert(value(Array::new())).as_array_mut())
    {
        features.extend(missing);
    }
}
