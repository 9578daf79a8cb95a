//! Kubeconfigs that fail before any request is sent.

use std::env;

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::Scratch;
use serde_json::{Value, json};

const SECRET: &str = "hunter2";

fn kubeconfig(user: Value, proxy: Option<&str>) -> String {
    let cluster = json!({"server": "http://127.0.0.1:1", "proxy-url": proxy});
    let kubeconfig = json!({
        "current-context": "local",
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "local", "user": user}],
    });
    kubeconfig.to_string()
}

#[track_caller]
fn assert_refused_discreetly(kubeconfig: &str, phrases: &[&str]) {
    let scratch = Scratch::default();
    scratch.write("config", kubeconfig);
    let error = fail(&mut crdsmith!(scratch, "generate --all-crds --kubeconfig config --out out"));
    assert_says(&error, phrases);
    assert!(!error.contains(SECRET), "{error}");
}

#[test]
fn errors_do_not_quote_credentials() {
    let broken = format!("users:\n- name: a\n  user:\n    token: {SECRET}\n   bad: [\n");
    assert_refused_discreetly(&broken, &["cannot use the kubeconfig"]);
    let token = json!({"token": format!("{SECRET}\n")});
    assert_refused_discreetly(&kubeconfig(token, None), &["has a line break"]);
    let proxy = format!("ftp://user:{SECRET}@127.0.0.1:1");
    assert_refused_discreetly(&kubeconfig(json!({}), Some(&proxy)), &["protocol `ftp`"]);
}

#[test]
#[cfg(unix)]
fn errors_do_not_quote_what_a_plugin_printed() {
    let plugin = |script: String| {
        let exec = json!({
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": "/bin/sh",
            "args": ["-c", script],
            "interactiveMode": "Never",
        });
        kubeconfig(json!({"exec": exec}), None)
    };
    let failing = plugin(format!("echo {SECRET}; echo session expired >&2; exit 3"));
    assert_refused_discreetly(&failing, &["plugin `/bin/sh` failed", "session expired"]);
    assert_refused_discreetly(&plugin(format!("echo {SECRET}")), &["did not print"]);
    let absent = failing.replace("/bin/sh", "/absent/login");
    assert_refused_discreetly(&absent, &["cannot be started", "install `/absent/login`"]);
}

#[test]
fn a_missing_file_in_the_variable_is_passed_over() {
    let scratch = Scratch::default();
    scratch.write("config", kubeconfig(json!({}), None));
    let generate = |files: &[&str]| {
        let mut command = crdsmith!(scratch, "generate --all-crds --context locl --out out");
        fail(command.env("KUBECONFIG", env::join_paths(files).unwrap()))
    };
    assert_says(&generate(&["absent", "config"]), &["did you mean `local`"]);
    assert_says(&generate(&["absent"]), &["cannot use the kubeconfig", "absent"]);
}
