//! The webhook's program, image and Kubernetes manifests.

mod manifest;

use serde_json::Value;

pub(super) use self::manifest::{extend_manifest, merge_manifest};
use super::{File, MARKER, Ownership, embedded};
use crate::{model::Model, webhook::Deployment};

/// The runtime's feature for the server, and the generated crate's for the program.
pub(super) const FEATURE: &str = "webhook";

const PROGRAM_FILE: &str = "src/bin/webhook.rs";

fn program_name(crate_name: &str) -> String {
    format!("{crate_name}-webhook")
}

pub(super) fn files(deployment: &Deployment, model: &Model<'_>) -> Vec<File> {
    let crate_name = model.settings.crate_name();
    let values = [
        ("marker", MARKER),
        ("crate", crate_name),
        ("library", &crate_name.replace('-', "_")),
        ("feature", FEATURE),
        ("program", &program_name(crate_name)),
        ("rust-version", env!("CARGO_PKG_RUST_VERSION")),
        ("name", &deployment.name),
        ("namespace", &deployment.namespace),
        ("image", &deployment.image),
        ("replicas", &deployment.replicas.to_string()),
    ];
    let filled = |template| embedded::template(&format!("webhook/{template}"), &values);
    let offered = |(path, template): (&str, _)| File {
        path: path.to_owned(),
        text: filled(template),
        ownership: Ownership::Offered,
    };
    let mut files = Vec::from(
        [
            ("Containerfile", "Containerfile"),
            (".dockerignore", "dockerignore"),
            ("deploy/certificate.yaml", "certificate.yaml"),
            ("deploy/webhook.yaml", "webhook.yaml"),
        ]
        .map(offered),
    );
    files.push(File::rust(PROGRAM_FILE.to_owned(), &filled("program.rs")));
    files.extend(crds(model));
    files
}

/// The CRDs that call the webhook.
fn crds(model: &Model<'_>) -> Option<File> {
    let converted = model.kinds().filter(|kind| kind.crd.versions.len() > 1);
    let documents: Vec<_> = converted.map(|kind| yaml(&kind.manifest)).collect();
    (!documents.is_empty()).then(|| File {
        path: "deploy/crds.yaml".to_owned(),
        text: format!(
            "# {MARKER}. Change the CRD or the settings, not this file.\n{}",
            documents.join("---\n")
        ),
        ownership: Ownership::Generated,
    })
}

fn yaml(manifest: &Value) -> String {
    serde_saphyr::to_string(manifest).expect("any JSON can be written as YAML")
}
