//! List types and map types: that part of `ValidateCustomResourceDefinitionOpenAPISchema`, and
//! `validateMapListKeysMapSet`.

use std::collections::BTreeSet;

use super::findings::{LintFindings, one_of};
use super::node::{LIST_TYPE, MAP_KEYS, MAP_TYPE, SchemaNode};
use crate::schema::ListType;

/// What to do about a set of objects or lists. To make its items atomic would only move the failure to each apply.
pub(super) const SET_HELP: &str =
    "make the list `atomic`, or a `map` with `x-kubernetes-list-map-keys`";

pub(super) fn check(node: SchemaNode<'_>, findings: &mut LintFindings) {
    for (keyword, ty, what, allowed) in [
        (MAP_TYPE, "object", "map type", &["atomic", "granular"][..]),
        (LIST_TYPE, "array", "list type", &["atomic", "map", "set"]),
    ] {
        let Some(stated) = node.json[keyword].as_str() else { continue };
        findings.extend(one_of(stated, allowed, what, &node.at(keyword)));
        if node.ty() != ty {
            let message = format!("the API server takes `{keyword}` only with `type: {ty}`");
            findings.refuse(
                &node.at("type"),
                message,
                format!("remove `{keyword}`, or correct the type"),
            );
        }
    }
    if node.schema.other.get(MAP_KEYS).is_some_and(|keys| keys.get(0).is_some()) {
        let message = format!("the API server takes `{MAP_KEYS}` only in a list of the type `map`");
        findings.refuse(
            &node.at(LIST_TYPE),
            message,
            format!("write `{LIST_TYPE}: map`, or remove the keys"),
        );
    }
    let Some(items) = node.items() else { return };
    match &node.schema.list_type {
        ListType::Atomic => return,
        ListType::Set => set(items, findings),
        ListType::Map(keys) => map(node, items, keys, findings),
    }
    if items.schema.nullable {
        let message = "the items of a list of the type `set` or `map` cannot be null";
        findings.refuse(&items.at("nullable"), message, "remove it");
    }
}

fn set(items: SchemaNode<'_>, findings: &mut LintFindings) {
    let keyword = match items.ty() {
        "array" if items.schema.list_type != ListType::Atomic => LIST_TYPE,
        "object" if !items.schema.atomic_map => MAP_TYPE,
        _ => return,
    };
    let message = "the items of a set must be scalars, or else atomic";
    findings.refuse(&items.at(keyword), message, SET_HELP);
}

fn map(list: SchemaNode<'_>, items: SchemaNode<'_>, keys: &[String], findings: &mut LintFindings) {
    if keys.is_empty() {
        let help = format!("name the fields that tell its items apart in `{MAP_KEYS}`");
        findings.refuse(&list.at(MAP_KEYS), "this list of the type `map` has no keys", help);
    }
    if items.ty() != "object" {
        let message = "the items of a list of the type `map` must be objects";
        return findings.refuse(
            &items.at("type"),
            message,
            format!("for scalars, use `{LIST_TYPE}: set`"),
        );
    }
    let mut seen = BTreeSet::new();
    for (index, key) in keys.iter().enumerate() {
        let at = || list.at(MAP_KEYS).index(index);
        if !seen.insert(key) {
            findings.refuse(&at(), format!("the key `{key}` is listed twice"), "remove one");
            continue;
        }
        let Some(field) = items.property(key) else {
            let error = at().error(format!("the items have no field `{key}`"));
            findings.push(error.suggest(key, items.schema.properties.keys()));
            continue;
        };
        let mut refuse = |keyword, fault: &str, help: &str| {
            findings.refuse(
                &field.at(keyword),
                format!("`{key}` is a key of its list, so it {fault}"),
                help,
            );
        };
        if matches!(field.ty(), "array" | "object") {
            refuse("type", "must be a scalar", "choose another key");
        }
        if field.schema.nullable {
            refuse("nullable", "cannot be null", "remove `nullable`");
        }
        if field.schema.default.is_none() && !items.schema.required.contains(key) {
            refuse("default", "must always be set", "add it to `required`, or give it a default");
        }
    }
}
