//! The entries of `spec.versions`: `validateCustomResourceDefinitionVersion`.

use std::collections::BTreeSet;

use crdsmith_engine::go;
use serde_json::Value;

use super::findings::{LintFindings, one_of};
use super::{envelope::label, node::SchemaNode, structure};
use crate::load::Origin;
use crate::schema::{Crd, Schema, Type, Version};

const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] =
    ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];
const LONGEST_DEPRECATION_WARNING: usize = 256;
const MOST_SELECTABLE: usize = 8;

pub(super) fn check(crd: &Crd, findings: &mut LintFindings) {
    let stored = crd.versions.iter().filter(|version| version.storage).count();
    if stored != 1 {
        let message = format!("{stored} versions are marked `storage: true`");
        findings.refuse(&crd.origin.key("spec").key("versions"), message, "mark exactly one");
    }
    // Until definitions are merged, versions are in the order of their entries.
    let entries = crd.manifest["spec"]["versions"].as_array().into_iter().flatten();
    for (version, entry) in crd.versions.iter().zip(entries) {
        let at = &version.origin;
        label(&version.name, "version name", &at.key("name"), findings);
        if entry["served"].is_null() {
            let message = "`served` is missing, so the API server would not serve this version";
            findings.warn(at, message, "add `served: true`");
        }
        deprecation(version, entry, findings);
        scale(&entry["subresources"]["scale"], &at.key("subresources").key("scale"), findings);
        columns(entry, at, findings);
        selectable_fields(version, entry, findings);
        match &entry["schema"]["openAPIV3Schema"] {
            Value::Null => findings.refuse(
                &version.schema.origin,
                "this version has no schema, which the API server requires",
                "add `schema.openAPIV3Schema`; for any fields, give it `type: object` and `x-kubernetes-preserve-unknown-fields: true`",
            ),
            json => structure::check(SchemaNode { schema: &version.schema, json }, version.status, findings),
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn deprecation(version: &Version, entry: &Value, findings: &mut LintFindings) {
    let Some(warning) = entry["deprecationWarning"].as_str() else { return };
    let at = version.origin.key("deprecationWarning");
    if version.deprecation.is_none() {
        let message = "the API server refuses a warning for a version that is not deprecated";
        findings.refuse(&at, message, "add `deprecated: true`, or remove the warning");
    } else if !(1..=LONGEST_DEPRECATION_WARNING).contains(&warning.len())
        || !warning.chars().all(go::is_printable)
    {
        let help = format!("write one line of 1 to {LONGEST_DEPRECATION_WARNING} printable bytes");
        findings.refuse(&at, "the API server refuses this warning", help);
    }
}

/// `ValidateCustomResourceDefinitionSubresources`.
fn scale(paths: &Value, at: &Origin, findings: &mut LintFindings) {
    if paths.is_null() {
        return;
    }
    for (key, starts) in [
        ("specReplicasPath", &[".spec."][..]),
        ("statusReplicasPath", &[".status."]),
        ("labelSelectorPath", &[".spec.", ".status."]),
    ] {
        match text(&paths[key]) {
            "" if key == "labelSelectorPath" => {}
            "" => findings.refuse(
                &at.key(key),
                format!("`{key}` is missing, which the API server requires"),
                "add it, or remove the scale subresource",
            ),
            path if starts.iter().any(|start| path.starts_with(start)) => {}
            path => findings.refuse(
                &at.key(key),
                format!("the API server refuses `{path}` as the `{key}`"),
                format!("start it with `{}`", starts.join("` or `")),
            ),
        }
    }
}

/// `ValidateCustomResourceColumnDefinition`.
fn columns(entry: &Value, version: &Origin, findings: &mut LintFindings) {
    const COLUMNS: &str = "additionalPrinterColumns";
    for (index, column) in entry[COLUMNS].as_array().into_iter().flatten().enumerate() {
        let at = version.key(COLUMNS).index(index);
        if text(&column["name"]).is_empty() {
            findings.refuse(&at.key("name"), "this column has no name", "add one");
        }
        findings.extend(one_of(
            text(&column["type"]),
            &COLUMN_TYPES,
            "column type",
            &at.key("type"),
        ));
        let format = text(&column["format"]);
        if !format.is_empty() {
            findings.extend(one_of(format, &COLUMN_FORMATS, "column format", &at.key("format")));
        }
        if !text(&column["jsonPath"]).starts_with('.') {
            let message = "the API server needs a `jsonPath` that starts with a dot";
            findings.refuse(&at.key("jsonPath"), message, "write it like `.spec.replicas`");
        }
    }
}

/// `ValidateCustomResourceSelectableFields`.
fn selectable_fields(version: &Version, entry: &Value, findings: &mut LintFindings) {
    let (at, mut seen) = (version.origin.key("selectableFields"), BTreeSet::new());
    for (index, field) in entry["selectableFields"].as_array().into_iter().flatten().enumerate() {
        let path = text(&field["jsonPath"]);
        let keys = path.strip_prefix('.').filter(|keys| !keys.contains(['[', ']']));
        let child = |schema, key: &str| Schema::child(schema, key).filter(|_| !key.is_empty());
        let found = keys.and_then(|keys| keys.split('.').try_fold(&version.schema, child));
        let (fault, help) = match found {
            None => ("is no field of the schema", "write a path of keys, like `.spec.colour`"),
            Some(_) if path.starts_with(".metadata.") => ("is in the metadata", "remove it"),
            Some(schema) if !is_selectable(schema) => {
                ("is not a string, an integer or a boolean", "choose a field that is")
            }
            Some(_) if !seen.insert(path) => ("is listed twice", "remove one"),
            Some(_) => continue,
        };
        let message = format!("the API server cannot select by `{path}`, which {fault}");
        findings.refuse(&at.index(index).key("jsonPath"), message, help);
    }
    if seen.len() > MOST_SELECTABLE {
        let message = format!("the API server takes at most {MOST_SELECTABLE} selectable fields");
        findings.refuse(&at, message, format!("remove {}", seen.len() - MOST_SELECTABLE));
    }
}

fn is_selectable(schema: &Schema) -> bool {
    matches!(schema.stated_type(), Some(Type::String | Type::Integer | Type::Boolean))
}
