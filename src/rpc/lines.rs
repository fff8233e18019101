//! The stdio transport: one message a line.

use std::io;
use std::sync::Arc;

use rmcp::model::{ErrorCode, JsonRpcMessage};
use rmcp::service::{RxJsonRpcMessage, ServiceRole, TxJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;

use super::message::{MAX_MESSAGE_BYTES, Unreadable, decode, encode};

/// How much of the end of an overlong line is kept, since some writers put the id last.
const KEPT_END: usize = 256;

/// Clones share the streams, so that a second handshake can follow one that failed. The last to go
/// closes them.
#[derive(Clone)]
pub struct Lines {
    reader: Arc<Mutex<Reader>>,
    writer: Arc<Mutex<Box<dyn AsyncWrite + Send + Unpin>>>,
}

/// All its state is here, since a wait for a message may be dropped and begun again.
struct Reader {
    stream: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    line: Vec<u8>,
    is_cut: bool,
}

impl Lines {
    pub fn new(
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Self {
        let reader =
            Reader { stream: BufReader::new(Box::new(input)), line: Vec::new(), is_cut: false };
        Self { reader: Arc::new(reader.into()), writer: Arc::new(Mutex::new(Box::new(output))) }
    }

    /// Once its turn has come, a line is written by a task of its own, so that a sender who gives
    /// up leaves no half of it.
    fn write<R: ServiceRole>(
        &self,
        message: &TxJsonRpcMessage<R>,
    ) -> impl Future<Output = io::Result<()>> + use<R> {
        let (writer, line) = (self.writer.clone(), format!("{}\n", encode::<R>(message)));
        async move {
            let mut stream = writer.lock_owned().await;
            let writing = tokio::spawn(async move {
                stream.write_all(line.as_bytes()).await?;
                stream.flush().await
            });
            writing.await?
        }
    }
}

impl Reader {
    /// `None` is the end of the stream.
    async fn next<R: ServiceRole>(
        &mut self,
    ) -> Option<Result<RxJsonRpcMessage<R>, Box<Unreadable>>> {
        loop {
            let bytes = self.stream.fill_buf().await.ok()?;
            let end = bytes.iter().position(|byte| *byte == b'\n');
            let taken = end.map_or(bytes.len(), |end| end + 1);
            self.line.extend_from_slice(&bytes[..taken]);
            self.stream.consume(taken);
            if self.line.len() > MAX_MESSAGE_BYTES + KEPT_END {
                self.line.drain(MAX_MESSAGE_BYTES..self.line.len() - KEPT_END);
                self.is_cut = true;
            }
            if taken > 0 && end.is_none() {
                continue;
            }
            let line = std::mem::take(&mut self.line);
            let text = String::from_utf8_lossy(&line);
            if std::mem::take(&mut self.is_cut) {
                return Some(Err(overlong(&text)));
            } else if !text.trim().is_empty() {
                return Some(decode::<R>(&text));
            } else if taken == 0 {
                return None;
            }
        }
    }
}

fn overlong(ends: &str) -> Box<Unreadable> {
    let problem = format!("the message is over {} MiB", MAX_MESSAGE_BYTES >> 20);
    let mut unreadable = Unreadable::new(ends, ErrorCode::INVALID_REQUEST, problem);
    if unreadable.id.is_none()
        && let Some((_, last)) =
            ends.trim_end().strip_suffix('}').and_then(|rest| rest.rsplit_once("\"id\":"))
    {
        unreadable.id = serde_json::from_str(last).ok();
    }
    unreadable
}

impl<R: ServiceRole> Transport<R> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<R>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.write::<R>(&message)
    }

    /// Whoever waits for a message that cannot be read is told so: the peer if it is a request, and
    /// else our own caller.
    async fn receive(&mut self) -> Option<RxJsonRpcMessage<R>> {
        let mut reader = self.reader.lock().await;
        loop {
            let Unreadable { id, is_request, is_notification, error } =
                match reader.next::<R>().await? {
                    Ok(message) => return Some(message),
                    Err(unreadable) => *unreadable,
                };
            if id.is_some() && !is_request {
                return Some(JsonRpcMessage::error(error, id));
            }
            // A server's stray line is usually its log, and a notification is never answered.
            if id.is_some() || !(R::IS_CLIENT || is_notification) {
                tokio::spawn(self.write::<R>(&JsonRpcMessage::error(error, id)));
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.lock().await.flush().await
    }
}
