//! Chooses which versions of a kind convert directly.

use super::KindPlan;
use super::expand::{self, ExpandedRule, names};
use crate::schema::Crd;
use crate::{Diagnostics, Located, Settings};

/// Reports the kinds and versions in the settings that no CRD has, and mistakes in shorthand.
pub fn check_selectors(crds: &[Crd], settings: &Settings, diagnostics: &mut Diagnostics) {
    let conversion = &settings.conversion;
    let hubs = conversion.hubs.iter().map(|(kind, hub)| (kind, std::slice::from_ref(hub)));
    let rules = conversion.rules.iter().flat_map(|rule| {
        let versions = rule.versions.as_ref().or(conversion.versions.as_ref());
        rule.kinds.iter().map(move |kind| (kind, versions.map_or(&[][..], |it| it)))
    });
    expand::check_shapes(conversion, diagnostics);
    crds.iter().for_each(|crd| drop(expand::entries(conversion, crd, diagnostics)));
    for (kind, versions) in hubs.chain(rules) {
        let place = || kind.place();
        let named: Vec<_> = crds.iter().filter(|crd| names(kind, crd)).collect();
        let crd = match named.as_slice() {
            [crd] => crd,
            [] => {
                let error = place().error(format!("no CRD has the kind `{kind}`"));
                diagnostics.push(error.suggest(kind, crds.iter().map(|crd| &crd.kind)));
                continue;
            }
            [first, ..] => {
                let error = place().error(format!("several groups have the kind `{kind}`"));
                diagnostics.push(error.help(format!("name one, as in `{}/{kind}`", first.group)));
                continue;
            }
        };
        let known = || crd.versions.iter().map(|version| &version.name);
        for version in versions.iter().filter(|name| !known().any(|known| known == name.as_str())) {
            let error = version.place().error(format!("{kind} has no version `{version}`"));
            diagnostics.push(error.suggest(version, known()));
        }
        if let [first, second] = versions
            && first == second
        {
            let error = second.place().error("a rule needs two different versions");
            diagnostics.push(error.help("name the version of `from`, and then that of `to`"));
        }
    }
}

/// The pairs of versions that convert directly, each with the rules between them.
pub(super) fn choose<'s>(
    plan: &KindPlan<'_>,
    settings: &'s Settings,
    diagnostics: &mut Diagnostics,
) -> Vec<([usize; 2], Vec<ExpandedRule<'s>>)> {
    let mut index_of = |name: &Located<String>| {
        let index = plan.versions.iter().position(|version| version.name == **name);
        if index.is_none() && plan.crd.versions.iter().any(|known| known.name == **name) {
            let error = name.place().error(format!(
                "{} converts through `{name}`, which is not generated",
                plan.crd.kind
            ));
            diagnostics.push(error.help("include that version, or remove what names it"));
        }
        index
    };
    let conversion = &settings.conversion;
    let hub = conversion.hubs.iter().find(|(kind, _)| names(kind, plan.crd));
    let hub = hub
        .and_then(|(_, version)| index_of(version))
        .or(plan.versions.iter().position(|version| version.storage))
        .unwrap_or(0);
    // `check_selectors` has reported the mistakes.
    let entries = expand::entries(conversion, plan.crd, &mut Diagnostics::default()).into_iter();
    // `keys` is about one list in every version, and links none of them.
    let entries = entries.filter(|entry| entry.rule.keys.is_none());
    let entries: Vec<_> =
        entries.map(|entry| (entry.versions.each_ref().map(&mut index_of), entry)).collect();

    let mut links = Vec::<([usize; 2], Vec<_>)>::new();
    // Versions that are already connected, directly or not, have the same number.
    let mut islands: Vec<_> = (0..plan.versions.len()).collect();
    for (versions, entry) in entries {
        let [Some(a), Some(b)] = versions else { continue };
        if let Some((_, rules)) = links.iter_mut().find(|(ends, _)| [[a, b], [b, a]].contains(ends))
        {
            rules.push(entry);
        } else if connect(&mut islands, a, b) {
            links.push(([a, b], vec![entry]));
        } else if a != b {
            let [first, second] = &entry.versions;
            let error = first.place().error(format!(
                "earlier rules already lead from `{first}` to `{second}` through another version"
            ));
            diagnostics.push(error.help("write this rule for one of the steps on that way"));
        }
    }
    for index in 0..plan.versions.len() {
        if connect(&mut islands, index, hub) {
            // The older version comes first, as it does in the rules that people write.
            links.push(([index.max(hub), index.min(hub)], Vec::new()));
        }
    }
    links
}

/// Joins the islands of two versions, or returns `false` if they share one.
fn connect(islands: &mut [usize], a: usize, b: usize) -> bool {
    let (joining, joined) = (islands[a], islands[b]);
    islands.iter_mut().filter(|island| **island == joining).for_each(|island| *island = joined);
    joining != joined
}
