//! Starts the two servers and waits until they are ready.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use super::tether::Tethered;
use super::{PATIENCE, Server};

const LOGS: [&str; 2] = ["etcd.log", "kube-apiserver.log"];

pub(super) fn launch(binaries: &Path) -> Server {
    let mut logs = String::new();
    // Another process may take a free port before the servers bind it.
    for _ in 0..3 {
        let ports = free_ports();
        let mut server = spawn(binaries, ports);
        if becomes_ready(&mut server, ports[0]) {
            return server;
        }
        logs = last_log_lines(server.folder.path());
    }
    panic!("the API server did not start\n{logs}");
}

fn free_ports() -> [u16; 3] {
    let listeners = [(); 3].map(|()| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());
    listeners.map(|listener| listener.local_addr().unwrap().port())
}

fn spawn(binaries: &Path, [port, etcd_port, peer_port]: [u16; 3]) -> Server {
    let mut builder = tempfile::Builder::new();
    builder.prefix("crdsmith-server-").permissions(Permissions::from_mode(0o700));
    let folder = builder.tempdir().unwrap();
    let sweeper = Tethered::sweeper(folder.path());
    write_credentials(folder.path(), port);
    let run = |program: &str, flags: &[(&str, &str)], log| {
        let flags: Vec<_> = flags.iter().map(|(name, value)| format!("--{name}={value}")).collect();
        Tethered::run(&binaries.join(program), &flags, folder.path(), log)
    };

    let [clients, peers] = [etcd_port, peer_port].map(|port| format!("http://127.0.0.1:{port}"));
    let etcd_flags = [
        ("data-dir", "etcd"),
        ("listen-client-urls", &clients),
        ("advertise-client-urls", &clients),
        ("listen-peer-urls", &peers),
        ("initial-advertise-peer-urls", &peers),
        ("initial-cluster", &format!("default={peers}")),
        ("unsafe-no-fsync", "true"),
    ];
    let apiserver_flags = [
        ("etcd-servers", clients.as_str()),
        ("bind-address", "127.0.0.1"),
        ("advertise-address", "127.0.0.1"),
        ("secure-port", &port.to_string()),
        ("endpoint-reconciler-type", "none"),
        ("cert-dir", "."),
        ("token-auth-file", "tokens.csv"),
        ("authorization-mode", "RBAC"),
        ("service-cluster-ip-range", "10.0.0.0/24"),
        ("service-account-issuer", "https://127.0.0.1"),
        // The server writes its TLS key before it reads these, so that key serves here too.
        ("service-account-key-file", "apiserver.key"),
        ("service-account-signing-key-file", "apiserver.key"),
        ("disable-admission-plugins", "ServiceAccount"),
        // With this on, a watch from version "0" needs a newer etcd than conda-forge may give.
        ("feature-gates", "WatchList=false"),
    ];
    let etcd = run("etcd", &etcd_flags, LOGS[0]);
    let apiserver = run("kube-apiserver", &apiserver_flags, LOGS[1]);
    Server {
        binaries: binaries.to_owned(),
        etcd_url: clients,
        apiserver,
        etcd,
        _sweeper: sweeper,
        folder,
    }
}

fn write_credentials(folder: &Path, port: u16) {
    let mut secret = [0; 16];
    File::open("/dev/urandom").unwrap().read_exact(&mut secret).unwrap();
    let token = format!("{:032x}", u128::from_le_bytes(secret));
    fs::write(folder.join("tokens.csv"), format!("{token},admin,admin,system:masters\n")).unwrap();
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "local", "cluster": {
            "server": format!("https://127.0.0.1:{port}"),
            "certificate-authority": folder.join("apiserver.crt"),
        }}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        "current-context": "local",
    });
    fs::write(folder.join("kubeconfig"), kubeconfig.to_string()).unwrap();
}

/// False if either server exits first.
fn becomes_ready(server: &mut Server, port: u16) -> bool {
    let start = Instant::now();
    let answers = |server: &Server, path| {
        let mut kubectl = server.kubectl(&["get", "--request-timeout=10s", "--raw", path]);
        kubectl.output().unwrap().status.success()
    };
    while !server.etcd.has_exited() && !server.apiserver.has_exited() {
        if TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
            && answers(server, "/readyz")
            && answers(server, "/api/v1/namespaces/default")
        {
            return true;
        }
        let folder = server.folder.path();
        assert!(start.elapsed() < PATIENCE, "the API server is stuck\n{}", last_log_lines(folder));
        thread::sleep(Duration::from_millis(250));
    }
    false
}

fn last_log_lines(folder: &Path) -> String {
    let tail = |name| {
        let log = fs::read_to_string(folder.join(name)).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        format!("{name}:\n{}\n", lines[lines.len().saturating_sub(20)..].join("\n"))
    };
    LOGS.map(tail).concat()
}
