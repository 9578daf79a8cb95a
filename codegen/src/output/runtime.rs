//! Works out which parts of the runtime the code needs, and copies them.

use std::collections::BTreeSet;

use quote::ToTokens;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, Value};

use super::{File, embedded, print};

/// A set of the runtime's cargo features.
pub(super) struct Parts {
    manifest: DocumentMut,
    /// Those that the code uses itself.
    pub requested: Vec<&'static str>,
    /// Those, and every entry that they turn on: features, `dep:name` and `name/feature`.
    enabled: BTreeSet<String>,
    /// One more, which a copy keeps behind a feature of the same name.
    optional: Option<&'static str>,
}

fn manifest() -> DocumentMut {
    let text = embedded::file("runtime-manifest.toml").unwrap_or_default();
    text.parse().expect("cargo has read this manifest")
}

fn enabled_by<'a>(manifest: &'a DocumentMut, mut waiting: Vec<&'a str>) -> BTreeSet<String> {
    let mut enabled = BTreeSet::new();
    while let Some(entry) = waiting.pop() {
        if enabled.insert(entry.to_owned()) {
            let implied = manifest["features"].get(entry).and_then(Item::as_array);
            waiting.extend(implied.into_iter().flatten().filter_map(Value::as_str));
        }
    }
    enabled
}

/// Some features of the runtime crate, and all that they turn on.
#[cfg(feature = "cli")]
pub(crate) fn runtime_features_enabled_by(features: &[&str]) -> BTreeSet<String> {
    enabled_by(&manifest(), features.to_vec())
}

impl Parts {
    pub fn resolve(requested: &BTreeSet<&'static str>, optional: Option<&'static str>) -> Self {
        let manifest = manifest();
        let enabled = enabled_by(&manifest, requested.iter().copied().collect());
        Self { requested: requested.iter().copied().collect(), enabled, optional, manifest }
    }

    /// The entries of one of the runtime's features.
    pub fn implied_by(&self, feature: &str) -> impl Iterator<Item = &str> {
        let entries = self.manifest["features"][feature].as_array();
        entries.into_iter().flatten().filter_map(Value::as_str)
    }

    /// How the runtime declares one of its dependencies.
    pub fn declaration(&self, dependency: &str) -> Item {
        self.manifest["dependencies"][dependency].clone()
    }

    /// The version that the runtime requires of one of its dependencies.
    pub fn version_of(&self, dependency: &str) -> &str {
        let entry = &self.manifest["dependencies"][dependency];
        entry.get("version").unwrap_or(entry).as_str().unwrap_or_default()
    }

    /// The dependencies of a copy of these parts.
    pub fn dependencies(&self) -> Table {
        let mut dependencies = Table::new();
        for (name, entry) in self.manifest["dependencies"].as_table().into_iter().flatten() {
            let mut entry = entry
                .as_inline_table()
                .cloned()
                .unwrap_or_else(|| InlineTable::from_iter([("version", self.version_of(name))]));
            let prefix = format!("{name}/");
            let added: Vec<_> =
                self.enabled.iter().filter_map(|entry| entry.strip_prefix(&prefix)).collect();
            if entry.remove("optional").is_some()
                && added.is_empty()
                && !self.enabled.contains(&format!("dep:{name}"))
            {
                continue;
            }
            if !added.is_empty()
                && let Value::Array(features) =
                    entry.entry("features").or_insert(Array::new().into())
            {
                features.extend(added);
            }
            entry.fmt();
            dependencies[name] = if entry.len() == 1 {
                toml_edit::value(self.version_of(name))
            } else {
                entry.into()
            };
        }
        dependencies
    }

    /// The runtime as a module in `folder`.
    pub fn copy(&self, folder: &str) -> Vec<File> {
        let mut files = Vec::new();
        self.copy_index("runtime", "lib.rs", folder, &mut files);
        files
    }

    /// Copies a `lib.rs` or `mod.rs` without the items of other features, and then its modules.
    fn copy_index(&self, module: &str, index: &str, folder: &str, files: &mut Vec<File>) {
        let mut text =
            embedded::file(&format!("{module}/{index}")).expect("the runtime is embedded");
        let mut syntax = syn::parse_file(&text).expect("the runtime compiles");
        let mut has_gates = false;
        syntax.items.retain_mut(|item| {
            let attributes = match item {
                syn::Item::Mod(item) => &mut item.attrs,
                syn::Item::Use(item) => &mut item.attrs,
                _ => return true,
            };
            let is_settled = |attribute: &mut syn::Attribute| {
                gate(attribute).is_some_and(|(feature, _)| self.optional != Some(&feature))
            };
            let gates: Vec<_> = attributes.extract_if(.., is_settled).collect();
            has_gates |= !gates.is_empty();
            gates.iter().filter_map(gate).all(|(feature, on)| self.enabled.contains(&feature) == on)
        });
        if has_gates {
            text = print::file(&syntax);
        }
        files.push(File::rust(format!("{folder}{module}/mod.rs"), &text));
        for item in &syntax.items {
            if let syn::Item::Mod(syn::ItemMod { ident, content: None, .. }) = item {
                let child = format!("{module}/{ident}");
                match embedded::file(&format!("{child}.rs")) {
                    Some(text) => files.push(File::rust(format!("{folder}{child}.rs"), &text)),
                    None => self.copy_index(&child, "mod.rs", folder, files),
                }
            }
        }
    }
}

/// The feature that a `#[cfg]` names, and whether it has to be on or off.
fn gate(attribute: &syn::Attribute) -> Option<(String, bool)> {
    const FORM: &str = "the runtime's gates are `feature = \"name\"`, or `not` of that";
    if !attribute.path().is_ident("cfg") {
        return None;
    }
    let (condition, wanted) = match attribute.parse_args().expect(FORM) {
        syn::Meta::NameValue(condition) => (condition, true),
        not => (not.require_list().and_then(syn::MetaList::parse_args).expect(FORM), false),
    };
    let name: syn::LitStr = syn::parse2(condition.value.to_token_stream()).expect(FORM);
    Some((name.value(), wanted))
}
