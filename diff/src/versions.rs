//! Compares one version with another, or with its own later revision.

use std::collections::BTreeSet;

use crdsmith_compiler::Release;
pub use crdsmith_compiler::schema::{Crd, Scale, Schema, Type, Version};
use crdsmith_engine::path::{self, Step};
use serde_json::Value;

use super::findings::{DifferenceLog, KeywordValues, Side};
use super::report::{Breaks, Category, Comparison, Converter};
use super::{context, fields, witness};

/// The versions by major number, and within that by maturity: Kubernetes' own order puts `v2alpha1` below `v1`.
pub(super) fn oldest_first(crd: &Crd) -> Vec<&Version> {
    let major = |name: &str| {
        name.strip_prefix('v')?.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok()
    };
    let mut versions = Vec::from_iter(crd.versions.iter().rev());
    versions.sort_by_key(|version| major(&version.name));
    versions
}

/// Compares two sides whose objects pass from one to the other as they are, with witnesses.
pub(super) fn compare(old: Side<'_>, new: Side<'_>, release: Release) -> Comparison {
    let mut comparison = differences(old, new, release);
    witness::add(&mut comparison, old, new, release);
    comparison
}

/// As [`compare`], without witnesses.
pub(super) fn differences(old: Side<'_>, new: Side<'_>, release: Release) -> Comparison {
    with_schema(
        old,
        &old.1.schema,
        new,
        None,
        DifferenceLog { release, ..DifferenceLog::default() },
    )
}

/// `schema` describes the older side's objects as they reach the newer one.
pub(super) fn with_schema(
    (old_crd, old): Side<'_>,
    schema: &Schema,
    (new_crd, new): Side<'_>,
    conversion: Option<Converter>,
    mut findings: DifferenceLog,
) -> Comparison {
    findings.has_webhook = conversion == Some(Converter::Webhook);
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
    scaled_fields(old, schema, new, &mut findings);
    fields::compare(schema, &new.schema, &mut findings);
    // What the older schema says of one field need not hold once a webhook has changed another.
    if conversion.is_none_or(|it| it == Converter::None) {
        context::clear(schema, &new.schema, &mut findings);
    }
    Comparison {
        group: new_crd.group.clone(),
        kind: new_crd.kind.clone(),
        from: Some(old.name.clone()),
        to: Some(new.name.clone()),
        conversion,
        differences: findings.differences,
    }
}

fn availability(old: &Version, new: &Version, findings: &mut DifferenceLog) {
    if let Some(pair) = KeywordValues::changed("served", old.served, new.served) {
        let message = if new.served { "now served" } else { "no longer served" };
        findings.explain(Category::Changed, Breaks::CLIENTS.only_if(old.served), pair, message);
    }
    let [was, is] = [old, new].map(|version| version.deprecation.is_some());
    if let Some(pair) = KeywordValues::changed("deprecated", was, is) {
        let message = if is { "now deprecated" } else { "no longer deprecated" };
        findings.explain(Category::Changed, Breaks::NOTHING, pair, message);
    }
}

fn subresources(old: &Value, new: &Value, findings: &mut DifferenceLog) {
    let [was, is] = [old, new].map(|all| all["status"].is_object());
    if let Some(pair) = KeywordValues::changed("subresources.status", was, is) {
        let (change, message) = match is {
            true => (Category::Added, "/status is new; other writes now leave the status alone"),
            false => (Category::Removed, "/status is gone"),
        };
        findings.explain(change, Breaks::CLIENTS, pair, message);
    }
    let (was, is) = (&old["scale"], &new["scale"]);
    match KeywordValues::changed("subresources.scale", was.clone(), is.clone()) {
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

/// The scale subresource has limits of its own for the fields that it names, on every write.
fn scaled_fields(old: &Version, schema: &Schema, new: &Version, findings: &mut DifferenceLog) {
    let Some(scale) = &new.scale else { return };
    let fields = |scale: &Scale| {
        let counts = [&scale.spec_replicas, &scale.status_replicas].map(|it| (it.clone(), true));
        Vec::from_iter(counts.into_iter().chain(scale.label_selector.clone().map(|it| (it, false))))
    };
    let before = old.scale.as_ref().map(fields).unwrap_or_default();
    for (keys, is_count) in fields(scale).into_iter().filter(|it| !before.contains(it)) {
        let steps = Vec::from_iter(keys.iter().map(|key| Step::Key(key)));
        let is_met = match schema.at(&steps) {
            Some(field) if is_count => {
                let is_small = field.format.as_deref() == Some("int32")
                    || field.maximum.is_some_and(|it| it.value <= i32::MAX.into());
                field.ty == Type::Integer
                    && is_small
                    && field.minimum.is_some_and(|it| it.value >= 0.0)
            }
            Some(field) => field.ty == Type::String,
            None => !(0..steps.len())
                .rev()
                .find_map(|end| schema.at(&steps[..end]))
                .is_some_and(Schema::keeps_unknown),
        };
        if !is_met {
            let need = if is_count { "an integer from 0 to 2147483647" } else { "a string" };
            findings.path = Some(path::text(&steps));
            let pair = KeywordValues::new("subresources.scale", Value::Null, keys.join("."));
            findings.explain(
                Category::Tightened,
                Breaks::BOTH,
                pair,
                format!("/scale needs {need}"),
            );
        }
    }
    findings.path = None;
}

/// Compares two lists of names, where `loss` is what losing one breaks.
pub(super) fn members(
    keyword: &'static str,
    old: &Value,
    new: &Value,
    loss: Breaks,
    findings: &mut DifferenceLog,
) {
    let [was, is] = [old, new].map(|list| -> BTreeSet<_> {
        list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    });
    for name in was.difference(&is) {
        findings.add(Category::Removed, loss, KeywordValues::new(keyword, *name, Value::Null));
    }
    for name in is.difference(&was) {
        findings.add(
            Category::Added,
            Breaks::NOTHING,
            KeywordValues::new(keyword, Value::Null, *name),
        );
    }
}
