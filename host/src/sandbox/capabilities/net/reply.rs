//! A reply on its way to the guest: decoded, then masked, then read ahead by a bounded amount.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use futures::{Stream, StreamExt};
use hyper::body::Frame;
use serde::Serialize;
use serde_bytes::ByteBuf;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::decode::Decoder;
use super::faults;
use super::mask::{Fields, Mask};
use super::pool::Pool;
use super::witness::Witness;
use crate::sandbox::calls::{Fault, Held, Meter, OpResult, wire_object};

/// How far the host reads ahead of the script. A body within it frees its connection even if it is
/// never read.
const READ_AHEAD: usize = 128 << 10;
/// What a chunk costs beyond its bytes.
const CHUNK_OVERHEAD: usize = 128;

enum Parcel {
    Chunk { bytes: Vec<u8>, _held: Held, _room: Option<OwnedSemaphorePermit> },
    End(OpResult<Fields>),
}

/// The part of a body that has come since the guest last asked.
#[derive(Default, Serialize)]
pub(super) struct Portion {
    chunks: Vec<ByteBuf>,
    /// Set, if only to an empty list, once the body has ended.
    trailers: Option<Fields>,
}
wire_object!(Portion { chunks, trailers });

/// The guest's end of a body.
pub(super) struct Inbox {
    parcels: mpsc::UnboundedReceiver<Parcel>,
    /// A failure that waits for the guest to take the chunks that came before it.
    failure: Option<Fault>,
    begun: Arc<AtomicBool>,
}

/// The connection's end of a body. It must not hold the step, which holds it.
pub(super) struct Pump {
    parcels: mpsc::UnboundedSender<Parcel>,
    room: Arc<Semaphore>,
    begun: Arc<AtomicBool>,
    meter: Arc<Meter>,
    pool: Arc<Pool>,
    mask: Mask,
    witness: Witness,
}

pub(super) fn channel(
    meter: Arc<Meter>,
    pool: Arc<Pool>,
    mask: Mask,
    witness: Witness,
) -> (Pump, Inbox) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let begun = Arc::<AtomicBool>::default();
    let inbox = Inbox { parcels: receiver, failure: None, begun: begun.clone() };
    (
        Pump {
            parcels: sender,
            room: Arc::new(Semaphore::new(READ_AHEAD)),
            begun,
            meter,
            pool,
            mask,
            witness,
        },
        inbox,
    )
}

impl Pump {
    /// Passes the whole body on, and returns its trailers. On a failure, what the mask holds back
    /// is never released.
    pub(super) async fn run(
        &self,
        mut body: impl Stream<Item = OpResult<Frame<Bytes>>> + Unpin,
        mut decoder: Decoder,
    ) -> OpResult<Fields> {
        let mut mask = self.mask.body();
        let mut trailers = Fields::new();
        while let Some(frame) = body.next().await {
            match frame?.into_data() {
                Ok(bytes) => decoder.feed(bytes),
                Err(frame) => {
                    let fields = frame.into_trailers().unwrap_or_default();
                    trailers = self.mask.fields(&fields);
                }
            }
            while let Some(decoded) = decoder.next()? {
                self.deliver(mask.push(&decoded)).await?;
                if !decoder.is_plain() {
                    tokio::task::yield_now().await;
                }
            }
        }
        self.deliver(mask.finish()).await?;
        Ok(trailers)
    }

    async fn deliver(&self, bytes: Vec<u8>) -> OpResult<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.witness.received(&bytes);
        let cost = bytes.capacity() + CHUNK_OVERHEAD;
        let held = self.meter.hold(cost)?;
        let room = tokio::select! {
            biased;
            room = self.room.clone().acquire_many_owned(cost.min(READ_AHEAD) as u32) => room.ok(),
            // A script may await every reply before it reads any. Those that it has not begun to
            // read then move into its memory, or the requests that wait for their connections would
            // wait for ever.
            () = self.pool.crowded(), if !self.begun.load(Relaxed) => None,
        };
        self.parcels
            .send(Parcel::Chunk { bytes, _held: held, _room: room })
            .map_err(|_| faults::hang_up())
    }

    pub(super) fn end(self, ending: OpResult<Fields>) {
        match &ending {
            Ok(_) => self.witness.completed(),
            Err(fault) => self.witness.failed(fault),
        }
        // Nobody is left to tell if the guest has closed the exchange.
        let _ = self.parcels.send(Parcel::End(ending));
    }
}

impl Inbox {
    /// Waits for at least one chunk, or for the end.
    pub(super) async fn next(&mut self) -> OpResult<Portion> {
        self.begun.store(true, Relaxed);
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        match self.parcels.recv().await.ok_or_else(faults::hang_up)? {
            Parcel::End(Err(failure)) => Err(failure),
            first => Ok(self.gather(Some(first))),
        }
    }

    /// What has come already.
    pub(super) fn ready(&mut self) -> Portion {
        self.gather(None)
    }

    fn gather(&mut self, mut first: Option<Parcel>) -> Portion {
        let (mut portion, mut size) = (Portion::default(), 0);
        while size < READ_AHEAD
            && let Some(parcel) = first.take().or_else(|| self.parcels.try_recv().ok())
        {
            match parcel {
                Parcel::Chunk { bytes, .. } => {
                    size += bytes.len() + CHUNK_OVERHEAD;
                    portion.chunks.push(bytes.into());
                }
                Parcel::End(Ok(trailers)) => portion.trailers = Some(trailers),
                Parcel::End(Err(failure)) => self.failure = Some(failure),
            }
        }
        portion
    }
}
