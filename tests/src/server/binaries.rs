//! Finds or installs etcd, kube-apiserver and kubectl.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crdsmith::Release;

use super::announce;
use crate::scratch;

/// The releases that conda-forge has a server of: each with its patch, and the environment variable
/// that can name a folder of its programs instead.
const SERVERS: [(Release, &str, &str); 2] = [
    (Release::V1_33, "1.33.4", "KUBEBUILDER_ASSETS_1_33"),
    (Release::V1_34, "1.34.3", "KUBEBUILDER_ASSETS"),
];

/// The folder that holds the three programs, or else how to get them.
pub(super) fn folder(release: Release) -> Result<&'static Path, String> {
    static FOLDERS: [OnceLock<Option<PathBuf>>; SERVERS.len()] = [const { OnceLock::new() }; _];
    let index = SERVERS.iter().position(|it| it.0 == release).expect("a release that has a server");
    let (_, version, variable) = SERVERS[index];
    let folder = FOLDERS[index].get_or_init(|| provided(variable).or_else(|| installed(version)));
    folder.as_deref().ok_or_else(|| {
        format!(
            "Put micromamba, mamba or conda on PATH, or set {variable} to a folder that holds \
             etcd, and kube-apiserver and kubectl of {release}."
        )
    })
}

fn provided(variable: &str) -> Option<PathBuf> {
    let folder = env::var_os(variable).filter(|folder| !folder.is_empty())?;
    // cargo runs tests in their package's folder, and users run cargo at the root.
    let folder = crate::repository().join(folder);
    for program in ["etcd", "kube-apiserver", "kubectl"] {
        let path = folder.join(program);
        assert!(path.is_file(), "{variable} is set, but {} is missing", path.display());
    }
    Some(folder)
}

fn installed(version: &str) -> Option<PathBuf> {
    let home = scratch::target_dir().with_file_name(format!("kubernetes-{version}"));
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
        command.args(["server", "client"].map(|it| format!("kubernetes-{it}={version}")));
        scratch::succeed(&mut command);
        fs::write(complete, "").unwrap();
    }
    Some(prefix.join("bin"))
}
