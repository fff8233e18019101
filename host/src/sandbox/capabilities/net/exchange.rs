//! One request and its reply, as the guest drives them.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use hyper::body::{Body, Incoming};
use hyper::ext::ReasonPhrase;
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use hyper::http::response::Parts;
use hyper::{Response, StatusCode, Version};
use serde::Serialize;
use serde_bytes::ByteBuf;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::body::{self, Upload};
use super::decode::Decoder;
use super::mask::Fields;
use super::pool::{Lease, Pool};
use super::reply::{self, Inbox, Portion, Pump};
use super::request::{Asked, Client, Head};
use super::route::Route;
use super::{faults, secrets, spelling};
use crate::sandbox::calls::{Fault, Handles, Held, OpResult, Resource, Step, wire_object};

/// What an exchange costs beyond its head and its bodies.
const EXCHANGE_BYTES: usize = 4 << 10;
/// How long Node's `fetch` gives a connection.
const FETCH_CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// How many 1xx replies wait for the guest. Further ones are dropped.
const MAX_INTERIM: usize = 4;

struct Exchange {
    client: Client,
    route: Route,
    unsent: Mutex<Option<Unsent>>,
    lease: Mutex<Option<Lease>>,
    upload: Option<mpsc::Sender<Option<Bytes>>>,
    uploaded: Arc<AtomicBool>,
    interim: tokio::sync::Mutex<mpsc::Receiver<(u16, Fields)>>,
    inbox: tokio::sync::Mutex<Option<Inbox>>,
    /// Cancelled once the guest has asked to send it.
    sent: CancellationToken,
    closed: CancellationToken,
    _close_with_step: DropGuard,
    _held: Held,
}

struct Unsent {
    head: Head,
    body: Upload,
    interim: mpsc::Sender<(u16, Fields)>,
}

impl Resource for Exchange {
    const LIMIT: usize = 16_384;
    const NAME: &'static str = "unfinished HTTP requests";
}

#[derive(Serialize)]
pub(super) struct Reply {
    status: u16,
    reason: String,
    /// The minor version of HTTP/1.
    minor: u8,
    headers: Fields,
    body: Portion,
}
wire_object!(Reply { status, reason, minor, headers, body });

#[derive(Serialize)]
pub(super) struct Peer {
    address: Option<String>,
    reused: bool,
}
wire_object!(Peer { address, reused });

fn take<T>(slot: &Mutex<Option<T>>) -> Option<T> {
    slot.lock().unwrap_or_else(PoisonError::into_inner).take()
}

/// Runs `work` on an exchange, until the guest closes it.
async fn drive<T, F: Future<Output = OpResult<T>>>(
    step: &Step,
    id: u32,
    work: impl FnOnce(Arc<Exchange>) -> F,
) -> OpResult<T> {
    let exchange = step.state::<Handles<Exchange>>().get(id)?;
    exchange.closed.clone().run_until_cancelled_owned(work(exchange)).await.unwrap_or_else(|| Err(faults::hang_up()))
}

/// Checks a request and sends nothing. With no `body`, the guest streams one through [`write`].
pub(super) fn open(step: &Step, (asked, body): (Asked, Option<ByteBuf>)) -> OpResult<u32> {
    let held = step.hold(EXCHANGE_BYTES + asked.size())?;
    let head = asked.admit(step)?;
    let (upload, body) = match body {
        Some(bytes) if bytes.is_empty() => (None, Upload::none()),
        Some(bytes) => (None, Upload::Whole(Some(body::piece(step, bytes)?))),
        None => {
            let (sender, pieces) = mpsc::channel(1);
            (Some(sender), Upload::Streamed(pieces))
        }
    };
    let (interim, interim_replies) = mpsc::channel(MAX_INTERIM);
    let closed = CancellationToken::new();
    step.state::<Handles<Exchange>>().insert(Exchange {
        client: asked.client,
        route: asked.route,
        unsent: Mutex::new(Some(Unsent { head, body, interim })),
        lease: Mutex::default(),
        uploaded: Arc::new(AtomicBool::new(upload.is_none())),
        upload,
        interim: interim_replies.into(),
        inbox: None.into(),
        sent: CancellationToken::new(),
        _close_with_step: closed.clone().drop_guard(),
        closed,
        _held: held,
    })
}

/// Connects ahead of [`send`], for a client that tells its script when that has happened.
pub(super) async fn connect(step: Arc<Step>, (id,): (u32,)) -> OpResult<Peer> {
    let step = &step;
    drive(step, id, |exchange| async move {
        let lease = exchange.lease(step).await?;
        let address = lease.connection.peer.as_ref().map(SocketAddr::ip).map(|address| address.to_string());
        let peer = Peer { address, reused: lease.connection.reused };
        *exchange.lease.lock().unwrap_or_else(PoisonError::into_inner) = Some(lease);
        Ok(peer)
    })
    .await
}

/// Lasts from [`connect`] to [`send`], and fails if the server closes the connection meanwhile.
pub(super) async fn watch(step: Arc<Step>, (id,): (u32,)) -> OpResult<()> {
    drive(&step, id, |exchange| async move {
        let ended = |lease: &Lease| lease.connection.driver.ended.clone();
        let ended = exchange.lease.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(ended);
        let Some(ended) = ended else { return Ok(()) };
        exchange.sent.run_until_cancelled(ended.cancelled()).await.map_or(Ok(()), |()| Err(faults::hang_up()))
    })
    .await
}

/// Resolves with the reply's head, and as much of its body as came with it.
pub(super) async fn send(step: Arc<Step>, (id,): (u32,)) -> OpResult<Reply> {
    let step = &step;
    drive(step, id, |exchange| async move { exchange.send(step).await }).await
}

/// The next 1xx reply, or `None` once no more can come.
pub(super) async fn interim(step: Arc<Step>, (id,): (u32,)) -> OpResult<Option<(u16, Fields)>> {
    drive(&step, id, |exchange| async move { Ok(exchange.interim.lock().await.recv().await) }).await
}

/// Sends the next piece of a streamed body, or ends it. Resolves with whether the server still takes any.
pub(super) async fn write(step: Arc<Step>, (id, bytes): (u32, Option<ByteBuf>)) -> OpResult<bool> {
    let piece = bytes.map(|bytes| body::piece(&step, bytes)).transpose()?;
    drive(&step, id, |exchange| async move {
        let upload = exchange.upload.as_ref().ok_or_else(|| faults::misuse("a second body"))?;
        exchange.uploaded.fetch_or(piece.is_none(), Relaxed);
        Ok(upload.send(piece).await.is_ok())
    })
    .await
}

pub(super) async fn read(step: Arc<Step>, (id,): (u32,)) -> OpResult<Portion> {
    drive(&step, id, |exchange| async move {
        exchange.inbox.lock().await.as_mut().ok_or_else(|| faults::misuse("there is no reply yet"))?.next().await
    })
    .await
}

pub(super) fn close(step: &Step, (id,): (u32,)) -> OpResult<()> {
    step.state::<Handles<Exchange>>().remove(id).map(|exchange| exchange.closed.cancel())
}

impl Exchange {
    async fn lease(&self, step: &Step) -> OpResult<Lease> {
        match take(&self.lease) {
            Some(lease) => Ok(lease),
            None => {
                let limit = (self.client == Client::Fetch).then_some(FETCH_CONNECT_LIMIT);
                step.state::<Pool>().lease(step, &self.route, limit).await
            }
        }
    }

    async fn send(&self, step: &Step) -> OpResult<Reply> {
        let Unsent { head, body, interim } = take(&self.unsent).ok_or_else(|| faults::misuse("it has been sent"))?;
        self.sent.cancel();
        let mask = head.mask;
        // A server that ignores a body reads it as the start of the next request. A script could use that to have a
        // part of the next request's headers, too short for the mask, sent back to it.
        let reusable = !mask.is_active() || body.is_end_stream();
        let mut request = head.request.map(|()| body);
        if !head.spellings.is_empty() {
            *request.extensions_mut() = spelling::for_request(&head.spellings).await.unwrap_or_default();
        }
        if self.client == Client::Http {
            let mask = mask.clone();
            hyper::ext::on_informational(&mut request, move |reply| {
                let fields = mask.fields(reply.headers(), &HashMap::new());
                let _ = interim.try_send((reply.status().as_u16(), fields));
            });
        }

        let (lease, response) = self.transmit(step, request).await?;
        let (mut parts, body) = response.into_parts();
        if parts.status == StatusCode::SWITCHING_PROTOCOLS {
            return Err(Fault::unsupported("A reply that switches protocols"));
        }
        let decoder =
            if body.is_end_stream() { Decoder::default() } else { self.decoder(step, &mut parts, mask.is_active())? };
        let spellings = match self.client == Client::Http || mask.is_active() {
            true => spelling::of_reply(&parts).await.unwrap_or_default(),
            false => HashMap::new(),
        };
        let (pump, mut inbox) = reply::channel(step.meter.clone(), step.state(), mask.clone());
        self.receive(step, pump, lease, reusable.then(|| step.state()), body, decoder).await;
        let usual = parts.status.canonical_reason().unwrap_or_default().as_bytes();
        let reply = Reply {
            status: parts.status.as_u16(),
            reason: mask.text(parts.extensions.get().map_or(usual, ReasonPhrase::as_bytes)),
            minor: u8::from(parts.version != Version::HTTP_10),
            headers: mask.fields(&parts.headers, &spellings),
            body: inbox.ready(),
        };
        *self.inbox.lock().await = Some(inbox);
        Ok(reply)
    }

    /// Tries again only when an idle connection turns out to have closed before any of the request was written.
    async fn transmit(
        &self,
        step: &Step,
        mut request: hyper::Request<Upload>,
    ) -> OpResult<(Lease, Response<Incoming>)> {
        loop {
            let mut lease = self.lease(step).await?;
            let mut failure = match lease.connection.sender.try_send_request(request).await {
                Ok(response) => return Ok((lease, response)),
                Err(failure) => failure,
            };
            match failure.take_message().filter(|_| lease.connection.reused) {
                Some(unsent) => request = unsent,
                None => return Err(faults::from_hyper(&failure.into_error())),
            }
        }
    }

    /// `fetch` always decodes. For the other client a body is decoded only so that the mask can see into it.
    fn decoder(&self, step: &Step, reply: &mut Parts, guarded: bool) -> OpResult<Decoder> {
        if self.client == Client::Http && !guarded {
            return Ok(Decoder::default());
        }
        let decoder = Decoder::of(step, &reply.headers)?;
        let mut framings = reply.headers.get_all(TRANSFER_ENCODING).iter();
        let opaque = decoder.is_none() || framings.any(|name| !name.as_bytes().eq_ignore_ascii_case(b"chunked"));
        if guarded && (opaque || reply.status == StatusCode::PARTIAL_CONTENT) {
            return Err(secrets::unmaskable("A partial reply, or one in an encoding other than gzip, deflate or br,"));
        }
        let decoder = decoder.unwrap_or_default();
        if self.client == Client::Http && !decoder.is_plain() {
            reply.headers.remove(CONTENT_ENCODING);
            reply.headers.remove(CONTENT_LENGTH);
        }
        Ok(decoder)
    }

    /// Starts reading the body. A small one has often come with the head, and then needs no task of its own.
    async fn receive(
        &self,
        step: &Step,
        pump: Pump,
        lease: Lease,
        reuse: Option<Arc<Pool>>,
        body: Incoming,
        decoder: Decoder,
    ) {
        let (route, uploaded) = (self.route.clone(), self.uploaded.clone());
        let pumping = async move {
            let ending = pump.run(body, decoder).await;
            if ending.is_ok() && !uploaded.load(Relaxed) {
                // The reply came early. The connection stays open for the rest of the request.
                pump.end(ending);
                return std::future::pending().await;
            }
            if let Some(pool) = reuse.filter(|_| ending.is_ok()) {
                pool.give_back(route, lease);
            }
            pump.end(ending);
        };
        let mut pumping = Box::pin(self.closed.clone().run_until_cancelled_owned(pumping));
        if futures::poll!(&mut pumping).is_pending() {
            tokio::spawn(step.cpu.counted(pumping));
        }
    }
}
