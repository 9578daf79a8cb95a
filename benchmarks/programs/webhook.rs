//! Takes a ConversionReview and a folder for a certificate. Prints the seconds from sending the review
//! to the generated webhook's server, over an open TLS connection on loopback, to the end of its answer.

mod timing;

use generated::runtime::webhook::{Options, Server};
use std::io::{BufRead, BufReader, Read, Write};
use std::{error::Error, fs, net::TcpStream, path::Path, sync::Arc};

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |position| std::env::args().nth(position).expect("a file and a folder");
    let review = fs::read_to_string(argument(1))?;
    let [certificate, key] = ["tls.crt", "tls.key"].map(|name| Path::new(&argument(2)).join(name));
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    fs::write(&certificate, identity.cert.pem())?;
    fs::write(&key, identity.signing_key.serialize_pem())?;

    let mut options = Options::new(certificate, key);
    options.port = 0;
    let runtime = tokio::runtime::Runtime::new()?;
    let server = runtime.block_on(Server::bind(options, generated::CONVERSIONS))?;
    let address = server.address();
    runtime.spawn(server.serve(std::future::pending()));

    let mut roots = rustls::RootCertStore::empty();
    roots.add(identity.cert.der().clone())?;
    #[allow(deprecated, reason = "the server's provider is ring too")]
    let config =
        rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    let tls = rustls::ClientConnection::new(Arc::new(config), address.ip().into())?;
    let socket = TcpStream::connect(address)?;
    socket.set_nodelay(true)?;
    let mut connection = BufReader::new(rustls::StreamOwned::new(tls, socket));

    let headers = format!("host: webhook\r\ncontent-length: {}", review.len());
    let request = format!("POST /convert/format-2 HTTP/1.1\r\n{headers}\r\n\r\n{review}");
    let mut exchange = || {
        connection.get_mut().write_all(request.as_bytes()).expect("the server reads");
        connection.get_mut().flush().expect("the server reads");
        let lines = (&mut connection).lines().map(|line| line.expect("the server answers"));
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let length =
            head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.expect("the answer has a length")];
        connection.read_exact(&mut body).expect("the server answers");
        body
    };
    let answer: serde_json::Value = serde_json::from_slice(&exchange())?;
    assert_eq!(answer["response"]["result"]["status"], "Success");
    println!("[{}]", timing::fastest(&mut || drop(exchange())));
    Ok(())
}
