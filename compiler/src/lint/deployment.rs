//! What troubles those who install a CRD or run `kubectl get`, and nobody who only generates code from it.

use crdsmith_engine::ENVELOPE;
use serde_json::Value;

use super::findings::LintFindings;
use crate::schema::{Crd, Schema, Type};

/// The most bytes that an object's annotations may have.
const ANNOTATION_BYTES: usize = 256 << 10;
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(super) fn check(crd: &Crd, findings: &mut LintFindings) {
    size(crd, findings);
    const COLUMNS: &str = "additionalPrinterColumns";
    // Until definitions are merged, versions are in the order of their entries.
    let entries = crd.manifest["spec"]["versions"].as_array().into_iter().flatten();
    for (version, entry) in crd.versions.iter().zip(entries) {
        for (index, column) in entry[COLUMNS].as_array().into_iter().flatten().enumerate() {
            let path = column["jsonPath"].as_str().unwrap_or_default();
            if let Some((key, parent)) = missing_field(&version.schema, path) {
                let at = version.origin.key(COLUMNS).index(index).key("jsonPath");
                let warning = at.warning(format!(
                    "the schema has no `{key}` in `{path}`, so this column is always empty"
                ));
                findings.push(warning.suggest(key, parent.properties.keys()));
            }
        }
    }
}

/// A plain `kubectl apply` keeps the whole CRD in one more annotation.
fn size(crd: &Crd, findings: &mut LintFindings) {
    let json = crd.manifest.to_string();
    // Go writes each of these as six characters, such as `\u003c`.
    let escapes = 5 * json.matches(['<', '>', '&']).count();
    let annotations = crd.manifest["metadata"]["annotations"].as_object().into_iter().flatten();
    let others =
        annotations.map(|(key, value)| key.len() + Value::as_str(value).map_or(0, str::len));
    let bytes = LAST_APPLIED.len() + json.len() + escapes + others.sum::<usize>();
    if bytes > ANNOTATION_BYTES {
        findings.warn(
            &crd.origin,
            format!(
                "a plain `kubectl apply` of this CRD fails with `metadata.annotations: Too long`: it needs {} KiB, and the limit is 256",
                bytes.div_ceil(1024)
            ),
            "install it with `kubectl apply --server-side` or `kubectl create`, or leave out descriptions",
        );
    }
}

/// The first key of a JSONPath that the server prunes, and the schema that lacks it. Only keys, indices
/// and filters are followed.
fn missing_field<'a>(root: &'a Schema, path: &'a str) -> Option<(&'a str, &'a Schema)> {
    let (mut schema, mut rest) = (root, path);
    while !rest.is_empty() && !schema.preserve_unknown {
        if let Some(after) = rest.strip_prefix('[') {
            let end = if after.starts_with('?') { ")]" } else { "]" };
            (schema, rest) = (schema.items.as_deref()?, after.split_once(end)?.1);
            continue;
        }
        let after = rest.strip_prefix('.')?;
        let (key, after) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
        let is_plain =
            !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "-_/".contains(c));
        let is_standard =
            (std::ptr::eq(schema, root) || schema.embedded_resource) && ENVELOPE.contains(&key);
        match schema.child(key) {
            _ if !is_plain || is_standard => return None,
            Some(child) => (schema, rest) = (child, after),
            None if schema.keeps_unknown() || schema.ty == Type::Any => return None,
            None => return Some((key, schema)),
        }
    }
    None
}
