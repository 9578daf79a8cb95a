//! Routes, limits, timeouts and what the log holds.

use std::{io::Read, net::TcpStream, thread, time::Duration};

use crdsmith_tests::scratch::Scratch;
use database_cluster::CONVERSIONS;
use database_cluster::runtime::convert::Conversions;
use database_cluster::runtime::webhook::{Options, Server};
use serde_json::{Value, json};

use crate::support::{Authority, Connection, Program, object, review};

const MIB: usize = 1 << 20;

/// A valid request of exactly this length.
fn padded(length: usize) -> String {
    let review = review(vec![], "v1");
    " ".repeat(length - review.len()) + &review
}

#[test]
fn each_route_answers_on_one_connection() {
    let program = Program::start(&[]);
    assert!(program.address().ip().is_loopback());
    let mut connection = program.connect();
    assert_eq!(connection.request("GET /healthz", ""), (200, "ok".into()));
    assert_eq!(connection.request("GET /convert", "").0, 405);
    assert_eq!(connection.request("POST /healthz", "").0, 405);
    assert_eq!(connection.request("GET /", "").0, 404);

    let request = review(vec![object("v1alpha1", "orders", json!({"storageGB": 20}))], "v1");
    let (status, body) = connection.request("POST /convert?timeout=30s", &request);
    let response = &serde_json::from_str::<Value>(&body).unwrap()["response"];
    assert_eq!((status, &response["uid"]), (200, &json!("1")));
    assert_eq!(response["convertedObjects"][0]["spec"]["storage"]["size"], "20Gi");
}

#[test]
fn serde_jsons_private_key_is_data_like_any_other() {
    let program = Program::start(&[]);
    let mut odd = object("v1alpha1", "orders", json!({}));
    odd["metadata"]["newer"] = json!({"$serde_json::private::RawValue": "no JSON"});
    let (status, body) = program.connect().request("POST /convert", &review(vec![odd], "v1"));
    assert!(status == 200 && body.contains(r#"RawValue":"no JSON"}"#), "{body}");
}

#[test]
fn the_log_holds_outcomes_and_no_object_data() {
    let program = Program::start(&[]);
    let mut connection = program.connect();
    let secret = object("v1", "hunter2", json!({"version": "hunter2"}));
    let mut unknown = secret.clone();
    unknown["kind"] = "hunter2".into();

    assert_eq!(connection.request("POST /convert", &review(vec![secret], "v1alpha1")).0, 200);
    let (status, failure) = connection.request("POST /convert", &review(vec![unknown], "v1alpha1"));
    assert!(status == 200 && failure.contains("hunter2"), "the caller is told why: {failure}");
    let no_request = r#"{"apiVersion": "hunter2", "kind": "ConversionReview"}"#;
    let trailing = review(vec![], "v1") + "hunter2";
    for malformed in ["", "hunter2", r#"{"request": "hunter2"}"#, no_request, &trailing] {
        assert_eq!(connection.request("POST /convert", malformed).0, 400, "{malformed}");
    }

    let forged = json!({"v1.carried.crdsmith/hunter2": "hunter2"});
    let mut write = json!({"request": {"uid": "2", "object": object("v1", "hunter2", json!({}))}});
    write["request"]["object"]["metadata"]["annotations"] = forged;
    for step in ["guard", "servable"] {
        let path = format!("POST /admit/{step}");
        assert_eq!(connection.request(&path, &write.to_string()).0, 200);
        assert_eq!(connection.request(&path, r#"{"request": "hunter2"}"#).0, 400);
    }
    assert_eq!(program.wait_for("write refused")["code"], 403);
    assert_eq!(program.wait_for("write admitted")["step"], "Servable");

    let converted = program.wait_for("converted");
    assert_eq!((&converted["objects"], &converted["uid"]), (&json!(1), &json!("1")));
    assert_eq!(program.wait_for("conversion failed")["level"], "ERROR");
    assert_eq!(program.wait_for("request refused")["status"], 400);
    assert!(!json!(program.log()).to_string().contains("hunter2"));
}

#[test]
fn the_default_limits_take_a_long_list_of_large_objects() {
    let spec = json!({"version": "x".repeat(10_000), "backup": {"schedule": "@daily"}});
    let request = review(vec![object("v1", "orders", spec); 1000], "v1beta1");
    let program = Program::start(&[]);
    let (_, body) = program.connect().request("POST /convert", &request);
    assert_eq!(body.matches("infra.example.com/v1beta1").count(), 1000);
}

#[test]
fn a_body_may_reach_the_limit_and_not_pass_it() {
    let program = Program::start(&["--max-body-mib=1"]);
    let mut connection = program.connect();
    // More than the shared budget in all, which each request therefore has to give back.
    for _ in 0..3 {
        assert_eq!(connection.request("POST /convert", &padded(MIB)).0, 200);
    }
    connection.announce(MIB + 1);
    assert_eq!(connection.response().0, 413);

    let mut chunked = program.connect();
    let head = "POST /convert HTTP/1.1\r\nhost: webhook\r\ntransfer-encoding: chunked\r\n\r\n";
    chunked.send(&format!("{head}{:x}\r\n{}", MIB + 1, padded(MIB + 1))).unwrap();
    assert_eq!(chunked.response().0, 413);
}

#[test]
fn requests_in_progress_share_a_budget() {
    let program = Program::start(&["--max-body-mib=1"]);
    let body = padded(MIB);
    let (most, last) = body.split_at(MIB - 1);
    let mut holders = [program.connect(), program.connect()];
    for holder in &mut holders {
        holder.begin(MIB);
    }
    let small = || program.connect().request("POST /convert", &review(vec![], "v1")).0;
    assert_eq!(small(), 200, "a stated length alone takes nothing");

    for holder in &mut holders {
        holder.send(most).unwrap();
    }
    // Whichever request passes the budget is refused, and that may be one of the two.
    let is_refused = || program.log().iter().any(|line| line["status"] == 503);
    assert!((0..1000).any(|_| small() == 503 || is_refused()));
    assert_eq!(program.connect().request("GET /healthz", "").0, 200);
    for holder in &mut holders {
        if holder.send(last).is_ok() {
            assert!(matches!(holder.response().0, 200 | 503));
        }
    }
    assert_eq!(small(), 200);
}

#[test]
fn the_deepest_object_converts_and_a_deeper_one_is_refused() {
    let program = Program::start(&[]);
    let template = review(vec![object("v1alpha1", "[{\"", json!({"deep": "here"}))], "v1");
    // The object and its spec are the first two levels.
    for (levels, expected) in [(9_998, 200), (9_999, 400), (1_000_000, 400)] {
        let nested = "[".repeat(levels) + &"]".repeat(levels);
        let request = template.replace("\"here\"", &nested);
        let (status, body) = program.connect().request("POST /convert", &request);
        assert_eq!((status, body.contains(&nested)), (expected, expected == 200), "{levels}");
    }
}

#[test]
fn a_stalled_handshake_body_or_connection_is_cut_off() {
    let program = Program::start(&["--timeout=2", "--idle-timeout=2"]);
    let mut silent = TcpStream::connect(program.address()).unwrap();
    silent.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let mut idle = program.connect();
    let mut in_headers = program.connect();
    in_headers.send("POST /convert HTTP/1.1\r\n").unwrap();
    let mut in_body = program.connect();
    in_body.begin(100);

    assert_eq!(in_body.response().0, 408);
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
    assert_eq!((idle.until_closed(), in_headers.until_closed()), (0, 0));
}

fn one_object() -> String {
    review(vec![object("v1", "orders", json!({"backup": {"schedule": "@daily"}}))], "v1beta1")
}

#[test]
fn the_path_of_release_0_1_still_answers_and_writes_format_2() {
    let program = Program::start(&[]);
    for path in ["/convert", "/convert/format-2"] {
        let (_, body) = program.connect().request(&format!("POST {path}"), &one_object());
        assert_eq!(["v1", "v2"].map(|it| body.contains(&format!("{it}.carried."))), [false, true]);
    }
}

/// Runs the server in this process, for conversions that the generated program does not have.
fn with_server(timeout_seconds: u64, convert: Conversions, test: fn(&dyn Fn() -> Connection)) {
    let (authority, folder) = (Authority::default(), Scratch::default());
    authority.issue(&folder.path("")).unwrap();
    let mut options = Options::new(folder.path("tls.crt"), folder.path("tls.key"));
    (options.port, options.timeout) = (0, Duration::from_secs(timeout_seconds));
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let server = runtime.block_on(Server::bind(options, convert)).unwrap();
    let address = server.address();
    runtime.spawn(server.serve(std::future::pending()));
    test(&|| Connection::open(address, &authority).unwrap());
    runtime.shutdown_background();
}

#[test]
fn a_slow_conversion_times_out_and_holds_nothing_else_up() {
    let slow = Conversions::new(|_| {
        thread::sleep(Duration::from_secs(20));
        Ok(None)
    });
    with_server(2, slow, |connect| {
        assert_eq!(connect().request("POST /convert", &one_object()).0, 408);
        assert_eq!(connect().request("GET /healthz", "").0, 200);
    });
}

#[test]
fn a_panic_fails_only_its_own_request() {
    with_server(30, Conversions::new(|_| panic!("a faulty conversion function")), |connect| {
        let mut connection = connect();
        assert_eq!(connection.request("POST /convert", &one_object()).0, 500);
        // A heavy review is worked on by another thread.
        let heavy = review(vec![object("v1", "a", json!({"a": vec![0; 100_000]}))], "v1");
        assert_eq!(connection.request("POST /convert", &heavy).0, 500);
        assert_eq!(connection.request("GET /healthz", "").0, 200);
    });
}

#[test]
fn a_client_that_does_not_read_its_answer_is_cut_off() {
    const ANSWER: usize = 16 * MIB;
    with_server(8, CONVERSIONS, |connect| {
        let large = object("v1", "orders", json!({"version": "x".repeat(ANSWER)}));
        let (mut connection, request) = (connect(), review(vec![large], "v1"));
        connection.begin(request.len());
        connection.send(&request).unwrap();
        connection.wait_for_answer();
        thread::sleep(Duration::from_secs(12));
        assert!(connection.until_closed() < ANSWER);
    });
}
