//! Making a connection: the name lookup, the address check, the policy's proxy and TLS.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::FutureExt;
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::body::Upload;
use super::faults;
use super::route::{Route, literal_address};
use super::tls::Trust;
use crate::sandbox::calls::{Fault, Held, OpResult, Step};

/// Node's bound on a reply's status line and headers.
const MAX_REPLY_HEAD: usize = 16 << 10;
const MAX_REPLY_HEADERS: usize = 2000;
const READ_BUFFER: usize = 32 << 10;
/// What a connection's buffers count for, and what TLS adds.
const CONNECTION_BYTES: usize = 48 << 10;
/// As on Node, how long an address has before the next is tried.
const ATTEMPT: Duration = Duration::from_millis(250);

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub(super) type Transport = Box<dyn Duplex>;

/// An HTTP/1.1 connection, which closes when dropped.
pub(super) struct Connection {
    pub(super) sender: SendRequest<Upload>,
    /// The server's address; `None` through a proxy.
    pub(super) peer: Option<SocketAddr>,
    pub(super) reused: bool,
    pub(super) driver: Driver,
    _held: Held,
}

/// The task that reads and writes a connection, for as long as this is kept.
pub(super) struct Driver {
    /// Cancelled once the connection has closed.
    pub(super) ended: CancellationToken,
    _task: AbortOnDropHandle<()>,
}

pub(super) struct Proxy {
    route: Route,
    pub(super) authorization: Option<HeaderValue>,
}

impl Proxy {
    pub(super) fn of(step: &Step) -> OpResult<Option<Self>> {
        let unusable = || Fault::denied(None, "The policy's proxy is not a usable URL");
        step.job.confinement.proxy.as_deref().map(|url| Self::parse(url).ok_or_else(unusable)).transpose()
    }

    fn parse(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok()?;
        let tls = (url.scheme() == "https").then(Trust::default);
        let route = Route { host: url.host()?.to_owned(), port: url.port_or_known_default()?, tls, family: None };
        let credentials = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let basic = format!("Basic {}", STANDARD.encode(percent_decode_str(&credentials).collect::<Vec<_>>()));
        Some(Self { route, authorization: HeaderValue::try_from(basic).ok().filter(|_| credentials != ":") })
    }

    /// The operator chose the proxy, so its own address needs no grant.
    async fn reach(&self, step: &Step, route: &Route) -> OpResult<Transport> {
        let (stream, _) = dial(resolve(step, &self.route).await?).await?;
        let transport = secure(&self.route, stream).await?;
        if route.tls.is_none() {
            return Ok(transport);
        }
        let authority = format!("{}:{}", route.host, route.port);
        let mut request = hyper::Request::connect(&authority).header(HOST, &authority);
        if let Some(authorization) = &self.authorization {
            request = request.header(PROXY_AUTHORIZATION, authorization);
        }
        let request = request.body(Upload::none()).map_err(|_| faults::misuse("the host"))?;
        let (mut sender, _driver) = speak_http(transport).await?;
        let reply = sender.send_request(request).await.map_err(|error| faults::from_hyper(&error))?;
        if !reply.status().is_success() {
            let message = format!("The proxy answered {} when asked for a tunnel to {authority}", reply.status());
            return Err(Fault::error("ERR_PROXY_TUNNEL", message).with("statusCode", reply.status().as_u16()));
        }
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(reply).await.map_err(|error| faults::from_hyper(&error))?)))
    }
}

/// Connects to an address that has passed the step's grants, never to a name.
pub(super) async fn connect(step: &Step, route: &Route) -> OpResult<Connection> {
    let held = step.hold(CONNECTION_BYTES * (1 + usize::from(route.tls.is_some())))?;
    let (transport, peer) = match Proxy::of(step)? {
        Some(proxy) => {
            check_before_proxy(step, route).await?;
            (proxy.reach(step, route).await?, None)
        }
        None => {
            let (stream, peer) = dial(route.admitted(&step.job.confinement.net, resolve(step, route).await?)?).await?;
            (stream, Some(peer))
        }
    };
    let (sender, driver) = speak_http(secure(route, transport).await?).await?;
    Ok(Connection { sender, peer, reused: false, driver, _held: held })
}

/// The proxy picks the address, so every one that is known here must pass. A name that only the proxy can resolve
/// is left to the proxy's own rules.
async fn check_before_proxy(step: &Step, route: &Route) -> OpResult<()> {
    let (grants, name) = (&step.job.confinement.net, route.name());
    if grants.grants_non_public(&name.host, name.port) {
        return Ok(());
    }
    let known = resolve(step, &Route { family: None, ..route.clone() }).await.unwrap_or_default();
    let all_pass = known.iter().all(|address| grants.may_connect(&name.host, name.port, address.ip()));
    if all_pass { Ok(()) } else { Err(route.not_public()) }
}

/// A lookup keeps a thread busy and cannot be stopped, so a step has few at once.
struct Lookups(Semaphore);

impl Default for Lookups {
    fn default() -> Self {
        Self(Semaphore::new(4))
    }
}

async fn resolve(step: &Step, route: &Route) -> OpResult<Vec<SocketAddr>> {
    if let Some(address) = literal_address(&route.host) {
        return Ok(vec![SocketAddr::new(address, route.port)]);
    }
    let lookups = step.state::<Lookups>();
    let turn = lookups.0.acquire().await.map_err(|_| Fault::Stopped)?;
    // Given back only once the thread is free, so that aborting requests does not get round the bound.
    turn.forget();
    let (host, port, lookups) = (route.host.to_string(), route.port, lookups.clone());
    let look_up = move || {
        let found = std::net::ToSocketAddrs::to_socket_addrs(&(host.as_str(), port));
        lookups.0.add_permits(1);
        found.map_err(|error| faults::not_resolved(&host, Some(&error)))
    };
    let found = step.off_thread(look_up).await??;
    let wanted = |address: &SocketAddr| route.family.is_none_or(|family| (family == 6) == address.is_ipv6());
    let addresses: Vec<_> = found.filter(wanted).collect();
    if addresses.is_empty() { Err(faults::not_resolved(&route.host.to_string(), None)) } else { Ok(addresses) }
}

async fn dial(addresses: Vec<SocketAddr>) -> OpResult<(Transport, SocketAddr)> {
    let mut failures = Vec::new();
    for (index, &address) in addresses.iter().enumerate() {
        let attempt = TcpStream::connect(address);
        let result = if index + 1 < addresses.len() {
            tokio::time::timeout(ATTEMPT, attempt).await.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
        } else {
            attempt.await
        };
        match result.and_then(|stream| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => return Ok((Box::new(stream), address)),
            Err(error) => failures.push((address, error)),
        }
    }
    Err(faults::not_connected(&failures))
}

async fn secure(route: &Route, transport: Transport) -> OpResult<Transport> {
    match &route.tls {
        // Boxed, since the handshake's state would make every plain request's future several times as large.
        Some(trust) => Box::pin(trust.handshake(&route.host, transport)).await,
        None => Ok(transport),
    }
}

pub(super) async fn speak_http(transport: Transport) -> OpResult<(SendRequest<Upload>, Driver)> {
    let handshake = Builder::new()
        .preserve_header_case(true)
        .max_header_size(MAX_REPLY_HEAD)
        .max_headers(MAX_REPLY_HEADERS)
        .max_buf_size(READ_BUFFER)
        .handshake(TokioIo::new(transport));
    let (sender, connection) = handshake.await.map_err(|error| faults::from_hyper(&error))?;
    let ended = CancellationToken::new();
    let ending = ended.clone();
    // A failure reaches whoever sent the request.
    let task = tokio::spawn(connection.with_upgrades().map(move |_| ending.cancel()));
    Ok((sender, Driver { ended, _task: AbortOnDropHandle::new(task) }))
}
