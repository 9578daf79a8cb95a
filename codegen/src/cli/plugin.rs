//! Refuses what kubectl refuses of a credential plugin's answer.
//!
//! kube does not show that answer. It panics at a token that cannot go into a header, sends an empty
//! token, and goes on anonymously if there is no credential at all.

use std::error::Error;
use std::panic::{self, AssertUnwindSafe};

use http::{Request, header::AUTHORIZATION};
use kube::client::{AuthError, ConfigExt, middleware::AuthLayer};
use kube::config::Config;

/// Why a token cannot go into a header.
pub(super) const BAD_TOKEN: &str = "its token has a line break or a control character";

/// Runs the plugin, if there is one. If it gives a token, the layer that sends and renews the token
/// takes the plugin's place in `config`, so that [`refuse_empty_token`] can come after that layer.
pub(super) fn take_token_layer(config: &mut Config) -> Result<Option<AuthLayer>, Box<dyn Error>> {
    if config.auth_info.exec.is_none() {
        return Ok(None);
    }
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let layer = panic::catch_unwind(AssertUnwindSafe(|| config.auth_layer()));
    panic::set_hook(hook);
    let layer = layer.map_err(|_| BAD_TOKEN)??;
    if layer.is_some() {
        config.auth_info.exec = None;
    } else if !config.rustls_client_config()?.client_auth_cert_resolver.has_certs() {
        return Err(
            "the credential plugin printed neither a token nor a certificate and key".into()
        );
    }
    Ok(layer)
}

/// This looks at every request, since the plugin runs again when its token expires.
pub(super) fn refuse_empty_token<B>(request: Request<B>) -> Result<Request<B>, AuthError> {
    match request.headers().get(AUTHORIZATION) {
        Some(header) if header.as_bytes().trim_ascii() == b"Bearer" => {
            Err(AuthError::AuthExec("the credential plugin printed an empty token".to_owned()))
        }
        _ => Ok(request),
    }
}
