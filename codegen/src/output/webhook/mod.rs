//! The webhook's program, image and Kubernetes manifests.

mod admission;
mod manifest;
mod yaml;

use crdsmith_compiler::webhook::Deployment;

pub(super) use self::manifest::{extend_manifest, merge_manifest};
use super::{File, MARKER, Ownership, embedded};
use crate::model::Model;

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
        ("toolchain", TOOLCHAIN),
        ("name", &deployment.name),
        ("namespace", &deployment.namespace),
        ("image", &deployment.image),
        ("replicas", &deployment.replicas.to_string()),
        ("port", &deployment.port.to_string()),
        ("service-port", &deployment.service_port.to_string()),
        ("sysctls", &sysctls(deployment.port)),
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
            (PROGRAM_FILE, "program.rs"),
        ]
        .map(offered),
    );
    let generated =
        |path: &str, text| File { path: path.to_owned(), text, ownership: Ownership::Generated };
    files.push(generated("deploy/crds.yaml", crds(model)));
    files.push(generated("deploy/admission.yaml", admission::text(deployment, model, &values)));
    files
}

/// The exact release of Rust that builds the image. It is new enough for each release of kube.
const TOOLCHAIN: &str = "1.95.0";

/// What a pod that is not root needs in its `securityContext` to listen on this port.
/// The restricted Pod Security Standard allows it.
fn sysctls(port: u16) -> String {
    const FIRST_UNPRIVILEGED: u16 = 1024;
    if port >= FIRST_UNPRIVILEGED {
        return String::new();
    }
    let sysctl = format!(r#"{{ name: net.ipv4.ip_unprivileged_port_start, value: "{port}" }}"#);
    format!("\n        sysctls:\n          - {sysctl}")
}

/// Every CRD, whether or not it calls the webhook. One that left this file on losing its second
/// version would be deleted by a pruning apply, and all its objects with it.
fn crds(model: &Model<'_>) -> String {
    let documents: Vec<_> = model.kinds().map(|kind| yaml::text(&kind.manifest)).collect();
    format!(
        "# {MARKER}. Change the CRD or the settings, not this file.\n{}",
        documents.join("---\n")
    )
}
