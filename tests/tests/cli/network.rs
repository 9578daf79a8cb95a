//! Proxies, busy servers, expired page tokens and pods, played by mocks on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use crdsmith_tests::command::{assert_says, fail, stderr};
use crdsmith_tests::crd::{crd, object};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, succeed};
use rcgen::{BasicConstraints, Certificate, CertificateParams, IsCa, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

/// A server that answers each request with the next of some statuses and bodies.
struct Mock {
    address: SocketAddr,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    fn start(tls: Option<Arc<ServerConfig>>, answers: Vec<(u16, Value)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = Arc::clone(&mock.requests);
        thread::spawn(move || {
            for answer in answers {
                let (stream, _) = listener.accept().unwrap();
                match tls.clone().map(|tls| ServerConnection::new(tls).unwrap()) {
                    Some(tls) => serve(StreamOwned::new(tls, stream), answer, &requests),
                    None => serve(stream, answer, &requests),
                }
            }
        });
        mock
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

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

fn serve(mut stream: impl Read + Write, (code, body): (u16, Value), seen: &Mutex<Vec<String>>) {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
    // The client has refused the server's certificate.
    if head.is_empty() {
        return;
    }
    seen.lock().unwrap().push(head.to_lowercase());
    let body = body.to_string();
    let headers = format!("connection: close\r\nretry-after: 0\r\ncontent-length: {}", body.len());
    stream
        .write_all(format!("HTTP/1.1 {code} Mock\r\n{headers}\r\n\r\n{body}").as_bytes())
        .unwrap();
    stream.flush().unwrap();
}

fn tls(certificate: &Certificate, key: &KeyPair) -> Option<Arc<ServerConfig>> {
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    #[allow(deprecated, reason = "ring is the provider that the product is built with")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let tls = tls.unwrap().with_no_client_auth();
    Some(Arc::new(tls.with_single_cert(vec![certificate.der().clone()], key.into()).unwrap()))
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
