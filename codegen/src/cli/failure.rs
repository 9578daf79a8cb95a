//! Says why a cluster could not be reached, without quoting credentials.

use std::{error::Error, fmt, io, iter, path::Path};

use kube::client::AuthError;
use kube::config::{AuthInfo, KubeconfigError, LoadDataError};
use kube::core::Status;

use super::kubeconfig::Connection;
use super::plugin::BAD_TOKEN;
use crate::{Diagnostic, Place};

/// For all that kubectl can do and kube or rustls cannot.
const WAY_ROUND: &str = "if kubectl works with this cluster, run `kubectl proxy`, \
    and give `--kubeconfig` a file whose `server` is http://127.0.0.1:8001";

/// Words in the errors of kube and rustls, and what each means to the user.
const LIMITS: [(&str, &str); 6] = [
    ("UnsupportedCertVersion", "a certificate is X.509 v1, and only v3 is supported"),
    (
        "CaUsedAsEndEntity",
        "the server's certificate is an authority's (CA:TRUE), which is not supported",
    ),
    (
        "failed to parse private key",
        "the client key is damaged, or of a type that is not supported, such as P-521",
    ),
    (
        "HandshakeFailure",
        "the TLS handshake failed, as it does if the server's key is of a type that is not supported, such as P-521",
    ),
    (
        "UnsupportedSignatureAlgorithm",
        "the server's certificate is signed in a way that is not supported, such as with P-521",
    ),
    (
        "identity PEM is missing",
        "the client certificate or its key is empty, in the kubeconfig or in what its plugin printed",
    ),
];

/// The answer to a request was a redirect.
#[derive(Debug)]
pub(super) struct Redirected;

impl fmt::Display for Redirected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it answered with a redirect, which is not followed")
    }
}

impl Error for Redirected {}

impl Connection {
    /// Such as "the cluster of context `staging`".
    pub fn cluster(&self) -> String {
        match &self.context {
            Some(context) => format!("the cluster of context `{context}`"),
            None => "the cluster of this pod".to_owned(),
        }
    }

    /// Says why a request failed. `attempt` is such as "read from", and `right` is what the request
    /// needs, such as "list customresourcedefinitions".
    pub fn explain(&self, error: &kube::Error, attempt: &str, right: &str) -> Diagnostic {
        let mut route = String::new();
        let (reason, help) = match error {
            kube::Error::Api(status) if status.code == 401 => (
                "it did not accept the credentials".to_owned(),
                format!("log in again\n{WAY_ROUND}"),
            ),
            kube::Error::Api(status) if status.code == 403 => (
                refusal(status),
                format!("ask for the right to {right}, or use another `--context`"),
            ),
            kube::Error::Api(status) if matches!(status.code, 400 | 404) => {
                (refusal(status), "check the cluster's `server` in the kubeconfig".to_owned())
            }
            kube::Error::Api(status) => (refusal(status), "try again".to_owned()),
            _ => {
                let is_auth = causes(error).any(|cause| cause.is::<AuthError>());
                let reason = root_cause_without_secrets(error);
                let proxy = self.proxy.as_ref().filter(|_| !is_auth);
                let through = proxy.map(|proxy| format!(" through {proxy}")).unwrap_or_default();
                route = format!(" at {}{through}", self.address);
                let check = match proxy {
                    _ if reason.starts_with("invalid peer certificate") => {
                        "check the cluster's `certificate-authority` and `tls-server-name` in the kubeconfig"
                    }
                    Some(proxy) => proxy.help(),
                    None => "check that it is running and in reach, as with `kubectl get crd`",
                };
                (reason, format!("{check}\n{WAY_ROUND}"))
            }
        };
        let message = format!("cannot {attempt} {}{route}: {reason}", self.cluster());
        Place::default().error(message).help(help)
    }
}

/// What a server said. A gateway in front of it may answer with nothing, or with a whole web page.
fn refusal(status: &Status) -> String {
    match status.message.trim() {
        said if said.is_empty() || said.starts_with('<') => {
            format!("it answered with HTTP status {}", status.code)
        }
        said => said.to_owned(),
    }
}

/// The error for a kubeconfig or a service account, which `source` names, that gives no client.
pub(super) fn unusable(
    source: &str,
    place: Place,
    error: &(dyn Error + 'static),
    user: Option<&AuthInfo>,
) -> Diagnostic {
    let problem = place.error(format!("cannot use the {source}: {}", without_secrets(error)));
    let Some(user) = user else {
        return problem
            .help("check that kubectl works with it, or name another with `--kubeconfig`");
    };
    let is_absent = |cause: &(dyn Error + 'static)| {
        matches!(cause.downcast_ref(), Some(AuthError::AuthExecStart(_)))
    };
    match user.exec.as_ref().filter(|_| causes(error).any(is_absent)) {
        Some(plugin) => {
            let command = plugin.command.as_deref().unwrap_or_default();
            let hint = plugin.install_hint.as_deref().unwrap_or_default();
            problem.help(format!("install `{command}`\n{hint}").trim_end())
        }
        None => problem.help(WAY_ROUND),
    }
}

/// What an error says, less any credentials.
fn without_secrets(error: &(dyn Error + 'static)) -> String {
    causes(error).find_map(reworded).unwrap_or_else(|| first_line(error))
}

/// As [`without_secrets`], for an error whose outer layers say nothing of use.
fn root_cause_without_secrets(error: &(dyn Error + 'static)) -> String {
    causes(error)
        .find_map(reworded)
        .unwrap_or_else(|| first_line(causes(error).last().unwrap_or(error)))
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |error| (*error).source())
}

/// A parser's message goes on to quote what it read.
fn first_line(error: &dyn Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

/// Our words for the errors that quote credentials, garble a path, or do not name their cause.
fn reworded(error: &(dyn Error + 'static)) -> Option<String> {
    match error.downcast_ref() {
        Some(KubeconfigError::ReadConfig(cause, path)) => {
            return Some(format!("cannot read {}: {cause}", path.display()));
        }
        Some(KubeconfigError::Parse(cause)) => {
            let line = cause.location().map(|at| format!(" at line {}", at.line()));
            return Some(format!("it is malformed{}", line.unwrap_or_default()));
        }
        Some(KubeconfigError::LoadClientCertificate(cause)) => {
            return Some(unloaded("client-certificate", cause));
        }
        Some(KubeconfigError::LoadClientKey(cause)) => return Some(unloaded("client-key", cause)),
        _ => {}
    }
    let text = error.to_string();
    let limit = LIMITS.iter().find(|(words, _)| text.contains(words));
    let Some(error) = error.downcast_ref() else {
        return limit.map(|(_, meaning)| (*meaning).to_owned());
    };
    match error {
        AuthError::ReadTokenFile(cause, path) => Some(unread("tokenFile", cause, path)),
        AuthError::AuthExecRun { cmd, out } => {
            let said = String::from_utf8_lossy(&out.stderr);
            let text =
                format!("the credential plugin `{cmd}` failed ({}) {}", out.status, said.trim());
            Some(text.trim_end().to_owned())
        }
        AuthError::AuthExecStart(cause) => {
            Some(format!("the credential plugin under `exec` cannot be started: {cause}"))
        }
        AuthError::InvalidBearerToken(_) => Some(BAD_TOKEN.to_owned()),
        AuthError::AuthExecParse(_) => {
            Some("the credential plugin did not print an ExecCredential".to_owned())
        }
        _ => None,
    }
}

fn unloaded(field: &str, cause: &LoadDataError) -> String {
    match cause {
        LoadDataError::DecodeBase64(_) => format!("`{field}-data` is not base64 on one line"),
        LoadDataError::ReadFile(cause, path) => unread(field, cause, path),
        LoadDataError::NoBase64DataOrFile => format!("its user has no `{field}`"),
    }
}

/// kube puts the kubeconfig's folder before a relative path, even before an empty one.
fn unread(field: &str, cause: &io::Error, path: &Path) -> String {
    match path.as_os_str().is_empty() || path.is_dir() {
        true => format!("`{field}` is empty or names a folder: remove the field, or name a file"),
        false => format!("cannot read {}, which `{field}` names: {cause}", path.display()),
    }
}
