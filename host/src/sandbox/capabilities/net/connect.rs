//! Making a connection: the address check, the policy's proxy and TLS.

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
use serde::Serialize;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::body::Upload;
use super::faults;
use super::lookup::resolve;
use super::route::{Name, Route};
use super::tap::{HeadCapture, Tap};
use super::tls::{Authorities, Secured, Trust};
use crate::sandbox::calls::{Fault, Held, OpResult, Step, wire_object};

/// Node's bound on a reply's status line and headers.
const MAX_REPLY_HEAD: usize = 16 << 10;
const MAX_REPLY_HEADERS: usize = 2000;
const READ_BUFFER: usize = 32 << 10;
/// What a connection's buffers count for, and what TLS adds.
pub(super) const CONNECTION_BYTES: usize = 48 << 10;
/// As on Node, how long an address has before the next is tried.
const ATTEMPT: Duration = Duration::from_millis(250);

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub(super) type Transport = Box<dyn Duplex>;

/// An HTTP/1.1 connection, which closes when dropped.
pub(super) struct Connection {
    pub(super) sender: SendRequest<Upload>,
    pub(super) head: HeadCapture,
    pub(super) ends: Ends,
    pub(super) secured: Option<Secured>,
    pub(super) reused: bool,
    pub(super) driver: Driver,
    pub(super) held: Vec<Held>,
}

/// The addresses and ports of a connection. Through a proxy neither is told.
#[derive(Clone, Default, Serialize)]
pub(super) struct Ends {
    local: Option<(String, u16)>,
    remote: Option<(String, u16)>,
}
wire_object!(Ends { local, remote });

impl Connection {
    /// Speaks HTTP on a connection that is open already.
    pub(super) async fn over(step: &Step, transport: Transport, held: Vec<Held>) -> OpResult<Self> {
        let head = HeadCapture::default();
        let tap = Tap { transport, traffic: step.link.traffic().clone(), head: head.clone() };
        let (sender, driver) = speak_http(Box::new(tap)).await?;
        Ok(Self { sender, head, ends: Ends::default(), secured: None, reused: false, driver, held })
    }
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
        step.job
            .confinement
            .proxy
            .as_deref()
            .map(|url| Self::parse(url).ok_or_else(unusable))
            .transpose()
    }

    fn parse(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok()?;
        let tls = (url.scheme() == "https").then(Trust::default);
        let route = Route {
            host: url.host()?.to_owned(),
            port: url.port_or_known_default()?,
            tls,
            family: None,
        };
        let credentials = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let basic = format!(
            "Basic {}",
            STANDARD.encode(percent_decode_str(&credentials).collect::<Vec<_>>())
        );
        Some(Self {
            route,
            authorization: HeaderValue::try_from(basic).ok().filter(|_| credentials != ":"),
        })
    }

    /// The operator chose the proxy, so its own address needs no grant.
    async fn reach(&self, step: &Step, route: &Route, name: &Name) -> OpResult<Transport> {
        let (stream, _) = dial(resolve(step, &self.route).await?).await?;
        let (transport, _) = secure(step, &self.route, Authorities::OperatorsAlone, stream).await?;
        if route.tls.is_none() && !name.is_raw {
            return Ok(transport);
        }
        let authority = format!("{}:{}", route.host, route.port);
        let mut request = hyper::Request::connect(&authority).header(HOST, &authority);
        if let Some(authorization) = &self.authorization {
            request = request.header(PROXY_AUTHORIZATION, authorization);
        }
        let request = request.body(Upload::none()).map_err(|_| faults::misuse("the host"))?;
        let (mut sender, _driver) = speak_http(transport).await?;
        let reply =
            sender.send_request(request).await.map_err(|error| faults::from_hyper(&error))?;
        if !reply.status().is_success() {
            let message = format!(
                "The proxy answered {} when asked for a tunnel to {authority}",
                reply.status()
            );
            return Err(Fault::error("ERR_PROXY_TUNNEL", message)
                .with("statusCode", reply.status().as_u16()));
        }
        Ok(Box::new(TokioIo::new(
            hyper::upgrade::on(reply).await.map_err(|error| faults::from_hyper(&error))?,
        )))
    }
}

/// Makes a connection for HTTP.
pub(super) async fn connect(step: &Step, route: &Route) -> OpResult<Connection> {
    let held = step.hold(
        CONNECTION_BYTES + route.tls.as_ref().map_or(0, |trust| CONNECTION_BYTES + trust.size()),
    )?;
    let name = route.name();
    let (transport, ends) = reach(step, route, &name).await?;
    // A step must have no say in who is given a bound secret.
    let is_bound =
        step.job.confinement.bound_secrets.iter().any(|secret| secret.binds(&name.host, name.port));
    let authorities = if is_bound { Authorities::OperatorsAlone } else { Authorities::StepsToo };
    let (transport, secured) = secure(step, route, authorities, transport).await?;
    Ok(Connection { ends, secured, ..Connection::over(step, transport, vec![held]).await? })
}

/// Connects to an address that has passed the step's grants for `name`, never to a name.
pub(super) async fn reach(step: &Step, route: &Route, name: &Name) -> OpResult<(Transport, Ends)> {
    let grants =
        if name.is_raw { &step.job.confinement.connect } else { &step.job.confinement.net };
    let Some(proxy) = Proxy::of(step)? else {
        return dial(name.admitted(grants, resolve(step, route).await?)?).await;
    };
    // The proxy picks the address, so every one that is known here must pass. A name that only the
    // proxy can resolve is left to the proxy's own rules.
    if !grants.grants_non_public(&name.host, name.port) {
        let known =
            resolve(step, &Route { family: None, ..route.clone() }).await.unwrap_or_default();
        if !known.iter().all(|address| grants.may_connect(&name.host, name.port, address.ip())) {
            return Err(name.not_public());
        }
    }
    Ok((proxy.reach(step, route, name).await?, Ends::default()))
}

async fn dial(addresses: Vec<SocketAddr>) -> OpResult<(Transport, Ends)> {
    let mut failures = Vec::new();
    for (index, &address) in addresses.iter().enumerate() {
        let attempt = TcpStream::connect(address);
        let result = if index + 1 < addresses.len() {
            tokio::time::timeout(ATTEMPT, attempt)
                .await
                .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
        } else {
            attempt.await
        };
        match result.and_then(|stream| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => {
                let end = |address: SocketAddr| (address.ip().to_string(), address.port());
                let ends =
                    Ends { local: stream.local_addr().ok().map(end), remote: Some(end(address)) };
                return Ok((Box::new(stream), ends));
            }
            Err(error) => failures.push((address, error)),
        }
    }
    Err(faults::not_connected(&failures))
}

async fn secure(
    step: &Step,
    route: &Route,
    authorities: Authorities,
    transport: Transport,
) -> OpResult<(Transport, Option<Secured>)> {
    let Some(trust) = &route.tls else { return Ok((transport, None)) };
    // Boxed, since the handshake's state would make every plain request's future several times as
    // large.
    let (transport, secured) =
        Box::pin(trust.handshake(step, &route.host, authorities, transport)).await?;
    Ok((transport, Some(secured)))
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
