//! Compares one version with another, or with its own later revision.

use std::collections::BTreeSet;

use serde_json::Value;

use super::findings::{Findings, Pair};
use super::{Breaks, Category, Comparison, fields};
use crate::Release;
use crate::schema::{Crd, Version};

/// A version, with the CRD that it is from.
pub(super) type Side<'a> = (&'a Crd, &'a Version);

/// Each version against the one that came before it.
pub(super) fn in_turn(crd: &Crd, release: Release) -> Vec<Comparison> {
    let versions = oldest_first(crd);
    versions.windows(2).map(|pair| compare((crd, pair[0]), (crd, pair[1]), release)).collect()
}

/// By major number, and within that by maturity: Kubernetes' own order puts `v2alpha1` below `v1`.
pub(super) fn oldest_first(crd: &Crd) -> Vec<&Version> {
    let major = |name: &str| {
        name.strip_prefix('v')?.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok()
    };
    let mut versions = Vec::from_iter(crd.versions.iter().rev());
    versions.sort_by_key(|version| major(&version.name));
    versions
}

pub(super) fn compare(
    (old_crd, old): Side<'_>,
    (new_crd, new): Side<'_>,
    release: Release,
) -> Comparison {
    let mut findings = Findings { release, ..Findings::default() };
    if old.name == new.name {
        availability(old, new, &mut findings);
    }
    let (was, is) = (old_crd.entry(old), new_crd.entry(new));
    subresources(&was["subresources"], &is["subresources"], &mut findings);
    let paths = |entry: &Value, key: &str| -> Value {
        entry[key].as_array().into_iter().flatten().map(|it| it["jsonPath"].clone()).collect()
    };
    for (key, loss) in
        [("selectableFields", Breaks::CLIENTS), ("additionalPrinterColumns", Breaks::NOTHING)]
    {
        members(key, &paths(was, key), &paths(is, key), loss, &mut findings);
    }
    fields::compare(&old.schema, &new.schema, &mut findings);
    Comparison {
        group: new_crd.group.clone(),
        kind: new_crd.kind.clone(),
        from: Some(old.name.clone()),
        to: Some(new.name.clone()),
        differences: findings.differences,
    }
}

fn availability(old: &Version, new: &Version, findings: &mut Findings) {
    if let Some(pair) = Pair::changed("served", old.served, new.served) {
        let message = if new.served { "now served" } else { "no longer served" };
        findings.explain(Category::Changed, Breaks::CLIENTS.only_if(old.served), pair, message);
    }
    let [was, is] = [old, new].map(|version| version.deprecation.is_some());
    if let Some(pair) = Pair::changed("deprecated", was, is) {
        let message = if is { "now deprecated" } else { "no longer deprecated" };
        findings.explain(Category::Changed, Breaks::NOTHING, pair, message);
    }
}

fn subresources(old: &Value, new: &Value, findings: &mut Findings) {
    let [was, is] = [old, new].map(|all| all["status"].is_object());
    if let Some(pair) = Pair::changed("subresources.status", was, is) {
        let (change, message) = match is {
            true => (Category::Added, "/status is new; other writes now leave the status alone"),
            false => (Category::Removed, "/status is gone"),
        };
        findings.explain(change, Breaks::CLIENTS, pair, message);
    }
    let (was, is) = (&old["scale"], &new["scale"]);
    match Pair::changed("subresources.scale", was.clone(), is.clone()) {
        Some(pair) if was.is_null() => {
            findings.explain(Category::Added, Breaks::NOTHING, pair, "/scale is new");
        }
        Some(pair) if is.is_null() => {
            findings.explain(Category::Removed, Breaks::CLIENTS, pair, "/scale is gone");
        }
        Some(pair) => {
            let moves = was.as_object().into_iter().flatten().any(|(key, path)| is[key] != *path);
            findings.add(Category::Changed, Breaks::CLIENTS.only_if(moves), pair);
        }
        None => {}
    }
}

/// Compares two lists of names, where `loss` is what losing one breaks.
pub(super) fn members(
    keyword: &'static str,
    old: &Value,
    new: &Value,
    loss: Breaks,
    findings: &mut Findings,
) {
    let [was, is] = [old, new].map(|list| -> BTreeSet<_> {
        list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    });
    for name in was.difference(&is) {
        findings.add(Category::Removed, loss, Pair::new(keyword, *name, Value::Null));
    }
    for name in is.difference(&was) {
        findings.add(Category::Added, Breaks::NOTHING, Pair::new(keyword, Value::Null, *name));
    }
}
