//! Accepts connections, and winds them down.

use std::{
    convert::Infallible, error::Error, net::SocketAddr, pin::pin, sync::Arc, time::Duration,
};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpStream};
use tokio::{sync::watch, task::JoinSet, time};
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;

use super::{Handler, Options, StartError, certificate, routes::Routes};

/// Past this many connections, new ones wait to be accepted. Each has buffers, and TLS has more.
const MAX_CONNECTIONS: usize = 2048;

/// The most that a connection buffers, which also bounds a request's headers.
const BUFFER_BYTES: usize = 16 << 10;

/// The pause after a failed accept, which most often means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Serves conversion, admission and `GET /healthz` over TLS.
///
/// ```no_run
/// use crdsmith_runtime::webhook::{Options, Server};
/// # use crdsmith_runtime::convert::Conversions;
/// # const CONVERSIONS: Conversions = Conversions::new(|_| Ok(None));
///
/// # let _ = async {
/// let mut options = Options::new("tls/tls.crt", "tls/tls.key");
/// options.port = 9443;
/// // `CONVERSIONS` is at the root of the generated code.
/// let server = Server::bind(options, CONVERSIONS).await?;
/// server.serve(async { drop(tokio::signal::ctrl_c().await) }).await;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// # };
/// ```
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    tls: watch::Receiver<TlsAcceptor>,
    routes: Arc<Routes>,
}

impl Server {
    /// The stack of each thread that the server starts, which fits the deepest object that
    /// Kubernetes accepts. Only the part that is used takes memory. tokio's threads need none of it.
    pub const STACK_SIZE: usize = 64 << 20;

    /// Loads the certificate and starts to listen.
    ///
    /// It wraps the process's panic hook, so that a panic on one of the server's threads is logged
    /// without its message. Any other is reported as before.
    ///
    /// # Errors
    ///
    /// If the certificate or key cannot be used, the address cannot be listened on, or a thread
    /// cannot be started.
    pub async fn bind(options: Options, handler: impl Into<Handler>) -> Result<Self, StartError> {
        let handler = handler.into();
        let tls = certificate::watch(&options).await?;
        let wanted = SocketAddr::new(options.address, options.port);
        let refused = |error| StartError::Listen(wanted, error);
        let listener = TcpListener::bind(wanted).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let routes = Routes::new(options, handler).map_err(StartError::System)?;
        Ok(Self { listener, address, tls, routes: Arc::new(routes) })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` completes, and then lets the requests in progress finish.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let Self { listener, address, tls, routes } = self;
        tracing::info!(%address, "listening");
        let shutdown = GracefulShutdown::new();
        let mut connections = JoinSet::new();
        let mut stop = pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((stream, peer)) => {
                        let tls = tls.borrow().clone();
                        let served = serve(stream, tls, Arc::clone(&routes), shutdown.watcher());
                        connections.spawn(async move {
                            if let Err(error) = served.await {
                                tracing::warn!(%peer, %error, "connection failed");
                            }
                        });
                    }
                    Err(error) => {
                        tracing::error!(%error, "cannot accept a connection");
                        time::sleep(ACCEPT_PAUSE).await;
                    }
                },
            }
        }
        drop(listener);
        tracing::info!(connections = connections.len(), "stopping");
        let drained = time::timeout(routes.options.timeout, shutdown.shutdown()).await.is_ok();
        tracing::info!(drained, "stopped");
    }
}

async fn serve(
    stream: TcpStream,
    tls: TlsAcceptor,
    routes: Arc<Routes>,
    watcher: Watcher,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let options = &routes.options;
    stream.set_nodelay(true)?;
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(options.timeout));
    let stream = time::timeout(options.timeout, tls.accept(Box::pin(stream))).await??;
    let service = service_fn(|request| {
        let routes = Arc::clone(&routes);
        async move { Ok::<_, Infallible>(routes.respond(request).await) }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(options.idle_timeout)
        .max_buf_size(BUFFER_BYTES)
        // Otherwise hyper may copy an answer into a buffer that no pool counts.
        .writev(true)
        .serve_connection(TokioIo::new(stream), service);
    match watcher.watch(connection).await {
        Err(error) if error.is_parse() => Err(error.into()),
        // Clients go away and connections fall idle in the normal course of things.
        _ => Ok(()),
    }
}
