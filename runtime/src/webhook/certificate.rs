//! Loads the certificate, and follows its renewals.

use std::{path::Path, sync::Arc};

use tokio::{fs, sync::watch, time};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::{self, PemObject};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto::ring};

use super::{Options, StartError};

/// Loads the certificate. The receiver gets each renewal for as long as it lives.
pub(super) async fn watch(options: &Options) -> Result<watch::Receiver<TlsAcceptor>, StartError> {
    let files = Files::read(options).await?;
    let (sender, receiver) = watch::channel(files.acceptor(options)?);
    tokio::spawn(follow(options.clone(), files, sender));
    Ok(receiver)
}

/// Compares contents, because Kubernetes renews a mounted Secret by swapping a link above its files.
async fn follow(options: Options, mut in_use: Files, sender: watch::Sender<TlsAcceptor>) {
    while time::timeout(options.reload_interval, sender.closed()).await.is_err() {
        let renewal = match Files::read(&options).await {
            Ok(files) if files == in_use => continue,
            Ok(files) => files.acceptor(&options).map(|acceptor| (files, acceptor)),
            Err(error) => Err(error),
        };
        match renewal {
            Ok((files, acceptor)) => {
                in_use = files;
                sender.send_replace(acceptor);
                tracing::info!("certificate reloaded");
            }
            Err(error) => tracing::warn!(%error, "keeping the previous certificate"),
        }
    }
}

#[derive(PartialEq, Eq)]
struct Files {
    chain: Vec<u8>,
    key: Vec<u8>,
}

impl Files {
    async fn read(options: &Options) -> Result<Self, StartError> {
        Ok(Self { chain: read(&options.tls_cert).await?, key: read(&options.tls_key).await? })
    }

    fn acceptor(&self, options: &Options) -> Result<TlsAcceptor, StartError> {
        let chain = CertificateDer::pem_slice_iter(&self.chain)
            .collect::<Result<Vec<_>, _>>()
            .and_then(
                |chain| if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) },
            )
            .map_err(|_| StartError::Pem(options.tls_cert.clone()))?;
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .map_err(|_| StartError::Pem(options.tls_key.clone()))?;
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
        let provider = Arc::new(ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|error| StartError::Tls(error.into()))?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Arc::new(config).into())
    }
}

async fn read(path: &Path) -> Result<Vec<u8>, StartError> {
    fs::read(path).await.map_err(|error| StartError::Read(path.to_owned(), error))
}
