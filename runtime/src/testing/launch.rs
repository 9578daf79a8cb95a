//! Starts the two servers and waits until they are ready.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::{io, time::Duration};

use k8s_openapi::ByteString;
use kube::{Client, Config};
use serde_json::json;
use tokio::time::timeout;

use super::authority::new_key;
use super::programs::version_of;
use super::tether::{Folder, Tethered, last_lines, random_text};
use super::wait::Patience;
use super::{Authority, Error};

/// etcd and kube-apiserver, and how to reach them.
pub(super) struct Servers {
    /// An administrator's access. Nothing in it comes from the environment.
    pub config: Config,
    pub etcd_url: String,
    /// The authority behind `tls.crt` in the folder.
    pub ca_pem: String,
    pub programs: PathBuf,
    // Fields are dropped in this order, so the folder outlives its users.
    apiserver: Tethered,
    etcd: Tethered,
    pub folder: Folder,
}

impl Servers {
    /// `flags` are for kube-apiserver, and come after our own.
    pub async fn launch(programs: &Path, flags: &[String]) -> Result<Self, Error> {
        let mut attempts_left = 5;
        loop {
            let mut servers = Self::spawn(programs, flags)?;
            if servers.become_ready().await? {
                return Ok(servers);
            }
            let logs = servers.logs();
            attempts_left -= 1;
            // Another process may take a free port before the servers bind it.
            if attempts_left == 0 || !logs.contains("address already in use") {
                return Err(Error::NotStarted(logs));
            }
        }
    }

    fn spawn(programs: &Path, more_flags: &[String]) -> io::Result<Self> {
        let (folder, authority) = (Folder::new()?, Authority::default());
        let [port, etcd_port, peer_port] = free_ports()?;
        let config = write_credentials(&folder.path, &authority, port)?;
        let run = |program: &str, flags: &[(&str, &str)], more: &[String]| {
            let mut command = Tethered::command(programs.join(program));
            // etcd takes settings from the environment.
            command.env_clear().current_dir(&folder.path);
            command.args(flags.iter().map(|(name, value)| format!("--{name}={value}"))).args(more);
            let log = File::create(folder.path.join(format!("{program}.log")))?;
            Tethered::spawn(&mut command, &log)
        };

        let [etcd_url, peers] = [etcd_port, peer_port].map(|it| format!("http://127.0.0.1:{it}"));
        let etcd_flags = [
            ("data-dir", "etcd"),
            ("listen-client-urls", &etcd_url),
            ("advertise-client-urls", &etcd_url),
            ("listen-peer-urls", &peers),
            ("initial-advertise-peer-urls", &peers),
            ("initial-cluster", &format!("default={peers}")),
            ("unsafe-no-fsync", "true"),
        ];
        let etcd = run("etcd", &etcd_flags, &[])?;

        let port = port.to_string();
        let mut flags = vec![
            ("etcd-servers", etcd_url.as_str()),
            ("bind-address", "127.0.0.1"),
            ("advertise-address", "127.0.0.1"),
            ("secure-port", &port),
            ("endpoint-reconciler-type", "none"),
            ("cert-dir", "."),
            ("tls-cert-file", "tls.crt"),
            ("tls-private-key-file", "tls.key"),
            ("token-auth-file", "tokens.csv"),
            ("authorization-mode", "RBAC"),
            ("service-cluster-ip-range", "10.0.0.0/16"),
            ("service-account-issuer", "https://127.0.0.1"),
            ("service-account-key-file", "accounts.pub"),
            ("service-account-signing-key-file", "accounts.key"),
            // No controller makes the default account, without which every pod would be refused.
            ("disable-admission-plugins", "ServiceAccount"),
            // Operators make privileged pods, and nothing here runs them.
            ("allow-privileged", "true"),
        ];
        // With this on, a watch from version "0" needs a newer etcd than conda-forge may give.
        if version_of(programs.join("etcd")) < Some([3, 5, 13]) {
            flags.push(("feature-gates", "WatchList=false"));
        }
        let apiserver = run("kube-apiserver", &flags, more_flags)?;
        let programs = programs.to_owned();
        Ok(Self { config, etcd_url, ca_pem: authority.pem(), programs, apiserver, etcd, folder })
    }

    /// The ends of the logs, without that of a server which has outlived the other.
    fn logs(&mut self) -> String {
        let (etcd, apiserver) = (self.etcd.has_exited(), self.apiserver.has_exited());
        let logs = [("etcd.log", etcd || !apiserver), ("kube-apiserver.log", apiserver || !etcd)];
        let telling = logs.into_iter().filter(|(_, tells)| *tells);
        telling.map(|(name, _)| last_lines(&self.folder.path.join(name))).collect()
    }

    /// False if either server exits first, or they take too long.
    async fn become_ready(&mut self) -> io::Result<bool> {
        let client = Client::try_from(self.config.clone()).map_err(io::Error::other)?;
        // Through the raw call, kube logs no warning of each failure.
        let answers = async |path: &str| {
            let request = http::Request::get(path).body(Vec::new().into()).expect("a valid path");
            let answer = timeout(Duration::from_secs(5), client.send(request)).await;
            matches!(answer, Ok(Ok(answer)) if answer.status().is_success())
        };
        let patience = Patience::new();
        while patience.pause().await && !self.etcd.has_exited() && !self.apiserver.has_exited() {
            if answers("/readyz").await
                && answers("/api/v1/namespaces/default").await
                && answers("/api/v1/namespaces/kube-system").await
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn free_ports() -> io::Result<[u16; 3]> {
    let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    let [a, b, c] = [bind()?, bind()?, bind()?];
    Ok([a.local_addr()?.port(), b.local_addr()?.port(), c.local_addr()?.port()])
}

/// Writes the server's keys and its one user, and gives that user's access as a file and a value.
fn write_credentials(folder: &Path, authority: &Authority, port: u16) -> io::Result<Config> {
    let (url, token) = (format!("https://127.0.0.1:{port}"), random_text()?);
    authority.issue(folder)?;
    let accounts = new_key();
    fs::write(folder.join("accounts.key"), accounts.serialize_pem())?;
    fs::write(folder.join("accounts.pub"), accounts.public_key_pem())?;
    fs::write(folder.join("tokens.csv"), format!("{token},admin,admin,system:masters\n"))?;
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "local", "cluster": {
            "server": url,
            "certificate-authority-data": ByteString(authority.pem().into()),
        }}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        "current-context": "local",
    });
    fs::write(folder.join("kubeconfig"), kubeconfig.to_string())?;

    let mut config = Config::new(url.parse().map_err(io::Error::other)?);
    config.root_cert = Some(vec![authority.der()]);
    config.auth_info.token = Some(token.into());
    Ok(config)
}
