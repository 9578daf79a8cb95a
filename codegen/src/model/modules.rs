//! Names the modules of groups, versions and kinds.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_compiler::schema::Crd;

use super::names::{Style, is_identifier};
use crate::{Diagnostics, Settings};

/// The other modules at the root of the output.
const ROOT_MODULES: &[&str] = &[
    "any_resource",
    "bin",
    "conversions",
    "handwritten",
    "lib",
    "main",
    "prelude",
    "runtime",
    super::SHARED,
    "tables",
];

/// The module of each group.
pub(super) fn group_modules<'a>(
    crds: &'a [Crd],
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<&'a str, String> {
    let mut groups: BTreeSet<_> = crds.iter().map(|crd| crd.group.as_str()).collect();
    let mut modules = BTreeMap::new();
    let mut taken = ROOT_MODULES.to_vec();
    for (group, name) in &settings.groups {
        let text = name.as_str();
        if !is_identifier(text) || Style::Module.plain(text) != text || taken.contains(&text) {
            let error =
                name.place().error(format!("`{name}` cannot be the name of a group's module"));
            diagnostics.push(error.help("choose a snake_case name that no other module has"));
        }
        taken.push(text);
        match groups.take(group.as_str()) {
            Some(group) => drop(modules.insert(group, text.to_owned())),
            None => diagnostics.push(
                group
                    .place()
                    .error(format!("no CRD has the group `{group}`"))
                    .suggest(group, &groups),
            ),
        }
    }
    modules.extend(named(groups, Style::File, &taken));
    modules
}

/// A distinct name for each distinct text.
pub(super) fn named<'a>(
    texts: impl IntoIterator<Item = &'a str>,
    style: Style,
    reserved: &[&str],
) -> BTreeMap<&'a str, String> {
    let texts = Vec::from_iter(BTreeSet::from_iter(texts));
    let names = style.assign(&texts, reserved);
    texts.into_iter().zip(names).collect()
}
