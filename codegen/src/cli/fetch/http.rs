//! Downloads a manifest.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use crdsmith_compiler::load::limits::Limit;
use crdsmith_compiler::sources::{SourceUrl, without_credentials};
use indicatif::ProgressBar;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Diagnostic, Place};

/// The body at a URL. A redirect gets no credentials, and may not lead from HTTPS to HTTP.
pub(super) fn download(
    url: &SourceUrl,
    timeout: Duration,
    progress: &ProgressBar,
) -> Result<Vec<u8>, Diagnostic> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .https_only(url.scheme() == Some("https"))
        .user_agent(concat!("crdsmith/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(timeout));
    let failed = |error| match error {
        ureq::Error::Timeout(_) => super::timed_out(timeout),
        ureq::Error::StatusCode(status) => Place::default()
            .error(format!("{url} answered with status {status}"))
            .help("check the URL, and any credentials in it"),
        other => Place::default().error(without_credentials(&format!("{url}: {other}"))),
    };
    let body =
        config.build().new_agent().get(url.with_credentials()).call().map_err(failed)?.into_body();

    let (most, mut bytes) = (Limit::Bytes.most() as u64, Vec::new());
    if body.content_length().is_some_and(|length| length > most) {
        return Err(Limit::Bytes.error(Place::default()));
    }
    let read = progress.wrap_read(body.into_reader()).take(most + 1).read_to_end(&mut bytes);
    if read.map_err(|error| failed(error.into()))? as u64 > most {
        return Err(Limit::Bytes.error(Place::default()));
    }
    if bytes.trim_ascii_start().starts_with(b"<") {
        let error = Place::default().error(format!("{url} is a web page, and not a manifest"));
        return Err(
            error.help("use the link to the raw file, or make its repository a `git` source")
        );
    }
    Ok(bytes)
}
