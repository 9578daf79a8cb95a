//! Gives a meaning to what the server would refuse or pass over, where that meaning is clear.
//!
//! Reading keeps a CRD as it was written. This is the only step that departs from that, so whatever
//! wants to judge a CRD as the server does must come before it. Each repair changes the manifest
//! too, so that the generated `crd()` can be installed and agrees with the generated types.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Additional, Crd, Schema, Type, Version, keywords, scale};
use crate::Diagnostics;

/// Keywords of JSON Schema that the server knows and refuses.
const REFUSED: [&str; 5] =
    ["$ref", "additionalItems", "definitions", "dependencies", "patternProperties"];

/// Repairs one definition of a kind.
pub(super) fn definition(crd: &mut Crd, diagnostics: &mut Diagnostics) {
    name(crd, diagnostics);
    // Until definitions are merged, versions are in the order of their entries.
    let entries = crd.manifest["spec"]["versions"].as_array_mut().into_iter().flatten();
    for (version, entry) in crd.versions.iter_mut().zip(entries) {
        served(version, entry, diagnostics);
        schema(version, entry, diagnostics);
        scale_paths(version, &entry["subresources"]["scale"], diagnostics);
    }
    // Output must not depend on whether serde_json's `preserve_order` is on.
    crd.manifest.sort_all_objects();
}

/// Leaves a merged kind with exactly one storage version.
pub(super) fn storage(crd: &mut Crd, diagnostics: &mut Diagnostics) {
    let count = crd.versions.iter().filter(|version| version.storage).count();
    if count == 1 {
        return;
    }
    let chosen = crd.versions.iter().position(|version| version.storage).unwrap_or(0);
    for (index, version) in crd.versions.iter_mut().enumerate() {
        version.storage = index == chosen;
    }
    let version = &crd.versions[chosen];
    for entry in crd.manifest["spec"]["versions"].as_array_mut().into_iter().flatten() {
        entry["storage"] = (entry["name"] == version.name).into();
    }
    let warning = version.origin.warning(format!(
        "{count} versions are marked `storage: true`, so `{}` is taken as the storage version",
        version.name
    ));
    diagnostics.push(warning.help("mark exactly one"));
}

fn name(crd: &mut Crd, diagnostics: &mut Diagnostics) {
    let name = crd.name();
    if crd.manifest["metadata"]["name"] != name {
        let warning = crd.origin.key("metadata").key("name").warning(
            "`metadata.name` is not the plural and the group, which the API server requires",
        );
        diagnostics
            .push(warning.help(format!("rename it to `{name}`, as the generated `crd()` does")));
        crd.manifest["metadata"]["name"] = name.into();
    }
}

fn served(version: &mut Version, entry: &mut Value, diagnostics: &mut Diagnostics) {
    if entry["served"].is_null() {
        let message = "`served` is missing, so the API server would not serve this version";
        let help = "add `served: true`, as the generated `crd()` does";
        diagnostics.push(version.origin.warning(message).help(help));
        (version.served, entry["served"]) = (true, true.into());
    }
}

fn schema(version: &mut Version, entry: &mut Value, diagnostics: &mut Diagnostics) {
    if entry["schema"]["openAPIV3Schema"].is_null() {
        (version.schema.ty, version.schema.preserve_unknown) = (Type::Object, true);
        let free_form = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
        entry["schema"] = json!({ "openAPIV3Schema": free_form });
    }
    let mut strays = Strays { keywords: BTreeSet::new(), types: BTreeSet::new(), diagnostics };
    strays.report(&version.schema);
    if !strays.keywords.is_empty() {
        remove_strays(&mut entry["schema"]["openAPIV3Schema"]);
    }
    imply_types(&mut version.schema);
}

/// The keywords and types that the server does not take. An unknown one is reported once, as a
/// schema that has one tends to have hundreds.
struct Strays<'a> {
    keywords: BTreeSet<&'a str>,
    types: BTreeSet<&'a str>,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Strays<'a> {
    fn report(&mut self, schema: &'a Schema) {
        for keyword in schema.other.keys().filter(|keyword| !keywords::is_known(keyword)) {
            let (message, help) = match self.keywords.insert(keyword) {
                _ if REFUSED.contains(&keyword.as_str()) => (
                    format!("the API server refuses `{keyword}` in a CRD, so it is left out"),
                    "spell the schema out with `properties`, `items` or `additionalProperties`",
                ),
                true => (
                    format!("the API server knows no keyword `{keyword}`, so it is left out"),
                    "check its spelling and its indentation; a field belongs under `properties`",
                ),
                false => continue,
            };
            self.diagnostics.push(schema.origin.key(keyword).warning(message).help(help));
        }
        let known = Type::NAMED.map(Type::keyword);
        if let Some(name) = schema.other.get("type").and_then(Value::as_str)
            && !(name.is_empty() || known.contains(&name))
            && self.types.insert(name)
        {
            let message = format!(
                "the API server knows no type `{name}`, so every field of that type is left free-form"
            );
            self.diagnostics.push(schema.origin.key("type").warning(message).suggest(name, known));
        }
        if schema.tuple_items.is_some() {
            let message = "the API server refuses a schema for each position, so the items are free-form and unchecked";
            let warning = schema.origin.key("items").warning(message);
            self.diagnostics.push(warning.help("give one schema for all the items"));
        }
        let inner =
            schema.children().chain(schema.branches()).chain(schema.tuple_items.iter().flatten());
        inner.for_each(|inner| self.report(inner));
    }
}

/// Removes those keywords from the JSON of a schema, or of a list of schemas.
fn remove_strays(json: &mut Value) {
    match json {
        Value::Array(schemas) => schemas.iter_mut().for_each(remove_strays),
        Value::Object(entries) => entries.retain(|keyword, value| {
            match (keyword.as_str(), value) {
                ("properties", Value::Object(properties)) => {
                    properties.values_mut().for_each(remove_strays)
                }
                ("items" | "additionalProperties" | "allOf" | "anyOf" | "oneOf" | "not", value) => {
                    remove_strays(value)
                }
                _ => {}
            }
            keywords::is_known(keyword)
        }),
        _ => {}
    }
}

/// Takes a node without a type, which today's servers refuse, for what its keywords imply.
/// A branch has no type by design, so branches are left alone.
fn imply_types(schema: &mut Schema) {
    if schema.ty == Type::Any && !schema.preserve_unknown {
        if !schema.properties.is_empty() || schema.values().is_some() {
            schema.ty = Type::Object;
        } else if schema.items.is_some() {
            schema.ty = Type::Array;
        }
    }
    schema.properties.values_mut().chain(schema.items.as_deref_mut()).for_each(imply_types);
    if let Additional::Schema(values) = &mut schema.additional {
        imply_types(values);
    }
}

fn scale_paths(version: &Version, paths: &Value, diagnostics: &mut Diagnostics) {
    if !paths.is_object() {
        return;
    }
    let origin = version.origin.key("subresources").key("scale");
    for (key, is_required) in
        [("specReplicasPath", true), ("statusReplicasPath", true), ("labelSelectorPath", false)]
    {
        match scale::keys(&paths[key]) {
            None if is_required => {
                let message = format!(
                    "`{key}` is missing, so the API server refuses this CRD and no scale client is generated"
                );
                diagnostics
                    .push(origin.warning(message).help("add it, or remove the scale subresource"));
            }
            Some(keys) if !keeps(&version.schema, &keys) => {
                let path = paths[key].as_str().unwrap_or_default();
                let message =
                    format!("the schema has no field `{path}`, so the API server will prune it");
                let help = "add the field to the schema, or correct the path";
                diagnostics.push(origin.key(key).warning(message).help(help));
            }
            _ => {}
        }
    }
}

fn keeps(schema: &Schema, keys: &[String]) -> bool {
    keys.split_first().is_none_or(|(key, rest)| {
        schema.child(key).map_or(schema.keeps_unknown(), |child| keeps(child, rest))
    })
}
