//! Chooses kinds and versions by the selectors in the settings, such as `example.com/Widget/v1`.

use crate::schema::{Crd, Version};
use crate::{Diagnostics, Located, Place, Settings};

/// The CRDs that have a chosen version, with those versions.
pub(crate) fn select<'a>(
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
pub(crate) fn is_chosen(settings: &Settings, crd: &Crd, version: &Version) -> bool {
    let any =
        |list: &[Located<String>]| list.iter().any(|selector| selects(selector, crd, version));
    (settings.include.is_empty() || any(&settings.include)) && !any(&settings.exclude)
}

/// Whether each `/`-separated part of `selector` is this version's group, kind or name.
pub(crate) fn selects(selector: &str, crd: &Crd, version: &Version) -> bool {
    selector.split('/').all(|part| part == crd.group || part == crd.kind || part == version.name)
}

/// Selectors to suggest in place of one that matches nothing.
pub(crate) fn selectors(crds: &[Crd]) -> impl Iterator<Item = String> {
    crds.iter().flat_map(|crd| {
        let versions = crd.versions.iter().map(|version| format!("{}/{}", crd.kind, version.name));
        [crd.kind.clone(), crd.group.clone()].into_iter().chain(versions)
    })
}
