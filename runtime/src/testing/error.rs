//! Why a test cluster could not be started.

use std::{fmt, io, path::PathBuf};

/// Why a test cluster could not be started. Its text says what to do.
///
/// ```no_run
/// use crdsmith_runtime::testing::{Error, TestCluster};
///
/// if let Err(error @ Error::NoPrograms { .. }) = TestCluster::builder().start() {
///     eprintln!("skipped: {error}");
/// }
/// ```
#[non_exhaustive]
pub enum Error {
    /// No folder of programs is named, and there is nothing to install them with.
    NoPrograms {
        /// The environment variable that could name one.
        variable: String,
    },
    /// No folder of programs is named, and conda-forge has no API server for this system.
    NotOnCondaForge {
        /// The environment variable that could name one.
        variable: String,
    },
    /// Garbage collection was asked for, and the folder of programs lacks kube-controller-manager.
    NoControllerManager {
        /// Where the program should be.
        path: PathBuf,
    },
    /// The folder that an environment variable names lacks a program.
    MissingProgram {
        /// The variable.
        variable: String,
        /// Where the program should be.
        path: PathBuf,
    },
    /// The programs could not be installed.
    Install {
        /// The environment variable that could name a folder of them instead.
        variable: String,
        /// What went wrong, which is most often the installer's last lines.
        reason: String,
    },
    /// The builder was given more than one webhook.
    SecondWebhook,
    /// etcd or kube-apiserver did not come up. This holds the ends of their logs.
    NotStarted(String),
    /// The server did not take a CRD or a webhook's configuration, or garbage collection did not start.
    /// This says which, and why.
    Refused(String),
    /// The operating system refused a file, a port, a thread or a process.
    System(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::System(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const FOLDER: &str = "a folder that holds etcd, kube-apiserver and kubectl";
        match self {
            Self::NoPrograms { variable } => write!(
                f,
                "a test cluster needs etcd and kube-apiserver. Put micromamba, mamba or conda on \
                 PATH to have them installed from conda-forge, or set {variable} to {FOLDER}"
            ),
            Self::NotOnCondaForge { variable } => write!(
                f,
                "a test cluster needs etcd and kube-apiserver, and conda-forge has no API server for this \
                 system. Install controller-runtime's setup-envtest, and run \
                 `export {variable}=$(setup-envtest use -p path)`"
            ),
            Self::NoControllerManager { path } => write!(
                f,
                "garbage collection needs {}, which setup-envtest does not install. Put the one of the \
                 same Kubernetes release there, or unset KUBEBUILDER_ASSETS to have conda-forge's installed",
                path.display()
            ),
            Self::MissingProgram { variable, path } => write!(
                f,
                "{variable} is set, but {} is missing. Set it to {FOLDER}, or unset it",
                path.display()
            ),
            Self::Install { variable, reason } => write!(
                f,
                "etcd and kube-apiserver could not be installed. Try again, or set {variable} to \
                 {FOLDER}\n{reason}"
            ),
            Self::SecondWebhook => f.write_str(
                "a test cluster has one webhook. For both hooks and conversion, give it \
                 `hooks.convert(CONVERSIONS)`",
            ),
            Self::NotStarted(logs) => write!(f, "the API server did not start\n{logs}"),
            Self::Refused(reason) => f.write_str(reason),
            Self::System(error) => write!(f, "cannot start a test cluster: {error}"),
        }
    }
}

/// The same as `Display`, as this is what `unwrap` and a failing test show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Says which file an error is about, which `io::Error` does not.
pub(super) fn about(path: &std::path::Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
