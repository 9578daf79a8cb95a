//! An HTTP server on loopback that gives prepared answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread;

use rcgen::{Certificate, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

/// A server that answers each request with the next of some responses.
pub struct Mock {
    pub address: SocketAddr,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// Answers with these statuses and JSON bodies.
    pub fn start(tls: Option<Arc<ServerConfig>>, answers: Vec<(u16, Value)>) -> Self {
        let responses =
            answers.iter().map(|(code, body)| response(*code, "retry-after: 0", &body.to_string()));
        Self::answering(tls, responses.collect())
    }

    /// Answers with these texts, each a whole response.
    pub fn answering(tls: Option<Arc<ServerConfig>>, answers: Vec<String>) -> Self {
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

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// A response with one header besides the usual ones.
pub fn response(code: u16, header: &str, body: &str) -> String {
    let headers = format!("connection: close\r\n{header}\r\ncontent-length: {}", body.len());
    format!("HTTP/1.1 {code} Mock\r\n{headers}\r\n\r\n{body}")
}

fn serve(mut stream: impl Read + Write, answer: String, seen: &Mutex<Vec<String>>) {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
    // The client has refused the server's certificate.
    if head.is_empty() {
        return;
    }
    seen.lock().unwrap().push(head.to_lowercase());
    stream.write_all(answer.as_bytes()).unwrap();
    stream.flush().unwrap();
}

/// The settings of a server with this certificate.
pub fn tls(certificate: &Certificate, key: &KeyPair) -> Option<Arc<ServerConfig>> {
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    #[allow(deprecated, reason = "ring is the provider that the product is built with")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let tls = tls.unwrap().with_no_client_auth();
    Some(Arc::new(tls.with_single_cert(vec![certificate.der().clone()], key.into()).unwrap()))
}
