//! Proxies, busy servers, expired page tokens and pods, played by mocks on loopback.

use std::process::Command;

use crdsmith_tests::command::{assert_says, fail, stderr};
use crdsmith_tests::crd::{crd, object};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, succeed};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use serde_json::{Value, json};

use crate::mock::{Mock, tls};

impl Mock {
    /// A command that reads every CRD of this mock.
    fn generate(&self, scratch: &Scratch, proxy: Option<String>) -> Command {
        let cluster = json!({"server": format!("http://{}", self.address), "proxy-url": proxy});
        let kubeconfig = json!({
            "current-context": "mock",
            "contexts": [{"name": "mock", "context": {"cluster": "mock"}}],
            "clusters": [{"name": "mock", "cluster": cluster}],
        });
        scratch.write(".kube/config", kubeconfig.to_string());
        crdsmith!(scratch, "generate --all-crds --out out")
    }
}

fn page(kind: &str, next: &str) -> (u16, Value) {
    // JSON may hold these as they are, and YAML may not.
    let field = json!({"type": "string", "description": "\u{7f}\u{80}\u{fffe}"});
    let items = [crd(kind, object(json!({ "a": field })))];
    (200, json!({"metadata": {"continue": next}, "items": items}))
}

fn refusal(code: u16) -> (u16, Value) {
    (code, json!({"kind": "Status", "status": "Failure", "code": code, "message": "not now"}))
}

#[test]
fn loopback_is_reached_directly_whatever_the_variables_say() {
    let proxy = Mock::start(None, vec![refusal(502)]);
    for no_proxy in ["", "corp.test,", "*.corp.test,10.*"] {
        let (scratch, server) = (Scratch::default(), Mock::start(None, vec![page("Widget", "")]));
        let url = format!("http://{}", proxy.address);
        let variables = [("HTTPS_PROXY", &*url), ("HTTP_PROXY", &url), ("NO_PROXY", no_proxy)];
        succeed(server.generate(&scratch, None).envs(variables));
        assert_says(&server.requests()[0], &["user-agent: crdsmith/0."]);
    }
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_proxy_that_fails_is_named_without_its_password() {
    let (server, proxy) =
        (Mock::start(None, vec![refusal(500)]), Mock::start(None, vec![refusal(502)]));
    let (scratch, url) = (Scratch::default(), format!("http://me:hunter2@{}", proxy.address));
    let error = fail(server.generate(&scratch, Some(url)).env("NO_PROXY", "*,"));
    let route = format!("at {} through the proxy http://{} (from", server.address, proxy.address);
    assert_says(&error, &[&route]);
    assert!(!error.contains("hunter2"), "{error}");
    assert_says(&proxy.requests()[0], &[&format!("connect {}", server.address)]);
}

#[test]
fn no_credentials_are_sent_without_tls() {
    let (scratch, server) = (Scratch::default(), Mock::start(None, vec![page("Widget", "")]));
    let mut command = server.generate(&scratch, None);
    let user = json!({"token": "made-up", "as": "guest"});
    let first = json!({
        "current-context": "",
        "contexts": [{"name": "mock", "context": {"cluster": "mock", "user": "me"}}],
        "users": [{"name": "me", "user": user}],
    });
    let files = [scratch.write("first", first.to_string()), scratch.path(".kube/config")];
    succeed(command.env("KUBECONFIG", std::env::join_paths(files).unwrap()));
    assert_says(&server.requests()[0], &["impersonate-user: guest"]);
    assert!(!server.requests()[0].contains("authorization"));
}

#[test]
fn a_redirect_or_another_body_is_no_success() {
    for (answers, cause) in [
        (vec![(307, page("Widget", "").1)], "a redirect"),
        (vec![page("Widget", "token"), (200, json!({"login": "please"}))], "not a list of CRDs"),
    ] {
        let server = Mock::start(None, answers);
        assert_says(&fail(&mut server.generate(&Scratch::default(), None)), &[cause]);
    }
}

#[test]
fn a_server_whose_certificate_is_an_authority_is_named_with_a_way_round() {
    let key = KeyPair::generate().unwrap();
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let certificate = params.self_signed(&key).unwrap();
    let (scratch, server) =
        (Scratch::default(), Mock::start(tls(&certificate, &key), vec![refusal(500)]));
    let mut command = server.generate(&scratch, None);
    let trusting = r#""certificate-authority":"ca.crt","server":"https"#;
    scratch
        .write(".kube/config", scratch.read(".kube/config").replace(r#""server":"http"#, trusting));
    scratch.write(".kube/ca.crt", certificate.pem());
    assert_says(&fail(&mut command), &["CA:TRUE", "kubectl proxy"]);
}

#[test]
fn a_refusal_without_words_is_told_by_its_status() {
    let server = Mock::start(None, vec![(502, json!({"kind": "Status", "code": 502}))]);
    assert_says(&fail(&mut server.generate(&Scratch::default(), None)), &["HTTP status 502"]);
}

#[test]
fn a_busy_server_is_asked_again() {
    let server = Mock::start(None, vec![refusal(429), refusal(429), page("Widget", "")]);
    succeed(&mut server.generate(&Scratch::default(), None));
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn an_expired_page_token_restarts_the_list_and_at_last_does_without_pages() {
    let mut answers = vec![[page("Deleted", "token"), refusal(410)]; 3].concat();
    answers.push(page("Widget", ""));
    let (scratch, server) = (Scratch::default(), Mock::start(None, answers));
    assert_says(&stderr(&succeed(&mut server.generate(&scratch, None))), &["Generated 1 kind"]);
    assert!(scratch.path("out/src/example_com/v1/widget.rs").exists());
    let has = |word| Vec::from_iter(server.requests().iter().map(|it| u8::from(it.contains(word))));
    assert_eq!(has("continue=token"), [0, 1, 0, 1, 0, 1, 0]);
    assert_eq!(has("limit=50"), [1, 1, 1, 1, 1, 1, 0]);
}

#[test]
fn a_pod_uses_its_service_account_unless_a_cluster_is_named() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let own = Mock::start(
        tls(&identity.cert, &identity.signing_key),
        vec![page("Widget", ""), refusal(500)],
    );

    let scratch = Scratch::default();
    scratch.write("account/token", "made-up");
    scratch.write("account/ca.crt", identity.cert.pem());
    let pod = [
        ("KUBERNETES_SERVICE_HOST", "127.0.0.1".to_owned()),
        ("KUBERNETES_SERVICE_PORT", own.address.port().to_string()),
        ("CRDSMITH_SERVICE_ACCOUNT_DIR", "account".to_owned()),
    ];
    succeed(crdsmith!(scratch, "generate --all-crds --out out").envs(pod.clone()));
    assert_says(&own.requests()[0], &["authorization: bearer made-up"]);

    for named in ["--context staging", "--kubeconfig absent"] {
        let mut command = crdsmith!(scratch, &format!("generate --all-crds --out out {named}"));
        assert_says(&fail(command.envs(pod.clone())), &["cannot use the kubeconfig"]);
    }
    let other = Mock::start(None, vec![page("Widget", "")]);
    succeed(other.generate(&scratch, None).envs(pod));
    assert_eq!((own.requests().len(), other.requests().len()), (1, 1));
    assert!(!other.requests()[0].contains("made-up"));
}
