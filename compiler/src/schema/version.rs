//! Reads the versions of one CRD.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::manifest::{self, Name};
use super::{Scale, Schema, Type, envelope, keywords};
use crate::{Diagnostics, load::Origin};

/// One version of a CRD.
#[derive(Default)]
pub struct Version {
    /// Such as `v1beta1`.
    pub name: String,
    /// Whether clients can use it.
    pub served: bool,
    /// Whether objects are written to etcd in it.
    pub storage: bool,
    /// The warning that the server gives, if the version is deprecated. It may be empty.
    pub deprecation: Option<String>,

    /// The schema of a whole object.
    pub schema: Schema,
    /// Whether the version has the status subresource.
    pub status: bool,
    /// The scale subresource, if it has one.
    pub scale: Option<Scale>,
    /// The version's entry in the CRD.
    pub origin: Origin,
}

/// Sorts versions as Kubernetes does: stable, beta, then alpha, newest first; then any others.
pub fn priority(name: &str) -> impl Ord + use<> {
    let rank = age(name).map(|(major, stability, minor)| (stability, major, minor));
    (Reverse(rank), name.to_owned())
}

/// Sorts versions as they are released: `v1beta2`, `v1`, `v2alpha1`. Other names have no such order.
pub fn age(name: &str) -> Option<(u64, u8, u64)> {
    let rest = name.strip_prefix('v')?;
    let (major, stability, minor) = match (rest.split_once("alpha"), rest.split_once("beta")) {
        (Some((major, minor)), _) => (major, 0, minor),
        (_, Some((major, minor))) => (major, 1, minor),
        _ => (rest, 2, "0"),
    };
    Some((major.parse().ok()?, stability, minor.parse().ok()?))
}

/// `shares_schema` is for v1beta1, where one schema at `spec.validation` serves every version.
pub(super) fn read_all(
    versions: &mut Value,
    spec: &Origin,
    shares_schema: bool,
    diagnostics: &mut Diagnostics,
) -> Vec<Version> {
    let at = spec.key("versions");
    let Some(entries) = versions.as_array_mut().filter(|entries| !entries.is_empty()) else {
        let help = "add `spec.versions`, with a `name`, `served: true` and `storage: true`";
        diagnostics.push(at.error("the CRD has no versions").help(help));
        return Vec::new();
    };
    let mut checked: Vec<Version> = Vec::new();
    for (index, entry) in entries.iter_mut().enumerate().filter(|(_, entry)| entry.is_object()) {
        let origin = at.index(index);
        let Some(name) =
            manifest::name(&entry["name"], Name::Version, &origin.key("name"), diagnostics)
        else {
            continue;
        };
        let origin = origin.of_version(&name);
        if let Some(first) = checked.iter().find(|version| version.name == name) {
            let error =
                origin.error(format!("version `{name}` is also defined at {}", first.origin));
            diagnostics.push(error.help("remove or rename one of them"));
        }
        let schema_origin = match shares_schema {
            true => spec.key("validation").of_version(&name),
            false => origin.key("schema"),
        };
        let schema = schema(entry, &schema_origin.key("openAPIV3Schema"), diagnostics);
        checked.push(read(entry, name, schema, origin));
    }
    checked
}

/// A version with no schema is free-form. But if one was written and put in the wrong place, that
/// would give a type with none of the fields that were meant.
pub(super) fn check_misplaced_schemas(spec: &Value, at: &Origin, diagnostics: &mut Diagnostics) {
    const KEY: &str = "openAPIV3Schema";
    let is_schema = |key: &str, value: &Value| {
        let mut inner = value.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null());
        let is_named = key == "schema" || key == "validation" || key.eq_ignore_ascii_case(KEY);
        inner.any(|(inner, _)| is_named || inner.eq_ignore_ascii_case(KEY))
    };
    let entries = spec["versions"].as_array().into_iter().flatten().enumerate();
    let lacking = entries.filter(|(_, entry)| entry["schema"][KEY].is_null());
    let mut places =
        Vec::from_iter(lacking.map(|(index, it)| (it, at.key("versions").index(index))));
    if !places.is_empty() {
        places.push((spec, at.clone()));
    }
    for (holder, at) in places {
        for (key, _) in
            holder.as_object().into_iter().flatten().filter(|(key, it)| is_schema(key, it))
        {
            let error =
                at.key(key).error("the API server looks for no schema here, so a version has none");
            diagnostics.push(
                error.help(format!("put it at `schema.{KEY}` in each entry of `spec.versions`")),
            );
        }
    }
}

fn schema(entry: &mut Value, origin: &Origin, diagnostics: &mut Diagnostics) -> Schema {
    let Some(value) = entry.pointer_mut("/schema/openAPIV3Schema").filter(|it| !it.is_null())
    else {
        return Schema { origin: origin.clone(), ..Schema::default() };
    };
    let schema = keywords::read(value, origin.clone(), diagnostics);
    if schema.stated_type().is_some_and(|ty| ty != Type::Object) {
        diagnostics.push(
            origin
                .key("type")
                .error("the root of a schema must be an object")
                .help("write `type: object`"),
        );
    }
    schema
}

fn read(entry: &mut Value, name: String, schema: Schema, origin: Origin) -> Version {
    entry["storage"] = (entry["storage"] == true).into();
    if let Value::Object(entry) = entry {
        // A server leaves these out.
        entry.retain(|key, value| !(key == "deprecated" && value == false) && *value != json!([]));
    }
    let subresources = &entry["subresources"];

    Version {
        name,
        served: entry["served"] == true,
        storage: entry["storage"] == true,
        deprecation: (entry["deprecated"] == true)
            .then(|| envelope::text(&entry["deprecationWarning"]).unwrap_or_default()),
        status: subresources["status"].is_object(),
        scale: Scale::read(&subresources["scale"]),
        schema,
        origin,
    }
}
