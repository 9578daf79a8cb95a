//! crdsmith is the same user as kubectl to a real API server, or else refuses to be any.
//!
//! kubectl is asked through a SelfSubjectReview. crdsmith's users have no rights, so the server names
//! each in its refusal.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crdsmith_runtime::testing::{Release, TestCluster};
use crdsmith_tests::command::{assert_says, fail, small_crd, stderr};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, succeed};
use crdsmith_tests::server::{Server, skip};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};

fn kubeconfig_of(cluster: &TestCluster) -> Value {
    serde_json::from_slice(&fs::read(cluster.kubeconfig()).unwrap()).unwrap()
}

/// A plugin that reads all of its standard input, as `ssh` does, and then prints a credential.
fn plugin(status: Value) -> Value {
    let api_version = "client.authentication.k8s.io/v1beta1";
    let printed = json!({"apiVersion": api_version, "kind": "ExecCredential", "status": status});
    let script = format!("while read -r line; do :; done; printf %s '{printed}'");
    json!({"apiVersion": api_version, "command": "/bin/sh", "args": ["-c", script]})
}

/// Writes `ca.crt`, and `<user>.crt` and `<user>.key` for each user.
fn issue_certificates(scratch: &Scratch, users: &[&str]) {
    let named = |name| {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params
    };
    let mut params = named("clients");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    scratch.write("ca.crt", authority.pem());
    for user in users {
        let key = KeyPair::generate().unwrap();
        let certificate = named(user).signed_by(&key, &authority).unwrap();
        scratch.write(&format!("{user}.crt"), certificate.pem());
        scratch.write(&format!("{user}.key"), key.serialize_pem());
    }
}

#[test]
fn each_mix_of_credentials_gives_the_user_that_kubectl_is() {
    let scratch = Scratch::default();
    issue_certificates(&scratch, &["certified", "issued"]);
    let flag = format!("--client-ca-file={}", scratch.path("ca.crt").display());
    let builder = TestCluster::builder().kubernetes(Release::default()).server_flag(flag);
    let Ok(cluster) = builder.start().inspect_err(skip) else { return };
    let [inline, filed, plugged] = ["inline", "filed", "plugged"].map(|name| {
        succeed(&mut cluster.kubectl(&["create", "serviceaccount", name]));
        let token = succeed(&mut cluster.kubectl(&["create", "token", name])).stdout;
        String::from_utf8(token).unwrap().trim().to_owned()
    });
    scratch.write("token", &filed);
    scratch.write("token-line", format!("{filed}\n"));
    scratch.write("blank", "\n");
    let mut kubeconfig = kubeconfig_of(&cluster);
    let admin = kubeconfig["users"][0]["user"]["token"].clone();
    let exec = plugin(json!({"token": plugged}));
    let (certificate, key) = (scratch.read("issued.crt"), scratch.read("issued.key"));
    let issuing = plugin(json!({"clientCertificateData": certificate, "clientKeyData": key}));
    let both = plugin(
        json!({"token": plugged, "clientCertificateData": certificate, "clientKeyData": key}),
    );
    let oidc = json!({"name": "oidc", "config": {"idp-issuer-url": "https://127.0.0.1:1", "client-id": "a", "id-token": plugged}});
    let certified = |mut user: Value| {
        user["client-certificate"] = json!("certified.crt");
        user["client-key"] = json!("certified.key");
        user
    };

    for (user, expected) in [
        (json!({"token": inline, "tokenFile": "token"}), Some("filed")),
        (json!({"token": inline, "tokenFile": "token-line"}), Some("filed")),
        (json!({"token": "", "tokenFile": "token-line", "client-key-data": ""}), Some("filed")),
        (json!({"token": inline, "tokenFile": "absent"}), Some("inline")),
        (json!({"token": inline, "tokenFile": "blank"}), Some("inline")),
        (json!({"token": inline, "tokenFile": ""}), Some("inline")),
        (json!({"token": inline, "client-key": "certified.key"}), Some("inline")),
        (json!({"token": inline, "auth-provider": oidc}), Some("inline")),
        (json!({"token": inline, "exec": issuing}), Some("inline")),
        (json!({"exec": exec}), Some("plugged")),
        (json!({"exec": issuing}), Some("issued")),
        (json!({"exec": both}), Some("issued")),
        (certified(json!({"exec": issuing})), Some("certified")),
        (certified(json!({"exec": exec})), Some("certified")),
        (certified(json!({"token": inline})), Some("certified")),
        (json!({"token": admin, "as": "guest", "as-uid": ""}), Some("guest")),
        (json!({"username": "a", "exec": exec}), Some("anonymous")),
        (json!({"token": inline, "as-groups": [], "as-user-extra": {}}), Some("inline")),
        (json!({"token": admin, "as-groups": ["a"]}), None),
        (json!({"token": admin, "as": "", "as-uid": "7"}), None),
        (json!({"token": admin, "as-user-extra": {"a": ["b"]}}), None),
        (json!({"tokenFile": "blank"}), None),
        (json!({"token": inline, "username": "a", "password": "b"}), None),
        (json!({"exec": exec, "auth-provider": oidc}), None),
        (json!({"auth-provider": {"name": "gcp", "config": {"id-token": inline}}}), None),
        (certified(json!({"client-certificate-data": "YQ=="})), None),
    ] {
        kubeconfig["users"][0]["user"] = user.clone();
        let file = scratch.write("config", kubeconfig.to_string());
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
        let mut kubectl = cluster.kubectl(&["create", "--raw", path, "--filename"]);
        kubectl.arg(scratch.write("review.json", review.to_string())).env("KUBECONFIG", file);
        let answer = kubectl.output().unwrap();
        let said = fail(&mut crdsmith!(scratch, "lint --all-crds --kubeconfig config"));
        match expected {
            // The server lets no anonymous user ask for a review.
            Some("anonymous") => {
                [said, stderr(&answer)]
                    .iter()
                    .for_each(|it| assert_says(it, &["system:anonymous"]));
            }
            Some(expected) => {
                assert!(answer.status.success(), "{user}: {}", stderr(&answer));
                let review: Value = serde_json::from_slice(&answer.stdout).unwrap();
                let name = review["status"]["userInfo"]["username"].as_str().unwrap();
                assert!(name.ends_with(expected), "{user}: {name}");
                assert_says(&said, &[&format!("User \"{name}\" cannot list")]);
            }
            None => {
                assert!(!answer.status.success(), "{user}");
                assert!(!stderr(&answer).contains("from server"), "{user}: {}", stderr(&answer));
                assert_says(&said, &["cannot use the kubeconfig"]);
            }
        }
    }
}

#[test]
fn a_useless_credential_or_a_second_authority_is_refused_as_by_kubectl() {
    let Some(server) = Server::start() else { return };
    let scratch = Scratch::default();
    let refuse = |kubeconfig: &Value, phrase| {
        let file = scratch.write("config", kubeconfig.to_string());
        let mut kubectl = server.kubectl(&["get", "--raw", "/version"]);
        assert!(!kubectl.env("KUBECONFIG", file).output().unwrap().status.success(), "{phrase}");
        let said = fail(&mut crdsmith!(scratch, "lint --all-crds --kubeconfig config"));
        assert_says(&said, &[phrase]);
        assert!(!said.contains("panicked") && !said.contains("hunter2"), "{said}");
    };
    let later = "2999-01-01T00:00:00Z";
    for (status, phrase) in [
        (json!({"token": "hunter2\n"}), "line break"),
        (json!({"token": "hunter2\n", "expirationTimestamp": later}), "line break"),
        (json!({"token": ""}), "empty token"),
        (json!({"token": "", "expirationTimestamp": later}), "empty token"),
        (json!({}), "neither a token nor a certificate"),
        (json!({"clientKeyData": "hunter2"}), "neither a token nor a certificate"),
    ] {
        let mut kubeconfig = kubeconfig_of(&server);
        kubeconfig["users"][0]["user"] = json!({"exec": plugin(status)});
        refuse(&kubeconfig, phrase);
    }
    issue_certificates(&scratch, &[]);
    let mut kubeconfig = kubeconfig_of(&server);
    let cluster = &mut kubeconfig["clusters"][0]["cluster"];
    cluster["certificate-authority"] = json!("ca.crt");
    cluster["certificate-authority-data"] = json!("YQ==");
    refuse(&kubeconfig, "both `certificate-authority` and `certificate-authority-data`");
}

#[test]
fn a_plugin_leaves_piped_manifests_alone_and_kubectl_proxy_is_a_way_round() {
    let Some(server) = Server::start() else { return };
    let scratch = Scratch::default();
    succeed(server.kubectl(&["create", "-f"]).arg(scratch.write("crd.yaml", small_crd("Widget"))));
    let widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n";
    let manifest = scratch.write("widget.yaml", widget);
    let validate = |kubeconfig: &Value| {
        scratch.write("config", kubeconfig.to_string());
        let mut command =
            crdsmith!(scratch, "validate - --crd widgets.example.com --kubeconfig config");
        stderr(&command.stdin(fs::File::open(&manifest).unwrap()).output().unwrap())
    };
    let mut kubeconfig = kubeconfig_of(&server);
    let token = kubeconfig["users"][0]["user"]["token"].clone();
    kubeconfig["users"][0]["user"] = json!({"exec": plugin(json!({"token": token}))});
    assert_says(&validate(&kubeconfig), &["1 valid"]);

    // The server's 404 for a wrong path does not mean that it lacks the CRD.
    let mut astray = kubeconfig.clone();
    let url = &mut astray["clusters"][0]["cluster"]["server"];
    *url = json!(format!("{}/astray", url.as_str().unwrap()));
    assert_says(&validate(&astray), &["check the cluster's `server`"]);

    kubeconfig["users"][0]["user"]["exec"]["interactiveMode"] = json!("Always");
    assert_says(&validate(&kubeconfig), &["standard input is not a terminal", "kubectl proxy"]);

    let mut proxy = server.kubectl(&["proxy", "--port=0"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut serving = String::new();
    BufReader::new(proxy.stdout.as_mut().unwrap()).read_line(&mut serving).unwrap();
    let address = serving.split_whitespace().last().unwrap_or_default();
    kubeconfig["clusters"][0]["cluster"] = json!({"server": format!("http://{address}")});
    let said = validate(&kubeconfig);
    proxy.kill().and_then(|()| proxy.wait()).unwrap();
    assert_says(&said, &["1 valid"]);
}
