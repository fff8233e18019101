//! A request's body, on its way from the guest to the connection.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use hyper::body::{Body, Frame, SizeHint};
use serde_bytes::ByteBuf;
use tokio::sync::mpsc;

use super::faults;
use crate::sandbox::calls::{Held, OpResult, Step};

/// The most that the guest hands over in one call.
const MAX_PIECE: usize = 256 << 10;

pub(super) enum Upload {
    Whole(Option<Bytes>),
    /// Ends with `None`. If the sender goes first, the body never ends, so it cannot pass for a
    /// complete one.
    Streamed(mpsc::Receiver<Option<Bytes>>),
}

impl Upload {
    pub(super) fn none() -> Self {
        Self::Whole(None)
    }
}

impl Body for Upload {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let piece = match self.get_mut() {
            Self::Whole(bytes) => bytes.take(),
            Self::Streamed(pieces) => match pieces.poll_recv(context) {
                Poll::Ready(Some(piece)) => piece,
                _ => return Poll::Pending,
            },
        };
        Poll::Ready(piece.map(|bytes| Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        matches!(self, Self::Whole(None))
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Self::Whole(bytes) => {
                SizeHint::with_exact(bytes.as_ref().map_or(0, |bytes| bytes.len() as u64))
            }
            Self::Streamed(_) => SizeHint::default(),
        }
    }
}

struct Metered {
    bytes: Vec<u8>,
    _held: Held,
}

impl AsRef<[u8]> for Metered {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Takes bytes from the guest.
pub(super) fn piece(step: &Step, bytes: ByteBuf) -> OpResult<Bytes> {
    if bytes.len() > MAX_PIECE {
        return Err(faults::misuse("too much of a body at once"));
    }
    metered(step, bytes.into_vec())
}

/// The bytes count against the step's memory until they have been written.
pub(super) fn metered(step: &Step, bytes: Vec<u8>) -> OpResult<Bytes> {
    Ok(Bytes::from_owner(Metered { _held: step.hold(bytes.len())?, bytes }))
}
