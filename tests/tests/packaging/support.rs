//! CRDs, packages and commands for the packaging tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crdsmith::Kube;
use crdsmith_tests::command::stderr;
use crdsmith_tests::crd::{crd, object};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, cargo, succeed};
use serde_json::json;

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The folder of this release's shared copy, in a workspace's root.
pub const SHARED: &str = concat!("crdsmith-runtime-", env!("CARGO_PKG_VERSION"));

/// A folder with two CRDs. `plain.json` (Plain) needs no feature of the runtime. `rich.json` (Rich)
/// has a pattern, a CEL rule, conditions and the status subresource. Both have a timestamp.
pub fn with_crds() -> Scratch {
    let (text, time) =
        (json!({"type": "string"}), json!({"type": "string", "format": "date-time"}));
    let plain = crd("Plain", object(json!({"spec": object(json!({"since": time}))})));

    let mut spec = object(json!({
        "since": time,
        "name": {"type": "string", "pattern": "^[a-z]+$"},
        "size": {"type": "integer"},
    }));
    spec["x-kubernetes-validations"] = json!([{"rule": "self.size < 10", "message": "too big"}]);
    let condition = object(json!({
        "type": text, "status": text, "reason": text, "message": text, "lastTransitionTime": time,
    }));
    let status = object(json!({
        "conditions": {"type": "array", "items": condition},
        "observedGeneration": {"type": "integer"},
        "replicas": {"type": "integer"},
    }));
    let mut rich = crd("Rich", object(json!({"spec": spec, "status": status})));
    rich["spec"]["versions"][0]["subresources"] = json!({
        "status": {},
        "scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.replicas"},
    });

    let scratch = Scratch::default();
    scratch.write("plain.json", plain.to_string());
    scratch.write("rich.json", rich.to_string());
    scratch
}

/// Runs `crdsmith generate`, which must succeed, and returns its messages.
#[track_caller]
pub fn generate(scratch: &Scratch, arguments: &str) -> String {
    stderr(&succeed(&mut crdsmith!(scratch, &format!("generate {arguments}"))))
}

/// Writes a program that does nothing. `rest` follows `[dependencies]` in its manifest.
pub fn program(scratch: &Scratch, folder: &str, name: &str, rest: &str) {
    let package = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    scratch.write(&format!("{folder}/Cargo.toml"), format!("{package}[dependencies]\n{rest}\n"));
    scratch.write(&format!("{folder}/src/main.rs"), "fn main() {}\n");
}

/// A dependency on k8s-openapi with one feature.
pub fn k8s_openapi(feature: &str) -> String {
    format!("k8s-openapi = {{ version = '0.29', features = ['{feature}'] }}\n")
}

/// The dependencies of a program on a release of kube.
pub fn on_kube(kube: Kube) -> String {
    let k8s_openapi = kube.k8s_openapi();
    format!(
        "kube = {{ version = '{kube}', default-features = false }}\n\
         k8s-openapi = {{ version = '{k8s_openapi}', features = ['latest'] }}\n"
    )
}

/// The line that a run's messages give for the runtime, if they ask for one.
pub fn runtime_line(messages: &str) -> Option<&str> {
    messages.lines().find(|line| line.starts_with("crdsmith-runtime = "))
}

/// Runs cargo, which must succeed with no warning, and returns its standard output.
/// `arguments` is split at spaces.
#[track_caller]
pub fn cargo_cleanly(folder: &Path, arguments: &str) -> String {
    let output = succeed(&mut cargo(folder, &Vec::from_iter(arguments.split_whitespace())));
    let messages = stderr(&output);
    assert!(!messages.contains("warning"), "cargo {arguments}:\n{messages}");
    String::from_utf8(output.stdout).unwrap()
}

/// The numbered version features of k8s-openapi that `cargo tree <arguments>` finds turned on.
/// It builds only if there is exactly one.
#[track_caller]
pub fn kubernetes_versions(folder: &Path, arguments: &str) -> Vec<String> {
    let tree =
        cargo_cleanly(folder, &format!("tree --prefix=none --format={{p}},{{f}} {arguments}"));
    let lines = tree.lines().filter(|line| line.starts_with("k8s-openapi "));
    let features = lines.flat_map(|line| line.split([',', ' '])).filter(|it| it.starts_with("v1_"));
    BTreeSet::from_iter(features).into_iter().map(str::to_owned).collect()
}

/// Every file under a folder, with its contents.
pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(snapshot(&path));
        } else {
            files.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    files
}

/// Replaces text in a file, which must have it.
#[track_caller]
pub fn edit(scratch: &Scratch, path: &str, from: &str, to: &str) {
    let text = scratch.read(path);
    assert!(text.contains(from), "{from:?} is not in {path}:\n{text}");
    scratch.write(path, text.replace(from, to));
}
