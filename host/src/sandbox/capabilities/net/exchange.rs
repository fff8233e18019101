//! One request and its reply, as the guest drives them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use hyper::header::{CONTENT_LENGTH, HeaderValue, TRANSFER_ENCODING};
use serde::Serialize;
use serde_bytes::ByteBuf;
use stepwell_runner::tape::Track;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::body::{self, Upload};
use super::connect::{Connection, Ends, Transport};
use super::mask::Fields;
use super::pool::{Lease, Pool};
use super::replay::Replay;
use super::reply::{Inbox, Portion};
use super::request::{Asked, Client, Head};
use super::route::Route;
use super::secrets::Revealer;
use super::send::{Reply, Unsent};
use super::tls::Secured;
use super::witness::{self, Witness};
use super::{faults, socket};
use crate::sandbox::calls::{Handles, Held, OpResult, Resource, Step, wire_object};

/// What an exchange costs beyond its head and its bodies.
const EXCHANGE_BYTES: usize = 4 << 10;
/// How long Node's `fetch` gives a connection.
const FETCH_CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// How many 1xx replies wait for the guest. Further ones are dropped.
const MAX_INTERIM: usize = 4;

pub(super) struct Exchange {
    pub(super) client: Client,
    pub(super) route: Route,
    pub(super) witness: Witness,
    pub(super) replay: Option<Replay>,
    /// Whether it goes over a socket that the script opened, which is in `socket` until it is used.
    pub(super) is_over_socket: bool,
    socket: Mutex<Option<(Transport, Vec<Held>)>>,
    pub(super) unsent: Mutex<Option<Unsent>>,
    lease: Mutex<Option<Lease>>,
    upload: Option<mpsc::Sender<Option<Bytes>>>,
    revealer: Option<Mutex<Revealer>>,
    pub(super) uploaded: Arc<AtomicBool>,
    interim: tokio::sync::Mutex<mpsc::Receiver<(u16, Fields)>>,
    pub(super) inbox: tokio::sync::Mutex<Option<Inbox>>,
    /// Cancelled once the guest has asked to send it.
    pub(super) sent: CancellationToken,
    /// Cancelled once it has been connected ahead, which is done only once.
    connected: CancellationToken,
    pub(super) closed: CancellationToken,
    _close_with_step: DropGuard,
    _held: Held,
}

impl Resource for Exchange {
    const LIMIT: usize = 16_384;
    const NAME: &'static str = "unfinished HTTP requests";
}

#[derive(Default, Serialize)]
pub(super) struct Peer {
    ends: Ends,
    secured: Option<Secured>,
    reused: bool,
}
wire_object!(Peer { ends, secured, reused });

pub(super) fn take<T>(slot: &Mutex<Option<T>>) -> Option<T> {
    slot.lock().unwrap_or_else(PoisonError::into_inner).take()
}

/// Runs `work` on an exchange, until the guest closes it.
async fn drive<T, F: Future<Output = OpResult<T>>>(
    step: &Step,
    id: u32,
    work: impl FnOnce(Arc<Exchange>) -> F,
) -> OpResult<T> {
    let exchange = step.state::<Handles<Exchange>>().get(id)?;
    let result = exchange.closed.run_until_cancelled(work(exchange.clone())).await;
    // What fails because the script has given up is not the network's doing.
    let result = result.filter(|_| !exchange.closed.is_cancelled()).ok_or_else(faults::hang_up)?;
    result.inspect_err(|fault| exchange.witness.failed(fault))
}

/// Checks and counts a request, and sends nothing. With no `body`, the guest streams one through
/// [`write`].
pub(super) fn open(step: &Step, (mut asked, body): (Asked, Option<ByteBuf>)) -> OpResult<u32> {
    let held = step.hold(EXCHANGE_BYTES + asked.size())?;
    let socket = asked
        .over
        .map(|id| socket::take_over(step, id))
        .transpose()?
        .map(|(_, transport, held)| (transport, held));
    let mut head = asked.admit(step)?;
    let whole = body.map(|bytes| body::piece(step, bytes)).transpose()?;
    let mut revealer = head.revealer.take();
    let (upload, sent_body) = frame(step, &mut head, whole.clone(), revealer.as_mut())?;

    let url = asked.url();
    if head.asks_upgrade {
        witness::admit_untaped(step, || format!("a WebSocket or another upgrade at {url}"))?;
    }
    let is_tapeable = !head.asks_upgrade && socket.is_none();
    let witness =
        Witness::begin(step, &asked.method, &url, is_tapeable.then_some(|| asked.for_tape()))?;
    let replay = match step.link.traffic().track() {
        Some(Track::Replay(player)) => Some(Replay::new(player.clone(), asked.for_tape())),
        _ => None,
    };
    if let Some(bytes) = &whole {
        for piece in [Some(&bytes[..]), None] {
            witness.sent(piece);
            replay.as_ref().map(|replay| replay.write(step, piece)).transpose()?;
        }
    }

    let (interim, interim_replies) = mpsc::channel(MAX_INTERIM);
    let closed = CancellationToken::new();
    step.state::<Handles<Exchange>>().insert(Exchange {
        client: asked.client,
        route: asked.route,
        witness,
        replay,
        is_over_socket: socket.is_some(),
        socket: Mutex::new(socket),
        unsent: Mutex::new(Some(Unsent { head, body: sent_body, interim })),
        lease: Mutex::default(),
        uploaded: Arc::new(AtomicBool::new(upload.is_none())),
        upload,
        revealer: revealer.map(Mutex::new),
        interim: interim_replies.into(),
        inbox: None.into(),
        sent: CancellationToken::new(),
        connected: CancellationToken::new(),
        _close_with_step: closed.clone().drop_guard(),
        closed,
        _held: held,
    })
}

/// The body as it will be sent, with the way into it if it is streamed. A bound secret in it
/// changes its length.
fn frame(
    step: &Step,
    head: &mut Head,
    whole: Option<Bytes>,
    revealer: Option<&mut Revealer>,
) -> OpResult<(Option<mpsc::Sender<Option<Bytes>>>, Upload)> {
    let headers = head.request.headers_mut();
    match (whole, revealer) {
        (Some(bytes), _) if bytes.is_empty() => Ok((None, Upload::none())),
        (Some(bytes), None) => Ok((None, Upload::Whole(Some(bytes)))),
        (Some(bytes), Some(revealer)) => {
            let real = revealer.body(&bytes, true)?;
            if real.len() != bytes.len() && headers.contains_key(CONTENT_LENGTH) {
                headers.insert(CONTENT_LENGTH, real.len().into());
            }
            Ok((None, Upload::Whole(Some(body::metered(step, real)?))))
        }
        (None, revealer) => {
            if revealer.is_some_and(|revealer| revealer.may_change_body())
                && headers.remove(CONTENT_LENGTH).is_some()
            {
                headers.insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
            }
            let (sender, pieces) = mpsc::channel(1);
            Ok((Some(sender), Upload::Streamed(pieces)))
        }
    }
}

/// Connects ahead of [`send`], for a client that tells its script when that has happened.
pub(super) async fn connect(step: Arc<Step>, (id,): (u32,)) -> OpResult<Peer> {
    let step = &step;
    drive(step, id, |exchange| async move {
        if exchange.connected.is_cancelled() || exchange.sent.is_cancelled() {
            return Err(faults::misuse("it has been connected"));
        }
        exchange.connected.cancel();
        if exchange.replay.is_some() {
            return Ok(Peer::default());
        }
        let lease = exchange.lease(step).await?;
        let Connection { ends, secured, reused, .. } = &lease.connection;
        let peer = Peer { ends: ends.clone(), secured: secured.clone(), reused: *reused };
        *exchange.lease.lock().unwrap_or_else(PoisonError::into_inner) = Some(lease);
        Ok(peer)
    })
    .await
}

/// Lasts from [`connect`] to [`send`], and fails if the server closes the connection meanwhile.
pub(super) async fn watch(step: Arc<Step>, (id,): (u32,)) -> OpResult<()> {
    drive(&step, id, |exchange| async move {
        let ended = |lease: &Lease| lease.connection.driver.ended.clone();
        let ended =
            exchange.lease.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(ended);
        let Some(ended) = ended else { return Ok(()) };
        exchange
            .sent
            .run_until_cancelled(ended.cancelled())
            .await
            .map_or(Ok(()), |()| Err(faults::hang_up()))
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

/// Sends the next piece of a streamed body, or ends it. Resolves with whether the server still
/// takes any.
pub(super) async fn write(step: Arc<Step>, (id, bytes): (u32, Option<ByteBuf>)) -> OpResult<bool> {
    let step = &step;
    let piece = bytes.map(|bytes| body::piece(step, bytes)).transpose()?;
    drive(step, id, |exchange| async move {
        let upload = exchange.upload.as_ref().ok_or_else(|| faults::misuse("a second body"))?;
        let is_last = piece.is_none();
        exchange.witness.sent(piece.as_deref());
        let real = match &exchange.revealer {
            Some(revealer) => {
                let mut revealer = revealer.lock().unwrap_or_else(PoisonError::into_inner);
                Some(body::metered(
                    step,
                    revealer.body(piece.as_deref().unwrap_or_default(), is_last)?,
                )?)
            }
            None => piece.clone(),
        };
        exchange.uploaded.fetch_or(is_last, Relaxed);
        if let Some(replay) = &exchange.replay {
            return replay.write(step, piece.as_deref()).map(|()| true);
        }
        if let Some(bytes) = real.filter(|bytes| !bytes.is_empty())
            && upload.send(Some(bytes)).await.is_err()
        {
            return Ok(false);
        }
        Ok(!is_last || upload.send(None).await.is_ok())
    })
    .await
}

pub(super) async fn read(step: Arc<Step>, (id,): (u32,)) -> OpResult<Portion> {
    drive(&step, id, |exchange| async move {
        exchange
            .inbox
            .lock()
            .await
            .as_mut()
            .ok_or_else(|| faults::misuse("there is no reply yet"))?
            .next()
            .await
    })
    .await
}

pub(super) fn close(step: &Step, (id,): (u32,)) -> OpResult<()> {
    step.state::<Handles<Exchange>>().remove(id).map(|exchange| exchange.closed.cancel())
}

impl Exchange {
    pub(super) async fn lease(&self, step: &Step) -> OpResult<Lease> {
        if let Some(lease) = take(&self.lease) {
            return Ok(lease);
        }
        if self.is_over_socket {
            // No grant of `net` was checked, so no other connection will do.
            let (transport, held) = take(&self.socket).ok_or_else(faults::hang_up)?;
            return Ok(Lease::outside_the_pool(Connection::over(step, transport, held).await?));
        }
        let limit = (self.client == Client::Fetch).then_some(FETCH_CONNECT_LIMIT);
        step.state::<Pool>().lease(step, &self.route, limit).await
    }
}
