//! Gives a meaning to what the server would refuse or pass over, where that meaning is clear.
//!
//! Reading keeps a CRD as it was written. This is the only step that departs from that, so `lint`
//! comes before it, and reports all that is repaired here. Each repair changes the manifest too, so
//! that the generated `crd()` agrees with the generated types.

use serde_json::{Value, json};

use super::{Additional, Crd, Schema, Type, Version, keywords};

/// Repairs one definition of a kind.
pub(crate) fn repair(crd: &mut Crd) {
    crd.manifest["metadata"]["name"] = crd.name().into();
    if let Value::Object(spec) = &mut crd.manifest["spec"] {
        // This is the default, which a server fills in.
        spec.retain(|key, value| key != "conversion" || value["strategy"] != "None");
    }
    // Until definitions are merged, versions are in the order of their entries.
    let entries = crd.manifest["spec"]["versions"].as_array_mut().into_iter().flatten();
    for (version, entry) in crd.versions.iter_mut().zip(entries) {
        if entry["served"].is_null() {
            (version.served, entry["served"]) = (true, true.into());
        }
        schema(version, entry);
    }
    // Output must not depend on whether serde_json's `preserve_order` is on.
    crd.manifest.sort_all_objects();
}

/// Leaves a merged kind with exactly one storage version: the first that is marked, if any is.
pub(super) fn storage(crd: &mut Crd) {
    let chosen = crd.versions.iter().position(|version| version.storage).unwrap_or(0);
    for (index, version) in crd.versions.iter_mut().enumerate() {
        version.storage = index == chosen;
    }
    for entry in crd.manifest["spec"]["versions"].as_array_mut().into_iter().flatten() {
        entry["storage"] = (entry["name"] == crd.versions[chosen].name).into();
    }
}

fn schema(version: &mut Version, entry: &mut Value) {
    if entry["schema"]["openAPIV3Schema"].is_null() {
        (version.schema.ty, version.schema.preserve_unknown) = (Type::Object, true);
        let free_form = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
        entry["schema"] = json!({ "openAPIV3Schema": free_form });
    }
    if version.schema.ty == Type::IntOrString {
        version.schema.ty = Type::Object;
    }
    if has_strays(&version.schema) {
        remove_strays(&mut entry["schema"]["openAPIV3Schema"]);
    }
    imply_types(&mut version.schema);
}

/// Whether a schema has a keyword that the server does not take, at any depth.
fn has_strays(schema: &Schema) -> bool {
    let mut inner =
        schema.children().chain(schema.branches()).chain(schema.tuple_items.iter().flatten());
    schema.other.keys().any(|keyword| !keywords::is_known(keyword)) || inner.any(has_strays)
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
