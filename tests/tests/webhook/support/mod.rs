//! Runs the program on loopback, and talks to it.

mod cluster;
mod connection;
mod program;

pub use crdsmith_tests::server::Authority;
use serde_json::{Value, json};

pub use self::cluster::Cluster;
pub use self::connection::Connection;
pub use self::program::Program;

pub const GROUP: &str = "infra.example.com";

/// A file among the example's manifests.
pub fn deploy(file: &str) -> std::path::PathBuf {
    crdsmith_tests::repository().join("generated-examples/database-cluster/deploy").join(file)
}

/// A request to convert objects to a version.
pub fn review(objects: Vec<Value>, version: &str) -> String {
    let request =
        json!({"uid": "1", "desiredAPIVersion": format!("{GROUP}/{version}"), "objects": objects});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "request": request})
        .to_string()
}

/// An object of a version.
pub fn object(version: &str, name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": format!("{GROUP}/{version}"),
        "kind": "DatabaseCluster",
        "metadata": {"name": name},
        "spec": spec,
    })
}
