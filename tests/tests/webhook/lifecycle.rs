//! Starting, renewing the certificate, and stopping.

use std::{fs, net::TcpStream};

use crdsmith_tests::scratch::Scratch;

use crate::support::{Authority, Connection, Program, review};

#[test]
fn it_does_not_start_without_a_usable_certificate() {
    let folder = Scratch::default();
    Authority::default().issue(&folder.path("a")).unwrap();
    Authority::default().issue(&folder.path("b")).unwrap();
    for (certificate, key, reason) in [
        ("missing", "a/tls.key", "cannot read missing"),
        ("a/tls.key", "a/tls.key", "a/tls.key does not hold"),
        ("a/tls.crt", "a/tls.crt", "a/tls.crt does not hold"),
        ("a/tls.crt", "b/tls.key", "cannot be used"),
    ] {
        let flags = ["--port=0", "--tls-cert", certificate, "--tls-key", key];
        let output = Program::command().current_dir(folder.path("")).args(flags).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && log.contains(reason), "{log}");
    }
}

#[test]
fn flags_out_of_range_are_refused() {
    for flag in ["--timeout=0", "--timeout=nan", "--idle-timeout=1e99", "--max-body-mib=0"] {
        let output = Program::command().args(["--tls-cert=a", "--tls-key=b", flag]).output();
        assert_eq!(output.unwrap().status.code(), Some(2), "{flag}");
    }
}

#[test]
fn a_renewed_certificate_is_served_and_a_broken_one_is_not() {
    let program = Program::start(&["--reload-interval=0.05"]);
    let mut from_before = program.connect();
    let renewed = Authority::default();
    renewed.issue(&program.path("renewed")).unwrap();
    renewed.issue(&program.path("mismatched")).unwrap();
    fs::copy(program.path("first/tls.key"), program.path("mismatched/tls.key")).unwrap();

    program.mount("mismatched");
    program.wait_for("keeping the previous certificate");
    assert_eq!(program.connect().request("GET /healthz", "").0, 200);

    program.mount("renewed");
    program.wait_for("certificate reloaded");
    let mut connection = Connection::open(program.address(), &renewed).unwrap();
    assert_eq!(connection.request("GET /healthz", "").0, 200);
    assert!(Connection::open(program.address(), &program.authority).is_err());
    assert_eq!(from_before.request("GET /healthz", "").0, 200);
}

#[test]
fn a_request_in_progress_finishes_before_it_stops() {
    let mut program = Program::start(&[]);
    let (mut idle, mut busy, request) =
        (program.connect(), program.connect(), review(vec![], "v1"));
    assert_eq!(idle.request("GET /healthz", "").0, 200);
    busy.begin(request.len());

    program.terminate();
    program.wait_for("stopping");
    assert!(TcpStream::connect(program.address()).is_err());
    assert_eq!(idle.until_closed(), 0);
    busy.send(&request).unwrap();
    assert_eq!(busy.response().0, 200);
    assert!(program.exit_status().success());
    assert_eq!(program.wait_for("stopped")["drained"], true);
}

#[test]
fn a_stalled_client_does_not_keep_it_from_stopping() {
    let mut program = Program::start(&["--timeout=2"]);
    let mut stalled = program.connect();
    stalled.send("POST /convert HTTP/1.1\r\n").unwrap();
    program.terminate();
    assert!(program.exit_status().success());
}
