//! Finds or installs etcd, kube-apiserver and kubectl.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, ffi::OsStr};

use super::error::about;
use super::tether::{Tethered, last_lines};
use super::{Error, Release};

/// The variable that controller-runtime's envtest reads.
const ASSETS: &str = "KUBEBUILDER_ASSETS";

/// The releases of etcd that the test cluster has been tried with.
const ETCD: &str = "etcd>=3.4.16,<3.5";

/// kubectl is not among them, since only `TestCluster::kubectl` needs it.
const SERVERS: [&str; 2] = ["etcd", "kube-apiserver"];

/// The folder that holds the programs: of this release, or else of whichever the user has named.
/// `also` is a program that is needed besides the servers.
pub(super) fn find(release: Option<Release>, also: Option<&str>) -> Result<PathBuf, Error> {
    let folder = find_servers(release)?;
    match also.map(|name| folder.join(name)).filter(|path| !path.is_file()) {
        Some(path) => Err(Error::NoControllerManager { path }),
        None => Ok(folder),
    }
}

fn find_servers(release: Option<Release>) -> Result<PathBuf, Error> {
    let variable = release.map_or(ASSETS.to_owned(), |it| format!("{ASSETS}_1_{}", it.minor()));
    if let Some(folder) = named_by(&variable)? {
        return Ok(folder);
    }
    if let Some(release) = release
        && let Some(folder) = named_by(ASSETS)?
        && version_of(folder.join("kube-apiserver")).is_some_and(|it| it[1] == release.minor())
    {
        return Ok(folder);
    }
    cached(release.unwrap_or_default(), variable)
}

/// The first three numbers that a program prints for `--version`.
pub(super) fn version_of(program: impl AsRef<OsStr>) -> Option<[u8; 3]> {
    let output = Command::new(program).arg("--version").env_clear().output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
    Some([numbers.next()?, numbers.next()?, numbers.next()?])
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn named_by(variable: &str) -> Result<Option<PathBuf>, Error> {
    let Some(named) = path_in(variable) else { return Ok(None) };
    // Cargo runs a test in its package's folder, while its user may be at the workspace's root.
    let here = env::current_dir()?;
    let found = here.ancestors().map(|base| base.join(&named)).find(|it| missing(it).is_none());
    let path = || missing(&here.join(&named)).unwrap_or_default();
    found.map(Some).ok_or_else(|| Error::MissingProgram { variable: variable.into(), path: path() })
}

fn missing(folder: &Path) -> Option<PathBuf> {
    SERVERS.iter().map(|name| folder.join(name)).find(|path| !path.is_file())
}

fn cached(release: Release, variable: String) -> Result<PathBuf, Error> {
    let version = match release {
        Release::V1_33 => "1.33.4".to_owned(),
        Release::V1_34 => "1.34.3".to_owned(),
        // Whichever patch conda-forge has, once it has one.
        later => later.to_string(),
    };
    let installation = user_cache().map(|cache| Installation::new(cache, version));
    if let Some(ready) = installation.as_ref().filter(|it| it.is_complete()) {
        return Ok(ready.programs());
    }
    if !is_on_conda_forge(env::consts::OS, env::consts::ARCH) {
        return Err(Error::NotOnCondaForge { variable });
    }
    let runs = |installer: &&str| Command::new(installer).arg("--version").output().is_ok();
    let Some(installer) = ["micromamba", "mamba", "conda"].into_iter().find(runs) else {
        return Err(Error::NoPrograms { variable });
    };
    installation
        .ok_or_else(|| io::Error::other("there is no cache: set HOME or XDG_CACHE_HOME"))
        .and_then(|it| it.complete_with(installer).map(|()| it.programs()))
        .map_err(|error| Error::Install { variable, reason: error.to_string() })
}

/// Whether conda-forge has an API server for a system. It has none for Arm Linux or for Intel Macs.
fn is_on_conda_forge(system: &str, architecture: &str) -> bool {
    matches!((system, architecture), ("linux", "x86_64") | ("macos", "aarch64"))
}

fn user_cache() -> Option<PathBuf> {
    let usual = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let chosen = path_in("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    Some(chosen.or_else(|| Some(env::home_dir()?.join(usual)))?.join("crdsmith"))
}

/// A conda environment in the cache. It counts only once it holds a file named `complete`.
struct Installation {
    cache: PathBuf,
    prefix: PathBuf,
    version: String,
}

impl Installation {
    fn new(cache: PathBuf, version: String) -> Self {
        Self { prefix: cache.join(format!("kubernetes-{version}")), cache, version }
    }

    fn programs(&self) -> PathBuf {
        self.prefix.join("bin")
    }

    fn is_complete(&self) -> bool {
        self.prefix.join("complete").exists() && missing(&self.programs()).is_none()
    }

    /// Any number of processes may call this at once: one installs, and the others wait for it.
    fn complete_with(&self, installer: &str) -> io::Result<()> {
        fs::create_dir_all(&self.cache).map_err(about(&self.cache))?;
        // The log is the lock. The installer inherits it, so if this process is killed, the next
        // cannot begin until that installer is dead too. All releases share it, as they share the
        // installer's own store of packages.
        let path = self.cache.join("install.log");
        let log = File::options().create(true).append(true).open(&path).map_err(about(&path))?;
        fs4::FileExt::lock(&log)?;
        if self.is_complete() {
            return Ok(());
        }
        log.set_len(0)?;
        if self.prefix.exists() {
            // What an interrupted run left.
            fs::remove_dir_all(&self.prefix).map_err(about(&self.prefix))?;
        }
        // Unlike `eprintln!`, this shows while a test runs, and so explains the wait.
        let notice = format!("Installing etcd and Kubernetes into {}\n", self.prefix.display());
        let _ = io::stderr().write_all(notice.as_bytes());

        let mut command = Tethered::command(installer);
        command.args(["create", "--yes", "--override-channels", "--channel", "conda-forge"]);
        command.arg("--prefix").arg(&self.prefix).arg(ETCD);
        command.args(["server", "client"].map(|it| format!("kubernetes-{it}={}", self.version)));
        let status = Tethered::spawn(&mut command, &log)?.finish()?;
        if !status.success() || missing(&self.programs()).is_some() {
            return Err(io::Error::other(format!("{installer}'s {}", last_lines(&path))));
        }
        fs::write(self.prefix.join("complete"), "")
    }
}
