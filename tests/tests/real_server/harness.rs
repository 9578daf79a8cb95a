//! The test cluster's own promises, seen from outside a test process.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, thread};

use crdsmith_tests::command::assert_says;
use crdsmith_tests::scratch::Scratch;
use crdsmith_tests::server::{Server, eventually};
use kube::config::Kubeconfig;

#[test]
#[ignore = "the other tests here run it as a child process"]
fn holds_a_server() {
    let Some(server) = Server::shared() else { return };
    println!("\nkubeconfig {}\n{}", server.kubeconfig().display(), server.etcd_url());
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
    let (mut command, temporary) = (child(), Scratch::default());
    // Neither may be used: the first is no kubeconfig, and the second is no URL.
    command.env("KUBECONFIG", env::current_exe().unwrap()).env("HTTPS_PROXY", "not a proxy");
    command
        .arg("--nocapture")
        .env("HOLD_THE_SERVER", "1")
        .env("TMPDIR", temporary.path(""))
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let path = lines.find_map(|line| line.strip_prefix("kubeconfig ").map(PathBuf::from)).unwrap();
    let cluster = Kubeconfig::read_from(&path).unwrap().clusters.remove(0).cluster.unwrap();
    let address = cluster.server.unwrap().replace("https://", "");
    let etcd = lines.next().unwrap().replace("http://", "");
    assert!(TcpStream::connect(&address).is_ok() && TcpStream::connect(&etcd).is_ok());

    child.kill().unwrap();
    child.wait().unwrap();
    eventually("the port is closed", async || TcpStream::connect(&address).err()).await;
    eventually("etcd is gone", async || TcpStream::connect(&etcd).err()).await;
    assert!(path.starts_with(temporary.path("")));
    let is_empty =
        async || fs::read_dir(temporary.path("")).unwrap().next().is_none().then_some(());
    eventually("its files are gone", is_empty).await;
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

/// A cache that is empty, and a micromamba that runs this script with the prefix in `$7`.
fn with_installer(script: &str) -> (Scratch, impl Fn() -> Command) {
    let home = Scratch::default();
    let installer =
        home.write("bin/micromamba", format!("#!/bin/sh\n[ $1 = create ] || exit\n{script}"));
    fs::set_permissions(installer, Permissions::from_mode(0o755)).unwrap();
    let (root, path) = (home.path(""), format!("{}:/usr/bin:/bin", home.path("bin").display()));
    let command = move || {
        let mut command = child();
        command.env_clear().env("PATH", &path).env("XDG_CACHE_HOME", &root).current_dir(&root);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    };
    (home, command)
}

fn failure(process: Child) -> String {
    let output = process.wait_with_output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn processes_that_start_together_install_once_and_tell_why_a_server_fails() {
    let (home, command) = with_installer(
        r#"echo run >>runs; sleep 1; mkdir -p "$7/bin"; cd "$7/bin"
        printf '#!/bin/sh\necho out of order' >etcd; chmod +x etcd; cp etcd kube-apiserver"#,
    );
    for process in [(); 3].map(|()| command().spawn().unwrap()) {
        assert_says(&failure(process), &["the API server did not start", "out of order"]);
    }
    assert_eq!(home.read("runs"), "run\n");
}

#[tokio::test]
async fn an_installer_dies_with_its_test_and_what_it_left_is_not_used() {
    let (home, command) = with_installer(
        r#"[ -e begun ] && { [ -e "$7" ] || echo the network is down; exit 1; }
        mkdir -p "$7/bin"; touch "$7/bin/etcd" "$7/bin/kube-apiserver" begun; sleep 1000"#,
    );
    let mut first = command().spawn().unwrap();
    eventually("it has begun", async || home.path("begun").exists().then_some(())).await;
    first.kill().unwrap();
    first.wait().unwrap();
    // This gets the lock only once that installer is dead.
    let says = ["could not be installed", "KUBEBUILDER_ASSETS", "the network is down"];
    assert_says(&failure(command().spawn().unwrap()), &says);
}

#[test]
fn a_named_folder_without_the_programs_is_an_error() {
    let (_home, command) = with_installer("");
    let process = command().env("KUBEBUILDER_ASSETS", "nowhere").spawn().unwrap();
    assert_says(&failure(process), &["KUBEBUILDER_ASSETS is set", "nowhere/etcd is missing"]);
}
