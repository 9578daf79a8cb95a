//! The generated crate's `README.md`.

use crdsmith_compiler::sources::Pin;

use super::{File, MARKER, Ownership, embedded, provenance};
use crate::model::{Model, Resource};

pub(super) fn file(model: &Model<'_>, pins: &[Pin]) -> File {
    let name = model.settings.crate_name();
    let rows: Vec<_> = model.resources().map(row).collect();
    let example = model
        .resources()
        .next()
        .map(|resource| format!("{}::{}", name.replace('-', "_"), path(resource)));
    let values = [
        ("marker", MARKER),
        ("name", name),
        ("library", &name.replace('-', "_")),
        ("example", &example.unwrap_or_default()),
        ("rows", &rows.join("\n")),
        // It is filled in last, since an address could look like a placeholder.
        ("sources", &provenance::markdown(pins)),
    ];
    File {
        path: "README.md".to_owned(),
        text: embedded::template("README.md", &values),
        ownership: Ownership::Offered,
    }
}

fn path(resource: &Resource<'_>) -> String {
    format!("{}::{}", resource.module[..2].join("::"), resource.name)
}

/// The names in a row hold only letters, digits, dots and hyphens, so none needs escaping.
fn row(resource: &Resource<'_>) -> String {
    let Resource { crd, version, .. } = resource;
    let feature = resource.feature.as_ref().map(|feature| format!("feature `{feature}`"));
    let notes = [
        (version.storage, "storage"),
        (!version.served, "not served"),
        (version.deprecation.is_some(), "deprecated"),
        (version.status, "status"),
        (version.scale.is_some(), "scale"),
    ];
    let notes: Vec<_> = notes
        .into_iter()
        .filter_map(|(applies, note)| applies.then_some(note))
        .chain(feature.as_deref())
        .collect();
    let scope = if crd.namespaced { "Namespaced" } else { "Cluster" };
    format!(
        "| {} | `{}` | `{}` | {scope} | {} |",
        crd.kind,
        crd.api_version(version),
        path(resource),
        notes.join(", ")
    )
}
