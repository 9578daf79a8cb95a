//! The generated program as a child process.

use std::net::SocketAddr;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crdsmith_tests::scratch::{Scratch, succeed};
use serde_json::Value;

use super::{Authority, Connection};

/// A running webhook, which ends when this is dropped.
pub struct Program {
    pub authority: Authority,
    folder: Scratch,
    child: Child,
}

impl Program {
    /// The program, without arguments.
    pub fn command() -> Command {
        Command::new(env!("CARGO_BIN_EXE_webhook-under-test"))
    }

    /// Starts it on a free port of its default address, which is loopback.
    pub fn start(flags: &[&str]) -> Self {
        let (authority, folder) = (Authority::default(), Scratch::default());
        authority.issue(&folder.path("first")).unwrap();
        symlink("first", folder.path("tls")).unwrap();
        let child = Self::command()
            .current_dir(folder.path(""))
            .args(["--port=0", "--tls-cert=tls/tls.crt", "--tls-key=tls/tls.key"])
            .args(flags)
            .stderr(fs::File::create(folder.path("log")).unwrap())
            .spawn()
            .unwrap();
        Self { authority, folder, child }
    }

    pub fn address(&self) -> SocketAddr {
        self.wait_for("listening")["address"].as_str().unwrap().parse().unwrap()
    }

    pub fn connect(&self) -> Connection {
        Connection::open(self.address(), &self.authority).unwrap()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path(path)
    }

    /// Swaps in another folder's certificate and key, as the kubelet does for a Secret.
    pub fn mount(&self, folder: &str) {
        symlink(folder, self.path("next")).unwrap();
        fs::rename(self.path("next"), self.path("tls")).unwrap();
    }

    /// The whole lines of the log so far. Each has to be JSON.
    pub fn log(&self) -> Vec<Value> {
        let text = self.folder.read("log");
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines.map(|line| serde_json::from_str(line).expect(line)).collect()
    }

    /// The first line of the log with this message.
    pub fn wait_for(&self, message: &str) -> Value {
        let start = Instant::now();
        loop {
            let log = self.log();
            if let Some(line) = log.iter().find(|line| line["message"] == message) {
                return line.clone();
            }
            assert!(start.elapsed() < Duration::from_secs(60), "no {message:?} in {log:#?}");
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// The most memory that it has had resident, in MiB.
    #[cfg(target_os = "linux")]
    pub fn peak_mib(&self) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_end_matches("kB").trim().parse::<usize>().unwrap() >> 10
    }

    /// Asks it to stop, as Kubernetes does.
    pub fn terminate(&self) {
        let script = format!("kill -s TERM {}", self.child.id());
        succeed(Command::new("/bin/sh").args(["-c", &script]));
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        self.wait_for("stopped");
        self.child.wait().unwrap()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
