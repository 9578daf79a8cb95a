//! What the server accepts in a CRD, and its users then regret.

use std::collections::HashSet;

use crdsmith_engine::{ENVELOPE, Location};

use super::findings::{LintFindings, listed};
use super::lists::SET_HELP;
use super::node::LIST_TYPE;
use crate::Settings;
use crate::schema::{Additional, Crd, ListType, Schema, Type, Version};

pub(super) fn check(
    crd: &Crd,
    version: &Version,
    settings: &Settings,
    findings: &mut LintFindings,
) {
    bounds(&version.schema, findings);
    undeclared_requirements(&version.schema, true, findings);
    unappliable(&version.schema, findings);
    scale_paths(version, findings);
    if version.status && version.schema.required.contains("status") {
        findings.warn(
            &version.schema.origin.key("required"),
            "no object can be created: `status` is required, and the API server drops it from a new one",
            "remove `status` from `required`",
        );
    }
    let is_converted = crd.manifest["spec"]["conversion"]["strategy"] == "Webhook";
    if version.served && !version.storage && !is_converted && settings.webhook.is_none() {
        unstored_fields(crd, version, findings);
    }
}

/// Finds the required fields that the server prunes before it looks for them.
fn undeclared_requirements(schema: &Schema, is_root: bool, findings: &mut LintFindings) {
    let is_standard = |key: &str| (is_root || schema.embedded_resource) && ENVELOPE.contains(&key);
    let is_pruned = |key: &&String| !schema.properties.contains_key(*key) && !is_standard(key);
    if schema.ty == Type::Object && !schema.keeps_unknown() {
        for key in schema.required.iter().filter(is_pruned) {
            findings.warn(
                &schema.origin.key("required"),
                format!("{key:?} is required but is no property, so the API server refuses every value here"),
                "correct its spelling, or add it to `properties`",
            );
        }
    }
    schema.children().for_each(|child| undeclared_requirements(child, false, findings));
}

/// Finds what breaks a server-side apply, of the CRD itself or of its objects.
fn unappliable(schema: &Schema, findings: &mut LintFindings) {
    let mut seen = HashSet::new();
    for rule in schema.rules.iter().filter(|it| !seen.insert(&it.rule)) {
        findings.warn(
            &rule.origin.key("rule"),
            "this rule is given twice, so `kubectl apply --server-side` of the CRD fails with `duplicate entries for key`",
            "remove one",
        );
    }
    let is_compound = |items: &Schema| matches!(items.ty, Type::Object | Type::Array);
    if schema.list_type == ListType::Set && schema.items.as_deref().is_some_and(is_compound) {
        findings.warn(
            &schema.origin.key(LIST_TYPE),
            "the items of this set are not scalars, so a server-side apply of any item fails, and an object with one has no `managedFields`",
            SET_HELP,
        );
    }
    schema.children().for_each(|child| unappliable(child, findings));
}

/// Finds the bounds that no value can pass.
fn bounds(schema: &Schema, findings: &mut LintFindings) {
    let (minimum, maximum) = (schema.minimum.map(|it| it.value), schema.maximum.map(|it| it.value));
    for (keyword, bound) in
        [("minimum", minimum), ("maximum", maximum), ("multipleOf", schema.multiple_of)]
    {
        if let Some((since, why, help)) = bound.and_then(|bound| misfit(schema, keyword, bound)) {
            let message = format!(
                "this `{keyword}` {why}, so {since}the API server refuses every value here"
            );
            findings.warn(&schema.origin.key(keyword), message, help);
        }
    }
    let is_open = [schema.minimum, schema.maximum].iter().flatten().any(|bound| bound.exclusive);
    let crosses = |(least, most)| least > most || (least == most && is_open);
    let exceeds =
        |least: Option<i64>, most: Option<i64>| most.is_some_and(|most| least.unwrap_or(0) > most);
    let (is_empty, least, most) = match schema.ty {
        Type::Integer | Type::Number => {
            (minimum.zip(maximum).is_some_and(crosses), "minimum", "maximum")
        }
        Type::String => (exceeds(schema.min_length, schema.max_length), "minLength", "maxLength"),
        Type::Array => (exceeds(schema.min_items, schema.max_items), "minItems", "maxItems"),
        Type::Object => (
            exceeds(schema.min_properties, schema.max_properties),
            "minProperties",
            "maxProperties",
        ),
        _ => (false, "", ""),
    };
    if is_empty {
        let message = format!(
            "`{least}` and `{most}` leave no room, so the API server refuses every value here"
        );
        findings.warn(&schema.origin.key(most), message, "correct one of them");
    }
    schema.children().for_each(|child| bounds(child, findings));
}

/// Since when and why a bound refuses every number, and what to do.
///
/// From 1.36, kube-openapi's `numberValidator` holds each bound to its field's type and format.
fn misfit(
    schema: &Schema,
    keyword: &str,
    bound: f64,
) -> Option<(&'static str, &'static str, &'static str)> {
    const SINCE: &str = "from Kubernetes 1.36 ";
    // As a float, this is 2^63: the greatest 64-bit integer, rounded up.
    const PAST_INTEGERS: f64 = i64::MAX as f64;
    let int32 = f64::from(i32::MIN)..=f64::from(i32::MAX);
    Some(match (schema.ty, schema.format.as_deref()) {
        (Type::Integer | Type::Number, _) if keyword == "multipleOf" && bound <= 0.0 => {
            ("", "is not positive", "correct it")
        }
        (Type::Integer, _) if !(-PAST_INTEGERS..PAST_INTEGERS).contains(&bound) => {
            let since = if keyword == "maximum" { "" } else { SINCE };
            (since, "is past the 64-bit integers once it is read as a float", "remove it")
        }
        (Type::Integer, _) if bound.fract() != 0.0 => (SINCE, "is not an integer", "round it"),
        (Type::Integer, Some("int32")) if !int32.contains(&bound) => {
            (SINCE, "does not fit `format: int32`", "write `format: int64`, or narrow the bound")
        }
        (Type::Number, Some("float")) if (bound as f32).is_infinite() => {
            (SINCE, "does not fit `format: float`", "write `format: double`, or narrow the bound")
        }
        _ => return None,
    })
}

fn scale_paths(version: &Version, findings: &mut LintFindings) {
    fn keeps(schema: &Schema, keys: &[String]) -> bool {
        keys.split_first().is_none_or(|(key, rest)| {
            schema.child(key).map_or(schema.keeps_unknown(), |child| keeps(child, rest))
        })
    }
    let Some(scale) = &version.scale else { return };
    for (key, keys) in [
        ("specReplicasPath", Some(&scale.spec_replicas)),
        ("statusReplicasPath", Some(&scale.status_replicas)),
        ("labelSelectorPath", scale.label_selector.as_ref()),
    ] {
        if let Some(keys) = keys.filter(|keys| !keeps(&version.schema, keys)) {
            findings.warn(
                &version.origin.key("subresources").key("scale").key(key),
                format!(
                    "the schema has no field `.{}`, so the API server will prune it",
                    keys.join(".")
                ),
                "add the field to the schema, or correct the path",
            );
        }
    }
}

/// With no webhook, the server prunes an object by the storage version's schema too.
fn unstored_fields(crd: &Crd, version: &Version, findings: &mut LintFindings) {
    let Some(storage) = crd.versions.iter().find(|it| it.storage) else { return };
    let mut lost = Vec::new();
    find_unstored(&version.schema, &storage.schema, false, &Location::Root, &mut lost);
    if let Some((_, first)) = lost.first() {
        let message = format!(
            "with no conversion webhook, the API server drops what the storage version {} lacks: {}",
            storage.name,
            listed(lost.iter().map(|(path, _)| format!("`{path}`"))),
        );
        let help = format!(
            "add that to {}, store another version, or convert with a webhook",
            storage.name
        );
        findings.warn(&first.origin, message, help);
    }
}

/// `preserves` says that these are the items of a list that keeps unknown fields.
fn find_unstored<'a>(
    own: &'a Schema,
    stored: &Schema,
    preserves: bool,
    at: &Location<'_>,
    lost: &mut Vec<(String, &'a Schema)>,
) {
    let preserves = preserves || stored.preserve_unknown;
    let keeps_unknown = preserves || matches!(stored.additional, Additional::Allowed(true));
    let is_resource = stored.embedded_resource || matches!(at, Location::Root);
    let properties =
        own.properties.iter().map(|(key, inner)| (key.as_str(), inner, stored.child(key)));
    // Of a map's keys, only those that the storage version names are kept.
    let values = own.values().map(|inner| ("*", inner, stored.values()));
    for (key, inner, twin) in properties.chain(values) {
        let at = &if key == "*" { Location::Key(at, key) } else { Location::Property(at, key) };
        match twin {
            _ if is_resource && ENVELOPE.contains(&key) => {}
            Some(twin) => find_unstored(inner, twin, false, at, lost),
            None if keeps_unknown => {}
            None => lost.push((format!("{at:#}"), inner)),
        }
    }
    if let (Some(inner), Some(twin)) = (&own.items, &stored.items) {
        find_unstored(inner, twin, preserves, &Location::Key(at, "*"), lost);
    }
}
