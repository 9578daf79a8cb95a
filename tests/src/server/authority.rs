//! A throwaway certificate authority.

use std::{fs, path::Path, sync::Arc};

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use rustls::{ClientConfig, RootCertStore, ServerConfig};

/// Signs certificates for a webhook on loopback.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Default for Authority {
    fn default() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }
}

impl Authority {
    /// Its own certificate.
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    fn sign_for_loopback(&self) -> (Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        (params.signed_by(&key, &self.0).unwrap(), key)
    }

    /// Writes `tls.crt` and `tls.key` for loopback.
    pub fn issue(&self, folder: &Path) {
        let (certificate, key) = self.sign_for_loopback();
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("tls.crt"), certificate.pem()).unwrap();
        fs::write(folder.join("tls.key"), key.serialize_pem()).unwrap();
    }

    /// Settings for a server on loopback.
    #[allow(deprecated, reason = "rustls would prefer a provider with post-quantum key exchange")]
    pub fn server(&self) -> Arc<ServerConfig> {
        let (certificate, key) = self.sign_for_loopback();
        let (chain, key) = (vec![certificate.into()], key.serialize_der().try_into().unwrap());
        Arc::new(
            ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key).unwrap(),
        )
    }

    /// Settings for a client that trusts this authority alone.
    #[allow(deprecated, reason = "rustls would prefer a provider with post-quantum key exchange")]
    pub fn client(&self) -> Arc<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        Arc::new(ClientConfig::builder().with_root_certificates(roots).with_no_client_auth())
    }
}
