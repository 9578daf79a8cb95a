//! Chooses kinds and versions by the selectors in the settings, such as `example.com/Widget/v1`.

use crate::load::{self, CrdNames, Excluded, LoadScope, Loaded, Need};
use crate::schema::{Crd, Version, age};
use crate::{Diagnostics, Input, Located, Place, Settings};

/// Finds the CRDs in `inputs`, and marks each with how much of it the settings need.
pub fn load(inputs: &[Input], settings: &Settings, diagnostics: &mut Diagnostics) -> Loaded {
    let excluded = Excluded::new(&settings.exclude_paths, diagnostics);
    load::load(inputs, &LoadScope { excluded, need: &|names| need(names, settings) }, diagnostics)
}

/// Decides by names alone, of which a broken CRD may lack some. It is left out only if it would be
/// whatever those are.
pub fn need(names: &CrdNames, settings: &Settings) -> Need {
    let of_name = || Some(names.name.as_ref()?.split_once('.')?.1);
    let (group, kind) = (names.group.as_deref().or_else(of_name), names.kind.as_deref());
    let unknown = names.versions.is_empty().then_some(None);
    let versions = || names.versions.iter().map(|it| Some(it.as_str())).chain(unknown);
    let is = |part: &str, version: Option<&str>| [group, kind, version].contains(&Some(part));
    let may_be = |part: &str, version: Option<&str>| match part.contains('.') {
        _ if is(part, version) => true,
        true => group.is_none(),
        false if kind.is_none() && age(part).is_none() => true,
        false => version.is_none() && !part.contains(char::is_uppercase),
    };
    let may_select =
        |selector: &str, version: Option<&str>| selector.split('/').all(|it| may_be(it, version));
    let may_be_chosen = |version| {
        (settings.include.is_empty() || settings.include.iter().any(|it| may_select(it, version)))
            && !settings.exclude.iter().any(|it| it.split('/').all(|part| is(part, version)))
    };
    let is_overridden = |version| settings.overrides.iter().any(|it| may_select(&it.kind, version));
    if versions().any(may_be_chosen) {
        Need::Whole
    } else if versions().any(is_overridden) {
        Need::Fields
    } else {
        Need::Names
    }
}

/// The CRDs that have a chosen version, with those versions.
pub fn select<'a>(
    crds: &'a [Crd],
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> Vec<(&'a Crd, Vec<&'a Version>)> {
    for selector in settings.include.iter().chain(&settings.exclude) {
        if !crds
            .iter()
            .any(|crd| crd.versions.iter().any(|version| selects(selector, crd, version)))
        {
            let error = selector.place().error(format!("no kind or version matches `{selector}`"));
            diagnostics.push(error.suggest(selector, selectors(crds)));
        }
    }
    let chosen = |crd: &'a Crd| {
        let versions: Vec<_> =
            crd.versions.iter().filter(|it| is_chosen(settings, crd, it)).collect();
        (!versions.is_empty()).then_some((crd, versions))
    };
    let selected: Vec<_> = crds.iter().filter_map(chosen).collect();
    if selected.is_empty() && !diagnostics.has_errors() {
        diagnostics.push(
            Place::default()
                .error("`include` and `exclude` leave no kind to generate")
                .help("widen one of them"),
        );
    }
    selected
}

/// Whether `include` and `exclude` leave this version in.
pub fn is_chosen(settings: &Settings, crd: &Crd, version: &Version) -> bool {
    let any =
        |list: &[Located<String>]| list.iter().any(|selector| selects(selector, crd, version));
    (settings.include.is_empty() || any(&settings.include)) && !any(&settings.exclude)
}

/// Whether each `/`-separated part of `selector` is this version's group, kind or name.
pub fn selects(selector: &str, crd: &Crd, version: &Version) -> bool {
    selector.split('/').all(|part| part == crd.group || part == crd.kind || part == version.name)
}

/// Selectors to suggest in place of one that matches nothing.
pub fn selectors(crds: &[Crd]) -> impl Iterator<Item = String> {
    crds.iter().flat_map(|crd| {
        let versions = crd.versions.iter().map(|version| format!("{}/{}", crd.kind, version.name));
        [crd.kind.clone(), crd.group.clone()].into_iter().chain(versions)
    })
}
