//! Compares two revisions of a set of CRDs.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_compiler::Release;
use crdsmith_compiler::plan::{FieldOutcome, KindPlan};
use crdsmith_compiler::schema::{Crd, Version};
use crdsmith_engine::path;
use serde_json::Value;

use super::conversion::{self, Plans};
use super::findings::{DifferenceLog, KeywordValues};
use super::report::{Breaks, Category, Comparison};
use super::versions;

pub(super) fn compare(
    old: &[Crd],
    new: &[Crd],
    with_our_webhook: &[BTreeSet<String>; 2],
    plans: &Plans<'_>,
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
        let mut findings = DifferenceLog { release, ..DifferenceLog::default() };
        let [was, is] = sides.map(|crd| crd.map(Crd::name));
        let pair = KeywordValues::new("kind", was, is);
        let mut by_version = Vec::new();
        match sides {
            [Some(old), Some(new)] => {
                identity(old, new, &mut findings);
                version_list(old, new, &mut findings);
                let has_webhook = |side: usize, crd: &Crd| {
                    with_our_webhook[side].contains(&crd.name()) || conversion::names_webhook(crd)
                };
                let webhooks = [has_webhook(0, old), has_webhook(1, new)];
                let gaps = conversion::new_gaps([old, new], webhooks, release);
                // Once its webhook is gone, even a new field needs it.
                strategy(webhooks, !gaps.is_empty(), &mut findings);
                let plan = plans.get(&new.name());
                storage([old, new], webhooks[1], plan, &mut findings);
                by_version = version_by_version(old, new, release);
                by_version.extend(gaps);
                // Rules describe a webhook that is not ours too, but their absence says nothing of it.
                let is_ours = with_our_webhook[1].contains(&new.name());
                if let Some(plan) = plan.filter(|it| is_ours || webhooks[1] && it.has_rules()) {
                    by_version.extend(conversion::new_arrivals(old, plan, release));
                }
            }
            [None, _] => {
                findings.explain(Category::Added, Breaks::NOTHING, pair, "the kind is new")
            }
            [_, None] => {
                findings.explain(Category::Removed, Breaks::BOTH, pair, "the kind is gone")
            }
        }
        let (group, kind, differences) = (group.clone(), kind.clone(), findings.differences);
        comparisons.push(Comparison {
            group,
            kind,
            from: None,
            to: None,
            conversion: None,
            differences,
        });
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
    let compare = |(was, is): (&Version, &Version)| {
        let mut comparison = versions::compare((old, was), (new, is), release);
        // Such a version has no clients, though objects may still be stored in it.
        if !was.served && !was.storage && !is.storage {
            comparison.differences.iter_mut().for_each(|it| it.breaks.clients = false);
        }
        comparison
    };
    pairs.into_iter().map(compare).collect()
}

fn identity(old: &Crd, new: &Crd, findings: &mut DifferenceLog) {
    let (was, is) = (&old.manifest["spec"], &new.manifest["spec"]);
    for (keyword, breaks) in [
        ("scope", Breaks::BOTH),
        ("names.plural", Breaks::BOTH),
        ("names.singular", Breaks::CLIENTS),
        ("names.listKind", Breaks::CLIENTS),
    ] {
        let at = |spec: &Value| keyword.split('.').fold(spec, |value, key| &value[key]).clone();
        if let Some(pair) = KeywordValues::changed(keyword, at(was), at(is)) {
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
    if let Some(pair) = KeywordValues::changed("preserveUnknownFields", was, is) {
        findings.add(Category::Changed, Breaks::BOTH.only_if(was), pair);
    }
}

fn version_list(old: &Crd, new: &Crd, findings: &mut DifferenceLog) {
    for version in old.versions.iter().filter(|version| namesake(new, version).is_none()) {
        let name = version.name.as_str();
        let stored = &old.written.stored_versions;
        let is_listed = stored.contains(&version.name);
        let message = match (version.storage, is_listed) {
            (true, _) => format!("version {name} is gone, and objects are stored in it"),
            (_, true) => format!(
                "version {name} is gone, but status.storedVersions lists it, so the server \
                 refuses the CRD; run `crdsmith migrate` first"
            ),
            _ if stored.is_empty() => format!(
                "version {name} is gone; only the cluster knows whether objects are still stored \
                 in it, so compare with `--crd` too"
            ),
            _ => format!("version {name} is gone; `crdsmith migrate` must have dropped it first"),
        };
        let breaks = Breaks { objects: version.storage || is_listed, clients: version.served };
        findings.explain(
            Category::Removed,
            breaks,
            KeywordValues::new("versions", name, Value::Null),
            message,
        );
    }
    for version in new.versions.iter().filter(|version| namesake(old, version).is_none()) {
        let pair = KeywordValues::new("versions", Value::Null, version.name.as_str());
        let message = format!("version {} is new", version.name);
        findings.explain(Category::Added, Breaks::NOTHING, pair, message);
    }
}

fn strategy(webhooks: [bool; 2], is_needed: bool, findings: &mut DifferenceLog) {
    let [was, is] = webhooks.map(|is_webhook| if is_webhook { "Webhook" } else { "None" });
    if let Some(pair) = KeywordValues::changed("conversion.strategy", was, is) {
        findings.add(Category::Changed, Breaks::BOTH.only_if(is_needed), pair);
    }
}

/// Each object is converted to a new storage version the next time that it is written.
fn storage(
    crds @ [old, new]: [&Crd; 2],
    has_webhook: bool,
    plan: Option<&KindPlan<'_>>,
    findings: &mut DifferenceLog,
) {
    let [Some(was), Some(is)] = crds.map(conversion::storage_version) else { return };
    let Some(pair) = KeywordValues::changed("storage", was.name.as_str(), is.name.as_str()) else {
        return;
    };
    let loss = if has_webhook {
        let outcomes =
            plan.and_then(|plan| plan.arrival(was, is)).into_iter().flat_map(|it| it.outcomes);
        let dropped = outcomes.filter(|(_, outcome)| matches!(outcome, FieldOutcome::Dropped));
        let dropped = Vec::from_iter(dropped.map(|(field, _)| path::text(&field)));
        (!dropped.is_empty()).then(|| format!("; the rules drop `{}`", dropped.join("`, `")))
    } else {
        let comparison = versions::differences((old, was), (new, is), findings.release);
        comparison.differences.iter().any(|it| it.breaks.objects).then(|| {
            "; objects do not fit it as they are, and there is no conversion webhook".to_owned()
        })
    };
    let breaks = Breaks::BOTH.only_if(loss.is_some());
    let message = format!("the storage version was {}, now {}", was.name, is.name);
    findings.explain(Category::Changed, breaks, pair, message + &loss.unwrap_or_default());
}
