//! Input beyond the limits is refused, in one gigabyte of address space.
#![cfg(target_os = "linux")]

use std::{fs::File, process::Command};

use crdsmith_tests::command::{assert_says, fail, isolated, small_crd};
use crdsmith_tests::crd::{crd, object};
use crdsmith_tests::scratch::{Scratch, succeed};
use serde_json::{Value, json};

use crate::{generate, text};

fn capped(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = isolated("/bin/sh", scratch, "-c");
    command.args([
        "ulimit -v 1000000 && exec \"$0\" \"$@\"",
        env!("CARGO_BIN_EXE_crdsmith-under-test"),
    ]);
    command.args(arguments);
    command
}

#[track_caller]
fn assert_refused(scratch: &Scratch, input: &str, message: &str) {
    let stderr = fail(&mut capped(scratch, &["generate", input, "--out", "out"]));
    assert_says(&stderr, &[message]);
    assert_eq!(stderr.matches("error:").count(), 1, "{stderr}");
    assert!(stderr.len() < 2000 && !scratch.path("out").exists());
}

#[track_caller]
fn assert_text_refused(text: &str, message: &str) {
    let scratch = Scratch::default();
    scratch.write("in.yaml", text);
    assert_refused(&scratch, "in.yaml", message);
}

/// A CRD in which aliases make about `10.pow(levels)` values.
fn bomb(levels: usize) -> String {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
    small_crd("Widget") + "a0: &a0 {b: c}\n" + &(1..=levels).map(level).collect::<String>()
}

#[test]
fn size() {
    const MESSAGE: &str = "larger than the limit of 160 MiB";
    let scratch = Scratch::default();
    File::create(scratch.path("sparse.yaml")).unwrap().set_len(8 << 30).unwrap();
    assert_refused(&scratch, "sparse.yaml", MESSAGE);
    assert_refused(&scratch, "/dev/zero", MESSAGE);

    let part = scratch.write("parts/0.yaml", small_crd("Widget") + &"#".repeat(20 << 20));
    for copy in 1..100 {
        std::fs::hard_link(&part, scratch.path(&format!("parts/{copy}.yaml"))).unwrap();
    }
    assert_refused(&scratch, "parts", MESSAGE);
}

#[test]
fn documents() {
    assert_text_refused(&"a\n---\n".repeat(5_000_000), "limit of 100000 documents");
}

#[test]
fn nodes() {
    assert_text_refused(
        &format!("[{}]", ":,".repeat(10_000_000)),
        "limit of 5000000 keys and values",
    );
}

#[test]
fn depth() {
    const MESSAGE: &str = "nested deeper than the limit of 128 levels";
    for opening in ["[", "{a: ", "{\"a\":", "- ", "? "] {
        assert_text_refused(&opening.repeat(1_000_000), MESSAGE);
    }
    assert_text_refused(&(0..200).map(|n| " ".repeat(n) + "a:\n").collect::<String>(), MESSAGE);
    let chain: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    assert_text_refused(&format!("a0: &a0 b\n{chain}"), MESSAGE);
}

#[test]
fn aliases() {
    const MESSAGE: &str = "aliases expand to more than the limit of 500000 keys and values";
    assert_text_refused(&bomb(30), MESSAGE);
    let merges: String =
        (1..40).map(|n| format!("a{n}: &a{n} {{<<: [*a{0}, *a{0}]}}\n", n - 1)).collect();
    assert_text_refused(&format!("a0: &a0 {{b: c}}\n{merges}"), MESSAGE);

    let harmless = bomb(4);
    assert!(generate([text(&harmless)]).is_ok());
    assert_text_refused(&format!("{harmless}---\n").repeat(2000), MESSAGE);
    let scratch = Scratch::default();
    (0..500).for_each(|n| drop(scratch.write(&format!("many/{n}.yaml"), &harmless)));
    assert_refused(&scratch, "many", MESSAGE);
}

#[test]
fn aliased_text() {
    let text = format!("a: &a {}\nb: [{}]\n", "x".repeat(1 << 20), "*a,".repeat(5000));
    assert_text_refused(&text, "aliases expand to more than the limit of 32 MiB of text");
}

#[test]
fn the_deepest_document_that_is_allowed_is_read() {
    // The schema of `spec` is at the eighth level.
    let crd = |levels: usize| {
        let deep = format!("{}{}", "{a: ".repeat(levels - 8), "}".repeat(levels - 8));
        format!("{}            example: {deep}\n", small_crd("Widget").replace("size:", "y:"))
    };
    assert_eq!(generate([text(&crd(127))]).unwrap().kinds(), 1);
    assert_text_refused(&crd(128), "the CRD is nested deeper than the limit of 127 levels");

    let beside = |levels| format!("{}---\n{}{}", crd(9), "[".repeat(levels), "]".repeat(levels));
    assert_eq!(generate([text(&beside(128))]).unwrap().kinds(), 1);
    assert_text_refused(&beside(129), "the document is nested deeper than the limit of 128 levels");
}

#[test]
fn one_kind_of_a_large_list_takes_little_memory() {
    let fields = (0..1000).map(|n| (format!("f{n}"), json!({"type": "string"})));
    let crd = crd("Widget", object(Value::from_iter(fields))).to_string();
    let kind = |n| crd.replace("Widget", &format!("W{n}")).replace("widgets", &format!("w{n}s"));
    let items = Vec::from_iter((0..600).map(kind)).join(",");
    let scratch = Scratch::default();
    scratch.write("in.json", format!(r#"{{"kind": "List", "items": [{items}]}}"#));
    succeed(&mut capped(&scratch, &["generate", "in.json", "--out", "out", "--include", "W7"]));
    assert!(scratch.path("out/src/example_com/v1/w7.rs").exists());
}
