//! Kubeconfigs that fail before any request is sent.

use std::env;

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::Scratch;
use k8s_openapi::ByteString;
use serde_json::{Value, json};

const SECRET: &str = "hunter2";

fn kubeconfig(user: Value, proxy: Option<&str>) -> String {
    let cluster = json!({"server": "https://127.0.0.1:1", "proxy-url": proxy});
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
    let mistyped = json!({"exec": {"interactiveMode": SECRET}});
    assert_refused_discreetly(&kubeconfig(mistyped, None), &["malformed at line 1"]);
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

#[test]
fn what_only_kubectl_can_use_is_named_with_a_way_round() {
    let identity = rcgen::generate_simple_self_signed([]).unwrap();
    let pem = |label: &str, der: Vec<u8>| {
        let base64 = json!(ByteString(der));
        format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", base64.as_str().unwrap())
    };
    let user = |certificate: &str, key: &str| {
        let [certificate, key] = [certificate, key].map(|it| ByteString(it.into()));
        json!({"client-certificate-data": certificate, "client-key-data": key})
    };
    let (certificate, key) = (identity.cert.pem(), identity.signing_key.serialize_pem());
    let mut version_1 = identity.cert.der().to_vec();
    let version = version_1.windows(5).position(|it| it == [0xa0, 3, 2, 1, 2]).unwrap();
    version_1[version + 4] = 0;
    let mut wrapped = user(&certificate, &key);
    wrapped["client-certificate-data"] = json!("YWJj\nYWJj\n");
    for (user, cause) in [
        (user(&pem("CERTIFICATE", version_1), &key), "X.509 v1"),
        (user(&certificate, &pem("PRIVATE KEY", SECRET.into())), "such as P-521"),
        (wrapped, "`client-certificate-data` is not base64 on one line"),
        (json!({"tokenFile": ""}), "`tokenFile` is empty"),
        (json!({"client-certificate": "", "client-key": ""}), "`client-certificate` is empty"),
    ] {
        assert_refused_discreetly(&kubeconfig(user, None), &[cause, "kubectl proxy"]);
    }
}

#[test]
fn a_kubeconfig_that_kubectl_would_read_otherwise_is_refused() {
    let sound = kubeconfig(json!({"token": SECRET}), None);
    let insecure =
        r#""insecure-skip-tls-verify":true,"certificate-authority-data":"YQ==","server""#;
    for (from, to, cause) in [
        ("https://", "", "neither `https://` nor `http://`"),
        ("https://", "https://me:hunter2@", "has a user name in it"),
        (r#""users":["#, r#""users":[{"name":"local","user":{}},"#, "the user `local` twice"),
        (r#""server""#, insecure, "`insecure-skip-tls-verify`"),
    ] {
        assert_refused_discreetly(&sound.replace(from, to), &[cause]);
    }
}
