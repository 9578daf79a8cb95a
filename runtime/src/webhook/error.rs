//! Why a server could not start.

use std::{error::Error, fmt, io, net::SocketAddr, path::PathBuf};

/// Why a server could not start.
#[derive(Debug)]
#[non_exhaustive]
pub enum StartError {
    /// The certificate's or the key's file cannot be read.
    Read(PathBuf, io::Error),
    /// The file does not hold the PEM that it should. The parser's reason could quote the key.
    Pem(PathBuf),
    /// The certificate and the key cannot be used, or do not belong together.
    Tls(Box<dyn Error + Send + Sync>),
    /// The address cannot be listened on.
    Listen(SocketAddr, io::Error),
    /// The operating system refused threads or signal handlers.
    System(io::Error),
}

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(path, error) => write!(f, "cannot read {}: {error}", path.display()),
            Self::Pem(path) => {
                write!(f, "{} does not hold the expected PEM certificate or key", path.display())
            }
            Self::Tls(error) => write!(f, "the certificate and key cannot be used: {error}"),
            Self::Listen(address, error) => write!(f, "cannot listen on {address}: {error}"),
            Self::System(error) => write!(f, "cannot start: {error}"),
        }
    }
}

impl Error for StartError {}
