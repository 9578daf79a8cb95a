//! Reads the user's kubeconfig, and keeps its credentials out of messages.

use std::{env, error::Error, iter, path::Path};

use kube::client::AuthError;
use kube::config::{Config, Kubeconfig, KubeconfigError};
use secrecy::ExposeSecret;

/// The named file, or what kubectl would read. It passes over missing files in `$KUBECONFIG`.
pub(super) fn read(named: Option<&Path>) -> Result<Kubeconfig, KubeconfigError> {
    if let Some(path) = named {
        return Kubeconfig::read_from(path);
    }
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    let present = env::split_paths(&listed).filter(|path| path.exists());
    let merged = present.map(Kubeconfig::read_from).reduce(|first, next| first?.merge(next?));
    merged.unwrap_or_else(Kubeconfig::read)
}

/// Whether the token cannot go into a header, at which the client would panic.
pub(super) fn has_broken_token(config: &Config) -> bool {
    let token = config.auth_info.token.as_ref();
    token.is_some_and(|token| token.expose_secret().contains(char::is_control))
}

/// What an error says, less any credentials.
pub(super) fn without_secrets(error: &(dyn Error + 'static)) -> String {
    causes(error).find_map(reworded).unwrap_or_else(|| first_line(error))
}

/// As [`without_secrets`], for an error whose outer layers say nothing of use.
pub(super) fn root_cause_without_secrets(error: &(dyn Error + 'static)) -> String {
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

/// Our words for the errors that quote a plugin's output or a proxy's URL.
fn reworded(error: &(dyn Error + 'static)) -> Option<String> {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(AuthError::AuthExecRun { cmd, out }), _) => {
            let said = String::from_utf8_lossy(&out.stderr);
            let text =
                format!("the credential plugin `{cmd}` failed ({}) {}", out.status, said.trim());
            Some(text.trim_end().to_owned())
        }
        (Some(AuthError::AuthExecStart(cause)), _) => {
            Some(format!("the credential plugin under `exec` cannot be started: {cause}"))
        }
        (Some(AuthError::AuthExecParse(_)), _) => {
            Some("the credential plugin did not print an ExecCredential".to_owned())
        }
        (
            _,
            Some(
                kube::Error::ProxyProtocolUnsupported { proxy_url }
                | kube::Error::ProxyProtocolDisabled { proxy_url, .. },
            ),
        ) => Some(format!(
            "the proxy's protocol `{}` is not supported",
            proxy_url.scheme_str().unwrap_or_default()
        )),
        _ => None,
    }
}
