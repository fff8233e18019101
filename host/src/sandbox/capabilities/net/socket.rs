//! Raw TCP and TLS sockets, under `allow.connect`. Their bytes pass unread, so no bound secret is
//! ever put into one.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use serde_bytes::ByteBuf;
use stepwell_runner::Traffic;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_util::sync::CancellationToken;

use super::connect::{self, CONNECTION_BYTES, Ends, Transport};
use super::route::{Name, Route};
use super::tls::{Authorities, Secured, Trust};
use super::{body, faults, lookup, witness};
use crate::sandbox::calls::{Fault, Handles, Held, OpResult, Resource, Step};

/// The most that one read gives, as on Node, and the most that is offered without waiting.
const PIECE: usize = 64 << 10;
const MAX_LAYERS: usize = 4;

struct Socket {
    route: Route,
    /// What grants it, until it connects. One call to [`connect`] takes it, so a socket makes one
    /// connection.
    name: Mutex<Option<Name>>,
    /// `None` until it is connected, and during a handshake.
    transport: Mutex<Option<Transport>>,
    /// `None` if the transport counts its own bytes.
    traffic: Option<Traffic>,
    /// Whether it is a new layer that has not been secured yet.
    is_bare: Mutex<bool>,
    closed: CancellationToken,
    /// One for itself, and one for each layer beneath it.
    held: Mutex<Vec<Held>>,
}

impl Resource for Socket {
    const LIMIT: usize = 256;
    const NAME: &'static str = "open sockets";
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Socket {
    fn new(step: &Step, route: Route, transport: Option<Transport>) -> OpResult<Self> {
        Ok(Self {
            route,
            name: Mutex::default(),
            transport: Mutex::new(transport),
            traffic: Some(step.link.traffic().clone()),
            is_bare: Mutex::new(false),
            closed: CancellationToken::new(),
            held: Mutex::new(vec![step.hold(CONNECTION_BYTES)?]),
        })
    }

    fn poll<T>(
        &self,
        work: impl FnOnce(Pin<&mut Transport>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        match &mut *lock(&self.transport) {
            Some(transport) => work(Pin::new(transport)),
            None => Poll::Ready(Err(io::Error::from_raw_os_error(libc::ENOTCONN))),
        }
    }

    fn poll_write(&self, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll(|transport| transport.poll_write(context, bytes)).map_ok(|written| {
            self.count(0, written);
            written
        })
    }

    fn count(&self, received: usize, sent: usize) {
        if let Some(traffic) = &self.traffic {
            traffic.moved(received as u64, sent as u64);
        }
    }
}

/// Runs `work` on a socket, until the guest closes it.
async fn drive<T, F: Future<Output = OpResult<T>>>(
    step: &Step,
    id: u32,
    work: impl FnOnce(Arc<Socket>) -> F,
) -> OpResult<T> {
    let socket = step.state::<Handles<Socket>>().get(id)?;
    socket
        .closed
        .clone()
        .run_until_cancelled_owned(work(socket))
        .await
        .unwrap_or_else(|| Err(faults::hang_up()))
}

/// Checks and counts a connection, and does not make it yet.
pub(super) fn open(step: &Step, (route,): (Route,)) -> OpResult<u32> {
    let route = Route { tls: None, ..route };
    let name = lookup::name_for(step, &route);
    name.check(&step.job.confinement.connect)?;
    witness::admit_untaped(step, || format!("a raw socket to {}:{}", name.host, name.port))?;
    step.link.traffic().connection()?;
    step.link.used(name.access());
    step.state::<Handles<Socket>>()
        .insert(Socket { name: Mutex::new(Some(name)), ..Socket::new(step, route, None)? })
}

/// Hands the guest a connection whose HTTP exchange has switched protocols.
pub(super) fn adopt(
    step: &Step,
    route: Route,
    transport: Transport,
    beneath: Vec<Held>,
) -> OpResult<u32> {
    let socket = Socket {
        traffic: None,
        ..Socket::new(step, Route { tls: None, ..route }, Some(transport))?
    };
    lock(&socket.held).extend(beneath);
    step.state::<Handles<Socket>>().insert(socket)
}

/// Takes a socket's connection from the guest, with what it counts for. Its pending read ends.
pub(super) fn take_over(step: &Step, id: u32) -> OpResult<(Route, Transport, Vec<Held>)> {
    let socket = step.state::<Handles<Socket>>().remove(id)?;
    socket.closed.cancel();
    let transport = lock(&socket.transport)
        .take()
        .ok_or_else(|| faults::misuse("the socket is not connected"))?;
    let held = std::mem::take(&mut *lock(&socket.held));
    // Each layer is polled through those above it, on the host's stack.
    if held.len() > MAX_LAYERS {
        return Err(Fault::unsupported(format_args!(
            "More than {MAX_LAYERS} layers on one connection"
        )));
    }
    Ok((socket.route.clone(), transport, held))
}

pub(super) async fn connect(step: Arc<Step>, (id,): (u32,)) -> OpResult<Ends> {
    let step = &step;
    drive(step, id, |socket| async move {
        let name = lock(&socket.name)
            .take()
            .ok_or_else(|| faults::misuse("the socket has been connected"))?;
        let (transport, ends) = connect::reach(step, &socket.route, &name).await?;
        *lock(&socket.transport) = Some(transport);
        Ok(ends)
    })
    .await
}

/// Gives a connection a new number, under which it can be secured with no read pending.
pub(super) fn layer(step: &Step, (id,): (u32,)) -> OpResult<u32> {
    let (route, transport, beneath) = take_over(step, id)?;
    let socket = Socket { is_bare: Mutex::new(true), ..Socket::new(step, route, Some(transport))? };
    lock(&socket.held).extend(beneath);
    step.state::<Handles<Socket>>().insert(socket)
}

pub(super) async fn secure(step: Arc<Step>, (id, trust): (u32, Trust)) -> OpResult<Secured> {
    let step = &step;
    trust.check()?;
    drive(step, id, |socket| async move {
        let is_bare = std::mem::take(&mut *lock(&socket.is_bare));
        let plain = lock(&socket.transport)
            .take()
            .filter(|_| is_bare)
            .ok_or_else(|| faults::misuse("a second handshake"))?;
        if let Some(own) = lock(&socket.held).first_mut() {
            *own = step.hold(CONNECTION_BYTES + trust.size())?;
        }
        let handshake = trust.handshake(step, &socket.route.host, Authorities::StepsToo, plain);
        let (transport, secured) = Box::pin(handshake).await?;
        *lock(&socket.transport) = Some(transport);
        Ok(secured)
    })
    .await
}

/// `None` is the end of what the server sends.
pub(super) async fn read(step: Arc<Step>, (id,): (u32,)) -> OpResult<Option<ByteBuf>> {
    drive(&step, id, |socket| async move {
        // The buffer is made for each try, so that a socket which waits holds none.
        let attempt = |context: &mut Context<'_>| {
            let mut room = Box::new_uninit_slice(PIECE);
            let mut buffer = ReadBuf::uninit(&mut room);
            socket
                .poll(|transport| transport.poll_read(context, &mut buffer))
                .map_ok(|()| buffer.filled().to_vec())
        };
        match poll_fn(attempt).await {
            Ok(bytes) => {
                socket.count(bytes.len(), 0);
                Ok((!bytes.is_empty()).then(|| bytes.into()))
            }
            // Many servers close TLS without saying so, and Node takes that for the end.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
            Err(error) => Err(faults::from_io(&error)),
        }
    })
    .await
}

/// Sends what can be sent without waiting. Gives how much that was, and whether none of it is still
/// buffered.
pub(super) fn offer(step: &Step, (id, bytes): (u32, ByteBuf)) -> OpResult<(usize, bool)> {
    let socket = step.state::<Handles<Socket>>().get(id)?;
    let context = &mut Context::from_waker(Waker::noop());
    let taken = match bytes.len().min(PIECE) {
        0 => Poll::Ready(Ok(0)),
        length => socket.poll_write(context, &bytes[..length]),
    };
    let Poll::Ready(taken) = taken.map_err(write_fault)? else { return Ok((0, false)) };
    Ok((
        taken,
        socket.poll(|transport| transport.poll_flush(context)).map_err(write_fault)?.is_ready(),
    ))
}

pub(super) async fn write(step: Arc<Step>, (id, bytes): (u32, ByteBuf)) -> OpResult<()> {
    let mut bytes = body::piece(&step, bytes)?;
    drive(&step, id, |socket| async move {
        while !bytes.is_empty() {
            match poll_fn(|context| socket.poll_write(context, &bytes))
                .await
                .map_err(write_fault)?
            {
                0 => return Err(faults::hang_up()),
                written => bytes = bytes.slice(written..),
            }
        }
        poll_fn(|context| socket.poll(|transport| transport.poll_flush(context)))
            .await
            .map_err(write_fault)
    })
    .await
}

/// Ends the script's half. That fails only if the server has gone, which a read reports.
pub(super) async fn shutdown(step: Arc<Step>, (id,): (u32,)) -> OpResult<()> {
    drive(&step, id, |socket| async move {
        let _ = poll_fn(|context| socket.poll(|transport| transport.poll_shutdown(context))).await;
        Ok(())
    })
    .await
}

pub(super) fn close(step: &Step, (id,): (u32,)) -> OpResult<()> {
    let socket = step.state::<Handles<Socket>>().remove(id)?;
    socket.closed.cancel();
    lock(&socket.transport).take();
    Ok(())
}

fn write_fault(error: io::Error) -> Fault {
    faults::from_io_in("write", &error)
}
