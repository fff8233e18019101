//! The lines of JSON that pass between the host and a child. The other end is
//! `guest-shims/js/child/channel.js`.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stepwell_runner::Verdict;
use stepwell_runner::tape::Note;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

use super::traffic::Event;
use crate::source::entry::Code;

/// The longest message, but for the `output` in a verdict.
const MAX_LINE: usize = 16 << 20;

/// What a child sends. All but `Call`, `Traffic` and `Note` then wait for an answer.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Message {
    /// Answered with the [`Assignment`].
    Ready {
        pid: i32,
        version: String,
    },
    /// Answered once the log pipes are empty.
    Drain(()),
    /// Answered with this TypeScript file as JavaScript.
    Strip(PathBuf),
    /// Answered with the step's inline code, reshaped.
    Inline(()),
    /// Answered with what a TypeScript file means by this specifier, if Node would not find that.
    Respell {
        specifier: String,
        importer: PathBuf,
    },
    /// Answered once this text is masked.
    Mask(String),
    /// Answered on the socket for replies, when the function returns.
    Call {
        id: u64,
        name: String,
        argument: String,
    },
    Traffic(Event),
    /// For the step's tape.
    Note(Note),
    /// Answered with what a replayed step read of the clock and of randomness.
    Chance(()),
    /// Answered with the source of the interceptor, which only a step with a tape has use for.
    Interceptor(()),
    /// Never answered.
    OutOfMemory(()),
    /// Answered at once. The script's exit handlers run after it.
    Verdict {
        verdict: Verdict,
        partial_output: Option<String>,
    },
    /// No more JavaScript will run. Answered at once.
    Leaving(()),
}

/// The `Job` of `guest-shims/js/child/main.js`.
#[derive(Serialize)]
pub struct Assignment<'a> {
    pub entry: &'a str,
    /// `None` if the child must ask for it.
    pub code: Option<Code>,
    pub project: &'a str,
    pub input: &'a str,
    pub env: &'a [&'a (String, String)],
    pub host_functions: &'a [String],
    /// `record` or `replay`.
    pub tape: Option<&'static str>,
    pub tool_servers: &'a [String],
    pub max_output_bytes: usize,
}

/// Lines that arrive. `next` can be dropped half way and called again.
pub struct Lines {
    reader: BufReader<OwnedReadHalf>,
    line: Vec<u8>,
    max_line: usize,
}

/// Lines that wait to be written. `flush` can be dropped half way, so a child that does not read
/// blocks nothing.
pub struct Outbox {
    writer: OwnedWriteHalf,
    waiting: VecDeque<u8>,
}

pub fn open(socket: std::os::unix::net::UnixStream) -> io::Result<(Lines, Outbox)> {
    socket.set_nonblocking(true)?;
    let (reader, writer) = UnixStream::from_std(socket)?.into_split();
    Ok((
        Lines { reader: BufReader::new(reader), line: Vec::new(), max_line: MAX_LINE },
        Outbox { writer, waiting: Default::default() },
    ))
}

impl Lines {
    /// The child counts an `output` in UTF-16 units, each of which may take three bytes here.
    pub fn with_room_for_output(self, max_output_bytes: usize) -> Self {
        Self { max_line: MAX_LINE.saturating_add(max_output_bytes.saturating_mul(3)), ..self }
    }

    /// The next value, or `None` at the end. The error does not quote the line, which may hold part
    /// of a secret.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>, &'static str> {
        let room = (self.max_line - self.line.len()) as u64;
        // A failed read is a peer that died with lines unread.
        let _ = (&mut self.reader).take(room).read_until(b'\n', &mut self.line).await;
        let line = std::mem::take(&mut self.line);
        match line.last() {
            Some(b'\n') => serde_json::from_slice(&line)
                .map(Some)
                .map_err(|_| "carried something that is no message"),
            _ if line.len() == self.max_line => Err("carried a message of more than 16 MiB"),
            _ => Ok(None),
        }
    }
}

impl Outbox {
    pub fn post(&mut self, value: &impl Serialize) {
        // Writing to memory cannot fail, and nothing posted has a map's keys or a path in it.
        let _ = serde_json::to_writer(&mut self.waiting, value);
        self.waiting.push_back(b'\n');
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub async fn flush(&mut self) {
        // If the child has gone, its reaper will say how.
        if self.writer.write_all_buf(&mut self.waiting).await.is_err() {
            self.waiting.clear();
        }
    }
}
