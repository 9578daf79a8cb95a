//! A throwaway certificate authority.

use std::{fmt, fs, io, path::Path};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

/// Signs certificates for servers on loopback. Its own key never leaves memory.
///
/// A [`TestCluster`](super::TestCluster) has one. Make another to test a webhook that runs as a
/// program of its own.
///
/// ```no_run
/// let authority = crdsmith_runtime::testing::Authority::default();
/// authority.issue("target/tls".as_ref())?; // For `--tls-cert` and `--tls-key`.
/// let ca_bundle = authority.pem();
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Default for Authority {
    fn default() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test authority");
        Self(CertifiedIssuer::self_signed(params, new_key()).expect("the parameters are valid"))
    }
}

impl Authority {
    /// Its own certificate, which clients are to trust.
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub(super) fn der(&self) -> Vec<u8> {
        self.0.der().to_vec()
    }

    /// Writes a new `tls.crt` and `tls.key` for 127.0.0.1 into a folder, which is made if need be.
    ///
    /// # Errors
    ///
    /// If they cannot be written.
    pub fn issue(&self, folder: &Path) -> io::Result<()> {
        let key = new_key();
        let certificate = CertificateParams::new(["127.0.0.1".to_owned()])
            .and_then(|params| params.signed_by(&key, &self.0))
            .map_err(io::Error::other)?;
        fs::create_dir_all(folder)?;
        fs::write(folder.join("tls.crt"), certificate.pem())?;
        fs::write(folder.join("tls.key"), key.serialize_pem())
    }
}

impl fmt::Debug for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authority").finish_non_exhaustive()
    }
}

pub(super) fn new_key() -> KeyPair {
    KeyPair::generate().expect("the system has random numbers")
}
