//! The server's settings, which are also the program's flags.

use std::net::{IpAddr, Ipv4Addr};
use std::{path::PathBuf, time::Duration};

use clap::Parser;

/// Converts custom resources between versions for the Kubernetes API server.
#[derive(Clone, Debug, Parser)]
#[command(name = "webhook")]
#[non_exhaustive]
pub struct Options {
    /// The certificate chain, as PEM.
    #[arg(long, value_name = "FILE")]
    pub tls_cert: PathBuf,

    /// The certificate's private key, as PEM.
    #[arg(long, value_name = "FILE")]
    pub tls_key: PathBuf,

    /// The address to listen on.
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    pub address: IpAddr,

    /// The port to listen on; 0 takes any that is free.
    #[arg(long, default_value_t = 8443)]
    pub port: u16,

    /// The largest request, in MiB. Requests in progress may together be twice this, as may answers.
    #[arg(long, value_name = "MIB", default_value_t = 128)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub max_body_mib: u16,

    /// The most memory for one review's parsed objects, in MiB. Small reviews share a quarter more.
    #[arg(long, value_name = "MIB", default_value_t = 1024)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub max_work_mib: u16,

    /// How long a handshake, a request, a stalled write or a shutdown may take.
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    pub timeout: Duration,

    /// How long a connection may wait for its next request.
    // Longer than the API server's 90 seconds, so that it never writes to one as we close it.
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    pub idle_timeout: Duration,

    /// How often to look for a new certificate and key.
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub reload_interval: Duration,

    /// Whether a panic is printed in full, and a hook's quoted to the client. Only a test cluster
    /// turns it on.
    #[arg(skip)]
    pub(crate) tells_of_panics: bool,
}

impl Options {
    /// The defaults, with this certificate chain and key.
    pub fn new(tls_cert: impl Into<PathBuf>, tls_key: impl Into<PathBuf>) -> Self {
        let defaults = Self::parse_from(["webhook", "--tls-cert=-", "--tls-key=-"]);
        Self { tls_cert: tls_cert.into(), tls_key: tls_key.into(), ..defaults }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds from 0.001 to 86400"),
    }
}
