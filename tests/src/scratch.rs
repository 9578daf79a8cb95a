//! Crates that a test writes and then builds with cargo.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use crate::repository;

/// The one target folder of all scratch crates, so that their dependencies are built once.
pub fn target_dir() -> PathBuf {
    let target = env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from);
    repository().join(target).join("scratch")
}

/// The end of a manifest, for a test that is not about these crates' features. It turns on what a
/// generated crate that stands alone gets for k8s-openapi's dependencies. Each other set of features
/// would have k8s-openapi and kube compiled once more.
pub const USUAL_FEATURES: &str = "
[target.'cfg(all())'.dependencies]
jiff-core = '0.1'
memchr = '2'
serde_core = '1'
[target.'cfg(all())'.build-dependencies]
syn = { version = '3', features = ['extra-traits', 'full', 'visit-mut'] }
";

/// Settings for a test that is not about the runtime's copy, so that no new one is compiled.
pub fn shared_runtime() -> crdsmith::Runtime {
    crdsmith::Runtime::Path(repository().join("runtime").display().to_string())
}

/// A temporary folder outside the workspace.
pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }
}

impl Scratch {
    /// A path in the folder.
    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Reads a file.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }
}

/// A cargo command for the crate in `folder`, which starts from the workspace's locked versions.
pub fn cargo(folder: &Path, arguments: &[&str]) -> Command {
    let lock = folder.join("Cargo.lock");
    if !lock.exists() {
        fs::copy(repository().join("Cargo.lock"), lock).unwrap();
    }
    let mut command = Command::new("cargo");
    command.current_dir(folder).args(arguments);
    command.env("CARGO_TARGET_DIR", target_dir());
    command.env("CARGO_INCREMENTAL", "0").env("CARGO_PROFILE_DEV_DEBUG", "false");
    command.env("CARGO_PROFILE_DEV_DEBUG_ASSERTIONS", "false");
    // The workspace's cargo config sets this, and a user's build has no such help.
    command.env_remove("K8S_OPENAPI_ENABLED_VERSION");
    command.env("RUSTDOCFLAGS", "-D warnings");
    command
}

/// Runs a command that must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    output
}
