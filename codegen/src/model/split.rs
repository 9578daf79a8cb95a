//! `split = "groups"`: a crate for each API group, behind a facade that re-exports them.
//!
//! ```text
//! Cargo.toml, src/               the facade `my-crds`, with a feature for each group
//! groups/storage-example-com/    the crate `my-crds-storage-example-com`
//! ```
//!
//! A program still writes `my_crds::storage_example_com::v1::Bucket`. The facade holds what spans
//! the groups: `AnyResource`, `CONVERSIONS`, the webhook and the user's own module.

use std::collections::{BTreeMap, BTreeSet};

use super::{Kind, Unit};
use crate::{Diagnostics, Layout, Place, Settings};

/// The features that a generated crate can have besides those of its groups.
const OTHER_FEATURES: [&str; 6] =
    ["admission", "all-kinds", "default", "kubernetes-version", "testing", "webhook"];

/// Which part of the output a model describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// All of it, which is not split.
    Whole,
    /// The crate that re-exports the groups. It defines none of their types.
    Facade,
    /// The crate of one group.
    Group,
}

/// The facade's feature for the group with this module, which also names the folder of its crate.
fn feature(group_module: &str) -> String {
    group_module.trim_matches('_').replace('_', "-")
}

/// The name of a group's package, from that of the facade and the group's feature.
pub(crate) fn group_package(facade: &str, feature: &str) -> String {
    format!("{facade}-{feature}")
}

/// The facade's units, which are its groups.
pub(super) fn units(kinds: Vec<Kind<'_>>) -> Vec<Unit<'_>> {
    let mut units = Vec::<Unit<'_>>::new();
    for mut kind in kinds {
        let feature = Some(feature(&kind.group_module));
        kind.resources.iter_mut().for_each(|resource| resource.feature.clone_from(&feature));
        match units.last_mut().filter(|unit| unit.feature == feature) {
            Some(unit) => unit.kinds.push(kind),
            None => units.push(Unit { kinds: vec![kind], tables: Vec::new(), feature }),
        }
    }
    units
}

/// What in a setting's Rust means something in the facade alone, or would make a circle of crates.
///
/// The text is searched and not parsed, since an attribute can have a path inside a string.
fn out_of_reach(rust: &str, crates: &BTreeSet<String>) -> Option<&'static str> {
    let bare = rust.replace(char::is_whitespace, "");
    if bare.starts_with("#[doc=") {
        return None;
    }
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let before_colons = rust.match_indices("::").map(|(at, _)| rust[..at].trim_end());
    let mut roots = before_colons.filter_map(|text| {
        let rest = text.trim_end_matches(is_in_name);
        // `other::name::` is no root, but `::name::` is.
        let is_inner =
            rest.trim_end().strip_suffix("::").is_some_and(|it| it.ends_with(is_in_name));
        (!is_inner).then(|| &text[rest.len()..])
    });
    if roots.any(|name| name == "crate" || crates.contains(name)) {
        return Some(
            "move the item to another crate, and add that crate to the generated Cargo.toml",
        );
    }
    (bare.contains("cfg") && ["(feature=", ",feature="].iter().any(|it| bare.contains(it)))
        .then_some("remove the condition: the crate of a group has none of your features")
}

/// Reports the settings that cannot hold across several crates. `groups` has each group's module.
pub(super) fn check(
    settings: &Settings,
    groups: &BTreeMap<&str, String>,
    diagnostics: &mut Diagnostics,
) {
    if settings.layout != Layout::Crate {
        let error = Place::default().error("`split` needs a crate of its own");
        diagnostics.push(error.help("choose kinds with `include` instead"));
    }
    if settings.kind_features {
        let error = Place::default().error("`split` and `kind-features` cannot be combined");
        diagnostics.push(error.help("remove one: `split` gives each group a feature"));
    }
    let facade = settings.crate_name();
    let packages = groups.values().map(|module| group_package(facade, &feature(module)));
    let crates = packages.chain([facade.to_owned()]).map(|name| name.replace('-', "_")).collect();
    for text in settings.rust() {
        if let Some(help) = out_of_reach(text, &crates) {
            let message = format!("with `split`, the crate of a group cannot reach `{text}`");
            diagnostics.push(text.place().error(message).help(help));
        }
    }
    let mut taken = BTreeSet::from(OTHER_FEATURES.map(str::to_owned));
    for (group, module) in groups.iter().filter(|(_, module)| !taken.insert(feature(module))) {
        let chosen = settings.groups.values().find(|name| name.as_str() == module);
        let place = chosen.map(|name| name.place().clone()).unwrap_or_default();
        let message = format!("the crate already has a feature `{}`", feature(module));
        let help = format!("choose another name for {group:?} under `[groups]`");
        diagnostics.push(place.error(message).help(help));
    }
}
