//! Accepts connections, bounds how slow they may be, and drains them.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use stepwell_runner::{CancellationToken, Rejection, Runner, Secret, codes, echo};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::body::Bodies;
use super::connections::{Connection, Connections};
use super::service::Service;
use super::{machine, routes};

/// Also the most that the head of a request may take.
const READ_BUFFER: usize = 64 << 10;
const BACKLOG: u32 = 4096;
/// How long a closing connection may go on sending, and how long the last replies may take to be
/// read.
const LINGER: Duration = Duration::from_secs(5);

/// How to serve.
pub struct Options {
    /// `HOST:PORT`, or a port alone on loopback.
    pub listen: String,
    pub token: Option<Secret>,
    pub max_body_bytes: usize,
    pub max_connections: usize,
    /// How long a client may take over a request's head, over its body, or without reading.
    pub client_timeout: Duration,
}

/// The two stages of shutting down.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// Takes no more work, and lets the runs under way end.
    pub drain: CancellationToken,
    /// Cancels those runs. Their cleanup steps still run.
    pub abort: CancellationToken,
}

/// A server that is listening.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    service: Arc<Service>,
    client_timeout: Duration,
}

impl Server {
    /// Listens, but beyond loopback only with a token.
    pub async fn bind(
        runner: Runner,
        options: Options,
        shutdown: Shutdown,
    ) -> Result<Self, Rejection> {
        let wanted = resolve(&options.listen).await?;
        if options.token.is_none() && !wanted.ip().to_canonical().is_loopback() {
            let message =
                format!("{wanted} is not a loopback address, and STEPWELL_TOKEN is not set");
            return Err(Rejection::new(codes::TOKEN_REQUIRED, message).field("--listen"));
        }
        let (listener, address) = listen(wanted).map_err(|error| {
            Rejection::new(codes::LISTEN_FAILED, format!("cannot listen on {wanted}: {error}"))
                .field("--listen")
        })?;
        let service = Service {
            runner,
            token: options.token,
            bodies: Bodies::new(options.max_body_bytes, options.client_timeout),
            connections: Connections::new(
                options.max_connections.min(machine::claim_descriptors() / 2),
            ),
            keys: Default::default(),
            metrics: Default::default(),
            probes: Default::default(),
            jobs: TaskTracker::new(),
            draining: shutdown.drain,
            abort: shutdown.abort,
        };
        Ok(Self {
            listener,
            address,
            service: Arc::new(service),
            client_timeout: options.client_timeout,
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves until it has drained.
    pub async fn serve(self) {
        let Self { listener, service, client_timeout, .. } = self;
        tokio::spawn(super::readiness::warm_up(service.clone()));
        let (router, tasks) = (routes::router(service.clone()), TaskTracker::new());
        for number in 0.. {
            match service.draining.run_until_cancelled(listener.accept()).await {
                None => break,
                Some(Ok((stream, _))) => {
                    let Some(connection) = service.connections.add(number) else { continue };
                    let (service, router) = (service.clone(), router.clone());
                    tasks.spawn(async move {
                        let talk = converse(
                            stream,
                            router,
                            &connection,
                            &service.draining,
                            client_timeout,
                        );
                        connection.evicted.run_until_cancelled(talk).await;
                        service.connections.remove(number);
                    });
                }
                // Out of descriptors or memory, most likely, which trying again at once would not
                // mend.
                Some(Err(error)) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
        drop(listener);
        service.jobs.close();
        service.jobs.wait().await;
        tasks.close();
        _ = timeout(LINGER, tasks.wait()).await;
    }
}

async fn resolve(listen: &str) -> Result<SocketAddr, Rejection> {
    let whole = if listen.parse::<u16>().is_ok() {
        format!("127.0.0.1:{listen}")
    } else {
        listen.to_owned()
    };
    let found = tokio::net::lookup_host(whole)
        .await
        .ok()
        .and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| {
        Rejection::new(
            codes::INVALID_VALUE,
            format!("`{}` is not an address to listen on", echo(listen)),
        )
        .field("--listen")
        .constraint("HOST:PORT or PORT, such as 127.0.0.1:7878")
        .given(listen)
    })
}

fn listen(address: SocketAddr) -> std::io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    let bound = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, bound))
}

async fn converse(
    mut stream: TcpStream,
    router: Router,
    connection: &Arc<Connection>,
    draining: &CancellationToken,
    patience: Duration,
) {
    _ = stream.set_nodelay(true);
    machine::drop_if_stalled(&stream, patience);
    let router = TowerToHyperService::new(router);
    let handle = service_fn(|mut request| {
        connection.has_asked.store(true, Relaxed);
        hyper::Request::extensions_mut(&mut request).insert(connection.clone());
        router.call(request)
    });
    {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(READ_BUFFER);
        let mut exchange = pin!(builder.serve_connection(TokioIo::new(&mut stream), handle));
        if draining.run_until_cancelled(exchange.as_mut()).await.is_none()
            && connection.has_asked.load(Relaxed)
        {
            exchange.as_mut().graceful_shutdown();
            _ = exchange.await;
        }
    }
    // Closing with a refused body unread would reset the connection, and the client would lose the
    // rejection.
    _ = stream.shutdown().await;
    _ = draining
        .run_until_cancelled(timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())))
        .await;
}
