//! The bound on memory, with the objects that take the most of it for their size.

use std::thread;

use serde_json::{Value, json};

use crate::support::{Program, object, review};

const PATH: &str = "POST /convert/format-2";

/// An object with this many chains of one-key maps, in a field that every version keeps.
fn tiny_maps(chains: usize) -> Value {
    let chain = (0..20).fold(json!(0), |inner, _| json!({"": inner}));
    object("v1", "maps", json!({"unknown": vec![chain; chains]}))
}

/// An object whose users v1alpha1 has to carry.
fn many_users(users: usize) -> Value {
    let users = (0..users).map(|index| json!({"name": index.to_string(), "role": "admin"}));
    object("v1", "users", json!({"users": users.collect::<Value>()}))
}

#[cfg(target_os = "linux")]
#[test]
fn the_worst_shapes_at_once_stay_within_the_pools() {
    let program = Program::start(&["--max-body-mib=2", "--max-work-mib=64", "--timeout=600"]);
    program.connect().request(PATH, &review(vec![many_users(1)], "v1alpha1"));
    let at_rest = program.peak_mib();
    // Parsed whole, the first would take about 130 MiB.
    let [maps, users] = [vec![tiny_maps(1000); 10], vec![many_users(1000); 10]]
        .map(|objects| (PATH, review(objects, "v1alpha1")));
    let write = json!({"request": {"uid": "1", "object": tiny_maps(1000)}}).to_string();
    let write = ("POST /admit/servable", write);
    thread::scope(|scope| {
        for (path, body) in [&maps, &maps, &users, &users].into_iter().chain([&write; 6]) {
            scope.spawn(|| {
                let (status, answer) = program.connect().request(path, body);
                assert!(
                    matches!(status, 200 | 503) && !answer.contains("Failure"),
                    "{answer:.300}"
                );
            });
        }
    });
    program.wait_for("converted");
    let used = program.peak_mib() - at_rest;
    assert!(used < 4 * 2 + 64 * 5 / 4, "{used} MiB");
}

#[test]
fn what_could_never_fit_is_refused_with_the_flag_to_raise() {
    let program = Program::start(&["--max-body-mib=1", "--max-work-mib=16"]);
    let write = json!({"request": {"uid": "1", "object": tiny_maps(1000)}}).to_string();
    for (path, body, advice) in [
        (PATH, review(vec![tiny_maps(1000)], "v1alpha1"), "--max-work-mib"),
        ("POST /admit/servable", write, "--max-work-mib"),
        ("POST /convert", review(vec![many_users(100); 300], "v1alpha1"), "the answer would be"),
    ] {
        let (status, answer) = program.connect().request(path, &body);
        assert!(status == 413 && answer.contains(advice), "{status}: {answer:.300}");
    }
    assert_eq!(program.connect().request(PATH, &review(vec![tiny_maps(10)], "v1")).0, 200);
}

#[test]
fn an_answer_counts_until_it_has_been_read() {
    let program = Program::start(&["--max-body-mib=16", "--timeout=600"]);
    // More than the sockets' buffers take, and two fit in the pool where three do not.
    let large = review(vec![object("v1", "large", json!({"version": "x".repeat(15 << 20)}))], "v1");
    let unread = [(); 2].map(|()| {
        let mut connection = program.connect();
        connection.begin(large.len());
        connection.send(&large).unwrap();
        connection.wait_for_answer();
        connection
    });
    assert_eq!(program.connect().request(PATH, &large).0, 503);
    for mut connection in unread {
        assert_eq!(connection.response().0, 200);
    }
    assert_eq!(program.connect().request(PATH, &large).0, 200);
}
