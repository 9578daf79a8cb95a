//! Compares two revisions of a set of CRDs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::findings::{Findings, Pair};
use super::{Breaks, Category, Comparison, versions};
use crate::Release;
use crate::schema::{Crd, Version};

pub(super) fn compare(
    old: &[Crd],
    new: &[Crd],
    with_our_webhook: &[BTreeSet<String>; 2],
    release: Release,
) -> Vec<Comparison> {
    let mut kinds = BTreeMap::<_, [Option<&Crd>; 2]>::new();
    for (side, crds) in [old, new].into_iter().enumerate() {
        for crd in crds {
            kinds.entry((&crd.group, &crd.kind)).or_default()[side] = Some(crd);
        }
    }
    let mut comparisons = Vec::new();
    for ((group, kind), sides) in kinds {
        let mut findings = Findings { release, ..Findings::default() };
        let [was, is] = sides.map(|crd| crd.map(Crd::name));
        let pair = Pair::new("kind", was, is);
        let mut by_version = Vec::new();
        match sides {
            [Some(old), Some(new)] => {
                identity(old, new, &mut findings);
                version_list(old, new, &mut findings);
                let has_webhook = |side: usize, crd: &Crd| {
                    with_our_webhook[side].contains(&crd.name())
                        || crd.manifest["spec"]["conversion"]["strategy"] == "Webhook"
                };
                storage(old, new, [has_webhook(0, old), has_webhook(1, new)], &mut findings);
                by_version = version_by_version(old, new, release);
            }
            [None, _] => {
                findings.explain(Category::Added, Breaks::NOTHING, pair, "the kind is new")
            }
            [_, None] => {
                findings.explain(Category::Removed, Breaks::BOTH, pair, "the kind is gone")
            }
        }
        let (group, kind, differences) = (group.clone(), kind.clone(), findings.differences);
        comparisons.push(Comparison { group, kind, from: None, to: None, differences });
        comparisons.extend(by_version);
    }
    comparisons
}

fn namesake<'a>(crd: &'a Crd, version: &Version) -> Option<&'a Version> {
    crd.versions.iter().find(|other| other.name == version.name)
}

fn version_by_version(old: &Crd, new: &Crd, release: Release) -> Vec<Comparison> {
    let [was, is] = [old, new].map(versions::oldest_first);
    let mut pairs = Vec::from_iter(was.iter().filter_map(|was| Some((*was, namesake(new, was)?))));
    if pairs.is_empty() {
        // With no version in common, what matters is how the new differs from what it replaces.
        pairs.extend(was.last().copied().zip(is.first().copied()));
    }
    pairs.into_iter().map(|(was, is)| versions::compare((old, was), (new, is), release)).collect()
}

fn identity(old: &Crd, new: &Crd, findings: &mut Findings) {
    let (was, is) = (&old.manifest["spec"], &new.manifest["spec"]);
    for (keyword, breaks) in [
        ("scope", Breaks::BOTH),
        ("names.plural", Breaks::BOTH),
        ("names.singular", Breaks::CLIENTS),
        ("names.listKind", Breaks::CLIENTS),
    ] {
        let at = |spec: &Value| keyword.split('.').fold(spec, |value, key| &value[key]).clone();
        if let Some(pair) = Pair::changed(keyword, at(was), at(is)) {
            findings.add(Category::Changed, breaks, pair);
        }
    }
    for (keyword, key) in [("names.shortNames", "shortNames"), ("names.categories", "categories")] {
        versions::members(
            keyword,
            &was["names"][key],
            &is["names"][key],
            Breaks::CLIENTS,
            findings,
        );
    }
    let [was, is] = [was, is].map(|spec| spec["preserveUnknownFields"] == true);
    if let Some(pair) = Pair::changed("preserveUnknownFields", was, is) {
        findings.add(Category::Changed, Breaks::BOTH.only_if(was), pair);
    }
}

fn version_list(old: &Crd, new: &Crd, findings: &mut Findings) {
    for version in old.versions.iter().filter(|version| namesake(new, version).is_none()) {
        let name = version.name.as_str();
        let message = match version.storage {
            true => format!("version {name} is gone, and objects are stored in it"),
            false => format!("version {name} is gone; no object may still be stored in it"),
        };
        let breaks = Breaks { objects: version.storage, clients: version.served };
        findings.explain(
            Category::Removed,
            breaks,
            Pair::new("versions", name, Value::Null),
            message,
        );
    }
    for version in new.versions.iter().filter(|version| namesake(old, version).is_none()) {
        let pair = Pair::new("versions", Value::Null, version.name.as_str());
        let message = format!("version {} is new", version.name);
        findings.explain(Category::Added, Breaks::NOTHING, pair, message);
    }
}

/// Without a webhook the server converts by changing `apiVersion`, and prunes what does not fit.
fn storage(old: &Crd, new: &Crd, [had_webhook, has_webhook]: [bool; 2], findings: &mut Findings) {
    let strategy = |is_webhook| if is_webhook { "Webhook" } else { "None" };
    if let Some(pair) =
        Pair::changed("conversion.strategy", strategy(had_webhook), strategy(has_webhook))
    {
        let differs = |pair: &Comparison| {
            pair.differences.iter().any(|it| it.path.is_some() && it.breaks.anything())
        };
        let was_needed =
            had_webhook && versions::in_turn(new, findings.release).iter().any(differs);
        findings.add(Category::Changed, Breaks::BOTH.only_if(was_needed), pair);
    }
    let stored = [old, new].map(|crd| crd.versions.iter().find(|version| version.storage));
    if let [Some(was), Some(is)] = stored
        && let Some(pair) = Pair::changed("storage", was.name.as_str(), is.name.as_str())
    {
        let differences = versions::compare((old, was), (new, is), findings.release).differences;
        let is_lossy = !has_webhook && differences.iter().any(|it| it.breaks.objects);
        let mut message = format!("the storage version was {}, now {}", was.name, is.name);
        if is_lossy {
            message += "; objects do not fit it as they are, and there is no conversion webhook";
        }
        findings.explain(Category::Changed, Breaks::BOTH.only_if(is_lossy), pair, message);
    }
}
