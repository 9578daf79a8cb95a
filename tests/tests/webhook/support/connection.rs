//! A bare HTTPS client, which can stop at any byte of a request.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::{sync::Arc, time::Duration};

use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::Authority;

pub struct Connection(BufReader<StreamOwned<ClientConnection, TcpStream>>);

impl Connection {
    /// Connects, and completes the handshake.
    pub fn open(address: SocketAddr, authority: &Authority) -> io::Result<Self> {
        let mut socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(Duration::from_secs(60)))?;
        let mut tls = ClientConnection::new(trusting(authority), address.ip().into()).unwrap();
        tls.complete_io(&mut socket)?;
        Ok(Self(BufReader::new(StreamOwned::new(tls, socket))))
    }

    pub fn send(&mut self, text: &str) -> io::Result<()> {
        self.0.get_mut().write_all(text.as_bytes())?;
        self.0.get_mut().flush()
    }

    /// Sends the headers of a request to convert, and waits until the server asks for its body.
    pub fn begin(&mut self, length: usize) {
        self.announce(length);
        assert_eq!(self.response().0, 100);
    }

    pub fn announce(&mut self, length: usize) {
        let headers = format!("host: webhook\r\nexpect: 100-continue\r\ncontent-length: {length}");
        self.send(&format!("POST /convert HTTP/1.1\r\n{headers}\r\n\r\n")).unwrap();
    }

    pub fn request(&mut self, method_and_path: &str, body: &str) -> (u16, String) {
        let headers = format!("host: webhook\r\ncontent-length: {}", body.len());
        self.send(&format!("{method_and_path} HTTP/1.1\r\n{headers}\r\n\r\n{body}")).unwrap();
        self.response()
    }

    /// The next response's status and body. A 503, and nothing else, must say when to try again.
    pub fn response(&mut self) -> (u16, String) {
        let lines = (&mut self.0).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
        let is_busy = head[0].contains(" 503 ");
        assert_eq!(head.iter().any(|line| line == "retry-after: 1"), is_busy, "{head:?}");
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        self.0.read_exact(&mut body).unwrap();
        (head[0].split(' ').nth(1).unwrap().parse().unwrap(), String::from_utf8(body).unwrap())
    }

    /// Waits for a response to start, and reads no more than a buffer of it.
    pub fn wait_for_answer(&mut self) {
        assert!(self.0.fill_buf().unwrap().starts_with(b"HTTP/1.1 200"));
    }

    /// Reads until the server closes the connection, and counts the bytes.
    pub fn until_closed(&mut self) -> usize {
        let mut rest = Vec::new();
        if let Err(error) = self.0.read_to_end(&mut rest) {
            assert_ne!(error.kind(), io::ErrorKind::WouldBlock, "the connection stayed open");
        }
        rest.len()
    }
}

#[allow(deprecated, reason = "rustls would prefer a provider with post-quantum key exchange")]
fn trusting(authority: &Authority) -> Arc<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(authority.pem().as_bytes()).unwrap()).unwrap();
    Arc::new(ClientConfig::builder().with_root_certificates(roots).with_no_client_auth())
}
