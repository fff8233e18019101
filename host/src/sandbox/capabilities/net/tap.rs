//! What passes over an HTTP connection: its bytes are counted, and each reply's head is kept as it
//! came.
//!
//! hyper groups repeated headers, lowers their names and drops a reason phrase that is not ASCII.
//! Node does none of it.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};

use stepwell_runner::Traffic;
use stepwell_runner::tape::Reply;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::connect::Transport;
use super::mask::latin1;

pub(super) struct Tap {
    pub(super) transport: Transport,
    pub(super) traffic: Traffic,
    pub(super) head: HeadCapture,
}

/// hyper bounds a head, and reads no further once one is too large.
#[derive(Clone, Default)]
pub(super) struct HeadCapture(Arc<Mutex<Capture>>);

#[derive(Default)]
struct Capture {
    bytes: Vec<u8>,
    is_armed: bool,
}

impl HeadCapture {
    /// Call it before a request is sent.
    pub(super) fn arm(&self) {
        *self.capture() = Capture { bytes: Vec::new(), is_armed: true };
    }

    /// The head of the final reply, which hyper has accepted with this status.
    pub(super) fn take(&self, status: u16) -> Reply {
        let bytes = std::mem::take(&mut self.capture().bytes);
        let mut lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let reason = lines
            .next()
            .and_then(|line| line.splitn(3, |&byte| byte == b' ').nth(2))
            .unwrap_or_default();
        let field = |line: &[u8]| {
            let (name, value) = line.split_at(line.iter().position(|&byte| byte == b':')?);
            Some((latin1(name), latin1(value[1..].trim_ascii())))
        };
        Reply {
            status,
            reason: latin1(reason),
            headers: lines.filter_map(field).collect(),
            body: Vec::new(),
        }
    }

    fn push(&self, bytes: &[u8]) {
        let capture = &mut *self.capture();
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            if !capture.is_armed {
                return;
            }
            let head = &mut capture.bytes;
            head.extend_from_slice(line);
            let is_whole = head.ends_with(b"\n\r\n") || head.ends_with(b"\n\n");
            let status = head.get(9..12).unwrap_or_default();
            let is_interim = status.starts_with(b"1") && status != b"101";
            if (is_whole && is_interim) || matches!(head.as_slice(), b"\r\n" | b"\n") {
                head.clear();
            } else if is_whole {
                capture.is_armed = false;
            }
        }
    }

    fn capture(&self) -> MutexGuard<'_, Capture> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl AsyncRead for Tap {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = into.filled().len();
        ready!(Pin::new(&mut self.transport).poll_read(context, into))?;
        let bytes = &into.filled()[before..];
        self.traffic.moved(bytes.len() as u64, 0);
        self.head.push(bytes);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Tap {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = ready!(Pin::new(&mut self.transport).poll_write_vectored(context, pieces))?;
        self.traffic.moved(0, written as u64);
        Poll::Ready(Ok(written))
    }

    fn is_write_vectored(&self) -> bool {
        self.transport.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_final_head_is_kept_however_the_bytes_are_divided() {
        let sent = b"\r\nHTTP/1.1 103 Hints\r\nLink: x\r\n\r\nHTTP/1.1 404 N\xe3o h\xe1\r\nA: 1\r\nb:2\nA: 3:4 \r\n\r\nC: body\r\n\r\n";
        for size in 1..=sent.len() {
            let capture = HeadCapture::default();
            capture.arm();
            for piece in sent.chunks(size) {
                capture.push(piece);
            }
            let Reply { reason, headers, .. } = capture.take(404);
            let headers: Vec<_> =
                headers.iter().map(|(name, value)| format!("{name}={value}")).collect();
            assert_eq!(
                (reason.as_str(), headers.join(" ").as_str()),
                ("Não há", "A=1 b=2 A=3:4"),
                "in pieces of {size}"
            );
        }
    }
}
