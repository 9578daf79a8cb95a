//! A scripted HTTP server, which stands in for an aggregated API server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use kube::core::NamespaceResourceScope;
use kube::{Api, Client, Config, Resource};

/// A request as the server saw it.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// The method and the target.
    pub line: String,
    pub content_type: String,
    pub body: String,
}

/// The requests so far.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<Seen>>>);

impl Log {
    pub fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// An API in the namespace `shop`, whose server hands each connection to `handle`.
pub fn connect<K>(mut handle: impl FnMut(TcpStream) + Send + 'static) -> Api<K>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
{
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().for_each(|stream| handle(stream.unwrap())));
    Api::namespaced(Client::try_from(Config::new(url.parse().unwrap())).unwrap(), "shop")
}

/// An API whose server answers each request with a status code and a body.
pub fn serve<K>(answer: impl Fn(&Seen) -> (u16, String) + Send + 'static) -> (Api<K>, Log)
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
{
    let log = Log::default();
    let shared = log.clone();
    let api = connect(move |mut stream| {
        let seen = read_request(&stream);
        let (code, body) = answer(&seen);
        shared.0.lock().unwrap().push(seen);
        let headers = "connection: close\r\nretry-after: 0\r\ncontent-length";
        let head = format!("HTTP/1.1 {code} \r\n{headers}: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    });
    (api, log)
}

fn read_request(stream: &TcpStream) -> Seen {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let header = |name| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let mut seen = Seen {
        line: head[0].trim_end_matches(" HTTP/1.1").trim_end_matches('?').to_owned(),
        content_type: header("content-type: ").to_owned(),
        body: String::new(),
    };
    let length = header("content-length: ").parse().unwrap_or(0);
    reader.take(length).read_to_string(&mut seen.body).unwrap();
    seen
}
