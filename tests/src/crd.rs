//! Small CRDs made in code, and what the generator says of them.

use crdsmith::{Diagnostics, Generated, Input, Settings};
use serde_json::{Value, json};

/// A namespaced CRD in `example.com` whose one version, `v1`, has this root schema.
pub fn crd(kind: &str, schema: Value) -> Value {
    versioned(kind, [("v1", schema)])
}

/// The same with any versions and their root schemas. The first is the storage version.
pub fn versioned<'a>(kind: &str, versions: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let version = |(index, (name, schema))| {
        let schema = json!({ "openAPIV3Schema": schema });
        json!({ "name": name, "served": true, "storage": index == 0, "schema": schema })
    };
    let versions: Value = versions.into_iter().enumerate().map(version).collect();
    let plural = format!("{}s", kind.to_lowercase());
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("{plural}.example.com") },
        "spec": {
            "group": "example.com",
            "names": { "kind": kind, "plural": plural },
            "scope": "Namespaced",
            "versions": versions,
        },
    })
}

/// The schema of an object with these properties.
pub fn object(properties: Value) -> Value {
    json!({ "type": "object", "properties": properties })
}

/// Generates from texts that are named `0.yaml`, `1.yaml` and so on, with a `crdsmith.toml`.
pub fn generate(texts: &[impl ToString], config: &str) -> Result<Generated, Diagnostics> {
    let mut settings = Settings::from_toml("crdsmith.toml", config)?;
    for (index, text) in texts.iter().enumerate() {
        settings.inputs.push(Input::Text { name: format!("{index}.yaml"), text: text.to_string() });
    }
    crdsmith::generate(&settings)
}

/// As [`generate`], with the repository's runtime in place of a copy that would have to be compiled.
pub fn generate_without_copy(
    texts: &[impl ToString],
    config: &str,
) -> Result<Generated, Diagnostics> {
    let runtime = crate::repository().join("runtime");
    generate(texts, &format!("runtime.path = '{}'\n{config}", runtime.display()))
}

/// The text of one generated file.
#[track_caller]
pub fn file<'a>(generated: &'a Generated, path: &str) -> &'a str {
    let found = generated.files().find(|(name, _)| *name == path);
    found.unwrap_or_else(|| panic!("{path} was not generated")).1
}
