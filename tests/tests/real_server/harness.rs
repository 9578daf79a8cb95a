//! The harness's own promises, seen from outside a test process.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, thread};

use crdsmith_tests::scratch::Scratch;
use crdsmith_tests::server::{Server, eventually};
use kube::config::Kubeconfig;

#[test]
#[ignore = "the other tests here run it as a child process"]
fn holds_a_server() {
    let Some(server) = Server::shared() else { return };
    println!("\nkubeconfig {}", server.kubeconfig().display());
    if env::var_os("HOLD_THE_SERVER").is_some() {
        thread::sleep(std::time::Duration::from_secs(60));
    }
}

fn child() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["harness::holds_a_server", "--exact", "--ignored"]);
    command
}

#[tokio::test]
async fn a_killed_test_leaves_nothing_behind() {
    let Some(_) = Server::shared() else { return };
    let mut command = child();
    command.arg("--nocapture").env("HOLD_THE_SERVER", "1").stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let path = lines.find_map(|line| line.strip_prefix("kubeconfig ").map(PathBuf::from)).unwrap();
    let cluster = Kubeconfig::read_from(&path).unwrap().clusters.remove(0).cluster.unwrap();
    let address = cluster.server.unwrap().replace("https://", "");
    assert!(TcpStream::connect(&address).is_ok());

    child.kill().unwrap();
    child.wait().unwrap();
    eventually("the port is closed", async || TcpStream::connect(&address).err()).await;
    let folder = path.parent().unwrap();
    eventually("the folder is gone", async || (!folder.exists()).then_some(())).await;
}

#[test]
fn without_binaries_a_test_is_skipped_aloud_and_fails_in_ci() {
    let empty = Scratch::default();
    let mut command = child();
    command.env_clear().env("PATH", empty.path("")).env("XDG_CACHE_HOME", empty.path(""));

    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success());
    assert!(stderr.contains("SKIPPED: harness::holds_a_server"), "{stderr}");
    assert!(stderr.contains("KUBEBUILDER_ASSETS") && stderr.contains("micromamba"), "{stderr}");

    assert!(!command.env("CI", "true").output().unwrap().status.success());
}
