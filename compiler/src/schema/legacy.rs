//! Rewrites an `apiextensions.k8s.io/v1beta1` CRD in v1 form.

use serde_json::{Map, Value, json};

/// Moves what v1beta1 states once into each version. `spec` has passed the envelope check.
pub(super) fn upgrade(spec: &mut Map<String, Value>) {
    spec.entry("scope").or_insert("Namespaced".into());
    let keeps_unknown = spec.remove("preserveUnknownFields") != Some(false.into());
    let single = spec.remove("version");
    if spec.get("versions").and_then(Value::as_array).is_none_or(Vec::is_empty)
        && let Some(name) = single
    {
        spec.insert("versions".into(), json!([{ "name": name, "served": true, "storage": true }]));
    }
    let shared = [
        ("schema", spec.remove("validation")),
        ("subresources", spec.remove("subresources")),
        ("additionalPrinterColumns", spec.remove("additionalPrinterColumns")),
        ("selectableFields", spec.remove("selectableFields")),
    ];
    for version in objects(spec.get_mut("versions")) {
        for (key, value) in &shared {
            if let Some(value) = value {
                version.entry(*key).or_insert_with(|| value.clone());
            }
        }
        for column in objects(version.get_mut("additionalPrinterColumns")) {
            if let Some(path) = column.remove("JSONPath") {
                column.insert("jsonPath".into(), path);
            }
        }
        if let Some(Value::Object(root)) =
            version.get_mut("schema").and_then(|schema| schema.get_mut("openAPIV3Schema"))
        {
            root.entry("type").or_insert("object".into());
            make_structural(root, keeps_unknown, true);
        }
    }
    if let Some(Value::Object(conversion)) = spec.get_mut("conversion") {
        let versions = conversion.remove("conversionReviewVersions").unwrap_or(json!(["v1beta1"]));
        if let Some(client) = conversion.remove("webhookClientConfig") {
            conversion.insert(
                "webhook".into(),
                json!({ "clientConfig": client, "conversionReviewVersions": versions }),
            );
        }
    }
}

fn objects(list: Option<&mut Value>) -> impl Iterator<Item = &mut Map<String, Value>> {
    list.and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

/// v1 needs a type on every node, and prunes unless each object says otherwise.
fn make_structural(schema: &mut Map<String, Value>, keeps_unknown: bool, is_root: bool) {
    const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
    if !schema.contains_key("type") && !schema.contains_key("x-kubernetes-int-or-string") {
        let (key, value) = if schema.contains_key("properties")
            || schema.contains_key("additionalProperties")
        {
            ("type", "object".into())
        } else if schema.contains_key("items") {
            ("type", "array".into())
        } else if schema.get("anyOf") == Some(&json!([{ "type": "integer" }, { "type": "string" }]))
        {
            ("x-kubernetes-int-or-string", true.into())
        } else {
            (PRESERVE, true.into())
        };
        schema.insert(key.into(), value);
    }
    match schema.get("type").and_then(Value::as_str) {
        Some("object") if keeps_unknown && !schema.contains_key("additionalProperties") => {
            schema.insert(PRESERVE.into(), true.into());
        }
        Some("array") => drop(schema.entry("items").or_insert(json!({}))),
        _ => {}
    }
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("items" | "additionalProperties", Value::Object(child)) => {
                make_structural(child, keeps_unknown, false)
            }
            ("properties", Value::Object(properties)) => {
                for (key, child) in properties {
                    if let Value::Object(child) = child
                        && !(is_root && key == "metadata")
                    {
                        make_structural(child, keeps_unknown, false);
                    }
                }
            }
            _ => {}
        }
    }
}
