//! Finds or installs etcd, kube-apiserver and kubectl.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::announce;
use crate::scratch;

const KUBERNETES_VERSION: &str = "1.34.3";

pub(super) const HOW_TO_GET_THEM: &str = "Put micromamba, mamba or conda on PATH, or set \
    KUBEBUILDER_ASSETS to a folder that holds etcd, kube-apiserver and kubectl.";

/// The folder that holds the three programs.
pub(super) fn folder() -> Option<&'static Path> {
    static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();
    FOLDER.get_or_init(|| provided().or_else(installed)).as_deref()
}

fn provided() -> Option<PathBuf> {
    let folder = env::var_os("KUBEBUILDER_ASSETS").filter(|folder| !folder.is_empty())?;
    // cargo runs tests in their package's folder, and users run cargo at the root.
    let folder = crate::repository().join(folder);
    for program in ["etcd", "kube-apiserver", "kubectl"] {
        let path = folder.join(program);
        assert!(path.is_file(), "KUBEBUILDER_ASSETS is set, but {} is missing", path.display());
    }
    Some(folder)
}

fn installed() -> Option<PathBuf> {
    let home = scratch::target_dir().with_file_name(format!("kubernetes-{KUBERNETES_VERSION}"));
    let (prefix, complete) = (home.join("env"), home.join("env/complete"));
    fs::create_dir_all(&home).unwrap();
    // Other test binaries wait here for the one that installs.
    let lock = File::create(home.join("lock")).unwrap();
    lock.lock().unwrap();
    if !complete.exists() {
        let installer = ["micromamba", "mamba", "conda"]
            .into_iter()
            .find(|installer| Command::new(installer).arg("--version").output().is_ok())?;
        announce(&format!("Installing etcd and Kubernetes into {}", prefix.display()));
        if prefix.exists() {
            // What an interrupted run left.
            fs::remove_dir_all(&prefix).unwrap();
        }
        let mut command = Command::new(installer);
        command.args(["create", "--yes", "--override-channels", "--channel", "conda-forge"]);
        command.arg("--prefix").arg(&prefix).arg("etcd");
        command
            .args(["server", "client"].map(|it| format!("kubernetes-{it}={KUBERNETES_VERSION}")));
        scratch::succeed(&mut command);
        fs::write(complete, "").unwrap();
    }
    Some(prefix.join("bin"))
}
