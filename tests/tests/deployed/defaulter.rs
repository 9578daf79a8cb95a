//! Stands in for an operator's own mutating webhook, which knows only the newest version.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::{sync::Arc, thread};

use crdsmith_tests::{scratch::Scratch, server::Authority};
use k8s_openapi::ByteString;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::support::Case;

/// It is called only for objects with this label.
pub const LABEL: &str = "defaulted";

/// Has this JSON patch applied to each such object of the case's kind, in v2, when it is created.
pub fn install(case: &Case, patch: Value) {
    let patch = ByteString(patch.to_string().into());
    let response = json!({"allowed": true, "patchType": "JSONPatch", "patch": patch});
    let client_config = serve(move |_| Some(response.clone()));
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": format!("a-defaulter-{}", case.storage)},
        "webhooks": [{
            "name": "defaults.example.com",
            "clientConfig": client_config,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "objectSelector": {"matchLabels": {LABEL: "yes"}},
            "rules": [{
                "apiGroups": [case.group], "apiVersions": ["v2"],
                "resources": ["balancers"], "operations": ["CREATE"],
            }],
        }],
    });
    case.server.apply(&[configuration], &[]).unwrap();
}

/// Starts a webhook that makes the `response` of a review from its `request`, or hangs up for `None`.
/// Returns the `clientConfig` that calls it.
pub fn serve(respond: impl Fn(&Value) -> Option<Value> + Send + Sync + 'static) -> Value {
    let (authority, listener) = (Authority::default(), TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
    let (tls, listener) = (server_settings(&authority), listener.unwrap());
    let (url, respond) =
        (format!("https://{}/", listener.local_addr().unwrap()), Arc::new(respond));
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let (tls, respond) = (Arc::clone(&tls), Arc::clone(&respond));
            thread::spawn(move || answer(socket, tls, &*respond));
        }
    });
    json!({"url": url, "caBundle": ByteString(authority.pem().into())})
}

#[allow(deprecated, reason = "rustls would prefer a provider with post-quantum key exchange")]
fn server_settings(authority: &Authority) -> Arc<ServerConfig> {
    let folder = Scratch::default();
    authority.issue(&folder.path("")).unwrap();
    let chain = vec![CertificateDer::from_pem_file(folder.path("tls.crt")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(folder.path("tls.key")).unwrap();
    Arc::new(ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key).unwrap())
}

fn answer(
    socket: TcpStream,
    tls: Arc<ServerConfig>,
    respond: &dyn Fn(&Value) -> Option<Value>,
) -> io::Result<()> {
    let mut stream = BufReader::new(StreamOwned::new(ServerConnection::new(tls).unwrap(), socket));
    let lines = (&mut stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut review: Value = serde_json::from_reader((&mut stream).take(length.unwrap_or(0)))?;
    let mut request = review["request"].take();
    let Some(response) = respond(&request) else { return Ok(()) };
    review["response"] = response;
    review["response"]["uid"] = request["uid"].take();
    let body = review.to_string();
    let headers = format!("content-type: application/json\r\ncontent-length: {}", body.len());
    write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nconnection: close\r\n{headers}\r\n\r\n{body}")?;
    stream.get_mut().flush()
}
