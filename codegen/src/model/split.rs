//! `split = "groups"`: a crate for each API group, behind a facade that re-exports them.
//!
//! ```text
//! Cargo.toml, src/               the facade `my-crds`, with a feature for each group
//! groups/storage-example-com/    the crate `my-crds-storage-example-com`
//! ```
//!
//! A program still writes `my_crds::storage_example_com::v1::Bucket`. The facade holds what spans
//! the groups: `AnyResource`, `CONVERSIONS`, the webhook and the user's own module.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};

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

/// Every name in the settings' Rust that could be that of a crate.
pub(crate) fn crates_named(settings: &Settings) -> BTreeSet<String> {
    settings.rust().flat_map(|text| identifiers(text.parse().unwrap_or_default())).collect()
}

fn identifiers(tokens: TokenStream) -> Vec<String> {
    let of_token = |token| match token {
        TokenTree::Ident(name) => vec![name.to_string()],
        TokenTree::Group(group) => identifiers(group.stream()),
        TokenTree::Punct(_) | TokenTree::Literal(_) => Vec::new(),
    };
    tokens.into_iter().flat_map(of_token).collect()
}

/// Reports the settings that cannot hold across several crates.
pub(super) fn check(settings: &Settings, diagnostics: &mut Diagnostics) {
    if settings.layout != Layout::Crate {
        let error = Place::default().error("`split` needs a crate of its own");
        diagnostics.push(error.help("choose kinds with `include` instead"));
    }
    if settings.kind_features {
        let error = Place::default().error("`split` and `kind-features` cannot be combined");
        diagnostics.push(error.help("remove one: `split` gives each group a feature"));
    }
    for text in settings.rust().filter(|text| text.replace(' ', "").contains("crate::")) {
        if identifiers(text.parse().unwrap_or_default()).iter().any(|name| name == "crate") {
            let message = format!("with `split`, the crate of a group cannot reach `{text}`");
            diagnostics.push(text.place().error(message).help(
                "move the item to another crate, and add that crate to the generated Cargo.toml",
            ));
        }
    }
    let mut taken = BTreeSet::from(OTHER_FEATURES.map(str::to_owned));
    for module in settings.groups.values().filter(|module| !taken.insert(feature(module))) {
        let message = format!("the crate already has a feature `{}`", feature(module));
        diagnostics.push(module.place().error(message).help("choose another name for the group"));
    }
}
